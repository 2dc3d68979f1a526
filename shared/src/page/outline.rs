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
        /// The node starts a line. Without it, it flows on from the node before.
        const NEW_LINE = 1 << 16;
        const ORDERED = 1 << 17;
        /// Lies wholly outside the window. Only set when that was asked for.
        const OFF_SCREEN = 1 << 18;
        /// Matches the selector that the outline was asked to mark.
        const CHOSEN = 1 << 19;
        /// Drawn over the page (`position: fixed`), as home-made dialogs are.
        const FLOATING = 1 << 20;
        /// A space parts it from the node before.
        const SPACED = 1 << 21;
        /// Its line was started by a line break, not by a new block.
        const SAME_BLOCK = 1 << 22;
        /// Visible but out of reach: inert, or behind a modal dialog.
        const INERT = 1 << 23;
        /// Its name is only the text below it, once more.
        const NAME_IN_CONTENT = 1 << 28;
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
    /// The accessible name. For [`Role::Text`], one run of text.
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

impl Node {
    pub fn has(&self, states: States) -> bool {
        self.states.intersects(states)
    }
}

/// The words of some nodes, as one line.
pub fn words_of(nodes: &[Node]) -> String {
    let mut words = String::new();
    for node in nodes {
        if node.has(States::NEW_LINE | States::SPACED) && !words.is_empty() && !words.ends_with(' ') {
            words.push(' ');
        }
        words.push_str(&node.name);
        if !node.value.is_empty() {
            words.push(' ');
            words.push_str(&node.value);
        }
    }
    words.truncate(words.trim_end().len());
    words
}

// Page text is cleared of control characters, and JSON writes these two in two bytes each.
const FIELD_END: char = '\u{8}';
const NODE_END: char = '\u{c}';

/// One string crosses the ports to the host far quicker than thousands of objects.
pub fn pack(nodes: &[Node]) -> String {
    let mut packed = String::with_capacity(nodes.len() * 32);
    for node in nodes {
        let shape =
            u32::from(node.depth) << 16 | u32::from(node.level) << 12 | node.field.map_or(0, |kind| kind as u32) << 8;
        for mut number in [shape | node.role as u32, node.states.bits(), node.id, node.says, node.row] {
            while number != 0 {
                packed.push(char::from(b'0' + (number & 31) as u8));
                number >>= 5;
            }
            packed.push(' ');
        }
        for text in [&node.name, &node.value, &node.hint, &node.url] {
            packed.push_str(text);
            packed.push(FIELD_END);
        }
        packed.truncate(packed.trim_end_matches(FIELD_END).len());
        packed.push(NODE_END);
    }
    packed
}

/// `None` if it is not what [`pack`] writes, or no tree.
pub fn unpack(packed: &str) -> Option<Vec<Node>> {
    let mut deepest_next = 0;
    let node = |record: &str| {
        let mut fields = record.splitn(6, ' ');
        let mut number = || {
            let digit = |byte: u8| byte.checked_sub(b'0').filter(|digit| *digit < 32).map(u32::from);
            fields.next()?.bytes().rev().try_fold(0u32, |number, byte| Some(number << 5 | digit(byte)?))
        };
        let (shape, states, id, says, row) = (number()?, number()?, number()?, number()?, number()?);
        let depth = (shape >> 16) as u16;
        if depth > deepest_next || depth > super::MAX_DEPTH {
            return None;
        }
        deepest_next = depth + 1;
        let mut texts = fields.next()?.split(FIELD_END);
        let mut text = || texts.next().unwrap_or_default().to_owned();
        Some(Node {
            depth,
            role: Role::from_repr(shape as u8)?,
            states: States::from_bits_truncate(states),
            level: (shape >> 12 & 15) as u8,
            field: FieldKind::from_repr((shape >> 8 & 15) as u8),
            id,
            says,
            row,
            name: text(),
            value: text(),
            hint: text(),
            url: text(),
        })
    };
    packed.split_terminator(NODE_END).map(node).collect()
}
