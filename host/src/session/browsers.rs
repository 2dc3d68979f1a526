//! The connected browsers, and what their events mean for sessions.

use std::sync::{Arc, LazyLock};

use anyhow::Context;
use serde_json::{Value, json};
use tabwarden_shared::link::{RelayHello, WorkerHello};
use tabwarden_shared::{Error, Result, error, fail};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::watch;

use super::Session;
use crate::app::App;
use crate::browser::{Browser, Incoming, Link, News, RECONNECT, Tab, frames, read_frame};
use crate::lifecycle::extension;

/// The only build of the extension that this host can work with.
static BUILD: LazyLock<String> = LazyLock::new(extension::build);

/// The latest run of each profile, in the order they first connected.
#[derive(Default)]
pub struct Browsers(watch::Sender<Vec<Arc<Browser>>>);

impl Browsers {
    pub fn connected(&self) -> Vec<Arc<Browser>> {
        self.0.borrow().iter().filter(|browser| browser.is_connected()).cloned().collect()
    }

    /// The browser that a session stays with. A new session takes the one named, or else the one that came last.
    pub async fn of(&self, app: &App, session: &Session, name: Option<&str>) -> Result<Arc<Browser>> {
        let bound = session.state().browser.clone();
        if let Some((bound, name)) = bound.as_ref().zip(name).filter(|(bound, name)| bound.name != *name) {
            fail!(
                InvalidArguments,
                "session {:?} works in {}; start another session for {name}",
                session.name,
                bound.name
            );
        }
        let name = name.or(bound.as_ref().map(|bound| &*bound.name));
        let pick = |all: &Vec<Arc<Browser>>| {
            all.iter()
                .rev()
                .find(|browser| browser.is_connected() && name.is_none_or(|name| browser.name == name))
                .cloned()
        };
        // A relay may be on its way only just after the host started, or after one was lost.
        let may_come = app.started.elapsed() < RECONNECT || !self.0.borrow().is_empty();
        if may_come {
            let mut all = self.0.subscribe();
            tokio::time::timeout(RECONNECT, all.wait_for(|all| pick(all).is_some())).await.ok();
        }
        let browser = pick(&self.0.borrow()).ok_or_else(|| match name {
            Some(name) => error!(BrowserNotConnected, "the browser {name} is not connected"),
            None => error!(BrowserNotConnected, "no browser with the extension is connected"),
        })?;
        if browser.hello.build != *BUILD {
            let fault = error!(
                BrowserNotConnected,
                "the extension is version {}, and the host is {}", browser.hello.build, *BUILD
            );
            let advice =
                "Ask the operator to run `tabwarden install` and `tabwarden restart`, and to reload the extension.";
            return Err(Error { retryable: false, ..fault.suggest(advice) });
        }
        let mut state = session.state();
        if bound.is_some_and(|bound| !Arc::ptr_eq(&bound, &browser)) {
            (state.group, state.paused) = (None, false);
        }
        state.browser = Some(browser.clone());
        Ok(browser)
    }

    fn welcome(&self, relay: RelayHello, hello: WorkerHello, link: &Arc<Link>) -> Arc<Browser> {
        let same_run = self
            .0
            .borrow()
            .iter()
            .find(|known| known.hello.profile == hello.profile && known.hello.run == hello.run)
            .cloned();
        let browser = same_run.unwrap_or_else(|| Arc::new(Browser::new(relay, hello)));
        browser.connect(link.clone());
        self.0.send_modify(|all| {
            if !all.iter().any(|known| Arc::ptr_eq(known, &browser)) {
                let ended = all.extract_if(.., |known| known.hello.profile == browser.hello.profile);
                ended.for_each(|ended| ended.end());
                all.push(browser.clone());
            }
        });
        browser
    }
}

impl App {
    /// Serves one relay's connection, from its `RelayHello` until it closes.
    pub async fn serve_relay(self: Arc<Self>, stream: impl AsyncRead + AsyncWrite + Send + 'static) {
        let (reader, mut writer) = tokio::io::split(stream);
        let mut reader = BufReader::with_capacity(64 * 1024, reader);
        let hellos = async {
            let relay = serde_json::from_slice(&read_frame(&mut reader).await?).context("no relay's greeting")?;
            anyhow::Ok((
                relay,
                serde_json::from_slice(&read_frame(&mut reader).await?).context("no worker's greeting")?,
            ))
        };
        let (relay, hello) = match hellos.await {
            Ok(hellos) => hellos,
            Err(fault) => return tracing::warn!("turned away a connection to the relay socket: {fault}"),
        };
        let (link, mut outgoing) = Link::new();
        let link = Arc::new(link);
        let browser = self.browsers.welcome(relay, hello, &link);
        tracing::info!("{} connected", browser.name);
        tokio::spawn(self.clone().catch_up(browser.clone()));

        let writing = async {
            let mut orders = Vec::new();
            while outgoing.recv_many(&mut orders, usize::MAX).await > 0 {
                writer.write_all(&frames(&format!("[{}]", std::mem::take(&mut orders).join(",")))).await?;
            }
            std::io::Result::Ok(())
        };
        let reading = async {
            while let Ok(frame) = read_frame(&mut reader).await {
                match serde_json::from_slice::<Incoming>(&frame) {
                    Ok(answer @ Incoming { id: Some(id), .. }) => link.deliver(id, answer),
                    Ok(event) => self.hear(&browser, &event.event, &event.args),
                    Err(fault) => tracing::warn!("{} sent a malformed message ({:?})", browser.name, fault.classify()),
                }
            }
        };
        tokio::select! {
            _ = writing => {}
            () = reading => {}
            () = link.stalled() => tracing::warn!("{} has stopped answering", browser.name),
        }
        browser.disconnect(&link);
        self.operator.lost(&browser);
        tracing::info!("{} disconnected", browser.name);
    }

    /// What a browser that has come, or come back, needs.
    async fn catch_up(self: Arc<Self>, browser: Arc<Browser>) {
        // The word lists are compiled on first use, which should not be an agent's first click.
        tokio::task::spawn_blocking(tabwarden_shared::risk::prepare);
        self.grants.load(&browser).await;
        for tab in browser.tabs() {
            tokio::spawn(async move {
                release_if_moved(tab.clone()).await;
                if !tab.is_gone() {
                    tab.attach().await.ok();
                }
            });
        }
    }

    /// Lets go of the browsers before the host ends.
    pub async fn shut_down(&self) {
        self.browsers.connected().iter().flat_map(|browser| browser.tabs()).for_each(|tab| tab.release());
    }

    fn hear(self: &Arc<Self>, browser: &Arc<Browser>, event: &str, args: &[Value]) {
        let arg = |nth: usize| args.get(nth).unwrap_or(&Value::Null);
        let tab = |id: &Value| browser.tab(id.as_i64()?);
        match event {
            "debugger_event" => {
                if let Some((tab, method)) = tab(&arg(0)["tabId"]).zip(arg(1).as_str()) {
                    tab.hear(arg(0)["sessionId"].as_str(), method, arg(2), |text| self.mask_text(text));
                    if method == "Page.javascriptDialogOpening" && arg(2)["type"] == "beforeunload" {
                        tokio::spawn(give_focus_back_after_dialog(tab));
                    }
                }
            }
            "debugger_detached" => {
                let Some(tab) = tab(&arg(0)["tabId"]) else { return };
                // The operator pressed Cancel on the browser's debugging bar, which means "stop".
                if let Some(session) = tab.owner.upgrade().filter(|_| arg(1) == "canceled_by_user") {
                    session.state().paused = true;
                    self.operator.refresh(self);
                }
                tab.mark_detached();
            }
            "tab_discarded" => {
                tab(arg(0)).into_iter().for_each(|tab| tab.state.send_modify(|state| state.discarded = true))
            }
            "tab_removed" => tab(arg(0)).into_iter().for_each(|tab| tab.forget()),
            "tab_replaced" => {
                // Discarding a tab gives it a new id.
                let Some(((old, session), id)) =
                    tab(arg(1)).and_then(|old| Some((old.clone(), old.owner.upgrade()?))).zip(arg(0).as_i64())
                else {
                    return;
                };
                old.forget();
                let new = session.enrol(browser, id, old.borrowed);
                *new.memory.lock() = std::mem::take(&mut old.memory.lock());
                new.memory.lock().seen = None;
                new.state.send_modify(|state| state.url = old.url());
                if session.current() == Some(old.id) {
                    session.make_current(Some(&new));
                }
            }
            "tab_regrouped" => {
                if let Some(tab) =
                    tab(arg(0)).filter(|tab| tab.memory.lock().group.is_some_and(|group| *arg(1) != group))
                {
                    tokio::spawn(release_if_moved(tab));
                }
            }
            "tab_opened" => {
                if let Some((opener, id)) = tab(&arg(0)["sourceTabId"]).zip(arg(0)["tabId"].as_i64()) {
                    self.adopt(&opener, id, arg(0)["url"].as_str().unwrap_or_default());
                }
            }
            _ => self.operator.hear(self, browser, event, arg(0), arg(1)),
        }
    }

    /// A tab that one of a session's tabs opened joins the session.
    fn adopt(&self, opener: &Arc<Tab>, id: i64, url: &str) {
        let Some(session) = opener.owner.upgrade() else { return };
        let by_agent = opener.state.borrow().is_acting();
        // What the operator opens from a tab that they lent stays theirs.
        if opener.borrowed && !by_agent {
            return;
        }
        let has_room = session.tabs().len() < self.config.limits.tabs_per_session;
        let tab = session.enrol(&opener.browser, id, false);
        let (opener, url) = (opener.clone(), url.to_owned());
        tokio::spawn(async move {
            let info = tab.browser.api::<Value>("tabs.get", json!([id])).await.unwrap_or_default();
            if by_agent && info["active"] == true {
                give_focus_back(&tab, &info["windowId"], async {}).await.ok();
            }
            let home = tab.browser.api::<Value>("tabs.get", json!([opener.id])).await.unwrap_or_default();
            if has_room && home["windowId"] != info["windowId"] {
                // It stays out of the group: a pop-up that is moved out of its own window may stop drawing.
                tab.attach().await.ok();
                if by_agent {
                    tab.browser.tell("windows.update", json!([home["windowId"], {"focused": true}]));
                }
            } else if has_room {
                let (_, ()) = tokio::join!(tab.attach(), session.join_group(&tab, &info["windowId"]));
            } else {
                tab.close().await.ok();
            }
            opener.state.send_modify(|state| {
                state.expected_tabs = state.expected_tabs.saturating_sub(1);
                state.announce(if has_room { News::Opened { tab: id, url } } else { News::TooManyTabs });
            });
            tab.catch_first_document().await.ok();
        });
    }
}

/// Chrome brings a new tab forward, even if a background tab opened it.
async fn give_focus_back(tab: &Tab, window: &Value, when: impl Future<Output = ()>) -> Result<()> {
    let others: Vec<Value> = tab.browser.api("tabs.query", json!([{"windowId": window, "active": false}])).await?;
    let was_seen = |other: &&Value| {
        other["id"]
            .as_i64()
            .and_then(|id| tab.browser.tab(id))
            .is_none_or(|own| own.borrowed || own.memory.lock().was_shown)
    };
    let last_used = |other: &&Value| other["lastAccessed"].as_f64().unwrap_or_default() as u64;
    match others.iter().filter(was_seen).max_by_key(last_used) {
        Some(before) => {
            when.await;
            tab.browser.api::<Value>("tabs.update", json!([before["id"], {"active": true}])).await.map(drop)
        }
        None => Ok(()),
    }
}

/// Chrome also brings forward a tab that asks whether to leave its page.
async fn give_focus_back_after_dialog(tab: Arc<Tab>) -> Result<()> {
    let by_agent =
        tab.state.borrow().closing || tab.owner.upgrade().is_some_and(|session| session.queue.try_lock().is_err());
    if !by_agent || tab.borrowed || tab.memory.lock().was_shown {
        return Ok(());
    }
    let info: Value = tab.browser.api("tabs.get", json!([tab.id])).await?;
    let answered = async {
        tab.state.subscribe().wait_for(|state| state.dialog.is_none() || state.gone).await.ok();
    };
    if info["active"] == true { give_focus_back(&tab, &info["windowId"], answered).await } else { Ok(()) }
}

/// A tab that the operator drags out of its group is theirs. A group that moves to another window only seems to lose it.
async fn release_if_moved(tab: Arc<Tab>) {
    let now = tab.browser.api::<Value>("tabs.get", json!([tab.id])).await;
    let has_moved = |now: Value| tab.memory.lock().group.is_some_and(|group| now["groupId"] != group);
    if now.map_or_else(|fault| fault.message.contains("No tab with"), has_moved) && !tab.state.borrow().closing {
        tab.release();
    }
}
