//! Makes page text safe to show: no control characters, nothing invisible, nothing in the host's voice.

/// Characters that draw nothing, or an icon that no model can read. The joiners stay, since scripts need them.
fn is_unseen(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
            | '\u{e000}'..='\u{f8ff}' | '\u{feff}' | '\u{e0000}'..)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Spaces {
    Collapse,
    /// As the accessible name has them: no-break spaces stay.
    CollapseAscii,
    Keep,
}

/// Appends page text. The host's words stand in `‹›`, so the page may not open one before a word.
pub fn push_clean(buffer: &mut String, text: &str, spaces: Spaces) {
    buffer.reserve(text.len());
    let mut last = buffer.chars().next_back().unwrap_or_default();
    for mut character in text.chars() {
        if !character.is_ascii_graphic() {
            let is_space = character.is_whitespace() && !(spaces == Spaces::CollapseAscii && character == '\u{a0}');
            if is_space {
                if spaces != Spaces::Keep && last == ' ' || spaces == Spaces::Keep && character == '\r' {
                    continue;
                }
                if spaces != Spaces::Keep || !matches!(character, '\n' | '\t') {
                    character = ' ';
                }
            } else if is_unseen(character) {
                continue;
            }
        }
        if last == '‹' && character != ' ' {
            buffer.pop();
            buffer.push('<');
        }
        buffer.push(character);
        last = character;
    }
}

pub fn clean(text: &str, spaces: Spaces) -> String {
    let mut buffer = String::new();
    push_clean(&mut buffer, text, spaces);
    if spaces == Spaces::Keep { buffer } else { trimmed(buffer) }
}

pub fn trimmed(text: String) -> String {
    let inner = text.trim();
    if inner.len() == text.len() { text } else { inner.to_owned() }
}

/// At most `limit` characters, with an ellipsis if that cut it.
pub fn shortened(text: &str, limit: usize) -> String {
    text.char_indices().nth(limit).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// FNV-1a; never 0.
pub fn hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> u32 {
    let bytes = parts.into_iter().flat_map(|part| part.bytes().chain([0]));
    bytes.fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)).max(1)
}
