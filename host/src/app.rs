//! The one path that every action and every reply takes.

use std::sync::Arc;

use serde_json::{Map, Value};
use tabwarden_shared::wire::Door;
use tabwarden_shared::{Result, error};
use tokio::io::{AsyncRead, AsyncWrite};

use crate::guard::Masked;
use crate::paths::Paths;

/// Who calls.
#[derive(Clone)]
pub struct Caller {
    pub door: Door,
    /// The calling program as the OS names it, for prompts and the journal.
    pub program: String,
    /// Tells apart callers on one door that must not share grants: MCP clients, and runs of the agent loop.
    pub client: u64,
    /// Hears what a long call is waiting for.
    pub progress: Option<Arc<dyn Fn(String) + Send + Sync>>,
}

pub struct App {
    pub vault: crate::vault::Vault,
}

impl App {
    pub fn new(paths: Paths) -> anyhow::Result<Arc<Self>> {
        Ok(Arc::new(Self { vault: crate::vault::Vault::new(paths.vault_file()) }))
    }

    /// Runs one action. Dropping the future cancels it, and closes its prompt.
    pub async fn serve(
        self: &Arc<Self>,
        _caller: &Caller,
        _session: &str,
        action: &str,
        _args: Map<String, Value>,
    ) -> Masked<Result<Value>> {
        self.mask(Err(error!(BrowserNotConnected, "{action}: no browser is connected")))
    }

    /// Masks an outcome that did not come from [`Self::serve`].
    pub fn mask(&self, outcome: Result<Value>) -> Masked<Result<Value>> {
        Masked::new(outcome)
    }

    /// Serves one relay's connection, from its `RelayHello` until it closes.
    pub async fn serve_relay(self: Arc<Self>, _stream: impl AsyncRead + AsyncWrite + Send + 'static) {}

    /// Lets go of the browsers before the host ends.
    pub async fn shut_down(&self) {}
}
