//! Asks the learnt judge about each value that stands near the name of a secret.

use std::collections::HashMap;

use super::labelled::BARRIER;
use super::told::is_introduced;
use super::value::{is_date, is_placeholder, is_random};
use super::{Span, WORDS, before, follows_reference};
use crate::learnt::{Evidence, SECRETS, signs_of, words};
use crate::words::{Glyph, Kind, glyph, kinds_of};

const SURE_OF_SECRET: f32 = 0.7;
/// In bytes: how far before and after a name its value may stand.
const REACH: [usize; 2] = [120, 320];
const LONGEST_VALUE: usize = 120;
/// In one text. Values in like surroundings count once.
const MAX_JUDGED: usize = 2000;

/// `found` is sorted, and has what needs no judging.
pub fn find(text: &str, found: &[Span]) -> Vec<Span> {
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
    values(text).into_iter().filter(is_open).filter(is_secret).collect()
}

/// Each value that the judge would be asked about, with what it would be told. For training it.
pub fn questions(text: &str) -> Vec<(&str, Evidence)> {
    values(text).into_iter().map(|span| (&text[span.clone()], evidence(text, &span))).collect()
}

fn values(text: &str) -> Vec<Span> {
    let naming = Kind::SECRET_NAMES | Kind::CODE | Kind::CREDENTIAL | Kind::SECOND_FACTOR | Kind::VERIFYING;
    let (mut values, mut read_to) = (Vec::new(), 0);
    for name in
        WORDS.find(text).into_iter().filter(|hit| hit.kind.intersects(naming) && !hit.kind.contains(Kind::PUBLIC))
    {
        let until = text.ceil_char_boundary(name.end + REACH[1]);
        read_to = read_to.max(text.ceil_char_boundary(name.start.saturating_sub(REACH[0])));
        while let Some(offset) = text.get(read_to..until).and_then(|rest| rest.find(|c: char| c.is_ascii_digit())) {
            let word = word_around(text, read_to + offset);
            read_to = word.end;
            values.extend(is_value(&text[word.clone()]).then_some(word));
        }
        read_to = read_to.max(until);
    }
    values
}

/// A hash, a UUID or a name from source code, or a value whose label makes it public. Only the rules mask those.
fn is_public(text: &str, span: &Span) -> bool {
    let value = &text[span.clone()];
    let is_hex = value.bytes().all(|byte| byte.is_ascii_hexdigit() || b"- ".contains(&byte));
    let is_hash = is_hex && matches!(value.bytes().filter(u8::is_ascii_hexdigit).count(), 32 | 40 | 64);
    let is_name = value.starts_with("U+")
        || value.matches(['.', '_']).count() + usize::from(value.contains('-')) >= 2
            && !value.contains(char::is_uppercase);
    is_hash || is_name || follows_reference(text, span.start)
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
    Evidence { passages: passages.map(words), signs }
}

/// The kinds of word up to those about payments.
const KINDS_TOLD: usize = Kind::PAY.bits().ilog2() as usize;
