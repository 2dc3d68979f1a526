//! One relay's connection: native-messaging frames, and calls matched to their answers.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use byteorder::{ByteOrder, NativeEndian};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tabwarden_shared::link::{MAX_FRAME_FROM_BROWSER, MAX_FRAME_TO_BROWSER, Order};
use tabwarden_shared::{Result, error};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::{mpsc, oneshot};

/// A piece is written as a JSON string, which at worst doubles it.
const PIECE_BYTES: usize = MAX_FRAME_TO_BROWSER / 2 - 100;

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
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    /// `None` once the connection has ended.
    pending: Mutex<Option<HashMap<u64, oneshot::Sender<Incoming>>>>,
    last_id: AtomicU64,
}

impl Link {
    /// Also returns the bytes to write.
    pub fn new() -> (Self, mpsc::UnboundedReceiver<Vec<u8>>) {
        let (outgoing, bytes) = mpsc::unbounded_channel();
        (Self { outgoing, pending: Mutex::new(Some(HashMap::new())), last_id: AtomicU64::new(0) }, bytes)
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
        self.outgoing.send(frames(&message)).ok();
        answered
    }

    pub fn deliver(&self, id: u64, answer: Incoming) {
        if let Some(waiting) = self.pending.lock().as_mut().and_then(|pending| pending.remove(&id)) {
            waiting.send(answer).ok();
        }
    }

    /// Fails every call in flight.
    pub fn close(&self) {
        self.pending.lock().take();
    }
}

fn frames(message: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(message.len() + 4);
    let mut push = |body: &str| {
        let mut length = [0; 4];
        NativeEndian::write_u32(&mut length, body.len() as u32);
        bytes.extend(length);
        bytes.extend(body.as_bytes());
    };
    if message.len() <= MAX_FRAME_TO_BROWSER {
        push(message);
        return bytes;
    }
    let mut rest = message;
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
        push(&json!({"order": Order::Piece(rest.is_empty()), "args": piece}).to_string());
    }
    bytes
}

pub async fn read_frame(source: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    source.read_exact(&mut length).await?;
    let length = NativeEndian::read_u32(&length) as usize;
    if length > MAX_FRAME_FROM_BROWSER {
        return Err(io::Error::other(format!("a frame of {length} bytes is more than a browser sends")));
    }
    let mut frame = vec![0; length];
    source.read_exact(&mut frame).await?;
    Ok(frame)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_large_message_goes_in_frames_that_chrome_accepts() {
        let message = json!({"args": "\"\\東🌿".repeat(300_000)}).to_string();
        let bytes = frames(&message);
        let (mut source, mut joined, mut last) = (&bytes[..], String::new(), false);
        while let Ok(frame) = read_frame(&mut source).await {
            assert!(frame.len() <= MAX_FRAME_TO_BROWSER && !last);
            let piece: Value = serde_json::from_slice(&frame).unwrap();
            joined += piece["args"].as_str().unwrap();
            last = piece["order"]["piece"] == true;
        }
        assert!(last && joined == message);
    }

    #[tokio::test]
    async fn an_impossible_length_is_refused_before_anything_is_allocated() {
        assert!(read_frame(&mut &[0xff; 8][..]).await.unwrap_err().to_string().contains("more than a browser sends"));
    }
}
