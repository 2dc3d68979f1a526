//! Asks the learnt judge which of the suspects are secrets.

use std::collections::HashMap;
use std::hash::BuildHasher;

use super::labelled::BARRIER;
use super::suspects::{self, REACH, is_public};
use super::told::is_introduced;
use super::value::is_random;
use super::{Finder, Span, WORDS, before, follows_reference};
use crate::learnt::{Evidence, Excerpt, SECRETS, Scores, cut, signs_of, words};
use crate::words::{Hit, Kind, kinds_of};

const SURE_OF_SECRET: f32 = 0.5;
/// Between these, the skimmer's opinion is not enough.
const IN_DOUBT: std::ops::Range<f32> = 0.05..0.98;
/// Below this the doubt is slight, and a page of code has many such values.
const GRAVE_DOUBT: f32 = 0.35;
/// In one text. Only the first few readings are spent on slight doubts.
const MAX_SKIMMED: usize = 2000;
const MAX_READ: usize = 16;
const MAX_READ_LIGHTLY: usize = 3;
const MAX_REMEMBERED: usize = 8000;
/// In pieces: how much of an excerpt may be the value, and how much what follows it.
const LONGEST_SUBJECT: usize = 40;
const LONGEST_REST: usize = 24;

/// What the judge said before, by a hash of the value in its surroundings. A page is masked anew after each action.
#[derive(Default)]
pub struct Verdicts(HashMap<u64, Verdict>);

struct Verdict {
    skimmed: Scores,
    read: Option<f32>,
}

/// Judges the values of one text.
pub struct Hearing<'a> {
    text: &'a str,
    verdicts: &'a mut Verdicts,
    readings: usize,
}

impl<'a> Hearing<'a> {
    pub fn new(text: &'a str, verdicts: &'a mut Verdicts) -> Self {
        if verdicts.0.len() > MAX_REMEMBERED {
            verdicts.0.clear();
        }
        Self { text, verdicts, readings: 0 }
    }

    /// `found` is sorted, and has what needs no judging.
    pub fn find(&mut self, hits: &[Hit], found: &[Span]) -> Vec<Span> {
        let text = self.text;
        let is_open = |span: &Span| {
            let next = found.get(found.partition_point(|known| known.end <= span.start));
            next.is_none_or(|known| known.start >= span.end) && !is_public(text, span)
        };
        let suspects = suspects::find(text, hits, found).into_iter().filter(is_open).take(MAX_SKIMMED);
        suspects.filter(|span| self.suspicion(span) >= SURE_OF_SECRET).collect()
    }

    /// The probability that it is a secret.
    fn suspicion(&mut self, span: &Span) -> f32 {
        let (text, Verdicts(known)) = (self.text, &mut *self.verdicts);
        let key = known.hasher().hash_one((surroundings(text, span), &text[span.clone()]));
        let verdict =
            known.entry(key).or_insert_with(|| Verdict { skimmed: SECRETS.skim(&evidence(text, span)), read: None });
        let suspicion = verdict.skimmed.suspicion();
        let most = if suspicion < GRAVE_DOUBT { MAX_READ_LIGHTLY } else { MAX_READ };
        if !IN_DOUBT.contains(&suspicion) || self.readings >= most {
            return suspicion;
        }
        // A remembered reading counts too, so that a text is always masked alike.
        self.readings += 1;
        *verdict.read.get_or_insert_with(|| SECRETS.read(&excerpt(text, span), verdict.skimmed.clone()).suspicion())
    }
}

/// Each value that the judge would be asked about, with what the skimmer would be told. For training it.
pub fn questions(text: &str) -> Vec<(Span, Evidence)> {
    let hits = WORDS.find(text);
    let suspects = suspects::find(text, &hits, &Finder::default().find_among(text, &hits));
    suspects.into_iter().map(|span| (span.clone(), evidence(text, &span))).collect()
}

fn surroundings<'a>(text: &'a str, span: &Span) -> (&'a str, &'a str) {
    (before(text, span.start, REACH[1]), &text[span.end..text.ceil_char_boundary(span.end + REACH[0])])
}

fn excerpt(text: &str, span: &Span) -> Excerpt {
    let (lead, rest) = surroundings(text, span);
    let mut pieces = cut(&text[span.start - lead.len()..span.end + rest.len()]);
    let [start, end] = [0, span.len()].map(|past| pieces.partition_point(|piece| piece.at < lead.len() + past));
    pieces.truncate(end + LONGEST_REST);
    let length = (end - start).min(LONGEST_SUBJECT);
    pieces.drain(start + length..end);
    let dropped = pieces.drain(..pieces.len().saturating_sub(Excerpt::LONGEST)).count();
    Excerpt { pieces, subject: start - dropped..start - dropped + length }
}

/// The passages are the last words before the value, its line before and after it, the line above, the text above
/// and below, and the value if it is made of words.
fn evidence(text: &str, span: &Span) -> Evidence {
    let (lead, rest) = surroundings(text, span);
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
    signs.extend([0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12].map(|most| digits <= most));
    signs.extend([3, 4, 5, 6, 7, 8, 10, 13, 16, 20, 31, 35, 36, 40].map(|most| value.chars().count() <= most));
    signs.extend(passages.iter().flat_map(|passage| signs_of(kinds_of(&WORDS.find(passage))).take(KINDS_TOLD)));
    let own_words = if digits == 0 { value } else { "" };
    Evidence { passages: passages.into_iter().chain([own_words]).map(words).collect(), signs }
}

/// The kinds of word up to those about payments.
const KINDS_TOLD: usize = Kind::PAY.bits().ilog2() as usize;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_keeps_its_value_among_long_surroundings() {
        let filler = "a b c d ".repeat(100);
        for value in ["4821".to_owned(), "x7-".repeat(40)] {
            let text = format!("{filler}{value} {filler}");
            let Excerpt { pieces, subject } = excerpt(&text, &(filler.len()..filler.len() + value.len()));
            assert_eq!(pieces.len(), Excerpt::LONGEST);
            let places = |pieces: &[crate::learnt::Piece]| pieces.iter().map(|piece| piece.place).collect::<Vec<_>>();
            let own = cut(&value);
            assert_eq!(places(&pieces[subject]), places(&own[..own.len().min(LONGEST_SUBJECT)]));
        }
    }

    #[test]
    fn a_text_gets_few_readings_and_the_same_verdicts_each_time() {
        let labels = ["Locker", "Door", "Safe", "Ticket", "Voucher", "Gate", "Room"];
        let line = |nth: usize| format!("{} {}, as agreed\n", labels[nth % labels.len()], 10_007 + nth * 7919 % 80_000);
        let text: String = (0..300).map(line).collect();
        let mut verdicts = Verdicts::default();
        let mut hear = || {
            let mut hearing = Hearing::new(&text, &mut verdicts);
            suspects::words_with_digits(&text).map(|span| hearing.suspicion(&span)).collect::<Vec<_>>()
        };
        assert_eq!(hear(), hear());
        assert_eq!(verdicts.0.values().filter(|verdict| verdict.read.is_some()).count(), MAX_READ);
    }
}
