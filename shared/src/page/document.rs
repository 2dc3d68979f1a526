//! One captured document with all that has been judged about it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::capture::{Dom, Rect};
use super::semantics::{holds_value, is_editor, role_of};
use super::sight::{Sight, Sights};
use super::text::{Spaces, clean, push_clean, trimmed};
use super::{MASK, Role, fields};
use crate::secrets::FieldKind;

/// What a capture says of the document as a whole.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Head {
    pub number: u32,
    /// How many changes the probe had counted.
    pub changes: u32,
    /// Only a part was captured.
    pub partial: bool,
    /// More has changed than the part holds.
    pub incomplete: bool,
    pub removed: bool,
    pub url: String,
    pub title: String,
    pub top: bool,
    /// Pinched open, so that the window no longer shows what its rectangles say.
    pub magnified: bool,
    /// Scroll offsets, width and height.
    pub window: [f64; 4],
    pub extent: [f64; 2],
    pub right_to_left: bool,
}

impl Head {
    pub fn window_rect(&self) -> Rect {
        Rect::sized(0, 0, self.window[2] as i32, self.window[3] as i32)
    }
}

/// What the engine needs from the probe before it can distil.
#[derive(Debug, Default, Serialize)]
pub struct Questions {
    pub number: u32,
    /// Fields judged ordinary, whose values may leave the page.
    pub values: Vec<usize>,
    /// Fields judged sensitive, which must stay so.
    pub seal: Vec<(usize, u8)>,
    pub faint: Vec<usize>,
}

impl Questions {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.seal.is_empty() && self.faint.is_empty()
    }
}

#[derive(Debug, Default, Deserialize)]
pub struct Answers {
    pub values: Vec<String>,
    pub backed: Vec<bool>,
}

pub struct Document<'a> {
    pub dom: Dom<'a>,
    pub(super) window: Rect,
    pub(super) roles: Vec<Role>,
    pub(super) sights: Sights,
    pub(super) sensitive: BTreeMap<usize, FieldKind>,
    values: Vec<(usize, String)>,
}

impl<'a> Document<'a> {
    pub fn judge(dom: Dom<'a>, head: &Head) -> (Self, Questions) {
        let roles = (0..dom.items.len()).map(|place| role_of(&dom, place)).collect();
        let sights = Sights::judge(&dom, head);
        let mut document =
            Self { dom, window: head.window_rect(), roles, sights, sensitive: BTreeMap::new(), values: Vec::new() };
        document.sensitive = fields::sensitive_fields(&document);

        let dom = &document.dom;
        let is_open = |place: &usize| {
            holds_value(dom, *place) && dom.has(*place, ":filled") && !document.sensitive.contains_key(place)
        };
        let newly_sensitive = document.sensitive.iter().filter(|(place, _)| !dom.has(**place, ":sealed"));
        let questions = Questions {
            number: head.number,
            values: (0..dom.items.len()).filter(is_open).collect(),
            seal: newly_sensitive.map(|(place, kind)| (*place, *kind as u8)).collect(),
            faint: document.sights.suspects.clone(),
        };
        (document, questions)
    }

    pub fn learn(&mut self, questions: &Questions, answers: Answers) {
        self.sights.settle(&self.dom, &answers.backed);
        self.values = questions.values.iter().copied().zip(answers.values).collect();
    }

    pub fn role(&self, place: usize) -> Role {
        self.roles[place]
    }

    pub(super) fn is_seen(&self, place: usize) -> bool {
        self.sights.of(place) == Sight::Seen
    }

    /// Text that the page draws as dots.
    pub(super) fn is_concealed(&self, text: usize) -> bool {
        let item = &self.dom.items[text];
        item.parent.is_some_and(|parent| self.dom.has(parent, ":concealed")) && !item.text.trim().is_empty()
    }

    /// What a field holds; the mask if it is sensitive and holds anything.
    pub fn value(&self, place: usize) -> String {
        let dom = &self.dom;
        let is_sensitive = self.sensitive.contains_key(&place);
        let value = if holds_value(dom, place) {
            if is_sensitive && dom.has(place, ":filled") {
                return MASK.to_owned();
            }
            let known = self.values.binary_search_by_key(&place, |known| known.0);
            known.map(|index| clean(&self.values[index].1, Spaces::Keep)).unwrap_or_default()
        } else if dom.items[place].tag == "select" || self.roles[place] == Role::Listbox {
            let is_chosen = |option: &usize| dom.has(*option, ":selected") || dom.is(*option, "aria-selected", "true");
            let chosen = (place..dom.items[place].end).filter(is_chosen);
            // A native list may be transparent, over a drawn one.
            let label = |option: usize| match dom.items[option].tag {
                "option" => self.option_label(option),
                _ => self.visible_text(option, ' '),
            };
            chosen.map(label).collect::<Vec<_>>().join(", ")
        } else if let Some(stated) =
            ["aria-valuetext", "aria-valuenow", ":caption"].iter().find_map(|name| dom.fact(place, name))
        {
            if dom.items[place].tag == "input" { String::new() } else { clean(stated, Spaces::Collapse) }
        } else if self.roles[place].takes_text() || is_editor(dom, place) {
            self.text_within(place, '\n', true)
        } else {
            String::new()
        };
        if is_sensitive && !value.is_empty() { MASK.to_owned() } else { value }
    }

    pub(super) fn option_label(&self, option: usize) -> String {
        clean(self.dom.items.get(option + 1).map_or("", |label| label.text), Spaces::Collapse)
    }

    /// The text that a person sees in an element, with `between` parting its blocks.
    pub fn visible_text(&self, place: usize, between: char) -> String {
        self.text_within(place, between, false)
    }

    fn text_within(&self, place: usize, between: char, is_value: bool) -> String {
        let mut text = String::new();
        if is_value || !self.sensitive.contains_key(&place) {
            self.push_visible(&mut text, place, between, Spaces::Collapse);
        }
        trimmed(text)
    }

    fn push_visible(&self, text: &mut String, place: usize, between: char, mut spaces: Spaces) {
        let dom = &self.dom;
        if between == '\n' && dom.has(place, ":spaces") {
            spaces = Spaces::Keep;
        }
        for child in dom.children(place) {
            let item = &dom.items[child];
            if item.is_text() {
                let is_indent = spaces != Spaces::Keep && text.ends_with('\n');
                match self.is_seen(child) {
                    true if self.is_concealed(child) => text.push_str(MASK),
                    true => push_clean(text, if is_indent { item.text.trim_start() } else { item.text }, spaces),
                    false => {}
                }
            } else if item.tag == "br" && between == '\n' {
                text.push('\n');
            } else if !self.sensitive.contains_key(&child) && item.tag != "select" {
                let gap =
                    if item.is_block() || item.tag == "br" { Some(between) } else { (!item.flows()).then_some(' ') };
                let part = |text: &mut String| {
                    if let Some(gap) = gap.filter(|gap| !text.ends_with(*gap)) {
                        text.truncate(text.trim_end_matches(' ').len());
                        text.push(gap);
                    }
                };
                part(text);
                self.push_visible(text, child, between, spaces);
                part(text);
            }
        }
    }
}
