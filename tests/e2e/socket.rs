//! The socket door.

use std::io::Write;
use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use tabwarden::doors::line::{MAX_DEPTH, MAX_LINE_BYTES};

use crate::support::{Rig, Setup};

const VERSION: &str = r#"{"id":"v","control":"version"}"#;

fn host_alone() -> Rig {
    let rig = Rig::idle(Setup::default());
    rig.cli(&["start"]).ok();
    rig
}

#[test]
fn bad_input_gets_the_envelope_and_the_connection_goes_on() {
    let rig = host_alone();
    let mut wire = rig.wire();
    let nested = |depth: usize| {
        format!(r#"{{"id":7,"control":"version","a":{}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1))
    };
    assert_eq!(wire.ask(nested(MAX_DEPTH))["ok"], true);
    for (line, id, code, cause) in [
        ("{oops", Value::Null, "invalid_request", "not JSON"),
        ("[1]", Value::Null, "invalid_request", "object"),
        (r#"{"id":1}"#, json!(1), "invalid_request", "action"),
        (r#"{"id":"a","action":"click","args":[]}"#, json!("a"), "invalid_request", "args"),
        (r#"{"id":2,"action":"back","sesion":"x"}"#, json!(2), "invalid_request", "sesion"),
        (r#"{"id":3,"action":"back","door":"agent_loop"}"#, json!(3), "invalid_request", "agent_loop"),
        (r#"{"id":4,"action":"back","door":"http"}"#, json!(4), "invalid_request", "http"),
        (r#"{"id":5,"control":"approve"}"#, json!(5), "invalid_request", "approve"),
        (r#"{"id":6,"action":"type","args":{"text":"\ud800"}}"#, json!(6), "invalid_request", "not JSON"),
        (&nested(MAX_DEPTH + 1), json!(7), "limit_reached", "deep"),
        (&nested(1_000_000), json!(7), "limit_reached", "deep"),
        (
            r#"{"id":8,"action":"navigate","args":{"url":"http://a.test"},"session":null}"#,
            json!(8),
            "browser_not_connected",
            "browser",
        ),
    ] {
        let reply = wire.ask(line);
        assert_eq!(
            (&reply["id"], &reply["ok"], &reply["error"]["code"]),
            (&id, &json!(false), &json!(code)),
            "{reply}"
        );
        assert!(reply["error"]["message"].as_str().unwrap().contains(cause), "{reply}");
        assert!(reply["error"]["suggestions"][0].is_string(), "{reply}");
    }
    wire.stream().write_all(b"\xff\xfe\n\n\r\n").unwrap();
    assert_eq!(wire.receive().unwrap()["error"]["code"], "invalid_request");
    assert_eq!(wire.ask(VERSION)["id"], "v");
}

#[test]
fn a_line_past_the_limit_is_refused_before_it_ends() {
    let rig = host_alone();
    let mut wire = rig.wire();
    wire.stream().write_all(&vec![b'x'; MAX_LINE_BYTES + 1]).unwrap();
    assert_eq!(wire.receive().unwrap()["error"]["code"], "limit_reached");
    wire.send("the rest of that line");
    assert_eq!(wire.ask(VERSION)["ok"], true);
}

#[test]
fn a_client_that_half_closes_gets_every_reply() {
    let rig = host_alone();
    let mut wire = rig.wire();
    let requests: Vec<_> = (0..600).map(|id| json!({"id": id, "control": "version"}).to_string()).collect();
    wire.stream().write_all(requests.join("\n").as_bytes()).unwrap();
    wire.stream().shutdown(Shutdown::Write).unwrap();
    let ids: Vec<_> = std::iter::from_fn(|| wire.receive()).map(|reply| reply["id"].as_u64().unwrap()).collect();
    assert_eq!(ids, (0..600).collect::<Vec<_>>());
}

#[test]
fn a_reader_that_never_reads_stalls_only_itself() {
    let rig = host_alone();
    let deaf = rig.wire();
    deaf.stream().set_write_timeout(Some(std::time::Duration::from_millis(200))).unwrap();
    let request = json!({"id": "x".repeat(4000), "control": "version"}).to_string() + "\n";
    let taken = (0..20_000).take_while(|_| deaf.stream().write_all(request.as_bytes()).is_ok()).count();
    assert!(taken < 2_000, "the host kept reading: {taken} requests");
    assert_eq!(rig.wire().ask(VERSION)["ok"], true);
}

#[test]
fn the_sockets_and_the_state_are_private() {
    let rig = host_alone();
    for path in [rig.paths.socket(), rig.paths.relay_socket(), rig.paths.state_dir()] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    }
}
