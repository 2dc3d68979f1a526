//! Masks secrets in text.

mod captions;
mod formats;
mod guessed;
mod json;
mod known;
mod labelled;
mod lists;
mod numbers;
mod outline;
mod places;
mod suspects;
#[cfg(test)]
mod tests;
mod told;
mod value;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

pub use self::guessed::questions;
use self::known::Known;
pub use self::outline::seen_text;
pub use self::places::Places;
use crate::page::{MASK, Node};
use crate::words::{Hit, Kind, LISTS, Lexicon};

/// A range of bytes to hide.
type Span = Range<usize>;

static WORDS: LazyLock<Lexicon> = LazyLock::new(|| {
    let hints = Kind::IS | Kind::NO_VALUE | Kind::REFERENCE | Kind::CREDENTIAL | Kind::SECOND_FACTOR;
    Lexicon::new(LISTS, (Kind::FIELD_WORDS - Kind::NEW) | hints)
});

/// Hiding one secret can bring the next up to its label. The limit keeps the cost linear.
const PASSES: usize = 4;

/// What the masks keep from one outline of a session to the next.
#[derive(Default)]
pub struct Memory {
    places: Places,
    verdicts: guessed::Verdicts,
}

/// Finds secrets by their shape, their surroundings, and a list of known values.
#[derive(Default)]
pub struct Finder {
    known: Known,
}

impl Finder {
    /// `known` values (the vault's, and secrets seen earlier) are also found in their usual encodings.
    pub fn new<'a>(known: impl IntoIterator<Item = &'a str>) -> Self {
        Self { known: Known::new(known) }
    }

    /// Masks one string with no more context: a title, an address, a log line, a rendered snapshot.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for _ in 0..PASSES {
            let spans = self.find(&text);
            if spans.is_empty() {
                break;
            }
            text = Cow::Owned(hide(&text, &spans));
            if self.is_settled(&text) {
                break;
            }
        }
        text
    }

    /// Masks `name`, `value`, `hint` and `url` of each node, judged in the whole outline.
    /// Returns each hidden piece of text, as it stood, with the index of its node.
    pub fn mask_outline(&self, nodes: &mut [Node], memory: &mut Memory) -> Vec<(usize, String)> {
        outline::mask(self, nodes, memory)
    }

    /// Masks a JSON document by its key names as well as its strings.
    pub fn mask_json(&self, value: &mut serde_json::Value) {
        json::mask(self, value, false);
    }

    /// Whether nothing more is found around the masks of a text that has few, which spares reading it all again.
    fn is_settled(&self, text: &str) -> bool {
        const AROUND: usize = 1024;
        let is_clean = |(at, _)| {
            let lead = before(text, at, AROUND).len();
            self.find(&text[at - lead..text.ceil_char_boundary(at + AROUND)]).is_empty()
        };
        text.matches(MASK).count() * 4 * AROUND < text.len() && text.match_indices(MASK).all(is_clean)
    }

    fn find(&self, text: &str) -> Vec<Span> {
        self.find_among(text, &WORDS.find(text))
    }

    fn find_among(&self, text: &str, hits: &[Hit]) -> Vec<Span> {
        let mut spans = Vec::new();
        self.find_by_shape(text, &mut spans);
        labelled::find(text, hits, &mut spans);
        told::find_glued(text, &mut spans);
        tidy(text, spans)
    }

    fn find_by_shape(&self, text: &str, spans: &mut Vec<Span>) {
        self.known.find(text, spans);
        formats::find(text, spans);
        numbers::find(text, spans);
    }
}

/// Sorts and joins spans, and drops those that lie in a mask or a ref.
fn tidy(text: &str, mut spans: Vec<Span>) -> Vec<Span> {
    spans.retain(|span| !span.is_empty() && !is_ours(text, span));
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let joins = next.start <= kept.end;
        if joins {
            kept.end = kept.end.max(next.end);
        }
        joins
    });
    spans
}

fn is_ours(text: &str, span: &Span) -> bool {
    let from = text.floor_char_boundary(span.start.saturating_sub(MASK.len()));
    let nearby = &text[from..text.ceil_char_boundary(span.start + MASK.len())];
    let in_mask =
        nearby.match_indices(MASK).any(|(at, _)| from + at <= span.start && span.end <= from + at + MASK.len());
    let piece = &text[span.clone()];
    let number = piece.trim_start_matches(['@', 'e']);
    in_mask || number.bytes().all(|byte| byte.is_ascii_digit()) && text[..span.end - number.len()].ends_with("@e")
}

fn hide(text: &str, spans: &[Span]) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut from = 0;
    for span in spans {
        masked.push_str(&text[from..span.start]);
        masked.push_str(MASK);
        from = span.end;
    }
    masked + &text[from..]
}

/// Where the run of bytes that starts at `from` ends. `belongs` must treat all bytes beyond ASCII alike.
fn run_end(text: &str, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + text.as_bytes()[from..].iter().take_while(|&&byte| belongs(byte)).count()
}

/// Up to `reach` bytes before `at`.
fn before(text: &str, at: usize, reach: usize) -> &str {
    &text[text.ceil_char_boundary(at.saturating_sub(reach))..at]
}

/// Whether the words just before `at` name something public, such as an order number or a checksum.
fn follows_reference(text: &str, at: usize) -> bool {
    let (untrimmed, lead) = (before(text, at, 48), before(text, at, 48).trim_end());
    // A whole sentence on the line above labels nothing, whatever its last word.
    let is_sentence = lead.ends_with(['.', '。', '!']) && lead.lines().last().is_some_and(|line| line.len() > 24);
    if is_sentence && untrimmed[lead.len()..].contains('\n') {
        return false;
    }
    let last = WORDS.find(lead).into_iter().max_by_key(|hit| (hit.end, hit.end - hit.start));
    last.is_some_and(|hit| {
        let between = &lead[hit.end..];
        hit.kind.intersects(Kind::REFERENCE | Kind::PUBLIC)
            && !between.contains('\n')
            && between.chars().filter(|c| c.is_alphabetic()).count() <= 2
            // A number on the line above has answered it.
            && !(between.contains(|c: char| c.is_ascii_digit()) && untrimmed[lead.len()..].contains('\n'))
    })
}
