//! One action on its way through the guard: who asks, in which session, and what the journal will say of it.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tabwarden_shared::catalog::Common;
use tabwarden_shared::operator::ActionView;
use tabwarden_shared::page::text::shortened;
use tabwarden_shared::{Category, Error, Result, error, fail};
use tokio::time::Instant;

use super::repeats::Repeats;
use super::sites;
use crate::app::{App, Caller};
use crate::browser::{Browser, Tab};
use crate::journal::Entry;
use crate::session::Session;

const ACTIONS_IN_PANEL: usize = 8;

/// What the host remembers of a tab between actions.
#[derive(Default)]
pub struct TabMemory {
    pub group: Option<i64>,
    /// It was brought forward for the operator.
    pub was_shown: bool,
    pub engine_in_worker: Option<bool>,
    pub seen: Option<Seen>,
    /// The last snapshot's id, and the tab's count of documents then.
    pub snapshot: (u64, u64),
    pub(super) repeats: Repeats,
    /// A document gets scripts or vault fills, never both. True is scripts.
    pub(super) trusted_with: VecDeque<(String, bool)>,
}

/// The lines that the agent knows of a document.
pub struct Seen {
    pub document: String,
    /// The tab's count of documents then.
    pub commits: u64,
    pub lines: Vec<String>,
    /// `None` if the lines are the whole page, in order. Else those of them that only looks at parts have added.
    pub patches: Option<HashSet<String>>,
}

#[derive(Default)]
pub(super) struct Notes {
    pub target: String,
    pub site: String,
    /// The agent's own category, until it has been held once.
    pub declared: Option<Category>,
    picture: Option<String>,
}

pub struct Turn<'a> {
    pub app: &'a Arc<App>,
    pub caller: &'a Caller,
    pub session: Arc<Session>,
    pub action: &'static str,
    pub common: Common,
    /// A step of a batch leaves the report of changes to the batch.
    pub is_step: bool,
    pub(super) notes: Mutex<Notes>,
}

impl<'a> Turn<'a> {
    pub fn new(
        app: &'a Arc<App>,
        caller: &'a Caller,
        session: Arc<Session>,
        action: &'static str,
        common: Common,
    ) -> Self {
        let notes = Mutex::new(Notes { declared: common.intent_category, ..Notes::default() });
        Self { app, caller, session, action, common, is_step: false, notes }
    }

    /// A step takes what it does not say itself from its batch.
    pub fn step(&self, action: &'static str, own: Common) -> Self {
        let common = Common {
            tab_id: own.tab_id.or(self.common.tab_id),
            intent: own.intent.or(self.common.intent.clone()),
            intent_category: own.intent_category.or(self.common.intent_category),
            snapshot_id: own.snapshot_id,
        };
        Self { is_step: true, ..Self::new(self.app, self.caller, self.session.clone(), action, common) }
    }

    /// Fails while the operator has the session.
    pub fn ensure_free(&self) -> Result<()> {
        let state = self.session.state();
        if state.is_paused() {
            fail!(
                SessionPaused,
                "the operator has paused session {:?}; they can resume it in the toolbar panel",
                self.session.name
            );
        }
        if state.in_handoff {
            fail!(SessionPaused, "the operator is doing a handoff in session {:?}", self.session.name);
        }
        Ok(())
    }

    /// Counts the action against the session's limits.
    pub async fn admit(&self) -> Result<()> {
        // A new name is no way out of a pause.
        if self.session.state().browser.is_none() {
            let is_paused = |other: &Arc<Session>| {
                let state = other.state();
                state.is_paused() && state.program == self.caller.program
            };
            if let Some(paused) = self.app.sessions.active().into_iter().find(is_paused) {
                fail!(
                    SessionPaused,
                    "the operator has paused session {:?}, so its program can start no other",
                    paused.name
                );
            }
        }
        let limits = &self.app.config.limits;
        let due = {
            let mut state = self.session.state();
            if let Some(limit) = limits.actions_per_session.filter(|limit| state.action_count >= *limit) {
                fail!(LimitReached, "the session has used its {limit} actions (limits.actions_per_session)");
            }
            state.action_count += 1;
            state.program.clone_from(&self.caller.program);
            state.users.insert((self.caller.door, self.caller.client));
            state
                .last_action
                .map(|last| last + Duration::from_millis(limits.min_gap_ms))
                .filter(|due| *due > Instant::now())
        };
        if let Some(due) = due {
            tokio::time::sleep_until(due).await;
        }
        self.session.state().last_action = Some(Instant::now());
        self.ensure_free()
    }

    pub async fn browser(&self, name: Option<&str>) -> Result<Arc<Browser>> {
        self.app.browsers.of(self.app, &self.session, name).await
    }

    /// The tab to work in, whatever it shows.
    pub async fn any_tab(&self) -> Result<Arc<Tab>> {
        self.ensure_free()?;
        self.browser(None).await?;
        let tab = self.session.tab(self.common.tab_id)?;
        tab.attach().await?;
        if let Some(given) = &self.common.snapshot_id {
            let (latest, commits) = tab.memory.lock().snapshot;
            if *given != format!("s{latest}") || commits != tab.state.borrow().commits {
                fail!(SnapshotStale, "{given:?} is not the latest snapshot of the page that the tab shows");
            }
        }
        Ok(tab)
    }

    /// The tab to work in, if the session may use the page that it shows.
    pub async fn tab(&self) -> Result<Arc<Tab>> {
        let tab = self.any_tab().await?;
        if let Some(url) = &tab.state.borrow().unreachable {
            return Err(error!(NavigationFailed, "the tab shows an error page, since {url} did not load")
                .suggest("Navigate, or reload."));
        }
        sites::admit_address(self, &tab.url()).await?;
        Ok(tab)
    }

    pub fn progress(&self, message: &str) {
        self.caller.tell(message);
    }

    pub fn note_target(&self, target: &str) {
        self.notes.lock().target = shortened(&self.app.mask_text(target), 200);
    }

    pub fn attach_picture(&self, picture: &super::Picture) {
        self.notes.lock().picture = Some(picture.base64());
    }

    pub fn take_picture(&self) -> Option<String> {
        self.notes.lock().picture.take()
    }

    pub(super) fn intent(&self) -> Option<String> {
        self.common.intent.as_deref().map(|intent| shortened(&self.app.mask_text(intent), 1000))
    }

    pub fn entry(&self, outcome: &str) -> Entry {
        let notes = self.notes.lock();
        Entry {
            session: self.app.mask_text(&self.session.name),
            program: self.caller.program.clone(),
            action: self.action.to_owned(),
            target: notes.target.clone(),
            site: notes.site.clone(),
            outcome: outcome.to_owned(),
            intent: self.intent(),
            ..Entry::default()
        }
    }

    /// Writes the action into the journal and the panel.
    pub fn record(&self, failure: Option<&Error>) {
        let code = failure.map(|failure| failure.code.to_string());
        let entry = Entry {
            category: failure.and_then(|failure| failure.category),
            ..self.entry(code.as_deref().unwrap_or("ok"))
        };
        let summary = format!("{} {}", entry.action, entry.target).trim_end().to_owned();
        if let Err(fault) = self.app.journal.append(entry) {
            tracing::warn!("{fault}");
        }
        let mut state = self.session.state();
        state.latest.push_front(ActionView { summary, failure: code, at_ms: now_ms() });
        state.latest.truncate(ACTIONS_IN_PANEL);
        drop(state);
        self.app.operator.refresh(self.app);
    }
}

pub(super) fn now_ms() -> f64 {
    jiff::Timestamp::now().as_millisecond() as f64
}
