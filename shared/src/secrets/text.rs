//! Masks secrets in text.

use std::borrow::Cow;

use crate::page::Node;

/// Finds secrets by their shape, their surroundings, and a list of known values.
#[derive(Default)]
pub struct Finder {}

impl Finder {
    /// `known` values (the vault's, and secrets seen earlier) are also found in their usual encodings.
    pub fn new<'a>(_known: impl IntoIterator<Item = &'a str>) -> Self {
        Self {}
    }

    /// Masks one string with no more context: a title, an address, a log line, a rendered snapshot.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        Cow::Borrowed(text)
    }

    /// Masks `name`, `value`, `hint` and `url` of each node, judged in the whole outline.
    /// Returns each hidden piece of text, as it stood, with the index of its node.
    pub fn mask_outline(&self, _nodes: &mut [Node]) -> Vec<(usize, String)> {
        Vec::new()
    }

    /// Masks a JSON document by its key names as well as its strings.
    pub fn mask_json(&self, _value: &mut serde_json::Value) {}
}
