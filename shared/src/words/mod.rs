//! The word lists in `shared/words`, and how they are matched.

mod glyph;
mod kind;
mod lexicon;

#[cfg(feature = "host")]
pub use glyph::{Glyph, glyph};
pub use kind::Kind;
pub use lexicon::{Hit, Lexicon, kinds_of};

/// Ends the part of a word list that the page's module embeds.
const FIELD_PART_END: &[u8] = b"\n# ---";

const fn field_part_len(list: &str) -> usize {
    let (mut at, mut matched) = (0, 0);
    while matched < FIELD_PART_END.len() {
        let byte = list.as_bytes()[at];
        matched = if byte == FIELD_PART_END[matched] { matched + 1 } else { (byte == b'\n') as usize };
        at += 1;
    }
    at - matched
}

macro_rules! languages {
    ($($code:literal)*) => {
        #[cfg(feature = "host")]
        pub static LISTS: &[&str] = &[$(include_str!(concat!("../../words/", $code, ".txt"))),*];

        /// Copied out while compiling, so that the rest of each file stays out of the binary.
        pub static FIELD_LISTS: &[&str] = &[$({
            const LIST: &str = include_str!(concat!("../../words/", $code, ".txt"));
            const PART: [u8; field_part_len(LIST)] = *LIST.as_bytes().first_chunk().unwrap();
            match str::from_utf8(&PART) {
                Ok(part) => part,
                Err(_) => unreachable!(),
            }
        }),*];
    };
}

languages!("en" "es" "zh" "fr" "de" "pt" "ja" "ru" "it" "ko");

#[cfg(all(test, feature = "host"))]
mod tests {
    use super::*;

    fn sections(list: &str) -> Kind {
        let names = list.lines().filter_map(|line| line.strip_prefix('[')?.strip_suffix(']'));
        names.map(|name| Kind::from_name(name).unwrap_or_else(|| panic!("unknown section {name}"))).collect()
    }

    #[test]
    fn every_language_has_every_section_in_its_part() {
        for (list, field_part) in LISTS.iter().zip(FIELD_LISTS) {
            let language = list.lines().next().unwrap();
            assert_eq!(Kind::all() - sections(list), Kind::empty(), "{language}");
            assert_eq!(sections(field_part), Kind::FIELD_WORDS, "{language}");
        }
    }

    #[test]
    fn every_phrase_is_well_formed() {
        let lines = LISTS.iter().flat_map(|list| list.lines()).filter(|line| !line.starts_with(['#', '[']));
        for phrase in lines.flat_map(|line| line.split(',')) {
            let brackets: String = phrase.matches(['(', ')']).collect();
            assert_eq!(brackets.replace("()", ""), "", "{phrase}");
            assert!(!phrase.chars().any(|c| glyph(c) == Glyph::Break && !"()|=".contains(c)), "{phrase}");
        }
    }
}
