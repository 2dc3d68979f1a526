//! The toolbar panel: what waits, what each session is doing, and the grants in force.

use std::cell::RefCell;
use std::rc::Rc;

use tabwarden_shared::operator::{ActionView, Command, FromPage, GrantView, Panel, SessionView, ToPage};
use wasm_bindgen::JsValue;

use crate::dom::{self, Tag, button, foreign, tag};
use crate::port::Port;
use crate::wording;

const RECONNECT_MS: i32 = 1000;
const ACTIONS_SHOWN: usize = 4;

pub fn start() {
    let port = Rc::new(RefCell::new(Port::open()));
    follow(port.clone());
    dom::on_press(move |command| {
        port.borrow().send(&FromPage::Command { command });
    });
}

fn follow(port: Rc<RefCell<Port>>) {
    let shared = port.clone();
    let reconnect = move || {
        shared.replace(Port::open());
        follow(shared);
    };
    port.borrow().listen(
        |message| {
            if let ToPage::Panel { panel } = message {
                view(&panel).show_as("state");
            }
        },
        || {
            let notice = tag("p", "empty").text("Not connected. Run ").child(tag("code", "").text("tabwarden doctor"));
            tag("main", "").child(notice.text(" to see why.")).show_as("state");
            dom::after(RECONNECT_MS, reconnect);
        },
    );
    port.borrow().send(&FromPage::ShowPanel);
}

fn view(panel: &Panel) -> Tag {
    // An empty section is hidden rather than left out, so that the others keep their places and their nodes.
    let section = |title: &str, items: Vec<Tag>| {
        let section = tag("section", "").child(tag("h2", "").text(title));
        if items.is_empty() { section.with("hidden", "") } else { section.children(items) }
    };
    let mut sessions: Vec<_> = panel.sessions.iter().map(session).collect();
    if sessions.is_empty() {
        sessions.push(tag("p", "empty").text("No agent is working in this browser."));
    }
    tag("main", "")
        .child(section("Waiting for you", panel.waiting.iter().map(|(id, action)| waiting(id, action)).collect()))
        .child(section("Sessions", sessions))
        .child(section("Grants and refusals", panel.grants.iter().map(grant).collect()))
}

fn waiting(id: &str, action: &str) -> Tag {
    let show = button(&format!("raise-{id}"), "default", "Show", &Command::Raise { prompt: id.to_owned() });
    tag("div", "card spread waiting").child(line(action)).child(show)
}

fn session(view: &SessionView) -> Tag {
    let session = || view.name.clone();
    let control = |id: &str, class, label: &str, command| {
        button(&format!("{id}-{}", view.name), class, label, &command)
            .with("aria-label", &format!("{label}: {}", view.name))
    };
    let (state, pause) = match view.paused {
        true => (
            tag("span", "topic grave").text("Paused"),
            control("pause", "default", "Resume", Command::Resume { session: session() }),
        ),
        false => {
            (tag("span", "topic").text("Active"), control("pause", "", "Pause", Command::Pause { session: session() }))
        }
    };
    let controls = tag("div", "controls")
        .child(pause)
        .child(control("take-over", "", "Take over", Command::TakeOver { session: session() }))
        .child(control("end", "", "End", Command::End { session: session() }));
    let tabs = view
        .tabs
        .iter()
        .map(|tab| tag("li", "").child(line(&tab.title)).child(tag("div", "small").child(dom::site(&tab.site))));
    let name = tag("h3", "line").with("title", &view.name).child(foreign(&view.name));
    tag("article", "card")
        .child(tag("div", "spread").child(name).child(state))
        .child(tag("div", "quiet small").child(line(&view.program)))
        .child(controls)
        .child(tag("ul", "tabs").with("aria-label", "Tabs").children(tabs))
        .child(
            tag("ol", "actions small")
                .with("aria-label", "Latest actions")
                .children(view.actions.iter().take(ACTIONS_SHOWN).map(action)),
        )
}

fn action(view: &ActionView) -> Tag {
    let at = js_sys::Date::new(&JsValue::from_f64(view.at_ms));
    let time = format!("{:02}:{:02}:{:02}", at.get_hours(), at.get_minutes(), at.get_seconds());
    tag("li", "")
        .child(tag("time", "quiet").text(&time))
        .child(line(&view.summary))
        .children(view.failure.as_ref().map(|code| tag("span", "failure").text(&code.replace('_', " "))))
}

fn grant(view: &GrantView) -> Tag {
    let (verdict, undo) = if view.allows { ("allowed", "Revoke") } else { ("refused", "Lift") };
    let what = format!("{}: {verdict}", wording::of(Some(view.category)).topic);
    let words = tag("div", "words")
        .child(tag("div", "strong").text(&what))
        .child(tag("div", "").child(dom::site(&view.site)))
        .child(tag("div", "quiet small").child(line(&view.scope)));
    let undo = button(&format!("revoke-{}", view.id), "", undo, &Command::Revoke { grant: view.id })
        .with("aria-label", &format!("{undo} {what} on {}", view.site));
    tag("div", "card spread").child(words).child(undo)
}

/// One line, cut at the edge, and whole in its tooltip.
fn line(words: &str) -> Tag {
    tag("div", "line").with("title", words).child(foreign(words))
}
