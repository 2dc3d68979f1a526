//! Folds one character for matching. It needs no Unicode tables, so the page's module can afford it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Glyph {
    Lower(char),
    /// A capital, given in lower case.
    Upper(char),
    Digit(char),
    /// A character of a script in which a word may start or end anywhere.
    Unspaced(char),
    /// Parts words, but a phrase runs on across it.
    Gap,
    /// Ends a clause.
    Break,
    /// Zero-width, or an accent.
    Unseen,
}

impl Glyph {
    pub fn folded(self) -> Option<char> {
        match self {
            Self::Lower(c) | Self::Upper(c) | Self::Digit(c) | Self::Unspaced(c) => Some(c),
            _ => None,
        }
    }

    /// Whether one word ends and another starts between the two. `camelCase` and `cvv2` are two words each.
    pub fn parts_from(self, next: Self) -> bool {
        use Glyph::*;
        !matches!((self, next), (Lower(_) | Upper(_), Lower(_)) | (Upper(_), Upper(_)) | (Digit(_), Digit(_)))
    }
}

static ASCII: [Glyph; 128] = {
    let mut table = [Glyph::Gap; 128];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = match byte {
            b'a'..=b'z' => Glyph::Lower(byte as char),
            b'A'..=b'Z' => Glyph::Upper(byte.to_ascii_lowercase() as char),
            b'0'..=b'9' => Glyph::Digit(byte as char),
            b'&' => Glyph::Unspaced('&'),
            b'\n' | b'.' | b',' | b';' | b':' | b'!' | b'?' | b'|' | b'(' | b')' | b'[' | b']' | b'=' => Glyph::Break,
            _ => Glyph::Gap,
        };
        byte += 1;
    }
    table
};

/// U+00E0 to U+00FF without their accents.
const LATIN_1: &[u8; 32] = b"aaaaaaaceeeeiiiidnooooo-ouuuuypy";

#[inline]
pub fn glyph(c: char) -> Glyph {
    if c.is_ascii() { ASCII[c as usize] } else { beyond_ascii(c) }
}

fn beyond_ascii(c: char) -> Glyph {
    let shifted = |by: i32| char::from_u32((c as u32).wrapping_add_signed(by)).unwrap_or(c);
    match c {
        '\u{ad}' | '\u{300}'..='\u{36f}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' => Glyph::Unseen,
        '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{3164}' | '\u{180e}' => Glyph::Unseen,
        '。' | '、' | '¿' | '¡' | '…' | '—' | '–' | '·' | '•' | '【' | '】' => Glyph::Break,
        '×' | '÷' | '・' => Glyph::Gap,
        'ß' | 'Ā'..='ɏ' => Glyph::Lower(c),
        'À'..='Þ' => Glyph::Upper(LATIN_1[c as usize - 0xc0] as char),
        'à'..='ÿ' => Glyph::Lower(LATIN_1[c as usize - 0xe0] as char),
        'Ѐ'..='Џ' => Glyph::Upper(latin_twin(shifted(0x50))),
        'А'..='Я' => Glyph::Upper(latin_twin(shifted(0x20))),
        'а'..='џ' => Glyph::Lower(latin_twin(c)),
        '！'..='～' => ASCII[c as usize - 0xfee0],
        '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '🗑' => Glyph::Unspaced(c),
        _ => Glyph::Gap,
    }
}

/// Cyrillic letters fold to the Latin ones that they resemble in either case, in lists and pages alike.
fn latin_twin(c: char) -> char {
    match c {
        'а' => 'a',
        'в' => 'b',
        'с' => 'c',
        'е' | 'ё' => 'e',
        'н' => 'h',
        'і' => 'i',
        'ј' => 'j',
        'к' => 'k',
        'м' => 'm',
        'о' => 'o',
        'р' => 'p',
        'ѕ' => 's',
        'т' => 't',
        'х' => 'x',
        'у' => 'y',
        _ => c,
    }
}
