//! The approval window and the panel, on a real screen.

use serde_json::{Value, json};
use tabwarden_shared::{Category, Code};

use crate::support::{Operator, Response, Rig, Session, Site, eventually, until};

const CHECKOUT: &str = r#"<h1>Checkout</h1><form onsubmit="fetch('/paid'); return false">
    <p>Total: <b id="total">$49.90</b></p><button id="pay">Pay now</button></form>"#;

fn pay() -> Value {
    json!({"selector": "#pay", "intent": "Buy the <b>kettle</b>"})
}

#[track_caller]
fn failure(session: &mut Session) -> Code {
    session.finish().expect_err("the action was refused").code
}

/// The X window of the open prompt.
fn frame(rig: &Rig) -> String {
    let search =
        || rig.display.as_ref().unwrap().xdotool(&["search", "--onlyvisible", "--name", "^tabwarden approval$"]);
    eventually("the window was on the screen", || search().lines().next().map(str::to_owned))
}

#[test]
fn a_payment_waits_for_a_real_click_on_approve() {
    let ((rig, operator), site) = (Operator::with_rig(""), Site::start());
    let mut session = rig.open(&site.page(CHECKOUT));
    let panel = operator.panel();
    let badge = || panel.evaluate("chrome.action.getBadgeText({})");
    let idle = badge();

    session.begin("click", pay());
    let prompt = operator.prompt();
    prompt.shows(&["Approve this payment?", &format!("127.0.0.1:{}", site.port), "Pay now", "$49.90", &session.name]);
    prompt.shows(&["Buy the <b>kettle</b>"]);
    until("the picture loaded", || prompt.evaluate("document.images[0].naturalWidth > 0") == true);
    assert_eq!(prompt.evaluate("document.activeElement.id"), "deny");
    until("the badge called for attention", || badge() != idle);
    panel.shows(&["Waiting for you"]);

    let (x, y) = prompt.button("once");
    prompt.evaluate("document.querySelector('#once').click()");
    assert!(prompt.text().contains(" left") && site.received_at("paid").is_empty(), "a script's click counted");

    let (display, frame) = (rig.display.as_ref().unwrap(), frame(&rig));
    display.xdotool(&["windowraise", &frame, "windowfocus", "--sync", &frame]);
    until("the window had the focus", || prompt.evaluate("document.hasFocus()") == true);
    prompt.button("once");
    let [left, top]: [f64; 2] = serde_json::from_value(prompt.evaluate(
        "(edge => [screenX + edge, screenY + outerHeight - innerHeight - edge])((outerWidth - innerWidth) / 2)",
    ))
    .unwrap();
    display.xdotool(&["mousemove", &format!("{:.0}", left + x), &format!("{:.0}", top + y), "click", "1"]);
    session.finish().unwrap();
    prompt.closes();
    until("the shop was paid", || site.received_at("paid").len() == 1);
    until("the badge went back", || badge() == idle);
    let journal = rig.cli(&["journal", "--held"]).ok();
    assert!(journal.contains("picture: ") && journal.contains("Buy the <b>kettle</b>"), "{journal}");
    rig.cli(&["journal", "verify"]).ok();

    // An approval is spent, and Enter lands on Deny.
    session.begin("click", pay());
    operator.prompt().button("once");
    display.xdotool(&["windowfocus", "--sync", &self::frame(&rig), "key", "Return"]);
    assert_eq!((failure(&mut session), site.received_at("paid").len()), (Code::ConfirmationDenied, 1));
}

#[test]
fn a_denial_holds_under_a_new_name_until_it_is_lifted() {
    let ((rig, operator), site) = (Operator::with_rig(""), Site::start());
    let checkout = site.page(CHECKOUT);
    let mut first = rig.open(&checkout);
    first.begin("click", pay());
    operator.prompt().answer("deny");
    let denial = first.finish().unwrap_err();
    assert_eq!((denial.code, denial.category), (Code::ConfirmationDenied, Some(Category::Payment)));

    let mut second = rig.open(&checkout);
    assert_eq!(second.refused("click", pay()).code, Code::ConfirmationDenied);
    assert!(operator.prompts().is_empty());

    let panel = operator.panel();
    let lift = || {
        panel.shows(&["Payment: refused"]).press("revoke");
        until("the refusal was lifted", || !panel.text().contains("Payment: refused"));
    };
    lift();
    second.begin("click", pay());
    let prompt = operator.prompt();
    prompt.call("Input.dispatchKeyEvent", json!({"type": "keyDown", "key": "Escape"}));
    assert_eq!(failure(&mut second), Code::ConfirmationDenied);
    prompt.closes();

    lift();
    second.begin("click", pay());
    operator.prompt().close();
    assert_eq!(failure(&mut second), Code::ConfirmationDenied);
    assert!(site.received_at("paid").is_empty());
}

#[test]
fn an_unanswered_prompt_expires() {
    let ((rig, operator), site) = (Operator::with_rig("limits.approval_timeout_s = 1"), Site::start());
    let mut session = rig.open(&site.page(CHECKOUT));
    assert_eq!(session.refused("click", pay()).code, Code::ConfirmationExpired);
    until("the window closed", || operator.prompts().is_empty());
    operator.panel().shows(&["Payment: refused"]);
    assert!(site.received_at("paid").is_empty());
}

#[test]
fn approve_is_dead_at_first_and_counts_only_for_the_amount_shown() {
    let ((rig, operator), site) = (Operator::with_rig(""), Site::start());
    let checkout = site.page(CHECKOUT);
    let mut session = rig.open(&checkout);
    session.begin("click", pay());
    let prompt = operator.prompt();

    // With the page's timers held back, its first moment lasts for as long as the test needs.
    let (x, y) = prompt.button("once");
    let hold = "window.held = new Map(); window.clearTimeout = id => held.delete(id); let next = 1e6; \
                window.setTimeout = call => (held.set(++next, call), next)";
    prompt.call("Page.enable", json!({}));
    prompt.call("Page.addScriptToEvaluateOnNewDocument", json!({"source": hold}));
    prompt.call("Page.reload", json!({}));
    until("the question was shown anew", || prompt.evaluate("held.size > 0") == true);
    prompt.click_at(x, y);
    assert_eq!(prompt.evaluate("[once.disabled, clock.innerText.endsWith('left')]"), json!([true, true]));
    prompt.evaluate("[...held.values()].forEach(call => call())");

    operator.tab(&checkout).evaluate("total.textContent = '$4,990.00'");
    prompt.answer("once");
    assert_eq!(failure(&mut session), Code::ElementStale);
    assert!(site.received_at("paid").is_empty());
}

#[test]
fn the_agent_is_blind_during_a_handoff() {
    let ((rig, operator), site) = (Operator::with_rig(""), Site::start());
    let page = site.page("<p id='step'>Prove that you are human</p>");
    let mut session = rig.open(&page);
    for records in ["console", "network"] {
        session.ok(records, json!({"cmd": "start"}));
    }
    session.begin("handoff", json!({"reason": "Solve the puzzle"}));
    let prompt = operator.prompt();
    prompt.shows(&["The agent needs your help", "Solve the puzzle", "Done"]);

    let mut meanwhile = rig.session_named(&session.name);
    for action in ["snapshot", "read", "screenshot", "console", "list_tabs"] {
        assert_eq!(meanwhile.refused(action, json!({})).code, Code::SessionPaused, "{action}");
    }
    let step =
        "console.log('private-step'); step.textContent = 'private-step'; fetch('/private-step').then(() => true)";
    assert_eq!(operator.tab(&page).evaluate(step), true);
    operator.tab(&page).evaluate("step.textContent = 'Welcome'");
    prompt.answer("once");
    session.finish().unwrap();

    assert!(session.text().contains("Welcome"));
    operator.tab(&page).evaluate("console.log('afterwards'); fetch('/afterwards').then(() => true)");
    for records in ["console", "network"] {
        until("recording went on", || session.ok(records, json!({"cmd": "list"})).to_string().contains("afterwards"));
    }
    assert!(!session.has_heard("private-step"));

    session.begin("handoff", json!({"reason": "Once more"}));
    operator.prompt().answer("deny");
    assert_eq!(failure(&mut session), Code::ConfirmationDenied);
}

#[test]
fn the_panel_pauses_takes_over_and_ends_a_session() {
    let ((rig, operator), site) = (Operator::with_rig(""), Site::start());
    let panel = operator.panel();
    panel.shows(&["No agent is working"]);
    let page = site.page("<button id='more'>More</button>");
    let mut session = rig.open(&page);
    session.ok("click", json!({"selector": "#more"}));
    panel.shows(&[&session.name, "Active", "Page", "More"]);

    panel.press("pause");
    panel.shows(&["Paused"]);
    assert_eq!(session.refused("snapshot", json!({})).code, Code::SessionPaused);
    assert_eq!(session.refused("close_session", json!({})).code, Code::SessionPaused);
    assert_eq!(rig.session().refused("list_tabs", json!({})).code, Code::SessionPaused);
    panel.press("pause");
    panel.shows(&["Active"]);
    session.text();

    panel.press("take-over");
    until("its tab came forward", || {
        panel.evaluate("chrome.tabs.query({active: true}).then(([tab]) => tab.url)") == page
    });
    assert_eq!(session.refused("snapshot", json!({})).code, Code::SessionPaused);

    panel.call("Page.bringToFront", json!({}));
    panel.press("end");
    panel.shows(&["No agent is working"]);
    session.refused("snapshot", json!({}));
}

#[test]
fn loading_an_approved_payment_again_is_held_however_it_was_sent() {
    let (rig, operator) = Operator::with_rig("");
    let approve = |session: &mut Session, action, args| {
        session.begin(action, args);
        operator.prompt().answer("once");
        session.finish().unwrap();
    };
    for site in Site::both() {
        let is_held = |mut session: Session, action| {
            let sent = site.received_at("paid").len();
            session.begin(action, json!({}));
            let prompt = operator.prompt();
            prompt.shows(&["Approve this payment?", "may repeat"]);
            assert_eq!(site.received_at("paid").len(), sent);
            drop(session);
            prompt.closes();
        };
        site.serve("paid", Response::page("Thank you"));
        site.serve("orders", Response::page("Your orders"));
        let shop = site.page(
            r#"<form action="/paid" method="post"></form><script>const send = () => document.forms[0].submit()</script>
            <button id="late" onclick="this.after('Processing'); fetch('/token').then(send)">Pay now</button>
            <button id="quiet">Buy now</button> <button id="ask" onclick="confirm('Pay $50 now?') && send()">Go on</button>
            <h2 id="idle">More</h2><a href="/orders">Your orders</a>"#,
        );
        let (release, released) = std::sync::mpsc::channel::<()>();
        let released = parking_lot::Mutex::new(released);
        site.handle("token", move |_| released.lock().recv().map_or(Response::page(""), |()| Response::page("token")));

        let mut late = rig.open(&shop);
        approve(&mut late, "click", json!({"selector": "#late"}));
        late.ok("click", json!({"selector": "#idle"}));
        late.ok("press", json!({"key": "Escape"}));
        late.ok("navigate", json!({"url": format!("{shop}#idle")}));
        release.send(()).unwrap();
        late.ok("wait", json!({"text": "Thank you"}));
        is_held(late, "reload");

        let mut asked = rig.open(&shop);
        asked.ok("click", json!({"selector": "#ask"}));
        approve(&mut asked, "dialog", json!({"accept": true}));
        asked.ok("wait", json!({"text": "Thank you"}));
        asked.ok("navigate", json!({"url": site.url("orders")}));
        asked.ok("reload", json!({}));
        is_held(asked, "back");

        // A page that the agent asked for is no result of the payment.
        let mut quiet = rig.open(&shop);
        approve(&mut quiet, "click", json!({"selector": "#quiet"}));
        quiet.ok("click", json!({"selector": "a"}));
        quiet.ok("reload", json!({}));
    }
}
