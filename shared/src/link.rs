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
    /// Differs between any two builds. A greeting without it is still heard, to be told that it does not fit.
    #[serde(default)]
    pub build: String,
    pub user_agent: String,
}

/// The DevTools events that the worker passes on. The rest, cookies among them, never leave the browser.
pub const DEBUGGER_EVENTS: [&str; 23] = [
    "Input.dragIntercepted",
    "Inspector.targetCrashed",
    "Inspector.targetReloadedAfterCrash",
    "Log.entryAdded",
    "Network.loadingFailed",
    "Network.loadingFinished",
    "Network.requestWillBeSent",
    "Network.responseReceived",
    "Page.domContentEventFired",
    "Page.downloadWillBegin",
    "Page.fileChooserOpened",
    "Page.frameNavigated",
    "Page.frameRequestedNavigation",
    "Page.frameStartedLoading",
    "Page.frameStoppedLoading",
    "Page.javascriptDialogClosed",
    "Page.javascriptDialogOpening",
    "Page.navigatedWithinDocument",
    "Page.windowOpen",
    "Runtime.consoleAPICalled",
    "Runtime.exceptionThrown",
    "Target.attachedToTarget",
    "Target.detachedFromTarget",
];

/// What the host asks of the worker. Each travels beside an `id` and an `args`, and is answered with that `id` and a
/// `value` or `fault`. A frame holds an array of them, since each frame costs the browser more than its bytes do.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// Calls a function of the `chrome` API, such as `tabs.create`.
    Chrome(String),
    /// Calls the engine or a primitive of the probe. The answer also has the `document` and its `origin`.
    Page(PageCall),
    /// The hosts that have cookies, without the cookies.
    CookieHosts,
    /// Sends a message to one of the operator's pages, by its port's number.
    Operator(u32),
    /// One piece of a message that is too large for a frame; true on the last.
    Piece(bool),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PageCall {
    pub tab: i32,
    pub frame: i32,
    /// Fails with `gone` if the frame shows another document by now.
    pub document: Option<String>,
    pub name: String,
}
