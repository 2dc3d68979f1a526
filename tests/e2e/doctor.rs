//! `doctor` names each link that is broken on purpose.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use tabwarden::lifecycle::extension;

use crate::support::{Rig, Setup, until};

/// Each broken link, with its cause and fix.
fn broken(rig: &Rig) -> Vec<(String, String)> {
    let ran = rig.cli(&["doctor", "--output", "json"]);
    let links = ran.json()["data"]["links"].as_object().unwrap().clone();
    let failing = links.into_iter().filter(|(_, link)| link["state"] == "fail");
    let broken: Vec<_> =
        failing.map(|(name, link)| (name, format!("{} {}", link["detail"], link["fix"].as_str().unwrap()))).collect();
    assert_eq!(ran.code, i32::from(!broken.is_empty()));
    broken
}

#[track_caller]
fn names(rig: &Rig, link: &str, words: &str) {
    let broken = broken(rig);
    assert!(broken.iter().any(|(name, said)| name == link && said.contains(words)), "{broken:#?}");
}

#[test]
fn a_working_chain_passes_and_each_damaged_file_is_named_alone() {
    let rig = Rig::headless();
    assert_eq!(broken(&rig), []);
    for (file, link, words) in [
        (rig.paths.config_file(), "settings", "line 1"),
        (rig.paths.profile_dir().join("NativeMessagingHosts/dev.tabwarden.host.json"), "manifest", "does not lead to"),
        (rig.paths.extension_dir().join("probe.js"), "versions", "not this binary's"),
        (rig.paths.vault_file(), "vault", "backup"),
    ] {
        let before = fs::read(&file);
        fs::write(&file, "damaged\n").unwrap();
        let broken = broken(&rig);
        assert!(matches!(&broken[..], [(name, said)] if name == link && said.contains(words)), "{link}: {broken:#?}");
        before.map_or_else(|_| fs::remove_file(&file), |content| fs::write(&file, content)).unwrap();
    }
}

#[test]
fn it_follows_a_set_up_from_nothing_and_changes_nothing() {
    let rig = Rig::idle(Setup::default());
    names(&rig, "socket", "tabwarden start");
    names(&rig, "manifest", "tabwarden install");
    names(&rig, "extension", "tabwarden install");
    assert!(rig.cli(&["doctor"]).stdout.contains("FAIL  socket"));
    assert_eq!((rig.processes(), rig.home().read_dir().unwrap().count()), (vec![], 0));

    let profile = rig.home().join(".config/chromium/Default");
    fs::create_dir_all(&profile).unwrap();
    rig.cli(&["install"]).ok();
    rig.cli(&["start"]).ok();
    names(&rig, "extension", "Load unpacked");
    for (reasons, words) in [(json!([1]), "turned off"), (json!([]), "Open that browser")] {
        let preferences = json!({"extensions": {"settings": {extension::ID: {"disable_reasons": reasons}}}});
        fs::write(profile.join("Preferences"), preferences.to_string()).unwrap();
        names(&rig, "extension", words);
    }

    fs::remove_file(rig.paths.relay_socket()).unwrap();
    names(&rig, "socket", "for browsers");
    rig.signal(rig.hosts()[0], "KILL");
    until("the host died", || rig.hosts().is_empty());
    names(&rig, "socket", "died");

    let _squatter = TcpListener::bind(("127.0.0.1", rig.paths.http_port())).unwrap();
    names(&rig, "port", "TABWARDEN_HTTP_PORT");
    fs::remove_dir_all(rig.paths.journal_dir()).ok();
    fs::write(rig.paths.journal_dir(), "").unwrap();
    names(&rig, "journal", "a folder");
}

#[test]
fn a_missing_or_old_browser_is_named() {
    let programs = tempfile::tempdir().unwrap();
    let rig = Rig::idle(Setup {
        env: &[("PATH", programs.path().to_str().unwrap()), ("TABWARDEN_BROWSER", "")],
        ..Setup::default()
    });
    names(&rig, "browser", "found no browser");
    let old = programs.path().join("chromium");
    fs::write(&old, "#!/bin/sh\necho Chromium 120.0.6099.71\n").unwrap();
    fs::set_permissions(&old, fs::Permissions::from_mode(0o700)).unwrap();
    names(&rig, "browser", "too old");
}
