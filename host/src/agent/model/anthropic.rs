//! Anthropic's Messages API.

use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::api::Dialect;
use super::{Reply, ToolCall, append, call_arguments};
use crate::agent::transcript::{Offer, Round, ToolResult, Transcript};

const VERSION: &str = "2023-06-01";
/// The API wants a limit. `model.extra` can set another.
const MAX_TOKENS: u32 = 8192;

pub struct Anthropic;

impl Dialect for Anthropic {
    fn path(&self, base: &str) -> &'static str {
        if base.ends_with("/v1") { "/messages" } else { "/v1/messages" }
    }

    fn sign(&self, request: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        key.into_iter()
            .fold(request.header("anthropic-version", VERSION), |request, key| request.header("x-api-key", key))
    }

    fn body(&self, transcript: &Transcript) -> Value {
        let pair = |round: &Round| {
            let results: Value = round.results.iter().map(result).collect();
            [json!({"role": "assistant", "content": round.said}), json!({"role": "user", "content": results})]
        };
        let opening = json!({"role": "user", "content": transcript.prompt});
        let messages: Value = [opening].into_iter().chain(transcript.rounds.iter().flat_map(pair)).collect();
        let mut body = json!({"max_tokens": MAX_TOKENS, "system": transcript.system, "messages": messages});
        if !transcript.tools.is_empty() {
            let tool = |Offer { name, description, input }: &Offer| json!({"name": name, "description": description, "input_schema": input});
            body["tools"] = transcript.tools.iter().map(tool).collect();
        }
        body
    }

    fn absorb(&self, body: &mut Value, event: &Value) -> bool {
        let (delta, kind) = (&event["delta"], event["type"].as_str().unwrap_or_default());
        match kind {
            "content_block_start" if event["content_block"].is_object() => {
                append(&mut body["content"], &json!([event["content_block"]]));
            }
            "content_block_delta" => {
                let block = event["index"].as_u64().and_then(|index| body["content"].get_mut(index as usize));
                let Some(block) = block else { return false };
                // The first piece of text replaces the empty object that `input` starts as.
                let fields = ["text", "thinking", "signature"].map(|field| (field, field));
                for (field, source) in fields.into_iter().chain([("input", "partial_json")]) {
                    delta.get(source).into_iter().for_each(|piece| append(&mut block[field], piece));
                }
            }
            "message_delta" => body["stop_reason"] = delta["stop_reason"].clone(),
            _ => {}
        }
        kind == "message_stop"
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let mut blocks = body["content"].as_array()?.clone();
        // The API sends empty text, but refuses to get it back.
        blocks.retain(|block| block["type"] != "text" || block["text"] != "");
        let text: Vec<_> = blocks.iter().filter_map(|block| block["text"].as_str()).collect();
        let text = text.join("\n");
        let calls = blocks.iter_mut().filter(|block| block["type"] == "tool_use").map(|block| {
            let arguments = call_arguments(&block["input"]);
            block["input"] = arguments.clone().unwrap_or_default().into();
            let [id, name] = ["id", "name"].map(|field| block[field].as_str().unwrap_or_default().to_owned());
            ToolCall { id, name, arguments }
        });
        let calls = calls.collect();
        let is_cut = matches!(body["stop_reason"].as_str(), Some("max_tokens" | "model_context_window_exceeded"));
        Some(Reply { text, calls, said: blocks.into(), is_cut })
    }

    /// Newer models bind their thinking to all that came before it, which dropping an old snapshot changes.
    /// They then take the conversation only without that thinking.
    fn mend(&self, transcript: &mut Transcript, refusal: &str) -> bool {
        let mut has_changed = false;
        if refusal.contains("signature") && refusal.contains("thinking") {
            for blocks in transcript.rounds.iter_mut().filter_map(|round| round.said.as_array_mut()) {
                let before = blocks.len();
                blocks.retain(|block| block["type"] != "thinking" && block["type"] != "redacted_thinking");
                has_changed |= blocks.len() < before;
            }
        }
        has_changed
    }
}

fn result(result: &ToolResult) -> Value {
    let content = match &result.image {
        Some(image) => json!([
            {"type": "text", "text": result.text},
            {"type": "image", "source": {"type": "base64", "media_type": image.mime_type, "data": image.base64}},
        ]),
        None => json!(result.text),
    };
    json!({"type": "tool_result", "tool_use_id": result.call_id, "content": content, "is_error": result.is_error})
}
