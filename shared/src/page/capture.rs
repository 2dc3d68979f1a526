//! Reads the probe's packed capture.
//!
//! A capture is a list of numbers and a list of strings, both consumed in order. Each record starts with
//! `depth << 2 | kind`. An element adds `2 * facts | has_rectangle` and perhaps four numbers, and takes its tag, its
//! `display` and a name and value for each fact. A text takes one string. A relation adds two places and takes its name.

use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl Rect {
    pub const ENDLESS: Self = Self { left: -1 << 29, top: -1 << 29, right: 1 << 29, bottom: 1 << 29 };

    pub fn sized(left: i32, top: i32, width: i32, height: i32) -> Self {
        let bounded = |number: i32| number.clamp(-1 << 28, 1 << 28);
        let (left, top) = (bounded(left), bounded(top));
        Self { left, top, right: left + bounded(width), bottom: top + bounded(height) }
    }

    pub fn width(self) -> i32 {
        self.right - self.left
    }

    pub fn height(self) -> i32 {
        self.bottom - self.top
    }

    /// An empty box on the edge still counts as inside, since its content may overflow it.
    pub fn lies_outside(self, area: Self) -> bool {
        let apart = |start: i32, end: i32, from: i32, to: i32| {
            if start == end { end < from || start > to } else { end <= from || start >= to }
        };
        apart(self.left, self.right, area.left, area.right) || apart(self.top, self.bottom, area.top, area.bottom)
    }
}

/// An element, or with an empty `tag` a text.
#[derive(Clone, Debug, Default)]
pub struct Item<'a> {
    pub tag: &'a str,
    pub display: &'a str,
    pub text: &'a str,
    pub rect: Option<Rect>,
    pub parent: Option<usize>,
    /// The place just past its last descendant.
    pub end: usize,
    facts: Range<usize>,
}

impl Item<'_> {
    pub fn is_text(&self) -> bool {
        self.tag.is_empty()
    }

    pub fn is_block(&self) -> bool {
        !self.is_text() && !self.display.starts_with("inline") && !matches!(self.display, "contents" | "ruby" | "math")
    }

    /// Its words run on into those beside it.
    pub fn flows(&self) -> bool {
        self.is_text() || matches!(self.display, "inline" | "contents")
    }
}

/// The flat tree in document order. The first root is the document; any others are labels from hidden parts of it.
#[derive(Debug, Default)]
pub struct Dom<'a> {
    pub items: Vec<Item<'a>>,
    facts: Vec<(&'a str, &'a str)>,
    /// Sorted by the first place.
    relations: Vec<(usize, &'a str, usize)>,
}

impl<'a> Dom<'a> {
    /// `None` if the capture is malformed.
    pub fn read(words: &[i32], text: &'a str) -> Option<Self> {
        let mut dom = Self { items: Vec::with_capacity(words.len() / 2), ..Self::default() };
        let mut words = words.iter().copied();
        let mut strings = text.split('\0');
        let mut open: Vec<usize> = Vec::new();
        while let Some(word) = words.next() {
            let mut item = Item::default();
            match word & 3 {
                0 => {
                    let header = usize::try_from(words.next()?).ok()?;
                    (item.tag, item.display) = (strings.next().filter(|tag| !tag.is_empty())?, strings.next()?);
                    let start = dom.facts.len();
                    for _ in 0..header / 2 {
                        dom.facts.push((strings.next()?, strings.next()?));
                    }
                    item.facts = start..dom.facts.len();
                    if header & 1 == 1 {
                        item.rect = Some(Rect::sized(words.next()?, words.next()?, words.next()?, words.next()?));
                    }
                }
                1 => item.text = strings.next()?,
                2 => item.text = " ",
                _ => {
                    let mut place = || usize::try_from(words.next()?).ok().filter(|place| *place < dom.items.len());
                    let (from, to) = (place()?, place()?);
                    dom.relations.push((from, strings.next()?, to));
                    continue;
                }
            }
            let depth = usize::try_from(word >> 2).ok()?;
            if depth > open.len() || depth > usize::from(super::MAX_DEPTH) || (item.is_text() && depth == 0) {
                return None;
            }
            let place = dom.items.len();
            open.drain(depth..).for_each(|closed| dom.items[closed].end = place);
            (item.parent, item.end) = (open.last().copied(), place + 1);
            if !item.is_text() {
                open.push(place);
            }
            dom.items.push(item);
        }
        let end = dom.items.len();
        open.into_iter().for_each(|closed| dom.items[closed].end = end);
        dom.relations.sort_by_key(|relation| relation.0);
        Some(dom)
    }

    pub fn facts(&self, place: usize) -> &[(&'a str, &'a str)] {
        &self.facts[self.items[place].facts.clone()]
    }

    /// An attribute, or with a leading colon a property or style.
    pub fn fact(&self, place: usize, name: &str) -> Option<&'a str> {
        self.facts(place).iter().find(|fact| fact.0 == name).map(|fact| fact.1)
    }

    pub fn has(&self, place: usize, name: &str) -> bool {
        self.fact(place, name).is_some()
    }

    /// A fact's value, empty if there is none.
    pub fn get(&self, place: usize, name: &str) -> &'a str {
        self.fact(place, name).unwrap_or_default()
    }

    pub fn is(&self, place: usize, name: &str, value: &str) -> bool {
        self.get(place, name).eq_ignore_ascii_case(value)
    }

    pub fn children(&self, place: usize) -> impl Iterator<Item = usize> {
        let end = self.items[place].end;
        let within = move |child: usize| (child < end).then_some(child);
        std::iter::successors(within(place + 1), move |child| within(self.items[*child].end))
    }

    /// Nearest first.
    pub fn ancestors(&self, place: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.items[place].parent, |outer| self.items[*outer].parent)
    }

    pub fn contains(&self, outer: usize, inner: usize) -> bool {
        (outer..self.items[outer].end).contains(&inner)
    }

    pub fn related(&self, place: usize, kind: &str) -> impl Iterator<Item = usize> {
        let start = self.relations.partition_point(|relation| relation.0 < place);
        let own = self.relations[start..].iter().take_while(move |relation| relation.0 == place);
        own.filter(move |relation| relation.1 == kind).map(|relation| relation.2)
    }

    /// Each label with its control.
    pub fn labels(&self) -> impl Iterator<Item = (usize, usize)> {
        self.relations.iter().filter(|relation| relation.1 == "label").map(|relation| (relation.2, relation.0))
    }

    /// The place of an element that the capture was asked to mark.
    pub fn marked(&self, id: u32) -> Option<usize> {
        let is_wanted = |name: &str| name.strip_prefix("marked ").is_some_and(|number| number.parse() == Ok(id));
        self.relations.iter().find(|relation| is_wanted(relation.1)).map(|relation| relation.2)
    }
}
