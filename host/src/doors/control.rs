//! Requests to the host itself, outside the catalog: `{"id": 1, "control": "stop"}`. Only the socket carries them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabwarden_shared::Result;

use crate::lifecycle::extension;
use crate::lifecycle::host::Host;

#[derive(Serialize, Deserialize)]
#[serde(tag = "control", rename_all = "snake_case")]
pub enum Control {
    /// Ends the host.
    Stop,
    /// Tells which build the host is.
    Version,
}

impl Control {
    pub async fn run(self, host: &Host) -> Result<Value> {
        match self {
            Self::Stop => {
                host.stop();
                Ok(json!({"success": true}))
            }
            Self::Version => Ok(json!({"version": env!("CARGO_PKG_VERSION"), "extension_build": extension::build()})),
        }
    }
}
