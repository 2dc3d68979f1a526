//! Runs one action from the command line.

use std::io::{self, IsTerminal, Read};
use std::process::ExitCode;

use serde_json::{Map, Value, json};
use tabwarden_shared::catalog::{Request, Spec};
use tabwarden_shared::wire::{Call, DEFAULT_SESSION, Door};
use tabwarden_shared::{Result, error};

use super::grammar::Grammar;
use super::output::{self, Format, Printer};
use crate::client::BlockingClient;
use crate::doors::line::MAX_LINE_BYTES;
use crate::paths::Paths;

pub const SESSION_VARIABLE: &str = "TABWARDEN_SESSION";

#[derive(clap::Args)]
#[command(next_help_heading = Self::HEADING)]
pub struct Options {
    /// The task's name; each has its own tabs [default: TABWARDEN_SESSION, else "default"]
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// How to print the reply; jsonl adds a line for each step of progress
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Check the arguments and print the request, but do not send it
    #[arg(long)]
    dry_run: bool,
}

impl Options {
    pub const HEADING: &str = "Options of every action";
}

pub fn run(paths: &Paths, spec: &'static Spec, words: &[String]) -> ExitCode {
    let (mut args, options) = match Grammar::of(spec).parse(words, read_stdin) {
        Ok(parsed) => parsed,
        Err(fault) => return misuse(spec.name, words, &fault),
    };
    let printer = Printer::new(options.output);
    if let Err(fault) = place_files(&mut args).and_then(|()| Request::parse(spec.name, args.clone())) {
        return printer.outcome(spec.name, Err(fault));
    }
    let session = options.session.or_else(|| std::env::var(SESSION_VARIABLE).ok());
    if options.dry_run {
        let session = session.as_deref().unwrap_or(DEFAULT_SESSION);
        return printer.document(json!({"action": spec.name, "args": args, "session": session}));
    }
    if spec.name == "status" {
        return match status(paths) {
            // Programs read these fields at the top, whatever the format.
            Ok(status) => Printer::new(Format::Text).document(status),
            Err(fault) => printer.outcome(spec.name, Err(fault)),
        };
    }
    let call = Call { action: spec.name.into(), args, session, door: Door::Cli, progress: true, ..Call::default() };
    let outcome = BlockingClient::connect(paths).and_then(|mut host| host.call(&call, |note| printer.progress(note)));
    printer.outcome(spec.name, outcome)
}

/// Asking how the host is must not start it.
pub fn status(paths: &Paths) -> Result<Value> {
    let Some(mut host) = BlockingClient::find(paths)? else {
        let addr = format!("127.0.0.1:{}", paths.http_port());
        return Ok(json!({"running": false, "extension_connected": false, "addr": addr}));
    };
    host.status()
}

pub fn misuse(command: &str, words: &[String], fault: &clap::Error) -> ExitCode {
    let (format, error) = output::misuse(command, words, fault);
    Printer::new(format).outcome(command, Err(error))
}

fn read_stdin() -> Result<String, String> {
    if io::stdin().is_terminal() {
        return Err("this action reads JSON from stdin: pipe it in".to_owned());
    }
    let text = io::read_to_string(io::stdin().take(MAX_LINE_BYTES as u64 + 1));
    match text.map_err(|fault| format!("cannot read stdin: {fault}"))? {
        text if text.len() > MAX_LINE_BYTES => Err(crate::doors::line::too_long().message),
        text => Ok(text),
    }
}

/// Makes paths absolute, since the host has another working folder.
fn place_files(args: &mut Map<String, Value>) -> Result<()> {
    for (name, value) in args {
        match (name.as_str(), value) {
            ("path", path) => make_absolute(path)?,
            ("files", Value::Array(files)) => files.iter_mut().try_for_each(make_absolute)?,
            ("steps", Value::Array(steps)) => {
                for step in steps.iter_mut().filter_map(Value::as_object_mut) {
                    if let Value::Object(args) = step.entry("args").or_insert_with(|| json!({})) {
                        place_files(args)?;
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn make_absolute(path: &mut Value) -> Result<()> {
    if let Value::String(path) = path {
        let whole = std::path::absolute(&path).map_err(|fault| error!(InvalidArguments, "path {path:?}: {fault}"))?;
        *path = whole.to_string_lossy().into_owned();
    }
    Ok(())
}
