//! Files that tabwarden made from the operator's own, such as a masked bundle, waiting to be uploaded.
//!
//! The guard judges one as the files that it was made from, so making it neither gains nor loses a permission.
//! No action can write the list of those.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::paths::Paths;
use crate::storage::{sha256_hex, write_atomically};

const VERSION: u32 = 1;
const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);

#[derive(Serialize, Deserialize)]
struct Origin {
    version: u32,
    sources: Vec<PathBuf>,
}

fn folder(paths: &Paths) -> PathBuf {
    paths.state_dir().join("outbox")
}

fn origin_file(file: &Path) -> PathBuf {
    file.with_added_extension("origin")
}

/// `sources` are real paths. Returns the file, and whether it was there already.
pub fn put(paths: &Paths, name: &str, content: &[u8], sources: Vec<PathBuf>) -> io::Result<(PathBuf, bool)> {
    let is_old = |entry: &fs::DirEntry| {
        entry.metadata().and_then(|facts| facts.modified()).is_ok_and(|at| at.elapsed().is_ok_and(|age| age > KEPT_FOR))
    };
    for entry in fs::read_dir(folder(paths)).into_iter().flatten().flatten().filter(is_old) {
        // Another process may be clearing it too.
        fs::remove_dir_all(entry.path()).ok();
    }
    let origin = serde_json::to_vec(&Origin { version: VERSION, sources })?;
    let key = sha256_hex((sha256_hex(&origin) + &sha256_hex(content)).as_bytes());
    let file = folder(paths).join(&key[..32]).join(name);
    let was_there = file.exists();
    if !was_there {
        write_atomically(&file, content)?;
    }
    write_atomically(&origin_file(&file), &origin)?;
    Ok((file, was_there))
}

/// `None` unless `file`, a real path, lies in the outbox.
pub(super) fn sources(paths: &Paths, file: &Path) -> Option<Vec<PathBuf>> {
    file.strip_prefix(fs::canonicalize(folder(paths)).ok()?).ok()?;
    let origin: Origin = serde_json::from_slice(&fs::read(origin_file(file)).ok()?).ok()?;
    (origin.version == VERSION && !origin.sources.is_empty()).then_some(origin.sources)
}
