//! Text whose meaning lies in how it is set: formulas, superscripts and code.

use super::{Context, Distiller};
use crate::page::controls::Use;
use crate::page::semantics::is_editor;

/// A formula's source is unseen, like a picture's description, so it may not be an essay.
const LONGEST_FORMULA: usize = 2000;

impl Distiller<'_> {
    /// Run together, 10³ would read as 103 and $49⁹⁹ as $4999. Marks and endings such as "th" need no help.
    pub(super) fn superscript(&self, place: usize, context: Context) -> Option<String> {
        let (dom, usage) = (&self.document.dom, self.usages[place]);
        if dom.items[place].tag != "sup" || context.muted || usage.own != Use::None || usage.holds_usable {
            return None;
        }
        if self.is_target(place) || (place..dom.items[place].end).any(|part| dom.has(part, ":chosen")) {
            return None;
        }
        let text = self.document.visible_text(place, ' ');
        let is_one_term = text.chars().all(char::is_alphanumeric);
        match () {
            () if is_one_term && (text.contains(char::is_numeric) || text.len() == 1) => Some(["^", &text].concat()),
            () if text.contains(char::is_numeric) && !text.starts_with(['[', '(', '.', ',']) => {
                Some(["^(", &text, ")"].concat())
            }
            () => None,
        }
    }

    /// Typeset mathematics as its TeX source, since the glyphs alone lose fractions and powers.
    pub(super) fn formula(&self, place: usize, context: Context) -> Option<String> {
        let dom = &self.document.dom;
        let has_class = |place, name| dom.get(place, "class").split_ascii_whitespace().any(|class| class == name);
        let is_formula = self.wishes.rich && (dom.items[place].tag == "math" || has_class(place, "katex"));
        if !is_formula || context.muted || !self.document.is_seen(place) {
            return None;
        }
        let source = (place..dom.items[place].end).find_map(|inner| dom.fact(inner, ":tex"))?.trim();
        let is_display = dom.items[place].parent.is_some_and(|parent| has_class(parent, "katex-display"));
        let mark = if is_display { "$$" } else { "$" };
        (1..=LONGEST_FORMULA).contains(&source.len()).then(|| format!("{mark}{source}{mark}"))
    }

    /// Only a part of this control is to be read, which its name would swallow.
    pub(super) fn is_read_within(&self, place: usize) -> bool {
        let (dom, usage) = (&self.document.dom, self.usages[place]);
        self.wishes.rich
            && usage.own != Use::None
            && !is_editor(dom, place)
            && dom.items[place].tag != "select"
            && !dom.has(place, ":chosen")
            && !self.document.sensitive.contains_key(&place)
            && (place + 1..dom.items[place].end).any(|inner| dom.has(inner, ":chosen"))
    }

    pub(super) fn code_language(&self, pre: usize) -> String {
        let dom = &self.document.dom;
        let holders = [pre].into_iter().chain(dom.children(pre).take(2)).chain(dom.ancestors(pre).take(2));
        let mut classes = holders.flat_map(|holder| dom.get(holder, "class").split_ascii_whitespace());
        let language = classes.find_map(|class| class.strip_prefix("language-").or(class.strip_prefix("lang-")));
        language
            .unwrap_or_default()
            .chars()
            .filter(|letter| letter.is_ascii_alphanumeric() || "+#-".contains(*letter))
            .collect()
    }
}
