//! Tells whether the text at some place could be the value of a given kind of secret.

use super::numbers::separator_len;
use super::{Span, WORDS, before, run_end};
use crate::words::{Glyph, Kind, glyph};

/// How firmly a label points at a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    /// The label stands somewhere before it.
    Nearby,
    /// It is the next word.
    Next,
    /// It fills the next line, cell or box.
    Paired,
    /// A colon, an equals sign or "is" stands between.
    Assigned,
}

/// No value is read further than this before it is judged.
const LONGEST_LOOK: usize = 256;
/// A number that touches one of these counts something.
const UNITS: &str = "%年分秒円元년분원호";

/// The secret of one of the `kinds` that starts at `at`.
pub fn secret_at(whole: &str, at: usize, kinds: Kind, link: Link) -> Option<Span> {
    let text = &whole[..whole.ceil_char_boundary(at + LONGEST_LOOK)];
    if text[at..].starts_with("@e") && text[run_end(text, at + 2, |byte| byte.is_ascii_digit())..].starts_with(']') {
        return None;
    }
    if is_error_code(&text[at..run_end(text, at, |byte| byte.is_ascii_alphanumeric())]) && link < Link::Assigned {
        return None;
    }
    let wants = |wanted: Kind| kinds.intersects(wanted).then_some(());
    let codes = Kind::PIN | Kind::ONE_TIME_CODE | Kind::RECOVERY_CODES;
    let end = None
        .or_else(|| wants(Kind::KEY | Kind::PASSWORD | Kind::RECOVERY_CODES).and_then(|()| grouped_key(text, at, link)))
        .or_else(|| wants(Kind::CARD_NUMBER).and_then(|()| digits(text, at, 12..=19)))
        .or_else(|| wants(Kind::BANK_ACCOUNT).and_then(|()| account(text, at)))
        .or_else(|| wants(codes).and_then(|()| short_code(text, at, link)))
        .or_else(|| wants(Kind::CARD_CODE).and_then(|()| card_code(text, at)))
        .or_else(|| wants(Kind::KEY | Kind::RECOVERY_CODES).and_then(|()| key(text, at, link)))
        .or_else(|| wants(Kind::PASSWORD).and_then(|()| password(text, at, link)))
        .or_else(|| wants(Kind::CREDENTIAL).and_then(|()| key(text, at, Link::Nearby)))?;
    Some(at..if end + 2 >= text.len() { key_end(whole, end) } else { end })
}

fn is_error_code(word: &str) -> bool {
    word.strip_prefix("0x").is_some_and(|digits| u32::from_str_radix(digits, 16).is_ok())
}

pub fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'+' | b'/' | b'=' | b'.' | b'~' | b'%')
}

pub fn key_end(text: &str, from: usize) -> usize {
    from + text[from..run_end(text, from, is_key_byte)].trim_end_matches('.').len()
}

/// Whether it changes between digits, capitals and small letters more often than words and identifiers do.
pub fn is_random(value: &str) -> bool {
    let class = |byte: &u8| u8::from(byte.is_ascii_digit()) + 2 * u8::from(byte.is_ascii_uppercase());
    let signs: Vec<u8> = value.bytes().take(64).filter(u8::is_ascii_alphanumeric).collect();
    // A capital before a small letter starts any word, so it is not counted.
    let changes = signs
        .windows(2)
        .filter(|pair| !matches!((class(&pair[0]), class(&pair[1])), (2, 0) | (0, 0) | (1, 1) | (2, 2)));
    let (changes, digits) = (changes.count(), signs.iter().filter(|byte| byte.is_ascii_digit()).count());
    let vowels = signs.iter().filter(|byte| b"aeiouAEIOU".contains(byte)).count();
    let is_spoken = vowels * 4 >= signs.len() - digits && digits * 4 < signs.len();
    let is_one_run = !value.contains(['_', '-', '.', '/']);
    changes * 3 >= signs.len() && changes >= 3
        || !is_spoken && (changes * 6 >= signs.len() && changes >= 3 || is_one_run && digits > 0 && changes > 0)
        || is_one_run
            && signs.len() >= 16
            && vowels * 5 < signs.len()
            && digits == 0
            && (changes > 2 || class(&signs[1]) == 2)
}

/// Stands for a secret in documentation, or for one that the page has already hidden.
pub fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    value.starts_with(['<', '{', '[', '‹'])
        || value
            .strip_prefix('$')
            .is_some_and(|name| !name.contains(|c: char| c.is_ascii_lowercase()) || name.starts_with('{'))
        || ["xxxx", "****", "...", "your_", "your-", "yourpass", "placeholder", "redacted"]
            .iter()
            .any(|sign| lower.contains(sign))
        || matches!(&*lower, "" | "password" | "pass" | "pwd" | "secret" | "***")
}

fn key(text: &str, at: usize, link: Link) -> Option<usize> {
    let mut end = key_end(text, at);
    // Some keys are an id and a secret, joined.
    if text[end..].starts_with([':', '|']) && key_end(text, end + 1) > end + 16 {
        end = key_end(text, end + 1);
    }
    let value = &text[at..end];
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_hex = value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let is_public = ["pk_", "ssh-", "SHA256", "0x", "/", "www."].iter().any(|start| value.starts_with(start));
    let fits = match link {
        Link::Nearby => value.len() >= 20 && is_random(value) && !(is_hex && matches!(value.len(), 36 | 40 | 64)),
        // Beside an English word such as "token", forty digits are a commit's hash.
        Link::Next => {
            value.len() >= 16 && is_random(value) && !(is_hex && value.len() == 40 && before(text, at, 4).is_ascii())
        }
        Link::Paired | Link::Assigned => {
            value.len() >= 10 && is_random(value)
                || value.len() >= 16 && has_digit && !value.contains(['.', '/']) && !is_slug(value)
        }
    };
    let is_wallet_key = value.starts_with("0x") && value.len() == 66 && link > Link::Nearby;
    (fits && !is_public && !is_placeholder(value) && !is_date(value) && !text[end..].starts_with(['(', '@'])
        || is_wallet_key)
        .then_some(end)
}

/// Words and numbers joined into a name, such as `deploy-staging-2026`.
fn is_slug(value: &str) -> bool {
    let mut parts = value.split(['-', '_']);
    parts.all(|part| part.len() <= 4 || part.len() <= 14 && part.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

pub fn is_date(value: &str) -> bool {
    let parts = value.split(['-', '/', '.', 'T']).take(3);
    let widths: Vec<usize> = parts.clone().map(str::len).collect();
    let years = parts.filter(|part| part.parse().is_ok_and(|number: u32| number > 31)).count();
    matches!(widths[..], [4, 1 | 2, 1 | 2] | [1 | 2, 1..=3, 2 | 4])
        && value.starts_with(|c: char| c.is_ascii_digit())
        && years <= 1
}

/// A key written in equal groups, as for an authenticator app: `JBSW Y3DP EHPK 3PXP`.
pub fn grouped_key(text: &str, at: usize, link: Link) -> Option<usize> {
    let group_end = |from: usize| run_end(text, from, |byte| byte.is_ascii_alphanumeric());
    let mut end = group_end(at);
    let (width, mut groups) = (end - at, 1);
    let has_lower = |group: &str| group.contains(|c: char| c.is_ascii_lowercase());
    while let Some(gap) = separator_len(&text[end..]).filter(|_| (4..=6).contains(&width)) {
        let group = &text[end + gap..group_end(end + gap)];
        let is_word = has_lower(group)
            && (group.starts_with(|c: char| c.is_ascii_uppercase()) && !group.contains(|c: char| c.is_ascii_digit()));
        if group.len() != width || is_word {
            break;
        }
        end += gap + width;
        groups += 1;
    }
    let value = &text[at..end];
    let has_letter = value.contains(|c: char| c.is_ascii_alphabetic());
    let vowels = value.matches(['a', 'e', 'i', 'o', 'u']).count();
    let is_prose =
        !value.contains(|c: char| c.is_ascii_digit()) && has_lower(value) && link < Link::Paired && vowels >= groups;
    (groups >= 4 && !is_prose && (has_letter || link > Link::Nearby) && !is_placeholder(value)).then_some(end)
}

/// A word that stands where a value could, such as "hidden" or "varchar".
pub fn is_no_value(text: &str) -> bool {
    WORDS.find(text).iter().any(|hit| hit.kind.contains(Kind::NO_VALUE))
}

fn password(text: &str, at: usize, link: Link) -> Option<usize> {
    let lead = &text[..at];
    let quote = match lead.chars().next_back() {
        Some(quote @ ('"' | '\'' | '`')) => Some(quote),
        Some('“') => Some('”'),
        Some('„') => Some('“'),
        Some('「') => Some('」'),
        _ => before(text, at, 4).contains('«').then_some('»'),
    };
    let in_query = lead.ends_with('=') && !lead.ends_with(" =");
    let stops = |byte: u8| matches!(byte, b'"' | b'`') || in_query && matches!(byte, b'&' | b';' | b'\'');
    let quoted =
        quote.and_then(|quote| text[at..].lines().next()?.split_once(quote)).map(|(inside, _)| inside.trim_end());
    let value = quoted.filter(|inside| inside.matches(' ').count() <= 3).unwrap_or_else(|| {
        let end = run_end(text, at, |byte| byte.is_ascii_graphic() && !stops(byte));
        text[at..end].trim_end_matches(['.', ',', ';', ')', ']', '}', '\'', ':'])
    });
    let end = at + value.len();
    let has = |test: fn(&u8) -> bool| value.bytes().any(|byte| test(&byte));
    let (has_digit, has_letter) = (has(u8::is_ascii_digit), has(u8::is_ascii_alphabetic));
    let is_code = quoted.is_none()
        && (value.split_once('(').is_some_and(|(name, size)| size.parse::<u16>().is_ok() && is_no_value(name))
            || value.starts_with(['&', '/', '(', '-', '=', '>', ':'])
            || ["::", "(", "<", "[", "://"].iter().any(|sign| value.contains(sign)) && !is_random(value));
    let is_address = value.split_once('@').is_some_and(|(_, host)| {
        host.rsplit_once('.').is_some_and(|(_, top)| top.bytes().all(|byte| byte.is_ascii_lowercase()))
    });
    let is_measure = value
        .split_once('-')
        .is_some_and(|(number, rest)| number.len() <= 2 && number.parse::<u8>().is_ok() && !rest.contains('-'));
    if value.len() < 4 || is_code || is_address || is_measure || is_placeholder(value) || is_date(value) {
        return None;
    }
    let is_unspaced = |c: char| matches!(glyph(c), Glyph::Unspaced(_));
    let rest = text[end..].trim_start_matches([' ', '"', '\'', '`']);
    let ends_line = rest.is_empty() || rest.starts_with(['\n', '\u{1e}']);
    let has_symbol = value.trim_end_matches(['!', '?', '*']).contains(|c| "!@#$%^&*+=~".contains(c));
    let is_strong = value.len() >= 6 && has_letter && (has_digit || has_symbol);
    let is_phrase = value.matches('-').count() >= 2 && value.len() >= 14;
    let is_word = || {
        let is_identifier = quoted.is_none() && value.contains(['_', '.']);
        let is_remark = WORDS.find(value).iter().any(|hit| hit.kind.intersects(Kind::NO_VALUE | Kind::SECRET_NAMES));
        let is_sentence = value.contains(' ') && value.starts_with(|c: char| c.is_uppercase());
        let is_capitalised = value.starts_with(|c: char| c.is_ascii_uppercase())
            && !value[1..].contains(|c: char| c.is_ascii_uppercase());
        let is_set_off =
            quoted.is_some() || in_query || ends_line && !is_capitalised && !lead.ends_with('\n') && value.len() >= 6;
        is_set_off && !is_identifier && !is_remark && !is_sentence && !value.starts_with(is_unspaced)
    };
    let is_number = !has_letter && value.bytes().all(|byte| byte.is_ascii_digit());
    let is_run_together = value.len() >= 15 && value.bytes().all(|byte| byte.is_ascii_lowercase());
    let fits = match link {
        Link::Nearby => false,
        Link::Next => is_strong && value.len() >= 8 || is_number && value.len() >= 6,
        Link::Paired if quoted.is_some() && value.len() >= 8 && is_word() => true,
        Link::Paired => {
            is_strong
                || ends_line && (is_phrase || is_number || is_run_together || value.len() >= 10 && is_random(value))
        }
        Link::Assigned => is_strong || is_phrase || is_number || value.len() >= 10 && is_random(value) || is_word(),
    };
    fits.then_some(end)
}

/// The end of a number, perhaps in groups, whose count of digits is within `count`.
fn digits(text: &str, at: usize, count: std::ops::RangeInclusive<usize>) -> Option<usize> {
    let is_digit = |c: char| matches!(glyph(c), Glyph::Digit(_));
    let (mut end, mut seen, mut best) = (at, 0, None);
    let mut from = at;
    loop {
        let group = &text[from..text.len() - text[from..].trim_start_matches(is_digit).len()];
        let width = group.chars().count();
        let rest = &text[from + group.len()..];
        // A new line goes on only with a like box; a slash or colon makes a date or a time.
        let is_new_line =
            text[end..from].contains('\n') && (width > 4 || seen % width.max(1) != 0 || seen > 4 * width && width > 1);
        let is_glued = rest.starts_with(|c: char| c.is_ascii_alphabetic() || UNITS.contains(c))
            || rest.starts_with(" ×")
            || rest.strip_prefix(['/', ':', ',']).is_some_and(|rest| rest.starts_with(is_digit));
        if width == 0 || is_new_line || is_glued {
            return best;
        }
        (end, seen) = (from + group.len(), seen + width);
        if seen > *count.end() {
            return best.filter(|&best| text[best..].starts_with('\n'));
        }
        best = count.contains(&seen).then_some(end);
        from = end + separator_len(rest).unwrap_or(0);
    }
}

fn card_code(text: &str, at: usize) -> Option<usize> {
    let end = run_end(text, at, |byte| byte.is_ascii_alphanumeric());
    digits(text, at, 3..=4).or_else(|| digits(&text[..end], at, 3..=4))
}

fn account(text: &str, at: usize) -> Option<usize> {
    let capitals = run_end(text, at, |byte| byte.is_ascii_uppercase()) - at;
    if capitals == 2 {
        // Written like an IBAN, whatever its check digits say.
        let end = run_end(text, at, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ');
        let value = text[at..end].trim_end_matches(|c: char| !c.is_ascii_digit());
        return (value.len() >= 15).then_some(at + value.len());
    }
    let whole = &text[at..run_end(text, at, |byte| byte.is_ascii_digit() || b"-/".contains(&byte))];
    let with_slash = whole.contains('/') && whole.len() >= 10 && whole.starts_with(|c: char| c.is_ascii_digit());
    with_slash.then_some(at + whole.len()).or_else(|| digits(text, at, 6..=26)).filter(|&end| !is_date(&text[at..end]))
}

fn short_code(text: &str, at: usize, link: Link) -> Option<usize> {
    let shortest = if link == Link::Nearby { 5 } else { 4 };
    let numeric =
        digits(text, at, shortest..=8).filter(|&end| !is_date(&text[at..end]) && !text[at..end].contains('.'));
    numeric.or_else(|| {
        let end = run_end(text, at, |byte| byte.is_ascii_alphanumeric() || byte == b'-');
        let value = &text[at..end];
        let is_mixed =
            value.contains(|c: char| c.is_ascii_digit()) && value.contains(|c: char| c.is_ascii_alphabetic());
        let is_capitals = !value.contains(|c: char| c.is_ascii_lowercase());
        let fits = is_mixed && (is_capitals || is_random(value))
            || is_capitals && value.len() == 9 && value.find('-') == Some(4);
        (link >= Link::Paired && (5..=14).contains(&value.len()) && fits).then_some(end)
    })
}
