//! An outline as Markdown. It starts from the outline, not the HTML, so that it leaves out what a person cannot see.

use super::filter::retain;
use super::lines::{children, roots};
use super::writer::{Line, escaped};
use crate::page::{Node, Role, States, subtree_end};

/// The main landmark, or the only article, or else the page without its navigation and margins.
pub fn main_content(nodes: Vec<Node>) -> Vec<Node> {
    let only = |role| {
        let mut found = (0..nodes.len()).filter(|index| nodes[*index].role == role);
        found.next().filter(|_| found.next().is_none())
    };
    let length = |range: std::ops::Range<usize>| nodes[range].iter().map(|node| node.name.len()).sum::<usize>();
    let is_most = |article: &usize| 2 * length(*article..subtree_end(&nodes, *article)) > length(0..nodes.len());
    let main = only(Role::Main)
        .or(only(Role::Article).filter(is_most))
        .map_or(0..nodes.len(), |main| main..subtree_end(&nodes, main));
    let mut margin_end = 0;
    let keep = (0..nodes.len()).map(|index| {
        if matches!(
            nodes[index].role,
            Role::Navigation | Role::Banner | Role::ContentInfo | Role::Complementary | Role::Search
        ) {
            margin_end = margin_end.max(subtree_end(&nodes, index));
        }
        main.contains(&index) && index >= margin_end
    });
    let keep: Vec<bool> = keep.collect();
    if keep.contains(&true) { retain(nodes, &keep) } else { nodes }
}

/// Joins text that emphasis has split, as a plain outline has it.
pub fn without_styles(nodes: &[Node]) -> Vec<Node> {
    let is_style =
        |node: &Node| matches!(node.role, Role::Strong | Role::Emphasis | Role::Code) && !node.has(States::CHOSEN);
    let keep: Vec<bool> = nodes.iter().map(|node| !is_style(node)).collect();
    let mut joined: Vec<Node> = Vec::new();
    for node in retain(nodes.to_vec(), &keep) {
        match joined.last_mut() {
            Some(last)
                if (last.role, node.role) == (Role::Text, Role::Text)
                    && last.depth == node.depth
                    && !node.has(States::NEW_LINE) =>
            {
                last.name.push_str(if node.has(States::SPACED) { " " } else { "" });
                last.name.push_str(&node.name);
            }
            _ => joined.push(node),
        }
    }
    joined
}

pub fn markdown(nodes: &[Node]) -> Vec<Line> {
    let blocks = blocks(nodes, roots(nodes));
    let mut lines = Vec::new();
    for (node, block) in blocks {
        if !lines.is_empty() {
            lines.push(Line { text: String::new(), node });
        }
        lines.extend(block.split('\n').map(|text| Line { text: text.to_owned(), node }));
    }
    lines
}

/// Each block with its first node.
fn blocks(nodes: &[Node], indices: impl Iterator<Item = usize>) -> Vec<(usize, String)> {
    let mut done: Vec<(usize, String)> = Vec::new();
    let mut is_open = false;
    let indices: Vec<usize> = indices.collect();
    let mut rest = &indices[..];
    while !rest.is_empty() {
        let (language, from_here) = code_banner(nodes, rest).unwrap_or(("", rest));
        let (index, node) = (from_here[0], &nodes[from_here[0]]);
        rest = &from_here[1..];
        let inner = || blocks(nodes, children(nodes, index));
        let is_named = node.role.is_control() || node.role == Role::Generic && !node.name.is_empty();
        let is_phrase = is_named && subtree_end(nodes, index) == index + 1
            || matches!(
                node.role,
                Role::Text | Role::Strong | Role::Emphasis | Role::Code | Role::Deletion | Role::Image | Role::Combobox
            );
        let block = match node.role {
            _ if is_phrase => {
                let text = phrase(nodes, index);
                match done.last_mut() {
                    _ if text.is_empty() => continue,
                    Some((_, open)) if is_open && (!node.has(States::NEW_LINE) || node.has(States::SAME_BLOCK)) => {
                        open.push_str(if node.has(States::NEW_LINE) {
                            "\n"
                        } else if node.has(States::SPACED) {
                            " "
                        } else {
                            ""
                        });
                        open.push_str(&text);
                    }
                    _ => done.push((index, text)),
                }
                is_open = true;
                continue;
            }
            Role::Heading => format!("{} {}", "#".repeat(node.level.into()), phrases(nodes, index)),
            Role::Separator => "---".to_owned(),
            Role::Pre => {
                let language = if node.hint.is_empty() { language } else { &node.hint };
                code_block(language, &nodes[index + 1..subtree_end(nodes, index)])
            }
            Role::Blockquote => format!("> {}", joined(inner(), "\n\n").replace('\n', "\n> ")),
            Role::List => list(nodes, index),
            role if role.is_table()
                && !nodes[index + 1..subtree_end(nodes, index)].iter().any(|inner| inner.role.is_table()) =>
            {
                table(nodes, index)
            }
            _ => {
                done.extend((is_named && !node.name.is_empty()).then(|| (index, escaped(&node.name))));
                done.extend(inner());
                String::new()
            }
        };
        done.extend((!block.is_empty()).then_some((index, block)));
        is_open = false;
    }
    done
}

/// A bar over a code block, such as "python [Copy] [Download]": its language, and the siblings from the block on.
fn code_banner<'n, 's>(nodes: &'n [Node], siblings: &'s [usize]) -> Option<(&'n str, &'s [usize])> {
    let first = &nodes[siblings[0]];
    let is_language = first.role == Role::Text
        && first.has(States::NEW_LINE)
        && first.name.len() <= 20
        && first.name.chars().all(|letter| letter.is_ascii_alphanumeric() || "+#-".contains(letter));
    let is_button = |index: &&usize| {
        let node = &nodes[**index];
        node.role == Role::Button || node.role == Role::Generic && node.id != 0 && !node.has(States::SCROLLABLE)
    };
    let bar = &siblings[usize::from(is_language)..];
    let buttons = bar.iter().take(5).take_while(is_button).count();
    let is_code = nodes[*bar.get(buttons)?].role == Role::Pre;
    (buttons > 0 && is_code).then(|| (if is_language { &*first.name } else { "" }, &bar[buttons..]))
}

fn joined(blocks: Vec<(usize, String)>, between: &str) -> String {
    blocks.into_iter().map(|block| block.1).collect::<Vec<_>>().join(between)
}

fn phrases(nodes: &[Node], parent: usize) -> String {
    let mut text = String::new();
    for child in children(nodes, parent) {
        if nodes[child].has(States::NEW_LINE | States::SPACED) && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(&phrase(nodes, child));
    }
    text
}

fn phrase(nodes: &[Node], index: usize) -> String {
    let node = &nodes[index];
    let name = escaped(&node.name);
    let between = |mark: &str| format!("{mark}{}{mark}", phrases(nodes, index));
    match node.role {
        Role::Strong => between("**"),
        Role::Emphasis => between("*"),
        Role::Deletion => between("~~"),
        Role::Code => match phrases(nodes, index) {
            code if code.contains('`') => format!("`` {code} ``"),
            code => format!("`{code}`"),
        },
        Role::Image if !node.url.is_empty() => format!("![{name}]({})", escaped(&node.url)),
        Role::Image if !name.is_empty() => format!("![{name}]"),
        Role::Link if !node.url.is_empty() => format!("[{name}]({})", escaped(&node.url)),
        role if role.is_checkable() => format!("[{}] {name}", if node.has(States::CHECKED) { 'x' } else { ' ' }),
        _ if !node.value.is_empty() && name.is_empty() => escaped(&node.value),
        _ if !node.value.is_empty() => format!("{name}: {}", escaped(&node.value)),
        _ if name.is_empty() => phrases(nodes, index),
        Role::Generic => [name, phrases(nodes, index)].join(" ").trim_end().to_owned(),
        _ => name,
    }
}

fn code_block(language: &str, content: &[Node]) -> String {
    let code: String = content.iter().filter(|node| node.role != Role::Button).map(|node| &*node.name).collect();
    let longest_run = code.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    let code: Vec<String> = code.trim_matches('\n').split('\n').map(escaped).collect();
    format!("{fence}{language}\n{}\n{fence}", code.join("\n"))
}

fn list(nodes: &[Node], index: usize) -> String {
    let item = |(number, item): (u64, usize)| {
        let marker = if nodes[index].has(States::ORDERED) { format!("{number}. ") } else { "- ".to_owned() };
        let mut content = String::new();
        for (first, block) in blocks(nodes, std::iter::once(item)) {
            let gap = if matches!(nodes[first].role, Role::List | Role::Pre) { "\n" } else { "\n\n" };
            content.extend([if content.is_empty() { "" } else { gap }, &block]);
        }
        let indented = |line: &str| if line.is_empty() { String::new() } else { " ".repeat(marker.len()) + line };
        marker.clone() + content.split('\n').map(indented).collect::<Vec<_>>().join("\n").trim_start()
    };
    let start: u32 = nodes[index].hint.parse().unwrap_or(1);
    (start.into()..).zip(children(nodes, index)).map(item).collect::<Vec<_>>().join("\n")
}

fn table(nodes: &[Node], index: usize) -> String {
    let cells = |row| children(nodes, row).map(|cell| phrase(nodes, cell).replace('|', "\\|")).collect::<Vec<_>>();
    let mut rows: Vec<Vec<String>> =
        (index..subtree_end(nodes, index)).filter(|row| nodes[*row].role == Role::Row).map(cells).collect();
    let Some(width) = rows.iter().map(Vec::len).max() else {
        return joined(blocks(nodes, children(nodes, index)), "\n\n");
    };
    rows[0].resize(width, String::new());
    rows.insert(1, vec!["---".to_owned(); width]);
    let caption = joined(blocks(nodes, children(nodes, index).filter(|child| nodes[*child].role == Role::Text)), "\n");
    let rows: Vec<String> = rows.iter().map(|row| format!("| {} |", row.join(" | "))).collect();
    format!("{caption}\n\n{}", rows.join("\n")).trim_start().to_owned()
}
