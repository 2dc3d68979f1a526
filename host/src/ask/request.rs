//! What a caller may ask. The flags of the CLI, `schema` and the MCP tools all derive from these.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabwarden_shared::{Result, fail};

const LONGEST_PROMPT: usize = 256 << 10;
const LONGEST_TIMEOUT_MS: u64 = 24 * 3_600_000;

/// Ask a web chat that the operator is signed in to, and return its answer as Markdown.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Ask {
    /// The question.
    pub prompt: Option<String>,
    /// deepseek or qwen. Default: the project's, else deepseek.
    #[arg(short, long)]
    pub provider: Option<String>,
    /// qwen: preview, max, plus. deepseek: default, expert, vision.
    #[arg(short, long)]
    pub model: Option<String>,
    /// Turn the site's thinking mode on or off.
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub reasoning: Option<bool>,
    /// Turn the site's web search on or off.
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub search: Option<bool>,
    /// An id or address. Default: the project's pinned or latest one.
    #[arg(short, long)]
    pub conversation: Option<String>,
    /// Start a new conversation, and pin it.
    #[arg(long)]
    pub new: bool,
    /// Send nothing, and wait for a pending answer.
    #[arg(long = "continue")]
    #[serde(rename = "continue")]
    pub resume: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub inputs: Inputs,
    /// Whether another model may stand in for a busy one. Default true.
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub fallback: Option<bool>,
    /// In milliseconds. Default 30 minutes.
    #[arg(long, value_name = "MS")]
    pub timeout: Option<u64>,
    /// Tell what would be sent, and touch no browser.
    #[arg(long, alias = "explain")]
    pub dry_run: bool,
    /// A new conversation that the project's later questions do not join.
    #[arg(skip)]
    #[serde(skip)]
    pub aside: bool,
}

#[derive(Clone, Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Inputs {
    /// Attach a file, folder, glob, comma-separated list or @manifest. Secrets are kept back.
    #[arg(short, long = "file", value_name = "PATH")]
    pub files: Vec<String>,
    /// Attach a PNG, JPEG, WebP or GIF.
    #[arg(short, long = "image", value_name = "PATH")]
    pub images: Vec<String>,
    /// Attach the uncommitted changes to tracked files.
    #[arg(long)]
    pub diff: bool,
    /// The most text to attach, in bytes.
    #[arg(long, value_name = "BYTES")]
    pub context_limit: Option<usize>,
    /// Attach each text by itself, not merged into one file.
    #[arg(long)]
    pub no_bundle: bool,
}

impl Inputs {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.images.is_empty() && !self.diff
    }
}

impl Ask {
    pub(super) fn check(&self) -> Result<()> {
        let prompt = self.prompt.as_deref().unwrap_or_default();
        let cause = match () {
            () if self.new && (self.resume || self.conversation.is_some()) => {
                "--new goes with neither --conversation nor --continue"
            }
            () if self.resume && (self.prompt.is_some() || !self.inputs.is_empty()) => {
                "--continue sends nothing, so it takes no prompt or attachment"
            }
            () if !self.resume && prompt.trim().is_empty() => "a prompt or --continue is required",
            () if prompt.len() > LONGEST_PROMPT => "a prompt may have 256 KiB; attach the rest with --file",
            () if self.timeout.is_some_and(|timeout| !(1..=LONGEST_TIMEOUT_MS).contains(&timeout)) => {
                "--timeout must be from 1 ms to 24 hours"
            }
            () => return Ok(()),
        };
        fail!(InvalidArguments, "ask: {cause}")
    }
}

/// Have a web chat read an image, and return what it sees as JSON, with its uncertainties.
#[derive(Clone, Debug, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Analyze {
    /// The path of a PNG, JPEG, WebP or GIF.
    pub image: String,
    /// What to read from it.
    #[arg(long = "type", value_name = "TYPE", default_value = "description")]
    #[serde(rename = "type", default)]
    pub reading: Reading,
    #[command(flatten)]
    #[serde(flatten)]
    pub options: VisionOptions,
}

/// Have a web chat compare two images, and return the differences as JSON, with its uncertainties.
#[derive(Clone, Debug, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Compare {
    /// The path of the first image.
    pub before: String,
    /// The path of the second.
    pub after: String,
    #[command(flatten)]
    #[serde(flatten)]
    pub options: VisionOptions,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    #[default]
    Description,
    Ocr,
    Ui,
    Diagram,
    Table,
}

#[derive(Clone, Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct VisionOptions {
    /// What to attend to.
    #[arg(long)]
    pub instruction: Option<String>,
    /// qwen (the default) or deepseek.
    #[arg(short, long)]
    pub provider: Option<String>,
    /// One that takes images.
    #[arg(short, long)]
    pub model: Option<String>,
    /// In milliseconds. Default 180000.
    #[arg(long, value_name = "MS")]
    pub timeout: Option<u64>,
    /// Tell what would be sent, and touch no browser.
    #[arg(long)]
    pub dry_run: bool,
}
