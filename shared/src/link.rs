//! The messages between host and worker, each in one native-messaging frame.

use serde::{Deserialize, Serialize};

/// The name under which browsers know the relay.
pub const NATIVE_HOST: &str = "dev.tabwarden.host";

/// Chrome closes the port on a larger frame from the host.
pub const MAX_FRAME_TO_BROWSER: usize = 1024 * 1024;
/// Chrome sends no larger frame.
pub const MAX_FRAME_FROM_BROWSER: usize = 64 * 1024 * 1024;

/// The relay's first frame to the host. After it the relay only copies bytes.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct RelayHello {
    /// The browser runs on the profile of `tabwarden launch`, not the operator's own.
    pub launched: bool,
}

/// The worker's first frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WorkerHello {
    /// The same for a profile as long as the extension stays installed.
    pub profile: String,
    /// The same until the browser quits; tab ids mean nothing in another run.
    pub run: String,
    pub extension_id: String,
    pub version: String,
    pub user_agent: String,
}
