//! WebBridge's actions, arguments and results, in terms of the catalog's.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tabwarden_shared::catalog::{Common, SPECS, Spec};
use tabwarden_shared::view::SMALLEST_CHUNK;
use tabwarden_shared::{Code, Result, error, fail};

type Args = Map<String, Value>;
/// WebBridge's name for an argument, and the catalog's.
type Renamed = (&'static str, &'static str);

/// WebBridge's name for an action, the catalog's, and the arguments that WebBridge requires under other names.
const ACTIONS: &[(&str, &str, &[Renamed])] = &[
    ("mouse_click", "click", &[]),
    ("key_type", "type", &[]),
    ("send_keys", "press", &[("keys", "key")]),
    ("list_browser_tabs", "list_tabs", &[]),
    ("attach_tab", "find_tab", &[("tabId", "tabId")]),
    ("read_page", "read", &[]),
    ("select_option", "select", &[]),
    ("set_checked", "check", &[]),
    ("go_back", "back", &[]),
    ("go_forward", "forward", &[]),
];
/// WebBridge has these under the catalog's name. As it does, they pass over an argument that they do not know.
const SHARED_ACTIONS: &str = "navigate find_tab list_tabs close_tab close_session snapshot click fill evaluate cdp \
    screenshot save_as_pdf upload network find wait scroll hover drag dialog reload";

const PAGE_CHARS: usize = 60_000;
const CLICKED_TEXT_CHARS: usize = 100;
const SCROLL_PIXELS: f64 = 600.0;

/// How to word the outcome of a translated call.
pub struct Reply {
    shape: Shape,
    /// Arguments that were passed over.
    ignored: Vec<String>,
}

enum Shape {
    /// The catalog's result, with these fields added.
    With(Value),
    Clicked,
    TreeText,
    Page {
        start: usize,
        max_chars: usize,
    },
    Waited,
}

/// The catalog's action and arguments for a request.
pub fn translate(name: &str, mut args: Args) -> Result<(&'static str, Args, Reply)> {
    let alias = ACTIONS.iter().find(|(alias, ..)| *alias == name);
    let Some(spec) = Spec::named(alias.map_or(name, |(_, own, _)| own)) else {
        let all: Vec<_> = SPECS.iter().map(|spec| spec.name).chain(ACTIONS.iter().map(|(alias, ..)| *alias)).collect();
        fail!(UnknownAction, "Unknown tool: {name:.100}. Available: {}", all.join(", "));
    };
    args.retain(|_, value| !value.is_null());
    let mut request = Request { name, args };
    for (theirs, ours) in alias.into_iter().flat_map(|(.., required)| *required) {
        if !request.rename(theirs, ours) {
            fail!(InvalidArguments, "{name}: {theirs} is required");
        }
    }
    let shape = request.reword()?;
    let (mut args, mut ignored) = (request.args, Vec::new());
    if alias.is_some() || SHARED_ACTIONS.split(' ').any(|shared| shared == name) {
        ignored.extend(args.keys().filter(|key| !takes(spec, key)).cloned());
        args.retain(|key, _| takes(spec, key));
    }
    Ok((spec.name, args, Reply { shape, ignored }))
}

fn takes(spec: &Spec, argument: &str) -> bool {
    static ARGUMENTS: LazyLock<HashMap<&str, HashSet<String>>> = LazyLock::new(|| {
        let names = |spec: &Spec| Some(spec.schema().get("properties")?.as_object()?.keys().cloned().collect());
        SPECS.iter().map(|spec| (spec.name, names(spec).unwrap_or_default())).collect()
    });
    Common::KEYS.contains(&argument) || ARGUMENTS[spec.name].contains(argument)
}

struct Request<'a> {
    name: &'a str,
    args: Args,
}

impl Request<'_> {
    fn reword(&mut self) -> Result<Shape> {
        match self.name {
            "find_tab" => self.change("url", |url| url.as_str().filter(|url| url.contains('*')).map(pattern_host)),
            "attach_tab" => self.set("active", true),
            "list_browser_tabs" => self.set("all", true),
            "snapshot" => return self.snapshot(),
            "read_page" => return self.read_page(),
            "screenshot" => self.change("format", |format| (format == "jpg").then_some("jpeg")),
            "click" | "mouse_click" => return Ok(Shape::Clicked),
            "fill" => {
                self.change("value", |value| (value.is_number() || value.is_boolean()).then(|| value.to_string()))
            }
            "key_type" => self.set("insert", true),
            "send_keys" => {
                let os = std::env::consts::OS.replace("macos", "mac").replace("windows", "win");
                return Ok(Shape::With(json!({"os": os})));
            }
            "select_option" => drop(self.rename("label", "value")),
            "drag" => drop(self.rename("from", "selector")),
            "scroll" => self.scroll()?,
            "dialog" => self.dialog()?,
            "upload" => {
                return Ok(Shape::With(
                    json!({"selector": self.args.get("selector"), "files": self.args.get("files")}),
                ));
            }
            "wait" => {
                self.change("timeout_ms", |ms| ms.as_f64().map(|ms| ms.clamp(500.0, 120_000.0) as u64));
                return Ok(Shape::Waited);
            }
            _ => {}
        }
        Ok(Shape::With(Value::Null))
    }

    fn snapshot(&mut self) -> Result<Shape> {
        self.rename("ref", "selector");
        if self.args.get("format").is_none_or(|format| format != "aria") {
            if !self.args.contains_key("chunk") {
                self.args.entry("format").or_insert("tree".into());
            }
            return Ok(Shape::With(Value::Null));
        }
        self.set("format", "text");
        self.args.entry("max_chars").or_insert(PAGE_CHARS.into());
        self.change("max_chars", |limit| {
            (1..SMALLEST_CHUNK as u64).contains(&limit.as_u64()?).then_some(SMALLEST_CHUNK)
        });
        self.change("cursor", |cursor| cursor.as_str()?.parse::<u64>().ok());
        self.args.retain(|key, value| key != "cursor" || value != "");
        self.rename("cursor", "chunk");
        Ok(Shape::TreeText)
    }

    fn read_page(&mut self) -> Result<Shape> {
        let start = self.take("start")?.unwrap_or(0);
        let max_chars = self.take("max_chars")?.filter(|limit| *limit > 0).unwrap_or(PAGE_CHARS);
        self.set("max_chars", 0);
        self.args.entry("selector").or_insert("body".into());
        Ok(Shape::Page { start, max_chars })
    }

    fn scroll(&mut self) -> Result<()> {
        if self.args.contains_key("text") {
            fail!(InvalidArguments, "scroll: text is not supported; use find, and scroll to a ref");
        }
        let (axis, sign) = match self.take::<String>("direction")?.as_deref() {
            None => return Ok(()),
            Some("up") => ("dy", -1.0),
            Some("down") => ("dy", 1.0),
            Some("left") => ("dx", -1.0),
            Some("right") => ("dx", 1.0),
            Some(_) => fail!(InvalidArguments, "scroll: direction must be up, down, left or right"),
        };
        let pixels = self.take(axis)?.map_or(SCROLL_PIXELS, f64::abs);
        self.set(axis, sign * pixels);
        Ok(())
    }

    fn dialog(&mut self) -> Result<()> {
        match self.take::<String>("action")?.as_deref() {
            None | Some("status") => {}
            Some(action @ ("accept" | "dismiss")) => self.set("accept", action == "accept"),
            Some(_) => fail!(InvalidArguments, "dialog: action must be status, accept or dismiss"),
        }
        Ok(())
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.args.insert(key.to_owned(), value.into());
    }

    fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let taken = self.args.remove(key).map(serde_json::from_value).transpose();
        taken.map_err(|fault| error!(InvalidArguments, "{}: {key}: {:.300}", self.name, fault.to_string()))
    }

    /// Whether the argument was given.
    fn rename(&mut self, from: &str, to: &str) -> bool {
        self.args.remove(from).map(|value| self.set(to, value)).is_some()
    }

    /// Replaces an argument, if it was given and `other` has something for it.
    fn change<T: Into<Value>>(&mut self, key: &str, other: impl FnOnce(&Value) -> Option<T>) {
        if let Some(value) = self.args.get(key).and_then(other) {
            self.set(key, value);
        }
    }
}

/// The site of a match pattern such as `*://*.example.com/*`.
fn pattern_host(pattern: &str) -> String {
    let rest = pattern.split_once("://").map_or(pattern, |(_, rest)| rest);
    format!("https://{}", rest.split('/').next().unwrap_or_default().trim_matches(['*', '.', ':']))
}

impl Reply {
    pub fn translate(self, outcome: Result<Value>) -> Result<Value> {
        let mut data = match (outcome, &self.shape) {
            (Err(fault), Shape::Waited) if fault.code == Code::WaitTimeout => {
                return Ok(json!({"ok": false, "timedOut": true, "message": fault.message}));
            }
            (Ok(Value::Object(data)), _) => data,
            (outcome, _) => return outcome,
        };
        let text = |data: &mut Args| match data.shift_remove("text") {
            Some(Value::String(text)) => text,
            _ => String::new(),
        };
        let added = match self.shape {
            Shape::With(fields) => fields,
            Shape::Waited => json!({"ok": true}),
            Shape::Clicked => json!({"text": text(&mut data).chars().take(CLICKED_TEXT_CHARS).collect::<String>()}),
            Shape::TreeText => match ["chunk", "chunks"].map(|key| data.get(key).and_then(Value::as_u64)) {
                // Clients join the chunks with nothing between them.
                [Some(chunk), Some(chunks)] if chunk < chunks => {
                    let lines = text(&mut data).trim_end().to_owned() + "\n";
                    json!({"tree_text": lines, "truncated": true, "next_cursor": (chunk + 1).to_string()})
                }
                _ => json!({"tree_text": text(&mut data)}),
            },
            Shape::Page { start, max_chars } => {
                data.shift_remove("parts");
                let whole = text(&mut data);
                let mut rest = whole.chars().skip(start);
                let part: String = rest.by_ref().take(max_chars).collect();
                match rest.next() {
                    Some(_) => json!({"text": part, "complete": false, "nextStart": start + max_chars}),
                    None => json!({"text": part, "complete": true}),
                }
            }
        };
        if let Value::Object(added) = added {
            data.extend(added);
        }
        data.extend((!self.ignored.is_empty()).then(|| ("ignored".to_owned(), self.ignored.into())));
        Ok(data.into())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn translated(name: &str, args: Value) -> Result<(&'static str, Args, Reply)> {
        translate(name, args.as_object().unwrap().clone())
    }

    #[test]
    fn webbridges_arguments_become_the_catalogs() {
        for (name, args, action, expected) in [
            ("find_tab", json!({"url": "*://*.a.test/*"}), "find_tab", json!({"url": "https://a.test"})),
            ("attach_tab", json!({"tabId": 4}), "find_tab", json!({"tabId": 4, "active": true})),
            (
                "snapshot",
                json!({"ref": "@e1", "max_chars": 9}),
                "snapshot",
                json!({"selector": "@e1", "max_chars": 9, "format": "tree"}),
            ),
            ("fill", json!({"selector": "a", "value": 5, "delay": 1}), "fill", json!({"selector": "a", "value": "5"})),
            ("scroll", json!({"direction": "up", "dy": 50}), "scroll", json!({"dy": -50.0})),
            ("dialog", json!({"action": "dismiss", "text": null}), "dialog", json!({"accept": false})),
            ("check", json!({"chekced": false}), "check", json!({"chekced": false})),
        ] {
            let (own, args, _) = translated(name, args).unwrap();
            assert_eq!((own, Value::from(args)), (action, expected));
        }
        assert_eq!(translated("send_keys", json!({})).err().unwrap().message, "send_keys: keys is required");
        assert!(
            SHARED_ACTIONS
                .split(' ')
                .chain(ACTIONS.iter().map(|(_, own, _)| *own))
                .all(|own| Spec::named(own).is_some())
        );
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_parts_of_a_page_join_to_the_whole(whole in "[a é中😀\n]{0,40}", max_chars in 1..12usize) {
            let (mut joined, mut start) = (String::new(), json!(0));
            while !start.is_null() {
                let (.., reply) = translated("read_page", json!({"start": start, "max_chars": max_chars})).unwrap();
                let part = reply.translate(Ok(json!({"text": whole}))).unwrap();
                joined += part["text"].as_str().unwrap();
                start = part["nextStart"].clone();
                prop_assert_eq!(&part["complete"], start.is_null());
            }
            prop_assert_eq!(joined, whole);
        }
    }
}
