//! A program of the operator's, which ends with its owner and takes its own children along.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tabwarden_shared::page::text::shortened;
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;

use crate::lifecycle::process;

const PATIENCE: Duration = Duration::from_millis(200);
const KEPT_STDERR_BYTES: usize = 4096;

pub struct Child {
    pub process: tokio::process::Child,
    pid: Option<u32>,
    stderr: JoinHandle<Vec<u8>>,
}

impl Child {
    /// `folder` keeps it out of the host's own, where the vault and journal are.
    pub fn spawn(command: &mut Command, folder: &Path) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        crate::storage::create_private_dir(folder).map_err(io::Error::other)?;
        process::detach(command.as_std_mut());
        command.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn()?;
        let pipes = process.stdin.take().zip(process.stdout.take()).zip(process.stderr.take());
        let ((stdin, stdout), stderr) = pipes.expect("all three are piped");
        Ok((Self { pid: process.id(), process, stderr: tokio::spawn(end_of(stderr)) }, stdin, stdout))
    }

    /// The last line on its stderr, as the end of a sentence. Ask once, when it has ended.
    pub async fn last_words(&mut self) -> String {
        let said = tokio::time::timeout(PATIENCE, &mut self.stderr).await;
        let said = said.ok().and_then(Result::ok).unwrap_or_default();
        let said = String::from_utf8_lossy(&said);
        said.trim().lines().last().map(|line| format!(": {}", shortened(line, 500))).unwrap_or_default()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.pid.into_iter().for_each(|pid| process::end_group(pid, PATIENCE));
    }
}

async fn end_of(mut stderr: ChildStderr) -> Vec<u8> {
    let mut kept = Vec::new();
    while stderr.read_buf(&mut kept).await.is_ok_and(|read| read > 0) {
        kept.drain(..kept.len().saturating_sub(KEPT_STDERR_BYTES));
    }
    kept
}
