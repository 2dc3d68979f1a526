//! An agent on the socket.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use serde_json::{Value, json};
use tabwarden_shared::wire::Reply;
use tabwarden_shared::{Error, Result};

use super::PATIENCE;

/// Lines to and from the host, as they are.
pub struct Wire(BufReader<UnixStream>);

impl Wire {
    pub fn connect(socket: &Path) -> Self {
        let stream = UnixStream::connect(socket).expect("the host listens");
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(BufReader::new(stream))
    }

    pub fn stream(&self) -> &UnixStream {
        self.0.get_ref()
    }

    pub fn send(&mut self, line: impl ToString) {
        self.stream().write_all((line.to_string() + "\n").as_bytes()).unwrap();
    }

    /// The next line, or `None` once the host has closed the connection.
    #[track_caller]
    pub fn receive(&mut self) -> Option<Value> {
        let mut line = String::new();
        self.0.read_line(&mut line).expect("the host answers");
        (!line.is_empty()).then(|| serde_json::from_str(&line).unwrap())
    }

    #[track_caller]
    pub fn ask(&mut self, line: impl ToString) -> Value {
        self.send(line);
        self.receive().expect("the host stays connected")
    }
}

pub struct Session {
    pub name: String,
    /// Every reply so far, to show that a secret was in none.
    pub heard: Vec<Value>,
    wire: Wire,
    sent: u64,
}

impl Session {
    pub(super) fn new(wire: Wire, name: &str) -> Self {
        Self { name: name.to_owned(), heard: Vec::new(), wire, sent: 0 }
    }

    #[track_caller]
    pub fn call(&mut self, action: &str, args: Value) -> Result<Value> {
        self.begin(action, args);
        self.finish()
    }

    /// Sends a call without waiting, so that the test can act as the operator meanwhile.
    pub fn begin(&mut self, action: &str, args: Value) {
        self.sent += 1;
        self.wire.send(json!({"id": self.sent, "action": action, "args": args, "session": self.name}));
    }

    /// The reply to the call last begun.
    #[track_caller]
    pub fn finish(&mut self) -> Result<Value> {
        let line = self.wire.receive().expect("the host stays connected");
        assert_eq!(line["id"], self.sent, "a reply to another request: {line}");
        self.heard.push(line.clone());
        serde_json::from_value::<Reply>(line).unwrap().into_outcome()
    }

    /// A call that must succeed.
    #[track_caller]
    pub fn ok(&mut self, action: &str, args: Value) -> Value {
        match self.call(action, args.clone()) {
            Ok(data) => data,
            Err(error) => panic!("{action} {:.300} failed: {error}", args.to_string()),
        }
    }

    /// A call that must fail.
    #[track_caller]
    pub fn refused(&mut self, action: &str, args: Value) -> Error {
        match self.call(action, args.clone()) {
            Ok(data) => panic!("{action} {:.300} succeeded: {data}", args.to_string()),
            Err(error) => error,
        }
    }

    /// The whole page as text.
    #[track_caller]
    pub fn text(&mut self) -> String {
        self.ok("snapshot", json!({"format": "text", "max_chars": 0}))["text"].as_str().unwrap().to_owned()
    }

    /// Every node of the page's tree, in document order.
    #[track_caller]
    pub fn nodes(&mut self) -> Vec<Value> {
        fn flatten(nodes: &Value) -> Vec<Value> {
            let nodes = nodes.as_array().into_iter().flatten();
            nodes.flat_map(|node| [vec![node.clone()], flatten(&node["children"])].concat()).collect()
        }
        flatten(&self.ok("snapshot", json!({"format": "tree"}))["tree"])
    }

    /// The ref of the first control with this name.
    #[track_caller]
    pub fn ref_of(&mut self, name: &str) -> String {
        let nodes = self.nodes();
        let found = nodes.iter().filter(|node| node["name"] == name).find_map(|node| node["ref"].as_str());
        match found {
            Some(found) => found.to_owned(),
            None => panic!("no control is named {name:?} in:\n{}", self.text()),
        }
    }

    pub fn has_heard(&self, text: &str) -> bool {
        self.heard.iter().any(|reply| reply.to_string().contains(text))
    }
}
