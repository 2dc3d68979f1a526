//! The command that programs written for Kimi WebBridge run, at the path where they look for it.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::{action, lifecycle, logs, skill};
use crate::doors::{http, present};
use crate::lifecycle::{install, process};
use crate::paths::Paths;

/// The hidden subcommand that the installed script runs.
pub const COMMAND: &str = "webbridge";

/// WebBridge's commands, answered by tabwarden.
#[derive(clap::Subcommand)]
pub enum WebBridge {
    Start,
    Stop,
    Restart,
    Status,
    Logs(logs::Logs),
    InstallSkill(skill::InstallSkill),
    Upgrade,
    /// Remove this command alone
    Uninstall,
}

impl WebBridge {
    pub fn run(self, paths: &Paths) -> Result<()> {
        match self {
            Self::Start => lifecycle::start(paths),
            Self::Stop => lifecycle::stop(paths),
            Self::Restart => lifecycle::restart(paths),
            Self::Status => {
                let mut status = http::status_in_dialect(action::status(paths)?);
                // To these programs the daemon is its port.
                if status["http_error"].is_string() {
                    status["running"] = false.into();
                }
                println!("{}", present::json(&status));
                Ok(())
            }
            Self::Logs(logs) => logs.run(paths),
            Self::InstallSkill(skill) => skill.run(paths),
            Self::Upgrade => bail!("this command is tabwarden's; upgrade tabwarden the way you installed it"),
            Self::Uninstall => remove(),
        }
    }
}

fn path() -> Result<PathBuf> {
    let name = format!("kimi-webbridge{}", std::env::consts::EXE_SUFFIX);
    Ok(etcetera::home_dir()?.join(".kimi-webbridge").join("bin").join(name))
}

fn is_ours() -> Result<bool> {
    let Ok(content) = fs::read(path()?) else { return Ok(false) };
    Ok(match cfg!(windows) {
        true => content == fs::read(process::own_program()?)?,
        false => content.ends_with(format!(" {COMMAND} \"$@\"\n").as_bytes()),
    })
}

/// Adds the command, unless another program is there.
pub fn add(paths: &Paths) -> Result<()> {
    let path = path()?;
    if path.symlink_metadata().is_ok() && !is_ours()? {
        println!("{} exists and was left alone. Remove it, and run this again, to replace it.", path.display());
        return Ok(());
    }
    fs::create_dir_all(path.parent().context("the command has a folder")?)
        .with_context(|| format!("cannot create the folder of {}", path.display()))?;
    if cfg!(windows) {
        // It must be an .exe there, and tabwarden's own commands have the same names.
        fs::copy(process::own_program()?, &path).with_context(|| format!("cannot write {}", path.display()))?;
    } else {
        install::write_script(paths, &path, &[COMMAND])?;
    }
    println!("Programs written for WebBridge now find {}.", path.display());
    Ok(())
}

/// Removes the command, if it is the one that [`add`] wrote.
pub fn remove() -> Result<()> {
    let path = path()?;
    if is_ours()? {
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}
