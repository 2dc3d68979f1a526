//! Cuts text into the word pieces of a pretrained multilingual model.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::weights::PIECES;
use crate::page::text::hash;

/// In characters.
const LONGEST_PIECE: usize = 16;
const WORD_START: &str = "▁";
const CURRENCIES: &str = "$€£¥₽₩₹";
/// More than any piece costs, so that a character is only skipped if no piece has it.
const SKIPPING_COST: u32 = 1000;

/// The pieces' hashes in rising order, and how unlikely each piece is.
static HASHES: LazyLock<&[[u8; 4]]> = LazyLock::new(|| PIECES.bytes("hashes").as_chunks().0);
static COSTS: LazyLock<&[u8]> = LazyLock::new(|| PIECES.bytes("costs"));

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Piece {
    /// Where its word starts.
    pub at: usize,
    /// Its row in each table of vectors.
    pub place: usize,
    /// 0 if its word has no capital, 1 if only the first letter is one, else 2.
    pub capitals: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Script {
    Letters,
    /// Chinese and Japanese.
    Unspaced,
    Digits,
    Breaks,
    Other,
}

impl Script {
    fn of(c: char) -> Self {
        match c {
            '\u{3040}'..='\u{9fff}' => Self::Unspaced,
            '0'..='9' => Self::Digits,
            '\n' | '\u{1e}' => Self::Breaks,
            _ if c.is_alphabetic() => Self::Letters,
            _ => Self::Other,
        }
    }
}

/// Words in lower case, parted by single spaces. A number becomes `0` and a currency sign `$`; of the rest only `?` stays.
pub fn words(text: &str) -> String {
    let mut spaced = String::new();
    for c in text.chars().flat_map(char::to_lowercase) {
        match c {
            _ if c.is_alphabetic() => spaced.push(c),
            _ if c.is_numeric() && !spaced.trim_end().ends_with('0') => spaced.push_str(" 0 "),
            _ if CURRENCIES.contains(c) => spaced.push_str(" $ "),
            '?' | '？' => spaced.push_str(" ? "),
            _ => spaced.push(' '),
        }
    }
    spaced.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn cut(text: &str) -> Vec<Piece> {
    let (mut pieces, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let (script, rest) = (Script::of(first), &text[at + first.len_utf8()..]);
        let rest = rest.trim_start_matches(|c| script != Script::Other && Script::of(c) == script);
        let word = &text[at..text.len() - rest.len()];
        let mut lead = text[..at].chars().rev();
        let goes_on = match lead.next() {
            Some(sign) if sign.is_ascii_punctuation() => lead.next().is_some_and(|c| c.is_ascii_alphanumeric()),
            last => last.is_some_and(char::is_alphanumeric),
        };
        let mark = if matches!(script, Script::Letters | Script::Digits) && !goes_on { WORD_START } else { "" };
        let capitals = if word.chars().skip(1).any(char::is_uppercase) { 2 } else { first.is_uppercase().into() };
        if first != ' ' {
            let places = likeliest(&[mark, &word.to_lowercase()].concat());
            pieces.extend(places.into_iter().map(|place| Piece { at, place, capitals }));
        }
        at += word.len();
    }
    pieces
}

/// The places of the pieces that spell a word at the least cost.
fn likeliest(word: &str) -> Vec<usize> {
    if let Some(whole) = place(word) {
        return vec![whole];
    }
    let bounds: Vec<usize> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
    // For each bound: the cost so far, the bound before, and the piece between them.
    let mut best = vec![(0, 0, None)];
    for end in 1..bounds.len() {
        let ways = (end.saturating_sub(LONGEST_PIECE)..end).filter_map(|start| {
            let place = place(&word[bounds[start]..bounds[end]])?;
            Some((best[start].0 + u32::from(COSTS[place]), start, Some(place)))
        });
        best.push(ways.min().unwrap_or((best[end - 1].0 + SKIPPING_COST, end - 1, None)));
    }
    let way_back = std::iter::successors(best.last(), |step| (step.1 > 0).then(|| &best[step.1]));
    let mut places: Vec<usize> = way_back.filter_map(|step| step.2).collect();
    places.reverse();
    places
}

fn place(piece: &str) -> Option<usize> {
    HASHES.binary_search_by_key(&hash([piece]), |bytes| u32::from_le_bytes(*bytes)).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn only_words_and_a_few_signs_stay() {
        assert_eq!(words("Send 1.250,00 € to JOSÉ?  (Ref. 7)"), "send 0 $ to josé ? ref 0");
    }

    #[test]
    fn words_are_cut_as_the_model_knows_them() {
        let places: Vec<_> = cut("Unsubscribe e-mail\n删除 €").iter().map(|piece| Some(piece.place)).collect();
        assert_eq!(places, ["▁un", "sub", "scribe", "▁e", "-", "mail", "\n", "删除", "€"].map(place));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_is_cut_in_order_into_few_pieces(text in "\\PC{0,40}") {
            let pieces = cut(&text);
            prop_assert!(pieces.len() <= 2 * text.to_lowercase().chars().count());
            prop_assert!(pieces.is_sorted_by_key(|piece| piece.at));
            prop_assert!(pieces.iter().all(|piece| text.is_char_boundary(piece.at)));
        }
    }
}
