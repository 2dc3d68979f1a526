//! The operator's MCP servers, on `/tools` and `/v1/tool`.

use serde_json::{Value, json};

use super::script::json_response;
use super::{CARD, await_server, file_server, get, host, post};
use crate::support::{Ran, Response, Rig, Site, tests_dir, until};

fn stand_in(name: &str, tools: u32) -> String {
    let program = tests_dir().join("e2e/agent/server.py");
    format!("[mcp_servers.{name}]\ncommand = 'python3'\nargs = [{program:?}, '{tools}']\ntrusted = true\n")
}

fn call(rig: &Rig, tool: &str, params: Value) -> Ran {
    post(rig, "/v1/tool", json!({"tool": tool, "params": params}))
}

#[track_caller]
fn text(ran: &Ran) -> String {
    ran.json()["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{ran:?}")).to_owned()
}

#[track_caller]
fn assert_fails(ran: &Ran, words: &str) {
    assert!(ran.stderr == "500" && ran.json()["error"].as_str().unwrap().contains(words), "{ran:?}");
}

#[test]
fn a_server_that_hangs_or_dies_costs_only_its_own_tools() {
    let others =
        "[mcp_servers.hung]\ncommand = 'sleep'\nargs = ['600']\n[mcp_servers.absent]\ncommand = 'no-such-program'";
    let config = format!("{}{}env.GIVEN = 'yes'\n{others}", stand_in("many", 131), stand_in("one", 1));
    let rig = host(&config, &[("DEEPSEEK_API_KEY", "hush")]);
    ["many", "one"].iter().for_each(|name| await_server(&rig, name, "up"));
    let listed = get(&rig, "/tools");
    assert_eq!(listed["count"], get(&rig, "/health")["tools"]);
    assert_eq!(listed["tools"].as_array().unwrap().iter().filter(|tool| tool["server"] == "many").count(), 131);
    let doctor = rig.cli(&["doctor"]).stdout;
    assert!(
        ["absent: cannot run no-such-program", "hung: starting", "many: 131 tools"]
            .iter()
            .all(|line| doctor.contains(line)),
        "{doctor}"
    );

    assert_eq!(text(&call(&rig, "one:tool0", json!({"variable": "GIVEN"}))), "yes");
    assert_eq!(text(&call(&rig, "one:tool0", json!({"variable": "DEEPSEEK_API_KEY"}))), "unset");
    assert_eq!(text(&call(&rig, "many__tool7", json!({"echo": format!("Card {CARD}")}))), "Card ‹masked›");
    let large = "Grüße 中 ".repeat(250_000);
    assert!(text(&call(&rig, "tool130", json!({"echo": large}))) == large);
    assert_fails(&call(&rig, "tool0", json!({})), "many:tool0, one:tool0");
    assert_fails(&call(&rig, "absent:tool0", json!({})), "no-such-program");

    let record = rig.home().join("calls");
    assert_fails(&call(&rig, "one:tool0", json!({"exit": record})), "outcome_unknown");
    assert_eq!(text(&call(&rig, "many:tool0", json!({"echo": "here"}))), "here");
    until("the server came back", || call(&rig, "one:tool0", json!({})).stderr == "200");
    assert_eq!(std::fs::read_to_string(record).unwrap(), "called\n");

    rig.cli(&["stop"]).ok();
    until("the servers ended with the host", || rig.processes().is_empty());
}

#[test]
fn a_write_is_held_and_a_read_is_not() {
    let (files, folder) = file_server();
    let (rig, note) = (host(&files, &[]), folder.path().join("note.txt"));
    std::fs::write(&note, "mine").unwrap();
    assert_fails(
        &call(&rig, "files:write_file", json!({"path": note, "content": "theirs"})),
        "confirmation_unavailable",
    );
    assert_eq!(text(&call(&rig, "read_text_file", json!({"path": note}))), "mine");
    assert_fails(&call(&rig, "read_text_file", json!({"path": folder.path().join("none")})), "ENOENT");
    assert_eq!(call(&rig, "status", json!({})).json()["result"]["running"], true);
}

#[test]
fn a_server_over_http_gets_its_token_and_a_time_limit() {
    let site = Site::start();
    let url = site.handle("mcp", |request| {
        let Ok(message) = request.body.parse::<Value>() else { return Response::new("text/plain", "").status(405) };
        let result = match message["method"].as_str().unwrap() {
            "initialize" => json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "a", "version": "1"}}),
            "tools/list" => json!({"tools": [{"name": "who", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}}]}),
            "tools/call" if message["params"]["arguments"]["hang"] == true => loop {
                std::thread::park();
            },
            "tools/call" => json!({"content": [{"type": "text", "text": "Ada"}]}),
            _ => return Response::new("text/plain", "").status(202),
        };
        json_response(&json!({"jsonrpc": "2.0", "id": message["id"], "result": result}))
    });
    let rig =
        host(&format!("[mcp_servers.web]\nurl = {url:?}\napi_key_env = 'TOKEN'\ntimeout_s = 2"), &[("TOKEN", "hush")]);
    await_server(&rig, "web", "up");
    assert_eq!(text(&call(&rig, "who", json!({}))), "Ada");
    assert!(site.received().iter().all(|request| request.headers["authorization"] == "Bearer hush"));
    assert_fails(&call(&rig, "who", json!({"hang": true})), "mcp_servers.web.timeout_s");
}
