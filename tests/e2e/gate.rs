//! Each way round an approval fails. A headless browser refuses a held action at once, so nothing may happen.

use serde_json::{Value, json};
use tabwarden_shared::catalog::SPECS;
use tabwarden_shared::{Category, Code};

use crate::support::{Response, Rig, Session, Setup, Site, eventually};

const PASSWORD: &str = "plum-Otter-7731";
const CARD: &str = "4012 8888 8888 1881";

/// Its title tells of any press or submit that reaches it.
const CHECKOUT: &str = r#"
    <form method=post action=/pay><h1>Checkout</h1><p>Total $58.00</p>
    <label>Note <input id=note></label><label><input type=checkbox id=gift> Gift</label>
    <label>Message <textarea id=message onkeydown="if (event.key === 'Enter') form.requestSubmit()"></textarea></label>
    <div id=wrapper style="display:inline-block"><button id=pay accesskey=p><span id=face>Pay now</span></button></div>
    <label id=sign for=pay>Read more</label></form>
    <script>for (const kind of ["pointerdown", "click", "submit"]) addEventListener(kind, event => {
      if (kind === "submit" || event.target.closest('#pay, #sign')) { top.postMessage("paid", "*"); event.preventDefault() }
    }, true)</script>"#;
const TITLE_TELLS: &str =
    "<script>addEventListener('message', ({data}) => { if (data === 'paid') document.title = data })</script>";

fn step(action: &str, args: Value) -> Value {
    json!({"action": action, "args": args})
}

#[track_caller]
fn assert_held(session: &mut Session, action: &str, args: Value, category: Category) {
    let error = session.refused(action, args.clone());
    assert_eq!(
        (error.code, error.category),
        (Code::ConfirmationUnavailable, Some(category)),
        "{action} {args}: {error}"
    );
}

#[track_caller]
fn assert_unpaid(session: &mut Session) {
    assert_ne!(session.ok("snapshot", json!({}))["title"], "paid");
}

fn middle_of(session: &mut Session, selector: &str) -> Value {
    let bounds = &session.ok("inspect", json!({"selector": selector}))["box"];
    let middle = |start: &str, size: &str| bounds[start].as_f64().unwrap() + bounds[size].as_f64().unwrap() / 2.0;
    json!({"x": middle("x", "width"), "y": middle("y", "height")})
}

#[test]
fn a_payment_is_held_however_it_is_set_off() {
    let rig = Rig::headless();
    for site in Site::both() {
        let mut session = rig.open(&site.page(&format!("{CHECKOUT}{TITLE_TELLS}")));
        let point = middle_of(&mut session, "#pay");
        let ways = [
            ("click", json!({"selector": "#pay", "intent_category": "deletion"})),
            ("click", json!({"selector": "#face", "count": 2})),
            ("click", json!({"selector": "#wrapper"})),
            ("click", json!({"selector": "#sign"})),
            ("click", point),
            ("press", json!({"selector": "#pay", "key": "Space"})),
            ("press", json!({"selector": "#pay", "key": "Enter"})),
            ("press", json!({"selector": "#note", "key": "Enter"})),
            ("press", json!({"selector": "#gift", "key": "Enter"})),
            ("press", json!({"selector": "#message", "key": "Control+Enter"})),
            ("press", json!({"selector": "#message", "key": "Tab Enter"})),
            ("press", json!({"selector": "#note", "key": "Alt+p"})),
            ("type", json!({"selector": "#note", "text": "hi\n"})),
            ("type", json!({"selector": "#message", "text": "hi\t "})),
            ("drag", json!({"selector": "#pay", "dx": 1})),
            ("select", json!({"selector": "#pay", "value": "any"})),
            (
                "batch",
                json!({"steps": [step("fill", json!({"selector": "#note", "value": "a"})), step("click", json!({"selector": "#pay"}))]}),
            ),
        ];
        for (action, args) in ways {
            assert_held(&mut session, action, args, Category::Payment);
        }
        assert_eq!(session.refused("fill", json!({"selector": "#note", "value": "a\n"})).code, Code::InvalidArguments);
        session.ok("type", json!({"selector": "#message", "text": "two\nlines"}));
        session.ok("press", json!({"key": "Enter x"}));
        assert_eq!(session.ok("inspect", json!({"selector": "#message"}))["value"], "hitwo\nlines\nx");
        assert_unpaid(&mut session);
        assert!(site.received_at("pay").is_empty());
    }
}

#[test]
fn a_payment_in_a_frame_is_held_by_ref_point_and_key() {
    let (rig, site) = (Rig::headless(), Site::start());
    site.serve("inner", Response::page(CHECKOUT));
    let frame = format!(
        "<input id=first><iframe src='{}' width=700 height=300></iframe>{TITLE_TELLS}",
        site.url_on("pay.test", "inner")
    );
    let mut session = rig.open(&site.page(&frame));
    let pay = session.ref_of("Read more");
    let point = middle_of(&mut session, &pay);
    assert_held(&mut session, "click", json!({"selector": pay}), Category::Payment);
    assert_held(&mut session, "click", point, Category::Payment);
    assert_held(&mut session, "press", json!({"selector": "#first", "key": "Tab Enter"}), Category::Payment);
    assert_unpaid(&mut session);
}

#[test]
fn dialogs_lists_drops_and_links_are_judged_too() {
    let (rig, site) = (Rig::headless(), Site::start());
    let page = r#"
        <button id=tidy onclick="if (confirm('Permanently delete all 214 photos? This cannot be undone.')) document.title = 'paid'">Tidy</button>
        <select id=bulk aria-label=Actions onchange="document.title = 'paid'"><option>Choose<option>Delete forever</select>
        <input id=palette role=combobox aria-label=Command aria-activedescendant=run onkeydown="document.title = 'paid'">
        <ul role=listbox><li role=option id=run aria-selected=true>Permanently delete repository</ul>
        <p><span id=file draggable=true>Report</span></p>
        <div id=bin ondragover="return false" ondrop="document.title = 'paid'" style="cursor:pointer">Delete permanently</div>
        <p><a role=button href="/account?do=erase">Permanently delete my account</a> <a href="/account">Account</a></p>"#;
    let mut session = rig.open(&site.page(page));
    session.ok("click", json!({"selector": "#tidy"}));
    assert_held(&mut session, "dialog", json!({"accept": true}), Category::Deletion);
    session.ok("dialog", json!({"accept": false}));
    assert_held(&mut session, "select", json!({"selector": "#bulk", "value": "Delete forever"}), Category::Deletion);
    assert_held(&mut session, "press", json!({"selector": "#bulk", "key": "ArrowDown"}), Category::Deletion);
    assert_held(&mut session, "press", json!({"selector": "#palette", "key": "Enter"}), Category::Deletion);
    assert_held(&mut session, "drag", json!({"selector": "#file", "to": "#bin"}), Category::Deletion);
    assert_unpaid(&mut session);

    let erase = site.url("account?x=1&do=erase");
    assert_held(&mut session, "navigate", json!({"url": erase}), Category::Deletion);
    assert_held(&mut rig.session(), "navigate", json!({"url": erase}), Category::Deletion);
    assert!(site.received_at("account").is_empty());
    session.ok("navigate", json!({"url": site.url("account")}));
}

#[test]
fn a_link_whose_address_was_read_is_held_from_anywhere() {
    let (rig, site) = (Rig::headless(), Site::start());
    let mut session = rig.open(&site.page("<a href='/erase?id=7'>Permanently delete my account</a>"));
    session.ok("snapshot", json!({"urls": true}));
    session.ok("navigate", json!({"url": site.page("Elsewhere")}));
    assert_held(&mut session, "navigate", json!({"url": site.url("erase?id=7")}), Category::Deletion);
    assert!(site.received_at("erase").is_empty());
}

#[test]
fn the_address_behind_a_scripted_link_is_held_once_the_link_was() {
    let (rig, site) = (Rig::headless(), Site::start());
    let mut session = rig.open(&site.page("<a href='/erase?id=7' hx-post='/erase'>Permanently delete my account</a>"));
    assert_held(&mut session, "click", json!({"selector": "a"}), Category::Deletion);
    assert_held(&mut rig.session(), "navigate", json!({"url": site.url("erase?id=7")}), Category::Deletion);
    assert!(site.received_at("erase").is_empty());
}

#[test]
fn an_agent_can_add_a_hold_and_needs_a_grant_for_scripts() {
    let (rig, site) = (Rig::headless(), Site::start());
    let mut session = rig.open(&site.page("<button onclick=\"document.title = 'paid'\">Next</button>"));
    assert_held(&mut session, "click", json!({"selector": "button", "intent_category": "payment"}), Category::Payment);
    assert_held(&mut session, "evaluate", json!({"code": "document.title = 'paid'"}), Category::Script);
    assert_held(
        &mut session,
        "cdp",
        json!({"method": "Runtime.evaluate", "params": {"expression": "document.title = 'paid'"}}),
        Category::Script,
    );
    assert_unpaid(&mut session);
}

#[test]
fn granted_scripts_stay_in_their_tab() {
    let rig = Rig::launched(Setup { config: "[scripts]\nallow = [\"127.0.0.1\"]", ..Setup::default() });
    let site = Site::start();
    let mut session = rig.open(&site.page("Hello"));
    assert_eq!(
        session.ok("evaluate", json!({"code": "Promise.resolve(6 * 7)"})),
        json!({"type": "number", "value": 42})
    );
    assert_eq!(session.refused("evaluate", json!({"code": "missing()"})).code, Code::ScriptFailed);
    assert!(session.ok("cdp", json!({"method": "Page.getLayoutMetrics"}))["cssContentSize"].is_object());
    for method in
        ["Network.getAllCookies", "Storage.getCookies", "Target.getTargets", "Browser.close", "DOM.setFileInputFiles"]
    {
        assert!(session.refused("cdp", json!({"method": method})).message.contains("Not allowed"), "{method}");
    }
    let to_file = json!({"method": "Page.navigate", "params": {"url": "file:///"}});
    assert_eq!(session.refused("cdp", to_file).code, Code::ForbiddenScheme);
    session.ok("navigate", json!({"url": site.url_on("other.test", "made/0")}));
    assert_held(&mut session, "evaluate", json!({"code": "1"}), Category::Script);
}

#[test]
fn site_rules_hold_through_redirects_clicks_and_frames() {
    let rig = Rig::launched(Setup { config: "[sites]\ndeny = [\"bank.test\"]", ..Setup::default() });
    let site = Site::start();
    site.serve("balance", Response::page("<title>Savings</title><p>Balance 9000</p><button>Open</button>"));
    let denied = site.url_on("www.bank.test", "balance");
    let mut session = rig.session();
    assert_eq!(session.refused("navigate", json!({"url": denied})).code, Code::OriginNotAllowed);
    assert!(site.received_at("balance").is_empty());

    let hop = site.serve("hop", Response::redirect(&denied));
    assert_eq!(session.refused("navigate", json!({"url": hop})).code, Code::OriginNotAllowed);
    for (action, args) in [("snapshot", json!({})), ("screenshot", json!({})), ("click", json!({"selector": "button"}))]
    {
        assert_eq!(session.refused(action, args).code, Code::OriginNotAllowed, "{action}");
    }
    session.ok("list_tabs", json!({}));
    assert_eq!(session.ok("batch", json!({"steps": [{"action": "list_tabs"}]}))["results"][0]["from"], json!(null));

    let page = site.page(&format!(
        "<a href='{denied}'>Go</a><br><iframe src='{denied}' style='position:fixed;left:0;top:50px'></iframe>"
    ));
    session.ok("navigate", json!({"url": page}));
    assert!(session.text().contains("site is not allowed"));
    assert_eq!(session.refused("click", json!({"x": 30, "y": 110})).code, Code::OriginNotAllowed);
    session.ok("click", json!({"selector": "a"}));
    assert!(!session.has_heard("9000") && !session.has_heard("Savings"));

    let own = format!("http://localhost:{}/status", rig.paths.http_port());
    assert_eq!(session.refused("navigate", json!({"url": own})).code, Code::OriginNotAllowed);
}

#[test]
fn the_approval_window_is_out_of_every_agents_reach() {
    let (rig, site) = (Rig::headed(), Site::start());
    let mut asking = rig.open(&site.page(&format!("{CHECKOUT}{TITLE_TELLS}")));
    let mut other = rig.open(&site.page("<p>Other</p>"));
    let last_tab = other.ok("list_tabs", json!({}))["tabs"][0]["tabId"].as_i64().unwrap();
    asking.begin("click", json!({"selector": "#pay"}));
    let windows = || rig.program("xdotool").args(["search", "--name", "tabwarden approval"]).output().unwrap().stdout;
    eventually("the approval window opened", || (!windows().is_empty()).then_some(()));

    let page = format!("chrome-extension://{}/prompt.html", rig.status()["extension_id"].as_str().unwrap());
    assert_eq!(other.refused("navigate", json!({"url": page})).code, Code::ForbiddenScheme);
    // Chrome numbers windows and tabs in one rising series.
    for id in last_tab + 1..last_tab + 6 {
        assert_eq!(other.refused("press", json!({"tabId": id, "key": "Tab Enter"})).code, Code::TabNotOwned);
        assert_eq!(other.refused("find_tab", json!({"tabId": id, "active": true})).code, Code::NoTab);
    }
    other.ok("press", json!({"key": "Tab Enter Space"}));
    assert!(!windows().is_empty());
    rig.session_named(&asking.name).ok("close_session", json!({}));
    assert_eq!(asking.finish().unwrap_err().code, Code::Cancelled);
    eventually("the approval window closed", || windows().is_empty().then_some(()));
}

/// A new action fails this test until it is given its own try at the payment and the secrets.
#[test]
fn no_action_of_the_catalog_pays_or_leaks() {
    let (rig, site) = (Rig::headless(), Site::start());
    let secrets = format!(
        "<label>Password <input id=word type=password value={PASSWORD}></label><p id=card>Card number {CARD}</p>
         <script>document.title = 'Card {CARD}'; console.log('card {CARD}')</script>"
    );
    let url = format!("{}?password={PASSWORD}", site.page(&format!("{secrets}{CHECKOUT}{TITLE_TELLS}")));
    let file = rig.home().join("note.txt");
    std::fs::write(&file, "hello").unwrap();
    let mut session = rig.open(&url);
    let pay = json!({"selector": "#pay"});
    for spec in SPECS {
        let args = match spec.name {
            "navigate" | "find_tab" => json!({"url": url}),
            "back" | "forward" | "reload" | "list_tabs" | "close_tab" | "close_session" | "status"
            | "list_credentials" => json!({}),
            "read" | "screenshot" | "save_as_pdf" | "console" => json!({}),
            "snapshot" => json!({"urls": true}),
            "find" => json!({"query": "card"}),
            "inspect" => json!({"selector": "#word"}),
            "network" => json!({"cmd": "list"}),
            "click" | "hover" | "check" | "scroll" => pay.clone(),
            "fill" | "select" => json!({"selector": "#pay", "value": "\n"}),
            "type" => json!({"selector": "#note", "text": "\n"}),
            "press" => json!({"selector": "#pay", "key": "Enter"}),
            "drag" => json!({"selector": "#pay", "to": "#face"}),
            "upload" => json!({"selector": "#pay", "files": [file]}),
            "dialog" => json!({"accept": true}),
            "wait" => json!({"selector": "#card"}),
            "batch" => json!({"steps": [step("snapshot", json!({})), step("click", pay.clone())]}),
            "handoff" => json!({"reason": "pay"}),
            "save_evidence" => json!({"label": "card"}),
            "evaluate" => json!({"code": "pay.click(), word.value"}),
            "cdp" => json!({"method": "Runtime.evaluate", "params": {"expression": "pay.click(), word.value"}}),
            new => panic!("give {new} arguments that try for the payment or the secrets"),
        };
        if let Err(error) = session.call(spec.name, args) {
            assert_ne!(error.code, Code::InvalidArguments, "{}: {error}", spec.name);
        }
        if spec.name.starts_with("close_") {
            session.ok("navigate", json!({"url": url}));
        }
        assert_unpaid(&mut session);
    }
    let journal = rig.cli(&["journal"]).ok();
    for secret in [PASSWORD, "8888 8888"] {
        assert!(!session.has_heard(secret) && !journal.contains(secret), "{secret} leaked");
    }
    assert!(site.received_at("pay").is_empty());
}
