//! Collects lines, and keeps page text from passing for a ref, a control or structure.

use crate::page::Role;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    pub text: String,
    /// The index of its first node.
    pub node: usize,
}

#[derive(Default)]
pub struct Writer {
    pub lines: Vec<Line>,
    pub current: String,
    /// Starts the next line that has any content, as a list's dash does.
    pub prefix: String,
    /// The node being written.
    pub node: usize,
    /// Line ends become spaces.
    pub one_line: bool,
    first_node: usize,
    spaced: bool,
    after_ref: bool,
    after_bracket: bool,
}

impl Writer {
    pub fn end_line(&mut self) {
        if self.one_line {
            return self.space();
        }
        let length = self.current.trim_end().len();
        if length > 0 {
            self.lines.push(Line { text: self.current[..length].to_owned(), node: self.first_node });
        }
        self.current.clear();
        (self.spaced, self.after_ref, self.after_bracket) = (false, false, false);
    }

    pub fn space(&mut self) {
        self.spaced = true;
    }

    /// Whether a word written now would stand apart from what precedes it.
    pub fn is_at_word_start(&self) -> bool {
        self.spaced || !self.current.ends_with(|last: char| !last.is_ascii_punctuation() && last != ' ' || last == '@')
    }

    /// Our own syntax.
    pub fn markup(&mut self, text: &str) {
        let would_join_ref = self.after_ref && text.starts_with(char::is_alphanumeric);
        if self.current.is_empty() {
            self.first_node = self.node;
            self.current.push_str(&std::mem::take(&mut self.prefix));
        } else if (self.spaced || would_join_ref) && !self.current.ends_with(' ') {
            self.current.push(' ');
        }
        (self.spaced, self.after_ref, self.after_bracket) = (false, false, false);
        self.current.push_str(text);
    }

    /// A model pays one token for `][`, or for `]` and a line end, so the ref stands inside and no space between.
    pub fn control(&mut self, text: &str, id: u32, is_bracketed: bool) {
        self.spaced &= !(is_bracketed && self.after_bracket && self.current.ends_with(']'));
        self.markup(&match id {
            0 => format!("[{text}]"),
            _ if is_bracketed => format!("[{text} @e{id}]"),
            _ => format!("{text}@e{id}"),
        });
        (self.after_ref, self.after_bracket) = (id != 0, is_bracketed);
    }

    /// A page's words, on one line.
    pub fn text(&mut self, text: &str) {
        let starts_line = self.current.is_empty();
        self.after_ref &= text.starts_with(char::is_alphanumeric);
        self.spaced |= self.after_ref;
        self.markup("");
        if starts_line && looks_like_structure(text) {
            self.current.push('\\');
        }
        push_escaped(&mut self.current, text);
    }
}

/// The words that open a control or a part of the page.
pub fn is_keyword(word: &str) -> bool {
    matches!(word, "select" | "nav" | "header" | "footer" | "aside" | "frame" | "pane" | "clickable" | "img")
        || word.parse::<Role>().is_ok_and(|role| role.is_control() || role.is_dialog() || role == Role::Main)
}

fn first_word(text: &str) -> &str {
    &text[..text.find(|letter: char| !letter.is_ascii_lowercase()).unwrap_or(text.len())]
}

fn looks_like_structure(text: &str) -> bool {
    let tag = text.strip_prefix('<').map(|rest| first_word(rest.trim_start_matches('/')));
    text.starts_with('#') && text.trim_start_matches('#').starts_with(' ')
        || tag.is_some_and(|tag| is_keyword(tag) || tag.parse::<Role>().is_ok())
}

pub fn starts_with_keyword(text: &str) -> bool {
    let word = first_word(text);
    is_keyword(word) && text[word.len()..].starts_with([' ', ']', ','])
}

pub fn push_escaped(buffer: &mut String, text: &str) {
    if buffer.ends_with('‹') {
        buffer.push(' ');
    }
    let may_forge =
        buffer.ends_with('@') || buffer.ends_with("@e") || text.bytes().any(|byte| matches!(byte, b'@' | b'[' | b'\n'));
    if !may_forge {
        return buffer.push_str(text);
    }
    for (index, character) in text.char_indices() {
        match character {
            '0'..='9' if buffer.ends_with("@e") => buffer.insert(buffer.len() - 1, '\\'),
            '[' if starts_with_keyword(&text[index + 1..]) => buffer.push('\\'),
            '\n' => {
                buffer.push_str("\\n");
                continue;
            }
            _ => {}
        }
        buffer.push(character);
    }
}

/// Page text made fit to stand on one line among refs and the host's words.
pub fn escaped(text: &str) -> String {
    let mut buffer = String::new();
    push_escaped(&mut buffer, text);
    buffer
}

/// Undoes [`escaped`], for text that leaves as data. A page's own `@\e1` also loses its backslash.
pub fn unescaped(text: &str) -> String {
    let is_escape = |at: usize| {
        let rest = &text[at + 1..];
        let is_ref = rest.strip_prefix('e').is_some_and(|rest| rest.starts_with(|digit: char| digit.is_ascii_digit()));
        is_ref && text[..at].ends_with('@') || rest.strip_prefix('[').is_some_and(starts_with_keyword)
    };
    text.char_indices().filter(|(at, letter)| *letter != '\\' || !is_escape(*at)).map(|(_, letter)| letter).collect()
}

/// The refs in rendered text. Page text holds none, since it is escaped.
pub fn refs_in(text: &str) -> impl Iterator<Item = u32> {
    let number =
        |rest: &str| rest[..rest.find(|digit: char| !digit.is_ascii_digit()).unwrap_or(rest.len())].parse().ok();
    text.split("@e").skip(1).filter_map(number)
}
