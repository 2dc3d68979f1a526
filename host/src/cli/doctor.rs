//! `tabwarden doctor`: checks each link from agent to browser, changes nothing, and gives the fix.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use tabwarden_shared::wire::Door;

use super::output::{Format, Printer, say, warn};
use crate::ask::Caller;
use crate::ask::examine::{Depth, examine};
use crate::client::BlockingClient;
use crate::config::Config;
use crate::doors::control::Control;
use crate::doors::present;
use crate::journal::Journal;
use crate::lifecycle::browsers::{Os, Registration, System};
use crate::lifecycle::{endpoint, extension, install, launch, supervise};
use crate::paths::{PORT_VARIABLE, Paths};
use crate::vault::{Vault, VaultState};

const SET_UP: &str = "Run `tabwarden install` for your own browser, or `tabwarden launch` for a separate one.";

#[derive(clap::Args)]
pub struct Doctor {
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Also open each chat site of `ask`, and check that it would take a prompt
    #[arg(long)]
    sites: bool,
    /// Also send each chat site one short prompt, from your account
    #[arg(long)]
    live: bool,
    /// Check only this chat site
    #[arg(short, long)]
    provider: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Ok,
    /// Worth knowing, and in nobody's way.
    Note,
    Fail,
}

#[derive(Serialize)]
struct Finding {
    state: State,
    detail: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    fix: String,
}

fn ok(detail: impl Into<String>) -> Finding {
    Finding { state: State::Ok, detail: detail.into(), fix: String::new() }
}

fn note(detail: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding { state: State::Note, detail: detail.into(), fix: fix.into() }
}

fn fail(detail: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding { state: State::Fail, ..note(detail, fix) }
}

impl Doctor {
    pub fn run(&self, paths: &Paths) -> Result<ExitCode> {
        let chain = Chain::examine(paths)?;
        let mut findings = vec![
            ("settings", chain.settings()),
            ("socket", chain.socket()),
            ("browser", chain.browser()),
            ("manifest", chain.manifest()),
            ("extension", chain.extension()),
            ("versions", chain.versions()),
            ("port", chain.port()),
            ("vault", chain.vault()),
            ("journal", chain.journal()),
        ];
        findings.extend(errands(paths));
        let chats = self.chats(paths)?;
        findings.extend(chats.iter().map(|(name, found)| {
            (&**name, found.as_ref().map_or_else(|fault| fail(fault.to_string(), fault.suggestions.join(" ")), ok))
        }));
        let healthy = findings.iter().all(|(_, finding)| finding.state != State::Fail);
        if self.output == Format::Text {
            say(&present::harmless(
                &findings.iter().map(|(link, finding)| line(link, finding)).collect::<Vec<_>>().join("\n"),
            ));
        } else {
            let links: Value = findings.iter().map(|(link, finding)| (*link, json!(finding))).collect();
            Printer::new(self.output).document(json!({"healthy": healthy, "links": links}));
        }
        Ok(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn chats(&self, paths: &Paths) -> Result<Vec<(String, tabwarden_shared::Result<String>)>> {
        let depth = if self.live {
            Depth::Live
        } else if self.sites {
            Depth::Pages
        } else {
            Depth::Files
        };
        let host = &crate::client::Client::new(paths.clone());
        let caller =
            Caller { paths, door: Door::Cli, host, events: &|_, data| data["message"].as_str().map_or((), warn) };
        Ok(super::ask::runtime()?.block_on(examine(&caller, depth, self.provider.as_deref())))
    }
}

/// The model and the MCP servers, where any are set. Only the host knows how they stand.
fn errands<'a>(paths: &Paths) -> impl Iterator<Item = (&'a str, Finding)> {
    let host = BlockingClient::connect_if_running(paths);
    let state =
        host.and_then(|mut host| host.status().and_then(|_| host.control(&Control::AgentState))).unwrap_or_default();
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let model = state["model"].get("detail").map(|detail| match state["model"].get("fix") {
        Some(fix) => fail(text(detail), text(fix)),
        None => ok(text(detail)),
    });
    let servers = state["servers"].as_array().filter(|servers| !servers.is_empty()).map(|servers| {
        let line = |server: &Value| {
            let tools = server.get("tools").map(|count| format!("{count} tools"));
            format!(
                "{}: {}",
                text(&server["name"]),
                tools.unwrap_or(text(server.get("error").unwrap_or(&server["state"])))
            )
        };
        let detail = servers.iter().map(line).collect::<Vec<_>>().join("\n");
        if servers.iter().any(|server| server["state"] == "down") {
            return fail(detail, "Correct [mcp_servers] in config.toml, then run `tabwarden restart`.");
        }
        ok(detail)
    });
    [("model", model), ("servers", servers)].into_iter().filter_map(|(link, finding)| Some((link, finding?)))
}

fn line(link: &str, finding: &Finding) -> String {
    let state = match finding.state {
        State::Ok => "ok",
        State::Note => "note",
        State::Fail => "FAIL",
    };
    let text = format!("{}\n{}", finding.detail, finding.fix);
    format!("{state:<5} {link:<10} {}", text.trim_end().replace('\n', &format!("\n{:17}", "")))
}

struct Chain<'a> {
    paths: &'a Paths,
    system: System,
    /// The host's `status` and its version, or why it gave none.
    host: tabwarden_shared::Result<(Value, Value)>,
    has_launched: bool,
}

impl<'a> Chain<'a> {
    fn examine(paths: &'a Paths) -> Result<Self> {
        let host = BlockingClient::connect_if_running(paths);
        let host = host.and_then(|mut host| Ok((host.status()?, host.version()?)));
        Ok(Self { paths, system: System::current()?, host, has_launched: launch::running(paths).is_some() })
    }

    /// Null if no host answers.
    fn status(&self, field: &str) -> &Value {
        self.host.as_ref().map_or(&Value::Null, |(status, _)| &status[field])
    }

    fn connected(&self) -> &[Value] {
        self.status("browsers").as_array().map_or(&[], Vec::as_slice)
    }

    fn settings(&self) -> Finding {
        let file = self.paths.config_file();
        match Config::load(&file) {
            Ok(_) if file.exists() => ok(file.display().to_string()),
            Ok(_) => ok(format!("the defaults, since there is no {}", file.display())),
            Err(fault) => fail(format!("{fault:#}"), "Correct the file, then run `tabwarden restart`."),
        }
    }

    fn socket(&self) -> Finding {
        let forwarded = self.paths.forwarded_socket();
        let address = endpoint::address(forwarded.unwrap_or(&self.paths.socket()));
        match &self.host {
            Ok(_) if forwarded.is_none() && cfg!(unix) && !self.paths.relay_socket().exists() => {
                fail("the host's socket for browsers was deleted", "Run `tabwarden restart`.")
            }
            Ok(_) => ok(format!("the host answers at {address}")),
            Err(fault) if forwarded.is_some() => fail(&fault.message, "Start the host, and forward its socket again."),
            Err(fault) if supervise::is_running(self.paths) => fail(&fault.message, "Run `tabwarden restart`."),
            Err(_) if self.paths.socket().exists() => {
                fail(format!("a host that died left {address}"), "Run `tabwarden start`. `tabwarden logs` may say why.")
            }
            Err(_) => fail("the host is not running", "Run `tabwarden start`."),
        }
    }

    fn browser(&self) -> Finding {
        if !self.connected().is_empty() {
            return ok(format!("{} connected", self.connected().len()));
        }
        let found: Vec<_> = self.system.found().map(|browser| browser.name).collect();
        let program = launch::default_program(&self.system);
        let minimum = extension::minimum_browser();
        let advice = format!("Install Chrome, Chromium, Edge, Brave or Vivaldi, based on Chromium {minimum} or later.");
        match program {
            None if found.is_empty() => fail("found no browser", advice),
            Some(program) if self.system.os != Os::Windows && is_older(&program, minimum) => {
                fail(format!("{} is too old", program.display()), advice)
            }
            Some(program) if found.is_empty() => ok(program.display().to_string()),
            _ => ok(format!("found {}", found.join(", "))),
        }
    }

    fn manifest(&self) -> Finding {
        if self.has_launched && self.system.os != Os::Windows {
            let registration = Registration::file_under(&self.paths.profile_dir());
            return match install::check(self.paths, &registration) {
                Ok(()) => ok("the launched browser knows the host"),
                Err(fault) => fail(format!("{fault:#}"), "Run `tabwarden stop`, then `tabwarden launch`."),
            };
        }
        let (mut registered, mut faults) = (Vec::new(), Vec::new());
        for browser in self.system.found() {
            match install::check(self.paths, &self.system.registration(browser)) {
                Ok(()) => registered.push(browser.name),
                Err(fault) => faults.push(format!("{}: {fault:#}", browser.name)),
            }
        }
        match (registered.is_empty(), faults.is_empty()) {
            (false, true) => ok(format!("the host is registered with {}", registered.join(", "))),
            (false, false) => note(faults.join("\n"), "To use that browser too, run `tabwarden install`."),
            (true, _) => fail(format!("no browser knows this host\n{}", faults.join("\n")).trim_end(), SET_UP),
        }
    }

    fn extension(&self) -> Finding {
        let folder = self.paths.extension_dir();
        if !self.connected().is_empty() {
            let names: Vec<_> = self.connected().iter().filter_map(|browser| browser["name"].as_str()).collect();
            return ok(format!("connected from {}", names.join(", ")));
        }
        if !folder.join("manifest.json").exists() {
            return fail(format!("there is no extension in {}", folder.display()), SET_UP);
        }
        if self.host.is_err() {
            return note("it has no host to connect to", "Mend the socket first.");
        }
        if self.has_launched {
            return fail("the launched browser has not connected", "Run `tabwarden stop`, then `tabwarden launch`.");
        }
        let profiles: Vec<_> = self.system.found().flat_map(|browser| self.system.profiles(browser)).collect();
        let with = |enabled| profiles.iter().find(|profile| extension::is_enabled_in(profile) == Some(enabled));
        match (with(true), with(false)) {
            (Some(profile), _) => fail(
                format!("it is loaded in {}, but not connected", profile.display()),
                "Open that browser profile. If it is open, reload the extension on chrome://extensions.",
            ),
            (None, Some(profile)) => fail(
                format!("it is turned off in {}", profile.display()),
                "On chrome://extensions, turn on Developer mode and the extension.",
            ),
            (None, None) => fail(
                "no browser profile has loaded it",
                format!(
                    "On chrome://extensions, turn on Developer mode, press \"Load unpacked\" and choose {}\n\
                     Or run `tabwarden launch`.",
                    folder.display()
                ),
            ),
        }
    }

    fn versions(&self) -> Finding {
        let (build, folder) = (extension::build(), self.paths.extension_dir());
        let renew = if self.has_launched {
            "Run `tabwarden stop`, then `tabwarden launch`."
        } else {
            "Run `tabwarden install`, then reload the extension on chrome://extensions."
        };
        if let Some(running) =
            self.host.as_ref().ok().map(|(_, host)| &host["extension_build"]).filter(|running| **running != build)
        {
            return fail(format!("the running host is {running}, and this binary {build}"), "Run `tabwarden restart`.");
        }
        if folder.exists() && !extension::is_unpacked(&folder) {
            return fail(format!("the extension in {} is not this binary's", folder.display()), renew);
        }
        let browsers = self.status("browsers");
        let mut loaded = browsers.as_array().into_iter().flatten().filter_map(|browser| browser["build"].as_str());
        match loaded.find(|loaded| *loaded != build) {
            Some(loaded) => fail(format!("the browser runs extension {loaded}, and this binary is {build}"), renew),
            None => ok(build),
        }
    }

    fn port(&self) -> Finding {
        let port = self.status("port").as_u64().unwrap_or(self.paths.http_port().into());
        let fault = match &self.host {
            Ok(_) => self.status("http_error").as_str().map(str::to_owned),
            Err(_) if supervise::is_running(self.paths) => return note("not checked", "Mend the socket first."),
            Err(_) => TcpListener::bind(("127.0.0.1", self.paths.http_port())).err().map(|fault| fault.to_string()),
        };
        let fix = format!(
            "Only the HTTP door needs it. End what holds it or set {PORT_VARIABLE}, then run `tabwarden restart`."
        );
        fault.map_or_else(|| ok(format!("127.0.0.1:{port}")), |fault| fail(format!("127.0.0.1:{port}: {fault}"), fix))
    }

    fn vault(&self) -> Finding {
        let file = self.paths.vault_file();
        // Only the host knows whether it holds the passphrase.
        let state = serde_json::from_value(self.status("vault").clone());
        match state.unwrap_or_else(|_| Vault::new(file.clone()).state()) {
            VaultState::Empty => ok("empty"),
            VaultState::Unlocked => ok("unlocked"),
            VaultState::Locked => note("locked", "Run `tabwarden vault unlock` before agents need a credential."),
            VaultState::Damaged => fail(
                format!("{} cannot be read", file.display()),
                "Restore it from a backup, or move it away and add the credentials again.",
            ),
        }
    }

    fn journal(&self) -> Finding {
        let folder = self.paths.journal_dir();
        match Journal::new(folder.clone()).verify() {
            Ok(report) if report.faults.is_empty() => ok(format!("{} records", report.records)),
            Ok(report) => fail(
                &report.faults[0],
                format!("Keep {} as evidence, and move it away to start afresh.", folder.display()),
            ),
            Err(fault) => {
                fail(fault.message, format!("Make {} a folder that you can read and write.", folder.display()))
            }
        }
    }
}

/// Vivaldi's own version number says nothing of its Chromium.
fn is_older(program: &Path, minimum: u32) -> bool {
    let printed = Command::new(program).arg("--version").output().map(|done| done.stdout).unwrap_or_default();
    let printed = String::from_utf8_lossy(&printed);
    let major = printed.split_whitespace().find_map(|word| word.split_once('.')?.0.parse::<u32>().ok());
    !printed.contains("Vivaldi") && major.is_some_and(|major| major < minimum)
}
