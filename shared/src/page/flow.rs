//! Lays nodes and text into an outline, keeping the page's lines and spaces and nothing more.

use super::capture::Rect;
use super::text::{Spaces, push_clean};
use super::{MASK, Node, Role, States};

/// Boxes no taller than this hold about one line, so two side by side read as one.
const ONE_LINE_PX: i32 = 72;

/// What parts the next content from the last, weakest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    #[default]
    None,
    /// The edge of an inline box: a space, unless punctuation hugs it.
    Apart,
    Space,
    LineBreak,
    /// A new line, unless the boxes stand side by side.
    Block,
    Line,
}

#[derive(Default)]
pub struct Flow {
    pub nodes: Vec<Node>,
    /// The place in the capture that each node came from.
    pub places: Vec<usize>,
    /// States that all new nodes get.
    pub ambient: States,
    /// The nearest box around what comes next.
    pub rect: Rect,
    depth: u16,
    gap: Gap,
    last_rect: Rect,
}

impl Flow {
    pub fn gap(&mut self, gap: Gap) {
        self.gap = self.gap.max(gap);
    }

    fn take_gap(&mut self) -> States {
        let (last, next) = (self.last_rect, self.rect);
        let is_beside = last.height().max(next.height()) <= ONE_LINE_PX
            && (next.left >= last.right - 2 || next.right <= last.left + 2)
            && next.top.max(last.top) + 4 < next.bottom.min(last.bottom);
        self.last_rect = next;
        match std::mem::take(&mut self.gap) {
            Gap::None => States::empty(),
            Gap::Apart if self.last_text().is_some_and(|last| last.ends_with(['(', '[', '“'])) => States::empty(),
            Gap::Apart | Gap::Space => States::SPACED,
            Gap::Block if is_beside => States::SPACED,
            Gap::LineBreak => States::NEW_LINE | States::SAME_BLOCK,
            Gap::Block | Gap::Line => States::NEW_LINE,
        }
    }

    pub fn leaf(&mut self, place: usize, mut node: Node) {
        node.depth = self.depth;
        node.states |= self.take_gap() | self.ambient;
        self.nodes.push(node);
        self.places.push(place);
    }

    /// Returns the node's index, for [`Self::close`].
    pub fn open(&mut self, place: usize, node: Node) -> usize {
        self.leaf(place, node);
        self.depth += 1;
        self.nodes.len() - 1
    }

    /// Drops the node again if it stayed empty and `keep` is false.
    pub fn close(&mut self, index: usize, keep: bool) {
        self.depth -= 1;
        if !keep && index + 1 == self.nodes.len() {
            self.take_back();
        }
    }

    /// Removes the last node, leaving its gap to the next.
    pub fn take_back(&mut self) {
        self.places.pop();
        match self.nodes.pop() {
            Some(node) if node.has(States::NEW_LINE) => self.gap(Gap::Line),
            Some(node) if node.has(States::SPACED) => self.gap(Gap::Space),
            _ => {}
        }
    }

    /// The text just before, if it is the next node's sibling.
    pub fn last_text(&self) -> Option<&str> {
        self.nodes.last().filter(|last| last.role == Role::Text && last.depth == self.depth).map(|last| &*last.name)
    }

    /// The text node that takes the next words.
    fn run(&mut self, place: usize) -> &mut String {
        let states = self.take_gap() | self.ambient;
        let continues = self.last_text().is_some() && !states.contains(States::NEW_LINE);
        let sticky = States::INERT | States::OFF_SCREEN;
        match self.nodes.last_mut() {
            Some(last) if continues && last.states & States::INERT == states & States::INERT => {
                last.states &= !sticky | states;
                if states.contains(States::SPACED) && !last.name.ends_with([' ', '\n']) {
                    last.name.push(' ');
                }
            }
            _ => {
                self.nodes.push(Node { depth: self.depth, role: Role::Text, states, ..Node::default() });
                self.places.push(place);
            }
        }
        let last = self.nodes.len() - 1;
        &mut self.nodes[last].name
    }

    pub fn mask(&mut self, place: usize) {
        self.run(place).push_str(MASK);
    }

    pub fn text(&mut self, place: usize, text: &str) {
        let words = text.trim();
        if text.starts_with(char::is_whitespace) {
            self.gap(Gap::Space);
        }
        if words.is_empty() {
            return;
        }
        if self.gap == Gap::Apart && words.starts_with([',', '.', ';', ':', '!', '?', ')', ']', '’', '”']) {
            self.gap = Gap::None;
        }
        let run = self.run(place);
        push_clean(run, words, Spaces::Collapse);
        let is_spaced = run.ends_with(' ') || text.ends_with(char::is_whitespace);
        run.truncate(run.trim_end().len());
        if run.is_empty() {
            self.take_back();
        }
        if is_spaced {
            self.gap(Gap::Space);
        }
    }

    /// Text in a code block, where every space counts and lines stay in one node.
    pub fn preformatted(&mut self, place: usize, text: &str) {
        let breaks = self.gap >= Gap::LineBreak;
        let is_first = self.nodes.last().is_some_and(|last| last.role == Role::Pre);
        self.gap = Gap::None;
        let run = self.run(place);
        if breaks && !is_first && !run.ends_with('\n') {
            run.push('\n');
        }
        push_clean(run, text, Spaces::Keep);
    }
}
