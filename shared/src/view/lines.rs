//! The snapshot's text format.

use super::writer::{Line, Writer, push_escaped, refs_in, starts_with_keyword};
use crate::page::{Node, Role, States, subtree_end};

/// A list of bare links runs on to about this many bytes a line.
const RUN_ON_LENGTH: usize = 300;
const OPTIONS_SHOWN: usize = 20;

const STATE_WORDS: [(States, &str); 15] = [
    (States::CHECKED, "checked"),
    (States::MIXED, "mixed"),
    (States::SELECTED, "selected"),
    (States::PRESSED, "pressed"),
    (States::EXPANDED, "expanded"),
    (States::COLLAPSED, "collapsed"),
    (States::CURRENT, "current"),
    (States::DISABLED, "disabled"),
    (States::READONLY, "readonly"),
    (States::REQUIRED, "required"),
    (States::INVALID, "invalid"),
    (States::MULTIPLE, "multiple"),
    (States::MODAL, "modal"),
    (States::SCROLLABLE, "scrollable"),
    (States::DRAGGABLE, "draggable"),
];

pub fn state_words(states: States) -> impl Iterator<Item = &'static str> {
    STATE_WORDS.iter().filter(move |(state, _)| states.contains(*state)).map(|(_, word)| *word)
}

/// What a part of the page is called, in the text and in paths.
pub fn part_word(role: Role) -> Option<&'static str> {
    use Role::*;
    Some(match role {
        Navigation => "nav",
        Banner => "header",
        ContentInfo => "footer",
        Complementary => "aside",
        Frame => "frame",
        Alert | AlertDialog | Article | Dialog | Form | Group | Main | Menu | MenuBar | RadioGroup | Region
        | Search | Status | TabList | TabPanel | Toolbar | Tooltip | Tree => role.as_str(),
        _ => return std::option::Option::None,
    })
}

pub fn children(nodes: &[Node], parent: usize) -> impl Iterator<Item = usize> {
    let is_child = move |index: &usize| nodes.get(*index).is_some_and(|node| node.depth > nodes[parent].depth);
    std::iter::successors(Some(parent + 1).filter(is_child), move |child| {
        Some(subtree_end(nodes, *child)).filter(is_child)
    })
}

pub fn roots(nodes: &[Node]) -> impl Iterator<Item = usize> {
    let exists = |index: &usize| *index < nodes.len();
    std::iter::successors(Some(0).filter(exists), move |root| Some(subtree_end(nodes, *root)).filter(exists))
}

pub fn lines(nodes: &[Node]) -> Vec<Line> {
    let mut renderer = Renderer { nodes, out: Writer::default(), list_depth: 0 };
    roots(nodes).for_each(|root| renderer.node(root));
    renderer.out.end_line();
    renderer.out.lines
}

struct Renderer<'a> {
    nodes: &'a [Node],
    out: Writer,
    list_depth: usize,
}

impl Renderer<'_> {
    fn node(&mut self, index: usize) {
        let node = &self.nodes[index];
        if node.has(States::NEW_LINE) {
            self.out.end_line();
        } else if node.has(States::SPACED) {
            self.out.space();
        }
        self.out.node = index;
        let has_children = self.nodes.get(index + 1).is_some_and(|next| next.depth > node.depth);
        let lists_options = has_children && self.nodes[index + 1].role == Role::Option && self.nodes[index + 1].id == 0;
        match node.role {
            Role::Text => self.text(&node.name),
            role if role.is_control() && (!has_children || lists_options) => self.control(index),
            Role::Image | Role::ProgressBar | Role::Meter => {
                self.control(index);
                self.children(index);
            }
            _ if node.has(States::NAME_IN_CONTENT) && self.has_text(index) => {
                self.bracket(&Node { name: String::new(), ..node.clone() }, &[]);
                self.out.space();
                self.children(index);
            }
            role if role.is_control() && role != Role::Listbox => {
                self.control(index);
                self.list_depth += 1;
                self.children(index);
                self.list_depth -= 1;
            }
            Role::Generic if node.id != 0 && !has_children => self.control(index),
            Role::Heading => {
                self.out.prefix = format!("{} ", "#".repeat(node.level.into()));
                self.on_one_line(|renderer| renderer.content(index));
                self.out.prefix.clear();
            }
            Role::List if node.id == 0 => self.list(index),
            Role::Row => self.row(index),
            Role::Deletion => {
                self.out.markup("~~");
                self.content(index);
                self.out.markup("~~");
            }
            role => match part_word(role) {
                Some(word) => self.part(index, word),
                None => self.content(index),
            },
        }
    }

    fn has_text(&self, index: usize) -> bool {
        self.nodes[index..subtree_end(self.nodes, index)].iter().any(|inner| inner.role == Role::Text)
    }

    fn text(&mut self, text: &str) {
        for (nth, line) in text.split('\n').enumerate() {
            if nth > 0 {
                self.out.end_line();
            }
            self.out.text(line);
        }
    }

    fn children(&mut self, index: usize) {
        children(self.nodes, index).for_each(|child| self.node(child));
    }

    fn on_one_line(&mut self, write: impl FnOnce(&mut Self)) {
        let was = std::mem::replace(&mut self.out.one_line, true);
        write(self);
        self.out.one_line = was;
    }

    /// The children, with the node's own ref if it has one.
    fn content(&mut self, index: usize) {
        let node = &self.nodes[index];
        let below = &self.nodes[index + 1..subtree_end(self.nodes, index)];
        let is_plain = !node.has(States::SCROLLABLE) && node.name.is_empty();
        match below {
            _ if node.id == 0 && !node.role.is_control() => self.children(index),
            [only] if is_plain && only.role == Role::Text && !only.name.contains('\n') => {
                self.bracket(&Node { name: only.name.clone(), role: Role::Generic, ..node.clone() }, &[]);
            }
            _ if node.has(States::SCROLLABLE) && !node.role.is_control() => self.part(index, "pane"),
            _ => self.part(index, if node.role.is_control() { node.role.as_str() } else { "clickable" }),
        }
    }

    /// `nav: …` if it fits a line, else between `<nav>` and `</nav>`.
    fn part(&mut self, index: usize, word: &str) {
        let node = &self.nodes[index];
        let mut head = word.to_owned();
        let first_words = self.nodes[index + 1..]
            .iter()
            .take_while(|inner| inner.depth > node.depth)
            .take(3)
            .find(|inner| !inner.name.is_empty());
        if !node.name.is_empty() && first_words.is_none_or(|first| first.name != node.name) {
            head.push(' ');
            push_escaped(&mut head, &node.name);
        }
        for state in state_words(if word == "pane" { node.states - States::SCROLLABLE } else { node.states }) {
            head = format!("{head}, {state}");
        }
        let reference = if node.id == 0 { String::new() } else { format!("@e{}", node.id) };
        if self.out.one_line {
            self.out.markup(&format!("<{head}>{reference}"));
            self.out.space();
            return self.children(index);
        }
        self.out.end_line();
        let start = self.out.lines.len();
        self.out
            .lines
            .push(Line { text: format!("{}<{head}>{reference}", std::mem::take(&mut self.out.prefix)), node: index });
        self.children(index);
        self.out.end_line();
        match &mut self.out.lines[start..] {
            [_] => {}
            [opening, only] if node.id == 0 && !only.text.starts_with(['#', '-']) => {
                let prefix = &opening.text[..opening.text.find('<').unwrap_or_default()];
                opening.text = format!("{prefix}{head}: {}", only.text);
                self.out.lines.pop();
            }
            _ => self.out.lines.push(Line { text: format!("</{word}>"), node: subtree_end(self.nodes, index) - 1 }),
        }
    }

    fn list(&mut self, index: usize) {
        let nodes = self.nodes;
        let is_bare =
            |item: usize| subtree_end(nodes, item) == item + 2 && nodes[item + 1].id != 0 && nodes[item].id == 0;
        let is_ordered = nodes[index].has(States::ORDERED);
        let first = nodes[index].hint.parse().unwrap_or(1_usize);
        let indent = " ".repeat(self.list_depth);
        self.list_depth += 1;
        let mut runs_on = false;
        for (nth, item) in children(nodes, index).enumerate() {
            self.out.node = item;
            if nodes[item].role != Role::ListItem {
                self.node(item);
            } else if is_bare(item) && !is_ordered {
                if !runs_on || self.out.current.len() > RUN_ON_LENGTH {
                    self.out.end_line();
                    self.out.prefix.clone_from(&indent);
                }
                self.out.space();
                self.on_one_line(|renderer| renderer.node(item + 1));
            } else {
                self.out.end_line();
                self.out.prefix = if is_ordered { format!("{indent}{}. ", first + nth) } else { format!("{indent}- ") };
                self.content(item);
                self.out.prefix.clear();
            }
            runs_on = nodes[item].role == Role::ListItem && is_bare(item) && !is_ordered;
        }
        self.list_depth -= 1;
        self.out.end_line();
    }

    fn row(&mut self, index: usize) {
        let row = &self.nodes[index];
        let below = &self.nodes[index + 1..subtree_end(self.nodes, index)];
        // A table that lays out a page has whole sections in its cells.
        if below.len() > 200
            || below
                .iter()
                .any(|inner| inner.role.is_table() || matches!(inner.role, Role::Heading | Role::Pre | Role::Frame))
        {
            return self.content(index);
        }
        self.on_one_line(|renderer| {
            for (nth, cell) in children(renderer.nodes, index).enumerate() {
                if nth > 0 {
                    renderer.out.space();
                    renderer.out.markup("|");
                    renderer.out.space();
                }
                renderer.node(cell);
            }
            if row.id != 0 || row.has(States::SELECTED | States::EXPANDED | States::COLLAPSED) {
                renderer.out.space();
                renderer.bracket(row, &[]);
            }
        });
    }

    fn control(&mut self, index: usize) {
        let node = &self.nodes[index];
        let options = &self.nodes[index + 1..subtree_end(self.nodes, index)];
        let is_select = options.first().is_some_and(|first| first.role == Role::Option && first.id == 0);
        self.bracket(node, if is_select { options } else { &[] });
    }

    fn bracket(&mut self, node: &Node, options: &[Node]) {
        let is_told = !node.name.is_empty() || !node.hint.is_empty() && !node.has(States::SCROLLABLE);
        let is_plain = matches!(node.role, Role::Link | Role::Generic) && is_told && !starts_with_keyword(&node.name);
        let mut text = String::new();
        text.push_str(match node.role {
            _ if is_plain => "",
            _ if !options.is_empty() => "select",
            Role::Generic if node.has(States::SCROLLABLE) => "pane",
            Role::Generic => "clickable",
            Role::Image => "img",
            role => role.as_str(),
        });
        let mut add = |before: &str, words: &str, after: &str| {
            if !words.is_empty() {
                text.push_str(if text.is_empty() { before.trim_start() } else { before });
                push_escaped(&mut text, words);
                text.push_str(after);
            }
        };
        add(" ", &node.name, "");
        add(" (", &node.hint, ")");
        add(" = ", &node.value, "");
        let mut labels: Vec<&str> = options.iter().take(OPTIONS_SHOWN).map(|option| &*option.name).collect();
        let rest = format!("‹{} more›", options.len().saturating_sub(OPTIONS_SHOWN));
        labels.extend((options.len() > OPTIONS_SHOWN).then_some(&*rest));
        add(" (", &labels.join("|"), ")");
        state_words(node.states).for_each(|state| add(", ", state, ""));
        add(", ", if node.field.is_some() && node.value.is_empty() { "secret" } else { "" }, "");

        // One word needs no brackets, and links are most of a page's refs.
        let is_word = is_plain
            && node.id != 0
            && node.url.is_empty()
            && self.out.is_at_word_start()
            && text.starts_with(char::is_alphanumeric)
            && !text.contains([' ', '@', '\\'])
            && text.is_ascii();
        self.out.control(&text, node.id, !is_word);
        if !node.url.is_empty() {
            self.out.current.push('(');
            push_escaped(&mut self.out.current, &node.url);
            self.out.current.push(')');
        }
        debug_assert!(refs_in(&text).next().is_none());
    }
}
