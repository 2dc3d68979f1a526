//! `ask` and `vision`, against stand-ins for both sites.

mod answers;
mod conversations;
mod doors;
mod faults;
mod files;
mod standin;

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::Value;

use self::standin::StandIn;
use crate::support::Rig;

/// The data of a command that must succeed.
#[track_caller]
fn data(rig: &Rig, words: &[&str]) -> Value {
    let ran = rig.cli(&[words, &["--output", "json"]].concat());
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.json()["data"].take()
}

/// The error of a command that must fail with this code.
#[track_caller]
fn fails(rig: &Rig, words: &[&str], code: &str) -> Value {
    let ran = rig.cli(&[words, &["--output", "json"]].concat());
    assert!(ran.code != 0 && ran.json()["error"]["code"] == code, "{ran:?}");
    ran.json()["error"].take()
}

/// An `ask` that is under way.
struct Running {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    heard: Vec<Value>,
}

impl Running {
    fn start(rig: &Rig, words: &[&str]) -> Self {
        let mut command = rig.command();
        command.arg("ask").args(words).args(["-o", "jsonl", "--timeout", "120000"]);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child, heard: Vec::new() }
    }

    /// The data of the next such event that holds `words`.
    #[track_caller]
    fn hear(&mut self, event: &str, words: &str) -> Value {
        for line in self.lines.by_ref().map(Result::unwrap) {
            let parsed: Value = serde_json::from_str(&line).unwrap();
            self.heard.push(parsed.clone());
            if parsed["event"] == event && line.contains(words) {
                return parsed["data"].clone();
            }
        }
        panic!("no {event} with {words:?} in {:#?}", self.heard);
    }

    /// The data of the last event, which must be this one.
    #[track_caller]
    fn ends(&mut self, event: &str, code: i32) -> Value {
        let data = self.hear(event, "");
        assert!(self.lines.next().is_none(), "an event came after {event}");
        assert_eq!(self.child.wait().unwrap().code(), Some(code));
        data
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
