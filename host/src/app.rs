//! The one path that every action and every reply takes.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::{Map, Value};
use tabwarden_shared::Result;
use tabwarden_shared::catalog::Request;
use tabwarden_shared::wire::Door;

use crate::actions;
use crate::config::Config;
use crate::guard::{Grants, Links, Masked, Masker, Operator, Turn};
use crate::journal::Journal;
use crate::paths::Paths;
use crate::session::{Browsers, Sessions};
use crate::vault::Vault;

/// Who calls.
#[derive(Clone)]
pub struct Caller {
    pub door: Door,
    /// The calling program as the OS names it, for prompts and the journal.
    pub program: String,
    /// Tells apart callers on one door that must not share grants: MCP clients, and runs of the agent loop.
    pub client: u64,
    /// Hears what a long call is waiting for.
    pub progress: Option<Arc<dyn Fn(String) + Send + Sync>>,
}

impl Caller {
    pub fn tell(&self, progress: &str) {
        self.progress.iter().for_each(|listener| listener(progress.to_owned()));
    }
}

pub struct App {
    pub paths: Paths,
    pub config: Config,
    pub vault: Vault,
    pub journal: Journal,
    pub browsers: Browsers,
    pub sessions: Sessions,
    pub grants: Grants,
    pub links: Links,
    pub operator: Operator,
    pub masker: Masker,
    pub started: Instant,
    /// Why the HTTP port is not served, if it is not.
    pub http_error: Mutex<Option<String>>,
}

impl App {
    pub fn new(paths: Paths) -> anyhow::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            config: Config::load(&paths.config_file())?,
            vault: Vault::new(paths.vault_file()),
            journal: Journal::new(paths.journal_dir()),
            browsers: Browsers::default(),
            sessions: Sessions::default(),
            grants: Grants::default(),
            links: Links::default(),
            operator: Operator::default(),
            masker: Masker::default(),
            started: Instant::now(),
            http_error: Mutex::default(),
            paths,
        }))
    }

    /// Runs one action. Dropping the future cancels it, and closes its prompt.
    pub async fn serve(
        self: &Arc<Self>,
        caller: &Caller,
        session: &str,
        action: &str,
        args: Map<String, Value>,
    ) -> Masked<Result<Value>> {
        let admitted = Request::parse(action, args).and_then(|Request { action, common }| {
            Ok((Turn::new(self, caller, self.sessions.named(session)?, action.spec().name, common), action))
        });
        match admitted {
            Ok((turn, action)) => {
                let outcome = actions::run(&turn, action).await;
                self.masker.seal(&self.vault, outcome, turn.take_picture())
            }
            Err(fault) => self.mask(Err(fault)),
        }
    }

    /// Masks an outcome that did not come from [`Self::serve`].
    pub fn mask(&self, outcome: Result<Value>) -> Masked<Result<Value>> {
        self.masker.seal(&self.vault, outcome, None)
    }

    /// Masks one string, for the journal, a prompt or a log.
    pub fn mask_text(&self, text: &str) -> String {
        self.masker.finder(&self.vault).mask(text).into_owned()
    }
}
