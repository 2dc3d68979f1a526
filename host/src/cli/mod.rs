//! The command line.

mod action;
mod agent;
mod argument;
mod ask;
mod describe;
mod doctor;
mod grammar;
mod journal;
mod lifecycle;
mod logs;
mod output;
mod skill;
mod vault;
mod webbridge;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use tabwarden_shared::catalog::SPECS;

use crate::agent::{ERRAND, EXTRACT};
use crate::doors::{mcp, present};
use crate::lifecycle::launch::Launch;
use crate::lifecycle::{host, relay, supervise};
use crate::paths::Paths;

/// Lets AI agents work in your own browser, and keeps you in charge.
#[derive(Parser)]
#[command(name = "tabwarden", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// The commands that are not actions of the catalog.
#[derive(Subcommand)]
enum Command {
    /// Set up your own browsers: unpack the extension and register the host
    Install {
        /// Also add the command that programs written for Kimi WebBridge run, if nothing is there
        #[arg(long)]
        webbridge: bool,
    },
    /// Teach the coding agents on this machine to use tabwarden, and print their MCP settings
    InstallSkill(skill::InstallSkill),
    #[command(name = webbridge::COMMAND, subcommand, hide = true)]
    WebBridge(webbridge::WebBridge),
    /// Undo install. Settings, vault and journal stay
    Uninstall,
    /// Start a browser on a profile of its own, and wait until it is connected
    Launch(Launch),
    /// Start the host, unless it runs
    Start,
    /// End the host, and the browser that launch started
    Stop,
    /// End the host and start it again. Browsers stay open
    Restart,
    /// Check each link from agent to browser, and say how to mend a broken one. Changes nothing
    Doctor(doctor::Doctor),
    /// Serve MCP on stdin and stdout
    Mcp(mcp::Mcp),
    /// Hand a whole errand to the configured model
    Agent(agent::Errand),
    /// Have the configured model take data from the page, however long it is
    Extract(agent::Extract),
    #[command(flatten)]
    Ask(Box<ask::AskCommand>),
    /// Show the host's log
    Logs(logs::Logs),
    /// Print, as JSON, what this tabwarden can do and where to reach it
    Discover,
    /// Print the JSON Schema of an action's arguments, or of every action's
    Schema { action: Option<String> },
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    Reference,
    /// Keep the logins and cards that agents can use but never see
    #[command(subcommand)]
    Vault(vault::VaultCommand),
    /// Show or verify the record of what agents did and you decided
    Journal(journal::JournalCommand),
    #[command(name = supervise::HOST_COMMAND, hide = true)]
    Host,
}

pub fn main() -> ExitCode {
    run().unwrap_or_else(|fault| match fault.downcast_ref::<tabwarden_shared::Error>() {
        Some(error) => {
            output::warn(&present::failure(error));
            output::exit_code(error.code).into()
        }
        None => {
            output::warn(&format!("error: {fault:#}"));
            ExitCode::FAILURE
        }
    })
}

fn run() -> Result<ExitCode> {
    let paths = Paths::from_env()?;
    let words =
        std::env::args_os().skip(1).map(|word| word.into_string().map_err(|word| anyhow!("{word:?} is not UTF-8")));
    let words = words.collect::<Result<Vec<_>>>()?;
    if words.first().is_some_and(|first| relay::is_called_by_browser(first)) {
        return relay::run(&paths).map(|()| ExitCode::SUCCESS);
    }
    // An action builds only its own command, since an agent pays for start-up on every call.
    if let Some((spec, rest)) = grammar::find_action(&words) {
        return Ok(action::run(&paths, spec, &rest));
    }
    let is_plain = words.first().is_some_and(|first| Command::has_subcommand(first));
    let matches = if is_plain { Cli::command() } else { with_actions() }.try_get_matches();
    let matches = match matches {
        Err(fault) if words.first().is_some_and(|first| ask::AskCommand::has_subcommand(first)) => {
            return Ok(ask::misuse(&words, &fault));
        }
        Err(fault) if words.first().is_some_and(|first| [ERRAND, EXTRACT].contains(&&**first)) => {
            return Ok(action::misuse(&words[0], &words, &fault));
        }
        matches => matches.unwrap_or_else(|fault| fault.exit()),
    };
    match Cli::from_arg_matches(&matches)?.command {
        Command::Install { webbridge: false } => lifecycle::install(&paths)?,
        Command::Install { webbridge: true } => lifecycle::install(&paths).and_then(|()| webbridge::add(&paths))?,
        Command::InstallSkill(skill) => skill.run(&paths)?,
        Command::WebBridge(command) => command.run(&paths)?,
        Command::Uninstall => lifecycle::uninstall(&paths).and_then(|()| webbridge::remove())?,
        Command::Launch(launch) => lifecycle::launch(&paths, &launch)?,
        Command::Start => lifecycle::start(&paths)?,
        Command::Stop => lifecycle::stop(&paths)?,
        Command::Restart => lifecycle::restart(&paths)?,
        Command::Doctor(doctor) => return doctor.run(&paths),
        Command::Mcp(mcp) => mcp.run(paths)?,
        Command::Agent(errand) => return Ok(errand.run(&paths)),
        Command::Extract(extract) => return Ok(extract.run(&paths)),
        Command::Ask(command) => return command.run(&paths, &matches),
        Command::Logs(logs) => logs.run(&paths)?,
        Command::Discover => return Ok(output::say(&present::pretty_json(&describe::discover(&paths)))),
        Command::Schema { action } => {
            return Ok(output::say(&present::pretty_json(&describe::schema(action.as_deref())?)));
        }
        Command::Completions { shell } => return Ok(output::say(&completions(shell))),
        Command::Reference => return Ok(output::say(&describe::reference())),
        Command::Vault(vault) => vault.run(&paths)?,
        Command::Journal(journal) => journal.run(&paths)?,
        Command::Host => return Ok(host::main(paths)),
    }
    Ok(ExitCode::SUCCESS)
}

/// The whole command line, with the actions listed last.
fn with_actions() -> clap::Command {
    let actions = grammar::all_commands().map(|action| action.display_order(SPECS.len()));
    Cli::command().subcommands(actions).after_help(
        "Start with `tabwarden launch`, `tabwarden navigate URL` and `tabwarden snapshot`.\n\
         `tabwarden COMMAND --help` shows a command's arguments.",
    )
}

fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut with_actions(), "tabwarden", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}
