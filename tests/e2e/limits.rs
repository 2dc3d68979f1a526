//! Past each limit in docs/limits.md comes a refusal that names it, and the session goes on.

use serde_json::{Value, json};
use tabwarden_shared::Code;
use tabwarden_shared::page::{MAX_DEPTH, MAX_NODES};

use crate::support::{PATIENCE, Response, Rig, Session, Setup, Site, eventually};

#[track_caller]
fn is_past(session: &mut Session, action: &str, args: Value, limit: impl ToString) {
    let fault = session.refused(action, args);
    assert!(fault.code == Code::LimitReached && fault.message.contains(&limit.to_string()), "{fault}");
}

#[test]
fn requests_past_a_limit_are_refused_before_anything_is_done() {
    let rig = Rig::launched(Setup { config: "[limits]\ntabs_per_session = 1\n", ..Setup::default() });
    let site = Site::start();
    let url = site.page("<input aria-label=Note><div style='height: 20000px'></div>");
    let mut session = rig.open(&url);
    let steps = |count| json!({"steps": vec![json!({"action": "list_credentials"}); count]});
    assert_eq!(session.ok("batch", steps(200))["completed"], 200);
    is_past(&mut session, "batch", steps(201), 200);
    is_past(&mut session, "type", json!({"selector": "input", "text": "x".repeat(5001)}), 5000);
    is_past(&mut session, "click", json!({"selector": "a".repeat(10_001)}), 10_000);
    is_past(&mut session, "screenshot", json!({"full_page": true}), 16_384);
    is_past(&mut session, "navigate", json!({"url": url, "newTab": true}), "tabs_per_session");
    assert!(!session.text().contains("xx"));

    session.ok("console", json!({"cmd": "start"}));
    let noisy = "<script>for (let i = 0; i < 1010; i++) console.log(i < 1009 ? i : 'word '.repeat(20000))</script>";
    session.ok("navigate", json!({"url": site.page(noisy)}));
    let log = eventually("all were heard", || {
        Some(session.ok("console", json!({}))).filter(|log| log["dropped"].as_u64() >= Some(10))
    });
    assert!(log["count"] == 1000 && log.to_string().len() < 200_000);
}

#[test]
fn a_page_past_a_limit_is_refused_or_says_what_is_left_out() {
    let (rig, sites) = (Rig::headless(), Site::both());
    let mut session = rig.session();
    let nested = |depth: u16| {
        format!(
            "<script>let at = document.body; for (let i = 0; i < {depth}; i++) at = at.appendChild(document.createElement('div'));
             at.innerHTML = '<button>Deepest</button>'</script>"
        )
    };
    for site in &sites {
        session.ok("navigate", json!({"url": site.page(&nested(MAX_DEPTH - 10))}));
        let button = session.ref_of("Deepest");
        session.ok("click", json!({"selector": button}));
        session.ok("read", json!({}));
        session.ok("navigate", json!({"url": site.page(&nested(MAX_DEPTH + 1))}));
        is_past(&mut session, "snapshot", json!({}), MAX_DEPTH);
    }

    let site = &sites[0];
    let inner = site.handle("nest", |request| {
        let level = request.query.len();
        Response::page(&format!(
            "Level {level}. {}",
            if level < 9 { format!("<iframe src=nest?{}x></iframe>", request.query) } else { String::new() }
        ))
    });
    session.ok("navigate", json!({"url": inner}));
    let text = session.text();
    assert!(
        text.contains("Level 7.") && !text.contains("Level 8.") && text.contains("‹this frame cannot be read›"),
        "{text}"
    );

    // Hidden, so that the browser itself need not lay it out.
    let many = format!(
        "<script>const all = document.createElement('p'); all.hidden = true;
         all.innerHTML = '<br>'.repeat({MAX_NODES});
         document.body.append(all)</script>"
    );
    session.ok("navigate", json!({"url": site.page(&many)}));
    is_past(&mut session, "snapshot", json!({}), MAX_NODES);
}

#[test]
fn a_fill_of_ten_megabytes_arrives_intact() {
    let (rig, site) = (Rig::headless(), Site::start());
    let page =
        "<textarea wrap=off spellcheck=false oninput=\"fetch('/got', {method: 'POST', body: this.value})\"></textarea>";
    let (session, mut wire) = (rig.open(&site.page(page)), rig.wire());
    // Chrome itself works on that much text for seconds.
    wire.stream().set_read_timeout(Some(PATIENCE * 5)).unwrap();
    let words = "Plain words, a \"quote\", a back\\slash and a comma. ".repeat(400);
    let value: String = (0..500).map(|nth| format!("{nth} {words}")).collect();
    assert!(value.len() > 10_000_000);
    let reply =
        wire.ask(json!({"action": "fill", "args": {"selector": "textarea", "value": value}, "session": session.name}));
    assert!(reply["ok"] == true && reply.to_string().len() < 5000, "{:.500}", reply.to_string());
    assert!(eventually("the page sent it back", || site.received_at("got").pop()).body == value);
}
