//! `tabwarden agent` and `tabwarden extract`. They go by the socket, so they need no HTTP port.

use std::process::ExitCode;

use serde_json::{Value, json};
use tabwarden_shared::wire::{Call, Door};

use super::action::SESSION_VARIABLE;
use super::output::{Format, Printer};
use crate::agent::{ERRAND, EXTRACT};
use crate::client::BlockingClient;
use crate::paths::Paths;

#[derive(clap::Args)]
pub struct Errand {
    /// What to get done
    errand: String,
    /// More instructions, after tabwarden's own
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// Only these tools, such as navigate,read,files:write_file
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    tools: Option<Vec<String>>,
    /// The most times that the model is asked
    #[arg(long, value_name = "N")]
    max_rounds: Option<u32>,
    /// Instead of the configured model: kimi, kimi-think or deepseek
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// How to print the reply; json adds the log of tool calls
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

#[derive(clap::Args)]
pub struct Extract {
    /// What to take from the page
    instruction: String,
    /// A JSON Schema for the result
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Value>(text))]
    schema: Option<Value>,
    /// Only this part: a ref or CSS
    #[arg(long, value_name = "TEXT")]
    selector: Option<String>,
    /// Show the model link addresses
    #[arg(long)]
    urls: bool,
    /// Size of a chunk; 0 for no limit. Default 8000
    #[arg(long, value_name = "N")]
    max_chars: Option<usize>,
    /// One of the session's tabs, instead of the current one
    #[arg(long, value_name = "N")]
    tab_id: Option<i64>,
    /// The session whose page is read [default: TABWARDEN_SESSION, else "default"]
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// How to print the reply
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

impl Errand {
    pub fn run(self, paths: &Paths) -> ExitCode {
        let Self { errand, system, tools, max_rounds, preset, output } = self;
        let args =
            json!({"prompt": errand, "system": system, "tools": tools, "max_rounds": max_rounds, "preset": preset});
        send(paths, ERRAND, args, None, output)
    }
}

impl Extract {
    pub fn run(self, paths: &Paths) -> ExitCode {
        let Self { instruction, schema, selector, urls, max_chars, tab_id, session, output } = self;
        let args = json!({
            "instruction": instruction, "schema": schema, "selector": selector, "urls": urls,
            "max_chars": max_chars, "tabId": tab_id,
        });
        send(paths, EXTRACT, args, session.or_else(|| std::env::var(SESSION_VARIABLE).ok()), output)
    }
}

fn send(paths: &Paths, action: &str, args: Value, session: Option<String>, output: Format) -> ExitCode {
    let (printer, args) = (Printer::new(output), serde_json::from_value(args).unwrap_or_default());
    let call = Call { action: action.into(), args, session, door: Door::Cli, progress: true, ..Call::default() };
    let outcome = BlockingClient::connect(paths).and_then(|mut host| host.call(&call, |note| printer.progress(note)));
    let is_partial = outcome.as_ref().is_ok_and(|data| data["success"] == false);
    let code = printer.outcome(action, outcome);
    if is_partial { ExitCode::FAILURE } else { code }
}
