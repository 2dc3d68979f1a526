//! The HTTP door: one loopback port, for programs of the operator's own.

mod checks;
mod peer;
mod webbridge;

use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Request};
use axum::http::{StatusCode, header};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Router, middleware};
use tabwarden_shared::error;
use tokio::net::TcpListener;

pub use webbridge::{read_json, status_in_dialect};

use super::instructions;
use super::line::MAX_LINE_BYTES;
use crate::app::App;

/// Every route stands behind the port's checks, and finds who calls in `Extension<Caller>`.
fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    let port = app.paths.http_port();
    let markdown = [(header::CONTENT_TYPE, "text/markdown; charset=utf-8")];
    Router::new()
        .route("/command", post(webbridge::command))
        .route("/status", get(webbridge::status))
        .route("/llms.txt", get(async move || instructions::summary(port)))
        .route("/instructions.md", get(async move || (markdown, instructions::for_http(port))))
}

/// Starts serving. If the port cannot be had, it notes why, and the other doors go on.
pub async fn open(app: &Arc<App>, more_routes: Router<Arc<App>>) {
    let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, app.paths.http_port())).await {
        Ok(listener) => listener,
        Err(fault) => {
            tracing::warn!("port {} is not served: {fault}", app.paths.http_port());
            *app.http_error.lock() = Some(fault.to_string());
            return;
        }
    };
    let router = routes(app)
        .merge(more_routes)
        .fallback(async |request| no_route(StatusCode::NOT_FOUND, &request))
        .method_not_allowed_fallback(async |request| no_route(StatusCode::METHOD_NOT_ALLOWED, &request))
        .layer(DefaultBodyLimit::max(MAX_LINE_BYTES))
        .layer(middleware::from_fn_with_state(Arc::new(checks::Checks::new(&app.paths)), checks::admit))
        .with_state(app.clone());
    tokio::spawn(axum::serve(listener, router.into_make_service_with_connect_info::<peer::Connection>()).into_future());
}

fn no_route(status: StatusCode, request: &Request) -> Response {
    let fault = error!(InvalidRequest, "this path takes no {} request", request.method());
    webbridge::bad_request(status, fault.suggest("Actions go to POST /command; see GET /instructions.md."))
}
