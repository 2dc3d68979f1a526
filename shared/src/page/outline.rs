//! An outline: what a person can perceive of a page, as a flat list of nodes in document order.

use super::Role;
use crate::secrets::FieldKind;

/// Stands where a secret was. Page text can never hold it.
pub const MASK: &str = "‹masked›";

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct States: u32 {
        const CHECKED = 1;
        const MIXED = 1 << 1;
        const DISABLED = 1 << 2;
        const EXPANDED = 1 << 3;
        const COLLAPSED = 1 << 4;
        const SELECTED = 1 << 5;
        const PRESSED = 1 << 6;
        const REQUIRED = 1 << 7;
        const READONLY = 1 << 8;
        const INVALID = 1 << 9;
        const CURRENT = 1 << 10;
        const MODAL = 1 << 11;
        const SCROLLABLE = 1 << 12;
        const MULTIPLE = 1 << 13;
        const DRAGGABLE = 1 << 14;
        const FOCUSED = 1 << 15;
        /// The node starts a line. Without it, it flows on from the node before.
        const NEW_LINE = 1 << 16;
        const ORDERED = 1 << 17;
        /// Lies wholly outside the window. Only set when that was asked for.
        const OFF_SCREEN = 1 << 18;
        /// Matches the selector that the outline was asked to mark.
        const CHOSEN = 1 << 19;
        /// Drawn over the page (`position: fixed`), as home-made dialogs are.
        const FLOATING = 1 << 20;
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// The nodes that follow with a greater depth are its descendants.
    pub depth: u16,
    pub role: Role,
    pub states: States,
    /// The element's number in its document, which the host replaces with its ref; 0 for none.
    pub id: u32,
    /// The accessible name. For [`Role::Text`], one run of text, with a space at an end where the page has one.
    /// Headings, cells and the like hold their words as children instead.
    pub name: String,
    /// A field's content; [`MASK`] for a sensitive field that is not empty.
    pub value: String,
    /// What else tells it apart: a field's type or placeholder, an icon's class, visible text that its name lacks.
    pub hint: String,
    /// A link's address, when asked for.
    pub url: String,
    /// A heading's level.
    pub level: u8,
    /// Set on a sensitive field.
    pub field: Option<FieldKind>,
    /// A hash of what the element says, to notice that it was relabelled.
    pub says: u32,
    /// A hash of the row it stands in, where its name alone does not tell it apart; else 0.
    pub row: u32,
}

/// The index just past the last descendant of `nodes[index]`.
pub fn subtree_end(nodes: &[Node], index: usize) -> usize {
    let depth = nodes[index].depth;
    nodes[index + 1..].iter().position(|node| node.depth <= depth).map_or(nodes.len(), |offset| index + 1 + offset)
}
