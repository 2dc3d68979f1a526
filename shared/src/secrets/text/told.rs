//! Finds the secrets that people tell each other: further on in the sentence that names them, or a few lines below it.

use super::labelled::{BARRIER, ends_row, word_starts};
use super::value::{Link, grouped_key, is_random, secret_at};
use super::{Span, WORDS, before, follows_reference};
use crate::page::MASK;
use crate::words::{Hit, Kind};

/// In bytes, from the label.
const SENTENCE_REACH: usize = 160;
const LINES_REACH: usize = 400;
const LINES_BELOW: usize = 4;
/// A shorter line above a value is that value's own label.
const SHORTEST_REMARK: usize = 14;
const SIGNS: &[char] = &['!', '@', '#', '$', '%', '^', '&', '*', '+', '=', '~', '?'];

pub fn find(text: &str, label: &Hit, kinds: Kind) -> Option<Span> {
    short_secret(text, label, kinds).or_else(|| long_secret(text, label, kinds))
}

/// A key or a recovery code has a shape of its own, so it counts anywhere in the prose that follows its name.
fn long_secret(text: &str, label: &Hit, kinds: Kind) -> Option<Span> {
    let (shortest, reach) = match kinds {
        _ if kinds.contains(Kind::RECOVERY_CODES) => (9, SENTENCE_REACH / 2),
        _ if kinds.contains(Kind::KEY) => (20, SENTENCE_REACH + SENTENCE_REACH / 2),
        _ => return None,
    };
    let rest = &text[label.end..text.ceil_char_boundary(label.end + reach)];
    let prose = rest.split(BARRIER).next()?.split(" | ").next()?.split(MASK).next()?;
    word_starts(text, label.end..label.end + prose.len()).find_map(|at| {
        let span = secret_at(text, at, Kind::KEY, Link::Paired)?;
        let word = &text[span.clone()];
        let is_hash = word.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-') && word.len() != 32;
        let is_coded = word.len() >= shortest && is_random(word) && word.contains(|c: char| c.is_ascii_digit());
        (is_coded && !is_hash && !word.contains(['/', '.']) && !follows_reference(text, at)).then_some(span)
    })
}

fn short_secret(text: &str, label: &Hit, kinds: Kind) -> Option<Span> {
    let kinds = kinds & (Kind::PASSWORD | Kind::PIN | Kind::CARD_CODE | Kind::ONE_TIME_CODE | Kind::BANK_ACCOUNT);
    if kinds.is_empty() {
        return None;
    }
    let rest = &text[label.end..text.ceil_char_boundary(label.end + SENTENCE_REACH)];
    let sentence = rest.split(['\n', '。']).next()?.split(". ").next()?;
    if sentence.contains(MASK) && !sentence.contains(" / ") {
        return None;
    }
    word_starts(text, label.end..label.end + sentence.len())
        .find_map(|at| in_sentence(text, at, kinds))
        .or_else(|| below(text, label, kinds).filter(|_| !ends_row(text, label)))
        .or_else(|| ahead(text, label).filter(|_| kinds.contains(Kind::PASSWORD)))
}

/// How much a word looks like a password.
#[derive(Clone, Copy, PartialEq)]
enum Likeness {
    /// Letters and digits, as in a user's name or a product's.
    Possible,
    /// A sign among them, or no order at all.
    Strong,
}

fn password_at(text: &str, at: usize) -> Option<(Span, Likeness)> {
    let span = secret_at(text, at, Kind::PASSWORD, Link::Next)?;
    let word = &text[span.clone()];
    let is_file = word.rsplit_once('.').is_some_and(|(_, end)| end.len() <= 4 && end.starts_with(char::is_lowercase));
    if !word.contains(char::is_lowercase) || word.contains(['/', '=']) || is_file || follows_reference(text, at) {
        return None;
    }
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let is_grouped = word.len() >= 19 && grouped_key(text, at, Link::Nearby).is_some();
    let is_strong = has_digit && word.contains(SIGNS) || is_grouped || word.len() >= 10 && is_random(word);
    let is_hash = word.len() >= 32 || word.bytes().all(|byte| byte.is_ascii_hexdigit());
    (!is_hash).then_some((span, if is_strong { Likeness::Strong } else { Likeness::Possible }))
}

fn number_at(text: &str, at: usize, kinds: Kind) -> Option<Span> {
    let kinds = if kinds.contains(Kind::PASSWORD) { (kinds - Kind::PASSWORD) | Kind::PIN } else { kinds };
    let span = secret_at(text, at, kinds, Link::Next)?;
    let follows_number =
        before(text, at, 4).trim_end_matches(' ').ends_with(|c: char| c.is_ascii_digit() || "*•·€£¥₩$".contains(c));
    let is_number = text[span.clone()].chars().all(|c| !c.is_alphabetic());
    (is_number && !follows_number && !follows_reference(text, at)).then_some(span)
}

/// After "is", a colon, a dash or a quotation mark.
pub fn is_introduced(text: &str, at: usize) -> bool {
    let lead = before(text, at, 24).trim_end_matches([' ', '\u{a0}']);
    lead.ends_with([':', '：', '—', '–', '«', '“', '„', '「', '"', '/'])
        || WORDS.find(lead).iter().any(|hit| hit.kind.contains(Kind::IS) && hit.end == lead.len())
}

fn ends_clause(text: &str, span: &Span) -> bool {
    let rest = text[span.end..].trim_start_matches([' ', '\u{a0}']);
    rest.is_empty()
        || rest.starts_with(['\n', '.', ',', ';', '!', ')', '»', '”', '"', '」'])
        || !rest.as_bytes()[0].is_ascii()
}

fn in_sentence(text: &str, at: usize, kinds: Kind) -> Option<Span> {
    let password = password_at(text, at).filter(|(_, likeness)| {
        kinds.contains(Kind::PASSWORD) && (*likeness == Likeness::Strong || is_introduced(text, at))
    });
    password.map(|(span, _)| span).or_else(|| {
        number_at(text, at, kinds).filter(|span| {
            let is_long = span.len() >= 6 && kinds.intersects(Kind::PIN | Kind::BANK_ACCOUNT);
            ends_clause(text, span) && (is_long || is_introduced(text, at))
        })
    })
}

/// A value that has a line to itself, or answers the question above it.
fn below(text: &str, label: &Hit, kinds: Kind) -> Option<Span> {
    let mut lines = text[label.end..text.ceil_char_boundary(label.end + LINES_REACH)].split('\n');
    let own_line = lines.next()?;
    let (mut start, mut above) = (label.end + own_line.len() + 1, None::<&str>);
    for line in lines.take(LINES_BELOW) {
        let end = start + line.trim_end().len();
        let is_answer = !line.contains(char::is_alphanumeric) && !line.is_empty() || line.contains(MASK);
        if line.contains(BARRIER) || is_answer {
            return None;
        }
        let is_free = above.is_none_or(|above| above.len() >= SHORTEST_REMARK);
        let is_asked = own_line.contains(['?', '？']);
        let is_whole = |span: &Span| span.end + 1 >= end || is_asked && above.is_none() && ends_clause(text, span);
        let value_at = |at: usize| {
            let is_reply = is_asked && is_introduced(text, at);
            let password = password_at(text, at).filter(|(_, likeness)| match likeness {
                Likeness::Strong => at == start || is_reply,
                Likeness::Possible => at == start && is_free && above.is_none() || is_reply,
            });
            let password = password.map(|(span, _)| span);
            // The bank's name often stands before an account's number.
            let is_placed = at == start && is_free || is_reply || above.is_none() && kinds == Kind::BANK_ACCOUNT;
            let number = || number_at(text, at, kinds - Kind::PASSWORD).filter(|_| is_placed);
            password.filter(|_| kinds.contains(Kind::PASSWORD)).or_else(number).filter(is_whole)
        };
        if let Some(span) = word_starts(text, start..end).find_map(value_at) {
            return Some(span);
        }
        (start, above) = (start + line.len() + 1, Some(line).filter(|line| !line.is_empty()).or(above));
    }
    None
}

/// Sixteen small letters that are no word, after the label: whole, or in fours on a line of their own.
pub fn app_password(text: &str, label: &Hit) -> Option<Span> {
    let is_whole = |word: &&str| {
        let is_small = word.len() == 16 && word.bytes().all(|byte| byte.is_ascii_lowercase());
        is_small && word.matches(['a', 'e', 'i', 'o', 'u', 'y']).count() <= 3
    };
    let rest = &text[label.end..text.ceil_char_boundary(label.end + LINES_REACH)];
    let in_sentence = rest.lines().next()?.split(|c: char| !c.is_ascii_alphanumeric()).find(is_whole);
    let password =
        in_sentence.or_else(|| rest.split('\n').skip(1).take(LINES_BELOW).find(|line| is_app_password(line)))?;
    let start = label.end + rest.find(password)?;
    Some(start..start + password.len())
}

pub fn is_app_password(line: &str) -> bool {
    let is_whole = line.len() == 16 && line.matches(['a', 'e', 'i', 'o', 'u']).count() <= 4 && !line.contains(' ');
    let is_in_fours = line.len() == 19 && line.split([' ', '-']).all(|group| group.len() == 4);
    (is_whole || is_in_fours) && line.bytes().all(|byte| byte.is_ascii_lowercase() || b" -".contains(&byte))
}

/// "Use Tq7!marlowe as your password"
fn ahead(text: &str, label: &Hit) -> Option<Span> {
    let lead = before(text, label.start, SENTENCE_REACH / 2).rsplit(['\n', '。']).next()?.rsplit(". ").next()?;
    let is_no_name = |span: &Span| {
        let word = &text[span.clone()];
        word.contains(SIGNS) || word.starts_with(char::is_lowercase) && word.contains(char::is_uppercase)
    };
    let words = word_starts(text, label.start - lead.len()..label.start).filter_map(|at| password_at(text, at));
    let is_used = |span: &Span| span.end < label.start && text[span.clone()].contains(|c: char| c.is_ascii_digit());
    words.map(|(span, _)| span).filter(|span| is_used(span) && is_no_name(span)).last()
}

/// A value that touches its label, as two inline elements with no space between them do.
pub fn find_glued(text: &str, spans: &mut Vec<Span>) {
    const LONGEST_LINE: usize = 120;
    let mut start = 0;
    for line in text.split('\n') {
        let word = line.rsplit(' ').next().unwrap_or_default();
        if line.len() <= LONGEST_LINE && word.len() >= 12 && word.contains(|c: char| c.is_ascii_digit()) {
            let splits = word.char_indices().take_while(|(_, c)| c.is_alphabetic() || *c == '-').take(32);
            spans.extend(splits.map(|(at, c)| line.len() - word.len() + at + c.len_utf8()).find_map(|split| {
                let hits = WORDS.find(&line[..split]);
                let label = hits.iter().find(|hit| hit.end == split && !hit.kind.contains(Kind::PUBLIC))?;
                let value = &line[split..];
                let is_value = value.len() >= 8
                    && is_random(value)
                    && value.contains(char::is_uppercase)
                    && !value.contains(['(', '=', '/', ':']);
                secret_at(text, start + split, label.kind & (Kind::PASSWORD | Kind::KEY), Link::Paired)
                    .filter(|_| is_value)
            }));
        }
        start += line.len() + 1;
    }
}
