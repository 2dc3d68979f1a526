//! Selectors: refs, and CSS that cannot be used to read a secret piece by piece.
//!
//! A test such as `[href*="token=a"]` would tell an agent one character of a masked value at a time. So each test on an
//! attribute's value is answered from the masked values, and rewritten as a list of the exact values that passed.

use std::ops::Range;

use crate::{Result, fail};

const LONGEST_SELECTOR: usize = 10_000;
/// These name elements, and hold no data.
const PLAIN_ATTRIBUTES: [&str; 7] = ["id", "class", "type", "name", "role", "for", "autocomplete"];
/// A `value` attribute mirrors what was typed, except on these.
const LABELLED_BY_VALUE: &str =
    ":is(button,option,li,[type=submit],[type=button],[type=reset],[type=radio],[type=checkbox])";

#[derive(Debug, PartialEq)]
pub enum Selector<'a> {
    Ref(u32),
    Css(Css<'a>),
}

#[derive(Debug, PartialEq)]
pub struct Css<'a> {
    text: &'a str,
    tests: Vec<Test>,
}

#[derive(Debug, PartialEq)]
struct Test {
    span: Range<usize>,
    attribute: String,
    operator: Option<char>,
    value: String,
    any_case: bool,
}

impl<'a> Selector<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let text = text.trim();
        if let Some(number) =
            text.strip_prefix('@').unwrap_or(text).strip_prefix('e').and_then(|number| number.parse().ok())
        {
            return Ok(Self::Ref(number));
        }
        if text.len() > LONGEST_SELECTOR {
            fail!(LimitReached, "a selector may have {LONGEST_SELECTOR} bytes");
        }
        match attribute_tests(text).filter(|_| !text.is_empty()) {
            Some(tests) => Ok(Self::Css(Css { text, tests })),
            None => fail!(InvalidArguments, "{text:?} is neither a ref such as @e3 nor plain CSS"),
        }
    }
}

impl Css<'_> {
    /// The attributes whose values [`Self::rewritten`] needs, in order.
    pub fn attributes(&self) -> Vec<&str> {
        self.tests.iter().map(|test| &*test.attribute).collect()
    }

    /// `values` are all that each attribute has in the document.
    pub fn rewritten(&self, values: &[Vec<String>], mask: impl Fn(&str) -> String) -> String {
        let mut css = String::new();
        let mut done = 0;
        for (nth, test) in self.tests.iter().enumerate() {
            let passing = values.get(nth).into_iter().flatten().filter(|value| test.passes(&mask(value)));
            let exact: Vec<String> = passing.map(|value| format!("[{}={}]", test.attribute, quoted(value))).collect();
            let scope = if test.attribute == "value" { LABELLED_BY_VALUE } else { "" };
            css += &format!("{}{scope}:is({})", &self.text[done..test.span.start], exact.join(","));
            done = test.span.end;
        }
        css + &self.text[done..]
    }
}

impl Test {
    fn passes(&self, value: &str) -> bool {
        let fold = |text: &str| if self.any_case { text.to_ascii_lowercase() } else { text.to_owned() };
        let (value, wanted) = (fold(value), fold(&self.value));
        match self.operator {
            None => value == wanted,
            Some('|') => value == wanted || value.starts_with(&format!("{wanted}-")),
            _ if wanted.is_empty() => false,
            Some('~') => value.split_ascii_whitespace().any(|word| word == wanted),
            Some('^') => value.starts_with(&wanted),
            Some('$') => value.ends_with(&wanted),
            _ => value.contains(&wanted),
        }
    }
}

pub fn quoted(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' | '\0'..='\u{1f}' => format!("\\{:x} ", u32::from(character)),
        _ => character.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// `None` for anything that the browser might read otherwise than we do: comments, namespaces, escaped attribute
/// names, strings outside of tests, and tests left open.
fn attribute_tests(css: &str) -> Option<Vec<Test>> {
    let mut tests = Vec::new();
    let mut rest = css;
    while let Some(at) = rest.find(['[', '\\', '"', '\'', '/']) {
        let start = css.len() - rest.len() + at;
        let mut after = rest[at..].chars();
        match after.next()? {
            '\\' => rest = after.next().map(|_| after.as_str())?,
            '[' => {
                let inside = after.as_str().trim_ascii_start();
                let (name, tail) = inside
                    .split_at(inside.find(|letter: char| !letter.is_ascii_alphanumeric() && !"-_".contains(letter))?);
                let tail = tail.trim_ascii_start();
                if let Some(after) = tail.strip_prefix(']') {
                    rest = after;
                    continue;
                }
                let operator = tail.chars().next().filter(|sign| "~|^$*".contains(*sign));
                let (value, tail) = operand(tail[operator.map_or(0, |_| 1)..].strip_prefix('=')?.trim_ascii_start())?;
                let (flag, after) = tail.split_once(']')?;
                let any_case = ["", "i", "I"].iter().position(|known| *known == flag.trim_ascii())? > 0;
                rest = after;
                if !PLAIN_ATTRIBUTES.contains(&&*name.to_ascii_lowercase()) {
                    let span = start..css.len() - rest.len();
                    tests.push(Test { span, attribute: name.to_ascii_lowercase(), operator, value, any_case });
                }
            }
            _ => return None,
        }
    }
    Some(tests)
}

/// A quoted string or a bare word, and what follows it.
fn operand(text: &str) -> Option<(String, &str)> {
    let Some(quote) = text.chars().next().filter(|quote| matches!(quote, '"' | '\'')) else {
        let (word, rest) =
            text.split_at(text.find(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter))?);
        return Some((word.to_owned(), rest));
    };
    let mut value = String::new();
    let mut rest = &text[1..];
    loop {
        let mut characters = rest.chars();
        match characters.next()? {
            '\n' | '\r' | '\u{c}' => return None,
            end if end == quote => return Some((value, characters.as_str())),
            '\\' => {
                let escaped = characters.as_str();
                let digits = escaped.bytes().take(6).take_while(u8::is_ascii_hexdigit).count();
                if digits > 0 {
                    value.push(char::from_u32(u32::from_str_radix(&escaped[..digits], 16).ok()?)?);
                    characters = escaped[digits..].strip_prefix(' ').unwrap_or(&escaped[digits..]).chars();
                } else {
                    value.push(characters.next()?);
                }
            }
            character => value.push(character),
        }
        rest = characters.as_str();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn rewritten(css: &str, values: &[&str]) -> String {
        let Selector::Css(css) = Selector::parse(css).unwrap() else { panic!("a ref") };
        css.rewritten(&[values.iter().map(|value| (*value).to_owned()).collect()], |value| value.replace("s3cret", "*"))
    }

    #[test]
    fn a_test_sees_only_the_masked_value() {
        let links = ["/cart", "/go?t=s3cret"];
        assert_eq!(rewritten("a[href*='go']", &links), "a:is([href=\"/go?t=s3cret\"])");
        assert_eq!(rewritten("a[ HREF *= 't=s' i]", &links), "a:is()");
        assert_eq!(rewritten("#a\\[0\\] [name^=b][disabled]", &[]), "#a\\[0\\] [name^=b][disabled]");
        assert!(rewritten("[value^='4']", &["41"]).starts_with(LABELLED_BY_VALUE));
        assert_eq!(Selector::parse("e12").unwrap(), Selector::Ref(12));
    }

    #[test]
    fn what_could_hide_a_test_is_refused() {
        for css in ["[val\\75 e^=a]", "[*|value^=a]", "[value/**/^=a]", "[value^='a'", "[value^='a", ""] {
            assert!(Selector::parse(css).is_err(), "{css}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_quoted_value_reads_back(value in "[a-f0-9\"'\\\\ \n\\]é]*") {
            prop_assert_eq!(operand(&format!("{}]", quoted(&value))).map(|read| read.0), Some(value));
        }

        #[test]
        fn no_test_of_a_value_survives(css in "(a|\\[|\\]|\\[value|\\^=|'|x| |\\[id=)*") {
            if let Ok(Selector::Css(css)) = Selector::parse(&css) {
                let rewritten = css.rewritten(&[], str::to_owned);
                prop_assert_eq!(attribute_tests(&rewritten), Some(Vec::new()));
            }
        }
    }
}
