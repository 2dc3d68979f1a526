//! A full disk, and death in the middle of a write. A limit on the size of files plays both: a process that writes past
//! it is killed at that very byte, or gets an error if it ignores the signal.

use std::fs;
use std::process::Command;

use serde_json::json;
use tabwarden_shared::Code;

use super::Trap;
use crate::support::{DEBUGGING, Operator, Ran, Rig, Setup, until};

const SURVIVES: &str = "trap '' XFSZ;";

fn after(rig: &Rig, preamble: &str, words: &str, stdin: &str) -> Ran {
    let script = format!("ulimit -c 0; {preamble} \"$0\" {words}");
    Ran::of(rig.program("sh").args(["-c", &script, env!("CARGO_BIN_EXE_tabwarden")]), stdin)
}

fn limit_host(rig: &Rig, bytes: impl std::fmt::Display) {
    Ran::of(Command::new("prlimit").args([format!("--pid={}", rig.hosts()[0]), format!("--fsize={bytes}:")]), "").ok();
}

#[test]
fn the_vault_outlasts_a_full_disk_and_a_kill_during_a_write() {
    let rig = Rig::idle(Setup::default());
    let input = "a long passphrase\npw-one\n";
    after(&rig, "", "vault add one --site a.test --passphrase", input).ok();
    let before = fs::read(rig.paths.vault_file()).unwrap();
    for preamble in [SURVIVES, ""] {
        let ran = after(&rig, &format!("{preamble} prlimit --fsize=100"), "vault add two --site b.test", input);
        assert!(ran.code != 0 && ran.stderr.contains("File"), "{ran:?}");
        assert_eq!(fs::read(rig.paths.vault_file()).unwrap(), before);
    }
    after(&rig, "", "vault add two --site b.test", input).ok();
    assert_eq!(after(&rig, "", "vault list", input).ok().lines().count(), 2);
}

#[test]
fn a_host_killed_in_the_middle_of_a_journal_line_costs_only_that_line() {
    let rig = Rig::idle(Setup::default());
    after(&rig, "", "list_credentials", "").ok();
    limit_host(&rig, rig.paths.journal_dir().join("00000001.jsonl").metadata().unwrap().len() + 20);
    assert_ne!(rig.cli(&["list_credentials"]).code, 0);
    until("the host died", || rig.hosts().is_empty());
    rig.cli(&["list_credentials"]).ok();
    let verdict = rig.cli(&["journal", "verify"]).ok();
    assert!(verdict.contains("Intact: 2 records"), "{verdict}");
}

#[test]
fn a_full_disk_stops_held_actions_and_files_and_nothing_else() {
    let trap = Trap::start();
    let rig = Rig::idle(Setup { headed: true, browser_args: &[DEBUGGING], ..Setup::default() });
    after(&rig, SURVIVES, "start", "").ok();
    rig.launch().ok();
    let (operator, mut session) = (Operator::at(&rig.paths.profile_dir()), rig.open(&trap.url));

    // The disk fills up while the operator decides.
    session.begin("click", json!({"selector": "#pay"}));
    let prompt = operator.prompt();
    limit_host(&rig, 0);
    prompt.answer("once");
    assert_eq!(session.finish().unwrap_err().code, Code::JournalUnavailable);
    assert_eq!(session.refused("click", json!({"selector": "#pay"})).code, Code::JournalUnavailable);
    let path = rig.home().join("shot.png");
    assert_eq!(session.refused("screenshot", json!({"path": path})).code, Code::FileRefused);
    session.ok("click", json!({"selector": "#count"}));
    assert_eq!((trap.count("paid"), trap.count("held")), (0, 1));

    limit_host(&rig, "unlimited");
    session.ok("screenshot", json!({"path": path}));
    rig.cli(&["journal", "verify"]).ok();
}
