//! Masks an outline by reading it as one text, so that a label or a secret may span nodes.

use super::guessed::Hearing;
use super::labelled::{BARRIER, kinds_named};
use super::value::{Link, secret_at};
use super::{Finder, Memory, Span, WORDS, captions, hide, tidy};
use crate::page::{Node, Role, States, subtree_end};
use crate::words::Kind;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Name,
    Value,
    Hint,
    Url,
}

impl Part {
    fn of(self, node: &mut Node) -> &mut String {
        match self {
            Self::Name => &mut node.name,
            Self::Value => &mut node.value,
            Self::Hint => &mut node.hint,
            Self::Url => &mut node.url,
        }
    }
}

/// A span of one part of one node.
type Find = (usize, Part, Span);

pub fn mask(finder: &Finder, nodes: &mut [Node], memory: &mut Memory) -> Vec<(usize, String)> {
    let mut finds = in_columns(nodes);
    let document = Document::spaced(nodes);
    let (hits, seen) = (WORDS.find(&document.text), &document.text[..document.seen_end]);
    let mut found = finder.find_among(&document.text, &hits);
    found.extend(captions::find(nodes).into_iter().filter_map(|(index, end)| document.start_of(index, end)));
    let mut found = tidy(&document.text, found);
    let hits = &hits[..hits.partition_point(|hit| hit.start < seen.len())];
    found.extend(Hearing::new(seen, &mut memory.verdicts).find(hits, &found));
    memory.places.keep_hidden(seen, &mut found);
    document.place(found, &mut finds);
    let (glued, mut spans) = (Document::glued(nodes), Vec::new());
    finder.find_by_shape(&glued.text, &mut spans);
    glued.place(tidy(&glued.text, spans), &mut finds);

    finds.sort_by_key(|(index, part, _)| (*index, *part));
    let mut hidden = Vec::new();
    for group in finds.chunk_by(|one, next| (one.0, one.1) == (next.0, next.1)) {
        let (index, text) = (group[0].0, group[0].1.of(&mut nodes[group[0].0]));
        let spans = tidy(text, group.iter().map(|find| find.2.clone()).collect());
        hidden.extend(spans.iter().map(|span| (index, text[span.clone()].to_owned())));
        *text = hide(text, &spans);
    }
    hide_echoes(nodes, &mut hidden);
    hidden
}

/// Hides the same secrets where they stand again without their label, as in the name of a button that copies one.
fn hide_echoes(nodes: &mut [Node], hidden: &mut Vec<(usize, String)>) {
    let pieces = hidden.iter().map(|(_, piece)| piece.as_str());
    let seen =
        super::Known::new(pieces.filter(|piece| piece.len() >= 6 && piece.contains(|c: char| !c.is_lowercase())));
    if seen.is_empty() {
        return;
    }
    for (index, node) in nodes.iter_mut().enumerate() {
        for part in [Part::Name, Part::Value, Part::Hint, Part::Url] {
            let (text, mut spans) = (part.of(node), Vec::new());
            seen.find(text, &mut spans);
            if !spans.is_empty() {
                let spans = tidy(text, spans);
                hidden.extend(spans.iter().map(|span| (index, text[span.clone()].to_owned())));
                *text = hide(text, &spans);
            }
        }
    }
}

#[derive(Default)]
struct Document {
    text: String,
    /// Where each part of a node stands in `text`.
    pieces: Vec<Find>,
    /// Where the hints and addresses begin.
    seen_end: usize,
}

impl Document {
    fn push(&mut self, joint: &str, index: usize, part: Part, piece: &str) {
        self.text.push_str(joint);
        self.pieces.push((index, part, self.text.len()..self.text.len() + piece.len()));
        self.text.push_str(piece);
    }

    /// One node a line, unless it flows on as text. Hints and addresses follow, each on its own.
    fn spaced(nodes: &[Node]) -> Self {
        let mut document = Self::default();
        let barrier = format!("\n{BARRIER}\n");
        let mut joint = "";
        for (index, node) in nodes.iter().enumerate() {
            let is_box = node.states.contains(States::NEW_LINE) || node.role.is_control();
            if matches!(node.role, Role::Row | Role::Term) {
                joint = &barrier;
            } else if node.role.is_cell() && joint != barrier {
                // Two breaks, so that the numbers of neighbouring cells never read as one.
                joint = "\n\n";
            } else if is_box && joint.len() < 2 {
                joint = "\n";
            }
            if !node.name.is_empty() {
                document.push(joint, index, Part::Name, &node.name);
                joint = if node.role == Role::Text { " " } else { "\n" };
            }
            if !node.value.is_empty() {
                document.push("\n", index, Part::Value, &node.value);
                joint = "\n";
            }
        }
        document.seen_end = document.text.len();
        // Far enough apart that no label reaches across.
        let rule = barrier.repeat(2);
        for (index, node) in nodes.iter().enumerate() {
            for (part, piece) in [(Part::Hint, &node.hint), (Part::Url, &node.url)] {
                if !piece.is_empty() {
                    document.push(&rule, index, part, piece);
                }
            }
        }
        document
    }

    /// Only the texts that touch, or that are short enough to be the boxes of one value, with nothing between.
    fn glued(nodes: &[Node]) -> Self {
        let mut document = Self::default();
        let (mut last, mut is_apart) = (None::<(usize, Part, &str)>, false);
        for (index, node) in nodes.iter().enumerate() {
            is_apart |= node.states.intersects(States::NEW_LINE | States::SPACED) || node.role.is_cell();
            let (part, piece) = if matches!(node.role, Role::Text | Role::Link | Role::Generic) {
                (Part::Name, &*node.name)
            } else {
                (Part::Value, &*node.value)
            };
            if piece.is_empty() {
                continue;
            }
            if let Some((last_index, last_part, last_piece)) = last {
                let is_box = |piece: &str| {
                    piece.len() <= 6
                        && !piece.contains(' ')
                        && (piece.len() == 1 || part == Part::Value || !piece.bytes().all(|byte| byte.is_ascii_digit()))
                };
                let touches =
                    !is_apart && !last_piece.ends_with(char::is_whitespace) && !piece.starts_with(char::is_whitespace);
                if touches || is_box(piece) && is_box(last_piece) {
                    if document.pieces.last().is_none_or(|placed| placed.0 != last_index) {
                        document.push("\n\n", last_index, last_part, last_piece);
                    }
                    document.push("", index, part, piece);
                }
            }
            (last, is_apart) = (Some((index, part, piece)), false);
        }
        document
    }

    /// The first bytes of a node's value, or else of its name.
    fn start_of(&self, index: usize, length: usize) -> Option<Span> {
        let seen = &self.pieces[..self.pieces.partition_point(|piece| piece.2.end <= self.seen_end)];
        let start = seen[..seen.partition_point(|piece| piece.0 <= index)].last()?.2.start;
        Some(start..start + length)
    }

    /// Cuts spans of the text into spans of the nodes' parts.
    fn place(&self, spans: Vec<Span>, finds: &mut Vec<Find>) {
        for span in spans {
            let first = self.pieces.partition_point(|piece| piece.2.end <= span.start);
            for (index, part, piece) in self.pieces[first..].iter().take_while(|piece| piece.2.start < span.end) {
                let cut = span.start.max(piece.start) - piece.start..span.end.min(piece.end) - piece.start;
                finds.push((*index, *part, cut));
            }
        }
    }
}

/// Finds the values in table columns whose header names a secret.
fn in_columns(nodes: &[Node]) -> Vec<Find> {
    struct Table {
        depth: u16,
        headers: Vec<Kind>,
        cells_seen: usize,
        /// The row being read is its first, and may be one of headers though it is not marked so.
        may_head: bool,
        is_marked: bool,
    }
    let (mut finds, mut tables) = (Vec::new(), Vec::<Table>::new());
    let mut cell = (0, Kind::empty());
    for (index, node) in nodes.iter().enumerate() {
        while tables.pop_if(|table| table.depth >= node.depth).is_some() {}
        if node.depth <= cell.0 {
            cell.1 = Kind::empty();
        }
        if node.role.is_table() {
            tables.push(Table {
                depth: node.depth,
                headers: Vec::new(),
                cells_seen: 0,
                may_head: true,
                is_marked: false,
            });
        }
        let Some(table) = tables.last_mut() else { continue };
        if node.role == Role::Row {
            // Two cells are a label and its value, not two headers.
            if table.cells_seen > 0 && std::mem::take(&mut table.may_head) && table.cells_seen < 3 && !table.is_marked {
                table.headers.clear();
            }
            table.cells_seen = 0;
        } else if node.role.is_cell() {
            table.is_marked |= node.role == Role::ColumnHeader;
            if node.role == Role::ColumnHeader || table.may_head && !table.is_marked {
                let near = &nodes[..nodes.len().min(index + 8)];
                let words: Vec<&str> =
                    near[index..subtree_end(near, index)].iter().map(|node| node.name.trim()).collect();
                table.headers.resize(table.cells_seen, Kind::empty());
                table.headers.push(kinds_named(&words.join(" ")));
            } else {
                cell = (node.depth, table.headers.get(table.cells_seen).copied().unwrap_or_default());
            }
            table.cells_seen += 1;
        }
        if !cell.1.is_empty() {
            for (part, text) in [(Part::Name, &node.name), (Part::Value, &node.value)] {
                let start = text.len() - text.trim_start().len();
                finds.extend(secret_at(text, start, cell.1, Link::Paired).map(|span| (index, part, span)));
            }
        }
    }
    finds
}

/// The text in which the learnt judge looks for values. For training it.
pub fn seen_text(nodes: &[Node]) -> String {
    let document = Document::spaced(nodes);
    document.text[..document.seen_end].to_owned()
}
