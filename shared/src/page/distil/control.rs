//! A control's node: its name, value and hint.

use super::{Context, Distilled, Distiller};
use crate::page::semantics::{input_type, is_field, states_of};
use crate::page::text::{Spaces, clean};
use crate::page::{Node, Role, States};

/// A control with other controls inside it, and more text than this, keeps its lines.
const LONGEST_HOLDER_NAME: usize = 30;

impl Distiller<'_> {
    pub(super) fn control(&mut self, place: usize, context: Context) {
        let (document, dom) = (self.document, &self.document.dom);
        let item = &dom.items[place];
        let is_field = is_field(dom, place);
        let holds_usable = self.usages[place].holds_usable;
        let mut node = Node { id: Distilled::USABLE, name: self.name(place), ..self.node(place) };
        node.url = clean(dom.get(place, "href"), Spaces::Collapse);
        node.field = document.sensitive.get(&place).copied();
        if (place + 1..item.end).any(|inner| dom.has(inner, ":chosen")) && !holds_usable {
            node.states |= States::CHOSEN;
        }
        if is_field || !holds_usable {
            node.value = document.value(place);
        }
        if is_field {
            node.hint = self.field_hint(place, &node);
        } else if !holds_usable && node.value.is_empty() {
            let is_labelled = document.has_own_label(place) || dom.related(place, "label").next().is_some();
            let shown =
                if node.name.is_empty() || is_labelled { document.visible_text(place, ' ') } else { String::new() };
            if node.name.is_empty() {
                node.name = shown;
            } else if shown.chars().any(char::is_alphanumeric)
                && !node.name.to_lowercase().contains(&shown.to_lowercase())
            {
                node.hint = shown;
            } else if !is_labelled {
                node.hint = self.unspoken(place);
            }
        }
        let is_label =
            |text: &str| text.trim_end_matches([':', '*', ' ']) == node.name.trim_end_matches([':', '*', ' ']);
        if (is_field || node.role.is_checkable())
            && !node.name.is_empty()
            && self.flow.last_text().is_some_and(is_label)
        {
            self.flow.take_back();
        }
        if context.in_pre {
            self.flow.preformatted(place, "");
        }
        let is_named_by_content = node.role.is_named_by_content() && !document.has_own_label(place);
        // A card or a summary reads better as its own lines than as one long name.
        let muted = is_named_by_content && node.name.len() <= LONGEST_HOLDER_NAME;
        node.states.set(States::NAME_IN_CONTENT, holds_usable && is_named_by_content && !muted);
        let index = self.flow.open(place, node);
        if item.tag == "select" {
            self.options(place);
        } else if holds_usable {
            self.children(place, Context { muted, ..context });
        }
        self.flow.close(index, true);
    }

    /// Words that a control shows but keeps from its name, such as a count or a number.
    fn unspoken(&self, place: usize) -> String {
        let dom = &self.document.dom;
        let parts = (place + 1..dom.items[place].end).filter(|part| dom.is(*part, "aria-hidden", "true"));
        let shown = parts.map(|part| self.document.visible_text(part, ' '));
        shown.filter(|text| text.chars().any(char::is_alphanumeric)).collect::<Vec<_>>().join(" ")
    }

    /// The options of a `select` have no refs: they are chosen by label.
    fn options(&mut self, list: usize) {
        let dom = &self.document.dom;
        for option in (list..dom.items[list].end)
            .filter(|place| dom.items[*place].tag == "option" && !dom.has(*place, ":boxless"))
        {
            let name = self.document.option_label(option);
            self.flow
                .leaf(option, Node { role: Role::Option, name, states: states_of(dom, option), ..Node::default() });
        }
    }

    fn field_hint(&self, place: usize, node: &Node) -> String {
        let dom = &self.document.dom;
        let placeholder = clean(dom.get(place, "placeholder"), Spaces::Collapse);
        match &*input_type(dom, place) {
            kind @ ("date" | "time" | "datetime-local" | "month" | "week" | "color" | "file") => kind.to_owned(),
            "range" => clean(
                &[dom.fact(place, "min").unwrap_or("0"), dom.fact(place, "max").unwrap_or("100")].join(" to "),
                Spaces::Collapse,
            ),
            _ if node.value.is_empty() && placeholder != node.name => placeholder,
            _ => String::new(),
        }
    }
}
