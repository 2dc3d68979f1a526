//! Keeps the page's words apart from the host's.

use crate::doors::present::harmless;

const TAG: &str = "page";
/// `<`, and what a model could take for it.
const OPENERS: [char; 8] = ['<', '‹', '＜', '﹤', '〈', '⟨', '˂', 'ᐸ'];

/// Any text, between `<page>` and a `</page>` that it cannot hold itself.
pub fn fenced(text: &str) -> String {
    let text = harmless(text);
    let mut inside = String::with_capacity(text.len());
    let mut copied = 0;
    for (at, opener) in text.match_indices(OPENERS) {
        let rest = &text[at + opener.len()..];
        if names_the_tag(rest) {
            inside.extend([&text[copied..at], "&lt;"]);
            copied = at + opener.len();
        }
    }
    format!("<{TAG}>\n{inside}{}\n</{TAG}>", &text[copied..])
}

/// Whether the next word is the tag's name, however it is cased or padded.
fn names_the_tag(rest: &str) -> bool {
    let tag = rest.chars().take_while(|letter| !OPENERS.contains(letter) && *letter != '>');
    let mut tag = tag
        .skip_while(|letter| !letter.is_alphanumeric())
        .filter(|letter| letter.is_ascii() || letter.is_alphanumeric());
    TAG.chars().all(|wanted| tag.next().is_some_and(|letter| letter.eq_ignore_ascii_case(&wanted)))
        && tag.next().is_none_or(|letter| !letter.is_alphanumeric())
}
