//! The journal's numbered files. The chain runs on from each to the next.

use std::io;
use std::path::{Path, PathBuf};

use super::{Record, names_in};
use crate::storage;

/// Where the next record goes, and what it follows.
pub struct Tail {
    pub segment: u64,
    pub bytes: u64,
    /// The file ends in the middle of a line.
    pub torn: bool,
    pub sequence: u64,
    pub hash: String,
}

impl Tail {
    /// Whatever cannot be read stays in place, and the chain goes on from the last record that can.
    pub fn find(dir: &Path) -> io::Result<Self> {
        storage::create_private_dir(dir)?;
        let (segment, content) = match numbers(dir)?.pop() {
            Some(segment) => (segment, std::fs::read(path(dir, segment))?),
            None => (1, Vec::new()),
        };
        let (sequence, hash) =
            latest(dir, 1, |_| true)?.pop().map(|last| (last.sequence, last.hash)).unwrap_or_default();
        let torn = content.last().is_some_and(|&byte| byte != b'\n');
        Ok(Self { segment, bytes: content.len() as u64, torn, sequence, hash })
    }

    /// False once somebody else has moved, cut or extended the file.
    pub fn is_current(&self, dir: &Path) -> bool {
        path(dir, self.segment).metadata().is_ok_and(|file| file.len() == self.bytes)
    }
}

pub fn path(dir: &Path, number: u64) -> PathBuf {
    dir.join(format!("{number:08}.jsonl"))
}

/// Oldest first.
pub fn numbers(dir: &Path) -> io::Result<Vec<u64>> {
    let number = |name: &String| name.strip_suffix(".jsonl").filter(|stem| stem.len() == 8)?.parse().ok();
    Ok(names_in(dir)?.iter().filter_map(number).collect())
}

pub fn drop_oldest(dir: &Path, keep: usize) -> io::Result<()> {
    numbers(dir)?.iter().rev().skip(keep).try_for_each(|&number| std::fs::remove_file(path(dir, number)))
}

pub fn latest(dir: &Path, count: usize, wanted: impl Fn(&Record) -> bool) -> io::Result<Vec<Record>> {
    let mut found = Vec::new();
    for number in numbers(dir)?.into_iter().rev() {
        if found.len() == count {
            break;
        }
        let content = std::fs::read(path(dir, number))?;
        let records = content.rsplit(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        found.extend(records.filter(&wanted).take(count - found.len()));
    }
    found.reverse();
    Ok(found)
}
