//! Narrows an outline to what an agent asked for. Masks have been applied to the whole of it before.

use crate::page::text::shortened;
use crate::page::{Node, Role, States, subtree_end};

const CONTEXT_LENGTH: usize = 60;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Filter {
    pub interactive: bool,
    pub on_screen: bool,
    /// Only what is flagged [`States::CHOSEN`], with its content.
    pub chosen: bool,
    pub depth: Option<u16>,
}

/// Drops what lies behind a modal dialog, and the refs of anything else that is inert.
pub fn reachable(mut nodes: Vec<Node>) -> Vec<Node> {
    if !nodes.iter().any(|node| node.has(States::INERT)) {
        return nodes;
    }
    if nodes.iter().any(|node| node.has(States::MODAL) && !node.has(States::INERT)) {
        let keep: Vec<bool> = nodes.iter().map(|node| !node.has(States::INERT)).collect();
        return retain(nodes, &keep);
    }
    for node in nodes.iter_mut().filter(|node| node.has(States::INERT) && node.id != 0) {
        node.id = 0;
        node.states |= States::DISABLED;
    }
    nodes
}

impl Filter {
    pub fn apply(self, mut nodes: Vec<Node>) -> Vec<Node> {
        if self.chosen {
            let mut end = 0;
            let mut keep = Vec::with_capacity(nodes.len());
            for index in 0..nodes.len() {
                if index >= end && nodes[index].has(States::CHOSEN) {
                    end = subtree_end(&nodes, index);
                    nodes[index].states |= States::NEW_LINE;
                }
                keep.push(index < end);
            }
            nodes = retain(nodes, &keep);
        }
        if self.on_screen {
            let keep = nodes.iter().map(|node| !node.has(States::OFF_SCREEN)).collect();
            nodes = with_ancestors(nodes, keep);
        }
        if self.interactive {
            let keep = interactive(&mut nodes);
            nodes = with_ancestors(nodes, keep);
        }
        if let Some(depth) = self.depth {
            // Text belongs to the level of what holds it.
            let keep: Vec<bool> = nodes
                .iter()
                .map(|node| node.depth < depth + u16::from(node.role == Role::Text).min(u16::MAX - depth))
                .collect();
            nodes = retain(nodes, &keep);
        }
        nodes
    }
}

/// Controls, headings and alerts, and for a control that its name does not tell apart, the first words of its row.
fn interactive(nodes: &mut [Node]) -> Vec<bool> {
    let mut keep = vec![false; nodes.len()];
    let (mut whole_until, mut row_until, mut context) = (0, 0, None);
    for index in 0..nodes.len() {
        let node = &nodes[index];
        let has_options = node.role.is_control()
            && nodes.get(index + 1).is_some_and(|next| next.role == Role::Option && next.id == 0);
        if has_options || matches!(node.role, Role::Heading | Role::Alert) {
            whole_until = whole_until.max(subtree_end(nodes, index));
        }
        if matches!(node.role, Role::Row | Role::ListItem | Role::Article)
            || node.id != 0 && node.name.is_empty() && !node.role.is_control()
        {
            (row_until, context) = (subtree_end(nodes, index), None);
        }
        keep[index] |= index < whole_until || node.id != 0;
        let names_its_holder = index > 0 && nodes[index - 1].id != 0 && nodes[index - 1].depth < node.depth;
        let is_vague = node.id != 0
            && (node.row != 0 && node.role != Role::Link || node.name.is_empty() && node.role.is_control());
        if node.role == Role::Text && (context.is_none() || index >= row_until) {
            context = Some(index);
        }
        if let Some(text) = context.filter(|text| (is_vague || names_its_holder && *text == index) && !keep[*text]) {
            keep[text] = true;
            nodes[text].name = shortened(&nodes[text].name, CONTEXT_LENGTH);
        }
    }
    keep
}

fn with_ancestors(nodes: Vec<Node>, mut keep: Vec<bool>) -> Vec<Node> {
    let mut wanted_below = 0;
    for (node, keep) in nodes.iter().zip(&mut keep).rev() {
        *keep |= node.depth < wanted_below;
        if *keep {
            wanted_below = node.depth;
        }
    }
    retain(nodes, &keep)
}

/// Descendants of a dropped node move up, and its gap passes to the next node.
pub fn retain(nodes: Vec<Node>, keep: &[bool]) -> Vec<Node> {
    let mut open: Vec<(u16, bool)> = Vec::new();
    let (mut depth, mut gap) = (0, States::empty());
    let mut kept = Vec::new();
    for (mut node, keep) in nodes.into_iter().zip(keep) {
        while let Some((_, was_kept)) = open.pop_if(|(outer, _)| *outer >= node.depth) {
            depth -= u16::from(was_kept);
        }
        open.push((node.depth, *keep));
        if *keep {
            node.depth = depth;
            node.states |= std::mem::take(&mut gap);
            depth += 1;
            kept.push(node);
        } else {
            gap |= node.states & (States::NEW_LINE | States::SPACED);
            gap.set(States::SPACED, gap.contains(States::SPACED) || !node.name.is_empty());
        }
    }
    kept
}
