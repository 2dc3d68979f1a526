//! Keeps a short secret masked when the text around it changes.
//!
//! It is known again by its place, never by its value: an agent could try every PIN, and see which one gets a mask.

use std::collections::HashSet;

use super::suspects::words_with_digits;
use super::{Span, before};
use crate::learnt::words;
use crate::page::text::hash;

/// In bytes: how much of the text on either side makes a place.
const REACH: usize = 120;
const MAX_PLACES: usize = 4000;

#[derive(Default)]
pub struct Places(HashSet<(usize, u32)>);

impl Places {
    /// In bytes. Anything longer can be remembered by its value.
    pub const LONGEST: usize = 7;

    /// Notes where the short ones of `found` stand, and adds whatever stands in a place that was noted before.
    pub(super) fn keep_hidden(&mut self, text: &str, found: &mut Vec<Span>) {
        let is_short = |span: &Span| span.len() <= Self::LONGEST && span.end <= text.len();
        let new: Vec<_> = found.iter().filter(|span| is_short(span)).flat_map(|span| places(text, span)).collect();
        if !self.0.is_empty() {
            let lengths: HashSet<usize> = self.0.iter().map(|place| place.0).collect();
            let alike = words_with_digits(text).filter(|span| lengths.contains(&span.len()));
            found.extend(alike.filter(|span| places(text, span).any(|place| self.0.contains(&place))));
        }
        self.0.extend(new.into_iter().take(MAX_PLACES - self.0.len()));
    }
}

/// Its own line with the words above, and with those below, so that either side may change.
fn places(text: &str, span: &Span) -> impl Iterator<Item = (usize, u32)> + use<> {
    let mut above = before(text, span.start, REACH).rsplit('\n');
    let mut below = text[span.end..text.ceil_char_boundary(span.end + REACH)].split('\n');
    let [lead, rest] = [above.next(), below.next()].map(|part| words(part.unwrap_or_default()));
    let is_worded = |line: &&str| line.contains(char::is_alphabetic);
    let sides = [("above", above.find(is_worded)), ("below", below.find(is_worded))];
    let place = |(side, line): (&str, Option<&str>)| {
        let line = line.or(is_worded(&&*lead).then_some(""))?;
        Some((span.len(), hash([side, &words(line), &lead, &rest])))
    };
    sides.map(place).into_iter().flatten()
}
