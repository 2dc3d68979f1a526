//! Key chords such as `Control+a`, as a US keyboard sends them.

use crate::{Result, fail};

bitflags::bitflags! {
    /// The values are those of the DevTools protocol.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modifiers: u8 {
        const ALT = 1;
        const CONTROL = 2;
        const META = 4;
        const SHIFT = 8;
    }
}

impl Modifiers {
    /// What shortcuts use on this platform.
    pub const SHORTCUT: Self = if cfg!(target_os = "macos") { Self::META } else { Self::CONTROL };
}

#[derive(Clone, Debug, PartialEq)]
pub struct Chord {
    pub modifiers: Modifiers,
    /// `KeyboardEvent.key`
    pub key: String,
    /// `KeyboardEvent.code`; empty for a character that the keyboard lacks.
    pub code: String,
    pub key_code: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clipboard {
    Copy,
    Cut,
    Paste,
}

/// Each with its key code and other spellings.
const NAMED: [(&str, u32, &[&str]); 19] = [
    ("Enter", 13, &["return"]),
    ("Tab", 9, &[]),
    ("Escape", 27, &["esc"]),
    ("Backspace", 8, &[]),
    ("Delete", 46, &["del"]),
    ("Insert", 45, &[]),
    ("ArrowLeft", 37, &["left"]),
    ("ArrowUp", 38, &["up"]),
    ("ArrowRight", 39, &["right"]),
    ("ArrowDown", 40, &["down"]),
    ("Home", 36, &[]),
    ("End", 35, &[]),
    ("PageUp", 33, &[]),
    ("PageDown", 34, &[]),
    ("ContextMenu", 93, &[]),
    ("Shift", 16, &[]),
    ("Control", 17, &["ctrl"]),
    ("Alt", 18, &[]),
    ("Meta", 91, &["cmd"]),
];

/// Each with the characters that it gives without and with Shift.
const PUNCTUATION: [(&str, u32, char, char); 11] = [
    ("Semicolon", 186, ';', ':'),
    ("Equal", 187, '=', '+'),
    ("Comma", 188, ',', '<'),
    ("Minus", 189, '-', '_'),
    ("Period", 190, '.', '>'),
    ("Slash", 191, '/', '?'),
    ("Backquote", 192, '`', '~'),
    ("BracketLeft", 219, '[', '{'),
    ("Backslash", 220, '\\', '|'),
    ("BracketRight", 221, ']', '}'),
    ("Quote", 222, '\'', '"'),
];
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

impl Chord {
    /// Chords separated by spaces; a lone space is the space bar.
    pub fn parse_all(text: &str) -> Result<Vec<Self>> {
        match text {
            " " => Ok(vec![Self::of_character(' ')]),
            _ if text.trim().is_empty() => fail!(InvalidArguments, "press: key is empty"),
            _ => text.split_whitespace().map(Self::parse).collect(),
        }
    }

    fn parse(text: &str) -> Result<Self> {
        let last = text.char_indices().next_back().map_or(0, |(start, _)| start);
        let (held, name) = text[..last].rfind('+').map_or(("", text), |plus| (&text[..plus], &text[plus + 1..]));
        let mut modifiers = Modifiers::empty();
        for part in held.split('+').filter(|_| !held.is_empty()) {
            modifiers |= match &*part.to_ascii_lowercase() {
                "alt" | "option" => Modifiers::ALT,
                "control" | "ctrl" => Modifiers::CONTROL,
                "meta" | "cmd" | "command" => Modifiers::META,
                "mod" | "controlormeta" => Modifiers::SHORTCUT,
                "shift" => Modifiers::SHIFT,
                _ => fail!(InvalidArguments, "press: {part:?} is no modifier; use Control, Shift, Alt, Meta or Mod"),
            };
        }
        let lower = name.to_ascii_lowercase();
        let function = lower
            .strip_prefix('f')
            .and_then(|number| number.parse().ok())
            .filter(|number: &u32| (1..=12).contains(number));
        let named =
            NAMED.iter().find(|(key, _, spellings)| key.eq_ignore_ascii_case(name) || spellings.contains(&&*lower));
        let mut characters = name.chars();
        let mut chord = match (characters.next().filter(|_| characters.next().is_none()), named, function) {
            (Some(character), ..) if character.is_control() => fail!(InvalidArguments, "press: {name:?} is no key"),
            (Some(letter), ..) if modifiers.contains(Modifiers::SHIFT) => Self::of_character(shifted(letter)),
            // `Control+A` means the A key, not a capital.
            (Some(letter), ..) if !modifiers.is_empty() => Self::of_character(letter.to_ascii_lowercase()),
            (Some(character), ..) => Self::of_character(character),
            (_, Some((key, code, _)), _) => Self::named(key, *code),
            (.., Some(number)) => Self::named(&format!("F{number}"), 111 + number),
            _ if lower == "space" => Self::of_character(' '),
            _ => fail!(
                InvalidArguments,
                "press: {name:?} is no key; use a name such as Enter or ArrowDown, or type for text"
            ),
        };
        chord.modifiers |= modifiers;
        Ok(chord)
    }

    fn named(key: &str, key_code: u32) -> Self {
        let side = if matches!(key, "Shift" | "Control" | "Alt" | "Meta") { "Left" } else { "" };
        Self { modifiers: Modifiers::empty(), key: key.to_owned(), code: format!("{key}{side}"), key_code }
    }

    /// The keystroke that types a character.
    pub fn of_character(character: char) -> Self {
        let upper = character.to_ascii_uppercase();
        let digit = SHIFTED_DIGITS.find(character).map(|digit| digit as u32).or(character.to_digit(10));
        let sign = PUNCTUATION.iter().find(|(.., plain, shifted)| character == *plain || character == *shifted);
        let (code, key_code, is_shifted) = match (character, digit, sign) {
            ('\n' | '\r', ..) => return Self::named("Enter", 13),
            ('\t', ..) => return Self::named("Tab", 9),
            (' ', ..) => ("Space".to_owned(), 32, false),
            ('a'..='z' | 'A'..='Z', ..) => (format!("Key{upper}"), upper.into(), character == upper),
            (_, Some(digit), _) => (format!("Digit{digit}"), 48 + digit, !character.is_ascii_digit()),
            (.., Some((code, key_code, _, shifted))) => ((*code).to_owned(), *key_code, character == *shifted),
            _ => (String::new(), 0, false),
        };
        let modifiers = if is_shifted { Modifiers::SHIFT } else { Modifiers::empty() };
        Self { modifiers, key: character.to_string(), code, key_code }
    }

    /// What it types, if anything.
    pub fn text(&self) -> Option<&str> {
        match &*self.key {
            _ if self.modifiers.intersects(Modifiers::CONTROL | Modifiers::META | Modifiers::ALT) => None,
            "Enter" => Some("\r"),
            key => (key.chars().count() == 1).then_some(key),
        }
    }

    pub fn clipboard(&self) -> Option<Clipboard> {
        let is_shortcut = self.modifiers.intersects(Modifiers::CONTROL | Modifiers::META);
        let is_shifted = self.modifiers.contains(Modifiers::SHIFT);
        match &*self.code {
            "KeyC" if is_shortcut => Some(Clipboard::Copy),
            "KeyX" if is_shortcut => Some(Clipboard::Cut),
            "KeyV" if is_shortcut => Some(Clipboard::Paste),
            "Insert" if is_shifted => Some(Clipboard::Paste),
            "Insert" if is_shortcut => Some(Clipboard::Copy),
            "Delete" if is_shifted && !is_shortcut => Some(Clipboard::Cut),
            _ => None,
        }
    }
}

fn shifted(character: char) -> char {
    let sign = PUNCTUATION.iter().find(|(.., plain, _)| *plain == character).map(|sign| sign.3);
    let digit = character.to_digit(10).and_then(|digit| SHIFTED_DIGITS.chars().nth(digit as usize));
    sign.or(digit).unwrap_or(character.to_ascii_uppercase())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn check(text: &str, modifiers: Modifiers, key: &str, code: &str, key_code: u32) {
        assert_eq!(
            Chord::parse_all(text).unwrap(),
            [Chord { modifiers, key: key.into(), code: code.into(), key_code }]
        );
    }

    #[test]
    fn chords_carry_key_code_and_modifiers() {
        check("CTRL+A", Modifiers::CONTROL, "a", "KeyA", 65);
        check("Shift+1", Modifiers::SHIFT, "!", "Digit1", 49);
        check("Control++", Modifiers::CONTROL | Modifiers::SHIFT, "+", "Equal", 187);
        check("esc", Modifiers::empty(), "Escape", "Escape", 27);
        check("f12", Modifiers::empty(), "F12", "F12", 123);
        check("é", Modifiers::empty(), "é", "", 0);
        assert!(
            Chord::parse_all("Hyper+a").is_err() && Chord::parse_all("hello").is_err() && Chord::parse_all("").is_err()
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_printable_character_types_itself(character in any::<char>().prop_filter("printable", |c| !c.is_control() && !c.is_whitespace())) {
            let text = character.to_string();
            let chords = Chord::parse_all(&text).unwrap();
            prop_assert_eq!(chords[0].text(), Some(&*text));
        }

        #[test]
        fn any_text_parses_or_is_named_as_wrong(text in "(ctrl|shift|f1|[+ aé\u{0}])*") {
            match Chord::parse_all(&text) {
                Ok(chords) => prop_assert!(chords.iter().all(|chord| !chord.key.is_empty())),
                Err(error) => prop_assert!(error.message.starts_with("press: ")),
            }
        }
    }
}
