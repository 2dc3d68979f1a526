//! `ask`: puts a question to a web chat that the operator is signed in to.
//!
//! It is a client of the socket like any agent, with no script grant, so the guard holds for all that it does.
//! Only the command line and the MCP door use it.

mod chat;
mod compose;
mod context;
pub mod describe;
pub mod examine;
pub mod library;
mod locks;
mod page;
mod plan;
mod project;
mod request;
mod run;
mod site;
mod store;
mod tools;
mod transcript;
pub mod vision;
mod watch;

use serde_json::{Value, json};
use tabwarden_shared::wire::Door;
use tabwarden_shared::{Error, Result, error};

use self::plan::Plan;
pub use self::request::{Analyze, Ask, Compare, Inputs};
pub use self::store::Defaults;
pub use self::tools::Tools;
use crate::client::Client;
use crate::paths::Paths;
use crate::storage::{sha256_hex, write_atomically};

/// In bytes. A longer answer goes to a file.
const LONGEST_INLINE: usize = 64 << 10;
/// In characters: how much of it is returned all the same.
const PREVIEW: usize = 4096;

pub struct Caller<'a> {
    pub paths: &'a Paths,
    pub door: Door,
    /// An MCP client's tabs close with its connection, so that must outlast the run.
    pub host: &'a Client,
    /// Hears each event's name and data, except the final one, which is the outcome.
    pub events: &'a (dyn Fn(&str, Value) + Sync),
}

impl Caller<'_> {
    fn emit(&self, event: &str, data: Value) {
        (self.events)(event, data);
    }

    fn progress(&self, message: &str) {
        self.emit("progress", json!({"message": message}));
    }
}

/// Dropping the future leaves the answer pending, for `--continue`.
pub async fn ask(caller: &Caller<'_>, ask: Ask) -> Result<Value> {
    Ok(shelve(caller, converse(caller, ask).await?))
}

async fn converse(caller: &Caller<'_>, ask: Ask) -> Result<Value> {
    let paths = caller.paths.clone();
    let planned = tokio::task::spawn_blocking(move || Plan::make(&paths, ask)).await;
    let plan = planned.map_err(|fault| error!(Internal, "cannot plan the question: {fault}"))??;
    if plan.ask.dry_run {
        return Ok(plan.describe());
    }
    let data = Box::pin(run::run(caller, &plan)).await.map_err(|mut fault| {
        fault.details = fault.details.map(|details| Box::new(shelve(caller, *details)));
        fault
    })?;
    for (alt, url) in images_in(data["response"].as_str().unwrap_or_default()) {
        caller.emit("image.generated", json!({"url": url, "alt": alt}));
    }
    Ok(data)
}

/// The pictures that stand on a line of their own, outside of code.
fn images_in(markdown: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = markdown.split("```").step_by(2).flat_map(str::lines);
    lines.filter_map(|line| line.strip_prefix("![")?.strip_suffix(')')?.split_once("]("))
}

/// Moves a long answer to a file. If that cannot be written, the answer stays where it is.
fn shelve(caller: &Caller, mut data: Value) -> Value {
    for key in ["response", "partial"] {
        let Some(text) = data[key].as_str().filter(|text| text.len() > LONGEST_INLINE) else { continue };
        let hash = sha256_hex(text.as_bytes());
        let file = caller.paths.output_dir().join(format!("answer-{}.md", &hash[..16]));
        if write_atomically(&file, text.as_bytes()).is_ok() {
            let artifact =
                json!({"path": file.to_string_lossy(), "bytes": text.len(), "hash": hash, "partial": key == "partial"});
            (data[key], data["artifact"]) = (text.chars().take(PREVIEW).collect::<String>().into(), artifact);
        }
    }
    data
}

/// An outcome as a person or a model reads it.
pub fn as_text(data: &Value) -> String {
    match (data.get("analysis"), data["response"].as_str()) {
        (None, Some(response)) => response.to_owned(),
        (analysis, _) => format!("{:#}", analysis.unwrap_or(data)),
    }
}

/// What had come of an answer that failed.
pub fn partial(fault: &Error) -> Option<&str> {
    let details = fault.details.as_ref()?;
    details["partial"].as_str().or(details["response"].as_str())
}

/// What a reader of [`as_text`] must be told besides.
pub fn remarks(data: &Value) -> impl Iterator<Item = String> {
    let file = data["artifact"]["path"].as_str().map(|file| format!("‹the whole answer is in {file}›"));
    let doubt = "‹the page showed no stop button, so the end of the answer was inferred from silence›";
    file.into_iter().chain((data["endConfirmed"] == false).then(|| doubt.to_owned()))
}
