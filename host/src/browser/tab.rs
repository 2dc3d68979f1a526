//! A tab that a session drives: its state, and the debugger that keeps it working in the background.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use tabwarden_shared::link::Order;
use tabwarden_shared::{Code, Error, Result, error, fail};
use tokio::sync::watch;

use super::Browser;
use super::attachment::{FOREIGN_FRAME, is_for_foreign_frame};
use super::frames::FrameMap;
use super::records::Records;
use super::refs::Refs;
use crate::guard::TabMemory;
use crate::session::Session;

/// How long a page may keep its thread busy before it is called unresponsive.
pub(super) const PAGE_PATIENCE: Duration = Duration::from_secs(15);
/// A page that is silent for this long may have been frozen by the browser.
const THAW_AFTER: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Serialize)]
pub struct Dialog {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
    #[serde(skip)]
    pub url: String,
    /// What a prompt offers.
    #[serde(skip)]
    pub default: Option<String>,
}

/// Something that the next reply tells the agent.
#[derive(Clone, Debug)]
pub enum News {
    Opened {
        tab: i64,
        url: String,
    },
    /// A pop-up was closed again, since the session has all the tabs it may have.
    TooManyTabs,
    Download {
        url: String,
        name: String,
    },
    FileChooser,
}

#[derive(Clone, Debug, Default)]
pub struct TabState {
    pub url: String,
    pub dialog: Option<Dialog>,
    /// How many documents it has shown.
    pub commits: u64,
    /// The page has asked for a navigation that has not started yet.
    pub requested: bool,
    pub loading: bool,
    /// Frames that are following a link or a form.
    pub moving_frames: Vec<String>,
    /// How many navigations have started.
    pub starts: u64,
    pub parsed: bool,
    /// The address that failed, while the browser's error page shows.
    pub unreachable: Option<String>,
    pub crashed: bool,
    /// The browser dropped its page to save memory.
    pub discarded: bool,
    /// Closed, or taken from the session.
    pub gone: bool,
    /// Pop-ups that the page has asked for and that have not joined yet.
    pub expected_tabs: u32,
    pub news: Vec<News>,
    pub(super) attached: bool,
    pub closing: bool,
    /// Its page has failed to answer in time.
    pub(super) stuck: bool,
    pub(super) main_frame: String,
    /// Differs for each document.
    pub(super) loader: String,
    /// The debugger's sessions for frames in other processes.
    pub(super) frame_sessions: Vec<String>,
    /// The input that asks for files, and the debugger session that knows it.
    pub(super) file_chooser: Option<(Option<String>, Value)>,
    pub(super) dragged: Option<Value>,
    /// Counts inputs while file choosers are intercepted; 0 while they are not.
    pub(super) intercepting: u64,
}

pub struct Tab {
    pub id: i64,
    pub owner: Weak<Session>,
    /// It is the operator's own.
    pub borrowed: bool,
    pub state: watch::Sender<TabState>,
    pub refs: Mutex<Refs>,
    pub memory: Mutex<TabMemory>,
    pub records: Mutex<Records>,
    pub browser: Arc<Browser>,
    pub(super) frames: Mutex<FrameMap>,
    pub(super) attaching: tokio::sync::Mutex<()>,
}

impl Tab {
    /// `last_ref` is shared by a session's tabs, so that a ref from one means nothing in another.
    pub fn enrol(
        browser: &Arc<Browser>,
        id: i64,
        owner: Weak<Session>,
        last_ref: Arc<AtomicU32>,
        borrowed: bool,
    ) -> Arc<Self> {
        let tab = Arc::new(Self {
            id,
            owner,
            borrowed,
            state: watch::Sender::default(),
            refs: Mutex::new(Refs::new(last_ref)),
            memory: Mutex::default(),
            records: Mutex::default(),
            browser: browser.clone(),
            frames: Mutex::default(),
            attaching: tokio::sync::Mutex::new(()),
        });
        browser.tabs.lock().insert(id, tab.clone());
        tab
    }

    pub fn url(&self) -> String {
        self.state.borrow().url.clone()
    }

    pub fn dialog(&self) -> Option<Dialog> {
        self.state.borrow().dialog.clone()
    }

    pub fn is_gone(&self) -> bool {
        self.state.borrow().gone
    }

    /// Ends the host's hold on the tab, and leaves it open.
    pub fn release(&self) {
        self.browser.tell("debugger.detach", json!([{"tabId": self.id}]));
        self.forget();
    }

    pub fn forget(&self) {
        self.browser.tabs.lock().remove(&self.id);
        self.state.send_modify(|state| state.gone = true);
    }

    pub async fn close(&self) -> Result<()> {
        self.state.send_modify(|state| state.closing = true);
        if self.dialog().is_some() {
            drop(self.command(None, "Page.handleJavaScriptDialog", json!({"accept": false})));
        }
        let closed = self.browser.close_tabs(&[self.id]).await;
        self.forget();
        closed.or_else(|fault| if fault.message.contains("No tab with id") { Ok(()) } else { Err(fault) })
    }

    /// Sends a DevTools command now; its answer may be awaited later, or never.
    pub(super) fn command(&self, session: Option<&str>, method: &str, params: Value) -> Command {
        if method.starts_with("Input.") {
            self.note_input();
        }
        let mut target = json!({"tabId": self.id});
        if let Some(session) = session {
            target["sessionId"] = session.into();
        }
        let answer =
            self.browser.order(&Order::Chrome("debugger.sendCommand".to_owned()), &(target, method.to_owned(), params));
        let method = method.to_owned();
        Box::pin(async move {
            let answer = answer.await?;
            let Some(fault) = &answer.fault else { return answer.parse() };
            let reason = serde_json::from_str::<Value>(fault)
                .ok()
                .and_then(|fault| fault["message"].as_str().map(str::to_owned));
            fail!(BrowserError, "{method}: {}", reason.as_ref().unwrap_or(fault))
        })
    }

    pub(super) fn note_input(&self) {
        if let Some(session) = self.owner.upgrade() {
            session.inputs.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// To the tab and to each of its frames in another process.
    pub(super) fn send_all(&self, method: &str, params: &Value) -> Command {
        let sessions = self.state.borrow().frame_sessions.clone();
        sessions.iter().for_each(|session| drop(self.command(Some(session), method, params.clone())));
        self.command(None, method, params.clone())
    }

    pub(super) async fn command_all(&self, method: &str, params: &Value) -> Result<Value> {
        self.patiently(self.send_all(method, params)).await
    }

    pub(super) async fn devtools(&self, method: &str, params: Value) -> Result<Value> {
        self.patiently(self.command(None, method, params)).await
    }

    /// Awaits something that needs the page's thread, unless that turns out to be blocked or dead.
    pub(super) async fn patiently<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.patiently_for(PAGE_PATIENCE, work).await
    }

    pub(super) async fn patiently_for<T>(
        &self,
        patience: Duration,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let patience = patience + self.browser.link.borrow().as_ref().map(|link| link.grace()).unwrap_or_default();
        let mut state = self.state.subscribe();
        let stopped = async {
            let state = state.wait_for(TabState::is_stopped).await;
            state.ok().and_then(|state| self.obstacle(&state))
        };
        let late = async {
            tokio::time::sleep(THAW_AFTER).await;
            drop(self.command(None, "Page.setWebLifecycleState", json!({"state": "active"})));
            tokio::time::sleep(patience.saturating_sub(THAW_AFTER)).await;
            self.state.send_modify(|state| state.stuck = true);
        };
        tokio::select! {
            biased;
            outcome = work => outcome.map_err(|fault| self.explain(fault)),
            Some(obstacle) = stopped => Err(obstacle),
            () = late => {
                let fault = error!(PageUnresponsive, "the page has not answered for {} s; a script may be stuck", patience.as_secs());
                Err(fault.suggest("Wait and try again, or call close_tab and then navigate."))
            }
        }
    }

    /// What keeps anything from being done in the tab.
    pub fn obstacle(&self, state: &TabState) -> Option<Error> {
        match &state.dialog {
            _ if state.gone => {
                Some(error!(NoTab, "tab {} was closed, or the operator took it from the session", self.id))
            }
            _ if state.discarded => {
                Some(error!(TabCrashed, "the browser discarded the page in tab {} to save memory", self.id))
            }
            _ if state.crashed => Some(error!(TabCrashed, "tab {} has crashed", self.id)),
            Some(dialog) => Some(
                error!(DialogOpen, "the page shows a {} dialog: {:?}", dialog.kind, dialog.message)
                    .with_details(json!({"dialog": dialog})),
            ),
            None => None,
        }
    }

    pub(super) fn explain(&self, fault: Error) -> Error {
        let says = |words: &str| fault.code == Code::BrowserError && fault.message.contains(words);
        if is_for_foreign_frame(&fault) {
            self.mark_detached();
            return error!(BrowserError, "{FOREIGN_FRAME}")
                .suggest("Try again. If it stays, ask the operator to turn that extension (often a password manager) off for this site.");
        }
        if says("No tab with") {
            self.forget();
        }
        if says("Detached while") || says("not attached") {
            self.mark_detached();
            let lost = error!(OutcomeUnknown, "the debugger was detached from the tab during the action");
            return self.obstacle(&self.state.borrow()).unwrap_or(lost);
        }
        self.obstacle(&self.state.borrow()).filter(|_| fault.code == Code::BrowserError).unwrap_or(fault)
    }

    /// Waits for a state, and tells whether it came in time.
    pub async fn until(&self, patience: Duration, wanted: impl FnMut(&TabState) -> bool) -> bool {
        tokio::time::timeout(patience, self.state.subscribe().wait_for(wanted)).await.is_ok()
    }

    /// Why a ref means nothing in the page that the tab shows.
    pub fn missing_ref(&self, number: u32) -> Error {
        if (1..=self.refs.lock().last.load(Ordering::Relaxed)).contains(&number) {
            return error!(ElementStale, "@e{number} is not in the page that this tab shows");
        }
        error!(ElementNotFound, "unknown ref @e{number}: no snapshot has shown it")
    }
}

pub(super) type Command = futures_util::future::BoxFuture<'static, Result<Value>>;
