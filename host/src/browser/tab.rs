//! A tab that a session drives: its state, and the debugger that keeps it working in the background.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::future::try_join_all;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use tabwarden_shared::link::Order;
use tabwarden_shared::{Code, Error, Result, error, fail};
use tokio::sync::watch;

use super::Browser;
use super::frames::FrameMap;
use super::records::Records;
use super::refs::Refs;
use crate::guard::TabMemory;
use crate::session::Session;

/// How long a page may keep its thread busy before it is called unresponsive.
pub(super) const PAGE_PATIENCE: Duration = Duration::from_secs(15);
const EARLY_SCRIPT: &str = include_str!("../../../extension/static/early.js");
const LATE_SCRIPT: &str = include_str!("../../../extension/static/late.js");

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
    /// How many navigations have started.
    pub starts: u64,
    pub parsed: bool,
    /// The address that failed, while the browser's error page shows.
    pub unreachable: Option<String>,
    pub crashed: bool,
    /// Closed, or taken from the session.
    pub gone: bool,
    /// Pop-ups that the page has asked for and that have not joined yet.
    pub expected_tabs: u32,
    pub news: Vec<News>,
    pub(super) attached: bool,
    pub(super) closing: bool,
    pub(super) main_frame: String,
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
    attaching: tokio::sync::Mutex<()>,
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

    pub fn mark_detached(&self) {
        self.state.send_modify(|state| {
            (state.attached, state.loading, state.requested, state.intercepting) = (false, false, false, 0);
            state.dialog = None;
            state.frame_sessions.clear();
        });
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
        let closed = self.browser.api::<Value>("tabs.remove", json!([self.id])).await;
        self.forget();
        closed.map(drop).or_else(|fault| if fault.message.contains("No tab with id") { Ok(()) } else { Err(fault) })
    }

    /// Attaches the debugger unless it is attached. Without this set-up a background tab drops input and draws nothing.
    pub async fn attach(self: &Arc<Self>) -> Result<()> {
        self.browser.reachable().await?;
        let _alone = self.attaching.lock().await;
        if self.state.borrow().attached {
            return Ok(());
        }
        let target = json!({"tabId": self.id});
        let kept = self.browser.api::<Value>("tabs.update", json!([self.id, {"autoDiscardable": self.borrowed}]));
        let attach = || self.browser.api::<Value>("debugger.attach", json!([target, "1.3"]));
        let mut attached = attach().await;
        if attached.as_ref().is_err_and(|fault| fault.message.contains("already attached")) {
            // A worker that was restarted does not know what its forerunner held.
            self.browser.api::<Value>("debugger.detach", json!([target])).await.ok();
            attached = attach().await;
        }
        attached.map_err(|fault| self.explain(fault))?;
        if kept.await?["discarded"] == true {
            self.browser.tell("tabs.reload", json!([self.id]));
        }
        let tree = self.command(None, "Page.getFrameTree", json!({}));
        let mut steps = self.prepare(None);
        let catch_up = json!({"expression": LATE_SCRIPT, "includeCommandLineAPI": true, "silent": true});
        drop(self.command(None, "Runtime.evaluate", catch_up));
        steps.push(self.command(None, "Emulation.setFocusEmulationEnabled", json!({"enabled": true})));
        // No frame is ever acknowledged: being captured is what makes the tab render.
        drop(self.command(None, "Page.startScreencast", json!({"format": "jpeg", "maxWidth": 16, "maxHeight": 16})));
        let outcome = self.patiently(async { Ok((tree.await?, try_join_all(steps).await?)) }).await;
        let frame = match &outcome {
            Ok((tree, _)) => &tree["frameTree"]["frame"],
            Err(fault) if matches!(fault.code, Code::DialogOpen | Code::TabCrashed) => &Value::Null,
            Err(fault) => return Err(fault.clone()),
        };
        self.state.send_modify(|state| {
            state.attached = true;
            if let Some(id) = frame["id"].as_str() {
                (state.main_frame, state.url) = (id.to_owned(), super::events::address_of(frame));
            }
        });
        Ok(())
    }

    /// What the tab and each of its frames in another process need.
    pub(super) fn prepare(&self, session: Option<&str>) -> Vec<Command> {
        let follow = json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{"type": "iframe"}]});
        let early = json!({"source": EARLY_SCRIPT, "runImmediately": true});
        let always = [
            ("Page.enable", json!({})),
            ("Page.addScriptToEvaluateOnNewDocument", early),
            ("Target.setAutoAttach", follow),
        ];
        let recording = self.records.lock().domains();
        always.into_iter().chain(recording).map(|(method, params)| self.command(session, method, params)).collect()
    }

    /// Sends a DevTools command now; its answer may be awaited later, or never.
    pub(super) fn command(&self, session: Option<&str>, method: &str, params: Value) -> Command {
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
        let mut state = self.state.subscribe();
        let stopped = async {
            let state = state.wait_for(|state| state.dialog.is_some() || state.crashed || state.gone).await;
            state.ok().and_then(|state| self.obstacle(&state))
        };
        tokio::select! {
            biased;
            outcome = work => outcome.map_err(|fault| self.explain(fault)),
            Some(obstacle) = stopped => Err(obstacle),
            () = tokio::time::sleep(patience) => {
                fail!(PageUnresponsive, "the page has not answered for {} s; a script may be stuck", patience.as_secs())
            }
        }
    }

    /// What keeps anything from being done in the tab.
    pub fn obstacle(&self, state: &TabState) -> Option<Error> {
        match &state.dialog {
            _ if state.gone => {
                Some(error!(NoTab, "tab {} was closed, or the operator took it from the session", self.id))
            }
            _ if state.crashed => Some(error!(TabCrashed, "tab {} has crashed", self.id)),
            Some(dialog) => Some(
                error!(DialogOpen, "the page shows a {} dialog: {:?}", dialog.kind, dialog.message)
                    .with_details(json!({"dialog": dialog})),
            ),
            None => None,
        }
    }

    fn explain(&self, fault: Error) -> Error {
        let says = |words: &str| fault.code == Code::BrowserError && fault.message.contains(words);
        if says("chrome-extension://") {
            return error!(BrowserError, "the page holds a frame of another extension, so Chrome refuses the debugger")
                .suggest("Call reload. If it returns, ask the operator to turn that extension (often a password manager) off for this site.");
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
