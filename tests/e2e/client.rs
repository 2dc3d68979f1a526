//! Calls that wait, and what ends them: on the socket, through the multiplexing client, and through a forwarded socket.

use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::net::{UnixListener, UnixStream};
use std::thread;

use serde_json::{Value, json};
use tabwarden::client::Client;
use tabwarden_shared::Code;
use tabwarden_shared::wire::Call;

use crate::support::{Rig, Setup, Site, until};

/// Far longer than a test waits, so a session's next call returns only if this one was cancelled.
fn endless_wait() -> Value {
    json!({"text": "never shown", "timeout_ms": 120_000})
}

#[test]
fn a_waiting_call_overlaps_others_and_ends_on_cancel_or_hang_up() {
    let (rig, site) = (Rig::headless(), Site::start());
    let mut session = rig.open(&site.page("Here"));
    let request = |id, action, args| json!({"id": id, "action": action, "args": args, "session": "test-1"});

    let mut wire = rig.wire();
    wire.send(request(1, "wait", endless_wait()));
    assert_eq!(wire.ask(json!({"id": 2, "action": "status"}))["id"], 2);
    let cancelled = wire.ask(json!({"cancel": 1}));
    assert_eq!((&cancelled["id"], &cancelled["error"]["code"]), (&json!(1), &json!("cancelled")));

    wire.send(request(3, "wait", endless_wait()));
    assert_eq!(wire.ask(json!({"id": 4, "action": "status"}))["id"], 4);
    drop(wire);
    assert!(session.text().contains("Here"));

    let mut half_closed = rig.wire();
    half_closed.send(request(5, "wait", json!({"text": "never shown", "timeout_ms": 250})));
    half_closed.stream().shutdown(Shutdown::Write).unwrap();
    assert_eq!(half_closed.receive().unwrap()["error"]["code"], "wait_timeout");
}

#[tokio::test]
async fn the_client_cancels_on_drop_owns_up_to_a_lost_call_and_reconnects() {
    let (rig, site) = (Rig::headless(), Site::start());
    let client = Client::new(rig.paths.clone());
    let call = |action: &str, args: Value| {
        client.call(Call { action: action.into(), args: args.as_object().unwrap().clone(), ..Call::default() }, |_| ())
    };
    call("navigate", json!({"url": site.page("Here")})).await.unwrap();
    tokio::select! {
        biased;
        outcome = call("wait", endless_wait()) => panic!("{outcome:?}"),
        status = call("status", json!({})) => assert_eq!(status.unwrap()["running"], true),
    }
    assert_eq!(call("snapshot", json!({})).await.unwrap()["title"], "Page");

    let host = rig.hosts()[0];
    let (lost, ()) = tokio::join!(call("wait", endless_wait()), async {
        call("status", json!({})).await.unwrap();
        rig.signal(host, "KILL");
    });
    assert_eq!(lost.unwrap_err().code, Code::OutcomeUnknown);
    // In a test this process is no tabwarden, so the relay has to start the next host.
    until("another host listened", || rig.status()["running"] == true);
    assert_ne!(call("status", json!({})).await.unwrap()["pid"], host);
}

fn join(unix: UnixStream, tcp: TcpStream) {
    let (mut from_unix, mut to_tcp) = (unix.try_clone().unwrap(), tcp.try_clone().unwrap());
    thread::spawn(move || io::copy(&mut from_unix, &mut to_tcp));
    thread::spawn(move || io::copy(&mut &tcp, &mut &unix));
}

#[test]
fn an_agent_elsewhere_comes_in_through_a_forwarded_socket_and_starts_no_host_of_its_own() {
    let (operator, folder) = (Rig::idle(Setup::default()), tempfile::tempdir().unwrap());
    let forwarded = folder.path().join("forwarded.sock");
    let agent = Rig::idle(Setup { env: &[("TABWARDEN_SOCKET", forwarded.to_str().unwrap())], ..Setup::default() });
    let down = agent.cli(&["list_tabs"]);
    assert!(down.code == 3 && down.stderr.contains("forwarded.sock"), "{down:?}");

    operator.cli(&["start"]).ok();
    let (near, link) = (UnixListener::bind(&forwarded).unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let far = operator.paths.socket();
    thread::spawn(move || {
        join(near.accept().unwrap().0, TcpStream::connect(link.local_addr().unwrap()).unwrap());
        join(UnixStream::connect(far).unwrap(), link.accept().unwrap().0);
    });
    assert_eq!(agent.status()["pid"], operator.hosts()[0]);
    assert_eq!(agent.processes(), []);
}
