//! What is remembered of a project: its defaults, conversations and runs. No answer is kept.

use std::path::PathBuf;
use std::{fs, io};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabwarden_shared::{Error, Result, error};

use super::locks;
use super::project::Project;
use super::transcript::Mark;
use crate::paths::Paths;
use crate::storage::write_atomically;

const VERSION: u32 = 1;
const RUNS_KEPT: usize = 200;

#[derive(Default, Serialize, Deserialize)]
pub struct Records {
    version: u32,
    pub defaults: Defaults,
    pub conversations: Vec<Conversation>,
    /// Digests of prompts that may have started a conversation whose id is not known.
    pub unplaced: Vec<String>,
    /// Newest first.
    pub runs: Vec<Value>,
}

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
pub struct Defaults {
    #[arg(short, long)]
    pub provider: Option<String>,
    #[arg(short, long)]
    pub model: Option<String>,
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    pub reasoning: Option<bool>,
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    pub search: Option<bool>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Conversation {
    pub id: String,
    pub provider: String,
    /// Unknown for one that began elsewhere.
    pub model: Option<String>,
    pub title: String,
    pub pinned: bool,
    pub archived: bool,
    pub deleted: bool,
    pub last_used: Timestamp,
    /// A prompt that may have been sent, and whose answer nobody has collected.
    pub pending: Option<Mark>,
}

impl Records {
    pub fn find(&self, provider: &str, id: &str) -> Option<&Conversation> {
        self.conversations.iter().find(|known| known.provider == provider && known.id == id)
    }

    /// Adds it if it is not there.
    pub fn entry(&mut self, provider: &str, id: &str) -> &mut Conversation {
        let found = self.conversations.iter().position(|known| known.provider == provider && known.id == id);
        let index = found.unwrap_or_else(|| {
            self.conversations.push(Conversation { id: id.into(), provider: provider.into(), ..Default::default() });
            self.conversations.len() - 1
        });
        &mut self.conversations[index]
    }

    /// The one that a question joins.
    pub fn preferred(&self, provider: &str) -> Option<&Conversation> {
        let usable = self.conversations.iter().filter(|known| known.provider == provider);
        usable.filter(|known| !known.archived && !known.deleted).max_by_key(|known| (known.pinned, known.last_used))
    }

    pub fn latest_pending(&self, provider: Option<&str>) -> Option<&Conversation> {
        let pending = self.conversations.iter().filter(|known| known.pending.is_some());
        pending.filter(|known| provider.is_none_or(|name| name == known.provider)).max_by_key(|known| known.last_used)
    }
}

pub struct Store {
    paths: Paths,
    pub project: Project,
}

impl Store {
    /// Of the project around the working folder.
    pub fn current(paths: &Paths) -> Result<Self> {
        Ok(Self { paths: paths.clone(), project: Project::current()? })
    }

    fn file(&self) -> PathBuf {
        self.paths.state_dir().join(format!("ask/{}.json", self.project.id))
    }

    fn unusable(&self, cause: impl std::fmt::Display) -> Error {
        error!(Internal, "cannot use {}: {cause}", self.file().display())
            .suggest("Mend it, or move it away to forget this project's conversations.")
    }

    pub fn read(&self) -> Result<Records> {
        let records: Records = match fs::read(self.file()) {
            Err(fault) if fault.kind() == io::ErrorKind::NotFound => Records { version: VERSION, ..Records::default() },
            Err(fault) => return Err(self.unusable(fault)),
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|fault| self.unusable(fault))?,
        };
        if records.version == VERSION { Ok(records) } else { Err(self.unusable("it is of another version")) }
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut Records) -> T) -> Result<T> {
        let _alone = locks::store(&self.paths)?;
        let mut records = self.read()?;
        let outcome = change(&mut records);
        records.runs.truncate(RUNS_KEPT);
        let bytes = serde_json::to_vec(&records).map_err(|fault| self.unusable(fault))?;
        write_atomically(&self.file(), &bytes).map(|()| outcome).map_err(|fault| self.unusable(fault))
    }
}
