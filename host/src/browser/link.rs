//! One relay's connection: calls matched to their answers.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tabwarden_shared::link::Order;
use tabwarden_shared::{Result, error};
use tokio::sync::{mpsc, oneshot};

/// In seconds. Less than a page gets, so that a stalled browser is not blamed on the page.
const LONGEST_SILENCE: u32 = 12;
/// A large order may keep the browser and its page busy for this many seconds more for each MiB.
const GRACE_PER_MIB: u32 = 10;

/// An answer if it has an `id`, else an event.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Incoming {
    pub id: Option<u64>,
    pub value: Option<Box<RawValue>>,
    pub fault: Option<String>,
    pub document: String,
    pub origin: String,
    pub url: String,
    pub in_worker: bool,
    pub event: String,
    pub args: Vec<Value>,
}

impl Incoming {
    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        let json = self.value.as_deref().map_or("null", RawValue::get);
        // The cause could quote the page.
        serde_json::from_str(json)
            .map_err(|fault| error!(BrowserError, "the browser's answer is malformed ({:?})", fault.classify()))
    }
}

pub struct Link {
    outgoing: mpsc::UnboundedSender<String>,
    /// `None` once the connection has ended.
    pending: Mutex<Option<HashMap<u64, oneshot::Sender<Incoming>>>>,
    last_id: AtomicU64,
    /// Seconds for which a call has waited and no answer at all has come.
    silence: AtomicU32,
    /// Seconds of grace that are left.
    grace: AtomicU32,
}

impl Link {
    /// Also returns the orders to write.
    pub fn new() -> (Self, mpsc::UnboundedReceiver<String>) {
        let (outgoing, orders) = mpsc::unbounded_channel();
        let pending = Mutex::new(Some(HashMap::new()));
        (Self { outgoing, pending, last_id: 0.into(), silence: 0.into(), grace: 0.into() }, orders)
    }

    /// Sends at once, so that orders keep their order even if their answers are never awaited.
    pub fn send(&self, order: &Order, args: &impl Serialize) -> oneshot::Receiver<Incoming> {
        #[derive(Serialize)]
        struct Outgoing<'a, T> {
            id: u64,
            order: &'a Order,
            args: &'a T,
        }
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let (answer, answered) = oneshot::channel();
        if let Some(pending) = self.pending.lock().as_mut() {
            // Forgets the calls that a hung page will never answer.
            pending.retain(|_, waiting| !waiting.is_closed());
            pending.insert(id, answer);
        }
        let message = serde_json::to_string(&Outgoing { id, order, args }).expect("orders are plain data");
        self.grace.fetch_max((message.len() >> 20) as u32 * GRACE_PER_MIB, Ordering::Relaxed);
        self.outgoing.send(message).ok();
        answered
    }

    pub fn deliver(&self, id: u64, answer: Incoming) {
        self.silence.store(0, Ordering::Relaxed);
        if let Some(waiting) = self.pending.lock().as_mut().and_then(|pending| pending.remove(&id)) {
            waiting.send(answer).ok();
        }
    }

    pub fn grace(&self) -> Duration {
        Duration::from_secs(self.grace.load(Ordering::Relaxed).into())
    }

    /// Resolves once the link is closed or the other end has stalled. It counts ticks rather than time, so that a host
    /// which was itself suspended blames nobody.
    pub async fn stalled(&self) {
        let mut _ping = None;
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let is_awaited = match &*self.pending.lock() {
                Some(pending) => pending.values().any(|waiting| !waiting.is_closed()),
                None => return,
            };
            let has_grace =
                self.grace.try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1)).is_ok();
            match (is_awaited && !has_grace).then(|| self.silence.fetch_add(1, Ordering::Relaxed)) {
                // A slow page is silent too, but its worker answers this.
                Some(1) => _ping = Some(self.send(&Order::Chrome("runtime.getPlatformInfo".to_owned()), &[(); 0])),
                Some(LONGEST_SILENCE..) => return,
                _ => {}
            }
        }
    }

    /// Fails every call in flight.
    pub fn close(&self) {
        self.pending.lock().take();
    }
}
