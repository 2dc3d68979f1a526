//! What the command line prints, and the code with which it exits.

use std::cell::LazyCell;
use std::io::{self, Write};
use std::process::ExitCode;

use serde_json::{Value, json};
use tabwarden_shared::{Code, Error, Result, error};

use crate::doors::present;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[value(aliases = ["markdown", "human"])]
    Text,
    Json,
    Jsonl,
}

/// The meaning of each exit code, from 0.
pub const EXIT_CODES: [&str; 6] = [
    "Done",
    "Failed",
    "Bad command or arguments; nothing was done",
    "The host or the browser cannot be reached",
    "Refused or held by the guard",
    "The connection was lost; the action may have happened",
];

pub fn exit_code(code: Code) -> u8 {
    use Code::*;
    match code {
        InvalidRequest | UnknownAction | InvalidArguments => 2,
        HostUnavailable | BrowserNotConnected => 3,
        TabNotOwned
        | FileRefused
        | ForbiddenScheme
        | OriginNotAllowed
        | ConfirmationDenied
        | ConfirmationExpired
        | ConfirmationUnavailable
        | SessionPaused
        | SensitiveValueRefused
        | CredentialNotBound
        | VaultLocked
        | JournalUnavailable => 4,
        OutcomeUnknown | SendUncertain => 5,
        _ => 1,
    }
}

/// A program that asked for JSON gets JSON, even when the rest of its words make no sense. Otherwise this exits.
pub fn misuse(command: &str, words: &[String], fault: &clap::Error) -> (Format, Error) {
    let is_asked = |format: &str| {
        words.windows(2).any(|pair| matches!(&*pair[0], "-o" | "--output") && pair[1] == format)
            || words.contains(&format!("--output={format}"))
    };
    let format = [("json", Format::Json), ("jsonl", Format::Jsonl)].into_iter().find(|(word, _)| is_asked(word));
    let Some((_, format)) = format.filter(|_| fault.use_stderr()) else { fault.exit() };
    let message = fault.to_string();
    let cause = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    (format, error!(InvalidArguments, "{command}: {cause}").suggest(format!("Run `tabwarden {command} --help`.")))
}

/// Prints a line. A reader that has seen enough, such as `head`, is no fault.
pub fn say(line: &str) -> ExitCode {
    match writeln!(io::stdout(), "{line}") {
        Err(fault) if fault.kind() != io::ErrorKind::BrokenPipe => {
            warn(&format!("error: cannot write the output: {fault}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

pub fn warn(line: &str) {
    // There is nowhere else to say it.
    writeln!(io::stderr(), "{}", present::harmless(line)).ok();
}

/// Prints all that belongs to one request.
pub struct Printer {
    format: Format,
    request_id: LazyCell<String>,
}

impl Printer {
    pub fn new(format: Format) -> Self {
        Self { format, request_id: LazyCell::new(|| uuid::Uuid::new_v4().to_string()) }
    }

    pub fn progress(&self, note: &str) {
        if self.format == Format::Jsonl {
            say(&present::json(&json!({"requestId": *self.request_id, "progress": note})));
        } else {
            warn(note);
        }
    }

    /// Data that is JSON in every format.
    pub fn document(&self, data: Value) -> ExitCode {
        if self.format == Format::Text { say(&present::pretty_json(&data)) } else { self.envelope("data", data) }
    }

    pub fn outcome(&self, action: &str, outcome: Result<Value>) -> ExitCode {
        match (self.format, outcome) {
            (Format::Text, Ok(data)) => say(&present::reply(action, data)),
            (_, Ok(data)) => self.envelope("data", data),
            (format, Err(error)) => {
                if format == Format::Text {
                    warn(&present::failure(&error));
                } else {
                    self.envelope("error", json!(error));
                }
                exit_code(error.code).into()
            }
        }
    }

    fn envelope(&self, key: &str, content: Value) -> ExitCode {
        let mut envelope = json!({"requestId": *self.request_id, "ok": key == "data"});
        envelope[key] = content;
        say(&present::json(&envelope))
    }
}
