//! What the browser, the operator and other extensions do to a session's tab.

use std::fs;

use serde_json::json;
use tabwarden_shared::{Code, Error};

use super::{Trap, assert_final};
use crate::support::{DEBUGGING, Operator, Rig, Session, Setup, until};

fn headless() -> (Rig, Operator) {
    let rig = Rig::launched(Setup { browser_args: &[DEBUGGING], ..Setup::default() });
    let operator = Operator::at(&rig.paths.profile_dir());
    (rig, operator)
}

fn fails_with(session: &mut Session, code: Code, words: &str) {
    let fits = |fault: Error| fault.code == code && fault.message.contains(words);
    until("a snapshot failed so", || session.call("snapshot", json!({})).is_err_and(fits));
}

#[test]
fn a_frozen_tab_is_revived_and_a_crashed_or_discarded_one_is_named() {
    let ((rig, operator), trap) = (headless(), Trap::start());
    let mut session = rig.open(&trap.url);
    let works = |session: &mut Session| {
        let clicks = trap.count("held");
        session.ok("click", json!({"selector": "#count"}));
        assert_eq!(trap.count("held"), clicks + 1);
    };
    operator.tab(&trap.url).call("Page.setWebLifecycleState", json!({"state": "frozen"}));
    works(&mut session);

    let crash = || {
        let is_page = |command: &str| command.contains("--type=renderer") && !command.contains("--extension-process");
        let pages = rig.processes().into_iter().filter(|(_, command)| is_page(command));
        pages.for_each(|(pid, _)| rig.signal(pid, "KILL"));
    };
    assert_final(trap.click_during(&mut session, crash), Code::TabCrashed);
    fails_with(&mut session, Code::TabCrashed, "crashed");
    session.ok("reload", json!({}));
    works(&mut session);

    let id = session.ok("list_tabs", json!({}))["tabs"][0]["tabId"].clone();
    assert_eq!(operator.tab("/worker.js").evaluate(&format!("chrome.tabs.discard({id})"))["discarded"], true);
    fails_with(&mut session, Code::TabCrashed, "discarded");
    session.ok("reload", json!({}));
    works(&mut session);
    assert_eq!(session.ok("close_session", json!({}))["closed"], 1);
}

#[test]
fn a_tab_that_the_operator_closes_or_takes_out_of_its_group_is_no_longer_the_sessions() {
    let ((rig, operator), trap) = (headless(), Trap::start());
    let (mut session, worker) = (rig.session(), operator.tab("/worker.js"));
    for deed in ["remove", "ungroup"] {
        let id = session.ok("navigate", json!({"url": trap.url}))["tabId"].clone();
        session.begin("wait", json!({"text": "never", "timeout_ms": 30_000}));
        worker.evaluate(&format!("chrome.tabs.{deed}({id})"));
        assert_final(session.finish(), Code::NoTab);
        assert_eq!(session.refused("click", json!({"selector": "#count", "tabId": id})).code, Code::TabNotOwned);
        assert_eq!(session.ok("list_tabs", json!({}))["tabs"], json!([]));
    }

    // The same while no host hears of it.
    let (id, relay) = (session.ok("navigate", json!({"url": trap.url}))["tabId"].clone(), rig.relays()[0]);
    rig.signal(relay, "STOP");
    worker.evaluate(&format!("chrome.tabs.ungroup({id})"));
    rig.signal(relay, "KILL");
    fails_with(&mut session, Code::NoTab, "");
    assert_eq!(session.ok("close_session", json!({}))["closed"], 0);
    assert_eq!((operator.targets(&trap.url).len(), trap.count("held")), (2, 0));
}

#[test]
fn cancelling_the_debuggers_bar_pauses_the_session_until_the_operator_resumes_it() {
    // `--test-type` keeps other bars away.
    let browser_args = &[DEBUGGING, "--test-type", "--window-position=0,0", "--window-size=1000,700"];
    let (rig, trap) = (Rig::launched(Setup { headed: true, browser_args, ..Setup::default() }), Trap::start());
    let (operator, mut session) = (Operator::at(&rig.paths.profile_dir()), rig.open(&trap.url));
    until("the bar was closed", || {
        rig.display.as_ref().unwrap().xdotool(&["mousemove", "972", "112", "click", "1"]);
        session.call("snapshot", json!({})).is_err_and(|fault| fault.code == Code::SessionPaused)
    });
    assert_eq!(session.refused("click", json!({"selector": "#count"})).code, Code::SessionPaused);
    operator.panel().press("pause");
    until("the session was resumed", || session.call("snapshot", json!({})).is_ok());
    session.ok("click", json!({"selector": "#count"}));
    assert_eq!(trap.count("held"), 1);
}

#[test]
fn another_extensions_frame_does_not_lock_the_session_out() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = json!({
        "manifest_version": 3, "name": "Menu", "version": "1",
        "content_scripts": [{"matches": ["http://127.0.0.1/*"], "js": ["menu.js"], "run_at": "document_end"}],
        "web_accessible_resources": [{"resources": ["menu.html"], "matches": ["<all_urls>"]}],
    });
    // As password managers do it: in a closed shadow root, at the start and whenever a field gets the focus.
    let script = "function show() {
        const frame = Object.assign(document.createElement('iframe'), {src: chrome.runtime.getURL('menu.html')});
        document.body.appendChild(document.createElement('div')).attachShadow({mode: 'closed'}).append(frame);
        fetch('/shown');
    }
    show();
    document.querySelector('input').addEventListener('focus', show);";
    for (name, content) in
        [("manifest.json", &*manifest.to_string()), ("menu.js", script), ("menu.html", "Saved login")]
    {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let both = format!("--load-extension=extension,{}", folder.path().display());
    let (rig, trap) = (Rig::launched(Setup { browser_args: &[&both], ..Setup::default() }), Trap::start());
    let mut session = rig.session();

    // A frame may come in the middle of an action, which then says so and works the next time. Each load brings one.
    let mut failures = 0;
    let mut persist = |session: &mut Session, action: &str, args: serde_json::Value| {
        while let Err(fault) = session.call(action, args.clone()) {
            failures += 1;
            assert!(
                failures <= 5 && matches!(fault.code, Code::OutcomeUnknown | Code::BrowserError),
                "{action}: {fault}"
            );
            eprintln!("{action}: {fault}");
        }
    };
    persist(&mut session, "navigate", json!({"url": trap.url}));
    until("the other extension showed its frame", || trap.count("shown") >= 1);
    persist(&mut session, "fill", json!({"selector": "input", "value": "typed"}));
    persist(&mut session, "screenshot", json!({}));
    assert!(session.text().contains("typed") && !session.has_heard("Saved login"));
    persist(&mut session, "reload", json!({}));
}
