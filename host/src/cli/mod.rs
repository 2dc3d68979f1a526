//! The command line.

mod lifecycle;
mod logs;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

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
    Install,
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
    /// Show the host's log
    Logs(logs::Logs),
    #[command(name = supervise::HOST_COMMAND, hide = true)]
    Host,
}

pub fn main() -> ExitCode {
    run().unwrap_or_else(|fault| {
        eprintln!("error: {fault:#}");
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    let paths = Paths::from_env()?;
    if std::env::args_os().nth(1).is_some_and(|first| relay::is_called_by_browser(&first)) {
        return relay::run(&paths).map(|()| ExitCode::SUCCESS);
    }
    match Cli::parse().command {
        Command::Install => lifecycle::install(&paths)?,
        Command::Uninstall => lifecycle::uninstall(&paths)?,
        Command::Launch(launch) => lifecycle::launch(&paths, &launch)?,
        Command::Start => lifecycle::start(&paths)?,
        Command::Stop => lifecycle::stop(&paths)?,
        Command::Restart => lifecycle::restart(&paths)?,
        Command::Logs(logs) => logs.run(&paths)?,
        Command::Host => return Ok(host::main(paths)),
    }
    Ok(ExitCode::SUCCESS)
}
