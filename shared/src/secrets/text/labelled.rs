//! Finds secrets by the words that name them.

use super::value::{Link, grouped_key, is_random, secret_at};
use super::{Span, WORDS, before, follows_reference, lists, run_end, told};
use crate::page::MASK;
use crate::words::{Glyph, Hit, Kind, glyph};

/// In an outline's text, parts a label from what follows, as the end of a table row does.
pub const BARRIER: char = '\u{1e}';

/// How many bytes after its label a secret may stand: a sentence or two of instructions.
const REACH: usize = 320;

pub fn find(text: &str, hits: &[Hit], spans: &mut Vec<Span>) {
    // For each kind of search, how far it has read, so that many labels do not read one stretch many times.
    let mut read_to = [0; 5];
    let mut last_verifying = None;
    for (index, hit) in hits.iter().enumerate() {
        if hit.kind.intersects(Kind::VERIFYING | Kind::SECOND_FACTOR) {
            last_verifying = Some(hit.end);
        }
        // Its shape is enough, whatever is said of it: "App password created".
        if hit.kind.contains(Kind::PASSWORD) {
            spans.extend(told::app_password(text, hit));
        }
        let neighbours = &hits[index.saturating_sub(3)..hits.len().min(index + 6)];
        let mut kinds = named(text, hit, neighbours);
        let verifies = || {
            last_verifying.is_some_and(|end| hit.start < end + 100)
                || neighbours
                    .iter()
                    .any(|next| next.kind.contains(Kind::VERIFYING) && next.start.abs_diff(hit.end) < 60)
        };
        if kinds.contains(Kind::CODE) && verifies() {
            kinds |= Kind::ONE_TIME_CODE;
        }
        if kinds.intersects(Kind::SECRET_NAMES | Kind::CREDENTIAL)
            && let Some((at, link)) = value_start(text, hit, neighbours)
        {
            let span = secret_at(text, at, kinds, link);
            // The label of a masked field has its value, and must not claim the next field's.
            let is_answered = span.is_some() || kinds.contains(Kind::ONE_TIME_CODE) && text[at..].starts_with(MASK);
            spans.extend(span);
            // "Login / password: ann / secret" has a second value.
            let is_pair = kinds.contains(Kind::PASSWORD) && before(text, hit.start, 3).contains('/');
            if is_answered && !kinds.intersects(Kind::RECOVERY_CODES) && !is_pair {
                continue;
            }
        }
        spans.extend(told::find(text, hit, kinds));
        if kinds.contains(Kind::ONE_TIME_CODE) {
            spans.extend(code_before(text, hit));
        }
        let searches: [(Kind, Search); 5] = [
            (Kind::RECOVERY_CODES, lists::recovery_codes),
            (Kind::SEED_PHRASE, |text, _, at| lists::seed_phrase(text, at)),
            (Kind::KEY | Kind::RECOVERY_CODES, lone_key),
            (Kind::ONE_TIME_CODE, lone_code),
            (Kind::SECOND_FACTOR | Kind::KEY, setup_key),
        ];
        for ((wanted, search), read_to) in searches.into_iter().zip(&mut read_to) {
            if kinds.intersects(wanted) {
                let from = hit.end.max(*read_to);
                let until = text.ceil_char_boundary(hit.end + REACH).max(from);
                let found = word_starts(text, from..until).find_map(|at| search(text, hit, at));
                *read_to = found.as_ref().and_then(|found| found.last()).map_or(until, |last| last.end);
                spans.extend(found.into_iter().flatten());
            }
        }
    }
}

/// Looks for secrets that start at a place some way after their label.
type Search = fn(&str, &Hit, usize) -> Option<Vec<Span>>;

/// The kinds of secret that a whole label, such as a column's header or a JSON key, names.
pub fn kinds_named(label: &str) -> Kind {
    let hits = WORDS.find(label);
    hits.iter().map(|hit| named(label, hit, &hits)).collect()
}

fn named(text: &str, hit: &Hit, neighbours: &[Hit]) -> Kind {
    let kinds = hit.kind & (Kind::SECRET_NAMES | Kind::CODE | Kind::CREDENTIAL | Kind::SECOND_FACTOR);
    // A capital between them starts another sentence, as in "your code It expires".
    let is_about = |other: &Hit| {
        other.kind.contains(Kind::ABOUT)
            && other.adjoins(hit, text, 4)
            && !text[hit.end..other.start.max(hit.end)].contains(char::is_uppercase)
    };
    if kinds.is_empty() || hit.kind.contains(Kind::PUBLIC) || neighbours.iter().any(is_about) {
        Kind::empty()
    } else {
        kinds
    }
}

/// Steps over what stands between a label and its value.
fn value_start(text: &str, hit: &Hit, neighbours: &[Hit]) -> Option<(usize, Link)> {
    let (mut at, mut link) = (hit.end, Link::Next);
    // "Password for admin: ..." and "Password (temporary): ..."
    let line = text[at..text.ceil_char_boundary(at + 40)].split(['\n', '.', '。', ',', '?', ']']).next()?;
    let colon = line.find(": ").or_else(|| line.find('：')).or_else(|| line.strip_suffix(':').map(str::len));
    let colon = colon.or_else(|| heads_one_word(text, hit, line).then_some(line.len()));
    if let Some(colon) = colon.or_else(|| ends_with_value(text, hit)) {
        let is_other = |other: &Hit| {
            (at..at + colon).contains(&other.start)
                && other.kind.intersects(Kind::ABOUT | Kind::REFERENCE | Kind::PUBLIC | Kind::NO_VALUE)
        };
        let holds_value = text[at..at + colon].contains(|c: char| c.is_ascii_digit() || matches!(c, '=' | ':' | '‹'));
        if !holds_value && !neighbours.iter().any(is_other) {
            at += colon;
        }
    }
    let label_end = at;
    while at < label_end + 24 {
        if let Some(copula) = neighbours.iter().find(|next| next.start == at && next.kind.contains(Kind::IS)) {
            (at, link) = (copula.end, link.max(Link::Paired));
            continue;
        }
        let c = text[at..].chars().next()?;
        match c {
            ':' | '：' | '=' => link = Link::Assigned,
            '>' if text[..at].ends_with('=') => {}
            // What follows the last header of a row is the next row's first cell.
            '\n' if link < Link::Assigned && ends_row(text, hit) => return None,
            // Mails are laid out in tables, so a colon reaches into the next row.
            BARRIER if link == Link::Assigned && !before(text, at, 3).contains(BARRIER) => {}
            '\n' | '\t' | '—' | '–' | '→' => link = link.max(Link::Paired),
            '#' | '*' | '-' | '.'
                if text[at + 1..].starts_with([' ', ':', '*', '\n'])
                    && (c != '.' || at == hit.end && is_abbreviated(text, hit)) => {}
            // As in `define('DB_PASSWORD', '…')`.
            ',' if text[..at].ends_with(['\'', '"']) && before(text, hit.start, 24).contains("('") => {
                link = Link::Assigned
            }
            '#' if !hit.kind.contains(Kind::PASSWORD) => {}
            '2' if at == hit.end
                && hit.kind.contains(Kind::CARD_CODE)
                && !text[at + 1..].starts_with(|c: char| c.is_ascii_digit()) => {}
            ' ' | '\u{a0}' | '\u{3000}' | '"' | '\'' | '`' | '\\' | ')' | '）' | '「' | '“' | '„' | '«' | '【'
            | '、' => {}
            _ if at == hit.end && c.is_ascii_punctuation() => return None,
            _ => return Some((at, link)),
        }
        at += c.len_utf8();
    }
    None
}

/// Whether the label stands in a later cell of a row, as a snapshot writes one.
pub fn ends_row(text: &str, label: &Hit) -> bool {
    before(text, label.start, 80).rsplit('\n').next().is_some_and(|line| line.contains(" | "))
}

/// A label that goes on after its noun, as most do in Romance languages, above a line that can only be a value.
fn heads_one_word(text: &str, hit: &Hit, rest: &str) -> bool {
    let end = hit.end + rest.len();
    let below = text[end..text.ceil_char_boundary(end + 100)].strip_prefix('\n').unwrap_or_default();
    let value = below.split('\n').find(|line| !line.is_empty()).unwrap_or_default();
    let is_short = hit.start < 24 || before(text, hit.start, 24).contains('\n');
    hit.kind.intersects(Kind::PASSWORD | Kind::KEY | Kind::CREDENTIAL)
        && is_short
        && !value.contains(' ')
        && value.contains(|c: char| c.is_ascii_alphabetic())
}

/// The same on one line: how far the label goes on before a last word that is random.
fn ends_with_value(text: &str, hit: &Hit) -> Option<usize> {
    let rest = text[hit.end..text.ceil_char_boundary(hit.end + 120)].split('\n').next()?;
    let (words, last) = rest.rsplit_once(' ').filter(|_| hit.kind.intersects(Kind::PASSWORD | Kind::KEY))?;
    let is_plain = WORDS.find(words).iter().all(|word| !word.kind.contains(Kind::IS));
    let is_label = is_plain && words.split(' ').count() <= 4 && words.chars().all(|c| c.is_alphabetic() || c == ' ');
    (is_label && last.len() >= 8 && last.is_ascii() && is_random(last)).then_some(words.len())
}

/// As in "Account no." and "Kto.-Nr."
fn is_abbreviated(text: &str, hit: &Hit) -> bool {
    hit.kind.intersects(Kind::BANK_ACCOUNT | Kind::CARD_NUMBER) && text[hit.start..hit.end].ends_with(['o', 'r', 'm'])
}

pub fn word_starts(text: &str, range: Span) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let joins = |byte: u8| byte.is_ascii_alphanumeric() || b"_-/+.,@=#$%&?".contains(&byte);
    let opens = move |at: usize| {
        bytes[at].is_ascii_alphanumeric() || bytes[at] >= 0xc0 && text[..at].ends_with(['\n', '「', '：'])
    };
    range.filter(move |&at| opens(at) && (at == 0 || !joins(bytes[at - 1])))
}

/// Starts its line or follows a colon, and ends its line or sentence.
fn stands_out(text: &str, span: &Span) -> bool {
    let lead = before(text, span.start, 8).trim_end_matches([' ', '`', '"', '*']);
    let rest = text[span.end..].trim_start_matches([' ', '`', '"', '*', '.', '。']);
    lead.ends_with(['\n', ':', '：', BARRIER]) && (rest.is_empty() || rest.starts_with(['\n', '[', BARRIER]))
}

fn lone_key(text: &str, _: &Hit, at: usize) -> Option<Vec<Span>> {
    let is_long = text.as_bytes()[at..].iter().take(20).filter(|byte| byte.is_ascii_graphic()).count() == 20;
    if !is_long || !before(text, at, 8).contains(['\n', ':', '：']) {
        return None;
    }
    // Alone on a line that no other label claims, even a hash-like value is the key.
    let is_announced = !before(text, at, 120).contains(BARRIER) && text[..at].ends_with('\n');
    let span = secret_at(text, at, Kind::KEY, if is_announced { Link::Next } else { Link::Nearby })?;
    (stands_out(text, &span) && !follows_reference(text, at)).then(|| vec![span])
}

fn lone_code(text: &str, label: &Hit, at: usize) -> Option<Vec<Span>> {
    if !text.as_bytes()[at].is_ascii_digit() && !before(text, at, 2).contains(['\n', ':']) {
        return None;
    }
    let lead = text.get(label.end..at)?;
    let in_sentence = lead.len() <= 80 && !lead.contains(['\n', '。', '!', '?']) && !lead.contains(". ");
    let follows_digits =
        lead.trim_end_matches([' ', ')', '-']).ends_with(|c: char| c.is_ascii_digit() || "*•€£¥₩".contains(c));
    let is_introduced = in_sentence && WORDS.find(before(text, at, 8)).iter().any(|hit| hit.kind.contains(Kind::IS));
    let set_off = secret_at(text, at, Kind::ONE_TIME_CODE, Link::Paired)
        .filter(|span| is_introduced || stands_out(text, span) && (in_sentence || span.len() >= 6));
    let span = set_off.or_else(|| {
        let six_digits = |span: &Span| text[span.clone()].bytes().filter(u8::is_ascii_digit).count() == 6;
        secret_at(text, at, Kind::ONE_TIME_CODE, Link::Nearby).filter(|span| in_sentence && six_digits(span))
    })?;
    (!follows_digits && !follows_reference(text, at)).then(|| vec![span])
}

/// "482913 is your verification code"
fn code_before(text: &str, label: &Hit) -> Option<Span> {
    let lead = before(text, label.start, 48).rsplit(['\n', '.', '。', ',']).next()?;
    let words = lead.trim_start_matches(|c: char| !c.is_ascii_digit());
    let at = label.start - words.len();
    let span = secret_at(&text[..label.start], at, Kind::ONE_TIME_CODE, Link::Next)?;
    let link = text[span.end..label.start].trim_start();
    let is_said = link.starts_with(['—', '–', '-'])
        || WORDS.find(link).first().is_some_and(|hit| hit.start == 0 && hit.kind.contains(Kind::IS))
        || span.len() == 6 && link.chars().all(|c| glyph(c) != Glyph::Break);
    (is_said && !text[..at].ends_with(|c: char| c.is_ascii_alphabetic() || c == '#') && !follows_reference(text, at))
        .then_some(span)
}

/// An authenticator's key is base32, whole or in groups.
fn setup_key(text: &str, _: &Hit, at: usize) -> Option<Vec<Span>> {
    let word_end = run_end(text, at, |byte| byte.is_ascii_alphanumeric());
    let end = match word_end - at {
        4 => grouped_key(&text[..text.ceil_char_boundary(at + 100)], at, Link::Nearby)?,
        16 | 20 | 24 | 26 | 32 | 52 | 64 => word_end,
        _ => return None,
    };
    let key = &text[at..end];
    let is_one_case =
        !key.contains(|c: char| c.is_ascii_lowercase()) || !key.contains(|c: char| c.is_ascii_uppercase());
    let is_mixed = key.contains(|c: char| c.is_ascii_digit()) || is_random(key);
    let is_base32 = is_one_case && is_mixed && !key.contains(['0', '1', '8', '9']);
    (is_base32 && !follows_reference(text, at)).then_some(at..end).map(|span| vec![span])
}
