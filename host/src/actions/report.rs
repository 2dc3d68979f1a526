//! What an action set off: a new page, tab, dialog or download, and the lines that changed.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tabwarden_shared::engine::{LONGEST_TRANSITION_MS, Look};
use tabwarden_shared::page::Node;
use tabwarden_shared::view::{self, Diff};
use tabwarden_shared::{Code, Result};

use crate::browser::{Arrival, Frame, News, Query, Tab};
use crate::guard::{Seen, Sight, Target, Turn, look, note_arrival, sites};

/// In characters.
pub const CHANGES_BUDGET: usize = 1500;
/// A page that has not stirred gets this long, about two frames, to show what the input did.
const FIRST_STIR_MS: u32 = 40;
/// Only spent on a pop-up that is known to be coming.
const POP_UP_PATIENCE: Duration = Duration::from_secs(5);

pub fn lines_of(nodes: Vec<Node>) -> Vec<String> {
    view::lines(&view::reachable(nodes)).into_iter().map(|line| line.text).collect()
}

/// Notes that the agent now knows the page as it is.
pub fn remember(tab: &Tab, sight: &Sight, lines: Vec<String>) {
    let commits = tab.state.borrow().commits;
    let patches = sight.head.partial.then(HashSet::new);
    tab.memory.lock().seen = Some(Seen { document: sight.top.document.clone(), commits, lines, patches });
}

/// The first step of a report, taken while the input was still being confirmed.
pub enum Glance {
    Settled,
    Seen(Box<Sight>),
}

/// A tab as it was before an action.
pub struct Before {
    pub tab: Arc<Tab>,
    url: String,
    starts: u64,
    commits: u64,
    /// The lines around the target, which on a large page are all that is compared line by line.
    nearby: Vec<String>,
    /// Set only if nothing was sent to the page since.
    pub glanced: Option<Glance>,
}

impl Before {
    pub fn now(tab: &Arc<Tab>) -> Self {
        let state = tab.state.borrow();
        Self {
            tab: tab.clone(),
            url: state.url.clone(),
            starts: state.starts,
            commits: state.commits,
            nearby: Vec::new(),
            glanced: None,
        }
    }

    /// The session's tab, with something to compare against if the agent has never looked at its page.
    pub async fn of(turn: &Turn<'_>) -> Result<Self> {
        let tab = turn.tab().await?;
        let commits = tab.state.borrow().commits;
        let is_known = tab.memory.lock().seen.as_ref().is_some_and(|seen| seen.commits == commits);
        if !is_known && tab.dialog().is_none() {
            let sight = look(turn, &tab, &Look { changed: true, ..Look::default() }).await?;
            remember(&tab, &sight, lines_of(sight.nodes.clone()));
        }
        Ok(Self::now(&tab))
    }

    pub fn around(&mut self, target: &Target) {
        if target.is_scene_partial {
            let mut nodes = target.scene.nodes.clone();
            let mut refs = self.tab.refs.lock();
            nodes.iter_mut().filter(|node| node.id != 0).for_each(|node| refs.assign(&target.frame, node));
            self.nearby = lines_of(nodes);
        }
    }

    fn is_moving(&self) -> bool {
        let state = self.tab.state.borrow();
        let is_loading = state.starts != self.starts && state.loading || !state.moving_frames.is_empty();
        state.requested || is_loading || state.commits != self.commits
    }

    async fn settle(&self) {
        self.tab.query_top::<()>(Query::Quiesce, json!({"ms": LONGEST_TRANSITION_MS})).await.ok();
    }

    async fn look_if_open(&self, turn: &Turn<'_>, settle: bool) -> Result<Option<Sight>> {
        match sites::is_address_open(turn, &self.tab.url()) {
            true => look(turn, &self.tab, &Look { changed: true, settle, ..Look::default() }).await.map(Some),
            false => Ok(None),
        }
    }

    /// Await it beside the question whether the input arrived, which spares a round trip. A frame's answer may come
    /// later than the page's, so this is only for the top document.
    pub async fn glance(&self, turn: &Turn<'_>, frame: &Frame) -> Option<Glance> {
        if frame.holder.is_some() || self.is_moving() {
            return None;
        }
        if turn.is_step {
            self.settle().await;
            return Some(Glance::Settled);
        }
        self.look_if_open(turn, true).await.ok()?.map(|sight| Glance::Seen(sight.into()))
    }

    /// Waits for what the input set off, and adds it to `data`. The action has happened, so nothing here fails it.
    pub async fn report(mut self, turn: &Turn<'_>, mut data: Value) -> Result<Value> {
        data["success"] = true.into();
        if turn.is_step {
            if self.glanced.is_none() {
                self.settle().await;
            }
            self.follow().await?;
            return Ok(data);
        }
        let changes = match self.changes(turn, true).await {
            Ok(changes) => changes,
            Err(fault) if fault.code == Code::DialogOpen => Vec::new(),
            Err(fault) => vec![format!("‹{}›", fault.message)],
        };
        Ok(self.with_news(data, changes).await)
    }

    /// Like [`Self::report`], where there was no input to wait for.
    pub async fn summary(mut self, turn: &Turn<'_>, mut data: Value) -> Value {
        data["success"] = true.into();
        if turn.is_step {
            return data;
        }
        let changes = self.changes(turn, false).await.unwrap_or_default();
        self.with_news(data, changes).await
    }

    async fn follow(&self) -> Result<Option<Arrival>> {
        let arrival = self.tab.follow(self.starts, self.commits).await;
        note_arrival(&self.tab).await;
        arrival
    }

    async fn changes(&mut self, turn: &Turn<'_>, after_input: bool) -> Result<Vec<String>> {
        let first = match self.glanced.take() {
            _ if self.is_moving() => None,
            Some(Glance::Seen(sight)) => Some(*sight),
            _ => self.look_if_open(turn, after_input).await?,
        };
        let tab = &self.tab;
        if let Some(sight) = first.filter(|_| !self.is_moving()) {
            let count = sight.head.changes;
            let report = compare(tab, sight, &self.nearby, CHANGES_BUDGET);
            let stirs = async || {
                tab.query_top::<u32>(Query::NextChange, json!({"since": count, "ms": FIRST_STIR_MS}))
                    .await
                    .map_or(true, |(now, _)| now != count)
            };
            if !report.is_empty() || !after_input || !stirs().await && !self.is_moving() {
                return Ok(report);
            }
        }
        let arrival = self.follow().await?;
        if let Some(url) = &tab.state.borrow().unreachable {
            return Ok(vec![format!("‹{url} did not load›")]);
        }
        let Some(sight) = self.look_if_open(turn, after_input).await? else {
            return Ok(vec!["‹this site needs the operator's leave, or is not allowed›".to_owned()]);
        };
        let mut report = compare(tab, sight, &self.nearby, CHANGES_BUDGET);
        report.extend((arrival == Some(Arrival::StillLoading)).then(|| "‹still loading›".to_owned()));
        Ok(report)
    }

    pub async fn with_news(self, mut data: Value, mut changes: Vec<String>) -> Value {
        let tab = &self.tab;
        tab.until(POP_UP_PATIENCE, |state| state.expected_tabs == 0 || state.gone).await;
        let mut news = Vec::new();
        tab.state.send_modify(|state| (state.expected_tabs, news) = (0, std::mem::take(&mut state.news)));
        let (mut opened, mut downloads) = (Vec::new(), Vec::new());
        for item in news {
            match item {
                News::Opened { tab, url } => opened.push(json!({"tabId": tab, "url": url})),
                News::Download { url, name } => downloads.push(download(tab, &url, &name).await),
                News::TooManyTabs => {
                    changes.push("‹a pop-up was closed: the session has all the tabs it may have›".to_owned())
                }
                News::FileChooser => changes.push("‹it asks for a file: use upload on it›".to_owned()),
            }
        }
        for (key, list) in
            [("opened", opened), ("downloads", downloads)].into_iter().filter(|(_, list)| !list.is_empty())
        {
            data[key] = list.into();
        }
        if tab.url() != self.url {
            data["url"] = tab.url().into();
        }
        if let Some(dialog) = tab.dialog() {
            data["dialog"] = json!(dialog);
        }
        data["changes"] = changes.join("\n").into();
        data
    }
}

/// The browser picks a safe name and place, and opens nothing.
async fn download(tab: &Tab, url: &str, name: &str) -> Value {
    let query = json!([{"finalUrl": url, "orderBy": ["-startTime"], "limit": 1}]);
    let found = tab.browser.api::<Value>("downloads.search", query).await.unwrap_or_default();
    let mut download =
        json!({"name": view::escaped(name), "state": found[0]["state"].as_str().unwrap_or("in_progress")});
    if let Some(path) = found[0]["filename"].as_str().filter(|path| !path.is_empty()) {
        download["path"] = path.into();
    }
    download
}

/// Compares a look with what the agent knows, which it then becomes.
pub fn compare(tab: &Tab, mut sight: Sight, nearby: &[String], budget: usize) -> Vec<String> {
    let now = lines_of(std::mem::take(&mut sight.nodes));
    let seen = tab.memory.lock().seen.take().filter(|seen| seen.document == sight.top.document);
    let is_new_page = seen.is_none();
    let (mut known, mut patches) = seen.map(|seen| (seen.lines, seen.patches.unwrap_or_default())).unwrap_or_default();
    let (mut report, shown) = if sight.head.partial {
        let (old, new): (HashSet<&String>, HashSet<&String>) =
            (known.iter().chain(nearby).collect(), now.iter().collect());
        let diff = Diff {
            added: now.iter().filter(|line| !old.contains(line)).map(String::as_str).collect(),
            removed: nearby
                .iter()
                .filter(|line| !new.contains(line) && !is_new_page && !sight.head.incomplete)
                .map(String::as_str)
                .collect(),
        };
        let (mut report, shown) = diff.report(budget);
        match () {
            () if is_new_page => report = vec!["‹a large page: take a snapshot›".to_owned()],
            () if sight.head.incomplete => report.push("‹more may have changed: take a snapshot›".to_owned()),
            () if sight.head.removed && diff.is_empty() => report.push("‹something was removed›".to_owned()),
            () => {}
        }
        // An older form of a line must go, or its return would pass for no change.
        let rewritten: HashSet<u32> = diff.added.iter().flat_map(|line| view::refs_in(line)).collect();
        // So must a message that may have left unseen.
        let passed: HashSet<String> = patches.extract_if(|line| sight.head.removed && !new.contains(line)).collect();
        known.retain(|line| {
            !diff.removed.contains(&line.as_str())
                && !passed.contains(line)
                && (rewritten.is_empty() || !view::refs_in(line).any(|id| rewritten.contains(&id)))
        });
        known.extend(diff.added.iter().map(|line| (*line).to_owned()));
        patches.extend(diff.added.iter().map(|line| (*line).to_owned()));
        (report, shown)
    } else {
        let report = view::diff(&known, &now).report(budget);
        known = now;
        report
    };
    if is_new_page {
        report.iter_mut().for_each(|line| *line = line.strip_prefix("+ ").unwrap_or(line).to_owned());
    }
    tab.refs.lock().shown(shown);
    remember(tab, &sight, known);
    if let Some(seen) = tab.memory.lock().seen.as_mut().filter(|_| sight.head.partial) {
        seen.patches = Some(patches);
    }
    report
}
