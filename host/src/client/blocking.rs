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

    /// Never starts the host.
    pub fn connect_if_running(paths: &Paths) -> Result<Self> {
        Self::find(paths)?
            .ok_or_else(|| error!(HostUnavailable, "the host is not running").suggest("Run `tabwarden start`."))
    }

    /// `None` if there is no host, which this never starts. It waits for one that is just starting or ending.
    pub fn find(paths: &Paths) -> Result<Option<Self>> {
        let mut client = None;
        let settled = paths.forwarded_socket().is_none()
            && process::wait_until(SETTLING, || {
                client = Self::open(paths).ok();
                client.is_some() || !supervise::is_running(paths)
            });
        if settled { Ok(client) } else { Self::open(paths).map(Some) }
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
        self.promptly(&Call { action: "status".into(), door: Door::Cli, ..Call::default() })
    }

    pub fn version(&mut self) -> Result<Value> {
        self.promptly(&Control::Version)
    }

    fn promptly(&mut self, request: &impl Serialize) -> Result<Value> {
        // Named pipes have no timeouts.
        self.0.get_ref().set_recv_timeout(Some(STATUS_PATIENCE)).ok();
        let answer = self.exchange(request, |_| ());
        self.0.get_ref().set_recv_timeout(None).ok();
        let stalled = || error!(HostUnavailable, "the host does not answer").suggest("Run `tabwarden restart`.");
        answer.map_err(|fault| if fault == lost() { stalled() } else { fault })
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
