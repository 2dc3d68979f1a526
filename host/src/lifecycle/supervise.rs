//! Starts and ends the host from outside.

use std::fs::{self, File, TryLockError};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::{endpoint, process};
use crate::client::BlockingClient;
use crate::doors::control::Control;
use crate::paths::Paths;

/// The hidden command that runs the host.
pub const HOST_COMMAND: &str = "host";
/// The host's first line, once its sockets are open.
pub const READY: &str = "ready";
/// How long a process gets to end by itself.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// Whether a host runs that has another extension than this binary.
pub fn is_outdated(paths: &Paths) -> bool {
    let running = BlockingClient::connect_if_running(paths).and_then(|mut host| host.version());
    running.is_ok_and(|version| version["extension_build"] != super::extension::build())
}

/// Locked for as long as a host runs.
pub(super) fn lock_file(paths: &Paths) -> PathBuf {
    paths.state_dir().join("host.lock")
}

pub(super) fn pid_file(paths: &Paths) -> PathBuf {
    paths.state_dir().join("host.pid")
}

fn stop_mark(paths: &Paths) -> PathBuf {
    paths.state_dir().join("stopped")
}

/// Whether the last host was told to stop, as opposed to having died.
pub fn was_stopped(paths: &Paths) -> bool {
    stop_mark(paths).exists()
}

pub(super) fn mark_stopped(paths: &Paths) {
    // Without a state folder there is no host or relay to tell.
    File::create(stop_mark(paths)).ok();
}

pub(super) fn clear_stopped(paths: &Paths) {
    fs::remove_file(stop_mark(paths)).ok();
}

/// Whether a host process exists, even one that does not answer.
pub fn is_running(paths: &Paths) -> bool {
    File::open(lock_file(paths)).is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Returns once a host listens, or with the host's own words on why it cannot.
pub fn start(paths: &Paths) -> Result<()> {
    paths.create()?;
    let mut command = Command::new(process::own_program()?);
    command.arg(HOST_COMMAND).current_dir(paths.state_dir());
    command.envs(paths.environment());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut host = process::detach(&mut command).spawn().context("cannot start the host")?;

    let mut said = String::new();
    let mut output = BufReader::new(host.stdout.take().context("the host has no output")?);
    output.read_line(&mut said)?;
    if said.trim_end() == READY {
        // A starter that lives long must not collect dead hosts.
        std::thread::spawn(move || host.wait());
        return Ok(());
    }
    output.read_to_string(&mut said)?;
    let status = host.wait()?;
    ensure!(!said.is_empty(), "the host ended as it started ({status}). See `tabwarden logs`");
    bail!("{}", said.trim_end())
}

/// Ends the host, by force if it does not listen. False if none ran.
pub fn stop(paths: &Paths) -> Result<bool> {
    mark_stopped(paths);
    if !is_running(paths) {
        return Ok(false);
    }
    let pid = fs::read_to_string(pid_file(paths)).ok().and_then(|pid| pid.parse().ok());
    // The reply is not awaited, since a stalled host sends none.
    let asked = endpoint::connect_blocking(&paths.socket())
        .and_then(|mut stream| writeln!(stream, "{}", serde_json::json!(Control::Stop)).map(|()| stream));
    let ended = asked.is_ok() && process::wait_until(PATIENCE, || !is_running(paths));
    match pid {
        Some(pid) if ended => drop(process::wait_until(Duration::from_secs(1), || !process::is_running(pid))),
        Some(pid) if is_running(paths) => process::end(pid, Duration::from_secs(1)),
        _ => {}
    }
    // A killed process keeps its lock until its last thread is gone.
    let ended = ended || process::wait_until(PATIENCE, || !is_running(paths));
    ensure!(ended, "the host does not end: it still holds {}", lock_file(paths).display());
    Ok(true)
}
