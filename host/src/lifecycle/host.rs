//! The host process: one for each home folder, serving agents and relays until it is told to end.

use std::fs::{self, File};
use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::sync::Notify;

use super::endpoint::{self, Listener};
use super::supervise::{self, READY};
use super::{log, process};
use crate::agent::{self, Agent};
use crate::app::App;
use crate::doors::{http, socket};
use crate::paths::Paths;

/// How long the host lets browsers and last replies hold up its end.
const FAREWELL: Duration = Duration::from_secs(2);
const LAST_REPLIES: Duration = Duration::from_millis(20);

/// What every connection shares.
pub struct Host {
    pub app: Arc<App>,
    pub agent: Arc<Agent>,
    pub paths: Paths,
    ending: Notify,
}

impl Host {
    /// Ends the host. Relays then wait for the next one instead of starting it.
    pub fn stop(&self) {
        supervise::mark_stopped(&self.paths);
        self.ending.notify_one();
    }
}

/// Runs the host. Its stdout tells the starter how that went: [`READY`], or why not.
pub fn main(paths: Paths) -> ExitCode {
    match run(paths) {
        Ok(()) => ExitCode::SUCCESS,
        Err(fault) => {
            tracing::error!("cannot start: {fault:#}");
            tell_starter(&format!("{fault:#}"));
            ExitCode::FAILURE
        }
    }
}

fn tell_starter(message: &str) {
    // The starter may be gone, which is no reason to end.
    writeln!(std::io::stdout(), "{message}").ok();
}

fn run(paths: Paths) -> Result<()> {
    paths.create()?;
    let Some(_lock) = claim(&paths)? else {
        tell_starter(READY);
        return Ok(());
    };
    log::start(&paths.log_file())?;
    let threads = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 4));
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    let outcome = runtime.block_on(serve(paths));
    runtime.shutdown_timeout(FAREWELL);
    outcome
}

/// Takes the lock that makes this the only host, or returns `None` once another host answers.
fn claim(paths: &Paths) -> Result<Option<File>> {
    let path = supervise::lock_file(paths);
    let lock = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
    let mut claimed = false;
    let settled = process::wait_until(supervise::PATIENCE * 2, || {
        claimed = lock.try_lock().is_ok();
        claimed || endpoint::connect_blocking(&paths.socket()).is_ok()
    });
    if !settled {
        bail!("another host holds {} but does not answer. Run `tabwarden restart`", path.display());
    }
    if claimed {
        // On a full disk the host still serves; only a forced stop needs this file.
        fs::write(supervise::pid_file(paths), std::process::id().to_string()).ok();
    }
    Ok(claimed.then_some(lock))
}

async fn serve(paths: Paths) -> Result<()> {
    let app = App::new(paths.clone())?;
    let relays = Listener::bind(&paths.relay_socket())?;
    let agents = Listener::bind(&paths.socket())?;
    let agent = Agent::start(app.clone());
    http::open(&app, agent::router(agent.clone())).await;
    let mut signalled = std::pin::pin!(termination()?);
    supervise::clear_stopped(&paths);
    let host = Arc::new(Host { app, agent, paths, ending: Notify::new() });
    tracing::info!("tabwarden {} started as process {}", env!("CARGO_PKG_VERSION"), std::process::id());
    tell_starter(READY);

    let accepting = tokio::spawn({
        let host = host.clone();
        async move {
            loop {
                tokio::select! {
                    stream = agents.accept() => drop(tokio::spawn(socket::serve(host.clone(), stream))),
                    stream = relays.accept() => drop(tokio::spawn(host.app.clone().serve_relay(stream))),
                }
            }
        }
    });
    tokio::select! {
        () = host.ending.notified() => {}
        () = &mut signalled => {}
    }
    accepting.abort();
    if tokio::time::timeout(FAREWELL, host.app.shut_down()).await.is_err() {
        tracing::warn!("a browser did not let go in time");
    }
    tokio::time::sleep(LAST_REPLIES).await;
    tracing::info!("stopped");
    Ok(())
}

/// Resolves when the OS asks this process to end.
fn termination() -> Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut asked = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut asked = tokio::signal::windows::ctrl_shutdown()?;
    Ok(async move {
        asked.recv().await;
    })
}
