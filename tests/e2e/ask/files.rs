//! Attachments and `vision`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{Running, StandIn, data, fails};
use crate::support::{Operator, Ran, Rig, Setup};

const TOKEN: &str = "ghp_Zk3vQ8rT1mXw9LbN4cYe7HsJ2uPa6DfG0iVo";
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0picture";

fn write(folder: &Path, files: &[(&str, &[u8])]) {
    for (name, content) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), content).unwrap();
    }
}

/// A rig whose folder `open` may be uploaded from.
fn rig_with_open_folder() -> Rig {
    let rig = Rig::idle(Setup::default());
    fs::write(rig.paths.config_file(), format!("files.upload_from = [{:?}]", rig.home().join("open"))).unwrap();
    rig.launch().ok();
    rig
}

fn column<'a>(rows: &'a Value, key: &str) -> Vec<&'a str> {
    rows.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap()).collect()
}

#[test]
fn texts_are_merged_and_masked_and_only_open_folders_leave_unasked() {
    let rig = rig_with_open_folder();
    let sites = StandIn::both(&rig);
    let code = format!("let token = \"{TOKEN}\";");
    write(rig.home(), &[("open/a.rs", code.as_bytes()), ("open/b.md", b"Notes"), ("open/.env", b"A=hidden")]);
    write(rig.home(), &[("open/Pending.jpg", PNG), ("open/paper", b"%PDF-1.7"), ("closed/c.txt", b"private")]);
    for (site, provider) in sites.iter().zip(["qwen", "deepseek"]) {
        let done = data(&rig, &["ask", &format!("Is {TOKEN} used?"), "-p", provider, "-f", "open"]);
        assert_eq!(done["context"]["omittedFiles"], json!([{"path": "open/.env", "reason": "looks secret"}]));
        let sent = site.state().sent[0].clone();
        assert_eq!(column(&sent["files"], "type"), ["text/plain", "image/png", "application/pdf"]);
        let bundle = "===== open/a.rs =====\nlet token = \"‹masked›\";\n\n===== open/b.md =====\nNotes\n\n";
        assert_eq!(json!([sent["prompt"], sent["files"][0]["content"]]), json!(["Is ‹masked› used?", bundle]));
        assert!(!sent.to_string().contains("busy"), "it was sent during the upload");

        let held =
            fails(&rig, &["ask", "And?", "-p", provider, "-f", "open/b.md,closed/c.txt"], "confirmation_unavailable");
        assert_eq!((&held["category"], site.sent(&[]).len()), (&json!("upload"), 1));
    }
    assert_eq!(sites[1].sent(&["model"]), ["vision"]);
    write(rig.home(), &[("state/note.txt", b"ours")]);
    fails(&rig, &["ask", "And?", "-f", "state/note.txt"], "file_refused");
}

#[test]
fn the_operator_is_shown_the_files_behind_a_bundle() {
    let (rig, operator) = Operator::with_rig("");
    let [qwen, _deepseek] = StandIn::both(&rig);
    write(rig.home(), &[("work/a.txt", b"one"), ("work/b.txt", b"two")]);
    let mut run = Running::start(&rig, &["Read", "-p", "qwen", "-f", "work"]);
    operator.prompt().shows(&["work/a.txt", "work/b.txt"]).answer("always");
    run.ends("completed", 0);
    data(&rig, &["ask", "Again", "-p", "qwen", "-f", "work/b.txt"]);
    assert_eq!(qwen.sent(&["prompt"]), ["Read", "Again"]);
}

#[test]
fn vision_returns_the_parsed_shape_with_its_uncertainties() {
    let rig = rig_with_open_folder();
    let [qwen, _deepseek] = StandIn::both(&rig);
    write(rig.home(), &[("open/old/shot.dat", PNG), ("open/new/shot.png", b"GIF89a\0"), ("open/fake.png", b"text")]);
    let table = json!({"columns": ["a_b"], "rows": [["2*3*4"]], "uncertainties": ["row 2 is \"blurred\""]});
    qwen.will_reply(json!([{"html": format!("<p>Here:</p><pre><code class=language-json>{table:#}</code></pre>")}]));
    let read = rig.cli(&["vision", "analyze", "open/old/shot.dat", "--type", "table"]).json();
    assert_eq!(json!([read["command"], read["data"]["analysis"]]), json!(["vision.analyze", table]));
    assert_eq!(
        json!([read["data"]["uncertainties"], read["data"]["missingFields"]]),
        json!([table["uncertainties"], ["notes"]])
    );

    qwen.will_reply(json!([{"error": "High demand"}]));
    qwen.will_reply(json!([{"html": "They look alike."}]));
    let prose = fails(&rig, &["vision", "compare", "open/old/shot.dat", "open/new/shot.png"], "answer_malformed");
    assert_eq!(prose["details"]["response"], "They look alike.");
    assert_eq!(qwen.sent(&["chat", "model"])[1..], ["chat-1 Qwen3.8-Max-Preview", "chat-1 Qwen3.7-Plus"]);
    assert_eq!(column(&qwen.state().sent[2]["files"], "name"), ["shot.png", "shot-2.gif"]);
    fails(&rig, &["vision", "analyze", "open/fake.png"], "file_refused");
    fails(&rig, &["vision", "analyze", "open/new/shot.png", "-m", "max"], "invalid_arguments");
    assert_eq!(data(&rig, &["ask", "x", "-p", "qwen", "--dry-run"])["selection"]["conversationId"], Value::Null);
}

#[test]
fn inputs_are_sorted_without_a_browser() {
    let rig = Rig::idle(Setup::default());
    let _sites = StandIn::both(&rig);
    let folder = rig.home().join("repo");
    write(
        &folder,
        &[("src/a.rs", b"fn a() {}"), ("src/deep/b.rs", &[b'b'; 900]), ("src/c.o", b"\0"), ("src/id_rsa", b"k")],
    );
    write(&folder, &[("src/target/x.rs", b"x"), ("src/skip.log", b"x"), (".gitignore", b"*.log"), (".env", b"A=1")]);
    write(&folder, &[("lists/some", b"# two\n../src/a.rs\n../src/deep\n")]);
    std::os::unix::fs::symlink(folder.join(".env"), folder.join("src/innocent.txt")).unwrap();
    let run = |words: &[&str]| Ran::of(rig.command().current_dir(&folder).args(words).args(["-o", "json"]), "").json();
    let explain = |words: &[&str]| run(&[&["ask", "x", "--dry-run"], words].concat())["data"]["context"].take();
    for (given, texts, rejected) in [
        ("src", &["src/a.rs", "src/deep/b.rs"][..], &["src/c.o", "src/id_rsa"][..]),
        ("src/*.rs", &["src/a.rs"], &[]),
        ("**/b.rs", &["src/deep/b.rs"], &[]),
        ("@lists/some", &["src/a.rs", "src/deep/b.rs"], &[]),
        ("src/a.rs,src/innocent.txt,src/a.rs", &["src/a.rs"], &[".env"]),
    ] {
        let context = explain(&["-f", given]);
        assert_eq!(
            (&column(&context["text"], "path")[..], &column(&context["rejected"], "path")[..]),
            (texts, rejected)
        );
    }
    let packed = run(&["context", "pack", "-f", "src", "--context-limit", "200"])["data"].take();
    assert!(packed["truncatedFiles"] == json!(["src/deep/b.rs"]) && packed["fromCache"] == false, "{packed}");
    assert!(fs::read(packed["path"].as_str().unwrap()).unwrap().len() <= 200);
    assert_eq!(run(&["context", "pack", "-f", "src", "--context-limit", "200"])["data"]["fromCache"], true);
    for given in ["missing.rs", "*.py", ".env"] {
        assert_eq!(run(&["ask", "x", "-f", given])["error"]["code"], "file_refused", "{given}");
    }

    let script = "git init -q && git add -A && git -c user.name=t -c user.email=t@t.test commit -qm start";
    Ran::of(rig.program("sh").current_dir(&folder).args(["-c", script]), "").ok();
    write(&folder, &[("src/a.rs", b"fn changed() {}"), (".env", b"A=hidden")]);
    let diff = fs::read_to_string(run(&["context", "pack", "--diff"])["data"]["path"].as_str().unwrap()).unwrap();
    assert!(diff.contains("+fn changed() {}") && !diff.contains("hidden"), "{diff}");
    assert_eq!(rig.status()["running"], false);
}
