//! What `discover` and `schema` say of `ask` and `vision`.

use serde_json::{Map, Value, json};
use tabwarden_shared::Code::{self, *};
use tabwarden_shared::catalog::schema_of;

use super::request::{Analyze, Ask, Compare};
use super::site::Site;
use super::{locks, plan, vision};
use crate::paths::Paths;

pub const ERRORS: [Code; 17] = [
    SiteFileInvalid,
    WrongSite,
    SignedOut,
    CaptchaShown,
    PageBlocked,
    SiteChanged,
    SiteBusy,
    SiteError,
    ModelUnavailable,
    ConversationDeleted,
    ConversationInUse,
    TooManySends,
    SendUncertain,
    AnswerPending,
    AnswerEmpty,
    AnswerIncomplete,
    AnswerMalformed,
];

pub struct Command {
    pub name: &'static str,
    /// Its name over MCP, where model APIs allow no dot.
    pub tool: &'static str,
    /// Of its arguments; `description` is its help.
    pub schema: fn() -> Map<String, Value>,
    example: &'static str,
    timeout_ms: u64,
}

pub const COMMANDS: [Command; 3] = [
    Command {
        name: "ask",
        tool: "ask",
        schema: schema_of::<Ask>,
        example: r#"{"prompt": "Why does this test fail?", "files": ["src/parse.rs"]}"#,
        timeout_ms: plan::DEFAULT_TIMEOUT_MS,
    },
    Command {
        name: "vision.analyze",
        tool: "vision_analyze",
        schema: schema_of::<Analyze>,
        example: r#"{"image": "screen.png", "type": "ui"}"#,
        timeout_ms: vision::DEFAULT_TIMEOUT_MS,
    },
    Command {
        name: "vision.compare",
        tool: "vision_compare",
        schema: schema_of::<Compare>,
        example: r#"{"before": "old.png", "after": "new.png"}"#,
        timeout_ms: vision::DEFAULT_TIMEOUT_MS,
    },
];

/// Each command's JSON Schema by name, with how it behaves and fails.
pub fn schemas() -> impl Iterator<Item = (&'static str, Value)> {
    COMMANDS.iter().map(|command| {
        let mut schema = Value::Object((command.schema)());
        schema["examples"] = serde_json::from_str::<Value>(command.example).into_iter().collect();
        schema["behavior"] = json!({
            "nonInteractive": true, "streaming": true, "idempotent": false, "longRunning": true,
            "sideEffects": "sends the prompt and attachments to the provider", "defaultTimeoutMs": command.timeout_ms,
        });
        schema["errors"] = json!(ERRORS);
        (command.name, schema)
    })
}

pub(super) fn provider(site: &Site) -> Value {
    let model = |(name, model): (&String, &super::site::Model)| {
        let mut described = json!(model);
        described["fallback"] = site.chain(name, 0)[1..].into();
        (name.clone(), described)
    };
    json!({
        "url": site.url.as_str(),
        "site_file": site.file.to_string_lossy(),
        "default_model": site.default_model,
        "vision_model": site.vision_model,
        "reasoning": site.reasoning.is_some(),
        "search": site.search.is_some(),
        "models": site.models.iter().map(model).collect::<Value>(),
    })
}

pub fn discover(paths: &Paths) -> Value {
    let described = |name: String| {
        let site = Site::load(paths, &name);
        (name, site.map_or_else(|fault| json!({"error": fault}), |site| provider(&site)))
    };
    json!({
        "commands": COMMANDS.map(|command| command.name),
        "quick_start": ["tabwarden ask 'Why does this fail?' -f src --output json", "tabwarden vision analyze screen.png"],
        "formats": ["text", "json", "jsonl"],
        "default_provider": plan::DEFAULT_PROVIDER,
        "providers": Site::names(paths).into_iter().map(described).collect::<Value>(),
        "image_types": ["png", "jpeg", "webp", "gif"],
        "concurrent_sends": locks::MAX_SENDS,
    })
}
