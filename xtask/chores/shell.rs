//! Runs other programs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    // These describe xtask. Some build scripts watch them, and would rebuild after every chore.
    let is_ours =
        |name: &str| ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(|prefix| name.starts_with(prefix));
    for (name, _) in env::vars_os().filter(|(name, _)| is_ours(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command.current_dir(workspace());
    command
}

pub fn spelt(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

pub fn run(command: &mut Command) -> Result<()> {
    eprintln!("$ {}", spelt(command));
    let status = command.status().with_context(|| format!("cannot run {}", spelt(command)))?;
    ensure!(status.success(), "{} failed", spelt(command));
    Ok(())
}

/// What a command prints. Its stderr becomes the error, unless the caller sent that elsewhere.
pub fn output(command: &mut Command) -> Result<String> {
    let done = command.output().with_context(|| format!("cannot run {}", spelt(command)))?;
    ensure!(done.status.success(), "{} failed: {}", spelt(command), String::from_utf8_lossy(&done.stderr).trim());
    Ok(String::from_utf8(done.stdout)?)
}

pub fn on_path(program: &str) -> Option<PathBuf> {
    let name = format!("{program}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&name)).find(|path| path.is_file())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Build {
    Debug,
    Release,
}

impl Build {
    /// Builds tabwarden, unless `TABWARDEN_BIN` names one.
    pub fn binary(self) -> Result<PathBuf> {
        if let Some(binary) = env::var_os("TABWARDEN_BIN") {
            return Ok(std::path::absolute(binary)?);
        }
        let mut build = cargo();
        build.args(["build", "--message-format=json-render-diagnostics"]).stderr(Stdio::inherit());
        let messages = output(build.args((self == Self::Release).then_some("--release")))?;
        let executable = |line| serde_json::from_str::<Value>(line).ok()?["executable"].as_str().map(PathBuf::from);
        messages.lines().find_map(executable).context("cargo built no binary")
    }
}
