//! The socket door: one JSON object a line, with requests that may overlap.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures_util::future::{AbortHandle, BoxFuture, abortable};
use futures_util::stream::{self, FuturesUnordered};
use futures_util::{FutureExt, StreamExt};
use serde::Serialize;
use serde_json::Value;
use tabwarden_shared::wire::{Call, DEFAULT_SESSION, Door, Progress, Reply};
use tabwarden_shared::{Result, error};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use super::line::{self, Lines, MAX_LINE_BYTES, Request};
use crate::app::Caller;
use crate::guard::Masked;
use crate::lifecycle::endpoint::{self, Stream};
use crate::lifecycle::host::Host;
use crate::lifecycle::process;

/// With this many replies unwritten, the host reads no more from that client until one is.
pub const MAX_UNANSWERED: usize = 256;
/// How often a client that is not being read from is checked for having hung up.
const PROBE_INTERVAL: Duration = Duration::from_millis(100);

type Outcome = Masked<Result<Value>>;

/// Bytes for the client. None at all is a probe, which fails if the client has closed its end for good.
#[derive(Default)]
struct Outgoing {
    bytes: Vec<u8>,
    _slot: Option<OwnedSemaphorePermit>,
}

impl Outgoing {
    fn line(message: &impl Serialize, slot: Option<OwnedSemaphorePermit>) -> Self {
        let mut bytes = serde_json::to_vec(message).expect("JSON values serialize");
        bytes.push(b'\n');
        Self { bytes, _slot: slot }
    }
}

/// Serves one client until it has all its replies or hangs up, which cancels its calls.
pub async fn serve(host: Arc<Host>, stream: Stream) {
    static CONNECTIONS: AtomicU64 = AtomicU64::new(1);
    let (outbox, outgoing) = mpsc::unbounded_channel();
    let number = CONNECTIONS.fetch_add(1, Ordering::Relaxed);
    let connection = Connection {
        host: host.clone(),
        number,
        peer: endpoint::peer_pid(&stream),
        program: None,
        outbox,
        cancellable: Vec::new(),
    };
    let mut writing = std::pin::pin!(write(&stream, outgoing));
    tokio::select! {
        () = connection.read(&stream) => drop(writing.await),
        _ = &mut writing => {}
    }
    host.app.sessions.leave(Door::Mcp, number).await;
}

async fn write(mut stream: &Stream, mut outgoing: mpsc::UnboundedReceiver<Outgoing>) -> std::io::Result<()> {
    while let Some(message) = outgoing.recv().await {
        if !message.bytes.is_empty() {
            stream.write_all(&message.bytes).await?;
        } else if cfg!(unix) {
            stream.write(&[]).await.map(drop)?;
        }
    }
    Ok(())
}

struct Connection {
    host: Arc<Host>,
    number: u64,
    peer: Option<u32>,
    /// The caller's name, and the door for which it was looked up.
    program: Option<(Door, String)>,
    outbox: mpsc::UnboundedSender<Outgoing>,
    cancellable: Vec<(Value, AbortHandle)>,
}

impl Connection {
    async fn read(mut self, stream: &Stream) {
        let slots = Arc::new(Semaphore::new(MAX_UNANSWERED));
        let lines = Lines::new(BufReader::new(stream), MAX_LINE_BYTES);
        let mut lines = std::pin::pin!(stream::unfold(lines, |mut lines| async {
            let slot = slots.clone().acquire_owned().await.ok()?;
            Some(((lines.next().await.ok()??, slot), lines))
        }));
        // One task polls them all, so requests reach the app in the order they were sent.
        let mut running = FuturesUnordered::new();
        let mut open = true;
        while open || !running.is_empty() {
            tokio::select! {
                biased;
                Some(()) = running.next() => self.cancellable.retain(|(_, call)| !call.is_aborted()),
                next = lines.next(), if open => match next {
                    Some((line, slot)) => running.extend(self.begin(line, slot)),
                    // A named pipe cannot be half closed.
                    None if cfg!(windows) => return,
                    None => {
                        open = false;
                        self.probe();
                    }
                },
                () = tokio::time::sleep(PROBE_INTERVAL), if !open || running.len() == MAX_UNANSWERED => self.probe(),
            }
        }
    }

    fn probe(&self) {
        self.outbox.send(Outgoing::default()).ok();
    }

    /// The work that answers a line, if it gets an answer of its own.
    fn begin(&mut self, line: Result<Vec<u8>>, slot: OwnedSemaphorePermit) -> Option<BoxFuture<'static, ()>> {
        let (id, request) = line.map_or_else(|fault| (Value::Null, Err(fault)), |line| line::parse(&line));
        let host = self.host.clone();
        let work = match request {
            Ok(Request::Call(call)) => self.call(call),
            Ok(Request::Control(control)) => async move { host.app.mask(control.run(&host).await) }.boxed(),
            Ok(Request::Cancel(id)) => {
                self.cancellable.iter().filter(|(other, _)| *other == id).for_each(|(_, call)| call.abort());
                return None;
            }
            Err(fault) => std::future::ready(host.app.mask(Err(fault))).boxed(),
        };

        let (work, handle) = abortable(AssertUnwindSafe(work).catch_unwind());
        self.cancellable.push((id.clone(), handle.clone()));
        let (app, outbox) = (self.host.app.clone(), self.outbox.clone());
        Some(Box::pin(async move {
            let outcome = match work.await {
                Ok(Ok(outcome)) => outcome,
                Ok(Err(_)) => app.mask(Err(error!(Internal, "the host hit a fault of its own in this call"))),
                Err(_) => app.mask(Err(error!(Cancelled, "the call was cancelled"))),
            };
            // Marks it as over, for `read` to forget.
            handle.abort();
            outbox.send(Outgoing::line(&Reply::new(id, outcome.into_inner()), Some(slot))).ok();
        }))
    }

    fn call(&mut self, call: Call) -> BoxFuture<'static, Outcome> {
        let Call { id, action, args, session, door, progress } = call;
        let outbox = self.outbox.downgrade();
        let report = move |progress| {
            if let Some(outbox) = outbox.upgrade() {
                outbox.send(Outgoing::line(&Progress { id: id.clone(), progress }, None)).ok();
            }
        };
        let caller = Caller {
            door,
            program: self.program(door),
            client: if door == Door::Mcp { self.number } else { 0 },
            progress: progress.then(|| Arc::new(report) as _),
        };
        let agent = self.host.agent.clone();
        async move { agent.serve(&caller, session.as_deref().unwrap_or(DEFAULT_SESSION), &action, args).await }.boxed()
    }

    /// On the CLI and MCP the peer is tabwarden itself, so the program that matters is its parent.
    fn program(&mut self, door: Door) -> String {
        self.program.take_if(|(known, _)| *known != door);
        let look_up = || {
            let pid = if door == Door::Socket { self.peer } else { self.peer.and_then(process::parent) };
            (door, pid.and_then(process::name).unwrap_or_else(|| "an unknown program".to_owned()))
        };
        self.program.get_or_insert_with(look_up).1.clone()
    }
}
