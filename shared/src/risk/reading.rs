//! Reads the words of one label or line.

use std::borrow::Cow;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

use crate::words::{Glyph, Hit, Kind, LISTS, Lexicon, glyph};

static WORDS: LazyLock<Lexicon> =
    LazyLock::new(|| Lexicon::new(LISTS, Kind::all() - Kind::IS - Kind::NO_VALUE - Kind::REFERENCE - Kind::GUARDED));

/// Secrets that give access, as opposed to those that pay or are used once.
pub const ACCESS: Kind = Kind::PASSWORD
    .union(Kind::PIN)
    .union(Kind::KEY)
    .union(Kind::RECOVERY_CODES)
    .union(Kind::SEED_PHRASE)
    .union(Kind::CREDENTIAL)
    .union(Kind::SECOND_FACTOR);

/// More of one text than this tells nothing new.
const LONGEST: usize = 2000;

/// Rewrites styled and look-alike letters as the plain ones that a person takes them for.
pub fn plain_letters(text: &str) -> Cow<'_, str> {
    let text = &text[..text.floor_char_boundary(LONGEST)];
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let mut plain = String::with_capacity(text.len());
    for c in text.nfkc() {
        if c.is_alphabetic() && (glyph(c) == Glyph::Gap || ('Ā'..='ɏ').contains(&c)) {
            plain.extend(unicode_security::skeleton(c.encode_utf8(&mut [0; 4])));
        } else {
            plain.push(c);
        }
    }
    Cow::Owned(plain)
}

/// The phrases in `text`, without the risky words that are only its subject, as in "purchase history".
pub fn hits(text: &str) -> Vec<Hit> {
    let found = WORDS.find(text);
    let is_beside = |hit: &Hit, kind: Kind, reach: usize, either_side: bool| {
        let mut others = found.iter().filter(|other| other.kind.contains(kind));
        // One ideograph is a whole word, so only a linking particle may stand between.
        let is_word = |c: char| matches!(glyph(c), Glyph::Unspaced(_)) && !"の的い".contains(c);
        others.any(|other| {
            (either_side || other.start >= hit.end)
                && other.adjoins(hit, text, reach)
                && !text[hit.end.min(other.end)..hit.start.max(other.start)].contains(is_word)
        })
    };
    let mut hits = found.clone();
    for hit in &mut hits {
        // "Pagar recibo" and "Buy book" are commands, since those verbs cannot be nouns.
        let word = &text[hit.start..hit.end];
        let may_be_noun = !hit.kind.contains(Kind::PAY)
            || hit.kind.contains(Kind::PAYMENT)
            || word.eq_ignore_ascii_case("pay")
            || word.starts_with(|c| matches!(glyph(c), Glyph::Unspaced(_)));
        if hit.kind.intersects(Kind::PAY | Kind::SPEND) && may_be_noun && is_beside(hit, Kind::TOPIC, 3, false) {
            hit.kind -= Kind::PAY | Kind::SPEND;
        }
        if hit.kind.contains(Kind::PAYMENT) && is_beside(hit, Kind::TOPIC, 5, true) {
            hit.kind -= Kind::PAYMENT;
        }
        // The "code" of "secret code" is no message, and the "backup" of "backup codes" no lasting thing.
        if found.iter().any(|outer| outer.kind.intersects(ACCESS) && outer.start <= hit.start && hit.end <= outer.end) {
            hit.kind -= Kind::MESSAGE | Kind::LASTING | Kind::TRIVIAL | Kind::PAY | Kind::PAYMENT;
        }
        if hit.kind.intersects(ACCESS) && is_beside(hit, Kind::ABOUT, 5, true) {
            hit.kind -= ACCESS;
        }
    }
    hits
}

pub fn kinds(text: &str) -> Kind {
    crate::words::kinds_of(&hits(&plain_letters(text)))
}
