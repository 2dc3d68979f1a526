//! Reads and understands one line that a client sent on the socket.

use std::io;

use serde::Deserialize;
use serde_json::{Map, Value};
use tabwarden_shared::wire::{Call, Door};
use tabwarden_shared::{Error, Result, error, fail};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use super::control::Control;

pub const MAX_LINE_BYTES: usize = 64 * 1024 * 1024;
/// The limit of serde_json.
pub const MAX_DEPTH: usize = 127;

pub enum Request {
    Call(Call),
    Control(Control),
    /// Names the id of a call.
    Cancel(Value),
}

pub fn too_long() -> Error {
    error!(LimitReached, "a request holds at most {} MiB", MAX_LINE_BYTES >> 20)
}

/// Splits a stream into lines, without ever holding more than the limit.
pub struct Lines<R> {
    source: R,
    limit: usize,
    /// The rest of a line that was too long is still to come.
    skipping: bool,
}

impl<R: AsyncBufRead + Unpin> Lines<R> {
    pub fn new(source: R, limit: usize) -> Self {
        Self { source, limit, skipping: false }
    }

    /// The next line that is not blank, or `None` at the end. A long one is refused before all of it has come.
    pub async fn next(&mut self) -> io::Result<Option<Result<Vec<u8>>>> {
        loop {
            let mut line = Vec::new();
            if (&mut self.source).take(self.limit as u64 + 1).read_until(b'\n', &mut line).await? == 0 {
                return Ok(None);
            }
            let cut = line.len() > self.limit && !line.ends_with(b"\n");
            if !std::mem::replace(&mut self.skipping, cut) && (cut || !line.trim_ascii().is_empty()) {
                return Ok(Some(if cut { Err(too_long()) } else { Ok(line) }));
            }
        }
    }
}

/// The id to answer with, and the request or what is wrong with it.
pub fn parse(line: &[u8]) -> (Value, Result<Request>) {
    match serde_json::from_slice::<Value>(line) {
        Ok(Value::Object(fields)) => (fields.get("id").cloned().unwrap_or_default(), understand(fields)),
        Ok(_) => (Value::Null, Err(error!(InvalidRequest, "a request is a JSON object"))),
        Err(fault) if fault.to_string().starts_with("recursion limit") => {
            (id_alone(line), Err(error!(LimitReached, "a request nests at most {MAX_DEPTH} levels deep")))
        }
        Err(fault) => (id_alone(line), Err(error!(InvalidRequest, "the line is not JSON: {fault}"))),
    }
}

/// Skipped values are checked less strictly, so this finds the id beside one that is too deep or is not Unicode.
fn id_alone(line: &[u8]) -> Value {
    #[derive(Deserialize)]
    struct Addressed {
        id: Value,
    }
    serde_json::from_slice(line).map(|Addressed { id }| id).unwrap_or_default()
}

fn understand(mut fields: Map<String, Value>) -> Result<Request> {
    if let Some(id) = fields.remove("cancel") {
        return Ok(Request::Cancel(id));
    }
    fields.retain(|_, value| !value.is_null());
    if fields.contains_key("control") {
        return read(fields).map(Request::Control);
    }
    // A misspelt `session` or `args` would otherwise act on the wrong tab, or with no arguments.
    const KEYS: [&str; 6] = ["id", "action", "args", "session", "door", "progress"];
    if let Some(key) = fields.keys().find(|key| !KEYS.contains(&key.as_str())) {
        fail!(InvalidRequest, "a request has no field {key:.40}; its fields are {}", KEYS.join(", "));
    }
    let call: Call = read(fields)?;
    if matches!(call.door, Door::Http | Door::AgentLoop) {
        fail!(InvalidRequest, "a client of the socket cannot be the {} door", call.door);
    }
    Ok(Request::Call(call))
}

fn read<T: serde::de::DeserializeOwned>(fields: Map<String, Value>) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(fields))
        .map_err(|fault| error!(InvalidRequest, "bad request: {:.300}", fault.to_string()))
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn each_line_is_passed_whole_or_refused_once(lengths in prop::collection::vec(0..30usize, 0..12), buffer in 1..16usize) {
            let sent: Vec<_> = lengths.iter().map(|length| "x".repeat(*length) + "\n").collect();
            let stream = sent.concat();
            let mut lines = Lines::new(tokio::io::BufReader::with_capacity(buffer, stream.as_bytes()), 8);
            let heard: Vec<_> = std::iter::from_fn(|| lines.next().now_or_never().unwrap().unwrap()).map(Result::ok).collect();
            let expected = sent.iter().filter(|line| line.len() > 1).map(|line| (line.len() <= 9).then(|| line.clone().into_bytes()));
            prop_assert_eq!(heard, expected.collect::<Vec<_>>());
        }

        #[test]
        fn a_cut_request_is_refused(cut in 0..55usize) {
            let line = br#"{"id":1,"action":"fill","args":{"value":"\u00e9\n"},"session":"a"}"#;
            prop_assert!(parse(line).1.is_ok());
            prop_assert!(parse(&line[..cut]).1.is_err());
        }
    }
}
