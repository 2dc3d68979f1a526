//! What the reader is told about a click: the nearest part of the page in reading order, with signs for the roles.

use super::reading::plain_letters;
use super::scope::Scope;
use crate::learnt::{Excerpt, Piece, cut};
use crate::page::{Node, Role, Scene, States, subtree_end};

/// In pieces, so that no one node crowds out the rest.
const LONGEST_TEXT: usize = 64;
const LONGEST_CONTROL: usize = 32;
/// In bytes. An agent may have typed it.
const LONGEST_VALUE: usize = 32;

/// Each piece's `at` is the index of its node.
pub fn of(scene: &Scene, near: &Scope, wide: &Scope) -> Excerpt {
    let mut shown = [&near.nodes[..], &wide.nodes, &[scene.index]].concat();
    shown.sort_unstable();
    shown.dedup();
    let mut control_end = 0;
    shown.retain(|&at| {
        let is_inside = at < control_end && at != scene.index;
        if matches!(scene.nodes[at].role, Role::Button | Role::Link | Role::Switch | Role::MenuItem) {
            control_end = control_end.max(subtree_end(&scene.nodes, at));
        }
        !is_inside
    });
    let is_title = |at: usize| scene.nodes[at.saturating_sub(1)..=at].iter().any(|node| node.role == Role::Heading);
    shown.sort_by_key(|&at| {
        let remoteness = if near.nodes.binary_search(&at).is_ok() { 1 } else { 3 };
        // What follows a control less often speaks of it.
        let steps = if at > scene.index { 2 * (at - scene.index) } else { scene.index - at };
        steps * remoteness * if is_title(at) { 1 } else { 6 }
    });
    let mut pieces = Vec::new();
    for at in shown {
        let (room, node) = (Excerpt::LONGEST - pieces.len(), &scene.nodes[at]);
        if room == 0 {
            break;
        }
        let text = if at == scene.index { target_text(scene) } else { text(node, &node.name) };
        let most = if node.role.is_control() && at != scene.index { LONGEST_CONTROL } else { LONGEST_TEXT };
        pieces.extend(cut(&plain_letters(&text)).into_iter().take(most.min(room)).map(|piece| Piece { at, ..piece }));
    }
    pieces.sort_by_key(|piece| piece.at);
    let [start, end] = [0, 1].map(|past| pieces.partition_point(|piece| piece.at < scene.index + past));
    Excerpt { pieces, subject: start..end }
}

fn target_text(scene: &Scene) -> String {
    let (node, target) = (scene.node(), &scene.target);
    let seen = if node.name.contains(target.text.trim()) { "" } else { &target.text };
    let label = format!("{} {seen} {}", node.name, node.hint);
    let role = if matches!(node.role, Role::Link | Role::Switch) { node.role } else { Role::Button };
    format!("{} {}", text(&Node { role, states: node.states, ..Node::default() }, &label), target.description)
}

fn text(node: &Node, name: &str) -> String {
    let tick = if node.has(States::CHECKED) { "x" } else { "" };
    let value = &node.value[..node.value.floor_char_boundary(LONGEST_VALUE)];
    match node.role {
        Role::Button | Role::MenuItem => format!("[{name}]"),
        Role::Link => format!("<{name}>"),
        Role::Switch => format!("{{{name} {}}}", if tick.is_empty() { "→ on" } else { "→ off" }),
        Role::Heading => "\n#".to_owned(),
        Role::Dialog | Role::AlertDialog => format!("dialog {name}"),
        Role::Row => "\n".to_owned(),
        role if role.is_cell() => "|".to_owned(),
        role if role.is_checkable() => format!("\n({tick}) {name}"),
        _ if node.field.is_some() => format!("\n{name} _*"),
        role if role.takes_text() => format!("\n{name} _ {}", if value.is_empty() { &node.hint } else { value }),
        _ if node.has(States::NEW_LINE) && !name.is_empty() => format!("\n{name}"),
        _ => name.to_owned(),
    }
}
