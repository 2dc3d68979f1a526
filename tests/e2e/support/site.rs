//! A web site on loopback: `tests/pages`, `/npm/` for `tests/node_modules`, and whatever a test adds.

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{self, HeaderMap};
use parking_lot::Mutex;
use tokio::runtime::Runtime;

use super::tests_dir;

/// Lets a page's own scripts run, but no WASM.
const STRICT_CSP: &str = "script-src 'self' 'unsafe-inline'";
const HTML: &str = "text/html; charset=utf-8";

#[derive(Clone, Debug)]
pub struct Received {
    pub method: String,
    pub path: String,
    pub query: String,
    pub headers: HeaderMap,
    pub body: String,
}

#[derive(Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, headers: Vec::new(), body: body.into() }.header("content-type", content_type)
    }

    /// A whole document, titled "Page", around `body`.
    pub fn page(body: &str) -> Self {
        Self::new(HTML, format!("<!doctype html><html lang=\"en\"><title>Page</title><body>{body}"))
    }

    pub fn redirect(to: &str) -> Self {
        Self::new(HTML, "").status(302).header("location", to)
    }

    #[must_use]
    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }
}

type Handler = Arc<dyn Fn(&Received) -> Response + Send + Sync>;

#[derive(Default)]
struct Content {
    strict: bool,
    handlers: Mutex<HashMap<String, Handler>>,
    received: Mutex<Vec<Received>>,
}

pub struct Site {
    pub port: u16,
    content: Arc<Content>,
    runtime: Option<Runtime>,
}

impl Site {
    pub fn start() -> Self {
        Self::with_csp(false)
    }

    /// Its CSP forbids WASM, so the engine runs in the worker.
    pub fn strict() -> Self {
        Self::with_csp(true)
    }

    /// One site for each place where the engine can run.
    pub fn both() -> [Self; 2] {
        [Self::start(), Self::strict()]
    }

    fn with_csp(strict: bool) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let port = listener.local_addr().unwrap().port();
        let content = Arc::new(Content { strict, ..Content::default() });
        let router = axum::Router::new().fallback(respond).with_state(content.clone());
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        runtime.spawn(async { axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).await });
        Self { port, content, runtime: Some(runtime) }
    }

    pub fn url(&self, path: &str) -> String {
        self.url_on("127.0.0.1", path)
    }

    /// The same content on another site: `localhost`, or any `*.test`.
    pub fn url_on(&self, host: &str, path: &str) -> String {
        format!("http://{host}:{}/{}", self.port, path.trim_start_matches('/'))
    }

    /// Serves a page with this body, and returns its address.
    pub fn page(&self, body: &str) -> String {
        let path = format!("made/{}", self.content.handlers.lock().len());
        self.serve(&path, Response::page(body))
    }

    pub fn serve(&self, path: &str, response: Response) -> String {
        self.handle(path, move |_| response.clone())
    }

    /// Returns the address. The handler may block, to play a slow server.
    pub fn handle(&self, path: &str, handler: impl Fn(&Received) -> Response + Send + Sync + 'static) -> String {
        self.content.handlers.lock().insert(rooted(path), Arc::new(handler));
        self.url(path)
    }

    pub fn received(&self) -> Vec<Received> {
        self.content.received.lock().clone()
    }

    pub fn received_at(&self, path: &str) -> Vec<Received> {
        self.received().into_iter().filter(|request| request.path == rooted(path)).collect()
    }
}

impl Drop for Site {
    /// Does not wait for a handler that blocks.
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

fn rooted(path: &str) -> String {
    format!("/{}", path.trim_start_matches('/'))
}

async fn respond(State(content): State<Arc<Content>>, request: Request) -> http::Response<Body> {
    let (head, body) = request.into_parts();
    let received = Received {
        method: head.method.to_string(),
        path: head.uri.path().to_owned(),
        query: head.uri.query().unwrap_or_default().to_owned(),
        headers: head.headers,
        body: String::from_utf8_lossy(&to_bytes(body, usize::MAX).await.unwrap_or_default()).into_owned(),
    };
    content.received.lock().push(received.clone());
    let handler = content.handlers.lock().get(&received.path).cloned().unwrap_or_else(|| Arc::new(file));
    let mut response = tokio::task::spawn_blocking(move || handler(&received)).await.unwrap();
    if content.strict {
        response = response.header("content-security-policy", STRICT_CSP);
    }
    let head = http::Response::builder().status(response.status);
    let head = response.headers.into_iter().fold(head, |head, (name, value)| head.header(name, value));
    head.body(response.body.into()).unwrap()
}

fn file(request: &Received) -> Response {
    let path = match request.path.strip_prefix("/npm/") {
        Some(rest) => tests_dir().join("node_modules").join(rest),
        None => tests_dir().join("pages").join(request.path.trim_start_matches('/')),
    };
    match std::fs::read(&path) {
        Ok(bytes) if !request.path.contains("..") => match mime_guess::from_path(path).first_or_octet_stream() {
            kind if kind.type_() == "text" => Response::new(&format!("{kind}; charset=utf-8"), bytes),
            kind => Response::new(kind.as_ref(), bytes),
        },
        _ => Response::page("Not found").status(404),
    }
}
