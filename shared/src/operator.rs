//! What the approval window and the toolbar panel show, and what the operator answers.
//!
//! Each page opens a port named [`PORT`] to the worker, which passes [`FromPage`] to the host and [`ToPage`] back.

use serde::{Deserialize, Serialize};

use crate::Category;

pub const PORT: &str = "operator";
/// Opened in a pop-up window as `prompt.html#<prompt id>`.
pub const PROMPT_PAGE: &str = "prompt.html";
pub const PANEL_PAGE: &str = "panel.html";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FromPage {
    /// Answered with [`ToPage::Prompt`].
    ShowPrompt {
        id: String,
    },
    /// The host closes the window.
    Decide {
        id: String,
        choice: Choice,
    },
    /// Answered with [`ToPage::Panel`], now and after each change.
    ShowPanel,
    Command {
        command: Command,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ToPage {
    Prompt { prompt: Box<Prompt> },
    Panel { panel: Panel },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Choice {
    /// Refuse; in a handoff, "I can't".
    Deny,
    /// Approve this one action; in a handoff, "Done".
    Once,
    /// Allow until the session ends.
    Session,
    Always,
    Never,
}

/// One question for the operator. Every string but `id` may hold a page's or an agent's words.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Prompt {
    pub id: String,
    /// `None` is a handoff, with its reason in `intent`.
    pub category: Option<Category>,
    /// The origin acted on; empty where there is none.
    pub site: String,
    pub session: String,
    pub program: String,
    /// Such as `Click “Pay now”`.
    pub action: String,
    pub amount: Option<String>,
    pub intent: Option<String>,
    /// More rows to show, as label and text: the files of an upload, a script, a value to be typed.
    pub details: Vec<(String, String)>,
    /// A `data:` address of the masked picture, with the target already outlined.
    pub picture: Option<String>,
    /// What to offer beside [`Choice::Deny`].
    pub choices: Vec<Choice>,
    /// Milliseconds since 1970.
    pub expires_at_ms: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Panel {
    /// Open prompts, as id and action.
    pub waiting: Vec<(String, String)>,
    pub sessions: Vec<SessionView>,
    pub grants: Vec<GrantView>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SessionView {
    pub name: String,
    pub program: String,
    pub paused: bool,
    pub tabs: Vec<TabView>,
    /// Newest first.
    pub actions: Vec<ActionView>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TabView {
    pub id: i64,
    pub title: String,
    pub site: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ActionView {
    pub summary: String,
    /// The error code, if it failed.
    pub failure: Option<String>,
    pub at_ms: f64,
}

/// A standing permission or refusal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GrantView {
    pub id: u64,
    pub category: Category,
    pub site: String,
    /// Such as "session shopping", "always" or "for 10 minutes".
    pub scope: String,
    /// False for a refusal, which the operator lifts rather than revokes.
    pub allows: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Command {
    Pause {
        session: String,
    },
    Resume {
        session: String,
    },
    /// Pauses the session and brings its current tab forward.
    TakeOver {
        session: String,
    },
    End {
        session: String,
    },
    Revoke {
        grant: u64,
    },
    /// Brings an open prompt's window forward.
    Raise {
        prompt: String,
    },
}
