//! Times each action through each door, and beside other tools, on the same pages.

mod doors;
mod mcp;
mod pages;
mod peers;

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;
use serde_json::{Value, json};

use crate::setup;
use crate::shell::Build;

/// Every browser gets these, so that none waits on the network or draws a different amount.
const BROWSER_FLAGS: [&str; 4] = [
    "--disable-gpu",
    "--disable-background-networking",
    "--window-size=1280,720",
    "--host-resolver-rules=MAP localhost 127.0.0.1,MAP * ~NOTFOUND,EXCLUDE 127.0.0.1",
];

const TOOLS: [&str; 6] = ["socket", "cli", "mcp", "http", "agent-browser", "playwright-mcp"];

#[derive(clap::Args)]
pub struct Bench {
    /// Samples for each median
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    #[arg(long, value_delimiter = ',', value_parser = pages::NAMES, default_values = pages::NAMES)]
    pages: Vec<String>,
    #[arg(long, value_delimiter = ',', value_parser = TOOLS, default_values = TOOLS)]
    tools: Vec<String>,
    /// Serve the pages with a CSP that forbids WASM
    #[arg(long)]
    strict: bool,
}

/// A running tool with a browser of its own, which end when it is dropped.
trait Tool {
    /// What an agent would read, or `None` if the action is not compared for this tool.
    fn act(&mut self, action: &str, args: &Value) -> Result<Option<String>>;
}

/// The label, action and arguments of each row. `turn` makes a repeat differ from the one before.
fn steps(url: &str, turn: u16) -> Vec<(&'static str, &'static str, Value)> {
    let (field, button) = ("#bench-field", "#bench-button");
    let (even, text) = (turn.is_multiple_of(2), format!("Ada {turn}"));
    let form = [
        json!({"action": "fill", "args": {"selector": field, "value": text}}),
        json!({"action": "click", "args": {"selector": button}}),
    ];
    let named = |action, args| (action, action, args);
    vec![
        named("navigate", json!({"url": format!("{url}?{turn}")})),
        ("snapshot, first", "snapshot", json!({"format": "text", "max_chars": 0})),
        ("snapshot, again", "snapshot", json!({"format": "text", "max_chars": 0})),
        ("snapshot, interactive", "snapshot", json!({"format": "text", "max_chars": 0, "interactive": true})),
        ("snapshot, chunk 2", "snapshot", json!({"max_chars": 500, "chunk": 2})),
        named("click", json!({"selector": button})),
        named("fill", json!({"selector": field, "value": text})),
        named("screenshot", json!({})),
        named("type", json!({"text": "hello"})),
        named("press", json!({"key": "Home"})),
        named("hover", json!({"selector": button})),
        named("select", json!({"selector": "#bench-list", "value": if even { "Two" } else { "Three" }})),
        named("check", json!({"selector": "#bench-box"})),
        named("batch", json!({"steps": form})),
        named("wait", json!({"selector": button})),
        named("find", json!({"query": "bench"})),
        named("inspect", json!({"selector": field})),
        named("read", json!({"max_chars": 0})),
        named("scroll", json!({"dy": 300})),
        named("list_tabs", json!({})),
        named("reload", json!({})),
    ]
}

#[derive(Default)]
struct Cell {
    milliseconds: Vec<f64>,
    characters: usize,
    failed: bool,
}

impl Cell {
    fn show(&mut self, with_size: bool) -> String {
        self.milliseconds.sort_by(f64::total_cmp);
        match self.milliseconds.get(self.milliseconds.len() / 2) {
            _ if self.failed => "failed".to_owned(),
            Some(median) if with_size => format!("{median:.1} ({} chars)", self.characters),
            Some(median) => format!("{median:.1}"),
            None => "-".to_owned(),
        }
    }
}

/// By page, row and tool.
type Cells = BTreeMap<(String, &'static str, String), Cell>;

impl Bench {
    pub fn run(&self) -> Result<()> {
        setup::system_packages(&[setup::BROWSER])?;
        let binary = Build::Release.binary()?;
        let site = pages::Site::start(self.strict)?;
        let pages: Vec<_> = self.pages.iter().filter_map(|name| Some((name, site.url(name)?))).collect();
        let (mut cells, mut measured) = (Cells::new(), Vec::new());
        for name in &self.tools {
            let home = tempfile::Builder::new().prefix("tw-bench-").tempdir()?;
            let start = Instant::now();
            let started = match name.as_str() {
                "agent-browser" => peers::agent_browser(home.path()),
                "playwright-mcp" => peers::playwright(home.path()),
                door => doors::open(door, &binary, home.path()),
            };
            match started {
                Ok(mut tool) => {
                    eprintln!("{name}: started in {} ms", start.elapsed().as_millis());
                    pages.iter().for_each(|(page, url)| self.measure(name, &mut *tool, page, url, &mut cells));
                    measured.push(name.as_str());
                }
                Err(fault) => eprintln!("{name}: left out: {fault:#}"),
            }
        }
        println!("Median of {} runs, in milliseconds.", self.runs);
        pages.iter().for_each(|(page, _)| print_table(page, &measured, &mut cells));
        Ok(())
    }

    /// The first turn warms up, and is not counted.
    fn measure(&self, name: &str, tool: &mut dyn Tool, page: &str, url: &str, cells: &mut Cells) {
        for turn in 0..=self.runs {
            for (label, action, args) in steps(url, turn) {
                let cell = cells.entry((page.to_owned(), label, name.to_owned())).or_default();
                if cell.failed {
                    continue;
                }
                let start = Instant::now();
                match tool.act(action, &args) {
                    Ok(Some(text)) if turn > 0 => {
                        cell.milliseconds.push(start.elapsed().as_secs_f64() * 1000.0);
                        cell.characters = text.chars().count();
                    }
                    Ok(_) => {}
                    Err(fault) => {
                        eprintln!("{name}: {label} on {page}: {:.200}", format!("{fault:#}"));
                        cell.failed = true;
                        if action == "navigate" {
                            // The other rows would time the wrong page.
                            return;
                        }
                    }
                }
            }
        }
    }
}

fn print_table(page: &str, tools: &[&str], cells: &mut Cells) {
    println!("\n| {page} | {} |\n|---|{}", tools.join(" | "), "---:|".repeat(tools.len()));
    for (label, action, _) in steps("", 0) {
        let show = |tool: &&str| {
            cells.entry((page.to_owned(), label, tool.to_string())).or_default().show(action == "snapshot")
        };
        println!("| {label} | {} |", tools.iter().map(show).collect::<Vec<_>>().join(" | "));
    }
}
