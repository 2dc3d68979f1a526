//! Plays the page cases of `tests/cases` as an agent on the socket would. `tests/cases/README.md` has their format.

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Rig, Session, Site, tests_dir};

const PLAYERS: usize = 2;
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    name: String,
    page: String,
    about: String,
    /// Chrome brings a pop-up, or a tab with a beforeunload dialog, forward for a moment.
    #[serde(default)]
    pub comes_forward: bool,
    steps: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Step {
    see: Texts,
    not_see: Texts,
    keep: Option<String>,
    #[serde(rename = "do")]
    action: Option<String>,
    target: Option<Value>,
    args: serde_json::Map<String, Value>,
    error: Option<String>,
    says: Texts,
    omits: Texts,
    /// Values by their JSON pointers.
    reply: BTreeMap<String, Value>,
    /// JSON pointers by the names to keep their values under.
    note: BTreeMap<String, String>,
    repeat: bool,
}

#[derive(Default, Deserialize)]
#[serde(untagged)]
enum Texts {
    #[default]
    None,
    One(String),
    Many(Vec<String>),
}

impl Texts {
    fn all(&self) -> &[String] {
        match self {
            Self::None => &[],
            Self::One(text) => std::slice::from_ref(text),
            Self::Many(texts) => texts,
        }
    }
}

/// The cases of these files, or those of them that `CASES` names.
pub fn load(files: &[&str]) -> Vec<Case> {
    let read = |file: &&str| {
        let text = fs::read_to_string(tests_dir().join(format!("cases/{file}.json"))).unwrap();
        serde_json::from_str::<Vec<Case>>(&text).unwrap_or_else(|fault| panic!("{file}.json: {fault}"))
    };
    let wanted = std::env::var("CASES").ok();
    let is_wanted = |case: &Case| wanted.as_ref().is_none_or(|names| names.split(',').any(|name| name == case.name));
    files.iter().flat_map(read).filter(is_wanted).collect()
}

/// Plays them all, and then fails with every step that went wrong. `engine` is where it must run at first.
pub fn play(rig: &Rig, site: &Site, engine: &str, cases: &[Case]) {
    let (waiting, faults) = (Mutex::new(cases.iter()), Mutex::new(Vec::new()));
    let next = || waiting.lock().next();
    std::thread::scope(|scope| {
        for _ in 0..PLAYERS {
            scope.spawn(|| {
                while let Some(case) = next() {
                    let found = Player::new(rig, site).play(case, site, engine);
                    faults.lock().extend(found);
                }
            });
        }
    });
    let faults = faults.into_inner();
    assert!(faults.is_empty(), "{} of {} cases failed:\n\n{}", faults.len(), cases.len(), faults.join("\n\n"));
}

struct Player {
    session: Session,
    kept: BTreeMap<String, Value>,
    patience: Duration,
}

type Checked<T = ()> = Result<T, String>;

impl Player {
    fn new(rig: &Rig, site: &Site) -> Self {
        let places = [("site", site.url("")), ("pages", format!("{}/", tests_dir().join("pages").display()))];
        let kept = places.into_iter().map(|(name, place)| (name.to_owned(), place.into())).collect();
        Self { session: rig.session(), kept, patience: PATIENCE }
    }

    fn play(mut self, case: &Case, site: &Site, engine: &str) -> Option<String> {
        let opening = json!({"do": "navigate", "args": {"url": site.url(&case.page)}});
        // Aiming brings the engine into a page that allows it.
        let aiming = json!({"do": "inspect", "args": {"selector": "html"}});
        let placed = json!({"do": "status", "reply": {"/engine": engine}});
        let mut faults = Vec::new();
        for step in [&opening, &aiming, &placed].into_iter().chain(&case.steps) {
            let parsed = serde_json::from_value(self.filled(step)).map_err(|fault| fault.to_string());
            if let Err(fault) = parsed.and_then(|step| self.step(&step)) {
                faults.push(format!("  {:.140}\n    {fault}", step.to_string()));
                self.patience = Duration::from_secs(1);
            }
        }
        let report = (!faults.is_empty()).then(|| {
            let page = self.text().unwrap_or_else(|fault| fault);
            format!("{}: {}\n{}\n  The page at the end:\n{page:.1200}", case.name, case.about, faults.join("\n"))
        });
        self.session.ok("close_session", json!({}));
        report
    }

    /// Puts what was kept in place of each `$name`.
    fn filled(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => {
                text.strip_prefix('$').and_then(|name| self.kept.get(name)).cloned().unwrap_or_else(|| {
                    let texts = self.kept.iter().filter_map(|(name, kept)| Some((format!("${name}/"), kept.as_str()?)));
                    texts.fold(text.clone(), |text, (name, kept)| text.replace(&name, kept)).into()
                })
            }
            Value::Array(items) => items.iter().map(|item| self.filled(item)).collect(),
            Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), self.filled(field))).collect(),
            other => other.clone(),
        }
    }

    fn patiently<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Checked<T>) -> Checked<T> {
        let start = Instant::now();
        loop {
            match attempt(self) {
                Err(_) if start.elapsed() < self.patience => std::thread::sleep(Duration::from_millis(30)),
                outcome => return outcome,
            }
        }
    }

    fn text(&mut self) -> Checked<String> {
        let snapshot = self.session.call("snapshot", json!({"format": "text", "max_chars": 0}));
        Ok(snapshot.map_err(|fault| fault.to_string())?["text"].as_str().unwrap().to_owned())
    }

    fn ref_of(&mut self, target: &Value) -> Checked<Value> {
        fn collect(nodes: &Value, target: &Value, refs: &mut Vec<Value>) {
            for node in nodes.as_array().into_iter().flatten() {
                let fits = |key| target.get(key).is_none_or(|wanted| node[key] == *wanted);
                refs.extend(node.get("ref").filter(|_| ["name", "role", "description"].into_iter().all(fits)).cloned());
                collect(&node["children"], target, refs);
            }
        }
        if let Some(name) = target["kept"].as_str() {
            return self.kept.get(name).cloned().ok_or_else(|| format!("{name} was never kept"));
        }
        self.patiently(|player| {
            let snapshot = player.session.call("snapshot", json!({})).map_err(|fault| fault.to_string())?;
            let mut refs = Vec::new();
            collect(&snapshot["tree"], target, &mut refs);
            let nth = target["nth"].as_u64().unwrap_or(0) as usize;
            refs.into_iter().nth(nth).ok_or_else(|| format!("no ref for {target}"))
        })
    }

    fn step(&mut self, step: &Step) -> Checked {
        let mut args = step.args.clone();
        if let Some(target) = &step.target {
            args.insert("selector".to_owned(), self.ref_of(target)?);
        }
        if let Some(to) = args.get_mut("to").filter(|to| to.is_object()) {
            *to = self.ref_of(to)?;
        }
        match (&step.keep, &step.action) {
            (Some(name), _) => {
                self.kept.insert(name.clone(), args["selector"].clone());
                Ok(())
            }
            (_, Some(action)) if step.repeat => self.patiently(|player| player.act(action, args.clone().into(), step)),
            (_, Some(action)) => self.act(action, args.into(), step),
            _ => {
                let mut text = String::new();
                let seen = self.patiently(|player| {
                    text = player.text()?;
                    compare(&text, &step.see, &Texts::None)
                });
                compare(&text, &step.see, &step.not_see).and(seen)
            }
        }
    }

    fn act(&mut self, action: &str, args: Value, step: &Step) -> Checked {
        let reply = self.session.call(action, args).unwrap_or_else(|fault| json!(fault));
        let failure = self.session.heard.last().and_then(|line| line["error"]["code"].as_str());
        let at = |pointer: &str| reply.pointer(pointer).cloned().unwrap_or_default();
        self.kept.extend(step.note.iter().map(|(name, pointer)| (name.clone(), at(pointer))));
        let checked = match step.reply.iter().find(|(pointer, wanted)| at(pointer) != **wanted) {
            _ if failure != step.error.as_deref() => Err(format!("expected {}", step.error.as_deref().unwrap_or("ok"))),
            Some((pointer, wanted)) => Err(format!("{pointer} is not {wanted}")),
            None => compare(&texts_in(&reply), &step.says, &step.omits),
        };
        checked.map_err(|fault| format!("{fault}, in {:.1200}", reply.to_string()))
    }
}

fn texts_in(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(texts_in).collect(),
        Value::Object(fields) => fields.values().map(texts_in).collect(),
        _ => String::new(),
    }
}

fn compare(text: &str, wanted: &Texts, unwanted: &Texts) -> Checked {
    let missing: Vec<_> = wanted.all().iter().filter(|wanted| !text.contains(*wanted)).collect();
    let present: Vec<_> = unwanted.all().iter().filter(|unwanted| text.contains(*unwanted)).collect();
    if missing.is_empty() && present.is_empty() { Ok(()) } else { Err(format!("lacks {missing:?}, has {present:?}")) }
}
