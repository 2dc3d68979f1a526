//! The worker, the relay, the host, the browser and the client.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Instant;

use serde_json::json;
use tabwarden::lifecycle::browsers::System;
use tabwarden::lifecycle::{extension, launch};
use tabwarden_shared::Code;

use super::{Trap, assert_final};
use crate::support::{Operator, Rig, Setup, until};

/// Waits for a connection through another relay than `old`. The time shows with `--nocapture`.
fn mends(rig: &Rig, old: u32, link: &str) {
    let start = Instant::now();
    until("another relay came", || rig.relays().iter().any(|relay| *relay != old));
    until("the chain mended", || rig.status()["extension_connected"] == true);
    eprintln!("mended {:?} after the {link}", start.elapsed());
}

#[test]
fn a_lost_worker_or_relay_ends_calls_and_approvals_and_loses_nothing_else() {
    let ((rig, operator), trap) = (Operator::with_rig(""), Trap::start());
    let stage = operator.tab("about:blank");
    stage.call("ServiceWorker.enable", json!({}));
    let mut session = rig.open(&trap.url);
    session.ok("fill", json!({"selector": "input", "value": "kept"}));
    let button = session.ref_of("Count");

    for link in ["worker", "relay"] {
        let strike = |relay| match link {
            "worker" => drop(stage.call("ServiceWorker.stopAllWorkers", json!({}))),
            _ => rig.signal(relay, "KILL"),
        };
        let (relay, clicks) = (rig.relays()[0], trap.count("held"));
        assert_final(trap.click_during(&mut session, || strike(relay)), Code::OutcomeUnknown);
        mends(&rig, relay, link);
        assert!(session.text().contains("kept"));
        session.ok("click", json!({"selector": button}));
        assert_eq!(trap.count("held"), clicks + 2, "a click was replayed or lost");

        let relay = rig.relays()[0];
        session.begin("click", json!({"selector": "#pay"}));
        let prompt = operator.prompt();
        strike(relay);
        assert_final(session.finish(), Code::ConfirmationUnavailable);
        mends(&rig, relay, link);
        if link == "worker" {
            prompt.shows(&["Nothing was approved"]).close();
        }
        prompt.closes();
    }
    assert_eq!(session.ok("close_session", json!({}))["closed"], 1);
    assert_eq!((trap.count("paid"), rig.relays().len()), (0, 1));
}

#[test]
fn a_pause_outlasts_a_lost_relay() {
    let ((rig, operator), trap) = (Operator::with_rig(""), Trap::start());
    let mut session = rig.open(&trap.url);
    let panel = operator.panel();
    panel.press("pause");
    panel.shows(&["Paused"]);
    let relay = rig.relays()[0];
    rig.signal(relay, "KILL");
    until("the chain mended", || {
        assert_eq!(session.refused("close_session", json!({})).code, Code::SessionPaused);
        rig.relays().iter().any(|other| *other != relay) && rig.status()["extension_connected"] == true
    });
}

#[test]
fn a_lost_client_host_or_browser_approves_nothing_and_leaves_nothing() {
    let ((rig, operator), trap) = (Operator::with_rig(""), Trap::start());
    let mut client = rig.session_named("task");
    client.ok("navigate", json!({"url": trap.url}));
    let pay = json!({"action": "click", "args": {"selector": "#pay"}});
    client.begin("batch", json!({"steps": [pay, {"action": "click", "args": {"selector": "#count"}}]}));
    let prompt = operator.prompt();
    drop(client);
    prompt.closes();
    assert!(rig.session_named("task").text().contains("Pay now"), "the session outlives its client");

    let relay = rig.relays()[0];
    std::thread::scope(|scope| {
        let paying = scope.spawn(|| rig.cli(&["click", "#pay", "--session", "task", "--output", "json"]));
        let prompt = operator.prompt();
        rig.signal(rig.hosts()[0], "KILL");
        let ran = paying.join().unwrap();
        assert!(ran.code != 0 && ran.stdout.contains("outcome_unknown"), "{ran:?}");
        mends(&rig, relay, "host");
        prompt.closes();
    });
    let mut session = rig.session_named("task");
    assert_eq!(session.ok("close_session", json!({}))["closed"], 1);
    assert_eq!(operator.tab("/worker.js").evaluate("chrome.tabGroups.query({})"), json!([]));
    assert_eq!((trap.count("paid"), trap.count("held")), (0, 0));

    let mut payer = rig.open(&trap.url);
    payer.begin("click", json!({"selector": "#pay"}));
    operator.prompt();
    session.ok("navigate", json!({"url": trap.url}));
    let browser = launch::running(&rig.paths).unwrap();
    assert_final(trap.click_during(&mut session, || rig.signal(browser, "KILL")), Code::OutcomeUnknown);
    assert_final(payer.finish(), Code::ConfirmationUnavailable);
    assert_eq!(session.refused("snapshot", json!({})).code, Code::BrowserNotConnected);
    until("only the host was left", || rig.processes().len() == 1);

    rig.launch().ok();
    assert_eq!(session.refused("snapshot", json!({})).code, Code::NoTab);
    session.ok("navigate", json!({"url": trap.url}));
    assert_eq!((trap.count("paid"), trap.count("held")), (0, 1));
    rig.cli(&["stop"]).ok();
    until("no process was left", || rig.processes().is_empty());
}

#[test]
fn a_stall_is_blamed_on_the_browser_and_a_page_load_outlasts_a_relay() {
    let (rig, trap) = (Rig::headless(), Trap::start());
    let (mut session, mut reader, mut leaver) = (rig.open(&trap.url), rig.open(&trap.url), rig.open(&trap.url));
    let relay = rig.relays()[0];
    let stall = || {
        rig.signal(relay, "STOP");
        reader.begin("snapshot", json!({}));
        leaver.begin("back", json!({}));
    };
    assert_final(trap.click_during(&mut session, stall), Code::OutcomeUnknown);
    assert_eq!(reader.finish().unwrap_err().code, Code::BrowserNotConnected);
    assert_final(leaver.finish(), Code::OutcomeUnknown);
    assert_eq!(leaver.refused("close_session", json!({})).code, Code::BrowserNotConnected);
    rig.signal(relay, "CONT");
    mends(&rig, relay, "stall");
    assert!(session.text().contains("Count") && trap.count("held") == 1);
    assert_eq!(leaver.ok("close_session", json!({}))["closed"], 1, "its tab can still be closed");

    let (slow, relay) = (trap.site.page("<script src=/held></script><h1>Arrived</h1>"), rig.relays()[0]);
    let strike = |_: &mut _| {
        rig.signal(relay, "KILL");
        mends(&rig, relay, "relay");
    };
    trap.holding(&mut session, |session| session.begin("navigate", json!({"url": slow})), strike);
    // It fails only if the relay went before the browser had said that the load began.
    if let Err(fault) = session.finish() {
        assert_eq!(fault.code, Code::OutcomeUnknown);
    }
    session.ok("wait", json!({"text": "Arrived"}));

    let host = rig.hosts()[0];
    rig.signal(host, "STOP");
    session.begin("snapshot", json!({}));
    rig.signal(host, "CONT");
    assert_eq!(session.finish().unwrap()["url"], slow);
}

#[test]
fn an_extension_of_another_build_is_named_and_not_driven() {
    let (rig, trap) = (Rig::idle(Setup::default()), Trap::start());
    let (script, real) = (rig.home().join("browser"), launch::default_program(&System::current().unwrap()).unwrap());
    let swap = r#"sed -i 's/"version_name": *"[^"]*"/"version_name": "0.0.1+old"/' extension/manifest.json"#;
    fs::write(&script, format!("#!/bin/sh\n{swap}\nexec {} \"$@\"\n", real.display())).unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o700)).unwrap();
    rig.cli(&["launch", "--headless", "--browser", script.to_str().unwrap()]).ok();
    let fault = rig.session().refused("navigate", json!({"url": trap.url}));
    assert!(fault.message.contains("0.0.1+old") && fault.suggestions[0].contains("tabwarden install"), "{fault:?}");
    assert!(trap.site.received().is_empty());
    extension::unpack(&rig.paths.extension_dir()).unwrap();
    let doctor = rig.cli(&["doctor"]);
    assert!(doctor.code == 1 && doctor.stdout.contains("runs extension 0.0.1+old"), "{doctor:?}");
}
