//! Finds secrets that come as lists: recovery codes, and the words of a seed phrase.

use super::labelled::BARRIER;
use super::value::is_random;
use super::{Span, follows_reference, run_end};
use crate::words::Hit;

/// Steps over spaces, bullets and an item's number.
fn next_item(text: &str, from: usize) -> usize {
    let is_filler = |c: char| c.is_whitespace() || c == BARRIER || ",;|•·☐□`*\"-".contains(c);
    let skip = |from: usize| text.len() - text[from..].trim_start_matches(is_filler).len();
    let start = skip(from);
    let number_end = run_end(text, start, |byte| byte.is_ascii_digit());
    let is_number = (1..=2).contains(&(number_end - start))
        && text[number_end..].starts_with(|c: char| {
            c.is_whitespace() || ".):".contains(c) || c.is_ascii_lowercase() && is_word_at(text, number_end)
        });
    if is_number { skip(run_end(text, number_end, |byte| b".):".contains(&byte))) } else { start }
}

fn is_word_at(text: &str, at: usize) -> bool {
    let end = run_end(text, at, |byte| byte.is_ascii_lowercase());
    end - at >= 3 && text[end..].chars().next().is_none_or(char::is_whitespace)
}

/// The end of a code such as `7hq2m-x9c4k` or `4821 9930`, taking at most `groups` groups parted by spaces.
fn code_end(text: &str, at: usize, groups: usize) -> usize {
    let part_end = |from: usize| run_end(text, from, |byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let mut end = part_end(at);
    let width = end - at;
    for _ in 1..groups {
        if width > 5 || !text[end..].starts_with([' ', '\u{a0}']) {
            break;
        }
        let next = text.ceil_char_boundary(end + 1);
        if part_end(next) - next != width {
            break;
        }
        end = next + width;
    }
    end
}

fn outline_of(code: &str) -> impl Iterator<Item = bool> {
    code.bytes().map(|byte| byte.is_ascii_alphanumeric())
}

/// Two or more codes of one pattern.
pub fn recovery_codes(text: &str, _: &Hit, at: usize) -> Option<Vec<Span>> {
    let near = &text[..text.ceil_char_boundary(at + 4096)];
    let first = at..code_end(near, at, 64);
    let pattern = &text[first.clone()];
    if first.len() < 6 || pattern.split('-').map(str::len).eq([4, 2, 2]) {
        return None;
    }
    let groups = pattern.split([' ', '\u{a0}']).count();
    let mut codes = vec![first.clone()];
    let (mut from, mut strays) = (first.end, 0);
    // A few other words may stand between them, such as "used" or a button to copy one.
    while strays <= 3 && from < near.len() {
        let start = next_item(near, from);
        let end = code_end(near, start, groups);
        let code = &text[start..end];
        let is_word = code.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
            && pattern.contains(|c: char| c.is_ascii_digit())
            && (strays > 0 || code.starts_with(|c: char| c.is_ascii_uppercase()));
        if outline_of(code).eq(outline_of(pattern)) && !is_word {
            codes.push(start..end);
            (from, strays) = (end, 0);
        } else if codes.len() == 1 && !pattern.contains(|c: char| c.is_ascii_digit() || c == '-') {
            return None;
        } else {
            (from, strays) = (run_end(near, start, |byte| !byte.is_ascii_whitespace()), strays + 1);
        }
    }
    let is_coded = |code: &&Span| {
        let code = &text[(*code).clone()];
        code.contains(|c: char| c.is_ascii_digit())
            || is_random(code)
            || code.matches(['a', 'e', 'i', 'o', 'u']).count() * 4 < code.len() && codes.len() >= 4
    };
    let is_list =
        codes.len() >= 2 && codes.iter().filter(is_coded).count() * 2 > codes.len() || groups >= 4 && is_coded(&&first);
    let is_dashed = codes.len() >= 4 && pattern.contains('-');
    ((is_list || is_dashed) && !follows_reference(text, at)).then_some(codes)
}

/// Words that prose cannot do without, and that no seed word list holds.
const PROSE: &[&str] = &[
    "the", "and", "your", "for", "with", "are", "not", "them", "these", "que", "los", "las", "con", "les", "des",
    "vous", "und", "die", "der", "per", "non", "para", "uma",
];

/// Twelve or more short words in small letters, hiragana or Hangul, or single ideographs, with nothing but numbers
/// between them.
pub fn seed_phrase(text: &str, at: usize) -> Option<Vec<Span>> {
    let mut words: Vec<Span> = Vec::new();
    let mut start = next_item(text, at);
    let is_in_sentence = text[..at].trim_end_matches(' ').ends_with(char::is_alphabetic);
    let (is_letter, lengths): (fn(&char) -> bool, _) = match text[start..].chars().next()? {
        '一'..='鿿' => (|c| matches!(c, '一'..='鿿'), 1..=1),
        'ぁ'..='ゖ' => (|c| matches!(c, 'ぁ'..='ゖ'), 3..=9),
        '가'..='힣' => (|c| matches!(c, '가'..='힣'), 2..=4),
        _ => (|c| c.is_lowercase(), 3..=9),
    };
    while words.len() < 33 {
        let length: usize = text[start..].chars().take(12).take_while(is_letter).map(char::len_utf8).sum();
        let word = &text[start..start + length];
        if !lengths.contains(&word.chars().count()) || PROSE.contains(&word) {
            break;
        }
        words.push(start..start + length);
        start = next_item(text, start + length);
    }
    // Korean prose is made of such words too, but ends in a stop.
    let end = words.last()?.end;
    if text[..end].ends_with(|c| matches!(c, '가'..='힣')) && !text[end..].is_empty() && !text[end..].starts_with('\n')
    {
        words.retain(|word| text[word.end..end].contains('\n'));
    }
    // One span where only spaces part them, so that the count of words does not show either.
    let count = words.len();
    words.dedup_by(|next, kept| {
        let joins = &text[kept.end..next.start] == " ";
        kept.end = if joins { next.end } else { kept.end };
        joins
    });
    (count >= 12 && (!is_in_sentence || words.len() == 1)).then_some(words)
}
