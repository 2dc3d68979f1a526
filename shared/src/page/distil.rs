//! Thins a captured document to its outline.

use super::controls::{Usage, Use, usages};
use super::document::Document;
use super::flow::{Flow, Gap};
use super::name::generated_text;
use super::semantics::{heading_level, holds_value, input_type, is_editor, states_of};
use super::sight::{Sight, scrolls};
use super::text::{Spaces, clean};
use super::{Node, Role, States, identity};

/// A clickable element with more text than this keeps its lines, rather than take them as its name.
const LONGEST_NAME: usize = 200;
/// The same, for a control with other controls inside it.
const LONGEST_HOLDER_NAME: usize = 30;
/// A formula's source is unseen, like a picture's description, so it may not be an essay.
const LONGEST_FORMULA: usize = 2000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Wishes<'a> {
    /// Keeps emphasis, code and rules, for Markdown.
    pub rich: bool,
    /// Sets [`States::OFF_SCREEN`].
    pub on_screen: bool,
    /// These places get a node, as does each element around them.
    pub targets: &'a [usize],
}

/// Nodes that an agent can act on have the id [`Distilled::USABLE`] until the probe has numbered them.
pub struct Distilled {
    pub nodes: Vec<Node>,
    pub places: Vec<usize>,
}

impl Distilled {
    pub const USABLE: u32 = u32::MAX;

    /// The node for a place, or for the nearest element around it that has one.
    pub fn index_of(&self, document: &Document, place: usize) -> Option<usize> {
        let index_of = |place| {
            self.places.iter().zip(&self.nodes).position(|(from, node)| *from == place && node.role != Role::Text)
        };
        std::iter::once(place).chain(document.dom.ancestors(place)).find_map(index_of)
    }
}

#[derive(Clone, Copy, Default)]
struct Context {
    /// The text is already some control's name.
    muted: bool,
    in_pre: bool,
    keeps_lines: bool,
}

struct Distiller<'d> {
    document: &'d Document<'d>,
    wishes: Wishes<'d>,
    usages: Vec<Usage>,
    flow: Flow,
}

pub fn distil(document: &Document, wishes: Wishes) -> Distilled {
    let dom = &document.dom;
    let mut distiller = Distiller { document, wishes, usages: usages(document), flow: Flow::default() };
    if (0..dom.items.len()).any(|place| dom.items[place].tag == "dialog" && dom.has(place, ":modal")) {
        distiller.flow.ambient = States::INERT;
    }
    if !dom.items.is_empty() {
        distiller.element(0, Context::default());
    }
    let mut distilled = Distilled { nodes: distiller.flow.nodes, places: distiller.flow.places };
    identity::stamp(document, &mut distilled, !wishes.targets.is_empty());
    distilled
}

impl Distiller<'_> {
    fn element(&mut self, place: usize, mut context: Context) {
        let dom = &self.document.dom;
        let item = &dom.items[place];
        if dom.has(place, ":boxless") && !self.is_target(place) {
            return;
        }
        if item.tag == "br" {
            return if context.in_pre { self.flow.preformatted(place, "\n") } else { self.flow.gap(Gap::LineBreak) };
        }
        let (ambient, rect) = (self.flow.ambient, self.flow.rect);
        if dom.has(place, "inert") || dom.has(place, ":modal") {
            self.flow.ambient.set(States::INERT, dom.has(place, "inert"));
        }
        if let Some(rect) = item.rect {
            if self.wishes.on_screen {
                let was_cut = ambient.contains(States::OFF_SCREEN) && item.flows();
                let pane = dom
                    .ancestors(place)
                    .find(|outer| scrolls(dom, *outer) != [false; 2])
                    .and_then(|pane| dom.items[pane].rect);
                let is_out =
                    rect.lies_outside(self.document.window) || pane.is_some_and(|pane| rect.lies_outside(pane));
                self.flow.ambient.set(States::OFF_SCREEN, is_out || was_cut);
            }
            if item.is_block() {
                self.flow.rect = rect;
            }
        }
        if !item.flows() {
            context.keeps_lines = dom.has(place, ":spaces");
        }
        // What is out of sight parts no words.
        let gap = match () {
            () if item.flows() || self.document.sights.of(place) == Sight::Away && item.end - place <= 2 => Gap::None,
            () if item.is_block() => Gap::Block,
            () if context.in_pre => Gap::None,
            () => Gap::Apart,
        };
        self.flow.gap(gap);
        let usage = self.usages[place];
        match usage.label_of {
            Some((control, stands_in)) if !self.document.has_own_label(control) || stands_in => {
                if stands_in {
                    self.control(control, context);
                }
                self.structure(place, Context { muted: true, ..context });
            }
            _ if let Some(formula) = self.formula(place, context) => self.flow.text(place, &formula),
            _ if self.is_read_within(place) => self.children(place, context),
            _ if usage.own == Use::Control => self.control(place, context),
            _ => self.structure(place, context),
        }
        self.flow.gap(gap);
        (self.flow.ambient, self.flow.rect) = (ambient, rect);
    }

    /// Typeset mathematics as its TeX source, since the glyphs alone lose fractions and powers.
    fn formula(&self, place: usize, context: Context) -> Option<String> {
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
    fn is_read_within(&self, place: usize) -> bool {
        let (dom, usage) = (&self.document.dom, self.usages[place]);
        self.wishes.rich
            && usage.own != Use::None
            && !is_editor(dom, place)
            && dom.items[place].tag != "select"
            && !dom.has(place, ":chosen")
            && !self.document.sensitive.contains_key(&place)
            && (place + 1..dom.items[place].end).any(|inner| dom.has(inner, ":chosen"))
    }

    fn children(&mut self, place: usize, context: Context) {
        let document = self.document;
        self.generated(place, "::before", context);
        for child in document.dom.children(place) {
            let item = &document.dom.items[child];
            if !item.is_text() {
                self.element(child, context);
            } else if context.muted || !document.is_seen(child) {
                self.flow.gap(Gap::Space);
            } else if document.is_concealed(child) {
                self.flow.mask(child);
            } else if context.in_pre {
                self.flow.preformatted(child, item.text);
            } else if context.keeps_lines {
                for (nth, line) in item.text.split('\n').enumerate() {
                    self.flow.gap(if nth == 0 { Gap::None } else { Gap::LineBreak });
                    self.flow.text(child, line);
                }
            } else {
                self.flow.text(child, item.text);
            }
        }
        self.generated(place, "::after", context);
    }

    fn generated(&mut self, place: usize, pseudo: &str, context: Context) {
        if let Some(content) =
            self.document.dom.fact(place, pseudo).filter(|_| !context.muted && self.document.is_seen(place))
        {
            self.flow.text(place, &generated_text(content).0);
        }
    }

    fn is_target(&self, place: usize) -> bool {
        self.wishes.targets.iter().any(|target| self.document.dom.contains(place, *target))
    }

    fn node(&self, place: usize) -> Node {
        let dom = &self.document.dom;
        let mut node = Node { role: self.document.role(place), states: states_of(dom, place), ..Node::default() };
        // A body's overflow is the window's, unless the root has one of its own.
        if scrolls(dom, place) != [false; 2]
            && !matches!(dom.items[place].tag, "html" | "input")
            && (dom.items[place].tag != "body" || dom.has(0, ":overflow"))
            && self.document.is_seen(place)
        {
            node.states |= States::SCROLLABLE;
        }
        if self.usages[place].own != Use::None || node.has(States::SCROLLABLE) {
            node.id = Distilled::USABLE;
        }
        node
    }

    fn name(&self, place: usize) -> String {
        let name = self.document.name(place);
        if name.contains('\u{a0}') { name.split_whitespace().collect::<Vec<_>>().join(" ") } else { name }
    }

    fn control(&mut self, place: usize, context: Context) {
        let (document, dom) = (self.document, &self.document.dom);
        let item = &dom.items[place];
        let is_field = holds_value(dom, place) || is_editor(dom, place) || item.tag == "select";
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

    /// Anything but a control.
    fn structure(&mut self, place: usize, mut context: Context) {
        let (document, dom) = (self.document, &self.document.dom);
        let mut usage = self.usages[place];
        let item = &dom.items[place];
        let role = document.role(place);
        let is_plain = matches!(role, Role::Generic | Role::Paragraph) && item.tag != "svg";
        if is_plain
            && usage.own == Use::None
            && self.wishes.targets.is_empty()
            && !dom.has(place, ":overflow")
            && !dom.has(place, ":chosen")
        {
            return self.children(place, context);
        }
        let mut node = self.node(place);
        // Text that is asked for keeps its form, though a script listens to it.
        if self.wishes.rich && is_plain && usage.own == Use::Clickable && node.has(States::CHOSEN) {
            (usage.own, node.id) = (Use::None, 0);
        }
        let is_seen = document.is_seen(place);
        let is_needed = node.id != 0 || node.has(States::CHOSEN) && is_seen || self.is_target(place);
        if item.tag == "svg"
            && role == Role::Generic
            && (document.has_own_label(place) || dom.children(place).any(|child| dom.items[child].tag == "title"))
        {
            node.role = Role::Image;
        }
        if dom.get(place, "src").starts_with("http") {
            node.url = clean(dom.get(place, "src"), Spaces::Collapse);
        }
        match node.role {
            Role::Frame if is_seen && item.rect.is_some_and(|rect| rect.width() > 4 && rect.height() > 4) => {
                self.flow.gap(Gap::Line);
                self.flow.leaf(place, Node { id: Distilled::USABLE, name: self.name(place), ..node });
                return self.flow.gap(Gap::Line);
            }
            Role::Image | Role::ProgressBar | Role::Meter if is_seen && !usage.holds_usable => {
                (node.name, node.value) = (self.name(place), document.value(place));
                if is_needed || !context.muted && (!node.name.is_empty() || node.role != Role::Image) {
                    let index = self.flow.open(place, node);
                    self.children(place, context);
                    return self.flow.close(index, true);
                }
                return self.children(place, context);
            }
            _ => {}
        }
        if !self.is_kept(place, node.role, context) {
            if !is_needed {
                return self.children(place, context);
            }
            node.role = Role::Generic;
        }
        if !node.role.is_named_by_content()
            && (node.role != Role::Generic || node.id != 0)
            && !matches!(item.tag, "table" | "figure")
        {
            node.name = self.name(place);
        }
        if usage.own == Use::Clickable
            && node.role == Role::Generic
            && !usage.holds_usable
            && !dom.has(place, ":partial")
        {
            let shown = Some(document.visible_text(place, ' '))
                .filter(|shown| !shown.is_empty())
                .unwrap_or_else(|| document.name_of_content(place));
            if shown.len() <= LONGEST_NAME {
                if !document.has_own_label(place) && !shown.is_empty() {
                    node.name = shown;
                } else if !node.name.contains(&shown) {
                    node.hint = shown;
                }
                return self.flow.leaf(place, node);
            }
        }
        match node.role {
            Role::Heading => node.level = heading_level(dom, place),
            Role::List => {
                node.hint = dom.get(place, "start").parse().map(|start: u32| start.to_string()).unwrap_or_default();
            }
            Role::Pre => (context.in_pre, node.hint) = (true, self.code_language(place)),
            _ => {}
        }
        let stands_alone = !item.flows() && !matches!(node.role, Role::Generic | Role::ListItem | Role::List);
        let gap = if stands_alone { Gap::Line } else { Gap::None };
        let keep = node.id != 0
            || self.is_target(place)
            || is_seen && (is_needed || node.role.is_cell() || node.role == Role::Separator);
        self.flow.gap(gap);
        let index = self.flow.open(place, node);
        self.children(place, context);
        self.flow.close(index, keep);
        self.flow.gap(gap);
    }

    /// Whether the role tells a reader enough to be worth its tokens.
    fn is_kept(&self, place: usize, role: Role, context: Context) -> bool {
        use Role::*;
        let dom = &self.document.dom;
        let in_layout_table = || {
            dom.ancestors(place)
                .find(|outer| dom.items[*outer].tag == "table")
                .is_some_and(|table| self.document.role(table) == None)
        };
        match role {
            Row | Cell | ColumnHeader | RowHeader => !in_layout_table(),
            Group | Region => self.document.has_own_label(place) || dom.items[place].tag == "fieldset",
            Strong | Emphasis | Code | Separator | Blockquote => self.wishes.rich && !context.in_pre,
            Pre => !context.in_pre,
            Alert | AlertDialog | Article | Banner | Complementary | ContentInfo | Deletion | Dialog | Form | Grid
            | GridCell | Heading | List | ListItem | Main | Menu | MenuBar | Navigation | RadioGroup | Search
            | Status | Table | TabList | TabPanel | Toolbar | Tooltip | Tree | TreeGrid => true,
            _ => false,
        }
    }

    fn code_language(&self, pre: usize) -> String {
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
