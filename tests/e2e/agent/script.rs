//! A model on loopback that says what a test tells it to, in either format, streamed or not.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::{Response, Site};

pub const THOUGHT: &str = "Let me think.";

pub enum Step {
    /// Tools with the text of their arguments.
    Call(Vec<(&'static str, String)>),
    Say(&'static str),
    Raw(Response),
    /// Never answers.
    Stall,
}

pub fn call(tool: &'static str, arguments: Value) -> Step {
    Step::Call(vec![(tool, arguments.to_string())])
}

pub fn refuse(status: u16, message: &str) -> Response {
    json_response(&json!({"error": {"message": message}})).status(status)
}

pub fn json_response(body: &Value) -> Response {
    Response::new("application/json", body.to_string())
}

pub struct Script {
    pub site: Site,
    steps: Arc<Mutex<VecDeque<Step>>>,
}

impl Script {
    pub fn start() -> Self {
        let script = Self { site: Site::start(), steps: Arc::default() };
        for (path, format) in [("v1/chat/completions", openai as fn(_, _, _) -> _), ("v1/messages", anthropic)] {
            let steps = script.steps.clone();
            script.site.handle(path, move |request| {
                let stream = serde_json::from_str::<Value>(&request.body).unwrap()["stream"] == true;
                let step = steps.lock().pop_front();
                match step {
                    Some(Step::Call(calls)) => format("", calls, stream),
                    Some(Step::Say(text)) => format(text, Vec::new(), stream),
                    Some(Step::Raw(response)) => response,
                    Some(Step::Stall) => loop {
                        std::thread::park();
                    },
                    None => refuse(400, "the script is over"),
                }
            });
        }
        script
    }

    pub fn config(&self, format: &str) -> String {
        format!("[model]\nformat = {format:?}\nbase_url = {:?}\nname = 'scripted'\n", self.site.url("v1"))
    }

    pub fn play(&self, steps: impl IntoIterator<Item = Step>) {
        *self.steps.lock() = steps.into_iter().collect();
    }

    pub fn steps_left(&self) -> usize {
        self.steps.lock().len()
    }

    pub fn requests(&self) -> Vec<Value> {
        self.site.received().iter().map(|request| serde_json::from_str(&request.body).unwrap()).collect()
    }

    pub fn last_request(&self) -> Value {
        self.requests().pop().unwrap()
    }
}

fn pieces(text: &str) -> Vec<String> {
    text.chars().collect::<Vec<_>>().chunks(7).map(String::from_iter).collect()
}

pub fn openai(text: &str, calls: Vec<(&str, String)>, stream: bool) -> Response {
    let finish = if calls.is_empty() { "stop" } else { "tool_calls" };
    let call = |index: usize, arguments: &str| {
        let function = json!({"name": calls[index].0, "arguments": arguments});
        json!({"index": index, "id": format!("call{index}"), "type": "function", "function": function})
    };
    if !stream {
        let calls: Value = calls.iter().enumerate().map(|(index, (_, arguments))| call(index, arguments)).collect();
        let message = json!({"role": "assistant", "content": text, "reasoning_content": THOUGHT, "tool_calls": calls});
        return json_response(&json!({"choices": [{"message": message, "finish_reason": finish}]}));
    }
    let mut deltas: Vec<_> = pieces(THOUGHT).iter().map(|piece| json!({"reasoning_content": piece})).collect();
    deltas.extend(pieces(text).iter().map(|piece| json!({"content": piece})));
    for (index, (_, arguments)) in calls.iter().enumerate() {
        deltas.push(json!({"tool_calls": [call(index, "")]}));
        let more = |piece| json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]});
        deltas.extend(pieces(arguments).into_iter().map(more));
    }
    let choices = deltas.iter().map(|delta| json!({"delta": delta})).chain([json!({"finish_reason": finish})]);
    let events: String = choices.map(|choice| format!("data: {}\n\n", json!({"choices": [choice]}))).collect();
    Response::new("text/event-stream", format!(": waiting\n\n{events}data: [DONE]\n\n"))
}

fn anthropic(text: &str, calls: Vec<(&str, String)>, stream: bool) -> Response {
    let stop = if calls.is_empty() { "end_turn" } else { "tool_use" };
    let tool = |index: usize, input: Value| json!({"type": "tool_use", "id": format!("call{index}"), "name": calls[index].0, "input": input});
    if !stream {
        let thinking = json!({"type": "thinking", "thinking": THOUGHT, "signature": "signed"});
        let calls = calls.iter().enumerate().map(|(index, (_, input))| tool(index, input.parse().unwrap()));
        let content: Value = [thinking, json!({"type": "text", "text": text})].into_iter().chain(calls).collect();
        return json_response(&json!({"type": "message", "content": content, "stop_reason": stop}));
    }
    let deltas = |kind: &str, field: &str, text: &str| -> Vec<Value> {
        pieces(text).iter().map(|piece| json!({"type": kind, field: piece})).collect()
    };
    let thinking = [deltas("thinking_delta", "thinking", THOUGHT), deltas("signature_delta", "signature", "signed")];
    let mut blocks = vec![
        (json!({"type": "thinking", "thinking": ""}), thinking.concat()),
        (json!({"type": "text", "text": ""}), deltas("text_delta", "text", text)),
    ];
    for (index, (_, input)) in calls.iter().enumerate() {
        blocks.push((tool(index, json!({})), deltas("input_json_delta", "partial_json", input)));
    }
    let mut events = vec![json!({"type": "message_start", "message": {"content": []}}), json!({"type": "ping"})];
    for (index, (block, deltas)) in blocks.iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.extend([json!({"type": "message_delta", "delta": {"stop_reason": stop}}), json!({"type": "message_stop"})]);
    let line = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    Response::new("text/event-stream", events.iter().map(line).collect::<String>())
}
