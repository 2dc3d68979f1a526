//! One line of the journal: a JSON object whose last member is the SHA-256 of the object without it.

use serde::{Deserialize, Serialize};
use tabwarden_shared::Category;

use super::Entry;
use super::evidence::Evidence;
use crate::storage::sha256_hex;

pub(super) const VERSION: u32 = 1;
pub(super) const LONGEST_FIELD: usize = 1000;
const HASH_MEMBER: &str = ",\"hash\":\"";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub sequence: u64,
    pub time: jiff::Timestamp,
    pub session: String,
    pub program: String,
    pub action: String,
    pub target: String,
    pub site: String,
    pub outcome: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub intent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<Category>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    /// The hash of the record before; empty in the first.
    pub previous: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub hash: String,
}

impl Record {
    pub(super) fn new(entry: Entry, evidence: Option<Evidence>, sequence: u64, previous: String) -> Self {
        Self {
            version: VERSION,
            sequence,
            time: jiff::Timestamp::now(),
            session: bounded(entry.session),
            program: bounded(entry.program),
            action: bounded(entry.action),
            target: bounded(entry.target),
            site: bounded(entry.site),
            outcome: bounded(entry.outcome),
            intent: entry.intent.map(bounded),
            category: entry.category,
            evidence,
            previous,
            hash: String::new(),
        }
    }

    /// The line of a new record, and its hash.
    pub(super) fn to_line(&self) -> serde_json::Result<(String, String)> {
        let mut body = serde_json::to_string(self)?;
        let hash = sha256_hex(body.as_bytes());
        body.pop();
        Ok((format!("{body}{HASH_MEMBER}{hash}\"}}"), hash))
    }

    /// Whether `line`, from which this record was read, still has the hash that it states.
    pub(super) fn is_intact(&self, line: &[u8]) -> bool {
        let body = line.strip_suffix(format!("{HASH_MEMBER}{}\"}}", self.hash).as_bytes());
        body.is_some_and(|body| sha256_hex(&[body, b"}"].concat()) == self.hash)
    }
}

fn bounded(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(LONGEST_FIELD) {
        text.truncate(end);
        text.push('…');
    }
    text
}
