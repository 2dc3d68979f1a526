//! One call at a time with no runtime, for commands that must start quickly.

use std::io::{BufRead, BufReader, Write};
use std::time::Duration;

use interprocess::local_socket::traits::Stream;
use serde::Serialize;
use serde_json::Value;
use tabwarden_shared::wire::{Call, Door};
use tabwarden_shared::{Result, error};

use super::{Incoming, encode, lost, socket, start_host, unreachable};
use crate::doors::control::Control;
use crate::lifecycle::endpoint::{self, BlockingStream};
use crate::lifecycle::{process, supervise};
use crate::paths::Paths;

/// A host that takes longer to say how it is has stalled.
const STATUS_PATIENCE: Duration = Duration::from_secs(5);
const SETTLING: Duration = Duration::from_secs(3);

pub struct BlockingClient(BufReader<BlockingStream>);

impl BlockingClient {
    pub fn connect(paths: &Paths) -> Result<Self> {
        Self::open(paths).or_else(|_| start_host(paths).and_then(|()| Self::open(paths)))
    }

    /// Never starts the host, but waits for one that is just starting or ending.
    pub fn connect_if_running(paths: &Paths) -> Result<Self> {
        let mut client = Self::open(paths);
        process::wait_until(SETTLING, || {
            client.is_ok() || !supervise::is_running(paths) || {
                client = Self::open(paths);
                client.is_ok()
            }
        });
        client
    }

    fn open(paths: &Paths) -> Result<Self> {
        let stream = endpoint::connect_blocking(&socket(paths)).map_err(|fault| unreachable(paths, fault))?;
        Ok(Self(BufReader::with_capacity(64 * 1024, stream)))
    }

    /// `progress` hears what the call waits for, if the call asks for that.
    pub fn call(&mut self, call: &Call, progress: impl FnMut(&str)) -> Result<Value> {
        self.exchange(call, progress)
    }

    pub fn control(&mut self, control: &Control) -> Result<Value> {
        self.exchange(control, |_| ())
    }

    pub fn status(&mut self) -> Result<Value> {
        // Named pipes have no timeouts.
        self.0.get_ref().set_recv_timeout(Some(STATUS_PATIENCE)).ok();
        let status = self.call(&Call { action: "status".into(), door: Door::Cli, ..Call::default() }, |_| ());
        self.0.get_ref().set_recv_timeout(None).ok();
        let stalled = || error!(HostUnavailable, "the host does not answer").suggest("Run `tabwarden restart`.");
        status.map_err(|fault| if fault == lost() { stalled() } else { fault })
    }

    fn exchange(&mut self, request: &impl Serialize, mut progress: impl FnMut(&str)) -> Result<Value> {
        self.0.get_mut().write_all(&encode(request)?).map_err(|_| lost())?;
        loop {
            let mut line = Vec::new();
            self.0.read_until(b'\n', &mut line).map_err(|_| lost())?;
            let incoming: Incoming = serde_json::from_slice(&line).map_err(|_| lost())?;
            match &incoming.progress {
                Some(waiting_for) => progress(waiting_for),
                None => return incoming.into_outcome(),
            }
        }
    }
}
