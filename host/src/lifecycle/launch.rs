//! Runs a browser on a profile of tabwarden's own.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::browsers::{BROWSERS, Os, Registration, System};
use super::{extension, install, process, supervise};
use crate::client::BlockingClient;
use crate::paths::Paths;
use crate::storage::create_private_dir;

pub const BROWSER_VARIABLE: &str = "TABWARDEN_BROWSER";

const CONNECT_PATIENCE: Duration = Duration::from_secs(30);
const BRANDED_PATIENCE: Duration = Duration::from_secs(8);
const POLL: Duration = Duration::from_millis(8);

const QUIET_FLAGS: &[&str] = &[
    "--no-first-run",
    "--no-default-browser-check",
    "--hide-crash-restore-bubble",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-quic",
    "--disable-sync",
];

/// Nobody watches, so the debugger's bar would only shrink the page, the address bar's pop-ups need no process, and a
/// page need not be drawn after each input before it goes on.
const HEADLESS_FLAGS: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--window-size=1280,800",
    "--silent-debugger-extension-api",
    "--disable-features=DeferRendererTasksAfterInput,WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI",
    // A screenshot takes one frame instead of three.
    "--enable-features=CDPScreenshotNewSurface",
];

#[derive(clap::Args)]
pub struct Launch {
    /// Show no window. Actions that need your approval are then refused
    #[arg(long)]
    pub headless: bool,
    /// The browser to run [default: TABWARDEN_BROWSER, else the first found]
    #[arg(long, value_name = "PROGRAM")]
    pub browser: Option<PathBuf>,
    /// More arguments for the browser
    #[arg(last = true, value_name = "BROWSER ARGS")]
    pub arguments: Vec<OsString>,
}

pub struct Launched {
    /// Its entry in the `browsers` of `status`.
    pub browser: Value,
    /// It was running before, with the options it had then.
    pub reused: bool,
}

impl Launch {
    /// Returns once the browser is connected to the host.
    pub fn run(&self, paths: &Paths) -> Result<Launched> {
        ensure!(
            !self.arguments.iter().any(|argument| argument.to_string_lossy().contains("-user-data-dir")),
            "launch uses a profile of its own. For another one, set TABWARDEN_HOME; for yours, run `tabwarden install`"
        );
        paths.create()?;
        let turn = File::create(paths.state_dir().join("launch.lock"))?;
        turn.lock()?;

        let is_current = fs::read_to_string(build_file(paths)).is_ok_and(|build| build == extension::build());
        if !is_current && end(paths) || supervise::is_outdated(paths) {
            supervise::stop(paths)?;
        }
        let mut host = BlockingClient::connect(paths)?;
        if running(paths).is_some() {
            let browser = await_connection(&mut host, CONNECT_PATIENCE, || Ok(()))?;
            let advice = "the launched browser runs but does not connect. Run `tabwarden stop`, then launch again";
            return Ok(Launched { browser: browser.context(advice)?, reused: true });
        }

        let system = System::current()?;
        let program = self.program(&system)?;
        prepare_profile(paths, &system, is_current)?;
        let mut child = self.spawn(paths, &system, &program)?;
        let branded = system.is_branded_chrome(&program);
        let patience = if branded { BRANDED_PATIENCE } else { CONNECT_PATIENCE };
        let connected = await_connection(&mut host, patience, || match child.try_wait()? {
            Some(status) => bail!("{} ended as it started ({status}):\n{}", program.display(), last_words(paths)),
            None => Ok(()),
        });
        if !matches!(connected, Ok(Some(_))) && (self.headless || !branded) {
            end(paths);
        }
        let browser = connected?.with_context(|| why_unconnected(paths, &program, branded))?;
        Ok(Launched { browser, reused: false })
    }

    fn program(&self, system: &System) -> Result<PathBuf> {
        self.browser.clone().or_else(|| default_program(system)).context(
            "found no Chromium, Edge, Brave, Vivaldi or Chrome. Install one, or name it: `tabwarden launch --browser PROGRAM`",
        )
    }

    fn spawn(&self, paths: &Paths, system: &System, program: &Path) -> Result<Child> {
        let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
        ensure!(
            self.headless || system.os != Os::Linux || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"),
            "there is no display for a window. Run `tabwarden launch --headless`"
        );
        let mut command = Command::new(program);
        command.arg(profile_flag(paths)).arg(format!("--load-extension={}", paths.extension_dir().display()));
        command.args(QUIET_FLAGS).args(if self.headless { HEADLESS_FLAGS } else { &[] });
        command.args(process::is_root().then_some("--no-sandbox")).args(&self.arguments).arg("about:blank");
        command.envs(paths.environment());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(browser_log(paths))?);
        let child =
            process::detach(&mut command).spawn().with_context(|| format!("cannot run {}", program.display()))?;
        if let Err(fault) = fs::write(pid_file(paths), child.id().to_string()) {
            process::end_group(child.id(), supervise::PATIENCE);
            return Err(fault).context("cannot note the browser's process id");
        }
        Ok(child)
    }
}

/// What `launch` runs unless it is told otherwise.
pub fn default_program(system: &System) -> Option<PathBuf> {
    let named = env::var_os(BROWSER_VARIABLE).filter(|program| !program.is_empty()).map(PathBuf::from);
    named.or_else(|| BROWSERS.iter().find_map(|browser| system.program(browser)))
}

/// The process of the launched browser. A process id alone may have passed to another program.
pub fn running(paths: &Paths) -> Option<u32> {
    let pid = fs::read_to_string(pid_file(paths)).ok()?.parse().ok()?;
    runs_profile(paths, pid).then_some(pid)
}

/// Whether the launched browser started this process. A mark in the environment would not do: it would pass to the
/// operator's own browser, should the launched one open it.
pub fn is_parent(paths: &Paths) -> bool {
    let parent = process::parent(std::process::id());
    // On Windows a shell stands between them.
    let browser = if cfg!(windows) { parent.and_then(process::parent) } else { parent };
    parent.into_iter().chain(browser).any(|pid| runs_profile(paths, pid))
}

fn runs_profile(paths: &Paths, pid: u32) -> bool {
    process::command_line(pid).is_some_and(|line| line.contains(&format!("{} ", profile_flag(paths))))
}

/// Ends the launched browser. False if none ran.
pub fn end(paths: &Paths) -> bool {
    let ended = running(paths).map(|pid| process::end_group(pid, supervise::PATIENCE));
    fs::remove_file(pid_file(paths)).ok();
    ended.is_some()
}

fn profile_flag(paths: &Paths) -> String {
    format!("--user-data-dir={}", paths.profile_dir().display())
}

fn pid_file(paths: &Paths) -> PathBuf {
    paths.state_dir().join("browser.pid")
}

fn browser_log(paths: &Paths) -> PathBuf {
    paths.state_dir().join("browser.log")
}

/// Names the build of the extension that the profile last ran.
fn build_file(paths: &Paths) -> PathBuf {
    paths.profile_dir().join("tabwarden-build")
}

fn prepare_profile(paths: &Paths, system: &System, is_current: bool) -> Result<()> {
    let profile = paths.profile_dir();
    create_private_dir(&profile).with_context(|| format!("cannot create {}", profile.display()))?;
    extension::unpack(&paths.extension_dir())?;
    if !is_current {
        // Chrome would go on running its cached copy of the old worker.
        install::remove(&profile.join("Default/Service Worker"), fs::remove_dir_all)?;
        fs::write(build_file(paths), extension::build())?;
    }
    let relay = process::own_program()?;
    if system.os != Os::Windows {
        return install::register(paths, &Registration::file_under(&profile), &relay);
    }
    // Windows has no registration for one profile alone.
    let registrations = BROWSERS.iter().map(|browser| system.registration(browser));
    let mut missing = registrations.filter(|registration| install::check(paths, registration).is_err());
    missing.try_for_each(|registration| install::register(paths, &registration, &relay))
}

fn await_connection(
    host: &mut BlockingClient,
    patience: Duration,
    mut check_alive: impl FnMut() -> Result<()>,
) -> Result<Option<Value>> {
    let start = Instant::now();
    while start.elapsed() < patience {
        let status = host.status()?;
        let mut browsers = status["browsers"].as_array().into_iter().flatten();
        if let Some(browser) = browsers.find(|browser| browser["launched"] == true) {
            return Ok(Some(browser.clone()));
        }
        check_alive()?;
        thread::sleep(POLL);
    }
    Ok(None)
}

fn why_unconnected(paths: &Paths, program: &Path, branded: bool) -> String {
    if !branded {
        return format!("{} started, but its extension did not connect:\n{}", program.display(), last_words(paths));
    }
    format!(
        "Google Chrome does not load an extension that a command names. Add it to this profile once: in the window of \
         `tabwarden launch`, open chrome://extensions, turn on Developer mode, press \"Load unpacked\" and choose {}. \
         Or use Chromium or Chrome for Testing: `tabwarden launch --browser PROGRAM`",
        paths.extension_dir().display()
    )
}

fn last_words(paths: &Paths) -> String {
    let log = fs::read(browser_log(paths)).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let lines: Vec<_> = log.lines().collect();
    format!(
        "{}\nIts whole output is in {}",
        lines[lines.len().saturating_sub(5)..].join("\n"),
        browser_log(paths).display()
    )
}
