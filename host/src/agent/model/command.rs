//! A command as the model: the prompt on its stdin, the answer on its stdout.

use std::path::Path;

use tabwarden_shared::{Result, error, fail};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use super::{MAX_ANSWER_BYTES, Reply, patience, timed_out};
use crate::agent::child::Child;
use crate::agent::transcript::Transcript;
use crate::config::agent::Model;

pub async fn ask(settings: &Model, folder: &Path, transcript: &Transcript) -> Result<Reply> {
    let program = &settings.command[0];
    let broken = |fault: std::io::Error| error!(ModelError, "cannot run {program} (model.command): {fault}");
    let (mut child, mut stdin, stdout) =
        Child::spawn(Command::new(program).args(&settings.command[1..]), folder).map_err(broken)?;
    let prompt = format!("{}\n\n{}\n", transcript.system, transcript.prompt);
    // A command that stops reading says why by its exit status.
    tokio::spawn(async move { stdin.write_all(prompt.as_bytes()).await });
    let answering = async {
        let mut answer = Vec::new();
        if stdout.take(MAX_ANSWER_BYTES as u64).read_to_end(&mut answer).await.map_err(broken)? == MAX_ANSWER_BYTES {
            fail!(ModelError, "{program} wrote more than {} MiB", MAX_ANSWER_BYTES >> 20);
        }
        let status = child.process.wait().await.map_err(broken)?;
        if !status.success() {
            let words = child.last_words().await;
            fail!(ModelError, "{program} failed ({status}){words}");
        }
        Ok(Reply { text: String::from_utf8_lossy(&answer).into_owned(), ..Reply::default() })
    };
    tokio::time::timeout(patience(settings), answering).await.map_err(|_| timed_out(settings))?
}
