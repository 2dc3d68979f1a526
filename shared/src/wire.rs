//! The lines on the agents' socket.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Error;

pub const DEFAULT_SESSION: &str = "default";

/// The way in that a request took. It sets the default snapshot format, and whose grants apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Door {
    #[default]
    Socket,
    Cli,
    Mcp,
    Http,
    AgentLoop,
}

impl Door {
    /// Doors that a model reads directly.
    pub fn prefers_text(self) -> bool {
        matches!(self, Self::Cli | Self::Mcp | Self::AgentLoop)
    }
}

/// One request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Call {
    /// Any JSON value; the reply repeats it.
    #[serde(default)]
    pub id: Value,
    pub action: String,
    #[serde(default)]
    pub args: Map<String, Value>,
    #[serde(default)]
    pub session: Option<String>,
    #[serde(default)]
    pub door: Door,
    /// Asks for [`Progress`] lines while the call waits.
    #[serde(default)]
    pub progress: bool,
}

/// The one final line for a request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reply {
    pub id: Value,
    pub ok: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

impl Reply {
    pub fn new(id: Value, outcome: Result<Value, Error>) -> Self {
        match outcome {
            Ok(data) => Self { id, ok: true, data: Some(data), error: None },
            Err(error) => Self { id, ok: false, data: None, error: Some(error) },
        }
    }

    pub fn into_outcome(self) -> Result<Value, Error> {
        self.error.map_or(Ok(self.data.unwrap_or_default()), Err)
    }
}

/// Says what a call is waiting for. It never holds page content.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub id: Value,
    pub progress: String,
}
