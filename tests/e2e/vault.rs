//! Agents use what the vault holds, and never see it.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tabwarden_shared::{Category, Code};

use crate::support::{Operator, Response, Rig, Setup, Site, eventually};
use crate::vault_commands::vault;

const PASSWORD: &str = "plum-Orbit-4471&x";
const SEED: &str = "JBSWY3DPEHPK3PXP";
const SIGN_IN: &str = r#"<form action="/welcome" method="post">
    <label>Email <input id="user" name="user"></label>
    <label>Password <input id="password" name="password" type="password"></label>
    <label>Code <input id="code" name="code" autocomplete="one-time-code"></label>
    <button id="enter">Sign in</button></form>"#;

fn from(selector: &str, name: &str) -> Value {
    json!({"selector": selector, "credential_ref": name})
}

/// Saves the login `shop`, and returns its sign-in page.
fn save_login(rig: &Rig, site: &Site) -> String {
    site.serve("sign-in", Response::page(SIGN_IN));
    let page = site.url_on("shop.test", "sign-in");
    vault(rig, &format!("add shop --site {page} --username ada --totp --passphrase --replace"), &[PASSWORD, SEED]).ok();
    page
}

fn sent(site: &Site, path: &str, field: &str) -> String {
    let body = eventually("the form was sent", || site.received_at(path).pop()).body;
    url::form_urlencoded::parse(body.as_bytes()).find(|(name, _)| name == field).unwrap().1.into_owned()
}

/// The browser's profile is left out: it holds what the site itself sent.
fn assert_in_no_file(folder: &Path, secrets: &[&str]) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !["profile", ".cache"].iter().any(|name| path.ends_with(name)) {
            assert_in_no_file(&path, secrets);
        } else if path.is_file() {
            let content = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
            assert!(!secrets.iter().any(|secret| content.contains(secret)), "a secret is in {}", path.display());
        }
    }
}

#[test]
fn an_agent_signs_in_and_the_secret_shows_nowhere() {
    let rig = Rig::headless();
    for site in Site::both() {
        // A careless site, which repeats the password wherever it can.
        site.handle("welcome", |_| {
            Response::page(&format!(
                "<h1>Welcome</h1><p id='echo'></p><a id='link'>Link</a><input id='copy' aria-label='Copy'><script>\
                 const said = {PASSWORD:?}; document.title = echo.textContent = copy.value = 'You typed ' + said;\
                 link.href = '/x?q=' + encodeURIComponent(said); link.title = btoa(said); console.log(said, '{SEED}');\
                 fetch(link.href); history.replaceState(null, '', link.href)</script>"
            ))
        });
        let mut session = rig.open(&save_login(&rig, &site));
        assert!(session.ok("list_credentials", json!({})).to_string().contains("\"shop\""));
        let started = jiff::Timestamp::now().as_second().unsigned_abs();
        for field in ["#user", "#password", "#code"] {
            session.ok("fill", from(field, "shop"));
        }
        let filled = jiff::Timestamp::now().as_second().unsigned_abs();
        let before = session.text();
        session.ok("network", json!({"cmd": "start"}));
        session.ok("click", json!({"selector": "#enter"}));
        assert_eq!([sent(&site, "welcome", "user"), sent(&site, "welcome", "password")], ["ada", PASSWORD]);
        let totp =
            totp_rs::Builder::new().with_secret(totp_rs::Secret::try_from_base32(SEED).unwrap()).build_noncompliant();
        let code = sent(&site, "welcome", "code");
        assert!((started..=filled).any(|time| totp.generate(time).to_string() == code) && !before.contains(&code));

        session.ok("wait", json!({"text": "Welcome"}));
        rig.cli(&["vault", "lock"]).ok();
        assert!(session.text().contains("You typed"));
        for (action, args) in [
            ("snapshot", json!({"urls": true})),
            ("read", json!({})),
            ("inspect", json!({"selector": "#link"})),
            ("inspect", json!({"selector": "#copy"})),
            ("list_tabs", json!({})),
            ("console", json!({})),
            ("network", json!({"cmd": "list"})),
            ("save_evidence", json!({"label": PASSWORD})),
            ("click", json!({"selector": "#echo", "intent": PASSWORD})),
        ] {
            session.ok(action, args);
        }
        // The start of the password, which its URL encoding shares; the start of its base64; the key.
        let secrets = ["plum-Orbit", "cGx1bS1PcmJpdC", SEED];
        for reply in session.heard.iter().map(Value::to_string) {
            assert!(!secrets.iter().any(|secret| reply.contains(secret)), "a secret is in {reply}");
        }
        assert_in_no_file(rig.home(), &secrets);
        vault(&rig, "unlock", &[]).ok();
    }
}

#[test]
fn a_login_goes_only_to_its_own_origin_and_field_while_unlocked() {
    let (rig, site) = (Rig::headless(), Site::start());
    let page = save_login(&rig, &site);
    let mut session = rig.session();
    for look_alike in ["sh0p.test", "www.shop.test", "shop.test.evil.test"] {
        session.ok("navigate", json!({"url": site.url_on(look_alike, "sign-in")}));
        assert_eq!(session.refused("fill", from("#password", "shop")).code, Code::CredentialNotBound);
    }
    site.serve("framing", Response::page(&format!("<iframe src='{}'></iframe>", site.url_on("evil.test", "sign-in"))));
    session.ok("navigate", json!({"url": site.url_on("shop.test", "framing")}));
    let framed = session.ref_of("Password");
    assert_eq!(session.refused("fill", from(&framed, "shop")).code, Code::CredentialNotBound);

    session.ok("navigate", json!({"url": page}));
    assert_eq!(session.refused("fill", from("#user", "shop:password")).code, Code::ElementUnsuitable);
    assert_eq!(session.refused("fill", from("#password", "other")).code, Code::CredentialNotFound);
    assert_eq!(
        session.refused("fill", json!({"selector": "#password", "value": "guess"})).code,
        Code::SensitiveValueRefused
    );

    rig.cli(&["vault", "lock"]).ok();
    assert_eq!(rig.status()["vault"], "locked");
    assert_eq!(session.refused("fill", from("#password", "other")).code, Code::VaultLocked);
    assert_eq!(session.refused("list_credentials", json!({})).code, Code::VaultLocked);
    vault(&rig, "unlock", &[]).ok();
    session.ok("fill", from("#password", "shop"));
}

#[test]
fn a_document_gets_scripts_or_vault_fills_never_both() {
    let rig = Rig::launched(Setup { config: "scripts.allow = ['shop.test']", ..Setup::default() });
    let site = Site::start();
    let page = save_login(&rig, &site);
    let peek = json!({"code": "[...password.value].join(' ')"});

    let mut filled = rig.open(&page);
    filled.ok("fill", from("#password", "shop"));
    filled.refused("evaluate", peek.clone());
    filled.refused("cdp", json!({"method": "Runtime.evaluate", "params": {"expression": peek["code"]}}));

    let mut scripted = rig.open(&page);
    scripted.ok("evaluate", peek.clone());
    scripted.refused("fill", from("#password", "shop"));
    assert_eq!(scripted.ok("evaluate", peek)["value"], "");
    scripted.ok("reload", json!({}));
    scripted.ok("fill", from("#password", "shop"));
}

#[test]
fn a_card_and_a_value_that_the_agent_knows_each_take_an_approval() {
    let ((rig, operator), site) = (Operator::with_rig(""), Site::start());
    vault(&rig, "add visa --card --passphrase", &["4242424242424242", "737"]).ok();
    let page = site.page(
        "<label>Card number <input id='card' autocomplete='cc-number'></label>\
         <label>Security code <input id='csc' autocomplete='cc-csc'></label>\
         <label>Emailed code <input id='code' autocomplete='one-time-code'></label>",
    );
    let mut session = rig.open(&page);
    let values = || operator.tab(&page).evaluate("[card.value, csc.value, code.value]");

    session.begin("fill", json!({"selector": "#code", "value": "550913"}));
    let prompt = operator.prompt();
    prompt.shows(&["Sensitive value", "550913"]);
    assert_eq!(values(), json!(["", "", ""]));
    prompt.answer("once");
    session.finish().unwrap();

    session.begin("fill", from("#card", "visa"));
    let prompt = operator.prompt();
    assert!(!prompt.shows(&["visa", "127.0.0.1"]).text().contains("42424242"));
    prompt.answer("once");
    session.finish().unwrap();

    session.begin("fill", from("#csc", "visa"));
    operator.prompt().answer("deny");
    let denial = session.finish().unwrap_err();
    assert_eq!((denial.code, denial.category), (Code::ConfirmationDenied, Some(Category::Payment)));
    assert_eq!(values(), json!(["4242424242424242", "", "550913"]));
    assert!(!session.text().contains("550913") && !session.has_heard("42424242"));
    assert_in_no_file(&rig.paths.state_dir(), &["42424242", "\"550913"]);
}
