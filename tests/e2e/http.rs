//! The HTTP port: who is served, and who is not.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::{Value, json};
use tabwarden::lifecycle::process;

use crate::doors::{SIGN_UP, client_script};
use crate::support::{Operator, Ran, Rig, Setup, Site};

pub fn address(rig: &Rig, path: &str) -> String {
    format!("http://127.0.0.1:{}{path}", rig.paths.http_port())
}

/// The status and body that `curl` gets.
fn curl_as(mut curl: Command, url: &str, options: &[&str], stdin: &str) -> (u16, String) {
    let printed = Ran::of(curl.args(["-sS", "-m", "40", "-w", "%{http_code}", url]).args(options), stdin).ok();
    let (body, status) = printed.split_at(printed.len() - 3);
    (status.parse().unwrap(), body.to_owned())
}

pub fn get(rig: &Rig, path: &str, options: &[&str]) -> (u16, String) {
    curl_as(rig.program("curl"), &address(rig, path), options, "")
}

/// As WebBridge's own examples do it: with no `Content-Type`.
pub fn post(rig: &Rig, body: &str) -> (u16, Value) {
    let (status, body) = curl_as(rig.program("curl"), &address(rig, "/command"), &["--data-binary", "@-"], body);
    (status, serde_json::from_str(&body).unwrap())
}

#[test]
fn urllib_and_fetch_complete_a_task_and_are_named_in_the_journal() {
    let (rig, site) = (Rig::headless(), Site::start());
    for (program, script) in [("python3", "post.py"), ("node", "post.js")] {
        let task = [
            ("navigate", json!({"url": site.page(SIGN_UP)})),
            ("fill", json!({"selector": "input", "value": "Zoë 中"})),
            ("click", json!({"selector": "button"})),
            ("snapshot", json!({})),
        ];
        let task =
            task.map(|(action, args)| format!("{}\n", json!({"action": action, "args": args, "session": script})));
        let mut client = rig.program(program);
        let replies = Ran::of(client.arg(client_script(script)).arg(address(&rig, "/command")), &task.concat()).ok();
        let last: Value = serde_json::from_str(replies.lines().last().unwrap()).unwrap();
        assert!(last["data"]["tree"].to_string().contains("Welcome, Zoë 中"), "{replies}");
    }
    let journal = rig.cli(&["journal", "--json"]).ok();
    assert!(journal.contains("python3") && !journal.contains("unknown program"), "{journal}");
}

#[test]
fn a_web_page_is_refused() {
    let (rig, site) = (Rig::headless(), Site::start());
    let order = json!({"action": "navigate", "args": {"url": site.url("obeyed")}, "session": "page"}).to_string();
    let port = rig.paths.http_port();
    // Each fetch resolves only once the port has answered.
    let mut session = rig.open(&site.page(&format!(
        r#"<script>Promise.all(["127.0.0.1", "localhost", "rebound.test"].map(host =>
            fetch(`http://${{host}}:{port}/command`, {{method: "POST", mode: "no-cors", referrerPolicy: "no-referrer", body: {order:?}}})
        )).then(() => document.body.append("All answered"))</script>"#
    )));
    session.ok("wait", json!({"text": "All answered"}));
    assert!(site.received_at("obeyed").is_empty());
    assert_eq!(post(&rig, &order).0, 200);
    assert_eq!(site.received_at("obeyed").len(), 1);
}

#[test]
fn only_programs_of_this_user_are_served_on_any_path() {
    let rig = Rig::idle(Setup::default());
    rig.cli(&["start"]).ok();
    let port = rig.paths.http_port();
    for path in ["/status", "/command", "/llms.txt", "/nothing"] {
        for header in ["Origin: null", "Sec-Fetch-Site: none", &format!("Host: localhost.a.test:{port}"), "Host:"] {
            assert_eq!(get(&rig, path, &["-H", header]).0, 403, "{path} with {header}");
        }
    }
    assert_eq!(get(&rig, "/status", &["-H", &format!("Host: localhost:{port}"), "-H", "Sec-Fetch-Mode: cors"]).0, 200);

    const NOBODY: u32 = 65534;
    let mut stranger = Command::new(if process::is_root() { "curl" } else { "sudo" });
    if process::is_root() {
        stranger.uid(NOBODY).gid(NOBODY).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    } else if Command::new("sudo").args(["-n", "true"]).output().is_ok_and(|sudo| sudo.status.success()) {
        stranger.args(["-n", "-u", "nobody", "curl"]);
    } else {
        return eprintln!("Another OS user was not tried: that takes root, or sudo without a password.");
    }
    stranger.current_dir("/");
    let (status, body) = curl_as(stranger, &address(&rig, "/status"), &[], "");
    assert!(status == 403 && body.contains("only the OS user"), "{status} {body}");
}

#[test]
fn bad_requests_are_named_and_the_instructions_are_served() {
    let rig = Rig::idle(Setup::default());
    rig.cli(&["start"]).ok();
    for body in ["", "{", "[]", r#"{"args": {}}"#, r#"{"action": "click", "args": []}"#, &"[".repeat(500)] {
        let (status, reply) = post(&rig, body);
        assert_eq!((status, &reply["error"]["code"]), (400, &json!("bad_request")), "{body}");
        assert!(reply["error"]["message"].as_str().unwrap().contains("invalid JSON"));
    }
    let padded = |bytes| format!("\u{feff}{{\"action\": \"status\", \"pad\": \"{}\"}}", "x".repeat(bytes));
    assert_eq!(post(&rig, &padded(5 << 20)).1["data"]["running"], true);
    assert_eq!(post(&rig, &padded(64 << 20)).1["error"]["reason"], "limit_reached");
    assert_eq!((get(&rig, "/command", &[]).0, get(&rig, "/nothing", &[]).0), (405, 404));
    assert!(get(&rig, "/", &["-I"]).0 < 500);

    assert!(get(&rig, "/llms.txt", &[]).1.contains(&address(&rig, "/instructions.md")));
    let instructions = get(&rig, "/instructions.md", &[]).1;
    for part in [&tabwarden::doors::instructions::core(), &address(&rig, "/command"), "`drag(selector, to, dx, dy)`"] {
        assert!(instructions.contains(part), "{part}");
    }
}

#[test]
fn with_the_port_taken_the_rest_works_and_says_so() {
    let rig = Rig::idle(Setup::default());
    let _squatter = TcpListener::bind(("127.0.0.1", rig.paths.http_port())).unwrap();
    rig.cli(&["start"]).ok();
    assert!(rig.status()["http_error"].as_str().unwrap().contains("in use"));
    assert!(rig.cli(&["doctor"]).stdout.contains("in use"));
    assert_eq!(rig.session().ok("status", json!({}))["running"], true);
}

#[test]
fn hanging_up_cancels_the_call() {
    let ((rig, operator), site) = (Operator::with_rig(""), Site::start());
    let mut session = rig.open(&site.page(r#"<button onclick="fetch('/paid')">Pay now</button>"#));
    let body = json!({"action": "click", "args": {"selector": "button"}, "session": session.name}).to_string();
    let host = format!("127.0.0.1:{}", rig.paths.http_port());
    let mut client = TcpStream::connect(&host).unwrap();
    write!(client, "POST /command HTTP/1.1\r\nHost: {host}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    let prompt = operator.prompt();
    prompt.shows(&[&process::name(std::process::id()).unwrap()]);
    drop(client);
    prompt.closes();
    assert!(session.text().contains("Pay now") && site.received_at("paid").is_empty());
}
