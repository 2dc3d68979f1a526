//! The command line.

use serde_json::{Value, json};
use tabwarden_shared::catalog::SPECS;

use crate::support::{Ran, Rig, Setup, tests_dir};

#[test]
fn the_example_in_each_actions_help_means_what_the_catalog_says() {
    let rig = Rig::idle(Setup::default());
    for spec in SPECS {
        let help = rig.cli(&[spec.name, "--help"]).ok();
        assert!(!help.contains('\x1b'), "colour in a pipe");
        let example = help.lines().find_map(|line| line.strip_prefix("Example: ")).unwrap();
        let script = format!("tabwarden() {{ \"$0\" \"$@\"; }}; {example} --dry-run");
        let mut request = Ran::of(rig.program("sh").args(["-c", &script, env!("CARGO_BIN_EXE_tabwarden")]), "").json();
        request["args"].as_object_mut().unwrap().remove("path");
        let args: Value = serde_json::from_str(spec.example).unwrap();
        assert_eq!(request, json!({"action": spec.name, "args": args, "session": "default"}));
    }
    assert_eq!(rig.status()["running"], false, "a dry run or status started the host");
}

#[test]
fn paths_are_made_absolute() {
    let rig = Rig::idle(Setup::default());
    let steps =
        json!([{"action": "upload", "args": {"selector": "@e1", "files": ["cv.pdf"]}}, {"action": "screenshot"}]);
    let request = rig.cli_with_input(&["batch", "--dry-run"], &steps.to_string()).json();
    let steps = &request["args"]["steps"];
    assert_eq!(steps[0]["args"]["files"], json!([rig.home().canonicalize().unwrap().join("cv.pdf")]));
    assert_eq!(steps[1]["args"], json!({}), "the host, which may be elsewhere, picks a picture's place");
}

#[test]
fn bad_input_names_its_cause_in_text_and_in_json() {
    let rig = Rig::idle(Setup::default());
    for (words, stdin, exit, code, cause) in [
        (&["navigate"][..], "", 2, "invalid_arguments", "url is required"),
        (&["click", "--selecter", "a"], "", 2, "invalid_arguments", "--selecter"),
        (&["snapshot", "--max-chars", "-1"], "", 2, "invalid_arguments", "max_chars"),
        (&["batch"], "[{", 2, "invalid_arguments", "steps is not JSON"),
        (&["batch"], "{}", 2, "invalid_arguments", "steps"),
        (&["navigate", "http://a.test"], "", 3, "browser_not_connected", "browser"),
    ] {
        let text = rig.cli_with_input(words, stdin);
        assert!(text.code == exit && text.stdout.is_empty() && text.stderr.contains(cause), "{text:?}");
        let ran = rig.cli_with_input(&[words, &["--output", "json"]].concat(), stdin);
        let reply = ran.json();
        assert_eq!((ran.code, &reply["ok"], &reply["error"]["code"]), (exit, &json!(false), &json!(code)), "{reply}");
        assert!(
            reply["requestId"].is_string() && reply["error"]["message"].as_str().unwrap().contains(cause),
            "{reply}"
        );
    }
    let unknown = rig.cli(&["snapshoot"]);
    assert!(unknown.code == 2 && unknown.stderr.contains("snapshot"), "{unknown:?}");
    assert_eq!(rig.cli(&["schema", "fly"]).code, 2);
}

#[test]
fn it_describes_every_action() {
    let rig = Rig::idle(Setup::default());
    let (discovered, schemas) = (rig.cli(&["discover"]).json(), rig.cli(&["schema"]).json());
    let (help, completions) = (rig.cli(&["--help"]).ok(), rig.cli(&["completions", "bash"]).ok());
    for (index, spec) in SPECS.iter().enumerate() {
        assert_eq!(discovered["actions"][index]["name"], spec.name);
        assert!(schemas[spec.name]["properties"]["tabId"].is_object());
        assert!(help.contains(spec.name) && completions.contains(spec.name));
    }
    assert_eq!(rig.cli(&["schema", "save-as-pdf"]).json(), schemas["save_as_pdf"]);
}

#[test]
fn the_reference_is_not_stale() {
    let written = std::fs::read_to_string(tests_dir().join("../docs/reference.md")).unwrap();
    let generated = Rig::idle(Setup::default()).cli(&["reference"]).ok();
    assert!(written == generated, "docs/reference.md is stale: run `cargo xtask docs`");
}
