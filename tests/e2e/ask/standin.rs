//! The server of a stand-in chat site. `tests/pages/chat/standin.js` is its page.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

use crate::support::{Response, Rig, Site};

const MOST_CHATS: usize = 40;
const TIMING: &str = "poll_ms = 60\nsettle_ms = 300\nunsure_settle_ms = 600\nfallback_ms = 1\n";

/// A reply is a list of frames: `{html, thinking, error, second, stray, drawn}`. The page draws one after the other,
/// with a stop button until the last. It stays at one that has `hold` while the site is held. No frames lose the prompt.
#[derive(Default)]
pub struct State {
    pub replies: VecDeque<Value>,
    pub is_held: bool,
    /// Each prompt that was received, with its model, modes, files and `chat`.
    pub sent: Vec<Value>,
    /// Each turn with the frames that it has left.
    pub chats: BTreeMap<String, Vec<(Value, VecDeque<Value>)>>,
    /// HTML for the end of the page.
    pub extra: String,
    /// A model that is not offered.
    pub lacks: String,
}

impl State {
    fn next_reply(&mut self, prompt: &Value) -> VecDeque<Value> {
        let usual = || json!([{"hold": true}, {"html": format!("<p>Answer to {}</p>", prompt.as_str().unwrap())}]);
        serde_json::from_value(self.replies.pop_front().unwrap_or_else(usual)).unwrap()
    }

    fn send(&mut self, mut turn: Value) -> Value {
        let id = turn["id"].as_str().map_or_else(|| format!("chat-{}", self.sent.len()), str::to_owned);
        turn["chat"] = json!(id);
        self.sent.push(turn.clone());
        let frames = self.next_reply(&turn["prompt"]);
        if frames.is_empty() {
            return Value::Null;
        }
        self.chats.entry(id.clone()).or_default().push((turn, frames));
        id.into()
    }

    fn again(&mut self, asked: Value) -> Value {
        let frames = self.next_reply(&json!("it again"));
        self.chats.get_mut(asked["id"].as_str().unwrap()).unwrap().last_mut().unwrap().1 = frames;
        Value::Null
    }

    fn chat(&mut self, asked: Value) -> Value {
        let turns = self.chats.get_mut(asked["id"].as_str().unwrap()).into_iter().flatten();
        let show = |(turn, frames): &mut (Value, VecDeque<Value>)| {
            turn["frame"] = frames[0].clone();
            turn["frame"]["generating"] = (frames.len() > 1).into();
            if frames.len() > 1 && !(self.is_held && frames[0]["hold"] == true) {
                frames.pop_front();
            }
            turn.clone()
        };
        turns.map(show).collect()
    }
}

pub struct StandIn {
    name: &'static str,
    pub site: Site,
    state: Arc<Mutex<State>>,
}

impl StandIn {
    /// Qwen and DeepSeek, with the rig's site files pointed at them.
    pub fn both(rig: &Rig) -> [Self; 2] {
        [("qwen", "/c/", Site::start()), ("deepseek", "/a/chat/s/", Site::strict())].map(|(name, path, site)| {
            let stand_in = Self { name, site, state: Arc::default() };
            for path in (0..MOST_CHATS).map(|number| format!("{path}chat-{number}")).chain(["/".to_owned()]) {
                let state = stand_in.state.clone();
                stand_in.site.handle(&path, move |_| {
                    let State { chats, extra, lacks, .. } = &*state.lock();
                    let setup =
                        json!({"skin": name, "chats": Vec::from_iter(chats.keys()), "extra": extra, "lacks": lacks});
                    Response::page(&format!(
                        "<script>const SETUP = {setup}</script><script src=/chat/standin.js></script>"
                    ))
                });
            }
            type Route = fn(&mut State, Value) -> Value;
            let api: [(_, Route); 3] =
                [("api/send", State::send), ("api/again", State::again), ("api/chat", State::chat)];
            for (path, answer) in api {
                let state = stand_in.state.clone();
                stand_in.site.handle(path, move |request| {
                    let body = serde_json::from_str(&request.body).unwrap();
                    Response::new("application/json", answer(&mut state.lock(), body).to_string())
                });
            }
            stand_in.describe(rig, "");
            stand_in
        })
    }

    /// Writes its site file. `more` continues the `[timing]` table.
    pub fn describe(&self, rig: &Rig, more: &str) {
        let folder = rig.home().join("sites");
        fs::create_dir_all(&folder).unwrap();
        let content = format!("url = {:?}\n[timing]\n{TIMING}{more}", self.site.url("/"));
        fs::write(folder.join(format!("{}.toml", self.name)), content).unwrap();
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn will_reply(&self, frames: Value) {
        self.state().replies.push_back(frames);
    }

    /// These fields of each prompt received, joined by spaces.
    pub fn sent(&self, fields: &[&str]) -> Vec<String> {
        let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let line = |turn: &Value| fields.iter().map(|field| word(&turn[field])).collect::<Vec<_>>().join(" ");
        self.state().sent.iter().map(line).collect()
    }
}
