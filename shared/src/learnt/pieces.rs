//! Cuts text into word pieces, each of which has a vector that stands for its meaning in any language.

use std::sync::LazyLock;

use super::tensor;
use crate::page::text::hash;

pub const WIDTH: usize = 32;
/// In characters.
const LONGEST_PIECE: usize = 16;
const WORD_START: char = '▁';
const CURRENCIES: &str = "$€£¥₽₩₹";

/// The pieces' hashes in rising order, and their vectors at four bits a number. Both are read where they lie.
static HASHES: LazyLock<&[[u8; 4]]> = LazyLock::new(|| tensor("pieces.hashes").as_chunks().0);
static VECTORS: LazyLock<&[[u8; WIDTH / 2]]> = LazyLock::new(|| tensor("pieces.vectors").as_chunks().0);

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

/// The vectors of the longest pieces that fit, from left to right.
pub fn vectors(passage: &str) -> Vec<[f32; WIDTH]> {
    let mut vectors = Vec::new();
    for word in passage.split_whitespace() {
        let marked = format!("{WORD_START}{word}");
        // Chinese and Japanese have no spaces, so their words are known without the mark.
        let mut rest = if word.starts_with(|c| matches!(c, '\u{3040}'..='\u{9fff}')) { word } else { &marked };
        while let Some(first) = rest.chars().next() {
            let ends: Vec<usize> = rest.char_indices().take(LONGEST_PIECE).map(|(at, c)| at + c.len_utf8()).collect();
            let longest = ends.into_iter().rev().find_map(|end| Some((end, vector(&rest[..end])?)));
            vectors.extend(longest.map(|(_, vector)| vector));
            rest = &rest[longest.map_or(first.len_utf8(), |(end, _)| end)..];
        }
    }
    vectors
}

fn vector(piece: &str) -> Option<[f32; WIDTH]> {
    let packed = VECTORS[HASHES.binary_search_by_key(&hash([piece]), |bytes| u32::from_le_bytes(*bytes)).ok()?];
    Some(std::array::from_fn(|at| f32::from(packed[at / 2] >> (at % 2 * 4) & 15) / 7.5 - 1.0))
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

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_gives_at_most_a_piece_a_letter(text in "\\PC{0,40}") {
            let passage = words(&text);
            prop_assert!(vectors(&passage).len() <= passage.chars().count() + 1);
        }
    }
}
