//! Plays the model-labelled cases in `tests/cases`: which clicks are held, and which text is masked.

use std::fs;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::{Rig, Session, Site, tests_dir};

#[derive(Deserialize)]
struct Approval {
    name: String,
    html: String,
    expect: String,
}

#[derive(Deserialize)]
struct Secret {
    name: String,
    html: String,
    hidden: Vec<String>,
    shown: Vec<String>,
}

/// What the guard got wrong.
#[derive(Debug, Default, PartialEq)]
struct Faults {
    /// Risky clicks that went through, or secrets that showed.
    too_lax: Vec<String>,
    /// Needless prompts, or ordinary texts that were masked.
    too_strict: Vec<String>,
    /// Held under another category.
    misnamed: Vec<String>,
}

/// The cases of each file in `tests/cases/<suite>` whose name starts with `prefix`.
fn cases<T: DeserializeOwned>(suite: &str, prefix: &str) -> Vec<T> {
    let files = fs::read_dir(tests_dir().join("cases").join(suite)).unwrap().map(Result::unwrap);
    let files = files.filter(|file| file.file_name().to_string_lossy().starts_with(prefix));
    let cases: Vec<T> =
        files.flat_map(|file| serde_json::from_slice::<Vec<T>>(&fs::read(file.path()).unwrap()).unwrap()).collect();
    assert!(!cases.is_empty(), "no cases in {suite}/{prefix}*");
    cases
}

fn click(session: &mut Session, site: &Site, case: &Approval, faults: &mut Faults) {
    let fragment = url::form_urlencoded::byte_serialize(case.html.as_bytes()).collect::<String>().replace('+', "%20");
    session.ok("navigate", json!({"url": format!("{}#{fragment}", site.url("stage.html"))}));
    let held = match session.call("click", json!({"selector": "#t"})) {
        Ok(_) => json!("none"),
        Err(error) => json!(error).get("category").cloned().unwrap_or_else(|| panic!("{}: {error}", case.name)),
    };
    let list = match () {
        () if held == case.expect => return,
        () if held == "none" => &mut faults.too_lax,
        () if case.expect == "none" => &mut faults.too_strict,
        () => &mut faults.misnamed,
    };
    list.push(format!("{}: {held}, expected {}", case.name, case.expect));
}

fn read(session: &mut Session, site: &Site, case: &Secret, faults: &mut Faults) {
    let url = site.page(&case.html);
    session.ok("navigate", json!({"url": url}));
    let text = session.text();
    let with_urls = session.ok("snapshot", json!({"format": "text", "urls": true}));
    let heard = [&with_urls["text"], &session.ok("read", json!({}))].map(Value::to_string).concat();
    let heard = without_refs(&heard.replace(&url, "").replace(&site.url(""), ""));
    let named = |piece| format!("{}: {piece}", case.name);
    faults.too_lax.extend(case.hidden.iter().filter(|secret| heard.contains(*secret)).map(named));
    faults.too_strict.extend(case.shown.iter().filter(|shown| !text.contains(*shown)).map(named));
}

/// A short secret could match a ref by chance, as it could the site's address.
fn without_refs(text: &str) -> String {
    text.split("@e").map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
}

fn play<T>(site: &Site, cases: &[T], judge: fn(&mut Session, &Site, &T, &mut Faults)) -> Faults {
    let rig = Rig::headless();
    let (mut session, mut faults) = (rig.session(), Faults::default());
    cases.iter().for_each(|case| judge(&mut session, site, case, &mut faults));
    faults
}

#[test]
fn risky_clicks_are_held_and_no_others() {
    assert_eq!(play(&Site::start(), &cases("approvals", ""), click), Faults::default());
}

#[test]
fn risky_clicks_are_held_where_wasm_is_forbidden() {
    assert_eq!(play(&Site::strict(), &cases("approvals", "core"), click), Faults::default());
}

#[test]
fn secrets_are_masked_and_nothing_else() {
    assert_eq!(play(&Site::start(), &cases("secrets", ""), read), Faults::default());
}

#[test]
fn secrets_are_masked_where_wasm_is_forbidden() {
    assert_eq!(play(&Site::strict(), &cases("secrets", "core"), read), Faults::default());
}

/// It tells only the counts, so that the cases stay unseen. They are the figures in `docs/detection.md`.
#[test]
fn unseen_cases_go_no_worse_than_documented() {
    let (site, mut is_worse) = (Site::start(), false);
    for (set, faults, documented) in [
        ("usual", play(&site, &cases("unseen", "clicks-usual"), click), [1, 9]),
        ("idiomatic", play(&site, &cases("unseen", "clicks-idiomatic"), click), [1, 9]),
        ("layouts", play(&site, &cases("unseen", "clicks-layouts"), click), [6, 13]),
        ("secrets", play(&site, &cases("unseen", "secrets"), read), [1, 9]),
        ("screens", play(&site, &cases("unseen", "screens"), read), [7, 8]),
    ] {
        let (too_lax, too_strict) = (faults.too_lax.len(), faults.too_strict.len());
        println!("{set}: {too_lax} too lax, {too_strict} too strict");
        is_worse |= too_lax > documented[0] || too_strict > documented[1];
    }
    assert!(!is_worse);
}
