//! `tabwarden vault` and `tabwarden journal`, with no browser.

use std::fs;

use tabwarden::journal::{Entry, Journal};

use crate::support::{Ran, Rig, Setup};

const PASSPHRASE: &str = "a long passphrase";

/// Runs `tabwarden vault WORDS`, with the passphrase and then `secrets` on stdin.
pub fn vault(rig: &Rig, words: &str, secrets: &[&str]) -> Ran {
    let words: Vec<_> = ["vault"].into_iter().chain(words.split(' ')).collect();
    rig.cli_with_input(&words, &format!("{PASSPHRASE}\n{}\n", secrets.join("\n")))
}

#[track_caller]
fn complaint(ran: Ran) -> String {
    assert_ne!(ran.code, 0, "{ran:?}");
    ran.stderr
}

#[test]
fn logins_and_cards_are_added_listed_and_removed() {
    let rig = Rig::idle(Setup::default());
    assert!(complaint(vault(&rig, "add shop --site shop.test", &["pw-one"])).contains("Add --passphrase"));
    vault(&rig, "add shop --site shop.test/login --username ada --totp --passphrase", &["pw-one", "JBSWY3DPEHPK3PXP"])
        .ok();
    vault(&rig, "add visa --card --expiry 4/31", &["4242 4242 4242 4242", ""]).ok();
    let both =
        "shop  https://shop.test  (username, password, totp)\nvisa  card, any site  (number, expiry, month, year)\n";
    assert_eq!(rig.cli(&["vault", "list"]).ok(), both);

    assert!(complaint(vault(&rig, "add SHOP --site other.test", &["pw-two"])).contains("add --replace"));
    assert!(complaint(vault(&rig, "add bad --card", &["4242", ""])).contains("12 to 19 digits"));
    assert!(complaint(vault(&rig, "remove nothing", &[])).contains("nothing is named"));
    for words in [&["vault", "remove", "shop"][..], &["vault", "unlock"]] {
        assert!(complaint(rig.cli_with_input(words, "a wrong one\n")).contains("wrong passphrase"));
    }
    rig.cli(&["vault", "lock"]).ok();
    assert!(complaint(rig.cli(&["vault", "list"])).contains("Vault passphrase"));
    assert_eq!(vault(&rig, "list", &[]).ok(), both);

    vault(&rig, "unlock", &[]).ok();
    vault(&rig, "remove visa", &[]).ok();
    assert_eq!(rig.cli(&["vault", "list"]).ok().lines().count(), 1);
}

#[test]
fn an_import_says_what_it_left_out_and_prints_no_secret() {
    let rig = Rig::idle(Setup::default());
    fs::write(rig.home().join("a.csv"), "URL;Username;Password\r\nshop.test;ada;pw-one\r\n;bob;pw-two\r\n").unwrap();
    let first = vault(&rig, "import a.csv --passphrase", &[]);
    assert_eq!(first.stderr, "line 3: skipped: it names no site\n");
    assert!(!first.stdout.contains("pw-") && first.ok().starts_with("Added 1, updated 0, already saved 0."));
    assert!(vault(&rig, "import a.csv", &[]).ok().starts_with("Added 0, updated 0, already saved 1."));

    fs::write(rig.paths.vault_file(), "{").unwrap();
    assert!(complaint(vault(&rig, "import a.csv", &[])).contains("is damaged"));
    assert_eq!(fs::read(rig.paths.vault_file()).unwrap(), b"{");
}

#[test]
fn the_journal_is_shown_as_text_and_verified() {
    let rig = Rig::idle(Setup::default());
    let journal = Journal::new(rig.paths.journal_dir());
    for (session, target) in [("one", "Pay\x1b[2J\nnow"), ("two", "Back")] {
        journal.append(Entry { session: session.into(), target: target.into(), ..Entry::default() }).unwrap();
    }
    assert!(rig.cli(&["journal", "--session", "one"]).ok().ends_with("  one  Pay\\u001b[2J\\nnow\n"));
    assert_eq!(rig.cli(&["journal", "show", "-n", "1", "--json"]).json()["target"], "Back");
    assert!(rig.cli(&["journal", "verify"]).ok().starts_with("Intact: 2 records"));

    let file = rig.paths.journal_dir().join("00000001.jsonl");
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("Back", "Next")).unwrap();
    let verdict = rig.cli(&["journal", "verify"]);
    assert!(verdict.code == 1 && verdict.stdout.contains("line 2: record 2 was changed"), "{verdict:?}");
}
