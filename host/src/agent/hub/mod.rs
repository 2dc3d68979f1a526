//! The tools of the operator's MCP servers.

mod server;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Map, Value};
use tabwarden_shared::page::text::hash;
use tabwarden_shared::{Result, error};
use tokio::time::Instant;

use super::transcript::Offer;
use crate::app::App;
use server::Server;

/// How long after the host's start a request still waits for servers that it did not name.
pub const START_GRACE: Duration = Duration::from_secs(5);
/// The shortest limit among the model APIs.
const LONGEST_ALIAS: usize = 64;

pub struct Hub {
    servers: Vec<Arc<Server>>,
    started: Instant,
}

#[derive(Clone)]
pub struct HubTool {
    server: Arc<Server>,
    tool: Arc<rmcp::model::Tool>,
}

impl Hub {
    pub fn start(app: &App) -> Self {
        let servers = app.config.mcp_servers.iter().map(|(name, settings)| Server::start(app, name, settings));
        Self { servers: servers.collect(), started: Instant::now() }
    }

    /// Those of the servers that are up once all have settled, or `grace` after the start.
    pub async fn tools(&self, grace: Duration) -> Vec<HubTool> {
        if self.started.elapsed() < grace {
            let settling = join_all(self.servers.iter().map(|server| server.tools()));
            tokio::time::timeout_at(self.started + grace, settling).await.ok();
        }
        self.servers.iter().flat_map(|server| HubTool::all_of(server, server.tools_now())).collect()
    }

    /// By `server:tool`, by the name that models see, or by a bare name that only one server has.
    pub async fn find(&self, name: &str) -> Result<HubTool> {
        let prefix = name.split_once(':').or(name.split_once("__")).map(|(server, _)| server);
        let tools = match self.servers.iter().find(|server| Some(&*server.name) == prefix) {
            Some(server) => HubTool::all_of(server, server.tools().await?).collect(),
            None => self.tools(START_GRACE).await,
        };
        pick(&tools, name)
    }

    pub fn states(&self) -> Value {
        self.servers.iter().map(|server| server.describe()).collect()
    }
}

pub fn pick(tools: &[HubTool], name: &str) -> Result<HubTool> {
    let is_named = |tool: &&HubTool| {
        name.split_once(':') == Some((tool.server(), &tool.tool.name)) || !name.contains(':') && tool.alias() == name
    };
    let bare: Vec<_> = tools.iter().filter(|tool| tool.tool.name == name).collect();
    match (tools.iter().find(is_named), &bare[..]) {
        (Some(tool), _) | (None, &[tool]) => Ok(tool.clone()),
        (None, []) => Err(error!(UnknownAction, "there is no tool \"{name:.100}\" here").suggest("Use a listed tool.")),
        (None, several) => {
            let names: Vec<_> = several.iter().map(|tool| tool.name()).collect();
            Err(error!(UnknownAction, "{name} is ambiguous: {}", names.join(", ")).suggest("Use one of these names."))
        }
    }
}

impl HubTool {
    fn all_of(server: &Arc<Server>, tools: Vec<Arc<rmcp::model::Tool>>) -> impl Iterator<Item = Self> {
        tools.into_iter().map(|tool| Self { server: server.clone(), tool })
    }

    pub fn server(&self) -> &str {
        &self.server.name
    }

    pub fn name(&self) -> String {
        format!("{}:{}", self.server(), self.tool.name)
    }

    pub fn description(&self) -> &str {
        self.tool.description.as_deref().unwrap_or_default()
    }

    fn alias(&self) -> String {
        alias(self.server(), &self.tool.name)
    }

    pub fn offer(&self) -> Offer {
        let mut input = (*self.tool.input_schema).clone();
        input.entry("type").or_insert("object".into());
        input.entry("properties").or_insert(Map::new().into());
        Offer { name: self.alias(), description: self.description().to_owned(), input }
    }

    /// A tool that does not say that it only reads is taken to write.
    pub fn needs_approval(&self) -> bool {
        let only_reads = self.tool.annotations.as_ref().and_then(|hints| hints.read_only_hint) == Some(true);
        !only_reads && !self.server.settings.trusted
    }

    /// The result as MCP has it, not yet masked.
    pub async fn call(&self, arguments: Map<String, Value>) -> Result<Value> {
        let result = self.server.call(&self.tool.name, arguments).await?;
        if result["isError"] == true {
            return Err(error!(ToolError, "{}", text_of(&result)));
        }
        Ok(result)
    }
}

/// What a result says in words.
pub fn text_of(result: &Value) -> String {
    let part = |part: &Value| match part["text"].as_str().or(part["resource"]["text"].as_str()).or(part["uri"].as_str())
    {
        Some(text) => text.to_owned(),
        None => format!("({} content, not shown)", part["type"].as_str().unwrap_or("other")),
    };
    let parts: Vec<_> = result["content"].as_array().into_iter().flatten().map(part).collect();
    match result.get("structuredContent") {
        Some(data) if parts.is_empty() => data.to_string(),
        _ => parts.join("\n"),
    }
}

/// `server__tool`. Where an API would refuse that, or another tool could have it too, a hash ends it.
fn alias(server: &str, tool: &str) -> String {
    let is_fit = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-');
    let plain = format!("{server}__{tool}");
    let lead = if plain.starts_with(|first: char| first.is_ascii_alphabetic()) { "" } else { "t" };
    if lead.is_empty()
        && plain.len() <= LONGEST_ALIAS
        && plain.chars().all(is_fit)
        && plain.find("__") == Some(server.len())
    {
        return plain;
    }
    let fitted = format!("{lead}{}", plain.replace(|letter| !is_fit(letter), "_"));
    format!("{fitted:.length$}_{:08x}", hash([server, tool]), length = LONGEST_ALIAS - 9)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn aliases_fit_every_api_and_never_collide(tools in prop::collection::hash_set(("[a1_.é]{1,3}", "(x{70})?[a_. ]{1,3}"), 1..60)) {
            let aliases: std::collections::HashSet<_> = tools.iter().map(|(server, tool)| alias(server, tool)).collect();
            prop_assert_eq!(aliases.len(), tools.len());
            for alias in aliases {
                let is_fit = alias.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
                prop_assert!(is_fit && alias.len() <= 64 && alias.starts_with(char::is_alphabetic), "{}", alias);
            }
        }
    }
}
