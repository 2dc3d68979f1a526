//! The approval window: one question, with no as the answer that takes no thought.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use tabwarden_shared::operator::{Choice, FromPage, Prompt, ToPage};
use wasm_bindgen::prelude::*;
use web_sys::KeyboardEvent;

use crate::dom::{self, Tag, foreign, tag};
use crate::port::Port;
use crate::wording;

/// A click or key that was meant for something else must not land on an approval.
const DEAD_MS: i32 = 700;

struct Window {
    id: String,
    port: Port,
    prompt: OnceCell<Prompt>,
    live: Cell<bool>,
    wake_timer: Cell<i32>,
    /// No answer would count any more.
    over: Cell<bool>,
}

pub fn start(id: String) {
    let (prompt, live, wake_timer, over) = Default::default();
    let window = Rc::new(Window { id, port: Port::open(), prompt, live, wake_timer, over });
    let (hearing, closing) = (window.clone(), window.clone());
    window.port.listen(
        move |message| {
            if let ToPage::Prompt { prompt } = message {
                hearing.show(*prompt);
            }
        },
        move || closing.end("Connection lost. Nothing was approved."),
    );
    window.port.send(&FromPage::ShowPrompt { id: window.id.clone() });

    for event in ["focus", "visibilitychange"] {
        let window = window.clone();
        dom::on(&dom::window(), event, move |_| window.deaden());
    }
    let pressed = window.clone();
    dom::on_press(move |choice| pressed.decide(choice));
    dom::on(&dom::window(), "keydown", move |event| {
        if event.unchecked_ref::<KeyboardEvent>().key() == "Escape" {
            window.decide(Choice::Deny);
        }
    });
}

impl Window {
    /// A question never changes while it is on show.
    fn show(self: &Rc<Self>, prompt: Prompt) {
        if prompt.id != self.id || self.prompt.get().is_some() {
            return;
        }
        let prompt = self.prompt.get_or_init(|| prompt);
        heading(prompt).show_as("heading");
        facts(prompt).show_as("facts");
        answers(prompt).show_as("answers");
        self.deaden();
        self.count_down(prompt.expires_at_ms);
    }

    fn deaden(self: &Rc<Self>) {
        self.set_live(false);
        dom::focus("deny");
        let window = self.clone();
        let timer = dom::after(DEAD_MS, move || window.set_live(!window.over.get()));
        dom::window().clear_timeout_with_handle(self.wake_timer.replace(timer));
    }

    fn set_live(&self, live: bool) {
        self.live.set(live);
        let choices = self.prompt.get().into_iter().flat_map(offered);
        for button in choices.filter_map(|choice| dom::by_id(&choice.to_string())) {
            button.toggle_attribute_with_force("disabled", !live).unwrap_throw();
        }
    }

    fn count_down(self: &Rc<Self>, expires_at_ms: f64) {
        if self.over.get() {
            return;
        }
        let left_ms = (expires_at_ms - js_sys::Date::now()) as i32;
        if left_ms <= 0 {
            return self.end("Time ran out. Nothing was approved.");
        }
        let seconds = (left_ms - 1) / 1000 + 1;
        set_clock(&format!("{}:{:02} left", seconds / 60, seconds % 60));
        let window = self.clone();
        dom::after((left_ms - 1) % 1000 + 1, move || window.count_down(expires_at_ms));
    }

    fn decide(&self, choice: Choice) {
        if choice != Choice::Deny && !self.live.get() {
            return;
        }
        if self.over.get() || !self.port.send(&FromPage::Decide { id: self.id.clone(), choice }) {
            return dom::window().close().unwrap_throw();
        }
        self.end("Answered");
    }

    fn end(&self, why: &str) {
        if !self.over.replace(true) {
            self.set_live(false);
            set_clock(why);
        }
    }
}

fn set_clock(text: &str) {
    dom::by_id("clock").unwrap_throw().set_text_content(Some(text));
}

fn offered(prompt: &Prompt) -> impl Iterator<Item = Choice> {
    [Choice::Once, Choice::Session, Choice::Always, Choice::Never]
        .into_iter()
        .filter(|choice| prompt.choices.contains(choice))
}

/// Stays in view however long the rest is.
fn heading(prompt: &Prompt) -> Tag {
    let wording = wording::of(prompt.category);
    let topic = tag("span", if wording.grave { "topic grave" } else { "topic" }).text(wording.topic);
    tag("header", "")
        .child(tag("div", "spread").child(topic).child(tag("span", "quiet").with("id", "clock").with("role", "timer")))
        .child(tag("h1", "").with("id", "question").text(wording.question))
        .children((!prompt.site.is_empty()).then(|| tag("p", "").with("id", "site").child(dom::site(&prompt.site))))
}

fn facts(prompt: &Prompt) -> Tag {
    let wording = wording::of(prompt.category);
    let intent = prompt.intent.as_deref().filter(|intent| !intent.trim().is_empty());
    let row = |label: &str, content: Tag| tag("div", "").child(tag("dt", "").text(label)).child(content);
    let said = intent.map(|intent| match prompt.category {
        Some(_) => row("Agent says", tag("dd", "said").child(foreign(intent))),
        None => row("Agent asks", tag("dd", "request").child(foreign(intent))).with("class", "wide"),
    });
    let caller = tag("dd", "brief").child(foreign(&prompt.program)).text(", session ").child(foreign(&prompt.session));
    let action = (prompt.category.is_some() && !prompt.action.is_empty())
        .then(|| row("Action", tag("dd", "brief strong").with("id", "action").child(foreign(&prompt.action))));
    let details = prompt.details.iter().map(|(label, text)| {
        let is_long = text.contains('\n') || text.chars().count() > 40;
        let label = tag("dt", "").child(foreign(label));
        tag("div", if is_long { "wide" } else { "" }).child(label).child(tag("dd", "exact").child(foreign(text)))
    });
    let amount =
        prompt.amount.as_deref().map(|amount| tag("dd", "brief amount").with("id", "amount").child(foreign(amount)));
    // The agent's own words come last, where they can push nothing out of view.
    let rows = tag("dl", "")
        .children(amount.map(|amount| row("Amount", amount)))
        .children(action)
        .child(row("Asked by", caller))
        .children(details)
        .children(said);
    let picture = prompt.picture.as_deref().filter(|picture| picture.starts_with("data:image/")).map(|picture| {
        tag("figure", "").child(tag("img", "").with("src", picture).with("alt", "The page, with the target outlined"))
    });
    let stakes =
        tag("p", if wording.grave { "stakes grave" } else { "stakes" }).with("id", "stakes").text(wording.stakes);
    tag("main", "").child(stakes).child(rows).children(picture)
}

fn answers(prompt: &Prompt) -> Tag {
    let button = |choice: Choice, class| {
        dom::button(&choice.to_string(), class, wording::label(choice, prompt.category), &choice)
    };
    tag("footer", "").child(button(Choice::Deny, "default")).children(offered(prompt).map(|choice| button(choice, "")))
}
