//! The snapshot as a JSON tree.

use serde_json::{Map, Value};

use super::lines::{children, roots, state_words};
use crate::page::{Node, Role, States, subtree_end, words_of};

pub fn tree(nodes: &[Node]) -> Value {
    Value::Array(branches(nodes, roots(nodes)))
}

fn branches(nodes: &[Node], indices: impl Iterator<Item = usize>) -> Vec<Value> {
    let mut branches = Vec::new();
    for index in indices {
        match &nodes[index] {
            Node { role: Role::Generic, id: 0, .. } => branches.extend(self::branches(nodes, children(nodes, index))),
            Node { role: Role::Text, name, .. } if name.trim().is_empty() => {}
            _ => branches.push(branch(nodes, index)),
        }
    }
    branches
}

fn branch(nodes: &[Node], index: usize) -> Value {
    let node = &nodes[index];
    let below = &nodes[index + 1..subtree_end(nodes, index)];
    let is_all_text = below.iter().all(|inner| inner.role == Role::Text);
    let is_pane = node.has(States::SCROLLABLE);
    let is_named_by_content = node.name.is_empty()
        && (node.role == Role::Heading
            || is_all_text && node.role.is_cell()
            || node.id != 0 && below.len() <= 20 && !node.role.is_control() && (is_all_text || !is_pane));
    let name = if is_named_by_content { words_of(below) } else { node.name.clone() };

    let mut branch = Map::new();
    branch.insert("role".into(), node.role.as_str().into());
    let reference = if node.id == 0 { String::new() } else { format!("@e{}", node.id) };
    for (key, text) in [
        ("name", name),
        ("value", node.value.clone()),
        ("description", node.hint.clone()),
        ("url", node.url.clone()),
        ("ref", reference),
    ] {
        if !text.is_empty() {
            branch.insert(key.into(), text.into());
        }
    }
    if node.role.is_checkable() {
        branch.insert("checked".into(), false.into());
    }
    branch.extend(state_words(node.states).map(|state| (state.to_owned(), true.into())));
    branch.extend((node.level != 0).then(|| ("level".to_owned(), node.level.into())));
    branch.extend(node.field.map(|_| ("secret".to_owned(), true.into())));
    if !(below.is_empty() || is_named_by_content && is_all_text) {
        branch.insert("children".into(), branches(nodes, children(nodes, index)).into());
    }
    branch.into()
}
