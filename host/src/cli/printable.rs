//! Keeps the words of pages and agents from steering the operator's terminal.

/// One line, with escapes in place of whatever would move the cursor or reorder the text.
pub fn printable(text: &str) -> String {
    let steers =
        |letter: char| letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|letter| if steers(letter) { letter.escape_default().to_string() } else { letter.into() })
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_steers_is_escaped() {
        assert_eq!(super::printable("Zahlen “é”\n\x1b[2J\u{202e}"), "Zahlen “é”\\n\\u{1b}[2J\\u{202e}");
    }
}
