//! Leases and the cap on sends. Each is a lock on a file, which the OS frees when its process ends in any way.

use std::fs::{File, TryLockError};
use std::io;

use tabwarden_shared::{Error, Result, error, fail};

use crate::paths::Paths;
use crate::storage::{create_private_dir, open_private};

pub const MAX_SENDS: usize = 3;

/// Held until it is dropped.
pub struct Lock {
    _file: File,
}

fn open(paths: &Paths, name: &str) -> Result<File> {
    let folder = paths.state_dir().join("ask/locks");
    create_private_dir(&folder).and_then(|()| open_private(&folder.join(name))).map_err(unusable)
}

fn unusable(fault: io::Error) -> Error {
    error!(Internal, "cannot take a lock in the state folder: {fault}").suggest("Run `tabwarden doctor`.")
}

fn try_take(paths: &Paths, name: &str) -> Result<Option<Lock>> {
    let file = open(paths, name)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(Lock { _file: file })),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(fault)) => Err(unusable(fault)),
    }
}

/// A place under the cap, and the name of the browser session that goes with it.
pub fn place(paths: &Paths) -> Result<(Lock, String)> {
    for name in (1..=MAX_SENDS).map(|number| format!("ask-{number}")) {
        if let Some(lock) = try_take(paths, &name)? {
            return Ok((lock, name));
        }
    }
    fail!(TooManySends, "{MAX_SENDS} questions are being asked already, so nothing was sent")
}

pub fn lease(paths: &Paths, provider: &str, conversation: &str) -> Result<Lock> {
    try_take(paths, &format!("lease.{provider}.{conversation}"))?
        .ok_or_else(|| error!(ConversationInUse, "another run is using conversation {conversation} on {provider}"))
}

/// Waits for the right to change the store.
pub fn store(paths: &Paths) -> Result<Lock> {
    let file = open(paths, "store")?;
    file.lock().map(|()| Lock { _file: file }).map_err(unusable)
}
