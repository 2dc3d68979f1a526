//! `config.toml`. A file that cannot be understood is an error, never "no policy".

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

pub mod agent;
mod hosts;

pub use hosts::Hosts;

const LONGEST_APPROVAL_S: u64 = 90;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub sites: Sites,
    pub scripts: Scripts,
    pub secrets: Secrets,
    pub files: Files,
    pub limits: Limits,
    pub model: agent::Model,
    #[serde(deserialize_with = "agent::servers")]
    pub mcp_servers: BTreeMap<String, agent::McpServer>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sites {
    /// When not empty, only these.
    pub allow: Hosts,
    pub deny: Hosts,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scripts {
    /// Where `evaluate` and `cdp` need no prompt.
    pub allow: Hosts,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Secrets {
    /// Test sites where passwords may be typed as text.
    pub plain_text_on: Hosts,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Files {
    /// Absolute folders whose files are uploaded without a prompt.
    #[serde(deserialize_with = "folders")]
    pub upload_from: Vec<PathBuf>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub tabs_per_session: usize,
    pub actions_per_session: Option<u64>,
    pub min_gap_ms: u64,
    #[serde(deserialize_with = "approval_timeout")]
    pub approval_timeout_s: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { tabs_per_session: 50, actions_per_session: None, min_gap_ms: 0, approval_timeout_s: LONGEST_APPROVAL_S }
    }
}

impl Config {
    /// Reads the file, or gives the defaults if there is none.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        match std::fs::read_to_string(path) {
            Ok(text) => Self::parse(&text).map_err(|problem| anyhow!("{}: {problem}", path.display())),
            // A link to nowhere is a policy that went missing.
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => Ok(Self::default()),
            Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
        }
    }

    /// The error does not quote the line, which may hold a server's token.
    fn parse(text: &str) -> Result<Self, String> {
        toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            let column = before.chars().rev().take_while(|&letter| letter != '\n').count() + 1;
            format!("line {line}, column {column}: {}", error.message())
        })
    }
}

fn approval_timeout<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    match u64::deserialize(deserializer)? {
        seconds @ 1..=LONGEST_APPROVAL_S => Ok(seconds),
        _ => Err(D::Error::custom(format!("approval_timeout_s must be from 1 to {LONGEST_APPROVAL_S}"))),
    }
}

fn folders<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
    let absolute = |folder: PathBuf| match (folder.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => Ok(home.join(rest)),
        _ if folder.is_absolute() => Ok(folder),
        _ => Err(D::Error::custom(format!("{folder:?} must be an absolute path, or start with ~/"))),
    };
    Vec::deserialize(deserializer)?.into_iter().map(absolute).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_file_means_the_defaults() {
        let config = Config::load(&tempfile::tempdir().unwrap().path().join("config.toml")).unwrap();
        assert!(config.sites.allow.is_empty());
        assert_eq!((config.limits.tabs_per_session, config.limits.approval_timeout_s), (50, 90));
    }

    #[test]
    fn a_file_saved_on_windows_is_read() {
        let config = Config::parse("\u{feff}[limits]\r\nmin_gap_ms = 5\r\n").unwrap();
        assert_eq!((config.limits.min_gap_ms, config.limits.tabs_per_session), (5, 50));
    }

    #[test]
    fn a_fault_is_named_with_its_place() {
        for (text, expected) in [
            ("[sites]\n  alow = []", "line 2, column 3: unknown field `alow`"),
            ("[site]", "line 1, column 2: unknown field `site`"),
            ("[sites]\ndeny = [\"a.test\"", "line 2, column"),
            ("[sites]\ndeny = [\n \"a.test\",\n \"https://b.test\"]", "line 4, column 2: \"https://b.test\""),
            ("[limits]\napproval_timeout_s = 91", "line 2, column 22: approval_timeout_s must be from 1 to 90"),
            ("[limits]\napproval_timeout_s = 0", "line 2, column 22"),
            ("[files]\nupload_from = [\"docs\"]", "line 2, column 15: \"docs\" must be an absolute path"),
        ] {
            let problem = Config::parse(text).unwrap_err();
            assert!(problem.starts_with(expected), "{text:?} gave {problem}");
        }
    }
}
