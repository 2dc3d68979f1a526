//! The MCP door: a process on its client's stdio, which passes each tool call to the host's socket.

use std::time::Duration;

use anyhow::Context;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value, json};
use tabwarden_shared::catalog::Effect;
use tabwarden_shared::wire::{Call, Door};
use tabwarden_shared::{Result, error, fail};
use tokio::sync::watch;

use super::instructions;
use super::tools::{self, Answer, Tool};
use crate::ask;
use crate::client::Client;
use crate::config::Config;
use crate::paths::Paths;

/// A client may give up on a call of which it hears nothing.
const HEARTBEAT: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Mcp {
    /// The session of calls that name none. Default: one of this client's own
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// Also list this set of tools. `ask` adds ask, vision_analyze and vision_compare
    #[arg(long, value_name = "SET", value_parser = ["ask"])]
    tools: Option<String>,
}

impl Mcp {
    /// Serves until the client closes stdin.
    pub fn run(self, paths: Paths) -> anyhow::Result<()> {
        // The host refuses to start on broken settings, and each call then tells the client why.
        let config = Config::load(&paths.config_file()).unwrap_or_default();
        let server = Server {
            ask: self.tools.map(|_| ask::Tools::new(paths.clone())),
            host: Client::new(paths),
            session: self.session.unwrap_or_else(|| format!("mcp-{:.8}", uuid::Uuid::new_v4().to_string())),
            with_scripts: !config.scripts.allow.is_empty(),
            extract: crate::agent::extract_tool(&config),
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let served = runtime.block_on(async {
            match server.serve(rmcp::transport::io::stdio_pipes()).await {
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                started => Ok(started.context("the MCP client did not start a session")?.waiting().await.map(drop)?),
            }
        });
        // A thread may be stuck reading stdin.
        runtime.shutdown_background();
        served
    }
}

struct Server {
    host: Client,
    ask: Option<ask::Tools>,
    session: String,
    with_scripts: bool,
    extract: Option<Tool>,
}

impl Server {
    fn tools(&self) -> Vec<Tool> {
        tools::list(self.with_scripts)
            .into_iter()
            .chain(self.extract.clone())
            .map(with_session)
            .chain(self.ask.iter().flat_map(ask::Tools::list))
            .collect()
    }

    /// `progress` hears what the call waits for. Dropping the future cancels it.
    async fn answer(&self, tool: &str, args: Map<String, Value>, progress: impl Fn(String) + Sync) -> Answer {
        match tool {
            tool if let Some(ask) = self.ask.as_ref().filter(|_| ask::Tools::has(tool)) => {
                ask.answer(&self.host, tool, args, progress).await
            }
            tools::SCHEMA => Answer::of_host(tools::schema(&args)),
            action => Answer::of(action, self.act(action, args, progress).await),
        }
    }

    async fn act(&self, action: &str, mut args: Map<String, Value>, progress: impl FnMut(String)) -> Result<Value> {
        let session = match args.remove("session").unwrap_or_default() {
            Value::String(name) if !name.is_empty() => name,
            Value::String(_) | Value::Null => self.session.clone(),
            _ => fail!(InvalidArguments, "{action}: session must be a string"),
        };
        let (action, session) = (action.to_owned(), Some(session));
        self.host.call(Call { id: Value::Null, action, args, session, door: Door::Mcp, progress: true }, progress).await
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tabwarden", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions::for_mcp())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools().into_iter().map(listing).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (tell, waiting_for) = watch::channel(None);
        let progress = |message| drop(tell.send_replace(Some(message)));
        let answer = tokio::select! {
            biased;
            () = context.ct.cancelled() => Answer::of_host(Err(error!(Cancelled, "the call was cancelled"))),
            answer = self.answer(&request.name, request.arguments.unwrap_or_default(), progress) => answer,
            never = report_progress(&context, waiting_for) => match never {},
        };
        let image = answer.image.map(|image| ContentBlock::image(image.base64, image.mime_type));
        let content = [ContentBlock::text(answer.text)].into_iter().chain(image).collect();
        Ok(if answer.is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }.into())
    }
}

/// Tells a client that asked for it what the call waits for, at each change and each heartbeat.
async fn report_progress(
    context: &RequestContext<RoleServer>,
    mut waiting_for: watch::Receiver<Option<String>>,
) -> std::convert::Infallible {
    let Some(token) = context.meta.get_progress_token() else { return std::future::pending().await };
    let mut count = 0.0;
    loop {
        tokio::time::timeout(HEARTBEAT, waiting_for.changed()).await.ok();
        count += 1.0;
        let mut progress = ProgressNotificationParam::new(token.clone(), count);
        progress.message = waiting_for.borrow_and_update().clone();
        context.peer.notify_progress(progress).await.ok();
    }
}

/// Some clients send only the arguments that are listed, and a call that lost its session would act on another tab.
fn with_session(mut tool: Tool) -> Tool {
    if !matches!(tool.name, tools::SCHEMA | "list_credentials") {
        tool.input["properties"]["session"] = json!({"type": "string"});
    }
    tool
}

fn listing(tool: Tool) -> rmcp::model::Tool {
    let hints = match tool.effect {
        Effect::Reads => ToolAnnotations::new().read_only(true),
        effect => ToolAnnotations::new().destructive(effect == Effect::Changes),
    };
    rmcp::model::Tool::new(tool.name, tool.description, tool.input).annotate(hints)
}
