//! The project that a question belongs to: the Git checkout around the working folder, or else that folder.

use std::path::{Path, PathBuf};

use serde::Serialize;
use tabwarden_shared::{Result, error};

use crate::storage::sha256_hex;

#[derive(Clone, Debug, Serialize)]
pub struct Project {
    pub id: String,
    pub root: String,
    pub name: String,
    pub detection: &'static str,
}

impl Project {
    pub fn current() -> Result<Self> {
        let folder = std::fs::canonicalize(".")
            .map_err(|fault| error!(InvalidArguments, "the working folder cannot be read: {fault}"))?;
        // In a worktree or submodule `.git` is a file.
        let checkout = folder.ancestors().find(|outer| outer.join(".git").exists());
        Ok(Self::at(checkout.unwrap_or(&folder), if checkout.is_some() { "git" } else { "path" }))
    }

    fn at(root: &Path, detection: &'static str) -> Self {
        Self {
            id: sha256_hex(root.as_os_str().as_encoded_bytes())[..16].to_owned(),
            root: root.to_string_lossy().into_owned(),
            name: root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            detection,
        }
    }

    pub fn folder(&self) -> PathBuf {
        PathBuf::from(&self.root)
    }
}
