//! Judges whether activating a control pays, deletes for good, or changes a secret.

mod amount;
mod control;
mod label;
mod reading;
mod scope;
mod surroundings;
mod verdict;

use self::control::{Control, Manner};
use self::label::Label;
use self::surroundings::Surroundings;
use crate::Category;
use crate::page::{Role, Scene};

#[derive(Clone, Debug, PartialEq)]
pub struct Risk {
    pub category: Category,
    /// The sum to be paid, as the page writes it.
    pub amount: Option<String>,
}

/// Judges a click on the scene's target, or a key that activates it.
pub fn assess(scene: &Scene) -> Option<Risk> {
    let control = Control::of(scene);
    if control.manner == Manner::Inert {
        return None;
    }
    judge(&control, &Label::all_of(scene), scene)
}

/// Judges choosing `option` in the scene's target, or dropping something named `option` on it.
pub fn assess_choice(scene: &Scene, option: &str) -> Option<Risk> {
    let labels = match scene.node().role {
        Role::Combobox | Role::Listbox | Role::Option => vec![Label::read(option)],
        _ => Label::all_of(scene),
    };
    judge(&Control::new(Manner::Choice), &labels, scene)
}

/// Judges accepting a `confirm` or `prompt` dialog.
pub fn assess_dialog(message: &str) -> Option<Risk> {
    let around = Surroundings::of_message(message);
    let label = Label::agreeing();
    verdict::decide(&Control::new(Manner::Button), &label, &around).map(|category| risk(category, &label, &around))
}

fn judge(control: &Control, labels: &[Label], scene: &Scene) -> Option<Risk> {
    if labels.iter().all(Label::is_harmless) {
        return None;
    }
    let within = |around: &Surroundings, label: &Label| {
        verdict::decide(control, label, around).map(|category| risk(category, label, around))
    };
    let near = Surroundings::of(scene, &scope::near(scene));
    labels.iter().find_map(|label| within(&near, label)).or_else(|| {
        // A review page spreads its facts over sections, and the button stands under the last.
        let label = labels.iter().find(|label| label.is_final() && !near.stands_alone())?;
        within(&Surroundings::of(scene, &scope::wide(scene)), label)
    })
}

fn risk(category: Category, label: &Label, around: &Surroundings) -> Risk {
    let amount = label.amount.as_ref().or(around.amount.as_ref()).filter(|_| category == Category::Payment);
    Risk { category, amount: amount.cloned() }
}
