//! Asking a model over HTTP, with retries. A reply counts only once it is whole, so no retry repeats a tool call.

use std::time::Duration;

use futures_util::StreamExt;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{RequestBuilder, Response};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tabwarden_shared::page::text::shortened;
use tabwarden_shared::{Result, error};
use url::Url;

use super::{MAX_ANSWER_BYTES, Reply, patience, timed_out, unset};
use crate::agent::net;
use crate::agent::transcript::Transcript;
use crate::config::agent::Model;

const RETRIES: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(400);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// The most that OpenAI and DeepSeek take.
const MANY_TOOLS: usize = 128;

/// One format of requests and replies.
pub trait Dialect: Sync {
    /// What follows the path of `base_url`.
    fn path(&self, base: &str) -> &'static str;
    fn sign(&self, request: RequestBuilder, key: Option<&str>) -> RequestBuilder;
    fn body(&self, transcript: &Transcript) -> Value;
    /// Adds a streamed event to what becomes the body of an unstreamed reply, and tells whether that is whole now.
    fn absorb(&self, body: &mut Value, event: &Value) -> bool;
    fn reply(&self, body: &Value) -> Option<Reply>;
    /// Changes a transcript that was refused for this reason, if that can help.
    fn mend(&self, _transcript: &mut Transcript, _refusal: &str) -> bool {
        false
    }
}

pub struct Api {
    dialect: &'static dyn Dialect,
    client: reqwest::Client,
    url: Url,
    key: Option<SecretString>,
}

enum Fault {
    /// With the pause that the server asked for.
    Passing(String, Option<Duration>),
    Refused(u16, String),
    Senseless(String),
}

impl Api {
    pub fn new(settings: &Model, dialect: &'static dyn Dialect) -> Result<Self> {
        let mut url = settings.base_url.clone().ok_or_else(|| unset("model.base_url"))?;
        settings.name.as_ref().ok_or_else(|| unset("model.name"))?;
        let base = url.path().trim_end_matches('/');
        let path = format!("{base}{}", dialect.path(base));
        url.set_path(&path);
        let key = settings.api_key_env.as_ref().map(|variable| net::key("model.api_key_env", variable)).transpose();
        let key = key.map_err(|why| {
            error!(ModelError, "{why}").suggest("Run `tabwarden restart` in a shell where that variable is set.")
        })?;
        let client = net::client_for(&url).build();
        let client = client.map_err(|fault| error!(ModelError, "cannot set up HTTP: {}", net::cause(&fault)))?;
        Ok(Self { dialect, client, url, key })
    }

    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    pub async fn ask(
        &self,
        settings: &Model,
        transcript: &mut Transcript,
        stream: bool,
        waiting: &(dyn Fn(&str) + Sync),
    ) -> Result<Reply> {
        let mut retries = 0;
        let (cause, advice) = loop {
            let mut body = self.dialect.body(transcript);
            body["model"] = settings.name.clone().into();
            settings.extra.iter().for_each(|(field, value)| body[field] = value.clone());
            body["stream"] = stream.into();
            let tried = tokio::time::timeout(patience(settings), self.try_once(&body)).await;
            match tried.map_err(|_| timed_out(settings))? {
                Ok(reply) => return Ok(reply),
                Err(Fault::Passing(cause, Some(pause))) if pause > LONGEST_PAUSE => {
                    break (format!("asks for a pause of {} s: {cause}", pause.as_secs()), "Try again later.");
                }
                Err(Fault::Passing(_, asked)) if retries < RETRIES => {
                    let pause = backoff(retries).max(asked.unwrap_or_default());
                    waiting(&format!("the model failed; trying again in {:.1} s", pause.as_secs_f32()));
                    tokio::time::sleep(pause).await;
                    retries += 1;
                }
                Err(Fault::Passing(cause, _)) => {
                    break (format!("failed {} times: {cause}", RETRIES + 1), "Check model.base_url, or try later.");
                }
                Err(Fault::Refused(400, cause)) if self.dialect.mend(transcript, &cause) => {}
                Err(Fault::Refused(status, cause)) => {
                    let advice = match status {
                        401 | 403 => "Check the key that model.api_key_env names.",
                        400 if transcript.tools.len() > MANY_TOOLS => "It may take at most 128 tools: name fewer.",
                        _ => "Check model.base_url, model.name and model.format.",
                    };
                    break (format!("answered {status}: {cause}"), advice);
                }
                Err(Fault::Senseless(cause)) => {
                    break (format!("gave no usable answer: {cause}"), "Check model.base_url and model.format.");
                }
            }
        };
        let cause = shortened(&net::without(self.key(), &cause).replace('\n', " "), 600);
        Err(error!(ModelError, "the model at {} {cause}", self.origin()).suggest(advice))
    }

    fn key(&self) -> Option<&str> {
        self.key.as_ref().map(ExposeSecret::expose_secret)
    }

    async fn try_once(&self, body: &Value) -> Result<Reply, Fault> {
        let request = self.dialect.sign(self.client.post(self.url.clone()), self.key()).json(body);
        let response = request.send().await.map_err(|fault| match net::cause(&fault) {
            cause if fault.is_builder() => Fault::Refused(401, format!("the key cannot be sent: {cause}")),
            cause => Fault::Passing(cause, None),
        })?;
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        let pause = header(RETRY_AFTER).and_then(|value| retry_after(value, jiff::Timestamp::now()));
        let is_stream = header(CONTENT_TYPE).is_some_and(|kind| kind.starts_with("text/event-stream"));
        let body = match response.status().as_u16() {
            200..300 if is_stream => self.read_events(response).await?,
            200..300 => {
                let bytes = read_whole(response).await?;
                serde_json::from_slice(&bytes).map_err(|_| Fault::Senseless(complaint(&bytes)))?
            }
            status @ (408 | 429 | 500 | 502..) => {
                let said = read_whole(response).await.unwrap_or_default();
                return Err(Fault::Passing(format!("{status}: {}", complaint(&said)), pause));
            }
            status => return Err(Fault::Refused(status, complaint(&read_whole(response).await?))),
        };
        self.dialect.reply(&body).ok_or_else(|| Fault::Senseless(complaint(body.to_string().as_bytes())))
    }

    async fn read_events(&self, response: Response) -> Result<Value, Fault> {
        let mut size = 0;
        let bytes = response.bytes_stream().take_while(move |piece| {
            size += piece.as_ref().map_or(0, |piece| piece.len());
            std::future::ready(size <= MAX_ANSWER_BYTES)
        });
        let mut events = std::pin::pin!(sse_stream::SseByteStream::new(bytes));
        let mut body = Value::Null;
        loop {
            let Some(Ok(event)) = events.next().await else {
                return Err(Fault::Passing("its stream ended early".to_owned(), None));
            };
            let event: Value = match event.data.as_deref().map(str::trim) {
                None | Some("") => continue,
                Some("[DONE]") => return Ok(body),
                Some(data) => serde_json::from_str(data).map_err(|_| Fault::Senseless(data.to_owned()))?,
            };
            if !event["error"].is_null() {
                return Err(Fault::Passing(complaint(event.to_string().as_bytes()), None));
            }
            if self.dialect.absorb(&mut body, &event) {
                return Ok(body);
            }
        }
    }
}

async fn read_whole(mut response: Response) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    while let Some(piece) = response.chunk().await.map_err(|fault| Fault::Passing(net::cause(&fault), None))? {
        bytes.extend_from_slice(&piece);
        if bytes.len() > MAX_ANSWER_BYTES {
            return Err(Fault::Senseless(format!("more than {} MiB", MAX_ANSWER_BYTES >> 20)));
        }
    }
    Ok(bytes)
}

/// Both formats put it in `error.message`.
fn complaint(body: &[u8]) -> String {
    let parsed: Value = serde_json::from_slice(body).unwrap_or_default();
    parsed["error"]["message"].as_str().map_or_else(|| String::from_utf8_lossy(body).trim().to_owned(), str::to_owned)
}

/// Doubles each time, and varies so that requests which failed together do not return together.
fn backoff(retries: u32) -> Duration {
    let jitter = f64::from(uuid::Uuid::new_v4().as_bytes()[0]) / 1024.0;
    (FIRST_PAUSE * 2_u32.pow(retries)).mul_f64(1.0 + jitter)
}

/// The header holds seconds or a date.
fn retry_after(value: &str, now: jiff::Timestamp) -> Option<Duration> {
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => now.duration_until(jiff::fmt::rfc2822::parse(value).ok()?.timestamp()).try_into().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_given_in_seconds_or_as_a_date() {
        let pause = |value| retry_after(value, "2026-10-21T07:28:00Z".parse().unwrap());
        assert_eq!(pause("1.5"), Some(Duration::from_millis(1500)));
        assert_eq!(pause("Wed, 21 Oct 2026 07:28:30 GMT"), Some(Duration::from_secs(30)));
        assert_eq!(["Wed, 21 Oct 2026 07:00:00 GMT", "-1", "NaN", "soon"].map(pause), [None; 4]);
    }
}
