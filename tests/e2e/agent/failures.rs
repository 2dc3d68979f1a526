//! What goes wrong between the loop and its model. None of it needs a browser.

use std::net::TcpListener;

use serde_json::{Value, json};

use super::script::{Script, Step, THOUGHT, call, openai, refuse};
use super::{get, host, post, streamed};
use crate::support::{Rig, Setup};

const KEY: &str = "plain looking words";

fn help() -> Step {
    call("schema", json!({"action": "click"}))
}

fn run(rig: &Rig) -> Value {
    post(rig, "/v1/agent", json!({"prompt": "Go"})).json()
}

#[track_caller]
fn assert_fails(report: &Value, words: &str) {
    assert!(report["success"] == false && report["error"].as_str().unwrap().contains(words), "{report}");
}

#[test]
fn passing_faults_are_retried_and_no_call_runs_twice() {
    let script = Script::start();
    let rig = host(&script.config("openai"), &[]);
    let mut broken_off = openai("", vec![("schema", r#"{"action": "fill"}"#.into())], true);
    broken_off.body.truncate(broken_off.body.len() - 30);
    let limited = refuse(429, "slow down").header("retry-after", "1");
    script.play([
        Step::Raw(limited),
        help(),
        Step::Raw(broken_off),
        Step::Raw(refuse(503, "busy")),
        Step::Say("Done."),
    ]);
    let ran = rig.cli(&["agent", "Go", "--output", "json"]);
    assert_eq!(ran.json()["data"]["toolLog"].as_array().unwrap().len(), 1, "{ran:?}");
    assert!(ran.stderr.contains("trying again in 1.0 s") && ran.stderr.contains("calling schema"), "{ran:?}");

    script.play([Step::Raw(refuse(429, "quota").header("retry-after", "3600")), help()]);
    assert_fails(&run(&rig), "a pause of 3600 s");
    assert_eq!(script.steps_left(), 1);
}

#[test]
fn bad_calls_go_back_to_the_model_and_the_rounds_are_capped() {
    let script = Script::start();
    let rig = host(&(script.config("openai") + "max_reply_chars = 150"), &[]);
    let calls =
        vec![("navigate", r#"{"url": "#.into()), ("fly", "{}".into()), ("schema", r#"{"action": "click"}"#.into())];
    script.play([Step::Call(calls), Step::Say("Done.")]);
    assert_eq!(run(&rig)["success"], true);
    let messages = script.last_request()["messages"].take();
    assert_eq!(messages[2]["tool_calls"][0]["function"]["arguments"], "{}");
    for (index, words) in [(3, "not a JSON object"), (4, "no tool \"fly\""), (5, "‹cut: ")] {
        assert!(messages[index]["content"].as_str().unwrap().contains(words), "{messages}");
    }

    script.play([help(), help(), help()]);
    let (kinds, report) = streamed(&rig, json!({"prompt": "Go", "max_rounds": 2}));
    assert_eq!((&*kinds[kinds.len() - 2], script.steps_left()), ("max_rounds", 1));
    assert_fails(&report, "max_rounds");

    for (path, body, words) in [
        ("/v1/agent", "{", "invalid JSON"),
        ("/v1/agent", "{}", "prompt"),
        ("/v1/agent", r#"{"prompt": "Go", "max_rounds": 0}"#, "max_rounds"),
        ("/v1/tool", r#"{"params": {}}"#, "tool"),
    ] {
        let refused = post(&rig, path, body);
        assert!(refused.stderr == "400" && refused.json()["error"].as_str().unwrap().contains(words), "{refused:?}");
    }
}

#[test]
fn thinking_that_the_api_no_longer_takes_is_left_out() {
    let script = Script::start();
    let rig = host(&script.config("anthropic"), &[]);
    let stale = || Step::Raw(refuse(400, "messages.1.content.0: Invalid `signature` in `thinking` block."));
    script.play([help(), stale(), Step::Say("Done.")]);
    assert_eq!(run(&rig)["text"], "Done.");
    let has_thinking: Vec<_> = script.requests().iter().map(|request| request.to_string().contains(THOUGHT)).collect();
    assert_eq!(has_thinking, [false, true, false]);
    script.play([help(), stale(), stale(), Step::Say("Never asked.")]);
    assert_fails(&run(&rig), "answered 400");
}

#[test]
fn a_missing_setting_is_named_and_a_key_is_never_shown() {
    let script = Script::start();
    let preset = format!("[model]\npreset = 'kimi'\nbase_url = {:?}\ntimeout_s = 2", script.site.url("v1"));
    for (config, words) in [
        ("", "[model]"),
        ("[model]\nname = 'a'", "model.base_url"),
        ("[model]\ncommand = ['cat']", "only extract"),
        (&preset, "MOONSHOT_API_KEY"),
    ] {
        let rig = host(config, &[]);
        assert_fails(&run(&rig), words);
        assert_eq!(rig.cli(&["doctor"]).stdout.contains("FAIL  model"), config.contains("name") || config == preset);
    }

    let rig = host(&preset, &[("MOONSHOT_API_KEY", KEY)]);
    assert_eq!(get(&rig, "/")["model"], "kimi-k2.6");
    script.play([Step::Raw(refuse(401, &format!("{KEY} is wrong"))), Step::Stall]);
    let report = run(&rig);
    assert_fails(&report, "model.api_key_env");
    assert_eq!(script.last_request()["thinking"]["type"], "disabled");
    assert!(!report.to_string().contains(KEY) && !rig.cli(&["logs"]).ok().contains(KEY));
    assert_fails(&run(&rig), "model.timeout_s");
}

#[test]
fn the_cli_needs_no_port() {
    let script = Script::start();
    let rig = Rig::idle(Setup { config: &script.config("anthropic"), ..Setup::default() });
    let _taken = TcpListener::bind(("127.0.0.1", rig.paths.http_port())).unwrap();
    script.play([Step::Say("Red\u{1b}[31m")]);
    assert_eq!(rig.cli(&["agent", "Go"]).ok(), "Red\\u001b[31m\n");
}
