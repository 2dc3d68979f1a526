//! Clients of the host's socket. Each starts the host if need be, and never sends a call twice.

mod blocking;
mod multiplexed;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabwarden_shared::{Error, Result, error};

pub use blocking::BlockingClient;
pub use multiplexed::Client;

use crate::doors::line::{MAX_LINE_BYTES, too_long};
use crate::lifecycle::{endpoint, supervise};
use crate::paths::Paths;

/// A reply or a progress line.
#[derive(Deserialize)]
struct Incoming {
    id: Value,
    progress: Option<String>,
    #[serde(default)]
    data: Value,
    error: Option<Error>,
}

impl Incoming {
    fn into_outcome(self) -> Result<Value> {
        self.error.map_or(Ok(self.data), Err)
    }
}

fn encode(request: &impl Serialize) -> Result<Vec<u8>> {
    let mut line = serde_json::to_vec(request).expect("JSON values serialize");
    if line.len() > MAX_LINE_BYTES {
        return Err(too_long());
    }
    line.push(b'\n');
    Ok(line)
}

fn socket(paths: &Paths) -> PathBuf {
    paths.forwarded_socket().map_or_else(|| paths.socket(), PathBuf::from)
}

/// Starts the host, unless it is one that runs elsewhere.
fn start_host(paths: &Paths) -> Result<()> {
    if paths.forwarded_socket().is_some() {
        return Ok(());
    }
    supervise::start(paths).map_err(|fault| error!(HostUnavailable, "{fault:#}"))
}

fn unreachable(paths: &Paths, fault: std::io::Error) -> Error {
    error!(HostUnavailable, "cannot reach the host at {}: {fault}", endpoint::address(&socket(paths)))
}

fn lost() -> Error {
    error!(OutcomeUnknown, "the connection to the host ended during the call")
}
