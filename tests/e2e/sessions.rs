//! A session has its own tabs, in its own group, and no others.

use serde_json::{Value, json};
use tabwarden_shared::Code;

use crate::support::{DEBUGGING, Operator, Rig, Session, Setup, Site, eventually, until};

fn tabs_of(session: &mut Session) -> Vec<Value> {
    session.ok("list_tabs", json!({}))["tabs"].as_array().unwrap().clone()
}

#[test]
fn a_session_sees_only_its_own_tabs_and_keeps_them_in_a_titled_group() {
    let (rig, site) = (Rig::launched(Setup { browser_args: &[DEBUGGING], ..Setup::default() }), Site::start());
    let operator = Operator::at(&rig.paths.profile_dir());
    let (private, worker) = (site.page("The operator's own"), operator.tab("/worker.js"));
    operator.open(&private);
    let private_id = worker.evaluate("chrome.tabs.query({active: true})")[0]["id"].clone();
    let url = site.page(&format!("<a href={} target=_blank>More</a>", site.page("Opened")));
    let (mut first, mut second) = (rig.session_named("first"), rig.session_named("second"));
    let first_id = first.ok("navigate", json!({"url": url, "group_title": "Trip to 東京"}))["tabId"].clone();
    second.ok("navigate", json!({"url": site.page("<button>Other</button>")}));
    let link = first.ref_of("More");
    first.ok("click", json!({"selector": link}));
    until("the pop-up joined", || tabs_of(&mut first).len() == 2);
    assert_eq!(tabs_of(&mut second).len(), 1);

    for id in [&first_id, &private_id] {
        for action in ["snapshot", "screenshot", "reload", "close_tab", "find_tab"] {
            assert_eq!(second.refused(action, json!({"tabId": id})).code, Code::TabNotOwned, "{action}");
        }
        assert_eq!(second.refused("navigate", json!({"url": url, "tabId": id})).code, Code::TabNotOwned);
    }
    assert_eq!(second.refused("list_tabs", json!({"all": true})).code, Code::ConfirmationUnavailable);
    assert!(!second.has_heard(&private) && !second.has_heard(&url));

    let groups = "chrome.tabGroups.query({}).then(groups => Promise.all(groups.map(async group =>
        `${group.title}: ${(await chrome.tabs.query({groupId: group.id})).length}`))).then(all => all.sort())";
    until("each had its group", || worker.evaluate(groups) == json!(["Trip to 東京: 2", "agent:second: 1"]));
    assert_eq!(first.ok("close_session", json!({}))["closed"], 2);
    assert_eq!(worker.evaluate(groups), json!(["agent:second: 1"]));

    for url in [
        "file:///etc/hostname",
        "chrome://settings",
        "javascript:alert(1)",
        "data:text/html,a",
        "view-source:http://a.test",
    ] {
        assert_eq!(second.refused("navigate", json!({"url": url})).code, Code::ForbiddenScheme, "{url}");
    }

    // What an earlier run of the host left can be closed under the same name, and not driven.
    let id = tabs_of(&mut second)[0]["tabId"].clone();
    rig.cli(&["restart"]).ok();
    let mut again = rig.session_named("second");
    let left = eventually("the browser came back", || again.call("list_tabs", json!({})).ok());
    assert_eq!((&left["tabs"][0]["tabId"], &left["tabs"][0]["previous_session"]), (&id, &json!(true)));
    assert_eq!(again.refused("snapshot", json!({"tabId": id})).code, Code::TabNotOwned);
    assert_eq!(rig.session().refused("close_tab", json!({"tabId": id})).code, Code::TabNotOwned);
    again.ok("close_tab", json!({"tabId": id}));
    assert_eq!((worker.evaluate(groups), operator.targets(&private).len()), (json!([]), 1));
}

#[test]
fn without_a_browser_every_action_says_so() {
    let rig = Rig::idle(Setup::default());
    rig.cli(&["start"]).ok();
    let mut session = rig.session();
    for (action, args) in
        [("navigate", json!({"url": "http://a.test"})), ("snapshot", json!({})), ("list_tabs", json!({}))]
    {
        let fault = session.refused(action, args);
        assert!(fault.code == Code::BrowserNotConnected && fault.suggestions[0].contains("launch"), "{fault}");
    }
    assert_eq!(session.ok("close_session", json!({}))["closed"], 0);
}
