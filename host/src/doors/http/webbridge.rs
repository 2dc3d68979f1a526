//! The protocol of Kimi WebBridge: its routes, its envelope and its errors.

mod dialect;

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::extract::rejection::BytesRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tabwarden_shared::wire::DEFAULT_SESSION;
use tabwarden_shared::{Code, Error, Result, error};

use crate::app::{App, Caller};
use crate::doors::line::too_long;

#[derive(Deserialize)]
struct Command {
    action: String,
    args: Option<Map<String, Value>>,
    session: Option<String>,
}

/// A body as JSON, whatever its `Content-Type` says.
pub fn read_json<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    serde_json::from_slice(body).map_err(|fault| error!(InvalidRequest, "invalid JSON: {:.300}", fault.to_string()))
}

/// A client that hangs up drops this future, which cancels its call.
pub async fn command(
    State(app): State<Arc<App>>,
    Extension(caller): Extension<Caller>,
    body: Result<Bytes, BytesRejection>,
) -> Response {
    let command = match body {
        Ok(body) => read_json::<Command>(&body),
        Err(fault) if fault.status() == StatusCode::PAYLOAD_TOO_LARGE => {
            return bad_request(fault.status(), too_long());
        }
        Err(fault) => Err(error!(InvalidRequest, "{fault}")),
    };
    let Command { action, args, session } = match command {
        Ok(command) => command,
        Err(fault) => {
            let shape = r#"Send {"action": "...", "args": {...}, "session": "..."}."#;
            return bad_request(StatusCode::BAD_REQUEST, fault.suggest(shape));
        }
    };
    let session = session.as_deref().filter(|name| !name.is_empty()).unwrap_or(DEFAULT_SESSION);
    let serve = async |action: &str, args| app.serve(&caller, session, action, args).await.into_inner();
    let outcome = match dialect::translate(&action, args.unwrap_or_default()) {
        Ok((own_action, args, reply)) => reply.translate(serve(own_action, args).await),
        Err(fault) => Err(fault),
    };
    match outcome {
        Ok(data) => Json(Map::from_iter([("ok".to_owned(), true.into()), ("data".to_owned(), data)])).into_response(),
        Err(fault) => failure(&action, fault),
    }
}

pub async fn status(State(app): State<Arc<App>>, Extension(caller): Extension<Caller>) -> Response {
    match app.serve(&caller, DEFAULT_SESSION, "status", Map::new()).await.into_inner() {
        Ok(status) => Json(status_in_dialect(status)).into_response(),
        Err(fault) => failure("status", fault),
    }
}

pub fn status_in_dialect(mut status: Value) -> Value {
    if let Some(version) = status["version"].as_str() {
        status["version"] = format!("v{version}").into();
        status["tab_id_arg"] = true.into();
    }
    status
}

/// Adds the words that WebBridge's clients look for in a message.
fn failure(action: &str, mut fault: Error) -> Response {
    let (code, words) = match fault.code {
        Code::InvalidRequest => return bad_request(StatusCode::BAD_REQUEST, fault),
        Code::BrowserNotConnected => ("extension_not_connected", "no extension connected (extension not connected): "),
        Code::NoTab if action == "find_tab" => ("extension_error", ""),
        Code::NoTab | Code::LimitReached | Code::SessionPaused => ("tool_error", ""),
        Code::TabNotOwned => ("extension_error", "No tab with given id: "),
        Code::ElementStale => ("extension_error", "unknown ref: "),
        _ if fault.category.is_some() && action == "cdp" => ("tool_error", "Not allowed: "),
        _ if fault.category.is_some() => ("tool_error", ""),
        Code::ForbiddenScheme | Code::OriginNotAllowed => {
            ("extension_error", "Cannot attach to this target. Not allowed: ")
        }
        _ => ("extension_error", ""),
    };
    fault.message.insert_str(0, words);
    envelope(StatusCode::BAD_GATEWAY, code, fault)
}

pub fn bad_request(status: StatusCode, fault: Error) -> Response {
    envelope(status, "bad_request", fault)
}

/// For a caller that the port does not serve.
pub fn refusal(status: StatusCode, fault: Error) -> Response {
    envelope(status, "forbidden", fault)
}

/// `code` is WebBridge's, and `reason` is tabwarden's own.
fn envelope(status: StatusCode, code: &str, fault: Error) -> Response {
    let mut error = json!(fault);
    error["reason"] = std::mem::replace(&mut error["code"], code.into());
    (status, Json(json!({"ok": false, "error": error}))).into_response()
}
