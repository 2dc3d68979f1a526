//! What tells a control from others, and from what it was a moment ago.

use super::distil::Distilled;
use super::document::Document;
use super::text::{Spaces, clean, hash, shortened};
use super::{Role, States};

/// A row with more items than this is a section, whose first words say little about one control in it.
const LARGEST_ROW: usize = 150;

/// Sets `says` and `row` on every usable node. Only in a scene does a control with a unique name get its row.
pub fn stamp(document: &Document, distilled: &mut Distilled, all_rows: bool) {
    let usable = distilled.nodes.iter_mut().zip(&distilled.places).filter(|(node, _)| node.id != 0);
    let mut usable: Vec<_> = usable.collect();
    for (node, place) in &mut usable {
        let is_field = node.role.takes_text() || node.has(States::SCROLLABLE);
        let shown = match () {
            () if is_field => String::new(),
            () if node.name.is_empty() => first_line(document, **place, None).unwrap_or_default(),
            () => node.hint.clone(),
        };
        node.says = hash([node.role.as_str(), &node.name, &shown]);
    }
    let mut said: Vec<u32> = usable.iter().map(|(node, _)| node.says).collect();
    said.sort_unstable();
    for (node, place) in usable {
        let first = said.partition_point(|says| *says < node.says);
        if all_rows || said.get(first + 1) == Some(&node.says) {
            node.row = row_text(document, *place).map_or(0, |text| hash([&*text]));
        }
    }
}

fn row_text(document: &Document, place: usize) -> Option<String> {
    let dom = &document.dom;
    let is_small = |outer: &usize| dom.items[*outer].end - outer <= LARGEST_ROW && !dom.has(*outer, ":partial");
    let around = || {
        dom.ancestors(place)
            .take(6)
            .take_while(is_small)
            .filter(|outer| !matches!(dom.items[*outer].tag, "body" | "html"))
    };
    match around().find(|outer| matches!(document.role(*outer), Role::Row | Role::ListItem | Role::Article)) {
        Some(row) => first_line(document, row, Some(place)),
        None => around().find_map(|outer| first_line(document, outer, Some(place))),
    }
}

/// The texts in `outer` up to the end of the first block that has a letter. Later ones are often counts and times.
fn first_line(document: &Document, outer: usize, without: Option<usize>) -> Option<String> {
    let dom = &document.dom;
    let (mut line, mut end, mut lettered) = (String::new(), dom.items[outer].end.min(outer + LARGEST_ROW), false);
    let mut place = outer + 1;
    while place < end {
        let (item, role) = (&dom.items[place], document.role(place));
        if Some(place) == without || role.is_control() && role != Role::Link || lettered && item.is_block() {
            end = if lettered { place } else { end };
            place = item.end;
            continue;
        }
        if item.is_text() && document.is_seen(place) {
            line.push_str(item.text.trim());
            if !lettered && item.text.chars().any(char::is_alphabetic) {
                lettered = true;
                end = dom
                    .ancestors(place)
                    .find(|block| dom.items[*block].is_block())
                    .map_or(end, |block| end.min(dom.items[block].end));
            }
        }
        place += 1;
    }
    (lettered || without.is_none() || document.role(outer) == Role::Row).then_some(line)
}

/// A short clue to what a nameless control is, from the attributes of it and its icon.
pub fn clue(tag: &str, attributes: &[(String, String)]) -> String {
    const ICON_PREFIXES: [&str; 8] = ["fa-", "icon-", "bi-", "mdi-", "glyphicon-", "ion-", "lucide-", "ui-icon-"];
    const STYLES: [&str; 8] = ["solid", "regular", "light", "brands", "fw", "lg", "sm", "2x"];
    let values = |wanted: &'static str| {
        attributes.iter().filter(move |(name, _)| name == wanted).map(|(_, value)| value.as_str())
    };
    let classes = || values("class").flat_map(str::split_ascii_whitespace);
    let icon = |class| {
        ICON_PREFIXES.iter().find_map(|prefix| str::strip_prefix(class, prefix)).filter(|icon| !STYLES.contains(icon))
    };
    let last_part = |address| str::split(address, '?').next()?.rsplit(['/', '#']).find(|part| !part.is_empty());
    let addresses = values("src")
        .chain(values("href"))
        .filter(|address| !address.starts_with("data:") && !address.starts_with("javascript:"));
    let found = (values("data-icon").next())
        .or_else(|| classes().find_map(icon))
        .or_else(|| values("name").chain(values("id")).next())
        .or_else(|| addresses.filter_map(last_part).find(|part| part.len() <= 24))
        .or_else(|| values("class").next().filter(|_| !matches!(tag, "input" | "select" | "textarea")));
    let found = found.unwrap_or_default();
    // Swatches and game pieces differ only in what is painted on them.
    let picture = values("picture").filter_map(last_part).find(|file| file.len() <= 24);
    let paint = match picture {
        Some(file) if file.split(['.', '-', '_']).next().is_some_and(|stem| found.contains(stem)) => None,
        picture => picture.or(values("colour").next()),
    };
    let clue = clean(&[paint.unwrap_or_default(), found].join(" "), Spaces::Collapse);
    match tag {
        "a" | "button" | "div" | "span" | "i" | "input" | "select" | "textarea" | "li" | "svg" | "img" => {
            shortened(&clue, 40)
        }
        _ => shortened([tag, &clue].join(" ").trim_end(), 40),
    }
}
