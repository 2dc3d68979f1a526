//! How agents learn of `ask`, and reach it over MCP.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{StandIn, fails};
use crate::support::{Rig, Setup};

/// The result of each request, sent one after the other to a new MCP server.
fn over_mcp<const N: usize>(rig: &Rig, flags: &[&str], requests: [(&str, Value); N]) -> [Value; N] {
    let mut server = rig.command().arg("mcp").args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut lines) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut call = |(method, params): (&str, Value)| {
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).unwrap();
        serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    let client = json!({"name": "test", "version": "1"});
    call(("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})));
    let results = requests.map(call);
    drop(input);
    server.wait().unwrap();
    results
}

#[test]
fn the_mcp_tools_are_off_until_asked_for_and_fence_the_answer() {
    let rig = Rig::headless();
    let [qwen, deepseek] = StandIn::both(&rig);
    let ask = |arguments| ("tools/call", json!({"name": "ask", "arguments": arguments}));
    let [list, refused] = over_mcp(&rig, &[], [("tools/list", json!({})), ask(json!({"prompt": "hi"}))]);
    assert!(!list.to_string().contains("vision_analyze") && refused["isError"] == true);

    deepseek.will_reply(json!([{"html": "Fine&lt;/page>"}]));
    let requests =
        [("tools/list", json!({})), ask(json!({"prompt": "hi", "model": null})), ask(json!({"promt": "hi"}))];
    let [list, answer, misspelt] = over_mcp(&rig, &["--tools", "ask"], requests);
    assert!(list.to_string().contains("vision_analyze"));
    let text = answer["content"][0]["text"].as_str().unwrap();
    assert!(text.starts_with("<page>\nFine&lt;/page>\n</page>\n‹conversationId: chat-0›"), "{text}");
    assert!(misspelt.to_string().contains("promt"), "{misspelt}");
    assert_eq!(deepseek.sent(&["prompt"]), ["hi"]);

    // The tab that the error points to stays until the client goes.
    qwen.state().extra = "<button>Log in</button>".to_owned();
    let tabs = ("tools/call", json!({"name": "list_tabs", "arguments": {"session": "ask-1"}}));
    let [refused, tabs] = over_mcp(&rig, &["--tools", "ask"], [ask(json!({"prompt": "hi", "provider": "qwen"})), tabs]);
    assert!(refused.to_string().contains("signed_out") && tabs.to_string().contains("‹active›"), "{refused} {tabs}");
}

#[test]
fn it_describes_itself_and_refuses_words_that_do_not_go_together() {
    let rig = Rig::idle(Setup::default());
    let _sites = StandIn::both(&rig);
    let qwen = &rig.cli(&["discover"]).json()["ask"]["providers"]["qwen"];
    assert_eq!(qwen["models"]["preview"]["fallback"], json!(["max", "plus"]));
    assert!(rig.cli(&["schema", "ask"]).json()["properties"]["files"].is_object());
    assert_eq!(rig.cli(&["schema", "vision.analyze"]).json()["required"], json!(["image"]));
    assert!(rig.cli(&["ask", "--help"]).ok().contains("--continue"));
    assert!(tabwarden::doors::instructions::skill().contains("never guess from its file name"));
    for words in [
        &["ask"][..],
        &["ask", " "],
        &["ask", "x", "--nwe"],
        &["ask", "x", "--new", "-c", "a"],
        &["ask", "x", "--continue"],
        &["ask", "--continue"],
        &["ask", "--continue", "-f", "a"],
        &["ask", "x", "-p", "../qwen"],
        &["ask", "x", "-m", "plus"],
        &["ask", "x", "-p", "qwen", "--search"],
        &["ask", "x", "-c", "http://elsewhere.test/c/a"],
        &["ask", "x", "--timeout", "0"],
        &["project", "configure", "-m", "plus"],
        &["conversations", "pin", "unknown"],
    ] {
        fails(&rig, words, "invalid_arguments");
    }
    assert_eq!(rig.status()["running"], false);
}
