//! How far the learnt judge may overrule the rules.

use super::control::{Control, Manner, is_styled_as_button};
use super::label::Label;
use super::reading::ACCESS;
use super::surroundings::Surroundings;
use super::verdict::{DELETING, LONGEST_COMMAND};
use crate::Category::{self, Deletion, Payment, SecretChange};
use crate::learnt::{CLICKS, Evidence, Excerpt};
use crate::page::{MASK, Role, Scene, subtree_end};
use crate::words::Kind;

/// By the number of doubts, of which grave surroundings take one away. A miss costs more than a needless prompt.
const SURE_OF_RISK: [f32; 3] = [0.3, 0.6, 0.85];
const SURE_OF_NONE: f32 = 0.1;
/// Between these, the skimmer's opinion is not enough.
const IN_DOUBT: std::ops::Range<f32> = 0.08..0.98;

/// Whether the learnt judge is asked. "Add to flight" and "Save and go back" only have a harmless word in them.
pub fn is_wanted(scene: &Scene, control: &Control, labels: &[Label], around: &Surroundings) -> bool {
    let is_plain =
        |label: &Label| label.is_harmless() && label.amount.is_none() && (label.is_one_phrase || label.dismisses);
    let only_agrees = labels.iter().all(|label| label.is_one_phrase && label.has(Kind::CONFIRM));
    match control.manner {
        // A secret that is shown commands nothing, however grave its company.
        _ if !scene.node().role.is_control() && shows_only_a_mask(scene) => false,
        Manner::Button => around.warns() || !labels.iter().all(is_plain),
        // Mere text, which an agent clicks to select it.
        Manner::Link if scene.node().role != Role::Link && !only_agrees => false,
        Manner::Link | Manner::Switch => true,
        _ => false,
    }
}

/// Only a hold on slight grounds may be lifted, since an agent could put words on a page to talk a button free.
pub fn is_firm(labels: &[Label], around: &Surroundings) -> bool {
    labels.iter().any(Label::is_outright) || around.is_grave()
}

fn shows_only_a_mask(scene: &Scene) -> bool {
    let own = &scene.nodes[scene.index..subtree_end(&scene.nodes, scene.index)];
    own.iter().map(|node| node.name.trim()).filter(|name| !name.is_empty()).eq([MASK])
}

pub struct Opinion {
    /// The probability of any risk.
    risky: f32,
    likeliest: Category,
}

impl Opinion {
    pub fn of(evidence: &Evidence, excerpt: impl FnOnce() -> Excerpt) -> Self {
        let mut scores = CLICKS.skim(evidence);
        if IN_DOUBT.contains(&scores.suspicion()) {
            scores = CLICKS.read(&excerpt(), scores);
        }
        let categories = [Payment, Deletion, SecretChange].into_iter().zip(&scores.0[1..]);
        let likeliest = categories.max_by(|one, other| one.1.total_cmp(other.1)).map_or(Payment, |most| most.0);
        Self { risky: scores.suspicion(), likeliest }
    }

    pub fn lifts(&self) -> bool {
        self.risky < SURE_OF_NONE
    }

    pub fn holds(&self, scene: &Scene, labels: &[Label], near: &Surroundings, wide: &Surroundings) -> Option<Category> {
        let node = scene.node();
        let is_page_number = !node.name.is_empty() && node.name.bytes().all(|byte| byte.is_ascii_digit());
        let is_mere_link = node.role == Role::Link && !is_styled_as_button(&scene.target) && !near.is_dialog;
        let doubts = [
            !self.has_sign(labels, near) && !self.has_sign(labels, wide),
            is_mere_link || is_page_number,
            labels.iter().all(|label| label.length > LONGEST_COMMAND || label.is_harmless()),
            // "Keep my history" says no on a button, but on a switch it is what gets turned off.
            node.role != Role::Switch && labels.iter().all(|label| label.dismisses),
        ];
        let doubts = doubts.into_iter().filter(|doubt| *doubt).count().saturating_sub(near.is_grave().into());
        let needed = SURE_OF_RISK[doubts.min(SURE_OF_RISK.len() - 1)];
        (self.risky >= needed && !sends_a_message(labels, near)).then_some(self.likeliest)
    }

    fn has_sign(&self, labels: &[Label], around: &Surroundings) -> bool {
        let fields = &around.fields;
        let said = labels.iter().fold(around.title | around.text | around.asks_for, |all, label| all | label.kinds);
        match self.likeliest {
            Payment => {
                around.has_sum()
                    || labels.iter().any(|label| label.amount.is_some())
                    || fields.has_card
                    || said
                        .intersects(Kind::PAY | Kind::SPEND | Kind::PAYMENT | Kind::CHARGE | Kind::TOTAL | Kind::PARTY)
            }
            Deletion => {
                around.is_dialog
                    || around.asks_question
                    || said.intersects(DELETING | Kind::LOSS | Kind::LASTING | Kind::FOREVER | Kind::NO_UNDO)
            }
            _ => {
                fields.passwords > 0
                    || fields.has_code
                    || fields.has_key
                    || said.intersects(ACCESS | Kind::CODE | Kind::REVOKE | Kind::INVALID)
            }
        }
    }
}

/// The text around such a button is people's talk, which may well be of money or of deleting.
fn sends_a_message(labels: &[Label], around: &Surroundings) -> bool {
    let fields = &around.fields;
    let is_composer =
        fields.ordinary == 1 && fields.passwords == 0 && !fields.has_sum && !fields.has_card && !around.is_dialog;
    // "Confirm" beside one field is more often a name typed out before a deletion.
    let sends =
        |label: &Label| label.has(Kind::SEND) || label.has(Kind::CONFIRM) && around.asks_for.contains(Kind::MESSAGE);
    labels.iter().all(|label| {
        label.is_one_phrase && label.kinds - Kind::SEND == Kind::MESSAGE
            || is_composer && (label.length == 0 || label.is_one_phrase && sends(label))
    })
}
