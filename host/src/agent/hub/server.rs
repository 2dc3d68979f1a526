//! One MCP server: started behind the host, and again after it fails. A call is sent once and never repeated.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rmcp::model::{CallToolRequestParams, CallToolResponse, ClientConfig, Implementation, Tool};
use rmcp::service::{NotificationContext, RunningService, ServiceError};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientHandler, Peer, RoleClient, ServiceExt};
use secrecy::ExposeSecret;
use serde_json::{Map, Value, json};
use tabwarden_shared::page::text::shortened;
use tabwarden_shared::{Result, error, fail};
use tokio::process::Command;
use tokio::sync::{Notify, watch};
use tokio::time::timeout;

use crate::agent::child::Child;
use crate::agent::{model, net};
use crate::app::App;
use crate::config::agent::McpServer;
use crate::doors::line::MAX_LINE_BYTES;

/// For its start, which may include a download, and for each call.
const DEFAULT_TIMEOUT_S: u32 = 60;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// Shorter values of `env` are switches, not secrets.
const SHORTEST_SECRET: usize = 8;

pub struct Server {
    pub name: String,
    pub settings: McpServer,
    folder: PathBuf,
    /// The variables with the model's keys, which no server inherits.
    withheld: Vec<String>,
    state: watch::Sender<State>,
}

enum State {
    Starting,
    Up(Peer<RoleClient>, Vec<Arc<Tool>>),
    Down(String),
}

/// Offers the server nothing, and hears when its tools change.
struct Listener(Arc<Notify>);

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.client_info = Implementation::new("tabwarden", env!("CARGO_PKG_VERSION"));
        info
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.notify_one();
    }
}

impl Server {
    pub fn start(app: &App, name: &str, settings: &McpServer) -> Arc<Self> {
        let tokens = app.config.mcp_servers.values().filter_map(|other| other.api_key_env.clone());
        let withheld = model::KEY_VARIABLES
            .map(str::to_owned)
            .into_iter()
            .chain(app.config.model.api_key_env.clone())
            .chain(tokens);
        let server = Arc::new(Self {
            name: name.to_owned(),
            settings: settings.clone(),
            folder: app.paths.output_dir(),
            withheld: withheld.collect(),
            state: watch::Sender::new(State::Starting),
        });
        tokio::spawn(server.clone().keep_up());
        server
    }

    pub fn tools_now(&self) -> Vec<Arc<Tool>> {
        match &*self.state.borrow() {
            State::Up(_, tools) => tools.clone(),
            _ => Vec::new(),
        }
    }

    /// Waits while it starts.
    pub async fn tools(&self) -> Result<Vec<Arc<Tool>>> {
        self.state.subscribe().wait_for(|state| !matches!(state, State::Starting)).await.ok();
        self.peer().map(|_| self.tools_now())
    }

    pub fn describe(&self) -> Value {
        match &*self.state.borrow() {
            State::Starting => json!({"name": self.name, "state": "starting"}),
            State::Up(_, tools) => json!({"name": self.name, "state": "up", "tools": tools.len()}),
            State::Down(why) => json!({"name": self.name, "state": "down", "error": why}),
        }
    }

    pub async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Result<Value> {
        let (peer, request) = (self.peer()?, CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments));
        let cause = match timeout(self.patience(), peer.call_tool_once(request)).await {
            Ok(Ok(CallToolResponse::Complete(result))) => return Ok(json!(result)),
            Ok(Ok(_)) => "it asked for more input, or began a task".to_owned(),
            Ok(Err(ServiceError::McpError(fault))) => fail!(ToolError, "{}", self.discreet(&fault.message)),
            Ok(Err(fault)) => self.discreet(&net::cause(&fault)),
            Err(_) => self.too_slow(),
        };
        Err(error!(OutcomeUnknown, "{}:{tool} gave no result: {cause}", self.name)
            .suggest("It may have happened. Check before you call it again."))
    }

    fn peer(&self) -> Result<Peer<RoleClient>> {
        let why = match &*self.state.borrow() {
            State::Up(peer, _) => return Ok(peer.clone()),
            State::Starting => "it is starting".to_owned(),
            State::Down(why) => why.clone(),
        };
        Err(error!(ToolError, "the server {} is down: {why}", self.name).suggest("Run `tabwarden doctor`."))
    }

    fn patience(&self) -> Duration {
        Duration::from_secs(self.settings.timeout_s.map_or(DEFAULT_TIMEOUT_S, u32::from).into())
    }

    fn too_slow(&self) -> String {
        format!("no answer in {} s (mcp_servers.{}.timeout_s)", self.patience().as_secs(), self.name)
    }

    /// Text from or about the server, without the secrets of its settings.
    fn discreet(&self, text: &str) -> String {
        let token = self.settings.api_key_env.as_ref().and_then(|variable| std::env::var(variable).ok());
        let address = self.settings.url.as_ref().map(url::Url::as_str);
        let secrets = self.settings.env.values().map(String::as_str).chain(token.as_deref()).chain(address);
        shortened(&net::without(secrets.filter(|secret| secret.len() >= SHORTEST_SECRET), text), 2000)
    }

    async fn keep_up(self: Arc<Self>) {
        let mut pause = FIRST_PAUSE;
        loop {
            let (started, mut child) = (Instant::now(), None);
            let (Ok(mut why) | Err(mut why)) = self.attend(&mut child).await;
            if let Some(child) = &mut child {
                why += &child.last_words().await;
            }
            if !matches!(self.state.send_replace(State::Down(self.discreet(&why))), State::Down(_)) {
                tracing::warn!("the MCP server {:?} is down; `tabwarden doctor` says why", self.name);
            }
            tokio::task::spawn_blocking(move || drop(child));
            if started.elapsed() > self.patience() + LONGEST_PAUSE {
                pause = FIRST_PAUSE;
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// Keeps its list of tools current, and returns why that is over.
    async fn attend(&self, child: &mut Option<Child>) -> Result<String, String> {
        let changed = Arc::new(Notify::new());
        let connecting = timeout(self.patience(), self.connect(Listener(changed.clone()), child));
        let service = connecting.await.map_err(|_| self.too_slow())??;
        let peer = service.peer().clone();
        let mut ended = std::pin::pin!(service.waiting());
        loop {
            let listed = timeout(self.patience(), peer.list_all_tools()).await.map_err(|_| self.too_slow())?;
            let tools = listed.map_err(|fault| format!("it lists no tools: {}", net::cause(&fault)))?;
            self.state.send_replace(State::Up(peer.clone(), tools.into_iter().map(Arc::new).collect()));
            tokio::select! {
                () = changed.notified() => {}
                _ = &mut ended => return Ok("it ended".to_owned()),
            }
        }
    }

    async fn connect(
        &self,
        listener: Listener,
        child: &mut Option<Child>,
    ) -> Result<RunningService<RoleClient, Listener>, String> {
        let served = if let Some(url) = &self.settings.url {
            let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
            if let Some(variable) = &self.settings.api_key_env {
                config = config.auth_header(net::key("its api_key_env", variable)?.expose_secret());
            }
            // Reusing a connection whose stream was left unread stalls the next call.
            let client = net::client_for(url).pool_max_idle_per_host(0).build().map_err(|fault| net::cause(&fault))?;
            listener.serve(StreamableHttpClientTransport::with_client(client, config)).await
        } else {
            let program = self.settings.command.as_deref().unwrap_or_default();
            let mut command = Command::new(program);
            self.withheld.iter().fold(&mut command, Command::env_remove);
            let spawned = Child::spawn(command.args(&self.settings.args).envs(&self.settings.env), &self.folder);
            let (process, stdin, stdout) = spawned.map_err(|fault| format!("cannot run {program}: {fault}"))?;
            *child = Some(process);
            listener
                .serve(AsyncRwTransport::<RoleClient, _, _>::new(stdout, stdin).with_max_line_length(MAX_LINE_BYTES))
                .await
        };
        served.map_err(|fault| format!("it did not start ({})", net::cause(&fault)))
    }
}
