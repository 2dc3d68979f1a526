//! How far the learnt judge may overrule the rules.

use super::control::is_styled_as_button;
use super::label::Label;
use super::reading::ACCESS;
use super::surroundings::Surroundings;
use super::verdict::{DELETING, LONGEST_COMMAND};
use crate::Category::{self, Deletion, Payment, SecretChange};
use crate::learnt::{CLICKS, Evidence};
use crate::page::{Role, Scene};
use crate::words::Kind;

const SURE_OF_RISK: f32 = 0.8;
/// Half of the cases that it learnt from are risky, and few real clicks are. So with no sign of the risk it must be surer.
const SURE_WITHOUT_SIGN: f32 = 0.97;
const SURE_OF_NONE: f32 = 0.3;

pub struct Opinion {
    /// The probability of any risk.
    risky: f32,
    likeliest: Category,
}

impl Opinion {
    pub fn of(evidence: &Evidence) -> Self {
        let odds = CLICKS.judge(evidence);
        let categories = [Payment, Deletion, SecretChange].into_iter().zip(&odds[1..]);
        let likeliest = categories.max_by(|one, other| one.1.total_cmp(other.1)).map_or(Payment, |most| most.0);
        Self { risky: 1.0 - odds[0], likeliest }
    }

    /// Only a hold on slight grounds, since an agent could put words on a page to talk a button free.
    pub fn lifts(&self, labels: &[Label], around: &Surroundings) -> bool {
        self.risky < SURE_OF_NONE && !labels.iter().any(Label::is_outright) && !around.is_grave()
    }

    pub fn holds(&self, scene: &Scene, labels: &[Label], around: &Surroundings) -> Option<Category> {
        if sends_a_message(labels, around) {
            return None;
        }
        let node = scene.node();
        let is_page_number = !node.name.is_empty() && node.name.bytes().all(|byte| byte.is_ascii_digit());
        let is_mere_link = node.role == Role::Link && !is_styled_as_button(&scene.target) && !around.is_dialog;
        let is_command = !is_page_number && !is_mere_link && labels.iter().any(|label| label.length <= LONGEST_COMMAND);
        let needed = if is_command && self.has_sign(labels, around) { SURE_OF_RISK } else { SURE_WITHOUT_SIGN };
        (self.risky >= needed).then_some(self.likeliest)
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
    labels.iter().all(|label| {
        label.is_one_phrase && label.kinds == Kind::MESSAGE
            || is_composer && (label.length == 0 || label.is_one_phrase && label.has(Kind::CONFIRM))
    })
}
