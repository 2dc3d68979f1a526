//! The operator's model: an API in one of two formats, or a command.

mod anthropic;
mod api;
mod command;
mod openai;
mod presets;

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Map, Value};
use tabwarden_shared::page::text::shortened;
use tabwarden_shared::{Error, Result, error};

use super::transcript::Transcript;
use crate::app::App;
use crate::config::agent::{self as settings, Format, Preset};
use api::Api;
pub use presets::{KEY_VARIABLES, resolve};

/// No answer is this long; a server that sends more is broken.
const MAX_ANSWER_BYTES: usize = 64 * 1024 * 1024;

pub struct Model {
    pub settings: settings::Model,
    backend: Backend,
}

enum Backend {
    Api(Api),
    /// Runs in this folder.
    Command(PathBuf),
}

#[derive(Default)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The message to send back in later rounds.
    pub said: Value,
    /// It ran out of tokens.
    pub is_cut: bool,
}

pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Result<Map<String, Value>>,
}

impl Model {
    pub fn new(app: &App, preset: Option<Preset>) -> Result<Self> {
        let settings = resolve(&app.config.model, preset);
        let backend = match settings.format() {
            _ if !settings.is_set() => return Err(unset("[model]")),
            Format::Command if settings.command.is_empty() => return Err(unset("model.command")),
            Format::Command => Backend::Command(app.paths.output_dir()),
            Format::OpenAi => Backend::Api(Api::new(&settings, &openai::OpenAi)?),
            Format::Anthropic => Backend::Api(Api::new(&settings, &anthropic::Anthropic)?),
        };
        Ok(Self { settings, backend })
    }

    pub fn name(&self) -> &str {
        name_of(&self.settings).unwrap_or_default()
    }

    pub fn describe(&self) -> String {
        match &self.backend {
            Backend::Api(api) => format!("{} at {}", self.name(), api.origin()),
            Backend::Command(_) => format!("the command {}, for extract only", self.name()),
        }
    }

    /// `waiting` hears of each pause before another try.
    pub async fn ask(
        &self,
        transcript: &mut Transcript,
        stream: bool,
        waiting: &(dyn Fn(&str) + Sync),
    ) -> Result<Reply> {
        match &self.backend {
            Backend::Api(api) => api.ask(&self.settings, transcript, stream, waiting).await,
            Backend::Command(folder) => command::ask(&self.settings, folder, transcript).await,
        }
    }
}

pub fn name_of(settings: &settings::Model) -> Option<&str> {
    if settings.format() == Format::Command { settings.command.first() } else { settings.name.as_ref() }
        .map(|name| &**name)
}

impl Reply {
    /// The text of a reply that should be whole.
    pub fn into_text(self) -> Result<String> {
        if self.is_cut {
            let fault = error!(ModelError, "the model ran out of tokens before it had finished");
            return Err(fault.suggest("Raise model.extra.max_tokens, or ask for less."));
        }
        Ok(self.text)
    }
}

/// A call's arguments, which APIs give as an object or as its text.
fn call_arguments(given: &Value) -> Result<Map<String, Value>> {
    let parsed = match given {
        Value::Null => Ok(Map::new()),
        Value::String(text) if text.trim().is_empty() => Ok(Map::new()),
        Value::String(text) => serde_json::from_str(text),
        other => serde_json::from_value(other.clone()),
    };
    parsed.map_err(|fault| {
        let given = shortened(&given.to_string(), 300);
        error!(InvalidArguments, "the arguments are not a JSON object ({:.200}): {given}", fault.to_string())
            .suggest("Nothing was done. Call it again.")
    })
}

/// Adds one streamed piece to a field: text grows, a list gets longer, and anything else is replaced.
fn append(field: &mut Value, piece: &Value) {
    match (field, piece) {
        (_, Value::Null) => {}
        (Value::String(text), Value::String(more)) => *text += more,
        (Value::Array(items), Value::Array(more)) => items.extend(more.iter().cloned()),
        (field, piece) => *field = piece.clone(),
    }
}

fn unset(setting: &str) -> Error {
    error!(ModelError, "no model can be asked: config.toml does not set {setting}")
        .suggest(format!("Set {setting} in config.toml, then run `tabwarden restart`."))
}

fn patience(settings: &settings::Model) -> Duration {
    Duration::from_secs(settings.timeout_s.get().into())
}

fn timed_out(settings: &settings::Model) -> Error {
    error!(ModelError, "the model did not answer in {} s (model.timeout_s)", settings.timeout_s)
}
