//! Accessible names and descriptions, by accname 1.2 (its step names are in the comments) and HTML-AAM.

use super::document::Document;
use super::semantics::{holds_value, input_type};
use super::sight::Sight;
use super::text::{Spaces, clean, push_clean, trimmed};
use super::{MASK, Role};

#[derive(Clone, Copy, Default)]
struct Walk {
    /// Below the element whose name is asked for.
    within: bool,
    labelled_by: bool,
    /// The referenced element is hidden itself, so all in it counts.
    hidden_counts: bool,
}

struct Namer<'d> {
    document: &'d Document<'d>,
    root: usize,
    /// Each referenced element speaks once.
    used: Vec<usize>,
    text: String,
    /// Departs from the spec: text that is hidden to fool a reader counts only where there is no other.
    worst_sight: Sight,
}

impl Document<'_> {
    pub fn name(&self, place: usize) -> String {
        let name = |worst_sight| {
            let mut namer = Namer::new(self, place, worst_sight);
            namer.element(place, Walk::default());
            trimmed(namer.text)
        };
        let seen = name(Sight::Away);
        if !seen.is_empty() {
            return seen;
        }
        // An icon button may shrink its word to nothing; a paragraph hidden so is no label.
        Some(name(Sight::Faint)).filter(|faint| faint.len() <= 40).unwrap_or_default()
    }

    /// What its content would name it, whatever its role.
    pub(super) fn name_of_content(&self, place: usize) -> String {
        let mut namer = Namer::new(self, place, Sight::Away);
        namer.content(place, Walk::default());
        trimmed(namer.text)
    }

    pub fn description(&self, place: usize) -> String {
        let mut namer = Namer::new(self, place, Sight::Away);
        if !namer.references(place, "described_by") && !namer.attribute(place, "aria-description") {
            namer.attribute(place, "title");
        }
        Some(trimmed(namer.text)).filter(|description| *description != self.name(place)).unwrap_or_default()
    }

    /// Whether the author named it, rather than its content.
    pub(super) fn has_own_label(&self, place: usize) -> bool {
        !self.dom.get(place, "aria-label").trim().is_empty() || self.dom.related(place, "labelled_by").next().is_some()
    }
}

impl<'d> Namer<'d> {
    fn new(document: &'d Document<'d>, root: usize, worst_sight: Sight) -> Self {
        Self { document, root, used: Vec::new(), text: String::new(), worst_sight }
    }

    fn push(&mut self, text: &str) {
        push_clean(&mut self.text, text, Spaces::CollapseAscii);
    }

    /// Runs one step, and tells whether it gave any words.
    fn tried(&mut self, step: impl FnOnce(&mut Self)) -> bool {
        let start = self.text.len();
        step(self);
        self.text.get(start..).is_none_or(|added| added.bytes().any(|byte| byte != b' '))
    }

    fn attribute(&mut self, place: usize, name: &str) -> bool {
        let value = self.document.dom.get(place, name);
        !value.trim_ascii().is_empty() && self.tried(|namer| namer.apart(|namer| namer.push(value)))
    }

    fn apart(&mut self, step: impl FnOnce(&mut Self)) {
        self.push(" ");
        step(self);
        self.push(" ");
    }

    fn is_hidden(&self, place: usize) -> bool {
        self.document.sights.of(place) == Sight::Hidden || self.document.dom.is(place, "aria-hidden", "true")
    }

    fn references(&mut self, place: usize, kind: &str) -> bool {
        let dom = &self.document.dom;
        self.tried(|namer| {
            for other in dom.related(place, kind) {
                let hidden_counts =
                    namer.is_hidden(other) || dom.ancestors(other).any(|outer| dom.is(outer, "aria-hidden", "true"));
                let walk = Walk { within: true, labelled_by: kind != "label", hidden_counts };
                if kind != "label" || !namer.used.contains(&other) {
                    namer.used.push(other);
                    namer.apart(|namer| namer.element(other, walk));
                }
            }
        })
    }

    fn element(&mut self, place: usize, walk: Walk) {
        let (dom, role) = (&self.document.dom, self.document.roles[place]);
        // Hidden Not Referenced. What is only `visibility: hidden` may have visible children.
        if walk.within && !walk.hidden_counts && self.is_hidden(place) {
            if dom.has(place, ":invisible") && !dom.is(place, "aria-hidden", "true") {
                self.content(place, walk);
            }
            return;
        }
        // LabelledBy
        if !walk.labelled_by && self.references(place, "labelled_by") {
            return;
        }
        // Embedded Control
        let is_embedded =
            role.takes_text() || matches!(role, Role::Listbox | Role::Slider | Role::ProgressBar | Role::Meter);
        if walk.within && place != self.root && (is_embedded || self.document.sensitive.contains_key(&place)) {
            let value = self.document.value(place);
            return self.apart(|namer| namer.text.push_str(&value.replace('\n', " ")));
        }
        // AriaLabel, and Host Language Label
        let is_slot = dom.items[place].tag == "slot";
        if !is_slot && self.attribute(place, "aria-label") || role != Role::None && self.native(place, walk) {
            return;
        }
        // Name From Content
        let speaks = (walk.within || role.is_named_by_content()) && !self.document.sensitive.contains_key(&place);
        if speaks && self.tried(|namer| namer.content(place, walk)) {
            return;
        }
        // Tooltip. A placeholder comes after it in HTML-AAM.
        if !is_slot && !self.attribute(place, "title") && !self.attribute(place, "placeholder") {
            self.attribute(place, "aria-placeholder");
        }
    }

    fn native(&mut self, place: usize, walk: Walk) -> bool {
        let dom = &self.document.dom;
        if !walk.within && self.references(place, "label") {
            return true;
        }
        let caption = match dom.items[place].tag {
            "img" => return self.attribute(place, "alt"),
            "input" if !holds_value(dom, place) => {
                let default = match &*input_type(dom, place) {
                    "submit" | "image" => "Submit",
                    "reset" => "Reset",
                    _ => "",
                };
                return self.attribute(place, ":caption")
                    || self.attribute(place, "alt")
                    || self.attribute(place, "title")
                    || self.tried(|namer| namer.push(default));
            }
            "fieldset" => "legend",
            "table" => "caption",
            "figure" => "figcaption",
            _ => "title",
        };
        let Some(caption) = dom.children(place).find(|child| dom.items[*child].tag == caption) else { return false };
        let hidden_counts = walk.hidden_counts || dom.items[caption].tag == "title";
        self.tried(|namer| namer.apart(|namer| namer.element(caption, Walk { within: true, hidden_counts, ..walk })))
    }

    fn content(&mut self, place: usize, walk: Walk) {
        let document = self.document;
        self.generated(place, "::before");
        for child in document.dom.children(place) {
            let item = &document.dom.items[child];
            if item.is_text() {
                if document.is_concealed(child) {
                    self.text.push_str(MASK);
                } else if walk.hidden_counts || document.sights.of(child) <= self.worst_sight {
                    self.push(item.text);
                }
            } else if child == self.root || self.used.contains(&child) {
                self.push(" ");
            } else if matches!(document.roles[child], Role::Group | Role::Menu) && document.roles[place].is_control() {
                // Departs from the spec, as browsers do: a tree item is not named by the items below it.
            } else if item.flows() && item.tag != "br" || item.display == "none" && !walk.hidden_counts {
                self.element(child, Walk { within: true, ..walk });
            } else {
                self.apart(|namer| namer.element(child, Walk { within: true, ..walk }));
            }
        }
        self.generated(place, "::after");
    }

    fn generated(&mut self, place: usize, pseudo: &str) {
        if let Some(content) = self.document.dom.fact(place, pseudo) {
            match generated_text(content) {
                (_, Some(alternative)) if !alternative.is_empty() => self.apart(|namer| namer.push(&alternative)),
                (shown, None) => self.push(&shown),
                _ => {}
            }
        }
    }
}

/// The strings in a computed `content` value, and those of its alternative text.
pub fn generated_text(content: &str) -> (String, Option<String>) {
    let (mut shown, mut alternative) = (String::new(), None);
    let (mut quoted, mut brackets) = (false, 0);
    let mut characters = content.chars().peekable();
    while let Some(mut character) = characters.next() {
        match character {
            '"' => quoted = !quoted,
            '(' if !quoted => brackets += 1,
            ')' if !quoted => brackets -= 1,
            '/' if !quoted && brackets == 0 => alternative = Some(String::new()),
            _ if quoted => {
                if character == '\\' {
                    // Only quotes, backslashes and control characters are ever escaped.
                    while characters.next_if(char::is_ascii_hexdigit).is_some() {}
                    character = characters.next().unwrap_or(' ');
                }
                if brackets == 0 {
                    alternative.as_mut().unwrap_or(&mut shown).push(character);
                }
            }
            _ => {}
        }
    }
    (clean(&shown, Spaces::Keep), alternative)
}

#[cfg(test)]
mod tests {
    use super::generated_text;

    #[test]
    fn generated_content_gives_its_strings_only() {
        assert_eq!(generated_text(r#""a \"b\"" url("x/y.png") "\a c""#), ("a \"b\" c".to_owned(), None));
        assert_eq!(generated_text(r#""★" / "Starred""#), ("★".to_owned(), Some("Starred".to_owned())));
    }
}
