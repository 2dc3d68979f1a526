//! The host's log: the current file and the one before it, each of bounded size.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub const MAX_FILE_BYTES: u64 = 4 * 1024 * 1024;

/// Where the lines go that no longer fit in `log`.
pub fn previous(log: &Path) -> PathBuf {
    log.with_extension("log.1")
}

/// Sends this process's traces and panics to `path`.
pub fn start(path: &Path) -> Result<()> {
    let log = Log::open(path, MAX_FILE_BYTES).with_context(|| format!("cannot write {}", path.display()))?;
    let writer = tracing_subscriber::fmt().with_target(false).log_internal_errors(false).with_writer(Mutex::new(log));
    // Libraries quote messages and addresses, which have not been through the masks.
    writer.finish().with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), tracing::Level::INFO)).init();
    // A panic's message may quote a page, which has not been through the masks.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("panic at {}", panic.location().map(ToString::to_string).unwrap_or_default());
    }));
    Ok(())
}

struct Log {
    path: PathBuf,
    file: File,
    size: u64,
    limit: u64,
}

impl Log {
    fn open(path: &Path, limit: u64) -> io::Result<Self> {
        let file = File::options().create(true).append(true).open(path)?;
        Ok(Self { path: path.to_owned(), size: file.metadata()?.len(), file, limit })
    }
}

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.size + line.len() as u64 > self.limit {
            // If somebody deleted the file there is nothing to keep.
            fs::rename(&self.path, previous(&self.path)).ok();
            *self = Self::open(&self.path, self.limit)?;
        }
        let written = self.file.write(line)?;
        self.size += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_newest_two_files_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("host.log");
        let mut log = Log::open(&path, 4).unwrap();
        for line in ["a\n", "b\n", "c\n", "d\n", "e\n"] {
            log.write_all(line.as_bytes()).unwrap();
        }
        assert_eq!(fs::read_to_string(previous(&path)).unwrap(), "c\nd\n");
        assert_eq!(fs::read_to_string(&path).unwrap(), "e\n");
    }
}
