//! The routes of genspark-agent's API server. A client that hangs up drops its future, which cancels its run.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::State;
use axum::extract::rejection::BytesRejection;
use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use futures_util::{FutureExt, StreamExt, stream};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tabwarden_shared::Result;
use tabwarden_shared::wire::DEFAULT_SESSION;

use super::errand::{self, Errand, failure};
use super::toolbox::Tool;
use super::{Agent, arguments, model};
use crate::app::Caller;
use crate::doors::http::read_json;
use crate::doors::line::too_long;
use crate::doors::tools::{self, SCHEMA};

/// Most servers are up this soon after the host, so that a first list has their tools.
const LIST_GRACE: Duration = Duration::from_millis(700);

type Body = Result<Bytes, BytesRejection>;
type Refusal = (StatusCode, Json<Value>);

/// The port's checks must stand before these, and say who calls in `Extension<Caller>`.
pub fn router<S>(agent: Arc<Agent>) -> Router<S> {
    Router::new()
        .route("/", get(health))
        .route("/health", get(health))
        .route("/tools", get(list))
        .route("/v1/tool", post(call))
        .route("/v1/agent", post(run))
        .with_state(agent)
}

impl Agent {
    fn masked(&self, value: Value) -> Value {
        self.app.mask(Ok(value)).into_inner().unwrap_or_default()
    }

    fn request<T: DeserializeOwned>(&self, route: &str, body: Body) -> Result<T, Refusal> {
        let refusal = |status, message: String| (status, Json(self.masked(json!({"error": message}))));
        let body = body.map_err(|fault| match fault.status() {
            StatusCode::PAYLOAD_TOO_LARGE => refusal(fault.status(), too_long().message),
            status => refusal(status, fault.to_string()),
        })?;
        let request = read_json(&body).and_then(|fields| arguments(route, fields));
        request.map_err(|fault| refusal(StatusCode::BAD_REQUEST, fault.message))
    }
}

async fn health(State(agent): State<Arc<Agent>>) -> Json<Value> {
    let settings = model::resolve(&agent.app.config.model, None);
    let tools = agent.own_tools().len() + agent.hub.tools(Duration::ZERO).await.len();
    Json(agent.masked(json!({
        "status": "ok", "model": model::name_of(&settings), "tools": tools, "format": settings.format(),
        "maxRounds": settings.max_rounds, "servers": agent.hub.states(),
    })))
}

async fn list(State(agent): State<Arc<Agent>>) -> Json<Value> {
    let entry = |name: &str, description: &str, server: &str| json!({"name": name, "description": description, "server": server});
    let mut tools: Vec<_> =
        agent.own_tools().iter().map(|tool| entry(&tool.name, &tool.description, "tabwarden")).collect();
    let others = agent.hub.tools(LIST_GRACE).await;
    tools.extend(others.iter().map(|tool| entry(&tool.name(), tool.description(), tool.server())));
    Json(agent.masked(json!({"count": tools.len(), "tools": tools})))
}

#[derive(Deserialize)]
struct ToolRequest {
    #[serde(deserialize_with = "errand::words")]
    tool: String,
    #[serde(default)]
    params: Map<String, Value>,
    session: Option<String>,
}

async fn call(
    State(agent): State<Arc<Agent>>,
    Extension(caller): Extension<Caller>,
    body: Body,
) -> Result<Response, Refusal> {
    let ToolRequest { tool, params, session } = agent.request("/v1/tool", body)?;
    let session = session.as_deref().unwrap_or(DEFAULT_SESSION);
    let outcome = match agent.find_tool(&tool).await {
        Ok(Tool::Own(name)) if name == SCHEMA => agent.app.mask(tools::schema(&params).map(Value::String)).into_inner(),
        Ok(Tool::Own(action)) => agent.serve(&caller, session, &action, params).await.into_inner(),
        // Nobody knows what the caller has read.
        Ok(Tool::Hub(tool)) => agent.call_hub(&caller, session, &tool, params, true).await,
        Err(fault) => agent.app.mask(Err(fault)).into_inner(),
    };
    Ok(match outcome {
        Ok(result) => Json(json!({"success": true, "result": result})).into_response(),
        Err(fault) => (StatusCode::INTERNAL_SERVER_ERROR, Json(failure(&fault))).into_response(),
    })
}

async fn run(
    State(agent): State<Arc<Agent>>,
    Extension(caller): Extension<Caller>,
    body: Body,
) -> Result<Response, Refusal> {
    let errand: Errand = agent.request("/v1/agent", body)?;
    if !errand.stream {
        let report = errand::run(&agent, &caller, &errand, &|_| ()).await;
        return Ok(Json(agent.masked(report.into_json())).into_response());
    }
    let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel();
    let running = async move {
        let send = |event: Value| drop(sender.send(agent.masked(event).to_string()));
        let mut report = errand::run(&agent, &caller, &errand, &send).await.into_json();
        report["type"] = "final".into();
        send(report);
        sender.send("[DONE]".to_owned()).ok();
        None
    };
    // The run is part of the response, and so ends with it.
    let events = stream::poll_fn(move |context| receiver.poll_recv(context));
    let events = stream::select(events, running.into_stream().filter_map(std::future::ready));
    let events = events.map(|data| Ok::<_, Infallible>(Event::default().data(data)));
    Ok(Sse::new(events).keep_alive(KeepAlive::default()).into_response())
}
