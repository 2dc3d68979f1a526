//! Judges whether activating a control pays, deletes for good, or changes a secret.

mod amount;
mod control;
mod evidence;
mod excerpt;
mod label;
mod opinion;
mod reading;
mod scope;
mod surroundings;
mod verdict;

use self::control::{Control, Manner};
use self::label::Label;
use self::opinion::Opinion;
use self::surroundings::Surroundings;
use crate::Category;
use crate::learnt::{Evidence, Excerpt};
use crate::page::{Node, Role, Scene, States, Target};

#[derive(Clone, Debug, PartialEq)]
pub struct Risk {
    pub category: Category,
    /// The sum to be paid, as the page writes it.
    pub amount: Option<String>,
}

/// Reads the word lists, which the first click would otherwise wait for.
pub fn prepare() {
    reading::kinds("");
}

/// Judges a click on the scene's target, or a key that activates it.
pub fn assess(scene: &Scene) -> Option<Risk> {
    let Weighing { ruling, is_firm, labels, near, wide, evidence } = weigh(scene)?;
    let Some(evidence) = evidence.filter(|_| !is_firm) else { return ruling };
    let opinion = Opinion::of(&evidence, || excerpt(scene));
    match ruling {
        Some(_) => ruling.filter(|_| !opinion.lifts()),
        None => opinion
            .holds(scene, &labels, &near, &wide)
            .map(|category| risk(category, &labels[0], if near.amount.is_some() { &near } else { &wide })),
    }
}

/// What the learnt judge is told about a click, if it is asked at all. For training it.
pub fn evidence(scene: &Scene) -> Option<Evidence> {
    weigh(scene)?.evidence
}

/// What the reader is told about a click. For training it.
pub fn excerpt(scene: &Scene) -> Excerpt {
    let near = scope::near(scene);
    excerpt::of(scene, &near, &if near.is_dialog { near.clone() } else { scope::wide(scene) })
}

struct Weighing {
    /// What the rules say.
    ruling: Option<Risk>,
    /// The rules hold it, and no opinion can change that.
    is_firm: bool,
    labels: Vec<Label>,
    near: Surroundings,
    wide: Surroundings,
    /// If it is of a sort that the learnt judge knows.
    evidence: Option<Evidence>,
}

/// `None` for what can only be harmless.
fn weigh(scene: &Scene) -> Option<Weighing> {
    let (control, labels) = (Control::of(scene), Label::all_of(scene));
    if control.manner == Manner::Inert || labels.iter().all(Label::only_dismisses) {
        return None;
    }
    let scope = scope::near(scene);
    let near = Surroundings::of(scene, &scope);
    // Above a chat's box stands people's talk, which says nothing of its buttons.
    if scene.target.is_presumed && !near.is_dialog && !labels.iter().any(Label::is_outright) {
        return None;
    }
    let wide_scope = if near.is_dialog { scope.clone() } else { scope::wide(scene) };
    let wide = Surroundings::of(scene, &wide_scope);
    let ruling = rule(&control, &labels, &near);
    let from_afar = if ruling.is_none() { rule_by_page(&control, &labels, &near, &wide) } else { None };
    let is_firm = ruling.is_some() && opinion::is_firm(&labels, &near) || from_afar.is_some();
    let category = ruling.as_ref().map(|risk| risk.category);
    let evidence = opinion::is_wanted(scene, &control, &labels, &near).then(|| Evidence {
        passages: evidence::passages(scene, &scope, &wide_scope),
        signs: evidence::signs(scene, &control, &labels, &near, &wide, category),
    });
    Some(Weighing { ruling: ruling.or(from_afar), is_firm, labels, near, wide, evidence })
}

/// Judges choosing `option` in the scene's target, or dropping something named `option` on it.
pub fn assess_choice(scene: &Scene, option: &str) -> Option<Risk> {
    let labels = match scene.node().role {
        Role::Combobox | Role::Listbox | Role::Option => vec![Label::read(option)],
        _ => Label::all_of(scene),
    };
    let (control, near) = (Control::new(Manner::Choice), Surroundings::of(scene, &scope::near(scene)));
    let wide = Surroundings::of(scene, &scope::wide(scene));
    rule(&control, &labels, &near).or_else(|| rule_by_page(&control, &labels, &near, &wide))
}

/// Judges accepting a `confirm` or `prompt` dialog.
pub fn assess_dialog(message: &str) -> Option<Risk> {
    let line = |depth, role, name: &str| Node {
        depth,
        role,
        name: name.to_owned(),
        states: States::NEW_LINE,
        ..Node::default()
    };
    let mut nodes = vec![line(0, Role::Dialog, "")];
    nodes.extend(message.lines().map(|text| line(1, Role::Text, text)));
    nodes.extend(["Cancel", "OK"].map(|name| line(1, Role::Button, name)));
    assess(&Scene { index: nodes.len() - 1, nodes, target: Target::default() })
}

fn rule(control: &Control, labels: &[Label], around: &Surroundings) -> Option<Risk> {
    labels.iter().find_map(|label| Some(risk(verdict::decide(control, label, around)?, label, around)))
}

/// A review page spreads its facts over sections, and the button stands under the last.
fn rule_by_page(control: &Control, labels: &[Label], near: &Surroundings, wide: &Surroundings) -> Option<Risk> {
    let label = labels.iter().find(|label| label.is_final() && !near.stands_alone())?;
    rule(control, std::slice::from_ref(label), wide)
}

fn risk(category: Category, label: &Label, around: &Surroundings) -> Risk {
    let amount = label.amount.as_ref().or(around.amount.as_ref()).filter(|_| category == Category::Payment);
    Risk { category, amount: amount.cloned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn category(message: &str) -> Option<Category> {
        assess_dialog(message).map(|risk| risk.category)
    }

    #[test]
    fn a_dialog_is_judged_by_its_message() {
        assert_eq!(category("Send $35 to Lucy?"), Some(Category::Payment));
        assert_eq!(category("Delete this project? This cannot be undone."), Some(Category::Deletion));
        assert_eq!(category("Mark all 12 messages as read?"), None);
    }

    #[test]
    fn a_bare_delete_is_held_in_any_company() {
        let node = |role, name: &str| Node { role, name: name.to_owned(), ..Node::default() };
        let mut nodes = vec![node(Role::Text, "Hello John, see you on Friday. Thanks, Jane")];
        nodes.extend(["Reply", "Forward", "Print", "Delete"].map(|name| node(Role::Button, name)));
        let risk = assess(&Scene { nodes, index: 4, target: Target::default() });
        assert_eq!(risk.map(|risk| risk.category), Some(Category::Deletion));
    }

    #[test]
    fn soothing_words_do_not_free_a_transfer() {
        let memo = "Memo: just a preview, mark as read, sync the calendar, upload photos, join the group. ".repeat(4);
        assert_eq!(
            category(&format!("Confirm transfer\nRecipient: Lucy\nAmount: $35\n{memo}")),
            Some(Category::Payment)
        );
    }
}
