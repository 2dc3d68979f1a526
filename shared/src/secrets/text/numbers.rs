//! Finds card numbers and IBANs by their check digits.

use super::{Span, follows_reference, run_end};

pub fn find(text: &str, spans: &mut Vec<Span>) {
    let bytes = text.as_bytes();
    let mut at = 0;
    while let Some(offset) = bytes[at..].iter().position(u8::is_ascii_digit) {
        let start = at + offset;
        at = run_end(text, start, |byte| byte.is_ascii_digit());
        if at - start >= 2
            && let Some(span) = iban(text, start).or_else(|| card(text, start..at))
        {
            at = span.end;
            spans.push(span);
        }
    }
}

/// The length of the one character that may part two groups of a number.
pub fn separator_len(rest: &str) -> Option<usize> {
    let separator =
        rest.chars().next().filter(|c| " -.\n\u{a0}\u{2009}\u{202f}\u{3000}\u{2011}\u{2013}".contains(*c))?;
    Some(if rest.starts_with(" - ") { 3 } else { separator.len_utf8() })
}

fn card(text: &str, first: Span) -> Option<Span> {
    let lead = &text[..first.start];
    // A label may touch a number that is written in groups.
    let may_follow_label = first.len() == 4 && text[first.end..].starts_with(' ');
    let is_part_of_word = lead
        .ends_with(|c: char| c.is_ascii_alphanumeric() && !(c.is_ascii_lowercase() && may_follow_label) || c == '+');
    if !matches!(first.len(), 4 | 6 | 13..=19) || is_part_of_word {
        return None;
    }
    let mut digits = text[first.clone()].to_owned();
    let mut end = first.end;
    let mut found = None;
    loop {
        if is_card(&digits) && !continues(text, end, digits.len() > first.len()) {
            found = Some(first.start..end);
        }
        let Some(gap) = separator_len(&text[end..]).filter(|_| first.len() < 13 && digits.len() < 19) else { break };
        let group = &text[end + gap..run_end(text, end + gap, |byte| byte.is_ascii_digit())];
        let is_usual =
            matches!((digits.len(), group.len()), (4 | 8 | 12, 4) | (4, 6) | (10, 4 | 5) | (12 | 16, 3) | (6, 13));
        if !is_usual || digits.len() == 16 && found.is_some() {
            break;
        }
        digits.push_str(group);
        end += gap + group.len();
    }
    // A longer number in groups, such as a parcel's, may hold a card's check sum by chance. So may a fraction.
    let is_tail = lead.strip_suffix(['-', '.', ',']).is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_digit()))
        || lead.strip_suffix('-').is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_alphabetic()))
        || first.len() == 4 && lead.strip_suffix(' ').is_some_and(ends_with_group);
    found.filter(|span| !is_tail && !follows_reference(text, span.start))
}

fn ends_with_group(text: &str) -> bool {
    text.bytes().rev().take(5).take_while(u8::is_ascii_digit).count() == 4
        && !text[..text.len() - 4].ends_with(['/', '-'])
}

fn continues(text: &str, end: usize, is_grouped: bool) -> bool {
    let rest = &text[end..];
    let next_group =
        rest.strip_prefix([' ', '-']).map_or(0, |rest| rest.bytes().take(5).take_while(u8::is_ascii_digit).count());
    rest.starts_with(|c: char| c.is_ascii_lowercase()) || is_grouped && next_group == 4
}

fn is_card(digits: &str) -> bool {
    let Some(issuer) = digits.get(..4).and_then(|start| start.parse::<u16>().ok()) else { return false };
    let has_issuer = match issuer {
        4000..=4999 => matches!(digits.len(), 16 | 19),
        2200..=2204 | 2221..=2720 | 3528..=3589 | 5000..=5899 => digits.len() == 16,
        3400..=3499 | 3700..=3799 => digits.len() == 15,
        3000..=3059 | 3600..=3699 | 3800..=3899 => matches!(digits.len(), 14 | 16),
        6200..=6299 => matches!(digits.len(), 16..=19),
        6011 | 6062 | 6304 | 6362 | 6363 | 6440..=6599 | 6759..=6763 => digits.len() == 16,
        _ => false,
    };
    let weigh = |(place, byte): (usize, u8)| {
        let digit = usize::from(byte - b'0');
        if place % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit }
    };
    has_issuer && digits.bytes().rev().enumerate().map(weigh).sum::<usize>() % 10 == 0
}

/// The countries whose IBANs have each length.
#[rustfmt::skip]
const IBAN_LENGTHS: &[(usize, &str)] = &[
    (15, "NO"), (16, "BE"), (18, "DK FI FO GL NL"), (19, "MK SI"), (20, "AT BA EE KZ LT LU XK"), (21, "CH HR LI LV"),
    (22, "BG BH CR DE GB GE IE ME RS VA"), (23, "AE GI IL IQ"), (24, "AD CZ ES MD PK RO SA SE SK TN VG"), (25, "PT"),
    (26, "IS TR"), (27, "FR GR IT MC MR SM"), (28, "AL AZ BY CY DO GT HU LB PL SV"), (29, "BR EG PS QA UA"),
    (30, "JO KW MU"), (31, "MT"), (33, "RU"),
];

/// `check_digits` is where the first digit stands, after the country.
fn iban(text: &str, check_digits: usize) -> Option<Span> {
    let start = check_digits.checked_sub(2)?;
    let country = text.get(start..check_digits).filter(|code| code.bytes().all(|byte| byte.is_ascii_uppercase()))?;
    let (length, _) = IBAN_LENGTHS.iter().find(|(_, countries)| countries.contains(country))?;
    let (mut signs, mut end) = (Vec::new(), start);
    while signs.len() < *length {
        end += separator_len(&text[end..]).unwrap_or(0);
        signs.push(text[end..].chars().next()?.to_digit(36)?);
        end += 1;
    }
    signs.rotate_left(4);
    let remainder = signs.iter().fold(0, |rest, &sign| (rest * if sign < 10 { 10 } else { 100 } + sign) % 97);
    (remainder == 1 && !text[end..].starts_with(|c: char| c.is_ascii_digit())).then_some(start..end)
}
