//! Searches a masked outline.

use serde::Serialize;

use super::chunk::path;
use super::lines::lines;
use super::writer::refs_in;
use crate::page::text::shortened;
use crate::page::{Node, Role};

const LINE_LENGTH: usize = 240;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Match {
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    pub role: &'static str,
    pub name: String,
    pub matched_field: &'static str,
    pub path: String,
    /// The snapshot's line that it stands in.
    pub line: String,
}

/// The count of all matches, and the best `limit` of them: controls first, then whole phrases, then document order.
pub fn find(nodes: &[Node], query: &str, limit: usize) -> (usize, Vec<Match>) {
    let query = query.to_lowercase();
    let words: Vec<&str> = query.split_whitespace().collect();
    let has_all = |text: &str| words.iter().all(|word| text.contains(word));
    let lines = lines(nodes);
    let mut found = Vec::new();
    for (number, line) in lines.iter().enumerate() {
        let end = lines.get(number + 1).map_or(nodes.len(), |next| next.node).max(line.node + 1);
        let text = line.text.to_lowercase();
        let before = found.len();
        for (index, node) in nodes.iter().enumerate().take(end).skip(line.node).filter(|(_, node)| node.id != 0) {
            let name = node.name.to_lowercase();
            let own = format!("{} {name} {}", node.role.as_str(), node.hint.to_lowercase());
            let is_named = has_all(&own)
                && (words.iter().any(|word| !node.role.as_str().contains(word)) || node.role.as_str() == query);
            let field = if is_named { Some("name") } else { has_all(&node.value.to_lowercase()).then_some("value") };
            let field = field.filter(|_| refs_in(&line.text).any(|id| id == node.id));
            found.extend(field.map(|field| (if name == query { 0 } else { 1 }, index, number, field)));
        }
        if found.len() == before && has_all(&text) {
            found.push((if text.contains(query.trim()) { 2 } else { 3 }, line.node, number, "text"));
        }
    }
    found.sort_unstable();
    let describe = |(_, index, number, matched_field): &(u8, usize, usize, &'static str)| {
        let (node, line) = (&nodes[*index], &lines[*number].text);
        let is_text = *matched_field == "text";
        let reference = (!is_text).then(|| format!("@e{}", node.id));
        let line = excerpt(line, reference.as_deref().or(words.first().copied()).unwrap_or_default());
        Match {
            reference,
            role: if is_text { Role::Text } else { node.role }.as_str(),
            name: if is_text { line.clone() } else { shortened(&node.name, LINE_LENGTH) },
            matched_field,
            path: path(nodes, *index),
            line,
        }
    };
    (found.len(), found.iter().take(limit).map(describe).collect())
}

/// The words of a long line that stand around `needle`.
fn excerpt(line: &str, needle: &str) -> String {
    let words: Vec<&str> = line.split(' ').collect();
    if line.len() <= LINE_LENGTH {
        return line.to_owned();
    }
    let at = words.iter().position(|word| word.to_lowercase().contains(needle)).unwrap_or_default();
    let (start, end) = (at.saturating_sub(10), (at + 14).min(words.len()));
    let ellipsis = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("{}{}{}", ellipsis(start > 0), words[start..end].join(" "), ellipsis(end < words.len()))
}
