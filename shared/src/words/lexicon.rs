//! Finds listed phrases in text, whatever its case, accents and spacing.
//!
//! The phrases form a trie that is walked from each word start, folding on the way. So no folded copy of the text
//! is made, and a hit's range is a range of the text as written.

use super::Kind;
use super::glyph::{Glyph, glyph};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub start: usize,
    pub end: usize,
    pub kind: Kind,
}

impl Hit {
    /// Whether the two stand apart in one clause, with at most `reach` bytes between them, as for "of the".
    pub fn adjoins(&self, other: &Self, text: &str, reach: usize) -> bool {
        let between = text.get(self.end.min(other.end)..self.start.max(other.start));
        between.is_some_and(|between| between.len() <= reach && between.chars().all(|c| glyph(c) != Glyph::Break))
    }
}

pub fn kinds_of(hits: &[Hit]) -> Kind {
    hits.iter().fold(Kind::empty(), |all, hit| all | hit.kind)
}

/// Where a phrase must lie to count.
#[derive(Clone, Copy)]
struct Ending {
    kind: Kind,
    opens_clause: bool,
    closes_clause: bool,
    is_stem: bool,
    /// The state's ending before this one, counted from 1.
    earlier: u32,
}

/// The trie's roots: for phrases that start a word, and for those that may start inside one.
const WORD_START: u32 = 0;
const INSIDE_WORD: u32 = 1;
const STATE_BITS: u32 = 21;

pub struct Lexicon {
    /// An open-addressed table. Each edge is a [`key`] above the next state; 0 marks a free slot.
    edges: Vec<u64>,
    /// For each state its last ending, counted from 1.
    last_endings: Vec<u32>,
    endings: Vec<Ending>,
    looks_inside_words: bool,
    /// One bit for each [`opening`] that a phrase may have. It spares most words their walk.
    openings: Vec<u64>,
}

impl Lexicon {
    /// Reads the `wanted` sections of word lists.
    pub fn new(lists: &[&str], wanted: Kind) -> Self {
        let mut lexicon = Self {
            edges: vec![0; 1024],
            last_endings: vec![0; 2],
            endings: Vec::new(),
            looks_inside_words: false,
            openings: vec![0; (1 << 15) / 64],
        };
        let mut kind = Kind::empty();
        for line in lists.iter().flat_map(|list| list.lines()).filter(|line| !line.starts_with('#')) {
            if let Some(name) = line.strip_prefix('[') {
                kind = Kind::from_name(name.trim_end_matches(']')).unwrap_or_default() & wanted;
            } else if !kind.is_empty() {
                line.split(',').for_each(|phrase| lexicon.add_choices(phrase.trim_ascii(), kind));
            }
        }
        lexicon
    }

    /// Adds `a (b|c|) d` as `a b d`, `a c d` and `a d`.
    fn add_choices(&mut self, phrase: &str, kind: Kind) {
        match phrase.split_once('(').and_then(|(head, rest)| Some((head, rest.split_once(')')?))) {
            Some((head, (choices, tail))) => {
                choices.split('|').for_each(|choice| self.add_choices(&[head, choice, tail].concat(), kind));
            }
            None => self.add(phrase.trim_ascii(), kind),
        }
    }

    fn add(&mut self, phrase: &str, kind: Kind) {
        let root = if phrase.starts_with('*') { INSIDE_WORD } else { WORD_START };
        self.looks_inside_words |= root == INSIDE_WORD;
        let state = phrase.chars().filter_map(|c| glyph(c).folded()).fold(root, |state, c| self.grow(state, c));
        if root == WORD_START {
            self.allow_opening(phrase);
        }
        let earlier = std::mem::replace(&mut self.last_endings[state as usize], self.endings.len() as u32 + 1);
        self.endings.push(Ending {
            earlier,
            kind,
            opens_clause: phrase.starts_with(['^', '=']),
            closes_clause: phrase.starts_with('=') || phrase.ends_with('$'),
            is_stem: phrase.ends_with('*'),
        });
    }

    fn allow_opening(&mut self, phrase: &str) {
        let mut letters = phrase.chars().filter_map(|c| glyph(c).folded()).map(|c| u8::try_from(c).unwrap_or(0));
        let start = [(); 3].map(|()| letters.next());
        // After a shorter phrase comes anything; after a word of two letters, the phrase goes on beyond a gap.
        let choices = |letter: Option<u8>| letter.map_or(0..32, |letter| letter & 31..(letter & 31) + 1);
        for third in choices(start[2]).chain([b' ']) {
            let bit = opening([start[0].unwrap_or(0), start[1].unwrap_or(0), third]);
            self.openings[bit / 64] |= 1 << (bit % 64);
        }
    }

    /// Whether a phrase may start where `rest` does, judging by its first three bytes if they are plain.
    #[inline]
    fn may_open(&self, rest: &[u8]) -> bool {
        let Some(&start @ [b'A'..=b'Z' | b'a'..=b'z', b'a'..=b'z', b'a'..=b'z' | b' ']) = rest.first_chunk() else {
            return true;
        };
        self.openings[opening(start) / 64] >> (opening(start) % 64) & 1 == 1
    }

    fn grow(&mut self, state: u32, c: char) -> u32 {
        if self.last_endings.len() * 3 > self.edges.len() * 2 {
            let wider = vec![0; self.edges.len() * 2];
            for edge in std::mem::replace(&mut self.edges, wider).into_iter().filter(|edge| *edge != 0) {
                let slot = self.slot(edge >> STATE_BITS);
                self.edges[slot] = edge;
            }
        }
        let slot = self.slot(key(state, c));
        if self.edges[slot] == 0 {
            self.edges[slot] = key(state, c) << STATE_BITS | self.last_endings.len() as u64;
            self.last_endings.push(0);
        }
        self.state_at(slot)
    }

    fn state_at(&self, slot: usize) -> u32 {
        self.edges[slot] as u32 & ((1 << STATE_BITS) - 1)
    }

    #[inline]
    fn slot(&self, key: u64) -> usize {
        let mask = self.edges.len() - 1;
        let mut slot = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize & mask;
        while self.edges[slot] >> STATE_BITS != key && self.edges[slot] != 0 {
            slot = (slot + 1) & mask;
        }
        slot
    }

    /// Every phrase in `text`, by start and then longest first, except those inside a [`Kind::COVERING`] one.
    pub fn find(&self, text: &str) -> Vec<Hit> {
        let mut hits = Vec::new();
        let mut before = Glyph::Break;
        let mut at = 0;
        while let Some(c) = text[at..].chars().next() {
            let current = glyph(c);
            if current.folded().is_some() {
                if before.parts_from(current) && self.may_open(&text.as_bytes()[at..]) {
                    self.walk(WORD_START, text, at, &mut hits);
                }
                if self.looks_inside_words {
                    self.walk(INSIDE_WORD, text, at, &mut hits);
                }
            }
            if current != Glyph::Unseen {
                before = current;
            }
            at += c.len_utf8();
            if c.is_ascii_lowercase() && !self.looks_inside_words {
                at += text.as_bytes()[at..].iter().take_while(|byte| byte.is_ascii_lowercase()).count();
            }
        }
        let mut covered_to = 0;
        hits.retain(|hit| {
            let seen = hit.end > covered_to;
            if seen && hit.kind.intersects(Kind::COVERING) {
                covered_to = hit.end;
            }
            seen
        });
        hits
    }

    #[inline]
    fn walk(&self, mut state: u32, text: &str, start: usize, hits: &mut Vec<Hit>) {
        for (offset, c) in text[start..].char_indices() {
            let current = glyph(c);
            let Some(folded) = current.folded() else {
                if current == Glyph::Break {
                    return;
                }
                continue;
            };
            state = self.state_at(self.slot(key(state, folded)));
            if state == 0 {
                return;
            }
            let nth = |number: u32| self.endings.get((number as usize).wrapping_sub(1));
            for ending in std::iter::successors(nth(self.last_endings[state as usize]), |ending| nth(ending.earlier)) {
                if let Some(end) = ending.fit(text, start, start + offset + c.len_utf8(), current) {
                    record(hits, Hit { start, end, kind: ending.kind });
                }
            }
        }
    }
}

/// Five bits of each byte, which tell the letters apart in either case.
fn opening(start: [u8; 3]) -> usize {
    start.into_iter().fold(0, |bits, byte| bits << 5 | usize::from(byte & 31))
}

fn key(state: u32, c: char) -> u64 {
    u64::from(state) << 21 | u64::from(c)
}

/// Keeps the hits of one start longest first, and one for each length.
fn record(hits: &mut Vec<Hit>, hit: Hit) {
    let shorter = hits.iter().rev().take_while(|other| other.start == hit.start && other.end <= hit.end).count();
    let place = hits.len() - shorter;
    match hits.get_mut(place) {
        Some(same) if same.end == hit.end => same.kind |= hit.kind,
        _ => hits.insert(place, hit),
    }
}

impl Ending {
    /// Where the hit ends, if the phrase may lie at `start..end`. A stem takes in the rest of its word.
    fn fit(&self, text: &str, start: usize, mut end: usize, mut last: Glyph) -> Option<usize> {
        const LONGEST_SUFFIX: usize = 32;
        for c in text[end..].chars().take(LONGEST_SUFFIX) {
            let next = glyph(c);
            if next != Glyph::Unseen {
                if last.parts_from(next) {
                    break;
                }
                if !self.is_stem {
                    return None;
                }
                last = next;
            }
            end += c.len_utf8();
        }
        let opens = !self.opens_clause || at_clause_edge(text[..start].chars().rev());
        (opens && (!self.closes_clause || at_clause_edge(text[end..].chars()))).then_some(end)
    }
}

fn at_clause_edge(outwards: impl Iterator<Item = char>) -> bool {
    let next = outwards.map(glyph).find(|next| !matches!(next, Glyph::Gap | Glyph::Unseen | Glyph::Digit(_)));
    matches!(next, None | Some(Glyph::Break))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(phrases: &str, text: &str) -> Vec<String> {
        let lexicon = Lexicon::new(&["[PAY]", phrases, "[PLAIN]\npay attention"], Kind::all());
        let hits = lexicon.find(text).into_iter().filter(|hit| hit.kind.contains(Kind::PAY));
        hits.map(|hit| text[hit.start..hit.end].to_owned()).collect()
    }

    #[test]
    fn case_accents_spacing_and_look_alikes_do_not_matter() {
        for text in ["PAY NOW", "páy-nów", "P a y  n o w", "Pa\u{200b}y now", "Ｐａｙ ｎｏｗ", "Рау now", "payNow"]
        {
            assert_eq!(found("pay now", text), [text]);
        }
    }

    #[test]
    fn phrases_keep_to_words_and_clauses() {
        assert!(found("pay, buy now", "repay payload. Buy. Now pay attention").is_empty());
        assert_eq!(found("pag*, *wort, 支付", "pagare Passwort 去支付吧"), ["pagare", "wort", "支付"]);
        assert_eq!(found("^a, b$, =c", "a a b b, c, c d"), ["a", "b", "c"]);
        assert_eq!(found("buy (it|) now, buy", "buy now"), ["buy now", "buy"]);
    }
}
