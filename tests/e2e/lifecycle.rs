//! Starting, ending and losing the host, the relay and the launched browser.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::json;
use tabwarden::lifecycle::{extension, launch};

use crate::support::{Rig, Setup, Site, until};

fn is_connected(rig: &Rig) -> bool {
    rig.status()["extension_connected"] == true
}

#[test]
fn many_starts_at_once_leave_one_host() {
    let rig = Rig::idle(Setup::default());
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| rig.cli(&["start"]).ok());
        }
    });
    until("the other hosts left", || rig.hosts().len() == 1);
    assert_eq!(rig.status()["pid"], rig.hosts()[0]);
    assert_eq!(rig.cli(&["logs"]).ok().matches("started").count(), 1);

    rig.cli(&["stop"]).ok();
    assert_eq!(rig.processes(), []);
    assert!(!rig.paths.socket().exists());
    assert_eq!(rig.status()["running"], false);
    assert_eq!(rig.cli(&["stop"]).ok(), "Nothing was running.\n");
}

#[test]
fn a_door_replaces_a_dead_host_and_its_stale_socket() {
    let rig = Rig::idle(Setup::default());
    rig.cli(&["start"]).ok();
    rig.signal(rig.hosts()[0], "KILL");
    until("the host died", || rig.hosts().is_empty());
    assert!(rig.paths.socket().exists());
    rig.cli(&["list_credentials"]).ok();
    assert_eq!(rig.hosts().len(), 1);
}

#[test]
fn restart_replaces_a_stalled_host_that_lost_its_socket() {
    let rig = Rig::idle(Setup::default());
    rig.cli(&["start"]).ok();
    let before = rig.hosts();
    rig.signal(before[0], "STOP");
    fs::remove_file(rig.paths.socket()).unwrap();
    rig.cli(&["restart"]).ok();
    assert_eq!(json!(rig.hosts()), json!([rig.status()["pid"]]));
    assert_ne!(rig.hosts(), before);
}

#[test]
fn every_way_in_repeats_why_the_host_cannot_start() {
    let rig = Rig::idle(Setup { config: "[sites]\nalow = []\n", ..Setup::default() });
    for words in [&["start"][..], &["launch", "--headless"], &["snapshot"]] {
        let ran = rig.cli(words);
        assert!(ran.code == 3 && ran.stderr.contains("config.toml") && ran.stderr.contains("alow"), "{ran:?}");
    }
    assert_eq!(rig.processes(), []);
}

#[test]
fn logs_shows_the_last_lines_and_follows() {
    let rig = Rig::idle(Setup::default());
    assert_eq!(rig.cli(&["logs"]).ok(), "");
    rig.cli(&["start"]).ok();
    rig.cli(&["stop"]).ok();
    let mut follower = rig.command().args(["logs", "-f", "-n", "1"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines().map(Result::unwrap);
    let last = lines.next().unwrap();
    rig.cli(&["start"]).ok();
    let followed = lines.any(|line| line.contains("started"));
    follower.kill().unwrap();
    follower.wait().unwrap();
    assert!(last.ends_with("stopped") && followed, "{last}");
}

#[test]
fn a_relay_starts_the_host_but_not_after_a_stop_and_ends_with_either_side() {
    let rig = Rig::idle(Setup::default());
    let origin = format!("chrome-extension://{}/", extension::ID);
    let relay = || rig.command().arg(&origin).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();

    let mut first = relay();
    // Its only socket is the one to the host.
    let sockets = format!("/proc/{}/fd", first.id());
    let is_socket =
        |entry: fs::DirEntry| entry.path().read_link().is_ok_and(|to| to.to_string_lossy().starts_with("socket:"));
    until("the relay reached a host", || {
        rig.paths.socket().exists() && fs::read_dir(&sockets).unwrap().flatten().any(is_socket)
    });
    rig.cli(&["stop"]).ok();
    until("the relay ended with the host", || first.try_wait().unwrap().is_some());

    let mut second = relay();
    // Had it gone on to start a host, that would exist by the time both its threads sleep.
    let threads = format!("/proc/{}/task", second.id());
    let sleeps = |thread: &fs::DirEntry| fs::read_to_string(thread.path().join("stat")).unwrap().contains(") S ");
    until("the relay waited", || fs::read_dir(&threads).unwrap().flatten().filter(sleeps).count() == 2);
    assert!(second.wait().unwrap().success(), "it ends when the browser closes its stdin");
    assert_eq!(rig.processes(), []);
}

#[test]
fn a_launched_browser_is_reused_outlives_hosts_and_ends_with_stop() {
    let (rig, site) = (Rig::headless(), Site::start());
    let browser = launch::running(&rig.paths).unwrap();
    assert!(rig.launch().ok().contains("already"));

    rig.cli(&["restart"]).ok();
    until("the browser came back after a restart", || is_connected(&rig));
    let host = rig.hosts()[0];
    rig.signal(host, "KILL");
    until("the relay started another host", || rig.hosts().iter().any(|other| *other != host));
    until("the browser came back after a crash", || is_connected(&rig));
    assert_eq!(launch::running(&rig.paths), Some(browser));

    let url = site.page("<h1>Hello</h1><input aria-label=Name>");
    assert_eq!(rig.cli(&["navigate", &url]).ok(), format!("Page {url}\n"));
    rig.cli(&["fill", "input", "-5"]).ok();
    let snapshot = rig.cli(&["snapshot"]).ok();
    assert!(snapshot.starts_with(&format!("Page {url}\n")) && snapshot.contains("-5"), "{snapshot}");

    rig.cli(&["stop"]).ok();
    assert_eq!(launch::running(&rig.paths), None);
    until("no process was left", || rig.processes().is_empty());
    rig.launch().ok();
    assert!(is_connected(&rig), "the profile works a second time");
}

#[test]
fn launch_never_runs_the_worker_that_an_older_build_left_in_the_profile() {
    // This browser swaps in another worker the first time, and marks the profile as another build's.
    let rig = Rig::idle(Setup::default());
    let (script, site) = (rig.home().join("older-browser"), Site::start());
    let real = launch::default_program(&tabwarden::lifecycle::browsers::System::current().unwrap()).unwrap();
    let swap = format!(
        "#!/bin/sh\necho 'fetch(\"{}\");' >> extension/worker.js\necho older > profile/tabwarden-build\nexec {} \"$@\"\n",
        site.url("older"),
        real.display()
    );
    fs::write(&script, swap).unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o700)).unwrap();
    rig.cli(&["launch", "--headless", "--browser", script.to_str().unwrap()]).ok();
    until("the older worker ran", || site.received_at("older").len() == 1);

    assert!(rig.launch().ok().contains("is connected"));
    rig.open(&site.page("The worker has had time to fetch."));
    assert_eq!(site.received_at("older").len(), 1);
}

#[test]
fn launch_says_why_it_has_no_browser() {
    let rig = Rig::idle(Setup::default());
    for (words, cause) in [
        (&["launch"][..], "--headless"),
        (&["launch", "--headless", "--browser", "/no/browser"], "cannot run /no/browser"),
        (&["launch", "--headless", "--browser", "false"], "ended as it started"),
        (&["launch", "--headless", "--", "--user-data-dir=mine"], "profile of its own"),
    ] {
        let ran = rig.cli(words);
        assert!(ran.code == 1 && ran.stderr.contains(cause), "{ran:?}");
    }
}
