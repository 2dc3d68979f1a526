//! Many sessions and browsers at once, and one that is stuck among others.

use std::fs;
use std::process::{Child, Stdio};
use std::sync::Barrier;

use serde_json::json;
use tabwarden::lifecycle::browsers::System;
use tabwarden::lifecycle::{launch, process, supervise};
use tabwarden_shared::Code;

use crate::faults::Trap;
use crate::support::{Operator, Rig, Session, Site, until};

const SESSIONS: usize = 32;
const ECHO: &str = "<input aria-label=Word><button onclick=\"echo.append(`[${document.querySelector('input').value}]`)\">Add</button><p id=echo>";

/// Adds the session's name to its page twice, and finds that and nothing else there.
fn echoes(session: &mut Session) {
    let name = session.name.clone();
    session.ok("fill", json!({"selector": "input", "value": name}));
    session.ok("click", json!({"selector": "button"}));
    session.ok("click", json!({"selector": "button"}));
    let text = session.text();
    assert!(text.matches("test-").count() == 3 && text.matches(&name).count() == 3, "{name}: {text}");
    assert_eq!(session.ok("list_tabs", json!({}))["tabs"].as_array().unwrap().len(), 1);
}

#[test]
fn many_sessions_work_at_once_without_crosstalk() {
    let (rig, sites) = (Rig::headless(), Site::both());
    let urls = sites.each_ref().map(|site| site.page(ECHO));
    let sessions: Vec<_> = (0..SESSIONS).map(|nth| rig.open(&urls[nth % 2])).collect();
    assert_eq!(rig.status()["sessions"], SESSIONS);
    let together = &Barrier::new(SESSIONS);
    std::thread::scope(|scope| {
        for mut session in sessions {
            scope.spawn(move || {
                together.wait();
                echoes(&mut session);
                assert_eq!(session.ok("close_session", json!({}))["closed"], 1);
            });
        }
    });
    assert_eq!(rig.status()["sessions"], 0);
}

struct OtherProfile(Child);

impl OtherProfile {
    fn start(rig: &Rig) -> Self {
        let (profile, manifest) = (rig.home().join("other"), "NativeMessagingHosts/dev.tabwarden.host.json");
        fs::create_dir_all(profile.join("NativeMessagingHosts")).unwrap();
        fs::copy(rig.paths.profile_dir().join(manifest), profile.join(manifest)).unwrap();
        let mut command = rig.program(launch::default_program(&System::current().unwrap()).unwrap());
        command.args(["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]);
        command.args(["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND,EXCLUDE 127.0.0.1"]);
        command.args(["--user-data-dir=other", "--load-extension=extension"]);
        command.args(process::is_root().then_some("--no-sandbox")).arg("about:blank");
        Self(process::detach(&mut command).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for OtherProfile {
    fn drop(&mut self) {
        process::end_group(self.0.id(), supervise::PATIENCE);
        self.0.wait().ok();
    }
}

#[test]
fn two_profiles_work_at_once_and_a_session_stays_with_its_own() {
    let (rig, site) = (Rig::headless(), Site::start());
    let (url, other) = (site.page(ECHO), OtherProfile::start(&rig));
    until("both were connected", || rig.status()["browsers"][1].is_object());
    let names = [0, 1].map(|nth| rig.status()["browsers"][nth]["name"].clone());
    let mut sessions = [rig.session(), rig.session()];
    std::thread::scope(|scope| {
        for (session, name) in sessions.iter_mut().zip(&names) {
            let url = &url;
            scope.spawn(move || {
                session.ok("navigate", json!({"url": url, "browser": name}));
                echoes(session);
            });
        }
    });
    let [stays, loses] = &mut sessions;
    assert_eq!(stays.refused("navigate", json!({"url": url, "browser": names[1]})).code, Code::InvalidArguments);
    drop(other);
    until("it had left", || rig.status()["browsers"][1].is_null());
    assert_eq!(loses.refused("navigate", json!({"url": url})).code, Code::BrowserNotConnected);
    assert!(stays.text().contains("test-1"));
}

#[test]
fn an_endless_loop_a_deaf_reader_and_a_waiting_prompt_stall_only_their_own_sessions() {
    let ((rig, operator), trap) = (Operator::with_rig(""), Trap::start());
    let (mut spinner, mut payer) = (rig.open(&trap.url), rig.open(&trap.url));
    let mut deaf = rig.open(&trap.site.page(&"<p>Many words to fill the socket. ".repeat(1000)));
    let mut free = rig.open(&trap.site.page(ECHO));
    payer.begin("click", json!({"selector": "#pay"}));
    let prompt = operator.prompt();
    spinner.begin("click", json!({"selector": "#spin"}));
    until("the loop began", || trap.count("spinning") == 1);
    (0..20).for_each(|_| deaf.begin("snapshot", json!({})));

    echoes(&mut free);
    prompt.answer("once");
    payer.finish().unwrap();

    let fault = spinner.finish().unwrap_err();
    assert_eq!((fault.code, fault.retryable), (Code::PageUnresponsive, false), "{fault}");
    assert_eq!(spinner.refused("reload", json!({})).code, Code::PageUnresponsive);
    spinner.ok("close_tab", json!({}));
    spinner.ok("navigate", json!({"url": trap.url}));
    spinner.ok("click", json!({"selector": "#count"}));
    assert_eq!((trap.count("spinning"), trap.count("paid")), (1, 1));
}
