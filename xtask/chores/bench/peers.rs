//! Other tools that do the same job, if they are on PATH. Each runs with its own default waits and replies.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{BROWSER_FLAGS, Tool, mcp};
use crate::shell::{on_path, output};

fn chromium() -> Result<PathBuf> {
    let named = env::var_os("TABWARDEN_BROWSER").map(PathBuf::from);
    named.or_else(|| on_path("chromium")).or_else(|| on_path("chromium-browser")).context("no chromium on PATH")
}

fn in_home(program: &Path, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(home).env("HOME", home).env("TMPDIR", home);
    command
}

struct AgentBrowser {
    program: PathBuf,
    home: PathBuf,
}

pub fn agent_browser(home: &Path) -> Result<Box<dyn Tool>> {
    let found = on_path("agent-browser").context("it is not on PATH")?.canonicalize()?;
    // npm may put a Node script on PATH, whose start-up is not the tool's own cost. Its first run readies the binary.
    output(in_home(&found, home).arg("--version").env("AGENT_BROWSER_NO_VERSION_CHECK", "1"))?;
    let os = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
    let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let native = found.with_file_name(format!("agent-browser-{os}-{arch}"));
    let tool = AgentBrowser { program: if native.is_file() { native } else { found }, home: home.to_owned() };

    let mut first = tool.command();
    first.env("AGENT_BROWSER_EXECUTABLE_PATH", chromium()?);
    first.env("AGENT_BROWSER_ARGS", format!("--no-sandbox\n{}", BROWSER_FLAGS.join("\n")));
    output(first.args(["set", "viewport", "1280", "720"]))?;
    Ok(Box::new(tool))
}

impl AgentBrowser {
    fn command(&self) -> Command {
        let mut command = in_home(&self.program, &self.home);
        command.env("AGENT_BROWSER_SOCKET_DIR", &self.home).env("AGENT_BROWSER_NO_VERSION_CHECK", "1");
        command
    }
}

impl Tool for AgentBrowser {
    fn act(&mut self, action: &str, args: &Value) -> Result<Option<String>> {
        let text = |name| args[name].as_str().unwrap_or_default();
        let words = match action {
            _ if args.get("chunk").is_some() => return Ok(None),
            "navigate" => vec!["open", text("url")],
            "snapshot" if args["interactive"] == true => vec!["snapshot", "-i"],
            "snapshot" | "reload" => vec![action],
            "click" | "hover" | "check" => vec![action, text("selector")],
            "fill" | "select" => vec![action, text("selector"), text("value")],
            "press" => vec![action, text("key")],
            "screenshot" => vec![action, "shot.png"],
            _ => return Ok(None),
        };
        output(self.command().args(words)).map(Some)
    }
}

impl Drop for AgentBrowser {
    fn drop(&mut self) {
        output(self.command().arg("close")).ok();
    }
}

struct Playwright(mcp::Server);

pub fn playwright(home: &Path) -> Result<Box<dyn Tool>> {
    let mut command = in_home(&on_path("playwright-mcp").context("it is not on PATH")?, home);
    fs::write(home.join("config.json"), json!({"browser": {"launchOptions": {"args": BROWSER_FLAGS}}}).to_string())?;
    command.args([
        "--headless",
        "--isolated",
        "--no-sandbox",
        "--viewport-size",
        "1280x720",
        "--config",
        "config.json",
    ]);
    let mut server = mcp::Server::start(command.arg("--executable-path").arg(chromium()?))?;
    server.call("browser_navigate", &json!({"url": "about:blank"}))?;
    Ok(Box::new(Playwright(server)))
}

impl Tool for Playwright {
    fn act(&mut self, action: &str, args: &Value) -> Result<Option<String>> {
        let target = &args["selector"];
        let (tool, arguments) = match action {
            _ if args.get("chunk").is_some() => return Ok(None),
            "navigate" => ("browser_navigate", args.clone()),
            "snapshot" if args["interactive"] != true => ("browser_snapshot", json!({})),
            "click" => ("browser_click", json!({"target": target})),
            "hover" => ("browser_hover", json!({"target": target})),
            "fill" => ("browser_type", json!({"target": target, "text": args["value"]})),
            "select" => ("browser_select_option", json!({"target": target, "values": [args["value"]]})),
            "press" => ("browser_press_key", args.clone()),
            "screenshot" => ("browser_take_screenshot", json!({"scale": "css"})),
            _ => return Ok(None),
        };
        self.0.call(tool, &arguments).map(Some)
    }
}
