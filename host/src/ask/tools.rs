//! `ask` and `vision` as MCP tools.

use serde_json::{Map, Value};
use tabwarden_shared::Result;
use tabwarden_shared::catalog::{Effect, arguments};
use tabwarden_shared::wire::Door;

use super::describe::{COMMANDS, Command};
use super::{Caller, as_text, ask, partial, remarks, vision};
use crate::client::Client;
use crate::doors::tools::{Answer, Tool, fenced, plain};
use crate::doors::voice::unvoiced;
use crate::paths::Paths;

pub struct Tools(Paths);

impl Tools {
    pub fn new(paths: Paths) -> Self {
        Self(paths)
    }

    pub fn has(tool: &str) -> bool {
        COMMANDS.iter().any(|command| command.tool == tool)
    }

    pub fn list(&self) -> [Tool; 3] {
        COMMANDS.map(|Command { tool, schema, .. }| {
            let mut schema = schema();
            let description = schema.shift_remove("description").unwrap_or_default();
            let description = description.as_str().unwrap_or_default().to_owned();
            Tool { name: tool, description, input: plain(&schema), effect: Effect::Changes }
        })
    }

    pub async fn answer(
        &self,
        host: &Client,
        tool: &str,
        args: Map<String, Value>,
        progress: impl Fn(String) + Sync,
    ) -> Answer {
        let events = |_: &str, data: Value| {
            data["status"].as_str().or(data["message"].as_str()).map_or((), |news| progress(news.to_owned()))
        };
        let caller = Caller { paths: &self.0, door: Door::Mcp, host, events: &events };
        let outcome = perform(&caller, tool, args).await;
        let so_far = outcome.as_ref().err().and_then(partial).map(|text| fenced(&unvoiced(text)));
        let mut answer = Answer::of_host(outcome.map(|data| {
            let facts = ["conversationId", "model"].map(|key| Some(format!("‹{key}: {}›", data[key].as_str()?)));
            let context = &data["context"];
            let lacks = ["omittedFiles", "truncatedFiles"].map(|key| {
                let count = context[key].as_array().map(Vec::len).filter(|count| *count > 0)?;
                Some(format!("‹{key}: {count}; dry_run lists them›"))
            });
            let remarks = facts.into_iter().chain(lacks).flatten().chain(remarks(&data));
            [fenced(&unvoiced(&as_text(&data)))].into_iter().chain(remarks).collect::<Vec<_>>().join("\n")
        }));
        answer.text.extend(so_far.map(|text| format!("\n‹the answer so far, which is not whole›\n{text}")));
        answer
    }
}

async fn perform(caller: &Caller<'_>, tool: &str, mut args: Map<String, Value>) -> Result<Value> {
    args.retain(|_, value| !value.is_null());
    match tool {
        "vision_analyze" => vision::analyze(caller, arguments(tool, args)?).await,
        "vision_compare" => vision::compare(caller, arguments(tool, args)?).await,
        _ => ask(caller, arguments(tool, args)?).await,
    }
}
