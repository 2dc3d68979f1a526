//! Sessions: each one named task, with its own tabs in one browser.

mod browsers;
mod group;

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64};

use parking_lot::{Mutex, MutexGuard};
use tabwarden_shared::operator::ActionView;
use tabwarden_shared::secrets::Memory;
use tabwarden_shared::wire::Door;
use tabwarden_shared::{Result, fail};
use tokio::sync::watch;
use tokio::time::Instant;

pub use browsers::Browsers;

use crate::browser::{Browser, Tab};

const MAX_SESSIONS: usize = 256;
const MAX_NAME_CHARS: usize = 200;

#[derive(Default)]
pub struct Sessions(Mutex<BTreeMap<String, Arc<Session>>>);

impl Sessions {
    /// The session of that name, made if need be.
    pub fn named(&self, name: &str) -> Result<Arc<Session>> {
        if name.trim().is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
            fail!(InvalidRequest, "a session's name must be 1 to {MAX_NAME_CHARS} printable characters");
        }
        let mut sessions = self.0.lock();
        if !sessions.contains_key(name) && sessions.len() >= MAX_SESSIONS {
            sessions.retain(|_, session| {
                Arc::strong_count(session) > 1 || !session.tabs().is_empty() || session.state().is_paused()
            });
            if sessions.len() >= MAX_SESSIONS {
                fail!(LimitReached, "{MAX_SESSIONS} sessions are open; call close_session on some");
            }
        }
        Ok(sessions.entry(name.to_owned()).or_insert_with(|| Arc::new(Session::new(name))).clone())
    }

    pub fn get(&self, name: &str) -> Option<Arc<Session>> {
        self.0.lock().get(name).cloned()
    }

    /// Those that have used a browser.
    pub fn active(&self) -> Vec<Arc<Session>> {
        self.0.lock().values().filter(|session| session.state().browser.is_some()).cloned().collect()
    }

    /// Ends the sessions that nobody but this client uses, now that it has gone. The operator keeps a paused one.
    pub async fn leave(&self, door: Door, client: u64) {
        let is_deserted = |session: &&Arc<Session>| {
            let mut state = session.state();
            state.users.remove(&(door, client)) && state.users.is_empty() && !state.is_paused()
        };
        let deserted: Vec<_> = self.0.lock().values().filter(is_deserted).cloned().collect();
        for session in deserted {
            if let Err(fault) = self.end(&session).await {
                tracing::warn!("the tabs of a client that has gone stay open: {}", fault.code);
            }
        }
    }

    /// Ends a session and the calls that it has in flight, and counts the tabs that this closed.
    pub async fn end(&self, session: &Arc<Session>) -> Result<usize> {
        self.0.lock().retain(|_, known| !Arc::ptr_eq(known, session));
        session.ended.send_replace(true);
        let closed = session.close_all().await;
        // What could not be closed is left over, for a later session of this name to close.
        session.tabs().iter().for_each(|tab| tab.release());
        closed
    }
}

pub struct Session {
    pub name: String,
    /// Actions in one session take turns.
    pub queue: tokio::sync::Mutex<()>,
    pub ended: watch::Sender<bool>,
    /// How many inputs it has sent to pages.
    pub inputs: AtomicU64,
    pub mask_memory: Mutex<Memory>,
    last_ref: Arc<AtomicU32>,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub browser: Option<Arc<Browser>>,
    pub program: String,
    /// The door and client of each caller that has used it and not left.
    pub users: HashSet<(Door, u64)>,
    pub group_title: Option<String>,
    /// By the operator, until they resume it.
    pub paused: bool,
    pub in_handoff: bool,
    /// Newest first.
    pub latest: VecDeque<ActionView>,
    pub action_count: u64,
    pub last_action: Option<Instant>,
    /// What the session itself copied.
    pub clipboard: String,
    /// Sites that had cookies when the session last looked.
    pub cookie_sites: HashSet<String>,
    /// Sites that had none when the session first used them.
    pub fresh_sites: HashSet<String>,
    tabs: Vec<Arc<Tab>>,
    current: Option<i64>,
    group: Option<i64>,
}

impl State {
    /// A pause ends with its browser, whose panel alone could lift it.
    pub fn is_paused(&self) -> bool {
        self.paused && self.browser.as_ref().is_some_and(|browser| !browser.has_ended())
    }
}

impl Session {
    fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            queue: tokio::sync::Mutex::new(()),
            ended: watch::Sender::new(false),
            inputs: AtomicU64::default(),
            mask_memory: Mutex::default(),
            last_ref: Arc::default(),
            state: Mutex::default(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn tabs(&self) -> Vec<Arc<Tab>> {
        let mut state = self.state();
        state.tabs.retain(|tab| !tab.is_gone());
        state.tabs.clone()
    }

    pub fn current(&self) -> Option<i64> {
        self.state().current
    }

    pub fn make_current(&self, tab: Option<&Tab>) {
        self.state().current = tab.map(|tab| tab.id);
    }

    /// One of its own tabs: that with this id, or the current one.
    pub fn tab(&self, id: Option<i64>) -> Result<Arc<Tab>> {
        let wanted = id.or(self.current());
        match (self.tabs().into_iter().find(|tab| Some(tab.id) == wanted), id, wanted) {
            (Some(tab), ..) => Ok(tab),
            (_, Some(id), _) => fail!(TabNotOwned, "tab {id} is not one of session {:?}", self.name),
            (.., Some(_)) => fail!(NoTab, "session {:?} tab was closed — navigate or find_tab first", self.name),
            _ => fail!(NoTab, "session {:?} has no tab — navigate or find_tab first", self.name),
        }
    }

    /// Takes a tab of the browser into the session.
    pub fn enrol(self: &Arc<Self>, browser: &Arc<Browser>, id: i64, borrowed: bool) -> Arc<Tab> {
        let tab = Tab::enrol(browser, id, Arc::downgrade(self), self.last_ref.clone(), borrowed);
        self.state().tabs.push(tab.clone());
        tab
    }
}
