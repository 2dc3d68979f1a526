//! Each link of the chain is killed or stalled in the middle of a task.

mod disk;
mod links;
mod tabs;

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tabwarden_shared::{Code, Result};

use crate::support::{Response, Session, Site, until};

/// A site whose server can keep a click or a page load in flight for as long as a test needs.
pub struct Trap {
    pub site: Site,
    /// A page with the buttons `#count`, which the server counts and can hold, `#pay` and `#spin`.
    pub url: String,
    gate: Arc<Mutex<()>>,
}

impl Trap {
    pub fn start() -> Self {
        let (site, gate) = (Site::start(), Arc::new(Mutex::new(())));
        let waiting = gate.clone();
        site.handle("held", move |_| {
            drop(waiting.lock());
            Response::page("Released").header("cache-control", "no-store")
        });
        let url = site.page(
            "<script>function tell(path) { const call = new XMLHttpRequest(); call.open('POST', path, false); call.send() }</script>
             <p><button id=count onclick=\"tell('/held')\">Count</button> <input aria-label=Note>
             <p><button id=spin onclick=\"tell('/spinning'); for (;;);\">Spin</button>
             <form><button id=pay type=button onclick=\"tell('/paid')\">Pay now</button></form>",
        );
        Self { site, url, gate }
    }

    pub fn count(&self, path: &str) -> usize {
        self.site.received_at(path).len()
    }

    /// Runs `work` while the server holds a request that `start` has set off.
    pub fn holding<S, T>(&self, subject: &mut S, start: impl FnOnce(&mut S), work: impl FnOnce(&mut S) -> T) -> T {
        let (_held, before) = (self.gate.lock(), self.count("held"));
        start(subject);
        until("the server got the request", || self.count("held") > before);
        work(subject)
    }

    /// The reply to a click that the page has got, and is still handling when `fault` strikes.
    pub fn click_during(&self, session: &mut Session, fault: impl FnOnce()) -> Result<Value> {
        let finish = |session: &mut Session| {
            fault();
            session.finish()
        };
        self.holding(session, |session| session.begin("click", json!({"selector": "#count"})), finish)
    }
}

/// The call must have failed so, and must not invite a blind second try.
#[track_caller]
fn assert_final(outcome: Result<Value>, code: Code) {
    let fault = outcome.unwrap_err();
    assert_eq!((fault.code, fault.retryable), (code, false), "{fault}");
}
