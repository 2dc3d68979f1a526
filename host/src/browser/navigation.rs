//! Moving a tab, and waiting for it to arrive.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tabwarden_shared::{Result, error, fail};
use tokio::time::Instant;

use super::tab::Command;
use super::{Tab, TabState};
use crate::guard::Permit;

pub const LOAD_PATIENCE: Duration = Duration::from_secs(30);
/// A page whose text is there is not held up longer than this by a picture or script that never comes.
const STRAGGLERS: Duration = Duration::from_secs(5);
/// A navigation that the page asked for starts within this time, or it was cancelled.
const START_PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrival {
    Loaded,
    StillLoading,
}

/// One page in the tab's history.
#[derive(Clone, Debug, Deserialize)]
pub struct Entry {
    pub id: i64,
    pub url: String,
}

fn is_stopped(state: &TabState) -> bool {
    state.dialog.is_some() || state.gone || state.crashed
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
        self.until(STRAGGLERS, |state| state.commits != commits || state.url == entry.url || is_stopped(state)).await;
        Ok(arrival)
    }

    /// The entry `offset` steps from the present one.
    pub async fn history(&self, offset: isize) -> Result<Option<Entry>> {
        let mut history = self.command(None, "Page.getNavigationHistory", json!({})).await?;
        let index = history["currentIndex"].as_u64().and_then(|index| (index as usize).checked_add_signed(offset));
        Ok(index.and_then(|index| serde_json::from_value(history["entries"].get_mut(index)?.take()).ok()))
    }

    async fn travel(&self, start: impl FnOnce() -> Command) -> Result<Arrival> {
        let deadline = Instant::now() + LOAD_PATIENCE;
        self.state.send_modify(|state| state.crashed = false);
        let (starts, commits, url) = {
            let state = self.state.borrow();
            (state.starts, state.commits, state.url.clone())
        };
        let started = self.patiently_for(LOAD_PATIENCE, start()).await.map_err(|fault| match fault.code {
            tabwarden_shared::Code::PageUnresponsive => self.give_up(),
            _ => fault,
        })?;
        if let Some(reason) = started["errorText"].as_str().filter(|_| started["isDownload"] != true) {
            fail!(NavigationFailed, "the page did not load: {reason}");
        }
        self.until(START_PATIENCE, |state| state.starts != starts || state.url != url || is_stopped(state)).await;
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
        if !self.until(START_PATIENCE, |state| !state.requested || is_stopped(state)).await {
            self.state.send_modify(|state| state.requested = false);
        }
        if self.state.borrow().starts == starts && self.state.borrow().commits == commits {
            return Ok(None);
        }
        self.arrive(commits, Instant::now() + LOAD_PATIENCE).await.map(Some)
    }

    async fn arrive(&self, commits: u64, deadline: Instant) -> Result<Arrival> {
        let is_over = |state: &TabState| !state.loading && !state.requested || is_stopped(state);
        let patience = deadline.saturating_duration_since(Instant::now());
        if !self.until(patience, |state| is_over(state) || state.parsed && state.commits != commits).await {
            return if self.state.borrow().commits == commits {
                Err(self.give_up())
            } else {
                Ok(Arrival::StillLoading)
            };
        }
        Ok(if self.until(STRAGGLERS, is_over).await { Arrival::Loaded } else { Arrival::StillLoading })
    }

    fn give_up(&self) -> tabwarden_shared::Error {
        drop(self.command(None, "Page.stopLoading", json!({})));
        error!(NavigationFailed, "page load timeout ({}s): the server has not answered", LOAD_PATIENCE.as_secs())
    }
}
