//! What tabwarden needs to know about, and do to, other processes.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind};

/// This binary.
pub fn own_program() -> Result<PathBuf> {
    let path = std::env::current_exe().context("cannot tell where the tabwarden binary is")?;
    // Linux marks the name once an upgrade has replaced the file.
    Ok(path.to_str().and_then(|name| name.strip_suffix(" (deleted)")).map_or(path.clone(), PathBuf::from))
}

/// Lets the child outlive this process and its terminal, as the leader of a process group.
#[cfg(unix)]
pub fn detach(command: &mut Command) -> &mut Command {
    use std::os::unix::process::CommandExt;
    // SAFETY: setsid is one system call, which is allowed between fork and exec.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) }
}

/// Lets the child outlive this process and its console.
#[cfg(windows)]
pub fn detach(command: &mut Command) -> &mut Command {
    use std::io::{stderr, stdin, stdout};
    use std::os::windows::io::AsRawHandle;
    use std::os::windows::process::CommandExt;

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, DETACHED_PROCESS};

    // The child would inherit these pipes, and our caller would wait for it to close them.
    for handle in [stdin().as_raw_handle(), stdout().as_raw_handle(), stderr().as_raw_handle()] {
        // SAFETY: it only clears a flag, and fails harmlessly on an invalid handle.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP)
}

pub fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::geteuid().is_root();
    #[cfg(windows)]
    false
}

fn inspect<T>(pid: u32, facts: ProcessRefreshKind, read: impl FnOnce(&Process) -> T) -> Option<T> {
    let (mut system, pid) = (System::new().ok()?, Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, facts.without_tasks());
    system.process(pid).filter(|process| process.status() != ProcessStatus::Zombie).map(read)
}

pub fn is_running(pid: u32) -> bool {
    inspect(pid, ProcessRefreshKind::nothing(), |_| ()).is_some()
}

pub fn name(pid: u32) -> Option<String> {
    inspect(pid, ProcessRefreshKind::nothing(), |process| process.name().to_string_lossy().into_owned())
}

pub fn parent(pid: u32) -> Option<u32> {
    inspect(pid, ProcessRefreshKind::nothing(), Process::parent)?.map(Pid::as_u32)
}

pub fn command_line(pid: u32) -> Option<String> {
    let facts = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
    inspect(pid, facts, |process| process.cmd().join(" ".as_ref()).to_string_lossy().into_owned())
}

/// Asks a process to leave, and kills it if it is still there after `patience`.
pub fn end(pid: u32, patience: Duration) {
    let asked = inspect(pid, ProcessRefreshKind::nothing(), |process| process.kill_with(Signal::Term));
    if asked != Some(Some(true)) || !wait_until(patience, || !is_running(pid)) {
        inspect(pid, ProcessRefreshKind::nothing(), Process::kill);
        wait_until(patience, || !is_running(pid));
    }
}

/// Ends a process that [`detach`] started, and the children that it leaves.
pub fn end_group(leader: u32, patience: Duration) {
    end(leader, patience);
    #[cfg(unix)]
    if let Some(group) = leader.try_into().ok().and_then(rustix::process::Pid::from_raw) {
        // It fails only if none is left.
        rustix::process::kill_process_group(group, rustix::process::Signal::KILL).ok();
    }
}

/// Polls what has no event to wait on. False if `patience` ran out.
pub fn wait_until(patience: Duration, mut done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !done() {
        if start.elapsed() > patience {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}
