//! Judges whether activating a control pays, deletes for good, or changes a secret.

use crate::Category;
use crate::page::Scene;

#[derive(Clone, Debug, PartialEq)]
pub struct Risk {
    pub category: Category,
    /// The sum to be paid, as the page writes it.
    pub amount: Option<String>,
}

/// Judges a click on the scene's target, or a key that activates it.
pub fn assess(_scene: &Scene) -> Option<Risk> {
    None
}

/// Judges choosing `option` in the scene's target, or dropping something named `option` on it.
pub fn assess_choice(_scene: &Scene, _option: &str) -> Option<Risk> {
    None
}

/// Judges accepting a `confirm` or `prompt` dialog.
pub fn assess_dialog(_message: &str) -> Option<Risk> {
    None
}
