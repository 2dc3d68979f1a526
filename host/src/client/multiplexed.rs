//! Overlapping calls on one connection, for doors that live long.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tabwarden_shared::wire::Call;
use tabwarden_shared::{Result, error};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::{Incoming, encode, lost, socket, start_host, unreachable};
use crate::lifecycle::endpoint::{self, Stream};
use crate::paths::Paths;

/// Connects at its first call, and again at the first call after the host was lost.
pub struct Client {
    paths: Paths,
    connection: tokio::sync::Mutex<Option<Connection>>,
    next_id: AtomicU64,
}

/// The calls that await lines, by id. `None` once the connection has ended.
type Waiting = Arc<Mutex<Option<HashMap<u64, UnboundedSender<Incoming>>>>>;

#[derive(Clone)]
struct Connection {
    lines: UnboundedSender<Vec<u8>>,
    waiting: Waiting,
}

impl Client {
    pub fn new(paths: Paths) -> Self {
        Self { paths, connection: tokio::sync::Mutex::default(), next_id: AtomicU64::new(1) }
    }

    /// Sets the call's `id`. `progress` hears what it waits for, if it asks for that. Dropping the future cancels it.
    pub async fn call(&self, call: Call, mut progress: impl FnMut(String)) -> Result<Value> {
        let mut request = json!(call);
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        request["id"] = id.into();
        let line = encode(&request)?;
        let pending = Pending { id, connection: self.connection().await? };

        let (sender, mut incoming) = unbounded_channel();
        let registered = pending.connection.waiting.lock().as_mut().map(|waiting| waiting.insert(id, sender));
        if registered.is_none() || pending.connection.lines.send(line).is_err() {
            return Err(error!(HostUnavailable, "the host ended before the call was sent"));
        }
        loop {
            let mut message = incoming.recv().await.ok_or_else(lost)?;
            match message.progress.take() {
                Some(waiting_for) => progress(waiting_for),
                None => return message.into_outcome(),
            }
        }
    }

    async fn connection(&self) -> Result<Connection> {
        let mut current = self.connection.lock().await;
        if let Some(connection) = current.as_ref().filter(|connection| connection.waiting.lock().is_some()) {
            return Ok(connection.clone());
        }
        let stream = match endpoint::connect(&socket(&self.paths)).await {
            Ok(stream) => stream,
            Err(_) => {
                let paths = self.paths.clone();
                let started = tokio::task::spawn_blocking(move || start_host(&paths)).await;
                started.map_err(|fault| error!(Internal, "cannot start the host: {fault}"))??;
                endpoint::connect(&socket(&self.paths)).await.map_err(|fault| unreachable(&self.paths, fault))?
            }
        };
        let (lines, outgoing) = unbounded_channel();
        let waiting = Arc::new(Mutex::new(Some(HashMap::new())));
        tokio::spawn(carry(stream, outgoing, waiting.clone()));
        Ok(current.insert(Connection { lines, waiting }).clone())
    }
}

/// Moves lines both ways until the host or the client is gone.
async fn carry(stream: Stream, mut outgoing: UnboundedReceiver<Vec<u8>>, waiting: Waiting) {
    let write = async {
        while let Some(line) = outgoing.recv().await {
            (&stream).write_all(&line).await.ok()?;
        }
        Some(())
    };
    let read = async {
        let mut lines = BufReader::with_capacity(64 * 1024, &stream).split(b'\n');
        while let Some(line) = lines.next_segment().await.ok()? {
            deliver(serde_json::from_slice(&line).ok()?, &waiting);
        }
        Some(())
    };
    tokio::select! {
        _ = write => {}
        _ = read => {}
    }
    waiting.lock().take();
}

fn deliver(message: Incoming, waiting: &Waiting) -> Option<()> {
    let (id, mut waiting) = (message.id.as_u64()?, waiting.lock());
    let waiting = waiting.as_mut()?;
    let call = if message.progress.is_some() { waiting.get(&id).cloned() } else { waiting.remove(&id) };
    call?.send(message).ok()
}

/// Cancels its call if it is dropped before the reply.
struct Pending {
    id: u64,
    connection: Connection,
}

impl Drop for Pending {
    fn drop(&mut self) {
        if self.connection.waiting.lock().as_mut().and_then(|waiting| waiting.remove(&self.id)).is_some() {
            self.connection.lines.send(format!("{}\n", json!({"cancel": self.id})).into_bytes()).ok();
        }
    }
}
