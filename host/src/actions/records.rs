//! `console` and `network`.

use serde_json::{Value, json};
use tabwarden_shared::catalog::{Console, Network, Recording};
use tabwarden_shared::page::text::shortened;
use tabwarden_shared::{Result, error, fail};

use crate::guard::{Turn, sites};

const BODY_LENGTH: usize = 100_000;

fn switched(what: &str, cmd: Recording) -> Value {
    json!({"success": true, "message": format!("{what} recording {}", if cmd == Recording::Start { "started" } else { "stopped" })})
}

/// What comes from a site that the rules keep out, or that the operator has yet to allow, stays out.
fn is_allowed(turn: &Turn, address: &str) -> bool {
    !address.starts_with("http") || sites::is_address_open(turn, address)
}

pub async fn console(turn: &Turn<'_>, args: Console) -> Result<Value> {
    let cmd = args.cmd.unwrap_or(Recording::List);
    if cmd == Recording::Detail {
        fail!(InvalidArguments, "console: cmd must be list, start or stop");
    }
    let tab = turn.tab().await?;
    // The browser keeps a page's messages, so a first `list` loses nothing; until then the page pays nothing.
    let was_stopped = tab.records.lock().console_stopped;
    if cmd != Recording::List || !was_stopped {
        tab.record_console(cmd != Recording::Stop).await?;
    }
    if cmd != Recording::List {
        return Ok(switched("console", cmd));
    }
    let log = &tab.records.lock().console;
    let filter = args.filter.unwrap_or_default();
    let messages: Vec<_> = log
        .items
        .iter()
        .filter(|message| is_allowed(turn, &message.url) && (message.text.contains(&filter) || message.level == filter))
        .collect();
    Ok(json!({"count": messages.len(), "dropped": log.dropped, "messages": messages}))
}

pub async fn network(turn: &Turn<'_>, args: Network) -> Result<Value> {
    let tab = turn.tab().await?;
    match args.cmd {
        Recording::Start | Recording::Stop => {
            tab.record_network(args.cmd == Recording::Start).await.map(|()| switched("network", args.cmd))
        }
        Recording::List => {
            let log = &tab.records.lock().network;
            let filter = args.filter.unwrap_or_default();
            let requests: Vec<_> = log
                .items
                .iter()
                .filter(|request| is_allowed(turn, &request.url) && request.url.contains(&filter))
                .collect();
            Ok(json!({"count": requests.len(), "dropped": log.dropped, "requests": requests}))
        }
        Recording::Detail => {
            let exchange = tab.exchange(
                &args.request_id.ok_or_else(|| error!(InvalidArguments, "network: requestId is required"))?,
            )?;
            sites::admit_address(turn, if exchange.url.starts_with("http") { &exchange.url } else { "" }).await?;
            let mut data = json!(exchange);
            data["base64Encoded"] = false.into();
            let is_markup = exchange.mime_type.as_deref().is_some_and(|kind| kind.contains("html"));
            match tab.response_body(&exchange).await {
                // Markup holds the values of sensitive fields, which only the engine can judge.
                Ok(Some(_)) if is_markup => data["bodyError"] = "the body is HTML; use snapshot or read".into(),
                Ok(Some(body)) => data["body"] = masked_body(turn, &body),
                Ok(None) => data["bodyError"] = "the body is not text, so it cannot be masked".into(),
                Err(fault) => data["bodyError"] = fault.message.into(),
            }
            Ok(data)
        }
    }
}

fn masked_body(turn: &Turn, body: &str) -> Value {
    let Ok(mut json) = serde_json::from_str::<Value>(body) else {
        return shortened(&turn.app.mask_text(body), BODY_LENGTH).into();
    };
    turn.app.masker.finder(&turn.app.vault).mask_json(&mut json);
    if body.len() > BODY_LENGTH { shortened(&json.to_string(), BODY_LENGTH).into() } else { json }
}
