//! A tab's console messages and requests, in bounded memory. Headers, cookies and request bodies are never kept.

use std::collections::VecDeque;

use serde::Serialize;
use serde_json::{Value, json};
use tabwarden_shared::page::text::{Spaces, clean, shortened};
use tabwarden_shared::{Result, error};

use super::Tab;
use super::events::text;

const MAX_RECORDS: usize = 1000;
const MAX_TEXT: usize = 2000;
/// What the browser may keep of response bodies, for one and for all.
const BODY_BYTES: [usize; 2] = [5 << 20, 50 << 20];

#[derive(Clone, Debug, Serialize)]
pub struct Message {
    pub level: String,
    pub text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub url: String,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Exchange {
    pub request_id: String,
    pub url: String,
    pub method: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mime_type: Option<String>,
    pub completed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip)]
    session: Option<String>,
}

pub struct Log<T> {
    pub items: VecDeque<T>,
    /// Older items that had to make room.
    pub dropped: usize,
    pub recording: bool,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self { items: VecDeque::new(), dropped: 0, recording: false }
    }
}

impl<T> Log<T> {
    fn push(&mut self, item: T) {
        if self.items.len() == MAX_RECORDS {
            self.items.pop_front();
            self.dropped += 1;
        }
        self.items.push_back(item);
    }
}

#[derive(Default)]
pub struct Records {
    pub console: Log<Message>,
    /// The agent stopped it, so listing does not start it again.
    pub console_stopped: bool,
    /// When the last message was logged; the browser replays those up to it whenever recording starts.
    console_time: f64,
    pub network: Log<Exchange>,
    /// Nothing from before this time, in milliseconds since 1970, is recorded: the browser replays old messages.
    pub blind_until: f64,
}

impl Records {
    /// The commands that turn on what is being recorded.
    pub(super) fn domains(&self) -> Vec<(&'static str, Value)> {
        let console = ["Runtime.enable", "Log.enable"].map(|method| (method, json!({})));
        let buffers =
            json!({"maxResourceBufferSize": BODY_BYTES[0], "maxTotalBufferSize": BODY_BYTES[1], "maxPostDataSize": 1});
        let console = console.into_iter().filter(|_| self.console.recording);
        console.chain(self.network.recording.then_some(("Network.enable", buffers))).collect()
    }

    pub(super) fn hear(&mut self, session: Option<&str>, method: &str, params: &Value, mask: &impl Fn(&str) -> String) {
        let brief = |words: &str| shortened(&mask(&clean(words, Spaces::Keep)), MAX_TEXT);
        let said = match method {
            "Runtime.consoleAPICalled" => {
                let words: Vec<String> = params["args"].as_array().into_iter().flatten().map(printed).collect();
                Some((
                    text(&params["type"]),
                    words.join(" "),
                    &params["stackTrace"]["callFrames"][0]["url"],
                    &params["timestamp"],
                ))
            }
            "Runtime.exceptionThrown" => {
                let details = &params["exceptionDetails"];
                Some((
                    "error",
                    format!("{} {}", text(&details["text"]), printed(&details["exception"])),
                    &details["url"],
                    &params["timestamp"],
                ))
            }
            "Log.entryAdded" => {
                let entry = &params["entry"];
                Some((text(&entry["level"]), text(&entry["text"]).to_owned(), &entry["url"], &entry["timestamp"]))
            }
            _ => None,
        };
        if let Some((level, words, url, time)) = said {
            if self.console.recording && time.as_f64().is_some_and(|time| time > self.blind_until) {
                self.console_time = self.console_time.max(time.as_f64().unwrap_or_default());
                self.console.push(Message { level: level.to_owned(), text: brief(&words), url: brief(text(url)) });
            }
            return;
        }
        let id = text(&params["requestId"]);
        let open =
            self.network.items.iter_mut().rev().find(|exchange| exchange.request_id == id && !exchange.completed);
        match (method, open) {
            ("Network.requestWillBeSent", redirected) => {
                if let Some(earlier) = redirected {
                    (earlier.status, earlier.completed) = (params["redirectResponse"]["status"].as_u64(), true);
                }
                let request = &params["request"];
                if self.network.recording
                    && params["wallTime"].as_f64().is_some_and(|time| time * 1000.0 > self.blind_until)
                {
                    let (url, method) = (brief(text(&request["url"])), brief(text(&request["method"])));
                    self.network.push(Exchange {
                        request_id: id.to_owned(),
                        url,
                        method,
                        session: session.map(str::to_owned),
                        ..Exchange::default()
                    });
                }
            }
            ("Network.responseReceived", Some(exchange)) => {
                exchange.status = params["response"]["status"].as_u64();
                exchange.mime_type = Some(brief(text(&params["response"]["mimeType"])));
            }
            (_, Some(exchange)) => {
                (exchange.completed, exchange.error) = (true, params["errorText"].as_str().map(str::to_owned))
            }
            (_, None) => {}
        }
    }
}

/// A logged value as the console would show it.
fn printed(value: &Value) -> String {
    let properties = value["preview"]["properties"].as_array().filter(|_| value["subtype"] != "error");
    if let Some(properties) = properties {
        // DevTools cuts a long string in the middle, and half a secret is no longer recognised.
        let shown = |property: &Value| {
            Some(text(&property["value"])).filter(|shown| !shown.contains('…')).unwrap_or("…").to_owned()
        };
        let pairs =
            properties.iter().map(|property| (text(&property["name"]).to_owned(), Value::from(shown(property))));
        return if value["subtype"] == "array" {
            pairs.map(|pair| pair.1).collect::<Value>()
        } else {
            pairs.collect::<Value>()
        }
        .to_string();
    }
    let plain = value["value"].as_str().or(value["description"].as_str()).map(str::to_owned);
    plain.or_else(|| value.get("value").map(Value::to_string)).unwrap_or_else(|| text(&value["type"]).to_owned())
}

impl Tab {
    pub async fn record_console(&self, on: bool) -> Result<()> {
        {
            let mut records = self.records.lock();
            records.console_stopped = !on;
            if std::mem::replace(&mut records.console.recording, on) == on {
                return Ok(());
            }
            records.blind_until = records.blind_until.max(records.console_time);
        }
        for domain in ["Runtime", "Log"] {
            self.command_all(&format!("{domain}.{}", if on { "enable" } else { "disable" }), &json!({})).await?;
        }
        Ok(())
    }

    /// Stopping keeps the list; the browser then forgets the bodies.
    pub async fn record_network(&self, on: bool) -> Result<()> {
        let enable = {
            let mut records = self.records.lock();
            records.network = if on {
                Log { recording: true, ..Log::default() }
            } else {
                Log { recording: false, ..std::mem::take(&mut records.network) }
            };
            records.domains().pop().filter(|_| on)
        };
        let (method, params) = enable.unwrap_or(("Network.disable", json!({})));
        self.command_all(method, &params).await.map(drop)
    }

    pub fn exchange(&self, id: &str) -> Result<Exchange> {
        let found = self.records.lock().network.items.iter().rev().find(|exchange| exchange.request_id == id).cloned();
        found.ok_or_else(|| {
            error!(InvalidArguments, "network: no request {id:?} was recorded").suggest("Call network with cmd list.")
        })
    }

    /// `None` if it is not text.
    pub async fn response_body(&self, exchange: &Exchange) -> Result<Option<String>> {
        let asked = self.command(
            exchange.session.as_deref(),
            "Network.getResponseBody",
            json!({"requestId": exchange.request_id}),
        );
        let body = self.patiently(asked).await?;
        Ok((body["base64Encoded"] != true).then(|| text(&body["body"]).to_owned()))
    }
}
