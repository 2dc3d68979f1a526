//! Makes the operator's own browsers aware of tabwarden, and undoes that.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use anyhow::{Context, Result, ensure};

use super::browsers::{BROWSERS, Registration, System};
use super::{extension, process, supervise};
use crate::paths::{HOME_VARIABLE, Paths};

/// Unpacks the extension and registers the relay. Returns the browsers that were found.
pub fn install(paths: &Paths, system: &System) -> Result<Vec<&'static str>> {
    let found: Vec<_> = system.found().collect();
    ensure!(!found.is_empty(), "found no Chrome, Chromium, Edge, Brave or Vivaldi. Install one, then run this again");
    paths.create()?;
    extension::unpack(&paths.extension_dir())?;
    supervise::clear_stopped(paths);
    let relay = write_relay_script(paths)?.map_or_else(process::own_program, Ok)?;
    for browser in &found {
        register(paths, &system.registration(browser), &relay)?;
    }
    Ok(found.iter().map(|browser| browser.name).collect())
}

/// Removes what [`install`] wrote. Settings, vault, journal and the `launch` profile stay.
pub fn uninstall(paths: &Paths, system: &System) -> Result<()> {
    let registrations = BROWSERS.iter().map(|browser| system.registration(browser));
    for registration in registrations.filter(|registration| is_own(paths, registration)) {
        match registration {
            Registration::File(manifest) => remove(&manifest, fs::remove_file)?,
            // It fails if the key is not there.
            Registration::Registry(key) => drop(registry(&["delete", &key, "/f"])),
        }
    }
    remove(&registry_manifest(paths), fs::remove_file)?;
    remove(&relay_script(paths), fs::remove_file)?;
    remove(&paths.extension_dir(), fs::remove_dir_all)
}

/// A browser has one registration, which may be that of an instance in another `TABWARDEN_HOME`.
fn is_own(paths: &Paths, registration: &Registration) -> bool {
    let Ok(manifest) = fs::read(manifest_file(paths, registration)) else { return false };
    let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap_or_default();
    let (relay, script) = (Path::new(manifest["path"].as_str().unwrap_or_default()), relay_script(paths));
    let is_usual_home = paths.environment().iter().all(|(name, _)| *name != HOME_VARIABLE);
    relay == script || is_usual_home && relay.file_name() != script.file_name()
}

pub(super) fn remove<'a>(path: &'a Path, how: impl FnOnce(&'a Path) -> io::Result<()>) -> Result<()> {
    match how(path) {
        Err(fault) if fault.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome.with_context(|| format!("cannot remove {}", path.display())),
    }
}

pub(super) fn register(paths: &Paths, registration: &Registration, relay: &Path) -> Result<()> {
    let manifest = manifest_file(paths, registration);
    let folder = manifest.parent().context("a manifest has a folder")?;
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(&manifest, extension::native_manifest(relay)))
        .with_context(|| format!("cannot write {}", manifest.display()))?;
    if let Registration::Registry(key) = registration {
        registry(&["add", key, "/ve", "/t", "REG_SZ", "/d", &manifest.to_string_lossy(), "/f"])?;
    }
    Ok(())
}

/// Says what keeps a browser with this registration from starting this binary as its relay.
pub fn check(paths: &Paths, registration: &Registration) -> Result<()> {
    if let Registration::Registry(key) = registration {
        registry(&["query", key, "/ve"])?;
    }
    let file = manifest_file(paths, registration);
    let manifest = fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let program = process::own_program()?;
    let script = relay_script(paths);
    let direct = manifest == extension::native_manifest(&program);
    let scripted = manifest == extension::native_manifest(&script)
        && fs::read_to_string(&script).is_ok_and(|text| text.contains(&quoted(program.as_os_str())));
    ensure!(direct || scripted, "{} does not lead to {}", file.display(), program.display());
    Ok(())
}

fn manifest_file(paths: &Paths, registration: &Registration) -> PathBuf {
    match registration {
        Registration::File(manifest) => manifest.clone(),
        Registration::Registry(_) => registry_manifest(paths),
    }
}

fn registry_manifest(paths: &Paths) -> PathBuf {
    paths.state_dir().join("native-host.json")
}

fn registry(arguments: &[&str]) -> Result<()> {
    let done = Command::new("reg.exe").args(arguments).output().context("cannot run reg.exe")?;
    ensure!(done.status.success(), "reg {}: {}", arguments.join(" "), String::from_utf8_lossy(&done.stderr).trim());
    Ok(())
}

fn relay_script(paths: &Paths) -> PathBuf {
    paths.state_dir().join(if cfg!(windows) { "relay.bat" } else { "relay.sh" })
}

/// The operator's browser lacks this shell's environment, so a script gives it to the relay, if any is needed.
fn write_relay_script(paths: &Paths) -> Result<Option<PathBuf>> {
    let script = relay_script(paths);
    (!paths.environment().is_empty()).then(|| write_script(paths, &script, &[]).map(|()| script)).transpose()
}

/// Writes a script that runs this instance with these plain words, and then its own arguments.
pub fn write_script(paths: &Paths, script: &Path, words: &[&str]) -> Result<()> {
    let (head, set, run, rest) =
        if cfg!(windows) { ("@echo off", "set", "", "%*") } else { ("#!/bin/sh", "export", "exec ", "\"$@\"") };
    let mut text = format!("{head}\n");
    for (name, value) in paths.environment() {
        text += &format!("{set} {}\n", quoted(format!("{name}={}", value.display()).as_ref()));
    }
    let words = [words, &[rest]].concat().join(" ");
    text += &format!("{run}{} {words}\n", quoted(process::own_program()?.as_os_str()));
    fs::write(script, text).with_context(|| format!("cannot write {}", script.display()))?;
    #[cfg(unix)]
    fs::set_permissions(script, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

/// One word of the platform's shell.
fn quoted(word: &std::ffi::OsStr) -> String {
    let word = word.to_string_lossy();
    if cfg!(windows) {
        format!("\"{}\"", word.replace('%', "%%"))
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
