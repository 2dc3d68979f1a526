//! `extract` over a page of many chunks.

use serde_json::{Value, json};

use super::script::{Script, openai, refuse};
use super::{CARD, post};
use crate::support::{Rig, Setup, Site};

const ROWS: usize = 600;

/// Pairs of rows are equal, and must both stay.
fn names() -> Vec<String> {
    (0..ROWS).map(|row| format!("item-{}", row / 2)).collect()
}

fn stock(site: &Site) -> String {
    let rows: String = names().iter().map(|name| format!("<tr><td>{name}<td>In stock")).collect();
    site.page(&format!("<h1>Stock</h1><p>{CARD}<table><tr><th>Name<th>State</tr>{rows}</table>"))
}

#[test]
fn each_row_comes_once_and_a_failed_chunk_is_named() {
    let (script, site) = (Script::start(), Site::start());
    script.site.handle("v1/chat/completions", |request| {
        let prompt = request.body.parse::<Value>().unwrap()["messages"][1]["content"].as_str().unwrap().to_owned();
        if prompt.contains("Extract: some") && prompt.contains("‹chunk 3 of") || prompt.contains("Extract: none") {
            return refuse(400, "too hard");
        }
        let rows: Vec<_> = prompt.split_whitespace().filter(|word| word.starts_with("item-")).collect();
        openai(&format!("```json\n{}\n```", json!({"rows": rows})), Vec::new(), false)
    });
    let rig = Rig::launched(Setup { config: &script.config("openai"), ..Setup::default() });
    let mut session = rig.open(&stock(&site));

    let all = session.ok("extract", json!({"instruction": "all", "schema": {"type": "object"}, "max_chars": 1000}));
    assert_eq!((&all["data"]["rows"], &all["success"]), (&json!(names()), &json!(true)));
    let prompts: Vec<_> = script.requests().iter().map(Value::to_string).collect();
    assert!(prompts.len() > 10 && all["chunks"] == prompts.len());
    assert!(prompts.iter().all(|prompt| prompt.contains("Name | State") && !prompt.contains(CARD)));

    let some = rig.cli(&["extract", "some", "--max-chars", "1000", "--session", &session.name]);
    assert!(some.code == 1 && some.stdout.contains("item-299") && some.stdout.contains("‹failed: chunk=3"), "{some:?}");
    let none =
        post(&rig, "/v1/tool", json!({"tool": "extract", "params": {"instruction": "none"}, "session": session.name}));
    assert!(none.stderr == "500" && none.stdout.contains("too hard"), "{none:?}");
}

#[test]
fn a_command_can_be_the_model() {
    let script = r#"p=$(cat); case $p in *"Extract: fail"*) echo "not signed in" >&2; exit 3;; esac
        echo "[$(echo "$p" | grep -o 'item-[0-9]*' | sed 's/.*/"&"/' | paste -sd, -)]""#;
    let config = format!("[model]\ncommand = ['sh', '-c', {script:?}]");
    let (rig, site) = (Rig::launched(Setup { config: &config, ..Setup::default() }), Site::start());
    rig.cli(&["navigate", &stock(&site)]).ok();
    let ran = rig.cli(&["extract", "the names"]);
    assert!(ran.json() == json!(names()) && ran.stderr.contains("chunk 2 of 2"), "{ran:?}");
    let failed = rig.cli(&["extract", "fail"]);
    assert!(failed.code == 1 && failed.stderr.contains("not signed in"), "{failed:?}");

    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
    let lines = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ];
    let listed = rig.cli_with_input(&["mcp"], &lines.map(|line| format!("{line}\n")).concat()).ok();
    assert!(listed.contains(r#""name":"extract""#), "{listed}");
}
