//! Requests to the host itself, outside the catalog: `{"id": 1, "control": "stop"}`. Only the socket carries them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabwarden_shared::{Result, error};

use crate::lifecycle::extension;
use crate::lifecycle::host::Host;
use crate::vault::Secret;

#[derive(Serialize, Deserialize)]
#[serde(tag = "control", rename_all = "snake_case")]
pub enum Control {
    /// Ends the host.
    Stop,
    /// Tells which build the host is.
    Version,
    /// Tells how the model and the MCP servers stand.
    AgentState,
    /// Answers with the vault's names.
    VaultList,
    VaultLock,
    /// With no passphrase, the key comes from the OS keyring.
    VaultUnlock {
        passphrase: Option<Secret>,
    },
}

impl Control {
    pub async fn run(self, host: &Host) -> Result<Value> {
        match self {
            Self::Stop => {
                host.stop();
                Ok(json!({"success": true}))
            }
            Self::Version => Ok(json!({"version": env!("CARGO_PKG_VERSION"), "extension_build": extension::build()})),
            Self::AgentState => Ok(host.agent.state()),
            Self::VaultList => Ok(json!(host.app.vault.list()?)),
            Self::VaultLock => {
                host.app.vault.lock();
                Ok(json!({"success": true}))
            }
            Self::VaultUnlock { passphrase } => {
                let app = host.app.clone();
                let unlocking = tokio::task::spawn_blocking(move || app.vault.unlock(passphrase.as_ref()));
                unlocking.await.map_err(|fault| error!(Internal, "{fault}"))??;
                Ok(json!({"success": true}))
            }
        }
    }
}
