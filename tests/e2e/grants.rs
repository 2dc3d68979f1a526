//! What the operator can allow for longer than one click: scripts, uploads, sites and tabs.

use std::fs;
use std::process::Stdio;

use serde_json::json;
use tabwarden::lifecycle::{browsers::System, launch, process, supervise};
use tabwarden_shared::{Category, Code};

use crate::support::{DEBUGGING, Operator, Rig, Setup, Site, until};

#[test]
fn a_script_grant_is_for_one_session_and_can_be_revoked() {
    let ((rig, operator), site) = (Operator::with_rig(""), Site::start());
    let page = site.page("<p>Hello</p>");
    let mut session = rig.open(&page);
    session.begin("evaluate", json!({"code": "6 * 7"}));
    operator.prompt().shows(&["run scripts", "gets round every mask", "6 * 7"]).answer("session");
    assert_eq!(session.finish().unwrap()["value"], 42);
    assert_eq!(session.ok("evaluate", json!({"code": "1 + 1"}))["value"], 2);

    let panel = operator.panel();
    panel.shows(&["Scripts: allowed"]).press("revoke");
    until("the grant was gone", || !panel.text().contains("Scripts: allowed"));
    session.begin("evaluate", json!({"code": "1"}));
    operator.prompt().answer("session");
    session.finish().unwrap();

    let mut other = rig.open(&page);
    other.begin("evaluate", json!({"code": "fetch('/ran')"}));
    operator.prompt().answer("deny");
    assert_eq!(other.finish().unwrap_err().category, Some(Category::Script));
    assert!(site.received_at("ran").is_empty());
}

#[test]
fn an_upload_names_its_file_and_can_be_allowed_for_the_folder() {
    let ((rig, operator), site) = (Operator::with_rig(""), Site::start());
    let folders = tempfile::Builder::new().prefix("files").tempdir().unwrap();
    let upload = |name: &str| {
        let file = folders.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, "content").unwrap();
        json!({"selector": "input", "files": [file]})
    };
    let mut session = rig.open(&site.page("<input type='file' onchange='fetch(`/got/${this.files[0].name}`)'>"));
    session.begin("upload", upload("outbox/first.txt"));
    operator.prompt().shows(&["Send files", "outbox/first.txt", "127.0.0.1"]).answer("always");
    session.finish().unwrap();
    session.ok("upload", upload("outbox/second.txt"));
    until("the page had both", || {
        ["got/first.txt", "got/second.txt"].iter().all(|path| site.received_at(path).len() == 1)
    });

    session.begin("upload", upload("private/diary.txt"));
    operator.prompt().answer("deny");
    assert_eq!(session.finish().unwrap_err().category, Some(Category::Upload));
    assert!(site.received_at("got/diary.txt").is_empty());
}

#[test]
fn borrowing_a_tab_takes_an_approval() {
    let ((rig, operator), site) = (Operator::with_rig(""), Site::start());
    let page = site.page("<h1>My own reading</h1>");
    let own = operator.open(&page);
    let mut session = rig.session();
    session.begin("find_tab", json!({"active": true}));
    operator.prompt().shows(&["your own tabs", "127.0.0.1"]).answer("once");
    session.finish().unwrap();
    assert!(session.text().contains("My own reading"));
    session.ok("close_session", json!({}));
    own.shows(&["My own reading"]);

    let mut other = rig.session();
    other.begin("list_tabs", json!({"all": true}));
    operator.prompt().answer("deny");
    assert_eq!(other.finish().unwrap_err().category, Some(Category::OperatorTabs));
    assert!(!other.has_heard(&page));
}

/// A browser that the operator started, rather than `launch`.
struct OwnBrowser(std::process::Child);

impl Drop for OwnBrowser {
    fn drop(&mut self) {
        process::end_group(self.0.id(), supervise::PATIENCE);
        self.0.wait().ok();
    }
}

#[test]
fn a_site_with_cookies_in_the_operator_s_own_profile_asks_first() {
    let (rig, site) = (Rig::idle(Setup { headed: true, ..Setup::default() }), Site::start());
    let profile = rig.home().join(".config/chromium");
    fs::create_dir_all(&profile).unwrap();
    rig.cli(&["install"]).ok();
    rig.cli(&["start"]).ok();
    let mut browser = rig.program(launch::default_program(&System::current().unwrap()).unwrap());
    browser.arg(format!("--user-data-dir={}", profile.display()));
    browser.arg(format!("--load-extension={}", rig.paths.extension_dir().display()));
    browser.args([DEBUGGING, "--no-first-run", "--disable-gpu", crate::support::RESOLVER_RULES, "about:blank"]);
    browser.args(process::is_root().then_some("--no-sandbox")).stdout(Stdio::null()).stderr(Stdio::null());
    let _browser = OwnBrowser(process::detach(&mut browser).spawn().unwrap());
    let operator = Operator::at(&profile);
    let connected = || until("the browser connected", || rig.status()["browsers"][0].is_object());
    connected();

    site.serve("home", crate::support::Response::page("<h1>Your account</h1>"));
    let [mail, bank, news] = ["mail.test", "bank.test", "news.test"].map(|host| site.url_on(host, "home"));
    for signed_in in [&mail, &bank] {
        operator.open(signed_in).evaluate("document.cookie = 'sid=1'");
    }
    let mut session = rig.open(&news);
    session.begin("navigate", json!({"url": mail}));
    operator.prompt().shows(&["You may be signed in", "mail.test"]).answer("always");
    session.finish().unwrap();

    let visits = site.received_at("home").len();
    session.begin("navigate", json!({"url": bank}));
    operator.prompt().answer("never");
    assert_eq!(session.finish().unwrap_err().category, Some(Category::SignedInSite));

    rig.cli(&["restart"]).ok();
    connected();
    assert_eq!(rig.session().refused("navigate", json!({"url": bank})).code, Code::ConfirmationDenied);
    assert_eq!(site.received_at("home").len(), visits);
    assert!(rig.open(&mail).text().contains("Your account"));
}
