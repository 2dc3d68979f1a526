//! The Tabs family.

use std::sync::Arc;

use serde_json::{Value, json};
use tabwarden_shared::catalog::{FindTab, ListTabs, Navigate};
use tabwarden_shared::{Code, Result, error, fail};
use url::Url;

use super::report::Before;
use crate::browser::{Arrival, Browser, Tab, text};
use crate::guard::{Turn, gate, note_arrival, sites};

pub async fn navigate(turn: &Turn<'_>, args: Navigate) -> Result<Value> {
    let url = sites::parse(&args.url)?;
    sites::check(turn.app, &url)?;
    let (session, browser) = (&turn.session, turn.browser(args.browser.as_deref()).await?);
    let current = match session.tab(turn.common.tab_id) {
        Err(fault) if fault.code == Code::NoTab => None,
        current => Some(current?),
    };
    let reused = current.clone().filter(|_| !args.new_tab);
    if let Some(tab) = &reused {
        tab.attach().await?;
        ensure_no_dialog(tab)?;
    }
    let limit = turn.app.config.limits.tabs_per_session;
    if reused.is_none() && session.tabs().len() >= limit {
        return Err(error!(LimitReached, "the session has its {limit} tabs (limits.tabs_per_session)")
            .suggest("Close one first."));
    }
    sites::note_cookies(turn, &browser).await?;
    let permit = gate::address(turn, current.as_ref(), &url).await?;
    if args.group_title.is_some() && session.state().group_title != args.group_title {
        session.state().group_title = args.group_title;
        session.label_group(&browser).await?;
    }
    let tab = match reused {
        Some(tab) => tab,
        None => session.open_tab(&browser).await?,
    };
    session.make_current(Some(&tab));
    permit.announce(&tab, Some(url.as_str())).await;
    let before = Before::now(&tab);
    travel(turn, before, tab.open(&permit, url.as_str())).await
}

/// Back, forward or reload.
pub async fn revisit(turn: &Turn<'_>, offset: isize) -> Result<Value> {
    let tab = turn.any_tab().await?;
    ensure_no_dialog(&tab)?;
    let Some(entry) = tab.history(offset).await?.filter(|entry| entry.url != "about:blank") else {
        let fault = error!(
            NavigationFailed,
            "the tab has no page to {}",
            ["go back to", "reload", "go forward to"][(offset + 1) as usize]
        );
        return Err(tabwarden_shared::Error { retryable: false, ..fault.suggest("Use navigate.") });
    };
    let permit = gate::history(turn, &tab, &entry).await?;
    permit.announce(&tab, Some(&entry.url)).await;
    let before = Before::now(&tab);
    let journey = async { if offset == 0 { tab.reload(&permit).await } else { tab.go_to(&permit, &entry).await } };
    travel(turn, before, journey).await
}

async fn travel(turn: &Turn<'_>, before: Before, journey: impl Future<Output = Result<Arrival>>) -> Result<Value> {
    let tab = before.tab.clone();
    let (arrival, page) = tab.with_title(journey).await?;
    note_arrival(&tab).await;
    // A redirect may have led anywhere.
    sites::admit_address(turn, &tab.url()).await?;
    let mut data = before.with_news(json!({"success": true}), Vec::new()).await;
    data.as_object_mut().map(|data| data.remove("changes"));
    (data["url"], data["title"], data["tabId"]) =
        (tab.url().into(), turn.title(text(&page["title"])).into(), tab.id.into());
    if page["status"].as_u64().is_some_and(|status| status >= 400) {
        data["status"] = page["status"].clone();
    }
    if arrival == Arrival::StillLoading {
        data["loading"] = true.into();
    }
    Ok(data)
}

fn ensure_no_dialog(tab: &Tab) -> Result<()> {
    tab.obstacle(&tab.state.borrow()).filter(|obstacle| obstacle.code == Code::DialogOpen).map_or(Ok(()), Err)
}

fn address(tab: &Value) -> &str {
    Some(text(&tab["url"])).filter(|url| !url.is_empty()).unwrap_or(text(&tab["pendingUrl"]))
}

async fn own_tabs(turn: &Turn<'_>, browser: &Browser) -> Vec<(Arc<Tab>, Value)> {
    let described = turn
        .session
        .tabs()
        .into_iter()
        .map(async |tab| Some((tab.clone(), browser.api("tabs.get", json!([tab.id])).await.ok()?)));
    futures_util::future::join_all(described).await.into_iter().flatten().collect()
}

fn is_allowed(turn: &Turn, tab: &Value) -> bool {
    Url::parse(address(tab)).is_ok_and(|url| sites::check(turn.app, &url).is_ok())
}

pub async fn list(turn: &Turn<'_>, args: ListTabs) -> Result<Value> {
    let browser = turn.browser(None).await?;
    let row = |tab: &Value, is_shown: bool| {
        let origin = || Url::parse(address(tab)).map(|url| sites::origin(&url)).unwrap_or_default();
        let (url, title) = if is_shown {
            (address(tab).to_owned(), turn.title(text(&tab["title"])))
        } else {
            (origin(), String::new())
        };
        json!({"tabId": tab["id"], "windowId": tab["windowId"], "url": url, "title": title, "active": false, "borrowed": false})
    };
    let mut rows = Vec::new();
    for (own, tab) in own_tabs(turn, &browser).await {
        let mut row = row(&tab, sites::is_address_open(turn, address(&tab)));
        (row["active"], row["borrowed"]) = ((turn.session.current() == Some(own.id)).into(), own.borrowed.into());
        row["groupTitle"] = if own.borrowed { String::new() } else { turn.session.group_title() }.into();
        rows.push(row);
    }
    let leftovers = turn.session.leftovers(&browser).await?;
    for tab in &leftovers {
        let mut row = row(tab, is_allowed(turn, tab));
        row["previous_session"] = true.into();
        rows.push(row);
    }
    if args.all {
        gate::operator_tabs(turn, None).await?;
        for tab in operator_tabs(turn, &browser, json!({}))
            .await?
            .iter()
            .filter(|tab| leftovers.iter().all(|left| left["id"] != tab["id"]))
        {
            let mut row = row(tab, true);
            (row["active"], row["operator"]) = (tab["active"].clone(), true.into());
            rows.push(row);
        }
    }
    Ok(json!({"success": true, "tabs": rows}))
}

/// Those of no session, that the rules allow.
async fn operator_tabs(turn: &Turn<'_>, browser: &Browser, query: Value) -> Result<Vec<Value>> {
    let mut tabs: Vec<Value> = browser.api("tabs.query", json!([query])).await?;
    tabs.retain(|tab| tab["id"].as_i64().is_some_and(|id| browser.tab(id).is_none()) && is_allowed(turn, tab));
    Ok(tabs)
}

/// How well a tab fits: by its whole address, its path, its host or a parent domain. `None` if it does not.
fn fit(wanted: Option<&Url>, tab: &Value) -> Option<u8> {
    let Some(wanted) = wanted else { return Some(0) };
    let url = Url::parse(address(tab)).ok()?;
    let (host, wanted_host) = (url.host_str()?, wanted.host_str()?);
    match () {
        () if url == *wanted => Some(5),
        () if url.origin() == wanted.origin() && url.path() == wanted.path() => Some(4),
        () if url.origin() == wanted.origin() => Some(3),
        () if host == wanted_host => Some(2),
        () => host.ends_with(&format!(".{wanted_host}")).then_some(1),
    }
}

pub async fn find(turn: &Turn<'_>, args: FindTab) -> Result<Value> {
    let browser = turn.browser(None).await?;
    let (wanted, id) = (args.url.as_deref().map(sites::parse).transpose()?, turn.common.tab_id);
    if wanted.is_none() && id.is_none() && !args.active {
        fail!(InvalidArguments, "find_tab: url is required");
    }
    let is_wanted = |tab: &Value| id.map_or(!args.active || tab["active"] == true, |id| tab["id"] == id);
    let own = own_tabs(turn, &browser).await.into_iter().filter(|(_, tab)| is_wanted(tab));
    let best = own.filter_map(|(own, tab)| Some((fit(wanted.as_ref(), &tab)?, own, tab))).max_by_key(|best| best.0);
    let asked = args.url.as_deref().unwrap_or("any address");
    let (tab, info) = match (best, id) {
        (Some((_, tab, info)), _) => (tab, info),
        (None, _) if args.active => {
            let query = if id.is_some() { json!({}) } else { json!({"active": true, "windowType": "normal"}) };
            let mut tabs = operator_tabs(turn, &browser, query).await?;
            tabs.retain(|tab| is_wanted(tab) && fit(wanted.as_ref(), tab).is_some());
            let info = tabs.into_iter().max_by_key(|tab| tab["lastAccessed"].as_f64().unwrap_or_default() as u64);
            let info = info.ok_or_else(|| error!(NoTab, "no foreground tab matching {asked}"))?;
            (borrow(turn, &browser, &info).await?, info)
        }
        (None, Some(id)) => fail!(TabNotOwned, "tab {id} is not one of session {:?}", turn.session.name),
        (None, None) => fail!(NoTab, "no tab matching {asked} in this session"),
    };
    turn.session.make_current(Some(&tab));
    sites::admit_address(turn, address(&info)).await?;
    Ok(
        json!({"success": true, "url": address(&info), "title": turn.title(text(&info["title"])), "tabId": tab.id, "borrowed": tab.borrowed}),
    )
}

async fn borrow(turn: &Turn<'_>, browser: &Arc<Browser>, info: &Value) -> Result<Arc<Tab>> {
    let (url, id) = (sites::parse(address(info))?, info["id"].as_i64().unwrap_or_default());
    gate::operator_tabs(turn, Some((text(&info["title"]), &url))).await?;
    let now: Value = browser.api("tabs.get", json!([id])).await?;
    if browser.tab(id).is_some() || sites::parse(address(&now))?.origin() != url.origin() {
        fail!(NoTab, "the tab changed while the operator was deciding");
    }
    sites::note_cookies(turn, browser).await?;
    let tab = turn.session.enrol(browser, id, true);
    tab.attach().await.map(|()| tab)
}

pub async fn close(turn: &Turn<'_>) -> Result<Value> {
    let (session, browser) = (&turn.session, turn.browser(None).await?);
    match session.tab(turn.common.tab_id) {
        Ok(tab) => {
            tab.close().await?;
            if session.current() == Some(tab.id) {
                session.make_current(session.tabs().last().map(|tab| &**tab));
            }
        }
        Err(fault) if fault.code == Code::NoTab => {
            return Ok(json!({"success": true, "closed": false, "reason": "the session has no current tab"}));
        }
        Err(fault)
            if !session.leftovers(&browser).await?.iter().any(|tab| tab["id"].as_i64() == turn.common.tab_id) =>
        {
            return Err(fault);
        }
        Err(_) => browser.close_tabs(turn.common.tab_id.as_slice()).await?,
    }
    Ok(json!({"success": true, "closed": true}))
}

pub async fn close_session(turn: &Turn<'_>) -> Result<Value> {
    // A session of this name may have left tabs in an earlier run.
    if turn.session.state().browser.is_none() && !turn.app.browsers.connected().is_empty() {
        turn.browser(None).await?;
    }
    Ok(json!({"success": true, "closed": turn.app.sessions.end(&turn.session).await?}))
}
