//! Moving a tab, and waiting for it to arrive.

use std::future::pending;
use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::maybe_done;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwarden_shared::{Code, Result, error, fail};
use tokio::time::Instant;

use super::tab::Command;
use super::{Tab, TabState};
use crate::guard::Permit;

pub const LOAD_PATIENCE: Duration = Duration::from_secs(30);
/// A page whose text is there is not held up longer than this by a picture or script that never comes.
const STRAGGLERS: Duration = Duration::from_secs(5);
/// A navigation that the page asked for starts within this time, or it was cancelled.
const START_PATIENCE: Duration = Duration::from_millis(500);
/// For a page that has failed to answer before.
const SECOND_CHANCE: Duration = Duration::from_secs(3);

const LOADED: &str =
    "new Promise((done) => (document.readyState === 'complete' ? done() : addEventListener('pageshow', done)))";
/// An element named "title" would hide `document.title`.
const TITLE_AND_STATUS: &str = "({title: Reflect.get(Document.prototype, 'title', document).toWellFormed(), \
                                status: performance.getEntriesByType('navigation')[0]?.responseStatus})";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrival {
    Loaded,
    StillLoading,
}

/// One page in the tab's history.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub id: i64,
    pub url: String,
    pub transition_type: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct History {
    pub entries: Vec<Entry>,
    pub current_index: usize,
}

impl Tab {
    pub async fn open(&self, _: &Permit, url: &str) -> Result<Arrival> {
        self.travel(|| self.command(None, "Page.navigate", json!({"url": url}))).await
    }

    pub async fn reload(&self, _: &Permit) -> Result<Arrival> {
        self.travel(|| self.command(None, "Page.reload", json!({}))).await
    }

    pub async fn go_to(&self, _: &Permit, entry: &Entry) -> Result<Arrival> {
        let commits = self.state.borrow().commits;
        let arrival =
            self.travel(|| self.command(None, "Page.navigateToHistoryEntry", json!({"entryId": entry.id}))).await?;
        // A page from the back-forward cache stops loading before it is said to have come.
        self.until(STRAGGLERS, |state| state.commits != commits || state.url == entry.url || state.is_stopped()).await;
        Ok(arrival)
    }

    /// Awaits a journey, and gets the new page's `title` and `status`. The question goes out while the page loads, and
    /// through the debugger, since the probe may still be on its way.
    pub async fn with_title(&self, journey: impl Future<Output = Result<Arrival>>) -> Result<(Arrival, Value)> {
        let commits = self.state.borrow().commits;
        let asking = |expression: &str| json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut early = pin!(maybe_done(async {
            self.until(LOAD_PATIENCE, |state| state.commits != commits).await;
            self.command(None, "Runtime.evaluate", asking(&format!("{LOADED}.then(() => {TITLE_AND_STATUS})"))).await
        }));
        let arrival = tokio::select! {
            biased;
            arrival = early.as_mut().then(|()| pending()) => arrival,
            arrival = journey => arrival,
        }?;
        let answer = match early.take_output() {
            Some(Ok(answer)) if self.state.borrow().commits == commits + 1 => answer,
            _ => self.devtools("Runtime.evaluate", asking(TITLE_AND_STATUS)).await.unwrap_or_default(),
        };
        Ok((arrival, answer["result"]["value"].clone()))
    }

    pub async fn whole_history(&self) -> Result<History> {
        let history = self.command(None, "Page.getNavigationHistory", json!({})).await?;
        serde_json::from_value(history).map_err(|_| error!(BrowserError, "the tab's history is malformed"))
    }

    /// The entry `offset` steps from the present one.
    pub async fn history(&self, offset: isize) -> Result<Option<Entry>> {
        let History { entries, current_index } = self.whole_history().await?;
        Ok(current_index.checked_add_signed(offset).and_then(|index| entries.into_iter().nth(index)))
    }

    async fn travel(&self, start: impl FnOnce() -> Command) -> Result<Arrival> {
        let deadline = Instant::now() + LOAD_PATIENCE;
        // A page whose thread is busy can be neither left nor reloaded. Chrome lets no extension stop its script, and
        // its process may hold the operator's tabs too.
        let is_stuck = self.state.borrow().stuck && !self.state.borrow().is_stopped();
        if is_stuck {
            self.patiently_for(SECOND_CHANCE, self.command(None, "Page.getFrameTree", json!({}))).await?;
        }
        self.state.send_modify(|state| (state.crashed, state.discarded, state.stuck) = (false, false, false));
        let (starts, commits, url) = {
            let state = self.state.borrow();
            (state.starts, state.commits, state.url.clone())
        };
        let started = self.patiently_for(LOAD_PATIENCE, start()).await.map_err(|fault| match fault.code {
            Code::PageUnresponsive => self.give_up(),
            _ => fault,
        })?;
        if let Some(reason) = started["errorText"].as_str().filter(|_| started["isDownload"] != true) {
            fail!(NavigationFailed, "the page did not load: {reason}");
        }
        self.until(START_PATIENCE, |state| state.starts != starts || state.url != url || state.is_stopped()).await;
        let arrival = self.arrive(commits, deadline).await?;
        let state = self.state.borrow();
        match &state.unreachable {
            Some(url) if state.commits != commits => fail!(NavigationFailed, "{url} did not load"),
            _ => self
                .obstacle(&state)
                .filter(|_| state.commits == commits || state.dialog.is_none())
                .map_or(Ok(arrival), Err),
        }
    }

    /// Waits for a navigation that an input set off, if there is one. `starts` and `commits` are the counts from before.
    pub async fn follow(&self, starts: u64, commits: u64) -> Result<Option<Arrival>> {
        if !self.until(START_PATIENCE, |state| !state.requested || state.is_stopped()).await {
            self.state.send_modify(|state| state.requested = false);
        }
        if !self.until(STRAGGLERS, |state| state.moving_frames.is_empty() || state.is_stopped()).await {
            self.state.send_modify(|state| state.moving_frames.clear());
        }
        if self.state.borrow().starts == starts && self.state.borrow().commits == commits {
            return Ok(None);
        }
        self.arrive(commits, Instant::now() + LOAD_PATIENCE).await.map(Some)
    }

    async fn arrive(&self, commits: u64, deadline: Instant) -> Result<Arrival> {
        let is_over = |state: &TabState| !state.loading && !state.requested || state.is_stopped();
        let patience = deadline.saturating_duration_since(Instant::now());
        if !self.watch(patience, |state| is_over(state) || state.parsed && state.commits != commits).await? {
            return if self.state.borrow().commits == commits {
                Err(self.give_up())
            } else {
                Ok(Arrival::StillLoading)
            };
        }
        Ok(if self.watch(STRAGGLERS, is_over).await? { Arrival::Loaded } else { Arrival::StillLoading })
    }

    /// Like [`Self::until`], but gets the debugger back if it is lost meanwhile, since no news comes without it.
    async fn watch(&self, patience: Duration, wanted: impl Fn(&TabState) -> bool) -> Result<bool> {
        let deadline = Instant::now() + patience;
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let in_time = self.until(left, |state| wanted(state) || !state.attached).await;
            if self.state.borrow().attached || self.is_gone() || left.is_zero() {
                return Ok(in_time);
            }
            self.attach().await.map_err(|fault| match fault.code {
                Code::BrowserNotConnected => super::lost(),
                _ => fault,
            })?;
        }
    }

    fn give_up(&self) -> tabwarden_shared::Error {
        self.state.send_modify(|state| state.stuck = false);
        drop(self.command(None, "Page.stopLoading", json!({})));
        error!(NavigationFailed, "page load timeout ({}s): the server has not answered", LOAD_PATIENCE.as_secs())
    }
}
