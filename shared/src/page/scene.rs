//! One element in its surroundings: what the guard judges before an action.

use serde::{Deserialize, Serialize};

use super::Node;

#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// The part of the page around the target: a small page whole; of a large one, at least its form or dialog.
    /// Every element that contains the target is kept as a node, a plain `div` as [`Role::Generic`](super::Role),
    /// and a `<form>` as `Role::Form` even without a name.
    pub nodes: Vec<Node>,
    /// The index in `nodes` of the control that would be activated: for a `span` in a button, the button.
    /// For a form that is submitted without any button, the form.
    pub index: usize,
    pub target: Target,
}

impl Scene {
    pub fn node(&self) -> &Node {
        &self.nodes[self.index]
    }
}

/// What a [`Node`] does not tell about the target.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Target {
    /// In lower case.
    pub tag: String,
    /// The text that a person sees on it, which may differ from its name.
    pub text: String,
    pub description: String,
    /// Its own attributes as written, such as `type`, `href`, `class`, `aria-haspopup` or `data-method`.
    pub attributes: Vec<(String, String)>,
    /// Where a link leads, in full.
    pub address: String,
    /// Activating it submits a form.
    pub submits: bool,
    /// It is only one of the buttons that a script might press for a line break.
    pub is_presumed: bool,
}

impl Target {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}
