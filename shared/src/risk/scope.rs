//! Chooses the nodes that speak about a control: its own dialog, form, row or section, not the whole page.

use std::ops::Range;

use crate::page::{Node, Role, Scene, States, subtree_end};

/// How many nodes on either side of the target are read.
const REACH: usize = 150;

#[derive(Clone)]
pub struct Scope {
    /// Indices of nodes, in order.
    pub nodes: Vec<usize>,
    pub is_dialog: bool,
}

/// The indices of the nodes that contain the target, innermost first.
pub fn ancestors(scene: &Scene) -> impl Iterator<Item = usize> {
    let mut depth = scene.node().depth;
    (0..scene.index).rev().filter(move |&at| {
        let contains = scene.nodes[at].depth < depth;
        depth = depth.min(scene.nodes[at].depth);
        contains
    })
}

/// The smallest part that has a subject of its own: a dialog, a field with its button, or whatever has a heading.
pub fn near(scene: &Scene) -> Scope {
    let nodes = &scene.nodes;
    let own_form = (scene.node().role == Role::Form).then_some(scene.index);
    let containers: Vec<usize> = own_form.into_iter().chain(ancestors(scene)).collect();
    let form = containers.iter().find(|&&at| nodes[at].role == Role::Form).map(|&at| at..subtree_end(nodes, at));
    let dialog = containers.iter().find(|&&at| is_dialog(nodes, at)).map(|&at| at..subtree_end(nodes, at));
    let heading = heading_above(scene, &containers);
    let titled = containers.iter().find(|&&at| heading.is_some_and(|heading| at < heading));
    let outer = titled.map_or(0..nodes.len(), |&at| at..subtree_end(nodes, at));
    if let Some(pair) = containers.first().map(|&at| at..subtree_end(nodes, at)).filter(|pair| is_aside(scene, pair)) {
        return within(scene, pair, false);
    }
    if let Some(dialog) = dialog {
        return within(scene, dialog, true);
    }
    let next_heading = (scene.index + 1..outer.end).find(|&at| nodes[at].role == Role::Heading);
    let section = heading.unwrap_or(outer.start)..next_heading.unwrap_or(outer.end);
    let form = form.unwrap_or(section.clone());
    within(scene, section.start.min(form.start)..section.end.max(form.end), false)
}

/// Everything around the target that is not some other control's.
pub fn wide(scene: &Scene) -> Scope {
    let mut scope = within(scene, 0..scene.nodes.len(), false);
    let is_rival = |&at: &usize| {
        let node = &scene.nodes[at];
        node.role == Role::Button && !super::label::Label::read(&node.name).is_harmless()
    };
    let sections = scope.nodes.chunk_by(|_, &next| scene.nodes[next].role != Role::Heading);
    let unclaimed = sections.filter(|section| section.contains(&scene.index) || !section.iter().any(is_rival));
    scope.nodes = unclaimed.flatten().copied().collect();
    scope
}

/// The last heading before the target that does not belong to a neighbouring form, card or menu.
fn heading_above(scene: &Scene, containers: &[usize]) -> Option<usize> {
    let end =
        if containers.first() == Some(&scene.index) { subtree_end(&scene.nodes, scene.index) } else { scene.index };
    within(scene, 0..end, false).nodes.into_iter().rfind(|&at| scene.nodes[at].role == Role::Heading)
}

fn is_dialog(nodes: &[Node], at: usize) -> bool {
    // A bar that floats with only a sum and a button is part of the page behind it.
    let has_prose = || nodes[at..subtree_end(nodes, at)].iter().filter(|node| node.role == Role::Text).count() > 1;
    nodes[at].role.is_dialog() || nodes[at].states.contains(States::FLOATING) && has_prose()
}

/// A button paired with one field for something on the side, such as a coupon or a search.
fn is_aside(scene: &Scene, range: &Range<usize>) -> bool {
    let inside = &scene.nodes[range.clone()];
    let mut fields = inside.iter().filter(|node| node.role.takes_text());
    let (Some(field), None) = (fields.next(), fields.next()) else { return false };
    let words = super::reading::kinds(&field.name) | super::reading::kinds(&field.hint);
    inside.len() <= 6 && !inside[0].role.is_dialog() && words.contains(crate::words::Kind::TRIVIAL)
}

fn within(scene: &Scene, range: Range<usize>, is_dialog: bool) -> Scope {
    let mut nodes = Vec::new();
    let mut at = range.start;
    while at < range.end {
        match foreign_until(scene, at) {
            Some(end) => at = end,
            None => {
                nodes.push(at);
                at += 1;
            }
        }
    }
    // The top is kept too, for its title.
    let place = nodes.partition_point(|&at| at < scene.index);
    nodes.truncate(place + REACH);
    nodes.drain(place.min(8)..place.saturating_sub(REACH).max(place.min(8)));
    Scope { nodes, is_dialog }
}

/// The end of the node's subtree, if that is about something else than the target.
fn foreign_until(scene: &Scene, at: usize) -> Option<usize> {
    let only_with_buttons = match scene.nodes[at].role {
        Role::Navigation | Role::ContentInfo | Role::Search | Role::Log | Role::Feed => false,
        Role::Menu | Role::MenuBar | Role::TabList | Role::Dialog | Role::AlertDialog => false,
        Role::Form | Role::Region | Role::Article | Role::Complementary | Role::Row | Role::ListItem => true,
        _ => return None,
    };
    let end = subtree_end(&scene.nodes, at);
    let is_foreign = !(at..end).contains(&scene.index)
        && (!only_with_buttons || scene.nodes[at..end].iter().any(|node| node.role == Role::Button));
    is_foreign.then_some(end)
}
