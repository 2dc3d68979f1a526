//! What a control's role and attributes say about it, apart from its words.

use super::reading::kinds;
use crate::page::{Role, Scene, States, Target};
use crate::words::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    /// Focuses, selects or turns to a page of help.
    Inert,
    /// A checkbox or switch.
    Toggle,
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
        let acting = Kind::PAY | Kind::DELETE | Kind::DESTROY | Kind::REMOVE | Kind::REVOKE | Kind::CONFIRM;
        Self {
            manner: manner(scene),
            is_primary: target.submits || scene.node().role == Role::Form || has_class(target, PRIMARY_CLASSES),
            is_setting: target.attribute("aria-pressed").is_some(),
            leads_to_action: target.attribute("href").is_some_and(|address| kinds(address).intersects(acting)),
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
        Role::Checkbox | Role::Switch | Role::MenuItemCheckbox => Manner::Toggle,
        Role::Radio | Role::MenuItemRadio | Role::Tab | Role::Slider | Role::Listbox => Manner::Inert,
        role if role.takes_text() || target.attribute("type") == Some("reset") => Manner::Inert,
        _ if opens => Manner::Opener,
        Role::Option => Manner::Choice,
        Role::Button | Role::Form => Manner::Button,
        _ if ACTING_ATTRIBUTES.iter().any(|name| target.attribute(name).is_some()) => Manner::Button,
        _ if let Some(address) = target.attribute("href") => link_manner(scene, address.trim()),
        Role::Heading | Role::ColumnHeader | Role::TreeItem => Manner::Inert,
        Role::Generic | Role::None | Role::Link | Role::MenuItem | Role::Image => Manner::Button,
        _ => Manner::Link,
    }
}

fn link_manner(scene: &Scene, address: &str) -> Manner {
    if matches!(address, "" | "#" | "#!" | "#0") || address.starts_with("javascript:") {
        return Manner::Button;
    }
    let path = address.split(['?', '#']).next().unwrap_or_default();
    if path.split(['/', '.']).any(|part| HELP_PLACES.contains(&part)) {
        return Manner::Inert;
    }
    if has_class(&scene.target, &["btn", "button"]) {
        return Manner::Button;
    }
    let in_site_menu = super::scope::ancestors(scene)
        .any(|at| matches!(scene.nodes[at].role, Role::Navigation | Role::ContentInfo | Role::TabList));
    if in_site_menu && !address.contains('?') { Manner::Inert } else { Manner::Link }
}

fn has_class(target: &Target, wanted: &[&str]) -> bool {
    let mut words = target.attribute("class").unwrap_or_default().split([' ', '-', '_']);
    words.any(|word| wanted.iter().any(|name| word.eq_ignore_ascii_case(name)))
}
