//! Asks the learnt judge about each value that stands near a secret, its name, or something that it would open.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::labelled::BARRIER;
use super::told::is_introduced;
use super::value::{is_date, is_placeholder, is_random};
use super::{Finder, Span, WORDS, before, follows_reference};
use crate::learnt::{Evidence, SECRETS, signs_of, words};
use crate::page::MASK;
use crate::words::{Glyph, Hit, Kind, LISTS, Lexicon, glyph, kinds_of};

const SURE_OF_SECRET: f32 = 0.6;
/// In bytes: how far before and after a name its value may stand.
const REACH: [usize; 2] = [120, 320];
/// The same for a word of [`GUARDED`], which says less.
const GUARDED_REACH: [usize; 2] = [60, 120];
/// Near such a word, anything shorter is mostly a price, a year or a count.
const SHORTEST_UNNAMED: usize = 7;
const LONGEST_VALUE: usize = 120;
/// In one text. Values in like surroundings count once.
const MAX_JUDGED: usize = 2000;

static GUARDED: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::new(LISTS, Kind::GUARDED));

/// `found` is sorted, and has what needs no judging.
pub fn find(text: &str, hits: &[Hit], found: &[Span]) -> Vec<Span> {
    let is_open = |span: &Span| {
        let next = found.get(found.partition_point(|known| known.end <= span.start));
        next.is_none_or(|known| known.start >= span.end) && !is_public(text, span)
    };
    let mut verdicts = HashMap::new();
    let is_secret = |span: &Span| {
        let may_ask = verdicts.len() < MAX_JUDGED;
        let ask = |evidence: &Evidence| SECRETS.judge(evidence)[1] >= SURE_OF_SECRET;
        may_ask && *verdicts.entry(evidence(text, span)).or_insert_with_key(ask)
    };
    values(text, hits, found).into_iter().filter(is_open).filter(is_secret).collect()
}

/// Each value that the judge would be asked about, with what it would be told. For training it.
pub fn questions(text: &str) -> Vec<(&str, Evidence)> {
    let hits = WORDS.find(text);
    let values = values(text, &hits, &Finder::default().find_among(text, &hits));
    values.into_iter().map(|span| (&text[span.clone()], evidence(text, &span))).collect()
}

fn values(text: &str, hits: &[Hit], found: &[Span]) -> Vec<Span> {
    let naming = Kind::SECRET_NAMES | Kind::CODE | Kind::CREDENTIAL | Kind::SECOND_FACTOR | Kind::VERIFYING;
    let names = hits.iter().filter(|hit| hit.kind.intersects(naming) && !hit.kind.contains(Kind::PUBLIC));
    let names: Vec<Span> = names.map(|hit| hit.start..hit.end).collect();
    let is_near = |marks: &[Span], value: &Span, [ahead, behind]: [usize; 2]| {
        let next = marks.get(marks.partition_point(|mark| mark.end + behind < value.start));
        next.is_some_and(|mark| mark.start < value.end + ahead)
    };
    let is_guarded = |value: &Span| {
        let lead = before(text, value.start, GUARDED_REACH[1]);
        let around = &text[value.start - lead.len()..text.ceil_char_boundary(value.end + GUARDED_REACH[0])];
        !GUARDED.find(around).is_empty()
    };
    let masks: Vec<Span> = text.match_indices(MASK).map(|(at, _)| at..at + MASK.len()).collect();
    let mut unnamed = 0..MAX_JUDGED;
    let is_suspect = |value: &Span| {
        is_near(&names, value, REACH)
            || is_near(found, value, GUARDED_REACH)
            || is_near(&masks, value, GUARDED_REACH)
            || value.len() >= SHORTEST_UNNAMED && unnamed.next().is_some() && is_guarded(value)
    };
    words_with_digits(text).filter(|word| is_value(&text[word.clone()])).filter(is_suspect).collect()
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

/// A hash, a UUID, a name from source code, the first of a row's cells, or a value whose label makes it public.
/// Only the rules mask those.
fn is_public(text: &str, span: &Span) -> bool {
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
    let heads_row = text[..span.start].trim_end_matches('\n').ends_with(BARRIER)
        && text[span.end..].strip_prefix("\n\n").is_some_and(|next| next.starts_with(char::is_alphanumeric));
    is_hash || is_name || is_slug || heads_row || follows_reference(text, span.start)
}

/// The word that holds a digit, with the groups that go on from it.
fn word_around(text: &str, digit: usize) -> Span {
    let belongs = |c: char| match glyph(c) {
        Glyph::Lower(_) | Glyph::Upper(_) => true,
        _ => c.is_ascii_graphic() && !"\"'`()[]{}<>,;:=|".contains(c),
    };
    let word_end = |from: usize| text.len() - text[from..].trim_start_matches(belongs).len();
    let lead = before(text, digit, LONGEST_VALUE);
    let start = digit - (lead.len() - lead.trim_end_matches(belongs).len());
    let start = digit - text[start..digit].trim_start_matches(['#', '.', '-', '/']).len();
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

/// The passages are the last words before the value, its line before and after it, the line above, and the text
/// above and below.
fn evidence(text: &str, span: &Span) -> Evidence {
    let (lead, rest) =
        (before(text, span.start, REACH[1]), &text[span.end..text.ceil_char_boundary(span.end + REACH[0])]);
    let (higher, own_lead) = lead.rsplit_once('\n').unwrap_or(("", lead));
    let (own_rest, lower) = rest.split_once('\n').unwrap_or((rest, ""));
    let is_parted = higher.trim_end_matches('\n').ends_with(BARRIER);
    let higher = higher.trim_end_matches(['\n', BARRIER]);
    let (higher, above) = higher.rsplit_once('\n').unwrap_or(("", higher));
    let nearest = if own_lead.is_empty() { above } else { own_lead };
    let passages = [before(nearest, nearest.len(), 24), own_lead, own_rest, above, higher, lower];

    let value = &text[span.clone()];
    let has = |test: fn(char) -> bool| value.contains(test);
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let mut signs = vec![
        has(char::is_lowercase),
        has(char::is_uppercase),
        has(|c| "!@#$%^&*+~?".contains(c)),
        has(|c| c == '-'),
        has(|c| c == '_'),
        has(|c| c == '.'),
        has(|c| c == '/'),
        has(|c| c == ' '),
        !has(char::is_alphabetic),
        !has(|c| c.is_alphabetic() && !c.is_ascii_hexdigit()),
        value.starts_with(char::is_uppercase),
        value.starts_with(|c: char| c.is_ascii_digit()),
        value.ends_with(|c: char| c.is_ascii_digit()),
        value.ends_with("00"),
        value.starts_with(['0', '+']),
        value.parse().is_ok_and(|year: u32| (1950..2050).contains(&year)),
        value.parse().is_ok_and(u32::is_power_of_two),
        is_random(value),
        own_lead.is_empty(),
        own_rest.trim_matches([' ', '.', '。']).is_empty(),
        own_lead.trim_end().ends_with(['#', '*', '•', '·', '№']),
        own_lead.trim_end().ends_with(['=', '(', '"', '\'']),
        own_rest.starts_with(['(', ':', ')', ',', ';']),
        is_parted,
        is_introduced(text, span.start),
        follows_reference(text, span.start),
    ];
    signs.extend([1, 2, 3, 4, 5, 6, 7, 8, 10, 12].map(|most| digits <= most));
    signs.extend([3, 4, 5, 6, 7, 8, 10, 13, 16, 20, 31, 35, 36, 40].map(|most| value.chars().count() <= most));
    signs.extend(passages.iter().flat_map(|passage| signs_of(kinds_of(&WORDS.find(passage))).take(KINDS_TOLD)));
    Evidence { passages: passages.map(words).into(), signs }
}

/// The kinds of word up to those about payments.
const KINDS_TOLD: usize = Kind::PAY.bits().ilog2() as usize;
