//! Picks the values that the learnt judge is asked about.

use std::sync::LazyLock;

use super::lists::seed_phrase;
use super::value::{Link, grouped_key, is_date, is_placeholder};
use super::{Span, before, follows_reference};
use crate::page::MASK;
use crate::words::{Glyph, Hit, Kind, LISTS, Lexicon, glyph};

/// In bytes: how far before and after a name its value may stand.
pub const REACH: [usize; 2] = [120, 320];
/// The same for a word of [`GUARDED`], which says less, and for a value without digits.
const SHORT_REACH: [usize; 2] = [60, 120];
const BITS: [&str; 7] = ["8", "16", "32", "64", "128", "256", "512"];
const LONGEST_VALUE: usize = 120;
/// In one text: how many values are searched for a word of [`GUARDED`], and how many count without one.
const MAX_UNNAMED: usize = 2000;
const MAX_BARE: usize = 100;

static GUARDED: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::new(LISTS, Kind::GUARDED));

/// The likelier ones come first: those near a secret or its name, then those near something that one would open.
pub fn find(text: &str, hits: &[Hit], found: &[Span]) -> Vec<Span> {
    let named = |kinds: Kind| -> Vec<Span> {
        let names = hits.iter().filter(|hit| hit.kind.intersects(kinds) && !hit.kind.contains(Kind::PUBLIC));
        names.map(|hit| hit.start..hit.end).collect()
    };
    let names = named(Kind::SECRET_NAMES | Kind::CODE | Kind::CREDENTIAL | Kind::SECOND_FACTOR | Kind::VERIFYING);
    let masks: Vec<Span> = text.match_indices(MASK).map(|(at, _)| at..at + MASK.len()).collect();
    let values = words_with_digits(text).filter(|word| is_value(&text[word.clone()]));
    let (mut suspects, unnamed): (Vec<_>, Vec<_>) = values.partition(|value| {
        is_near(&names, value, REACH) || is_near(found, value, SHORT_REACH) || is_near(&masks, value, SHORT_REACH)
    });
    suspects.extend(without_digits(text, hits, &named(Kind::PASSWORD | Kind::KEY | Kind::SEED_PHRASE)));
    let unnamed = unnamed.into_iter().filter(|value| is_code(&text[value.clone()])).take(MAX_UNNAMED);
    let (guarded, bare): (Vec<_>, Vec<_>) = unnamed.partition(|value| {
        let lead = before(text, value.start, SHORT_REACH[1]);
        !GUARDED.find(&text[value.start - lead.len()..text.ceil_char_boundary(value.end + SHORT_REACH[0])]).is_empty()
    });
    let bare = bare.into_iter().filter(|value| !is_technical_name(&text[value.clone()]));
    suspects.extend(guarded.into_iter().chain(seed_phrases(text).take(MAX_BARE)).chain(bare.take(MAX_BARE)));
    suspects
}

fn is_near(marks: &[Span], value: &Span, [ahead, behind]: [usize; 2]) -> bool {
    let next = marks.get(marks.partition_point(|mark| mark.end + behind < value.start));
    next.is_some_and(|mark| mark.start < value.end + ahead)
}

/// With nothing to name it, a year, a small count, a price or a version is not worth a look.
fn is_code(value: &str) -> bool {
    let is_year = value.parse().is_ok_and(|year: u32| (1950..2050).contains(&year));
    let is_decimal = value.as_bytes().windows(3).any(|signs| matches!(signs, [b'0'..=b'9', b'.', b'0'..=b'9']));
    value.len() >= 4 && !is_year && !is_decimal && !value.ends_with(['%', '+']) && !value.starts_with(['$', '+'])
}

/// Such as `bundle-es2022`, or a commit's short hash. A password may look the same, but then something near it says so.
fn is_technical_name(value: &str) -> bool {
    let starts_as_word = value.bytes().take(3).all(|byte| byte.is_ascii_lowercase());
    let is_joined = value.contains(['-', '_']) && (starts_as_word || value.contains('*'));
    let is_short_hash =
        value.len() >= 7 && u64::from_str_radix(value, 16).is_ok() && value.contains(char::is_alphabetic);
    (is_joined || is_short_hash) && !value.contains(char::is_uppercase)
}

/// Odd words, and phrases that stand apart, on the lines around the names.
fn without_digits(text: &str, hits: &[Hit], names: &[Span]) -> Vec<Span> {
    let (mut suspects, mut read_to) = (Vec::new(), 0);
    for name in names {
        let lead = before(text, name.start, SHORT_REACH[0]);
        let start = (name.start - lead.len()).max(read_to);
        let start = text[..start].trim_end_matches(|c: char| c.is_ascii_graphic()).len().max(read_to);
        let end = text.ceil_char_boundary(name.end + SHORT_REACH[1]).max(start);
        read_to = text.len() - text[end..].trim_start_matches(|c: char| c.is_ascii_graphic()).len();
        let (nearby, span_of) = (&text[start..read_to], |part: &str| span_in(text, part));
        let words = nearby.split(|c: char| !is_in_word(c)).map(|word| word.trim_matches(['.', '?', '-']));
        suspects.extend(words.filter(|word| is_odd_word(word)).map(span_of));
        for clause in nearby.split(|c| "\n:：.,。，«»“”„「」\"".contains(c)).map(span_of) {
            let inside = &hits[hits.partition_point(|hit| hit.start < clause.start)..];
            let link = inside.iter().take_while(|hit| hit.end <= clause.end).find(|hit| hit.kind.contains(Kind::IS));
            let sides = link.map_or([clause.clone(), 0..0], |link| [clause.start..link.start, link.end..clause.end]);
            let sides = sides.into_iter().map(|side| span_of(text[side].trim()));
            suspects.extend(sides.filter(|side| is_phrase(text, side)));
        }
    }
    suspects.retain(|span| !is_near(names, span, [0, 0]) && is_value(&text[span.clone()]));
    suspects.retain(|span| !text[span.clone()].contains(|c: char| c.is_ascii_digit() || c == '‹'));
    suspects
}

fn span_in(text: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn is_odd_word(word: &str) -> bool {
    let (length, has_inner_capital) = (word.chars().count(), word.chars().skip(1).any(char::is_uppercase));
    length >= 8 && (has_inner_capital || word.contains(['-', '_', '.', '!', '@', '#', '$', '&', '*']))
        || length >= 11 && word.starts_with(char::is_lowercase)
}

fn is_phrase(text: &str, span: &Span) -> bool {
    let phrase = &text[span.clone()];
    let is_quoted = text[..span.start].trim_end_matches(' ').ends_with(['«', '“', '„', '「', '"']);
    let ends_line = text[span.end..].chars().next().is_none_or(|next| next == '\n');
    let may_be_sentence = phrase.starts_with(char::is_uppercase) && !ends_line || text[..span.start].ends_with(", ");
    phrase.len() >= 8
        && phrase.split(' ').count() <= 6
        && (is_quoted || phrase.matches(' ').count() >= 2 && !may_be_sentence)
}

/// Runs of as many plain words as a seed phrase has, from the start of a line or after a colon.
fn seed_phrases(text: &str) -> impl Iterator<Item = Span> {
    let mut read_to = 0;
    text.match_indices(['\n', ':']).filter_map(move |(at, _)| {
        let is_small =
            text[at + 1..].trim_start_matches(' ').starts_with(|c: char| c.is_alphanumeric() && !c.is_uppercase());
        let words = seed_phrase(text, Some(at + 1).filter(|_| is_small && at >= read_to)?)?;
        read_to = words.last()?.end;
        Some(words[0].start..read_to)
    })
}

pub fn words_with_digits(text: &str) -> impl Iterator<Item = Span> {
    let mut read_to = 0;
    std::iter::from_fn(move || {
        let digit = read_to + text.as_bytes()[read_to..].iter().position(u8::is_ascii_digit)?;
        let word = word_around(text, digit);
        read_to = word.end;
        Some(word)
    })
}

/// A hash, a UUID, a name from source code, a part of an address, or a value whose label makes it public.
/// Only the rules mask those.
pub fn is_public(text: &str, span: &Span) -> bool {
    let value = &text[span.clone()];
    let is_hex = value.bytes().all(|byte| byte.is_ascii_hexdigit() || b"- ".contains(&byte));
    let is_hash = is_hex && matches!(value.bytes().filter(u8::is_ascii_hexdigit).count(), 32 | 40 | 64);
    let is_name = value.starts_with("U+")
        || text[..span.start].ends_with("::")
        || value.matches(['.', '_']).count() + usize::from(value.contains('-')) >= 2
            && !value.contains(char::is_uppercase);
    let is_slug = value.matches('-').count() >= 2
        && value.ends_with(char::is_lowercase)
        && !value.contains(char::is_uppercase)
        && value.split('-').filter(|part| part.contains(|c: char| c.is_ascii_digit())).count() == 1;
    let is_in_address =
        before(text, span.start, REACH[1]).rsplit([' ', '\n']).next().is_some_and(|word| word.contains("://"))
            && text[..span.start].ends_with('=');
    is_hash
        || is_name
        || is_slug
        || is_of_code(value)
        || is_in_address
        || value.contains(|c: char| c.is_ascii_digit()) && follows_reference(text, span.start)
}

/// It has an escape, or is made of words and numbers of bits: `read_u16le`, `Base64Engine`.
fn is_of_code(value: &str) -> bool {
    let mut numbers = value.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty()).peekable();
    let counts_bits = numbers.peek().is_some() && numbers.all(|number| BITS.contains(&number));
    let is_worded = value.split(|c: char| !c.is_ascii_lowercase()).any(|run| run.len() >= 4);
    let is_name = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let is_joined = value.contains(['_', '-']) || value.chars().skip(1).any(char::is_uppercase);
    value.contains("\\x") || counts_bits && is_worded && is_name && is_joined
}

fn is_in_word(c: char) -> bool {
    match glyph(c) {
        Glyph::Lower(_) | Glyph::Upper(_) => true,
        _ => c.is_ascii_graphic() && !"\"'`()[]{}<>,;:=|".contains(c),
    }
}

/// The word that holds a digit, with the groups that go on from it.
fn word_around(text: &str, digit: usize) -> Span {
    let word_end = |from: usize| text.len() - text[from..].trim_start_matches(is_in_word).len();
    let lead = before(text, digit, LONGEST_VALUE);
    let start = digit - (lead.len() - lead.trim_end_matches(is_in_word).len());
    let start = digit - text[start..digit].trim_start_matches(['#', '.', '-', '/']).len();
    // The first groups of a key may have no digit.
    let mut starts =
        (0..4).rev().filter_map(|back| start.checked_sub(back * 5)).filter(|at| text.is_char_boundary(*at));
    let key_at = |at: usize| {
        let is_start = !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
        let end = grouped_key(&text[..text.ceil_char_boundary(at + LONGEST_VALUE)], at, Link::Nearby);
        let is_one_case =
            |end: &usize| !text[at..*end].contains(char::is_uppercase) || !text[at..*end].contains(char::is_lowercase);
        end.filter(|end| is_start && *end > digit && text[at..*end].contains(' '))
            .filter(is_one_case)
            .map(|end| at..end)
    };
    if let Some(key) = starts.find_map(key_at) {
        return key;
    }
    let is_group = |word: &str| word.len() <= 6 && word.bytes().filter(u8::is_ascii_digit).count() >= 2;
    let (mut group, mut end) = (start, word_end(digit));
    while is_group(&text[group..end]) && !text[..end].ends_with('.') && text[end..].starts_with(' ') {
        let next = end + 1..word_end(end + 1);
        if !is_group(&text[next.clone()]) {
            break;
        }
        (group, end) = (next.start, next.end);
    }
    start..start + text[start..end].trim_end_matches(['.', '?', '-', '/']).len()
}

fn is_value(word: &str) -> bool {
    let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
    let is_address = word.contains("//") || word.split_once('@').is_some_and(|(_, host)| host.contains('.'));
    let is_hidden = is_placeholder(word) || word.contains("**");
    (if is_number { 3 } else { 5 }..=LONGEST_VALUE).contains(&word.len()) && !is_address && !is_hidden && !is_date(word)
}
