//! Decides which elements an agent can act on: controls, and whatever else a person could click.

use super::Role;
use super::document::Document;
use super::semantics::{input_type, is_field};
use super::sight::Sight;

/// A listener on more than this serves the elements inside, as a framework's root does.
const LARGEST_LISTENER: usize = 60;
const LARGEST_VEIL: usize = 25;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Use {
    #[default]
    None,
    Control,
    Clickable,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub own: Use,
    /// Something below it is usable too.
    pub holds_usable: bool,
    /// For a label: the control that says its words, and whether the label must stand in for it.
    pub label_of: Option<(usize, bool)>,
}

#[derive(Clone, Copy, Default)]
struct Below {
    usable: bool,
    /// Visible text outside of anything usable.
    free_text: bool,
    /// A button that is laid out but not shown, as those of a row are until it is hovered.
    veiled: bool,
}

pub fn usages(document: &Document) -> Vec<Usage> {
    let dom = &document.dom;
    let mut usages = vec![Usage::default(); dom.items.len()];
    for (label, control) in dom.labels() {
        let can_stand_in = matches!(&*input_type(dom, control), "checkbox" | "radio" | "file");
        if is_within_reach(document, control) {
            usages[label].label_of = Some((control, false));
        } else if can_stand_in && document.is_seen(label) {
            usages[label].label_of = Some((control, true));
        }
    }
    if !dom.items.is_empty() {
        visit(document, &mut usages, 0, "auto", false);
    }
    usages
}

/// Pages hide real inputs behind drawn ones, and let the pointer or a label through to them.
fn is_within_reach(document: &Document, place: usize) -> bool {
    let item = &document.dom.items[place];
    let is_behind_a_drawn_one = || {
        let is_drawn_over = match item.tag {
            "input" => document.sights.of(place) == Sight::Faint || !document.role(place).takes_text(),
            "select" | "textarea" => document.sights.of(place) == Sight::Faint,
            _ => false,
        };
        is_drawn_over && item.parent.is_some_and(|parent| document.is_seen(parent))
    };
    match document.sights.of(place) {
        Sight::Seen => true,
        Sight::Hidden => false,
        Sight::Away | Sight::Faint => is_behind_a_drawn_one(),
    }
}

fn visit(document: &Document, usages: &mut [Usage], place: usize, outer_cursor: &str, in_control: bool) -> Below {
    let dom = &document.dom;
    let (item, role) = (&dom.items[place], document.role(place));
    if item.is_text() {
        return Below { free_text: document.is_seen(place) && !item.text.trim_ascii().is_empty(), ..Below::default() };
    }
    let is_field = is_field(dom, place);
    let is_control = (role.is_control() || is_field) && is_within_reach(document, place);
    let cursor = dom.fact(place, ":cursor").unwrap_or("auto");
    let is_veiled = role == Role::Button && (document.sights.of(place) == Sight::Faint || dom.has(place, ":invisible"));
    let mut below = Below { veiled: is_veiled && !is_control, ..Below::default() };
    if !is_field {
        // The parts of a list or tree may be clickable themselves; those of a button are only its face.
        let has_face = is_control && !matches!(role, Role::Listbox | Role::Combobox | Role::TreeItem);
        for child in dom.children(place) {
            let of_child = visit(document, usages, child, cursor, in_control || has_face);
            below.usable |= of_child.usable;
            below.free_text |= of_child.free_text;
            // A whole hidden menu or dialog is not waiting for a pointer.
            below.veiled |=
                of_child.veiled && (dom.items[child].end - child <= LARGEST_VEIL || document.is_seen(child));
        }
    }
    let usage = &mut usages[place];
    usage.holds_usable = below.usable;
    usage.own = if is_control {
        Use::Control
    } else if !in_control && usage.label_of.is_none() && is_clickable(document, place, cursor != outer_cursor, below) {
        Use::Clickable
    } else {
        Use::None
    };
    match usage.own {
        Use::None if usage.label_of.is_some() => Below { usable: true, ..Below::default() },
        // So that no clickable wrapper takes a frame for a part of its face.
        Use::None => Below { usable: below.usable || role == Role::Frame && document.is_seen(place), ..below },
        _ => Below { usable: true, ..Below::default() },
    }
}

fn is_clickable(document: &Document, place: usize, has_own_cursor: bool, below: Below) -> bool {
    let dom = &document.dom;
    let item = &dom.items[place];
    let serves_children = |outer: usize| dom.is(outer, ":listens", "children");
    let is_served = item.parent.is_some_and(serves_children);
    let is_item = matches!(item.tag, "li" | "tr");
    let awaits_hover = below.veiled && below.free_text;
    if dom.facts(place).is_empty() && !is_item && !is_served && !awaits_hover || !document.is_seen(place) {
        return false;
    }
    if matches!(item.tag, "html" | "body" | "iframe") {
        return false;
    }
    if dom.has(place, ":drops") || dom.is(place, "draggable", "true") {
        return true;
    }
    if below.usable && !below.free_text {
        return false;
    }
    let invites = matches!(dom.get(place, ":cursor"), "pointer" | "grab" | "move" | "zoom-in" | "zoom-out")
        || dom.get(place, ":cursor").ends_with("-resize");
    if has_own_cursor && invites || matches!(item.tag, "canvas" | "video" | "audio") {
        return true;
    }
    if item.end - place > LARGEST_LISTENER || dom.has(place, ":partial") {
        return false;
    }
    // Code blocks listen only to show their own buttons.
    if dom.children(place).chain([place]).any(|part| dom.items[part].tag == "pre") {
        return false;
    }
    let is_collection = |outer: usize| matches!(dom.items[outer].tag, "ul" | "ol" | "table" | "tbody");
    if dom.has(place, ":listens") {
        return !is_collection(place) && !document.role(place).is_dialog() && document.role(place) != Role::Form;
    }
    let is_delegated =
        || dom.ancestors(place).take_while(|outer| is_collection(*outer)).any(|outer| dom.has(outer, ":listens"));
    let is_tab_stop = || {
        dom.get(place, "tabindex").parse().is_ok_and(|order: i32| order >= 0)
            && matches!(
                document.role(place),
                Role::Generic | Role::ListItem | Role::Image | Role::Row | Role::Cell | Role::GridCell
            )
    };
    !below.usable && (awaits_hover || is_served || is_item && is_delegated() || is_tab_stop())
}
