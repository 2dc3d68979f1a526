//! The browsers and their tabs. Reading is open to the whole host; whatever changes a page takes the gate's `Permit`.

mod attachment;
mod capture;
mod events;
mod frames;
mod framing;
mod input;
mod link;
mod listeners;
mod navigation;
mod page;
mod records;
mod refs;
mod tab;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabwarden_shared::link::{Order, RelayHello, WorkerHello};
use tabwarden_shared::operator::ToPage;
use tabwarden_shared::{Error, Result, error, fail};
use tokio::sync::watch;

pub use capture::Clip;
pub use events::text;
pub use frames::{Frame, FrameWindow};
pub use framing::{frames, read_frame};
pub use input::{Edit, Pointer};
pub use link::{Incoming, Link};
pub use navigation::{Arrival, Entry};
pub use page::Query;
pub use refs::Said;
pub use tab::{Dialog, News, Tab, TabState};

/// How long a call waits for a worker that is restarting.
pub const RECONNECT: Duration = Duration::from_secs(2);
/// Longer than a stopped worker sleeps until its alarm.
const LONGEST_ABSENCE: Duration = Duration::from_secs(45);
const API_PATIENCE: Duration = Duration::from_secs(15);

/// One run of one browser profile. It outlasts its relay and its worker.
pub struct Browser {
    pub name: String,
    pub hello: WorkerHello,
    /// It runs on the profile of `tabwarden launch`.
    pub launched: bool,
    link: watch::Sender<Option<Arc<Link>>>,
    /// When it is given up, if it has not connected again.
    given_up: Mutex<Instant>,
    tabs: Mutex<HashMap<i64, Arc<Tab>>>,
}

impl Browser {
    pub fn new(relay: RelayHello, hello: WorkerHello) -> Self {
        let short: String = hello.profile.chars().filter(char::is_ascii_alphanumeric).take(6).collect();
        let name = format!("{}-{short}", if relay.launched { "launched" } else { "profile" });
        let (link, given_up) = (watch::Sender::new(None), Mutex::new(Instant::now()));
        Self { name, hello, launched: relay.launched, link, given_up, tabs: Mutex::default() }
    }

    pub fn is_headless(&self) -> bool {
        self.hello.user_agent.contains("HeadlessChrome")
    }

    pub fn is_connected(&self) -> bool {
        self.link.borrow().is_some()
    }

    /// Whether it has quit, rather than lost its connection for a moment.
    pub fn has_ended(&self) -> bool {
        !self.is_connected() && *self.given_up.lock() <= Instant::now()
    }

    /// Its profile has started another run.
    pub fn end(&self) {
        *self.given_up.lock() = Instant::now();
        self.tabs().iter().for_each(|tab| tab.forget());
    }

    pub fn connect(&self, link: Arc<Link>) {
        // A worker without a host lets go of every tab.
        self.tabs().iter().for_each(|tab| tab.mark_detached());
        if let Some(old) = self.link.send_replace(Some(link)) {
            old.close();
        }
    }

    pub fn disconnect(&self, link: &Arc<Link>) {
        *self.given_up.lock() = Instant::now() + LONGEST_ABSENCE;
        let was_present =
            self.link.send_if_modified(|current| current.take_if(|current| Arc::ptr_eq(current, link)).is_some());
        link.close();
        if was_present {
            self.tabs().iter().for_each(|tab| tab.mark_detached());
        }
    }

    pub fn tabs(&self) -> Vec<Arc<Tab>> {
        self.tabs.lock().values().cloned().collect()
    }

    pub fn tab(&self, id: i64) -> Option<Arc<Tab>> {
        self.tabs.lock().get(&id).cloned()
    }

    /// Waits a moment for a connection that is on its way back.
    pub async fn reachable(&self) -> Result<()> {
        let mut link = self.link.subscribe();
        if tokio::time::timeout(RECONNECT, link.wait_for(Option::is_some)).await.is_err() {
            fail!(BrowserNotConnected, "the browser {} is not connected", self.name);
        }
        Ok(())
    }

    /// Sends now; the answer may be awaited later, or never.
    fn order<T: Serialize>(&self, order: &Order, args: &T) -> impl Future<Output = Result<Incoming>> + use<T> {
        let answered = self.link.borrow().as_ref().map(|link| link.send(order, args));
        async move { answered.ok_or_else(lost)?.await.map_err(|_| lost()) }
    }

    /// Calls a function of the `chrome` API that reaches no page.
    pub fn api<T: DeserializeOwned>(
        &self,
        path: &'static str,
        args: Value,
    ) -> impl Future<Output = Result<T>> + use<T> {
        debug_assert!(!path.starts_with("debugger.send") && !path.starts_with("scripting."));
        let answer = self.order(&Order::Chrome(path.to_owned()), &args);
        async move {
            let late = |_| error!(BrowserError, "the browser did not answer {path} in {} s", API_PATIENCE.as_secs());
            let answer = tokio::time::timeout(API_PATIENCE, answer).await.map_err(late)??;
            answer.fault.as_ref().map_or_else(|| answer.parse(), |fault| Err(error!(BrowserError, "{path}: {fault}")))
        }
    }

    /// Like [`Self::api`], where the outcome does not matter.
    pub fn tell(&self, path: &'static str, args: Value) {
        drop(self.api::<Value>(path, args));
    }

    /// What the extension keeps for this profile under a key.
    pub async fn stored(&self, key: &str) -> Result<Value> {
        Ok(self.api::<Value>("storage.local.get", json!([key])).await?[key].take())
    }

    pub fn store(&self, key: &str, value: Value) {
        self.tell("storage.local.set", json!([{key: value}]));
    }

    /// Closes tabs. They leave their group first, or Chrome would keep that among its saved groups.
    pub async fn close_tabs(&self, ids: &[i64]) -> Result<()> {
        self.tell("tabs.ungroup", json!([ids]));
        self.api::<Value>("tabs.remove", json!([ids])).await.map(drop)
    }

    pub async fn cookie_hosts(&self) -> Result<Vec<String>> {
        self.order(&Order::CookieHosts, &()).await?.parse()
    }

    pub fn show_operator(&self, port: u32, message: &ToPage) {
        drop(self.order(&Order::Operator(port), message));
    }
}

fn lost() -> Error {
    error!(OutcomeUnknown, "the browser went away or stopped answering during the action")
}
