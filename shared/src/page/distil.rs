//! Thins a captured document to its outline.

mod control;
mod markup;

use super::controls::{Usage, Use, usages};
use super::document::Document;
use super::flow::{Flow, Gap};
use super::name::generated_text;
use super::semantics::{heading_level, states_of};
use super::sight::{Sight, scrolls};
use super::text::{Spaces, clean};
use super::{Node, Role, States, identity};

/// A clickable element with more text than this keeps its lines, rather than take them as its name.
const LONGEST_NAME: usize = 200;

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
            _ if let Some(raised) = self.superscript(place, context) => self.flow.text(place, &raised),
            _ if self.is_read_within(place) => self.children(place, context),
            _ if usage.own == Use::Control => self.control(place, context),
            _ => self.structure(place, context),
        }
        self.flow.gap(gap);
        (self.flow.ambient, self.flow.rect) = (ambient, rect);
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
        let dom = &self.document.dom;
        let is_shown = || self.document.is_seen(place) && !dom.facts(place).contains(&(":unseen", pseudo));
        if let Some(content) = dom.fact(place, pseudo).filter(|_| !context.muted && is_shown()) {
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
                if (place..item.end).any(|inner| dom.has(inner, ":chosen")) {
                    node.states |= States::CHOSEN;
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
}
