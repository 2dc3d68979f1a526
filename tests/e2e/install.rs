//! Setting up the operator's own browser.

use std::fs;
use std::process::Stdio;

use serde_json::Value;
use tabwarden::lifecycle::browsers::System;
use tabwarden::lifecycle::{extension, launch, process, supervise};

use crate::support::{Ran, Rig, Setup, eventually};

const MANIFEST: &str = "NativeMessagingHosts/dev.tabwarden.host.json";

#[test]
fn install_mends_an_older_one_and_uninstall_keeps_the_vault() {
    let rig = Rig::idle(Setup::default());
    let (folder, vivaldi) = (rig.paths.extension_dir(), rig.home().join(".config/vivaldi"));
    fs::create_dir_all(&vivaldi).unwrap();
    let first = rig.cli(&["install"]).ok();
    assert!(
        first.contains("Vivaldi") && first.contains("Load unpacked") && first.contains(folder.to_str().unwrap()),
        "{first}"
    );
    assert_eq!(rig.cli(&["install"]).ok(), first);
    let manifest: Value = serde_json::from_slice(&fs::read(vivaldi.join(MANIFEST)).unwrap()).unwrap();

    fs::write(folder.join("worker.js"), "older").unwrap();
    fs::write(folder.join("dropped.js"), "older").unwrap();
    fs::write(vivaldi.join(MANIFEST), "{}").unwrap();
    fs::write(rig.paths.vault_file(), "sealed").unwrap();
    assert!(rig.cli(&["install"]).ok().contains("reload"));
    assert!(extension::is_unpacked(&folder) && !folder.join("dropped.js").exists());
    assert_eq!(serde_json::from_slice::<Value>(&fs::read(vivaldi.join(MANIFEST)).unwrap()).unwrap(), manifest);

    Ran::of(rig.command().env("TABWARDEN_HOME", rig.home().join("other")).arg("uninstall"), "").ok();
    assert!(vivaldi.join(MANIFEST).exists(), "another instance's uninstall leaves it");
    rig.cli(&["uninstall"]).ok();
    rig.cli(&["uninstall"]).ok();
    assert!(!folder.exists() && !vivaldi.join(MANIFEST).exists());
    assert!(!fs::exists(manifest["path"].as_str().unwrap()).unwrap());
    assert_eq!(fs::read_to_string(rig.paths.vault_file()).unwrap(), "sealed");
}

#[test]
fn the_operators_browser_starts_the_host_with_none_of_our_environment() {
    let rig = Rig::idle(Setup::default());
    let data = rig.home().join(".config/chromium");
    fs::create_dir_all(&data).unwrap();
    rig.cli(&["install"]).ok();

    let mut browser = rig.program(launch::default_program(&System::current().unwrap()).unwrap());
    browser.env_remove("TABWARDEN_HOME").env_remove("TABWARDEN_HTTP_PORT").stderr(Stdio::null());
    browser.args(["--headless", "--disable-gpu", "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    browser.args(process::is_root().then_some("--no-sandbox")).arg(format!("--user-data-dir={}", data.display()));
    browser.arg(format!("--load-extension={}", rig.paths.extension_dir().display()));
    let _browser = Running(process::detach(&mut browser).spawn().unwrap());

    let status = eventually("the browser connected", || {
        Some(rig.status()).filter(|status| status["extension_connected"] == true)
    });
    assert_eq!(status["browsers"][0]["launched"], false);
    assert_eq!(status["extension_id"], extension::ID);
    assert_eq!(status["port"], rig.paths.http_port());
    rig.cli(&["doctor"]).ok();
}

struct Running(std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        process::end_group(self.0.id(), supervise::PATIENCE);
        self.0.wait().ok();
    }
}
