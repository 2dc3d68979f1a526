//! The Operator family.

use serde_json::{Value, json};
use tabwarden_shared::Result;
use tabwarden_shared::catalog::Handoff;

use super::report::Before;
use crate::guard::{Turn, hand_off};

pub fn status(turn: &Turn) -> Value {
    let app = turn.app;
    let browsers = app.browsers.connected();
    let latest = browsers.last().map(|browser| &browser.hello);
    let described = browsers.iter().map(|browser| {
        json!({"name": browser.name, "launched": browser.launched, "headless": browser.is_headless(), "version": browser.hello.version, "build": browser.hello.build})
    });
    let mut status = json!({
        "running": true,
        "version": env!("CARGO_PKG_VERSION"),
        "pid": std::process::id(),
        "port": app.paths.http_port(),
        "http_error": *app.http_error.lock(),
        "uptime_seconds": app.started.elapsed().as_secs(),
        "extension_connected": latest.is_some(),
        "extension_id": latest.map_or("", |hello| &hello.extension_id),
        "extension_version": latest.map_or("", |hello| &hello.version),
        "browsers": described.collect::<Value>(),
        // A count, since a name is all that it takes to use a session.
        "sessions": app.sessions.active().iter().filter(|session| !session.tabs().is_empty()).count(),
        "vault": app.vault.state(),
    });
    if let Some(in_worker) = turn.session.tab(None).ok().and_then(|tab| tab.memory.lock().engine_in_worker) {
        status["engine"] = if in_worker { "worker" } else { "page" }.into();
    }
    status
}

pub async fn handoff(turn: &Turn<'_>, args: Handoff) -> Result<Value> {
    let before = Before::now(&turn.tab().await?);
    turn.note_target(&args.reason);
    hand_off(turn, &before.tab, &args.reason).await?;
    Ok(before.summary(turn, json!({})).await)
}

pub fn list_credentials(turn: &Turn) -> Result<Value> {
    Ok(json!({"credentials": turn.app.vault.list()?}))
}
