//! Builds elements. Text only ever becomes a text node, so no string can add markup.

use wasm_bindgen::prelude::*;
use web_sys::{Document, Element, Event, EventTarget, HtmlElement, Node, Window};

pub fn window() -> Window {
    web_sys::window().unwrap_throw()
}

pub fn document() -> Document {
    window().document().unwrap_throw()
}

pub fn by_id(id: &str) -> Option<HtmlElement> {
    document().get_element_by_id(id).map(JsCast::unchecked_into)
}

pub fn focus(id: &str) {
    if let Some(element) = by_id(id) {
        element.focus().unwrap_throw();
    }
}

#[must_use]
pub struct Tag(pub Element);

pub fn tag(name: &str, class: &str) -> Tag {
    let element = document().create_element(name).unwrap_throw();
    if !class.is_empty() {
        element.set_class_name(class);
    }
    Tag(element)
}

/// Words of a page or an agent: set apart from the text around them, with what is unseen made visible.
pub fn foreign(words: &str) -> Tag {
    let mut shown = String::with_capacity(words.len());
    for letter in words.replace("\r\n", "\n").chars() {
        let reorders = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let hides = matches!(letter, '\u{200b}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}');
        if reorders || hides || (letter.is_control() && !matches!(letter, '\n' | '\t')) {
            shown.push_str(&format!("‹U+{:04X}›", u32::from(letter)));
        } else {
            shown.push(letter);
        }
    }
    tag("bdi", "").text(&shown)
}

/// An origin, always whole, since its end says whose it is.
pub fn site(origin: &str) -> Tag {
    let (scheme, host) = origin.split_at(origin.find("://").map_or(0, |end| end + 3));
    tag("span", "site").child(tag("span", "quiet").text(scheme)).child(foreign(host).with("dir", "ltr"))
}

impl Tag {
    pub fn with(self, attribute: &str, value: &str) -> Self {
        self.0.set_attribute(attribute, value).unwrap_throw();
        self
    }

    pub fn text(self, text: &str) -> Self {
        self.0.append_with_str_1(text).unwrap_throw();
        self
    }

    pub fn child(self, child: Self) -> Self {
        self.0.append_child(&child.0).unwrap_throw();
        self
    }

    pub fn children(self, children: impl IntoIterator<Item = Self>) -> Self {
        children.into_iter().fold(self, Self::child)
    }

    /// Takes the place of the page's element of the same id. Nodes that did not change stay, so that a busy agent
    /// cannot pull a button from under a click, or take the focus off it.
    pub fn show_as(self, id: &str) {
        let focused = document().active_element();
        update(&by_id(id).unwrap_throw(), &self.with("id", id).0);
        if let Some(lost) = focused.filter(|element| !element.is_connected()) {
            focus(&lost.id());
        }
    }
}

fn update(old: &Node, new: &Node) {
    let bare = |node: &Node| node.clone_node().unwrap_throw();
    if !bare(old).is_equal_node(Some(&bare(new))) {
        old.parent_node().unwrap_throw().replace_child(new, old).unwrap_throw();
        return;
    }
    let children =
        |node: &Node| -> Vec<Node> { std::iter::successors(node.first_child(), Node::next_sibling).collect() };
    let (before, after) = (children(old), children(new));
    before.iter().zip(&after).for_each(|(old, new)| update(old, new));
    for gone in before.iter().skip(after.len()) {
        old.remove_child(gone).unwrap_throw();
    }
    for added in after.iter().skip(before.len()) {
        old.append_child(added).unwrap_throw();
    }
}

/// Hears only events that the browser made, never a script's.
pub fn on(target: &EventTarget, event: &str, mut handler: impl FnMut(Event) + 'static) {
    let listener = Closure::<dyn FnMut(Event)>::new(move |event: Event| {
        if event.is_trusted() {
            handler(event);
        }
    });
    target.add_event_listener_with_callback(event, listener.into_js_value().unchecked_ref()).unwrap_throw();
}

/// Hears the `value`, as JSON, of each button that is pressed.
pub fn on_press<T: serde::de::DeserializeOwned>(mut handler: impl FnMut(T) + 'static) {
    on(&document(), "click", move |event| {
        let value = || event.target()?.dyn_into::<Element>().ok()?.closest("button").ok()??.get_attribute("value");
        if let Some(value) = value().and_then(|value| serde_json::from_str(&value).ok()) {
            handler(value);
        }
    });
}

pub fn button(id: &str, class: &str, label: &str, value: &impl serde::Serialize) -> Tag {
    tag("button", class).with("id", id).with("value", &serde_json::to_string(value).unwrap_throw()).text(label)
}

/// Returns the timer's handle.
pub fn after(milliseconds: i32, call: impl FnOnce() + 'static) -> i32 {
    let call = Closure::once_into_js(call);
    window().set_timeout_with_callback_and_timeout_and_arguments_0(call.unchecked_ref(), milliseconds).unwrap_throw()
}
