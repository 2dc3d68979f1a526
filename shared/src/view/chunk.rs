//! Cuts a long text between nodes, and tells where in the page each piece lies.

use super::lines::part_word;
use super::writer::{Line, escaped};
use crate::page::text::shortened;
use crate::page::{Node, Role, subtree_end, words_of};
use crate::{Result, fail};

pub const SMALLEST_CHUNK: usize = 200;
/// Of a chunk's size, this share at most goes to its path.
const PATH_SHARE: usize = 5;
const LONGEST_PATH: usize = 160;
/// Room for `‹chunk 1000 of 1000› ` and a line end.
const LABEL_LENGTH: usize = 28;

pub struct Chunk {
    pub text: String,
    pub count: usize,
}

/// Chunk `number`, from 1, of at most `max_chars` characters; 0 is no limit.
pub fn chunk(nodes: &[Node], lines: &[Line], max_chars: usize, number: usize) -> Result<Chunk> {
    if (1..SMALLEST_CHUNK).contains(&max_chars) {
        fail!(InvalidArguments, "max_chars must be 0 or at least {SMALLEST_CHUNK}");
    }
    let whole = lines.iter().map(|line| &*line.text).collect::<Vec<_>>().join("\n");
    let path_length = (max_chars / PATH_SHARE).min(LONGEST_PATH);
    let mut chunks: Vec<(usize, Vec<&str>)> = Vec::new();
    if max_chars != 0 && whole.chars().count() > max_chars {
        let room = max_chars - path_length - LABEL_LENGTH;
        let mut used = room;
        for (node, piece) in lines.iter().flat_map(|line| pieces(&line.text, room - 1).map(|piece| (line.node, piece)))
        {
            let length = piece.chars().count() + 1;
            match chunks.last_mut() {
                Some((_, open)) if used + length <= room => open.push(piece),
                _ => {
                    chunks.push((node, vec![piece]));
                    used = 0;
                }
            }
            used += length;
        }
    }
    let count = chunks.len().max(1);
    if !(1..=count).contains(&number) {
        fail!(InvalidArguments, "there is no chunk {number}: the text has {count}");
    }
    let text = chunks.get(number - 1).map_or(whole, |(node, pieces)| {
        let label = format!("‹chunk {number} of {count}› {}", shortened(&path(nodes, *node), path_length));
        format!("{}\n{}", label.trim_end(), pieces.join("\n"))
    });
    Ok(Chunk { text, count })
}

/// A line in pieces that fit, cut at a space outside any control where there is one.
fn pieces(line: &str, room: usize) -> impl Iterator<Item = &str> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        let text = rest?;
        let Some((limit, _)) = text.char_indices().nth(room) else { return rest.take() };
        let head = &text[..limit];
        let outside = head.rfind('[').filter(|open| *open > 0 && !head[*open..].contains("] ")).unwrap_or(limit);
        let in_ref = head.rfind('@').filter(|at| *at > 0 && limit - at < 12);
        let cut = head[..outside].rfind(' ').or(head.rfind(' ')).map(|space| space + 1).or(in_ref).unwrap_or(limit);
        rest = Some(&text[cut..]);
        Some(&text[..cut])
    })
}

/// The parts that hold a node and the headings over it, outermost first.
pub fn path(nodes: &[Node], index: usize) -> String {
    let Some(node) = nodes.get(index) else { return String::new() };
    let (mut depth, mut level) = (node.depth, if node.role == Role::Heading { node.level } else { u8::MAX });
    let mut steps = Vec::new();
    for (place, earlier) in nodes[..index].iter().enumerate().rev() {
        if earlier.role == Role::Heading && earlier.level < level {
            level = earlier.level;
            steps.push(shortened(&words_of(&nodes[place + 1..subtree_end(nodes, place)]), 50));
        }
        if earlier.depth < depth {
            depth = earlier.depth;
            let word = part_word(earlier.role).or(earlier.role.is_table().then_some("table"));
            steps.extend(word.map(|word| format!("{word} {}", shortened(&earlier.name, 40)).trim_end().to_owned()));
            // Headings further back belong to other parts.
            if matches!(earlier.role, Role::Main | Role::Navigation | Role::Complementary | Role::ContentInfo)
                || earlier.role.is_dialog()
            {
                level = 0;
            }
        }
    }
    steps.reverse();
    escaped(&steps.join(" > "))
}
