//! What programs written for WebBridge expect, asked for with a bare `curl`.

use std::fs;

use serde_json::{Value, json};

use crate::http::{get, post};
use crate::support::{Ran, Response, Rig, Setup, Site, eventually};

const PAGE: &str = r#"<h1>Notes</h1><input id="name" aria-label="Name"><input type="file" id="file">
    <textarea id="note" onkeydown="keys.push(event.key)"></textarea><div id="editor" contenteditable>old</div>
    <select id="size"><option>Small<option value="l">Large</select><input type="checkbox" id="box">
    <button id="load" onclick="fetch('/api/items').then(reply => reply.json()).then(() => this.after('Loaded'))">Load</button>
    <button id="ask" onclick="answer = confirm('Sure?')">Ask</button>
    <div id="card" draggable="true">Card</div><div id="pile" ondragover="return false" ondrop="dropped = true">Pile</div>
    <script>var keys = [], answer, dropped;
    for (let line = 1; line <= 60; line++) document.write(`<p>Line number ${line}</p>`)</script>"#;

struct Client(Rig);

impl Client {
    fn start() -> Self {
        let rig = Rig::idle(Setup::default());
        let config = format!("scripts.allow = ['127.0.0.1']\nfiles.upload_from = [{:?}]", rig.home());
        fs::write(rig.paths.config_file(), config).unwrap();
        rig.launch().ok();
        Self(rig)
    }

    fn call(&self, action: &str, args: Value) -> (u16, Value) {
        post(&self.0, &json!({"action": action, "args": args, "session": "notes"}).to_string())
    }

    /// The result, which must have at least the `expected` fields.
    #[track_caller]
    fn gives(&self, action: &str, args: Value, expected: Value) -> Value {
        let (status, mut reply) = self.call(action, args);
        assert_eq!((status, &reply["ok"]), (200, &json!(true)), "{action}: {reply}");
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(reply["data"].get(key), Some(value), "{key} of {action}: {reply}");
        }
        reply["data"].take()
    }

    #[track_caller]
    fn fails(&self, action: &str, args: Value, code: &str, words: &str) {
        let (status, reply) = self.call(action, args);
        assert_eq!((status, &reply["ok"], &reply["error"]["code"]), (502, &json!(false), &json!(code)), "{reply}");
        assert!(reply["error"]["message"].as_str().unwrap().contains(words), "{reply}");
    }

    #[track_caller]
    fn page_has(&self, code: &str, value: Value) {
        self.gives("evaluate", json!({"code": code}), json!({"value": value}));
    }
}

#[test]
fn the_core_actions_answer_in_webbridges_shapes() {
    let (client, site) = (Client::start(), Site::start());
    let (url, none) = (site.page(PAGE), || json!({}));
    site.serve("api/items", Response::new("application/json", r#"{"items": [1]}"#));
    let status: Value = serde_json::from_str(&get(&client.0, "/status", &[]).1).unwrap();
    assert!(status["running"] == true && status["extension_connected"] == true, "{status}");
    assert_eq!(status["version"], format!("v{}", status["extension_version"].as_str().unwrap()));

    client.gives("list_tabs", Value::Null, json!({"success": true, "tabs": []}));
    client.fails("snapshot", none(), "tool_error", "session \"notes\" has no tab — navigate or find_tab first");
    let opening = json!({"url": url, "newTab": true, "group_title": "Notes", "retries": 2});
    let id = &client.gives("navigate", opening, json!({"success": true, "url": url, "ignored": ["retries"]}))["tabId"];
    let tab = &client.gives("list_tabs", none(), none())["tabs"][0];
    assert_eq!((&tab["tabId"], &tab["groupTitle"], &tab["active"]), (id, &json!("Notes"), &json!(true)));
    for address in [&*url, "127.0.0.1", "*://127.0.0.1/*"] {
        client.gives("find_tab", json!({"url": address}), json!({"tabId": id, "borrowed": false}));
    }
    let tree = &client.gives("snapshot", none(), json!({"url": url, "title": "Page"}))["tree"];
    let field =
        tree.as_array().unwrap().iter().find(|node| node["role"] == "textbox" && node["name"] == "Name").unwrap();

    client.gives("fill", json!({"selector": field["ref"], "value": 42}), json!({"tag": "INPUT", "mode": "value"}));
    client.gives("fill", json!({"selector": "#editor", "value": "new"}), json!({"mode": "contenteditable"}));
    let clicked =
        client.gives("mouse_click", json!({"selector": "#note"}), json!({"success": true, "tag": "TEXTAREA"}));
    assert!(clicked["x"].is_number() && clicked["y"].is_number());
    client.gives("key_type", json!({"text": "a\nbcd"}), json!({"success": true, "length": 5}));
    client.gives("send_keys", json!({"keys": "backspace", "repeat": 2}), json!({"dispatched": 2, "os": "linux"}));
    let typed = "[document.querySelector('#name').value, editor.textContent, note.value, ...keys]";
    client.page_has(typed, json!(["42", "new", "a\nb", "Backspace", "Backspace"]));
    assert_eq!(client.gives("evaluate", json!({"code": "undefined"}), none()), json!({"type": "undefined"}));
    client.gives("evaluate", json!({"code": "Promise.resolve(null)"}), json!({"type": "object", "value": null}));
    assert!(client.gives("cdp", json!({"method": "DOM.getDocument"}), none())["root"]["nodeId"].is_number());

    client.gives("network", json!({"cmd": "start"}), json!({"success": true}));
    client.gives(
        "click",
        json!({"selector": "#none, #load"}),
        json!({"success": true, "tag": "BUTTON", "text": "Load"}),
    );
    let request = eventually("the request was complete", || {
        let listed = client.gives("network", json!({"cmd": "list", "filter": "/api/"}), none());
        Some(listed["requests"][0].clone()).filter(|request| request["completed"] == true)
    });
    let detail = json!({"status": 200, "method": "GET", "base64Encoded": false, "body": {"items": [1]}});
    client.gives("network", json!({"cmd": "detail", "requestId": request["requestId"]}), detail);

    let pdf = client.0.home().join("new/page.pdf");
    let picture =
        client.gives("screenshot", json!({"format": "jpeg"}), json!({"format": "jpeg", "mimeType": "image/jpeg"}));
    assert_eq!(picture["sizeBytes"], fs::metadata(picture["path"].as_str().unwrap()).unwrap().len());
    client.gives("save_as_pdf", json!({"paper_format": "a4", "path": pdf}), json!({"path": pdf, "pageTitle": "Page"}));
    client.gives("upload", json!({"selector": "#file", "files": [pdf]}), json!({"fileCount": 1, "files": [pdf]}));

    client.fails("click", json!({"selector": "#none"}), "extension_error", "element not found: #none");
    client.fails("click", json!({"selector": "e999"}), "extension_error", "unknown ref");
    client.fails("fill", json!({"selector": "#name"}), "extension_error", "fill: value is required");
    client.fails("evaluate", json!({"code": "nope"}), "extension_error", "evaluate: ReferenceError");
    client.fails("cdp", json!({"method": "Target.getTargets"}), "extension_error", "Not allowed");
    client.fails("find_tab", json!({"url": "a.test"}), "extension_error", "no tab matching a.test in this session");
    client.fails("fly", none(), "extension_error", "Unknown tool: fly. Available: navigate, ");
    client.gives("close_tab", none(), json!({"success": true, "closed": true}));
    client.gives("navigate", json!({"url": url}), none());
    client.gives("close_session", none(), json!({"success": true, "closed": 1}));
}

#[test]
fn the_later_actions_answer_in_webbridges_shapes() {
    let (client, site) = (Client::start(), Site::start());
    let (url, done) = (site.page(PAGE), || json!({"success": true}));
    let id = &client.gives("navigate", json!({"url": url}), done())["tabId"];
    client.gives("navigate", json!({"url": site.page("Other"), "newTab": true}), done());
    client.gives("attach_tab", json!({"tabId": id}), json!({"url": url, "title": "Page", "borrowed": false}));
    client.fails("list_browser_tabs", json!({}), "tool_error", "");

    let (mut text, mut cursor) = (String::new(), json!(""));
    while !cursor.is_null() {
        let part = client.gives("snapshot", json!({"format": "aria", "max_chars": 400, "cursor": cursor}), json!({}));
        text += part["tree_text"].as_str().unwrap();
        cursor = part["next_cursor"].clone();
    }
    assert!((1..=60).all(|number| text.lines().any(|line| line == format!("Line number {number}"))), "{text}");
    client.gives("read_page", json!({"max_chars": 7}), json!({"text": "# Notes", "complete": false, "nextStart": 7}));
    let found = &client.gives("find", json!({"query": "load"}), json!({"totalMatches": 1}))["matches"][0];
    assert_eq!(client.gives("snapshot", json!({"ref": found["ref"]}), json!({}))["tree"][0]["name"], "Load");
    client.gives("wait", json!({"text": "NOTES", "timeout_ms": 999_999}), json!({"ok": true}));
    client.gives("wait", json!({"text": "Never", "timeout_ms": 1}), json!({"timedOut": true}));

    client.gives("select_option", json!({"selector": "#size", "label": "Large"}), done());
    client.gives("set_checked", json!({"selector": "#box", "checked": true}), done());
    client.gives("hover", json!({"selector": "#card"}), done());
    client.gives("drag", json!({"from": "#card", "to": "#pile"}), done());
    client.gives("click", json!({"selector": "#ask"}), done());
    assert_eq!(client.gives("dialog", json!({"action": "status"}), done())["dialog"]["message"], "Sure?");
    client.gives("dialog", json!({"action": "dismiss"}), done());
    client.gives("scroll", json!({"direction": "down"}), done());
    client.page_has("[size.value, box.checked, dropped, answer, scrollY]", json!(["l", true, true, false, 600]));
    let next = site.page("Next");
    client.gives("navigate", json!({"url": next}), done());
    client.gives("go_back", json!({}), json!({"url": url}));
    client.gives("go_forward", json!({}), json!({"url": next}));
}

#[test]
fn the_command_is_added_only_where_nothing_is() {
    let client = Client(Rig::idle(Setup::default()));
    let (rig, path) = (&client.0, client.0.home().join(".kimi-webbridge/bin/kimi-webbridge"));
    rig.cli(&["install", "--webbridge"]).ok();
    assert!(rig.cli(&["install", "--webbridge"]).ok().contains("now find"));
    let run = |word| Ran::of(rig.program(&path).arg(word).env_remove("TABWARDEN_HOME"), "");
    assert_eq!((run("status").code, &run("status").json()["running"]), (0, &json!(false)));
    run("start").ok();
    let status = run("status").json();
    assert!(status["running"] == true && status["version"].as_str().unwrap().starts_with('v'), "{status}");
    assert_eq!(status["pid"], rig.status()["pid"]);
    client.fails("navigate", json!({"url": "a.test"}), "extension_not_connected", "no extension connected");
    rig.cli(&["uninstall"]).ok();
    assert!(!path.exists());

    fs::write(&path, "the vendor's").unwrap();
    assert!(rig.cli(&["install", "--webbridge"]).ok().contains("left alone"));
    rig.cli(&["uninstall"]).ok();
    assert_eq!(fs::read_to_string(path).unwrap(), "the vendor's");
}
