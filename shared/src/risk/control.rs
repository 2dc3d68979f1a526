//! What a control's role and attributes say about it, apart from its words.

use super::label::Label;
use crate::page::{Role, Scene, States, Target};
use crate::words::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    /// Focuses, selects or turns to a page of help.
    Inert,
    /// A checkbox, which mostly waits for its form to be sent.
    Toggle,
    /// A toggle that takes effect at once.
    Switch,
    /// Opens a menu, a dialog or a panel, whose own controls are judged in turn.
    Opener,
    /// An option of a list, or a place to drop things.
    Choice,
    /// Leads to an address, or is mere text.
    Link,
    Button,
}

#[derive(Clone, Copy, Debug)]
pub struct Control {
    pub manner: Manner,
    /// It submits its form, or is styled as the main button.
    pub is_primary: bool,
    /// It is one of several settings, such as a preset sum.
    pub is_setting: bool,
    /// A link whose address names an action.
    pub leads_to_action: bool,
}

const ACTING_ATTRIBUTES: &[&str] =
    &["onclick", "data-method", "data-turbo-method", "data-confirm", "data-turbo-confirm", "hx-post", "hx-delete"];
const PRIMARY_CLASSES: &[&str] = &["primary", "danger", "destructive", "confirm", "submit", "cta"];
const HELP_PLACES: &[&str] = &[
    "help",
    "support",
    "faq",
    "faqs",
    "doc",
    "docs",
    "blog",
    "news",
    "article",
    "articles",
    "guide",
    "guides",
    "wiki",
    "kb",
    "hc",
    "learn",
    "legal",
    "questions",
    "forum",
    "ayuda",
    "aide",
    "hilfe",
    "ajuda",
    "aiuto",
    "guida",
];

impl Control {
    pub fn new(manner: Manner) -> Self {
        Self { manner, is_primary: false, is_setting: false, leads_to_action: false }
    }

    pub fn of(scene: &Scene) -> Self {
        let target = &scene.target;
        Self {
            manner: manner(scene),
            is_primary: target.submits || scene.node().role == Role::Form || has_class(target, PRIMARY_CLASSES),
            is_setting: target.attribute("aria-pressed").is_some(),
            leads_to_action: target.attribute("href").is_some_and(names_action),
        }
    }
}

fn manner(scene: &Scene) -> Manner {
    let (node, target) = (scene.node(), &scene.target);
    let opens = target.attribute("aria-haspopup").is_some_and(|popup| popup != "false")
        || node.states.intersects(States::EXPANDED | States::COLLAPSED)
        || target.tag == "summary";
    match node.role {
        _ if target.submits => Manner::Button,
        Role::Checkbox | Role::MenuItemCheckbox => Manner::Toggle,
        Role::Switch => Manner::Switch,
        Role::Radio | Role::MenuItemRadio | Role::Tab | Role::Slider | Role::Listbox => Manner::Inert,
        role if role.takes_text() || target.attribute("type") == Some("reset") => Manner::Inert,
        _ if opens => Manner::Opener,
        Role::Option => Manner::Choice,
        Role::Button | Role::Form => Manner::Button,
        _ if ACTING_ATTRIBUTES.iter().any(|name| target.attribute(name).is_some()) => Manner::Button,
        _ if let Some(address) = target.attribute("href") => link_manner(scene, address.trim()),
        Role::Heading | Role::ColumnHeader | Role::TreeItem => Manner::Inert,
        // A passage that reacts to clicks, such as a code sample.
        Role::Generic if node.name.split(' ').count() > 12 => Manner::Link,
        Role::Generic | Role::None | Role::Link | Role::MenuItem | Role::Image => Manner::Button,
        _ => Manner::Link,
    }
}

fn link_manner(scene: &Scene, address: &str) -> Manner {
    if ["#", "#!", "#0"].iter().any(|nowhere| address.ends_with(nowhere)) || address.starts_with("javascript:") {
        return Manner::Button;
    }
    let place = address.split(['?', '#']).next().unwrap_or_default();
    if place.split(['/', '.']).any(|part| HELP_PLACES.contains(&part)) && !names_action(address) {
        return Manner::Inert;
    }
    if is_styled_as_button(&scene.target) {
        return Manner::Button;
    }
    let in_site_menu = super::scope::ancestors(scene)
        .any(|at| matches!(scene.nodes[at].role, Role::Navigation | Role::ContentInfo | Role::TabList));
    if in_site_menu && !(address.contains('?') && names_action(address)) { Manner::Inert } else { Manner::Link }
}

/// Whether a whole step of the path, or a query value, is a verb: `/articles/4/delete`, but not `/help/delete-a-post`.
fn names_action(address: &str) -> bool {
    let acting = Kind::PAY | Kind::DELETE | Kind::DESTROY | Kind::REMOVE | Kind::REVOKE | Kind::CONFIRM;
    let after_host = address.splitn(4, '/').last().and_then(|rest| rest.split('#').next()).unwrap_or_default();
    let steps = after_host.split(['/', '?', '&', '=']).map(|step| step.trim_end_matches(".php"));
    steps.map(Label::read).any(|step| step.is_one_phrase && step.has(acting))
}

pub fn is_styled_as_button(target: &Target) -> bool {
    has_class(target, &["btn", "button"])
}

fn has_class(target: &Target, wanted: &[&str]) -> bool {
    let mut words = target.attribute("class").unwrap_or_default().split([' ', '-', '_']);
    words.any(|word| wanted.iter().any(|name| word.eq_ignore_ascii_case(name)))
}
