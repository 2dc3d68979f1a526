//! Finds the secrets that stand before their name, as a tile's figure stands above its caption.

use super::labelled::kinds_named;
use super::lists::seed_phrase;
use super::told::is_app_password;
use super::value::{Link, is_no_value, secret_at};
use super::{follows_reference, run_end};
use crate::page::{MASK, Node, Role};
use crate::words::Kind;

/// In bytes.
const LONGEST_VALUE: usize = 200;
const LONGEST_CAPTION: usize = 60;
/// A caption may be a sentence, of which only the start counts.
const SENTENCE_START: usize = 90;

/// Each node that starts with a secret, and where that ends: in its value if it is a field, else in its text.
pub fn find(nodes: &[Node]) -> Vec<(usize, usize)> {
    let worded: Vec<usize> = (0..nodes.len()).filter(|index| !said(&nodes[*index]).is_empty()).collect();
    let secret_end = |place: usize| {
        let around = |offset: isize| Some(&nodes[*worded.get(place.checked_add_signed(offset)?)?]);
        let node =
            around(0).filter(|node| node.role == Role::Text || node.role.takes_text() && node.name.is_empty())?;
        let text = Some(said(node)).filter(|text| text.len() <= LONGEST_VALUE && may_be_value(text))?;
        before_caption(text).or_else(|| {
            let caption = said(around(1).filter(|next| next.role == Role::Text)?);
            let opens_another =
                |node: &Node| node.role.is_cell() || matches!(node.role, Role::Heading | Role::ListItem);
            if nodes[worded[place] + 1..worded[place + 1]].iter().any(opens_another) {
                return None;
            }
            let kinds = kinds_named(&caption[..caption.floor_char_boundary(SENTENCE_START)]);
            let [label, higher, below] = [-1, -2, 2].map(|offset| around(offset).map_or("", said));
            // Where values and captions take turns, the words above a value are the caption of the one before.
            let is_in_turn = caption.len() <= LONGEST_CAPTION && (has_digit(higher) || higher == MASK);
            let is_claimed = || label.ends_with([':', '：']) || !is_in_turn && follows_reference(label, label.len());
            (is_whole(text, kinds) && !is_answer(below, kinds) && !is_claimed()).then_some(text.len())
        })
    };
    (0..worded.len()).filter_map(|place| Some((worded[place], secret_end(place)?))).collect()
}

fn said(node: &Node) -> &str {
    if node.value.is_empty() { &node.name } else { &node.value }.trim_end()
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// Spares nearly all text the search for words.
fn may_be_value(text: &str) -> bool {
    let first = text.split(' ').next().unwrap_or_default();
    has_digit(first) || text.len() >= 15 && text.bytes().all(|byte| byte.is_ascii_lowercase() || b" -".contains(&byte))
}

fn is_all_secret(text: &str, kinds: Kind) -> bool {
    secret_at(text, 0, kinds, Link::Paired).is_some_and(|span| span.end == text.len())
}

fn is_whole(text: &str, kinds: Kind) -> bool {
    let is_year = text.parse().is_ok_and(|year: u32| (1950..2050).contains(&year));
    !is_year && is_all_secret(text, kinds)
        || kinds.contains(Kind::PASSWORD) && is_app_password(text)
        || kinds.contains(Kind::SEED_PHRASE) && seed_phrase(text, 0).is_some_and(|words| words[0].end == text.len())
}

/// Whether the name has its value after it, shown or not.
fn is_answer(text: &str, kinds: Kind) -> bool {
    text.len() <= 16 && is_no_value(text) || text.starts_with(['•', '*', '●', '‹']) || is_all_secret(text, kinds)
}

/// On one line, a dash, an arrow, a bracket or nothing at all stands between. A mere space would make it a sentence.
fn before_caption(text: &str) -> Option<usize> {
    let digits = text[..run_end(text, 0, |byte| byte.is_ascii_digit() || byte == b' ')].trim_end().len();
    [run_end(text, 0, |byte| byte.is_ascii_graphic()), digits].into_iter().find(|&end| {
        let rest = &text[end..];
        let is_set_off = rest.starts_with(char::is_alphabetic) || rest.trim_start().starts_with(['—', '–', '←', '(']);
        is_set_off && rest.len() <= LONGEST_CAPTION && end > 0 && is_whole(&text[..end], kinds_named(rest))
    })
}
