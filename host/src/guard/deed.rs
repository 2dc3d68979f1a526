//! What an input would set off, and whether that must wait for the operator.

use tabwarden_shared::keys::{Chord, Modifiers};
use tabwarden_shared::operator::Choice;
use tabwarden_shared::page::{self, Role, Scene, States, subtree_end};
#[cfg(not(feature = "scenes"))]
use tabwarden_shared::risk::assess;
use tabwarden_shared::risk::{self, Risk};
use tabwarden_shared::secrets::FieldKind;
use tabwarden_shared::{Category, Result, fail};
use url::Url;

use super::approval::Hold;
#[cfg(feature = "scenes")]
use super::scenes::assess;
use super::{Target, Turn, Upload};
use crate::vault::Filling;

#[derive(Clone, Copy)]
pub enum Deed<'a> {
    /// Hovering, focusing, scrolling, picking up.
    Touch,
    Click,
    Key(&'a Chord),
    /// Text of the agent's own, for the target.
    Text(&'a str),
    Credential(&'a Filling),
    /// These labels of a list's options.
    Choose(&'a [String]),
    /// Something with this label is let go over the target.
    Drop(&'a str),
    Upload(&'a Upload),
}

impl Deed<'_> {
    pub(super) fn words(self, target: &Target) -> String {
        let label = format!("“{}”", target.label());
        match self {
            Self::Touch => format!("Point at {label}"),
            Self::Click => format!("Click {label}"),
            Self::Key(chord) => format!("Press {} in {label}", if chord.key == " " { "Space" } else { &chord.key }),
            Self::Text(_) => format!("Type into {label}"),
            Self::Credential(filling) => format!("Fill {label} from “{}”", filling.name),
            Self::Choose(options) => format!("Choose “{}” in {label}", options.join(", ")),
            Self::Drop(dragged) => format!("Drop “{dragged}” on {label}"),
            Self::Upload(_) => format!("Upload to {label}"),
        }
    }

    /// Whether the gate would stop it.
    pub fn is_stopped(self, turn: &Turn, target: &Target) -> bool {
        !matches!(self.judge(turn, target), Ok(None))
    }

    /// An error is a refusal that no approval can lift.
    pub(super) fn judge(self, turn: &Turn, target: &Target) -> Result<Option<Hold>> {
        let (site, words) = (target.site(), self.words(target));
        let mut scene = target.scene.clone();
        let risk = match self {
            Self::Touch => None,
            Self::Click => first_risk(turn, &mut scene, &target.activated),
            Self::Key(chord) => {
                if chord.text().is_some_and(|text| text != "\r") && target.takes_text() {
                    return plain_text(turn, target, &chord.key, words);
                }
                key_risk(turn, target, &mut scene, chord)
            }
            Self::Text(text) => return plain_text(turn, target, text, words),
            Self::Credential(filling) => {
                return Ok(filling.is_card.then(|| Hold::new(Category::Payment, &site, words)));
            }
            Self::Choose(options) => {
                options.iter().find_map(|option| risk::assess_choice(&scene, option)).map(|risk| (scene.index, risk))
            }
            Self::Drop(dragged) => target.activated.iter().find_map(|(index, facts)| {
                (scene.index, scene.target) = (*index, facts.clone());
                risk::assess_choice(&scene, dragged).map(|risk| (*index, risk))
            }),
            Self::Upload(upload) => match first_risk(turn, &mut scene, &target.activated) {
                None if upload.is_allowed(turn.app) => None,
                None => {
                    let choices = vec![Choice::Once, Choice::Always];
                    let hold =
                        Hold { choices, folder: Some(upload.folder()), ..Hold::new(Category::Upload, &site, words) };
                    return Ok(Some(
                        hold.with("Files", &upload.listing()).with("Folder", &upload.folder().to_string_lossy()),
                    ));
                }
                Some(_) => {
                    fail!(ElementUnsuitable, "it does more than ask for a file; upload to the file input itself")
                }
            },
        };
        Ok(risk.map(|(index, risk)| {
            let presses = target.label_of(index);
            let words =
                if presses == target.label() { words } else { format!("{words}, which presses “{presses}”") };
            Hold::of_risk(risk, &site, words)
        }))
    }
}

/// Also remembers where a risky link leads, so that it cannot be reached by `navigate` instead.
fn first_risk(turn: &Turn, scene: &mut Scene, candidates: &[(usize, page::Target)]) -> Option<(usize, Risk)> {
    candidates.iter().find_map(|(index, facts)| {
        (scene.index, scene.target) = (*index, facts.clone());
        let risk = assess(scene)?;
        let leads_away = facts.attribute("href").is_some_and(|href| !href.is_empty() && !href.starts_with('#'));
        // Such a link sends another method to its address, so opening that only shows the thing.
        let is_sent = ["data-method", "data-turbo-method"]
            .iter()
            .any(|name| facts.attribute(name).is_some_and(|value| !value.eq_ignore_ascii_case("get")));
        if let Some(url) = Url::parse(&facts.address).ok().filter(|_| leads_away && !is_sent) {
            turn.app.links.hold(url, risk.clone());
        }
        Some((*index, risk))
    })
}

/// Plain text for a sensitive field is refused, unless an agent may rightly know it.
fn plain_text(turn: &Turn, target: &Target, text: &str, words: String) -> Result<Option<Hold>> {
    let is_test_site =
        target.frame.site.as_ref().is_some_and(|site| turn.app.config.secrets.plain_text_on.covers(site));
    match target.node().field {
        _ if text.is_empty() || is_test_site => Ok(None),
        None | Some(FieldKind::Sealed) => Ok(None),
        Some(FieldKind::BankAccount | FieldKind::OneTimeCode) => {
            Ok(Some(Hold::new(Category::SensitiveValue, &target.site(), words).with("Value", text)))
        }
        Some(kind) => fail!(
            SensitiveValueRefused,
            "“{}” is a {} field, which takes no plain text",
            target.label(),
            <&str>::from(kind).replace('_', " ")
        ),
    }
}

fn key_risk(turn: &Turn, target: &Target, scene: &mut Scene, chord: &Chord) -> Option<(usize, Risk)> {
    let focus = target.scene.index;
    let node = target.node();
    let is_enter = chord.key == "Enter";
    let is_shortcut = chord.modifiers.intersects(Modifiers::CONTROL | Modifiers::META);
    if target.measure.tag == "select" && !matches!(&*chord.key, "Tab" | "Escape") {
        // Any key may move a closed list to any of its options.
        let options = &target.scene.nodes[focus + 1..subtree_end(&target.scene.nodes, focus)];
        if let Some(risk) = options.iter().find_map(|option| risk::assess_choice(scene, &option.name)) {
            return Some((focus, risk));
        }
    }
    if chord.key == "Delete" && chord.modifiers.contains(Modifiers::SHIFT) && !target.takes_text() {
        return Some((focus, Risk { category: Category::Deletion, amount: None }));
    }
    if !is_enter && chord.key != " " {
        return None;
    }
    let is_pressed = !target.takes_text() && node.id != 0 && !node.has(States::SCROLLABLE);
    let submits_form =
        is_enter && (!is_pressed || node.role.is_checkable() || target.measure.tag == "select" || is_shortcut);
    let mut candidates = if is_pressed { target.activated.clone() } else { Vec::new() };
    if submits_form {
        candidates.extend(target.submitter.clone());
        // In a command palette the focus stays in the field, and Enter runs the highlighted item.
        let nodes = &target.scene.nodes;
        let is_highlighted = |index: &usize| nodes[*index].id != 0 && nodes[*index].has(States::SELECTED);
        let has_list = node.role == Role::Combobox || target.scene.target.attribute("aria-activedescendant").is_some();
        candidates.extend(
            (0..nodes.len()).filter(|_| has_list).filter(is_highlighted).map(|index| (index, page::Target::default())),
        );
        // A script may take the key for any button of the dialog or box around the focus.
        if target.submitter.as_ref().is_none_or(|(_, facts)| facts.tag == "form") {
            let is_presumed = target.takes_text() && target.measure.tag != "input" && !is_shortcut;
            let presumed = |(index, facts)| (index, page::Target { is_presumed, ..facts });
            candidates.extend(buttons_near(&target.scene).into_iter().map(presumed));
        }
    } else if !target.takes_text() && matches!(node.role, Role::Listbox | Role::Menu | Role::Combobox) {
        // The focus stays on a list while its items take the keys.
        candidates.extend(buttons_near(&target.scene));
    }
    first_risk(turn, scene, &candidates)
}

/// The buttons of the dialog around the focus or over the page, or else the nearest ones.
fn buttons_near(scene: &Scene) -> Vec<(usize, page::Target)> {
    let nodes = &scene.nodes;
    let buttons_in = |outer: usize| {
        let is_button = |index: &usize| {
            matches!(nodes[*index].role, Role::Button | Role::MenuItem) && !nodes[*index].has(States::DISABLED)
        };
        (outer..subtree_end(nodes, outer)).filter(is_button)
    };
    let around = || (0..=scene.index).rev().filter(|outer| subtree_end(nodes, *outer) > scene.index);
    let is_dialog = |index: &usize| nodes[*index].role.is_dialog();
    let is_page = matches!(&*scene.target.tag, "body" | "html");
    let outer = match around().find(is_dialog) {
        None if is_page => (0..nodes.len()).rev().find(is_dialog),
        None => around().find(|outer| buttons_in(*outer).next().is_some()),
        dialog => dialog,
    };
    let facts = |index: usize| {
        (index, page::Target { tag: "button".to_owned(), text: nodes[index].name.clone(), ..page::Target::default() })
    };
    outer.into_iter().flat_map(buttons_in).take(50).map(facts).collect()
}
