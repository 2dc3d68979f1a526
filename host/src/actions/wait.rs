//! `wait`. It sees only the masked page, so it cannot be used to guess at a secret.

use std::time::Duration;

use serde_json::{Value, json};
use tabwarden_shared::catalog::Wait;
use tabwarden_shared::engine::Look;
use tabwarden_shared::page::text::{Spaces, clean};
use tabwarden_shared::page::{States, words_of};
use tabwarden_shared::{Code, Result, error, fail};
use tokio::time::Instant;

use super::report::{Before, lines_of, remember};
use super::see::look_at;
use crate::browser::Query;
use crate::guard::{Turn, look};

const DEFAULT_TIMEOUT_MS: u64 = 10_000;
const MAX_TIMEOUT_MS: u64 = 120_000;
/// Styles and other frames change without an event in this one, so it looks again this often.
const LOOK_AGAIN: Duration = Duration::from_millis(250);

pub async fn wait(turn: &Turn<'_>, args: Wait) -> Result<Value> {
    let timeout = args.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS);
    if timeout > MAX_TIMEOUT_MS {
        fail!(InvalidArguments, "wait: timeout_ms may be {MAX_TIMEOUT_MS} at most");
    }
    if [&args.text, &args.text_gone, &args.selector, &args.url].iter().all(|condition| condition.is_none())
        && !args.change
    {
        fail!(InvalidArguments, "wait: one of text, text_gone, selector, url or change is required");
    }
    let deadline = Instant::now() + Duration::from_millis(timeout);
    let before = if args.change { Before::of(turn).await? } else { Before::now(&turn.any_tab().await?) };
    let tab = before.tab.clone();
    if args.change && tab.memory.lock().seen.as_ref().is_some_and(|seen| seen.patches.is_some()) {
        let whole = look(turn, &tab, &Look::default()).await?;
        remember(&tab, &whole, lines_of(whole.nodes.clone()));
    }
    let mut told = false;
    loop {
        let (started, url) = (Instant::now(), tab.url());
        let changes =
            match tokio::time::timeout_at(deadline.max(started + Duration::from_secs(5)), holding(turn, &args)).await {
                Ok(Ok((Some(matched), _))) => return Ok(before.summary(turn, json!({"matched": matched})).await),
                Ok(Ok((None, changes))) => changes,
                // The page is between two documents.
                Ok(Err(fault))
                    if matches!(fault.code, Code::ElementStale | Code::BrowserError | Code::NavigationFailed) =>
                {
                    None
                }
                Ok(Err(fault)) => return Err(fault),
                Err(_) => None,
            };
        if Instant::now() >= deadline {
            return Err(error!(WaitTimeout, "none of the conditions came true in {timeout} ms"));
        }
        if !std::mem::replace(&mut told, true) {
            turn.progress("waiting for the page");
        }
        // A page that never rests gets half of its thread at most.
        let rest = tokio::time::sleep(started.elapsed().min(LOOK_AGAIN));
        let pause = LOOK_AGAIN.min(deadline.saturating_duration_since(Instant::now()));
        let stirs = async {
            let asked = json!({"since": changes, "ms": pause.as_millis() as u64});
            if changes.is_none() || tab.query_top::<u32>(Query::NextChange, asked).await.is_err() {
                tab.until(pause, |state| state.url != url).await;
            }
        };
        tokio::join!(rest, async {
            tokio::select! { () = stirs => {}, _ = tab.until(pause, |state| state.url != url) => {} }
        });
    }
}

/// The condition that holds, and the page's count of changes if it was looked at.
async fn holding(turn: &Turn<'_>, args: &Wait) -> Result<(Option<&'static str>, Option<u32>)> {
    let tab = turn.tab().await?;
    if args.url.as_ref().is_some_and(|part| turn.app.mask_text(&tab.url()).contains(part)) && tab.state.borrow().parsed
    {
        return Ok((Some("url"), None));
    }
    if args.text.is_none() && args.text_gone.is_none() && args.selector.is_none() && !args.change {
        return Ok((None, None));
    }
    let sight = look_at(turn, &tab, args.selector.as_deref(), Look::default()).await?;
    let words = clean_words(&words_of(&sight.nodes));
    let shows = |text: &String| words.contains(&clean_words(&clean(text, Spaces::Collapse)));
    let is_loading = !tab.state.borrow().parsed && tab.state.borrow().loading;
    let has_changed = || {
        let lines = lines_of(
            sight
                .nodes
                .iter()
                .map(|node| tabwarden_shared::page::Node { states: node.states - States::CHOSEN, ..node.clone() })
                .collect(),
        );
        let seen = &tab.memory.lock().seen;
        seen.as_ref().is_none_or(|seen| seen.document != sight.top.document || seen.lines != lines)
    };
    let matched = match () {
        () if args.text.as_ref().is_some_and(shows) => Some("text"),
        () if args.text_gone.as_ref().is_some_and(|text| !shows(text)) && !is_loading => Some("text_gone"),
        () if sight.nodes.iter().any(|node| node.has(States::CHOSEN)) => Some("selector"),
        () if args.change && has_changed() => Some("change"),
        () => None,
    };
    Ok((matched, Some(sight.head.changes)))
}

fn clean_words(text: &str) -> String {
    text.to_lowercase().replace('\n', " ")
}
