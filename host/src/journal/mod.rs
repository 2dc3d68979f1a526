//! What agents did and what the operator decided, as hash-chained lines in numbered files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tabwarden_shared::{Category, Error, Result, error};

use crate::storage;

mod evidence;
mod record;
mod segments;
#[cfg(test)]
mod tests;
mod verify;

pub use record::Record;
pub use verify::Report;

/// One event. Its strings must already be masked.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub session: String,
    pub program: String,
    pub action: String,
    pub target: String,
    pub site: String,
    pub outcome: String,
    pub intent: Option<String>,
    pub category: Option<Category>,
    /// From [`Journal::keep_picture`].
    pub evidence: Option<PathBuf>,
}

/// How much is kept before the oldest goes.
#[derive(Clone, Copy)]
struct Bounds {
    segment_bytes: u64,
    segments: usize,
    picture_bytes: u64,
    pictures: usize,
}

const BOUNDS: Bounds = Bounds { segment_bytes: 4 << 20, segments: 64, picture_bytes: 512 << 20, pictures: 2000 };

pub struct Journal {
    dir: PathBuf,
    bounds: Bounds,
    /// `None` until first used, and after a failed write.
    tail: Mutex<Option<segments::Tail>>,
}

impl Journal {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, bounds: BOUNDS, tail: Mutex::new(None) }
    }

    /// Outlasts the host's death, though not a power cut.
    pub fn append(&self, entry: Entry) -> Result<()> {
        self.write(entry).map(drop).map_err(|cause| self.unavailable(&cause))
    }

    /// Returns once the entry is on the disk.
    pub fn append_durably(&self, entry: Entry) -> Result<()> {
        let written = self.write(entry).and_then(|file| file.sync_data());
        written.and_then(|()| storage::sync_dir(&self.dir)).map_err(|cause| self.unavailable(&cause))
    }

    /// Stores a masked picture, to be named as an entry's evidence.
    pub fn keep_picture(&self, png: &[u8]) -> Result<PathBuf> {
        evidence::keep(&self.pictures(), png, self.bounds).map_err(|cause| self.unavailable(&cause))
    }

    /// The newest `count` readable records that `wanted` accepts, oldest first.
    pub fn latest(&self, count: usize, wanted: impl Fn(&Record) -> bool) -> Result<Vec<Record>> {
        segments::latest(&self.dir, count, wanted).map_err(|cause| self.unavailable(&cause))
    }

    /// Checks the chain and the pictures. Changes nothing.
    pub fn verify(&self) -> Result<Report> {
        verify::verify(self).map_err(|cause| self.unavailable(&cause))
    }

    /// The folder of the pictures that records name.
    pub fn pictures(&self) -> PathBuf {
        self.dir.join("evidence")
    }

    fn write(&self, entry: Entry) -> io::Result<std::fs::File> {
        let evidence = entry.evidence.as_deref().map(evidence::describe).transpose()?;
        let mut known = self.tail.lock();
        let mut tail = match known.take() {
            Some(tail) if tail.is_current(&self.dir) => tail,
            _ => segments::Tail::find(&self.dir)?,
        };
        let rotates = tail.bytes >= self.bounds.segment_bytes;
        if rotates {
            tail = segments::Tail { segment: tail.segment + 1, bytes: 0, torn: false, ..tail };
        }
        let (line, hash) = Record::new(entry, evidence, tail.sequence + 1, tail.hash).to_line()?;
        let line = if tail.torn { format!("\n{line}\n") } else { format!("{line}\n") };
        let mut file = storage::open_private(&segments::path(&self.dir, tail.segment))?;
        file.write_all(line.as_bytes())?;
        let bytes = tail.bytes + line.len() as u64;
        *known = Some(segments::Tail { segment: tail.segment, bytes, torn: false, sequence: tail.sequence + 1, hash });
        if rotates {
            segments::drop_oldest(&self.dir, self.bounds.segments)?;
        }
        Ok(file)
    }

    fn unavailable(&self, cause: &io::Error) -> Error {
        error!(JournalUnavailable, "the journal in {} cannot be used: {cause}", self.dir.display())
    }
}

/// The sorted names in a folder; none if it is not there yet.
fn names_in(dir: &Path) -> io::Result<Vec<String>> {
    let entries = match std::fs::read_dir(dir) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut names: Vec<String> =
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect::<io::Result<_>>()?;
    names.sort();
    Ok(names)
}
