//! Gathers what is known about each field, and has it judged before any value is asked for.

use std::collections::BTreeMap;

use super::document::Document;
use super::semantics::{holds_value, input_type, is_editor};
use super::sight::Sight;
use super::text::{Spaces, push_clean};
use crate::secrets::{FieldFacts, FieldKind, classify_field};

const TEXT_BEFORE_CHARS: usize = 200;
/// A field this short, in a row of fields, is one box of a split code or number.
const BOX_LENGTH: u32 = 6;

pub fn sensitive_fields(document: &Document) -> BTreeMap<usize, FieldKind> {
    let dom = &document.dom;
    let is_field = |place: &usize| holds_value(dom, *place) || is_editor(dom, *place) || dom.has(*place, ":sealed");
    let mut rows: Vec<(String, Vec<usize>)> = Vec::new();
    let mut previous = 0;
    for field in (0..dom.items.len()).filter(is_field) {
        let before = text_between(document, previous, field);
        match rows.last_mut() {
            Some((_, row)) if !before.chars().any(char::is_alphanumeric) => row.push(field),
            _ => rows.push((before, vec![field])),
        }
        previous = dom.items[field].end;
    }

    let mut sensitive = BTreeMap::new();
    for (before, row) in &rows {
        let is_box = |field: usize| dom.get(field, "maxlength").parse().is_ok_and(|length: u32| length <= BOX_LENGTH);
        // Fields that each have a placeholder or name of their own share no label, however close they stand.
        let label = |field: usize| {
            let stem = dom.get(field, "name").trim_end_matches(|c: char| !c.is_alphabetic());
            (document.name(field), dom.get(field, "placeholder"), stem)
        };
        let is_split = row.len() > 1
            && row.windows(2).all(|pair| is_box(pair[0]) && is_box(pair[1]) || label(pair[0]) == label(pair[1]));
        let kinds: Vec<_> = (row.iter().enumerate())
            .map(|(nth, field)| {
                let before = if nth == 0 || is_split { before } else { "" };
                judge(document, *field, before, if is_split { row.len() } else { 1 })
            })
            .collect();
        let of_row = kinds.iter().flatten().next().copied().filter(|_| is_split);
        sensitive.extend(row.iter().zip(kinds).filter_map(|(field, kind)| Some((*field, kind.or(of_row)?))));
    }
    sensitive
}

fn judge(document: &Document, field: usize, text_before: &str, boxes_in_row: usize) -> Option<FieldKind> {
    let dom = &document.dom;
    let input_type = input_type(dom, field);
    let facts = FieldFacts {
        input_type: &input_type,
        multiline: dom.items[field].tag != "input",
        autocomplete: dom.get(field, "autocomplete"),
        name: dom.get(field, "name"),
        id: dom.get(field, "id"),
        placeholder: dom.get(field, "placeholder"),
        input_mode: dom.get(field, "inputmode"),
        max_length: dom.get(field, "maxlength").parse().ok(),
        label: &document.name(field),
        text_before,
        boxes_in_row,
        concealed: input_type == "password" || dom.has(field, ":concealed"),
    };
    classify_field(&facts).or_else(|| FieldKind::from_repr(dom.get(field, ":sealed").parse().ok()?))
}

fn text_between(document: &Document, start: usize, end: usize) -> String {
    let items = &document.dom.items;
    let is_words = |place: usize| items[place].is_text() && document.sights.of(place) <= Sight::Away;
    let mut length = 0;
    let first = (start..end).rev().find(|place| {
        length += if is_words(*place) { items[*place].text.trim().len() } else { 0 };
        length > 4 * TEXT_BEFORE_CHARS
    });
    let mut text = String::new();
    for place in first.unwrap_or(start)..end {
        if is_words(place) && !document.dom.ancestors(place).take(3).any(|outer| items[outer].tag == "select") {
            push_clean(&mut text, items[place].text, Spaces::Collapse);
        } else if !items[place].flows() {
            push_clean(&mut text, " ", Spaces::Collapse);
        }
    }
    let start = text.char_indices().nth_back(TEXT_BEFORE_CHARS - 1).map_or(0, |(start, _)| start);
    text[start..].trim().to_owned()
}
