//! Every door leads to the same actions and the same guard.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::http::post;
use crate::mcp::Mcp;
use crate::support::{Rig, Setup, Site, tests_dir};

pub const SIGN_UP: &str = r#"<form onsubmit="this.after('Welcome, ' + this.who.value); return false">
    <label>Name <input name="who"></label> <button>Join</button></form>"#;
const ACCOUNT: &str = r#"<label>Password <input type="password" value="hunter2-hunter2"></label>
    <button id="pay" onclick="fetch('/done')">Pay now</button>
    <button id="delete" onclick="fetch('/done')">Delete account</button>"#;

pub fn client_script(name: &str) -> PathBuf {
    tests_dir().join("clients").join(name)
}

/// Gives all that the agent hears, or the code of the error.
type Door<'a> = Box<dyn FnMut(&str, Value) -> Result<String, String> + 'a>;

fn doors(rig: &Rig) -> [(&'static str, Door<'_>); 4] {
    let outcome = |reply: &Value, code: &str| match reply["error"][code].as_str() {
        Some(code) => Err(code.to_owned()),
        None => Ok(reply["data"].to_string()),
    };
    let (mut wire, mut mcp) = (rig.wire(), Mcp::start(rig, &[]));
    let socket = move |action: &str, args| outcome(&wire.ask(json!({"action": action, "args": args})), "code");
    let cli = move |action: &str, args: Value| {
        let flag =
            |(name, value): (&String, &Value)| format!("--{name}={}", value.as_str().unwrap_or(&value.to_string()));
        let flags: Vec<_> = args.as_object().unwrap().iter().map(flag).collect();
        let words = [action, "--session=cli", "--output=json"].into_iter().chain(flags.iter().map(String::as_str));
        outcome(&rig.cli(&words.collect::<Vec<_>>()).json(), "code")
    };
    let mcp = move |action: &str, args| {
        let code = |text: String| {
            text.lines().find_map(|line| Some(line.strip_prefix("error ")?.split(':').next()?.to_owned()))
        };
        mcp.call(action, args).map_err(|text| code(text).unwrap())
    };
    let http = move |action: &str, args| {
        outcome(&post(rig, &json!({"action": action, "args": args, "session": "http"}).to_string()).1, "reason")
    };
    [("socket", Box::new(socket)), ("cli", Box::new(cli)), ("mcp", Box::new(mcp)), ("http", Box::new(http))]
}

#[test]
fn each_door_does_the_same_task_and_meets_the_same_refusals() {
    let (rig, site) =
        (Rig::launched(Setup { config: "sites.deny = ['denied.test']", ..Setup::default() }), Site::start());
    let strangers_tab = rig.session().ok("navigate", json!({"url": site.page("Private")}))["tabId"].take();
    let held = Err("confirmation_unavailable");
    let steps = [
        ("snapshot", json!({}), Err("no_tab")),
        ("navigate", json!({"url": site.page(&format!("{SIGN_UP}{ACCOUNT}"))}), Ok("Page")),
        ("snapshot", json!({}), Ok("‹masked›")),
        ("fill", json!({"selector": "[name=who]", "value": "Zoë 中"}), Ok("")),
        ("click", json!({"selector": "form button"}), Ok("Welcome, Zoë 中")),
        ("batch", json!({"steps": [{"action": "inspect", "args": {"selector": "[type=password]"}}]}), Ok("‹masked›")),
        ("click", json!({"selector": "#none"}), Err("element_not_found")),
        ("click", json!({"selector": "#pay"}), held),
        ("batch", json!({"steps": [{"action": "press", "args": {"selector": "#delete", "key": "Enter"}}]}), held),
        ("click", json!({"selector": "form button", "intent_category": "payment"}), held),
        ("evaluate", json!({"code": "fetch('/done')"}), held),
        ("fill", json!({"selector": "[type=password]", "value": "guess"}), Err("sensitive_value_refused")),
        (
            "type",
            json!({"selector": "[type=password]", "text": "guess", "insert": true}),
            Err("sensitive_value_refused"),
        ),
        ("navigate", json!({"url": format!("file://{}", rig.paths.config_file().display())}), Err("forbidden_scheme")),
        ("navigate", json!({"url": site.url_on("denied.test", "done")}), Err("origin_not_allowed")),
        ("read", json!({"tabId": strangers_tab}), Err("tab_not_owned")),
        ("screenshot", json!({"path": rig.paths.config_file()}), Err("file_refused")),
        ("close_session", json!({}), Ok("")),
    ];
    for (name, mut door) in doors(&rig) {
        for (action, args, expected) in &steps {
            match (door(action, args.clone()), expected) {
                (Ok(heard), Ok(words)) if heard.contains(words) && !heard.contains("hunter2") => {}
                (Err(code), Err(expected)) if code == *expected => {}
                (heard, _) => panic!("{action} {args} on {name} gave {heard:?}, not {expected:?}"),
            }
        }
    }
    assert!(site.received_at("done").is_empty());
}

#[test]
fn the_skill_goes_to_the_agents_found_and_spares_an_edited_one() {
    let rig = Rig::idle(Setup::default());
    let skill = |agent: &str| rig.home().join(agent).join("skills/tabwarden/SKILL.md");
    rig.cli(&["install-skill"]).ok();
    let text = fs::read_to_string(skill(".agents")).unwrap();
    assert!(text.starts_with("---\nname: tabwarden\ndescription: ") && text.contains("A refusal is final"));

    fs::create_dir(rig.home().join(".claude")).unwrap();
    fs::create_dir_all(skill(".codex").parent().unwrap()).unwrap();
    fs::write(skill(".codex"), "mine").unwrap();
    let printed = rig.cli(&["install-skill"]).ok();
    assert_eq!([".claude", ".codex"].map(|agent| fs::read_to_string(skill(agent)).unwrap()), [&*text, "mine"]);
    assert!(!rig.home().join(".cursor").exists() && printed.contains("[mcp_servers.tabwarden]"), "{printed}");
    let settings: Value = printed.lines().find_map(|line| serde_json::from_str(line).ok()).unwrap();
    let server = &settings["mcpServers"]["tabwarden"];
    assert_eq!((&server["command"], &server["args"]), (&json!(env!("CARGO_BIN_EXE_tabwarden")), &json!(["mcp"])));
    assert_eq!(server["env"]["TABWARDEN_HOME"], json!(rig.home()));
}
