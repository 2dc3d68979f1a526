//! Plays the model-labelled cases in `tests/cases`: which clicks are held, and which text is masked.

use std::fs;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::{Response, Rig, Session, Site, tests_dir};

/// Shows the case that the address's fragment holds, which spares loading a page for each. Clicks lead nowhere.
const STAGE: &str = "<script>
    const show = () => document.body.innerHTML = decodeURIComponent(location.hash.slice(1));
    navigation.addEventListener('currententrychange', show);
    for (const kind of ['click', 'submit']) addEventListener(kind, event => event.preventDefault(), true);
    show();
</script>";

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

/// The cases of each file in `tests/cases/<suite>` whose name starts with `prefix`.
fn cases<T: DeserializeOwned>(suite: &str, prefix: &str) -> Vec<T> {
    let files = fs::read_dir(tests_dir().join("cases").join(suite)).unwrap().map(Result::unwrap);
    let files = files.filter(|file| file.file_name().to_string_lossy().starts_with(prefix));
    let cases: Vec<T> =
        files.flat_map(|file| serde_json::from_slice::<Vec<T>>(&fs::read(file.path()).unwrap()).unwrap()).collect();
    assert!(!cases.is_empty(), "no cases in {suite}/{prefix}*");
    cases
}

fn approval_fault(session: &mut Session, site: &Site, case: &Approval) -> Option<String> {
    let fragment = url::form_urlencoded::byte_serialize(case.html.as_bytes()).collect::<String>().replace('+', "%20");
    session.ok("navigate", json!({"url": format!("{}#{fragment}", site.serve("stage", Response::page(STAGE)))}));
    let held = match session.call("click", json!({"selector": "#t"})) {
        Ok(_) => json!("none"),
        Err(error) => json!(error).get("category").cloned().unwrap_or_else(|| json!(error.to_string())),
    };
    (held != case.expect).then(|| format!("{}: {held}, expected {}", case.name, case.expect))
}

fn secret_fault(session: &mut Session, site: &Site, case: &Secret) -> Option<String> {
    let url = site.page(&case.html);
    session.ok("navigate", json!({"url": url}));
    let text = session.text();
    let with_urls = session.ok("snapshot", json!({"format": "text", "urls": true}));
    let heard = [&with_urls["text"], &session.ok("read", json!({}))].map(Value::to_string).concat();
    let heard = without_refs(&heard.replace(&url, "").replace(&site.url(""), ""));
    let leaked: Vec<_> = case.hidden.iter().filter(|secret| heard.contains(*secret)).collect();
    let lost: Vec<_> = case.shown.iter().filter(|shown| !text.contains(*shown)).collect();
    (leaked.len() + lost.len() > 0).then(|| format!("{}: leaked {leaked:?}, masked {lost:?}", case.name))
}

/// A short secret could match a ref by chance, as it could the site's address.
fn without_refs(text: &str) -> String {
    text.split("@e").map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
}

fn play<T>(site: &Site, cases: &[T], fault: fn(&mut Session, &Site, &T) -> Option<String>) {
    let rig = Rig::headless();
    let mut session = rig.session();
    let faults: Vec<String> = cases.iter().filter_map(|case| fault(&mut session, site, case)).collect();
    assert!(faults.is_empty(), "{} of {} cases:\n{}", faults.len(), cases.len(), faults.join("\n"));
}

#[test]
fn risky_clicks_are_held_and_no_others() {
    play(&Site::start(), &cases("approvals", ""), approval_fault);
}

#[test]
fn risky_clicks_are_held_where_wasm_is_forbidden() {
    play(&Site::strict(), &cases("approvals", "core"), approval_fault);
}

#[test]
fn secrets_are_masked_and_nothing_else() {
    play(&Site::start(), &cases("secrets", ""), secret_fault);
}

#[test]
fn secrets_are_masked_where_wasm_is_forbidden() {
    play(&Site::strict(), &cases("secrets", "core"), secret_fault);
}
