//! `ask`, `vision` and the commands around them.

use std::process::ExitCode;

use clap::{Args, Subcommand};
use serde_json::{Value, json};
use tabwarden_shared::wire::Door;
use tabwarden_shared::{Code, Result, error};

use super::output::{self, Format, exit_code, say, warn};
use crate::ask::{self, Analyze, Ask, Caller, Compare, Defaults, Inputs, library, vision};
use crate::client::Client;
use crate::doors::present;
use crate::doors::voice::unvoiced;
use crate::paths::Paths;

#[derive(Subcommand)]
pub enum AskCommand {
    /// Ask a web chat that you are signed in to (Qwen, DeepSeek), and print its answer
    Ask(Printed<Ask>),
    /// Have a web chat read or compare images
    Vision(Group<Vision>),
    /// Show the project that ask works in, or set its defaults
    Project(Group<Project>),
    /// List, read, pin or archive the conversations of ask
    Conversations(Group<Conversations>),
    /// List the providers and models of ask
    Models(Group<Models>),
    /// List the project's past runs of ask
    History(Group<History>),
    /// Show or write what ask would attach
    Context(Group<Context>),
}

#[derive(Args)]
pub struct Printed<T: Args> {
    #[command(flatten)]
    args: T,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
pub struct Group<T: Subcommand> {
    #[command(subcommand)]
    command: T,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
struct Output {
    /// jsonl streams events [default: text; json for vision]
    #[arg(short, long, value_name = "FORMAT", global = true)]
    output: Option<Format>,
    /// Repeated in each line of JSON [default: a UUID]
    #[arg(long, value_name = "ID", global = true)]
    request_id: Option<String>,
}

#[derive(Subcommand)]
pub enum Vision {
    Analyze(Analyze),
    Compare(Compare),
}

#[derive(Subcommand)]
pub enum Project {
    /// Show the project and its defaults
    Current,
    /// Save defaults for the flags of ask
    Configure {
        #[command(flatten)]
        defaults: Defaults,
        /// Forget the defaults that are not given
        #[arg(long)]
        reset: bool,
    },
}

#[derive(Subcommand)]
pub enum Conversations {
    /// List those recorded for the project
    #[command(alias = "project")]
    List {
        #[arg(short, long)]
        provider: Option<String>,
        /// List those that the site shows instead
        #[arg(long)]
        site: bool,
    },
    /// Read one from the site
    Messages {
        /// An id or address
        conversation: String,
        #[arg(short, long)]
        provider: Option<String>,
    },
    /// Prefer one for the project's questions
    Pin(Flagging),
    /// Keep the project's questions out of one
    Archive(Flagging),
}

#[derive(Args)]
pub struct Flagging {
    /// An id or address
    conversation: String,
    #[arg(long)]
    undo: bool,
}

#[derive(Subcommand)]
pub enum Models {
    /// With their fallbacks and how many images they take
    List {
        #[arg(short, long)]
        provider: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum History {
    /// Latest first
    List {
        #[arg(long, default_value_t = 20)]
        limit: usize,
    },
}

#[derive(Subcommand)]
pub enum Context {
    /// Write the attachments as they would leave, and print where
    Pack(Inputs),
    /// Sort the inputs into text, images, documents and rejected
    Explain(Inputs),
}

pub fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

impl AskCommand {
    pub fn run(self, paths: &Paths, matches: &clap::ArgMatches) -> anyhow::Result<ExitCode> {
        let words = std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand());
        let name = words.map(|(word, _)| word).collect::<Vec<_>>().join(".");
        let (Self::Ask(Printed { output, .. })
        | Self::Vision(Group { output, .. })
        | Self::Project(Group { output, .. })
        | Self::Conversations(Group { output, .. })
        | Self::Models(Group { output, .. })
        | Self::History(Group { output, .. })
        | Self::Context(Group { output, .. })) = &self;
        let usual = if matches!(self, Self::Vision(_)) { Format::Json } else { Format::Text };
        let stream = Stream::new(name, output.output.unwrap_or(usual), output.request_id.clone());
        let host = &Client::new(paths.clone());
        let caller = Caller { paths, door: Door::Cli, host, events: &|event, data| stream.event(event, data) };
        let runtime = runtime()?;
        let code = runtime.block_on(async {
            tokio::select! {
                biased;
                code = interruption() => {
                    let step = "If the prompt was sent, `tabwarden ask --continue` collects its answer.";
                    stream.finish(Err(error!(Cancelled, "the run was interrupted").suggest(step)));
                    code.into()
                }
                outcome = self.perform(&caller) => stream.finish(outcome),
            }
        });
        runtime.shutdown_background();
        Ok(code)
    }

    async fn perform(self, caller: &Caller<'_>) -> Result<Value> {
        let paths = caller.paths;
        match self {
            Self::Ask(Printed { args, .. }) => ask::ask(caller, args).await,
            Self::Vision(Group { command: Vision::Analyze(args), .. }) => vision::analyze(caller, args).await,
            Self::Vision(Group { command: Vision::Compare(args), .. }) => vision::compare(caller, args).await,
            Self::Project(Group { command, .. }) => match command {
                Project::Current => library::project(paths),
                Project::Configure { defaults, reset } => library::configure(paths, defaults, reset),
            },
            Self::Conversations(Group { command, .. }) => match command {
                Conversations::List { provider, site: false } => library::conversations(paths, provider.as_deref()),
                Conversations::List { provider, .. } => {
                    library::conversations_on_site(caller, provider.as_deref()).await
                }
                Conversations::Messages { conversation, provider } => {
                    library::messages(caller, provider.as_deref(), &conversation).await
                }
                Conversations::Pin(Flagging { conversation, undo }) => library::amend(paths, &conversation, |known| {
                    (known.pinned, known.archived) = (!undo, known.archived && undo);
                    known.last_used = jiff::Timestamp::now();
                }),
                Conversations::Archive(Flagging { conversation, undo }) => {
                    library::amend(paths, &conversation, |known| known.archived = !undo)
                }
            },
            Self::Models(Group { command: Models::List { provider }, .. }) => {
                library::models(paths, provider.as_deref())
            }
            Self::History(Group { command: History::List { limit }, .. }) => library::history(paths, limit),
            Self::Context(Group { command: Context::Pack(inputs), .. }) => library::context(paths, &inputs, true),
            Self::Context(Group { command: Context::Explain(inputs), .. }) => library::context(paths, &inputs, false),
        }
    }
}

/// Waits for a signal to end, and gives the exit code that a shell would.
async fn interruption() -> u8 {
    #[cfg(unix)]
    let terminated =
        async { tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()).ok()?.recv().await };
    #[cfg(not(unix))]
    let terminated = std::future::pending::<Option<()>>();
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => 130,
        Some(()) = terminated => 143,
        else => std::future::pending().await,
    }
}

pub fn misuse(words: &[String], fault: &clap::Error) -> ExitCode {
    let (format, error) = output::misuse(&words[0], words, fault);
    Stream::new(words[0].clone(), format, None).finish(Err(error))
}

/// Prints one run's events, and exactly one end.
struct Stream {
    command: String,
    format: Format,
    request_id: String,
}

impl Stream {
    fn new(command: String, format: Format, request_id: Option<String>) -> Self {
        Self { command, format, request_id: request_id.unwrap_or_else(|| uuid::Uuid::new_v4().to_string()) }
    }

    fn line(&self, fields: [(&str, Value); 2]) -> ExitCode {
        let head = [("requestId", json!(self.request_id)), ("command", json!(self.command))];
        say(&present::json(&head.into_iter().chain(fields).collect()))
    }

    fn event(&self, event: &str, data: Value) {
        match (self.format, data["message"].as_str()) {
            (Format::Jsonl, _) => drop(self.line([("event", event.into()), ("data", data)])),
            (_, Some(message)) => warn(message),
            _ => {}
        }
    }

    fn finish(&self, outcome: Result<Value>) -> ExitCode {
        let error = match (self.format, outcome) {
            (Format::Text, Ok(data)) => {
                // Whoever reads only stdout must not take the start of an answer for all of it.
                let cut = data["artifact"]["path"].as_str().map(|file| format!("\n‹continued in {file}›"));
                ask::remarks(&data).for_each(|remark| warn(&remark));
                return say(&present::harmless(&(unvoiced(&ask::as_text(&data)) + &cut.unwrap_or_default())));
            }
            (Format::Json, Ok(data)) => return self.line([("ok", true.into()), ("data", data)]),
            (Format::Jsonl, Ok(data)) => return self.line([("event", "completed".into()), ("data", data)]),
            (_, Err(error)) => error,
        };
        match self.format {
            Format::Text => {
                warn(&present::failure(&error));
                ask::partial(&error)
                    .into_iter()
                    .for_each(|text| warn(&format!("‹the answer so far, which is not whole›\n{}", unvoiced(text))));
            }
            Format::Json => drop(self.line([("ok", false.into()), ("error", json!(error))])),
            Format::Jsonl => {
                let event = if error.code == Code::AnswerPending { "stream.paused" } else { "stream.error" };
                self.line([("event", event.into()), ("data", json!(error))]);
            }
        }
        exit_code(error.code).into()
    }
}
