//! The host's end of the approval window and the toolbar panel.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tabwarden_shared::operator::{Choice, Command, FromPage, PROMPT_PAGE, Panel, Prompt, SessionView, TabView, ToPage};
use tokio::sync::oneshot;
use url::Url;

use super::turn::now_ms;
use crate::app::App;
use crate::browser::{Browser, Tab};
use crate::journal::Entry;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Answer {
    Chose(Choice),
    Expired,
    /// The browser went away, or could not show the window.
    Lost,
}

struct Open {
    prompt: Prompt,
    browser: Arc<Browser>,
    window: Option<i64>,
    answer: Option<oneshot::Sender<Answer>>,
}

#[derive(Default)]
pub struct Operator {
    prompts: Mutex<HashMap<String, Open>>,
    /// The open panels, by their port's number.
    panels: Mutex<Vec<(Arc<Browser>, u32)>>,
}

/// Closes the prompt however the wait for it ends.
struct Showing<'a>(&'a Arc<App>, String);

impl Drop for Showing<'_> {
    fn drop(&mut self) {
        let Some(open) = self.0.operator.prompts.lock().remove(&self.1) else { return };
        open.window.iter().for_each(|window| open.browser.tell("windows.remove", json!([window])));
        self.0.operator.count_on_badge(&open.browser);
        self.0.operator.refresh(self.0);
    }
}

impl Operator {
    pub(super) async fn ask(
        &self,
        app: &Arc<App>,
        browser: &Arc<Browser>,
        mut prompt: Prompt,
        patience: Duration,
    ) -> Answer {
        let id = uuid::Uuid::new_v4().to_string();
        (prompt.id, prompt.expires_at_ms) = (id.clone(), now_ms() + patience.as_millis() as f64);
        let (answer, answered) = oneshot::channel();
        self.prompts
            .lock()
            .insert(id.clone(), Open { prompt, browser: browser.clone(), window: None, answer: Some(answer) });
        let _showing = Showing(app, id.clone());
        self.count_on_badge(browser);
        self.refresh(app);

        let window = json!([{"url": format!("{PROMPT_PAGE}#{id}"), "type": "popup", "width": 460, "height": 640, "focused": true}]);
        let (opening, app, browser) = (browser.api::<Value>("windows.create", window), app.clone(), browser.clone());
        // In a task of its own, so that a window which opens after its call was cancelled is closed too.
        tokio::spawn(async move {
            let window = opening.await.ok().and_then(|window| window["id"].as_i64());
            match (app.operator.prompts.lock().get_mut(&id), window) {
                (Some(open), Some(_)) => open.window = window,
                (Some(open), None) => open.end(Answer::Lost),
                (None, _) => browser.tell("windows.remove", json!([window])),
            }
        });
        tokio::time::timeout(patience, answered).await.map_or(Answer::Expired, |answer| answer.unwrap_or(Answer::Lost))
    }

    fn count_on_badge(&self, browser: &Arc<Browser>) {
        let count = self.prompts.lock().values().filter(|open| Arc::ptr_eq(&open.browser, browser)).count();
        browser.tell("action.setBadgeBackgroundColor", json!([{"color": "#b45309"}]));
        browser
            .tell("action.setBadgeText", json!([{"text": if count == 0 { String::new() } else { count.to_string() }}]));
    }

    pub fn lost(&self, browser: &Arc<Browser>) {
        self.panels.lock().retain(|(own, _)| !Arc::ptr_eq(own, browser));
        self.prompts
            .lock()
            .values_mut()
            .filter(|open| Arc::ptr_eq(&open.browser, browser))
            .for_each(|open| open.end(Answer::Lost));
    }

    pub fn hear(&self, app: &Arc<App>, browser: &Arc<Browser>, event: &str, first: &Value, second: &Value) {
        let port = first.as_u64().unwrap_or_default() as u32;
        // A decision counts only from the browser that was asked.
        let is_own = |open: &&mut Open| Arc::ptr_eq(&open.browser, browser);
        match (event, serde_json::from_value(second.clone())) {
            ("window_removed", _) => {
                let mut prompts = self.prompts.lock();
                let closed = prompts.values_mut().filter(is_own).filter(|open| open.window == first.as_i64());
                closed.for_each(|open| open.end(Answer::Chose(Choice::Deny)));
            }
            ("operator_left", _) => {
                self.panels.lock().retain(|(own, number)| !(Arc::ptr_eq(own, browser) && *number == port))
            }
            ("operator", Ok(FromPage::ShowPrompt { id })) => {
                if let Some(open) = self.prompts.lock().get_mut(&id).filter(is_own) {
                    browser.show_operator(port, &ToPage::Prompt { prompt: Box::new(open.prompt.clone()) });
                }
            }
            ("operator", Ok(FromPage::Decide { id, choice })) => {
                let was_offered = |open: &&mut Open| choice == Choice::Deny || open.prompt.choices.contains(&choice);
                if let Some(open) = self.prompts.lock().get_mut(&id).filter(is_own).filter(was_offered) {
                    open.end(Answer::Chose(choice));
                }
            }
            ("operator", Ok(FromPage::ShowPanel)) => {
                self.panels.lock().push((browser.clone(), port));
                self.refresh(app);
            }
            ("operator", Ok(FromPage::Command { command })) => {
                drop(tokio::spawn(obey(app.clone(), browser.clone(), command)))
            }
            _ => {}
        }
    }

    /// Brings every open panel up to date.
    pub fn refresh(&self, app: &Arc<App>) {
        for (browser, port) in self.panels.lock().clone() {
            let app = app.clone();
            tokio::spawn(
                async move { browser.show_operator(port, &ToPage::Panel { panel: panel(&app, &browser).await }) },
            );
        }
    }
}

impl Open {
    fn end(&mut self, answer: Answer) {
        self.answer.take().map(|waiting| waiting.send(answer));
    }
}

async fn panel(app: &App, browser: &Arc<Browser>) -> Panel {
    let all: Vec<Value> = browser.api("tabs.query", json!([{}])).await.unwrap_or_default();
    let view_of_tab = |tab: &Arc<Tab>| TabView {
        id: tab.id,
        title: all
            .iter()
            .find(|known| known["id"] == tab.id)
            .and_then(|known| known["title"].as_str())
            .unwrap_or_default()
            .to_owned(),
        site: Url::parse(&tab.url()).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default(),
    };
    let sessions = app.sessions.active().into_iter().filter_map(|session| {
        let tabs = session.tabs().iter().map(view_of_tab).collect();
        let state = session.state();
        let actions = state.latest.iter().cloned().collect();
        let view = SessionView {
            name: session.name.clone(),
            program: state.program.clone(),
            paused: state.paused,
            tabs,
            actions,
        };
        state.browser.as_ref().is_some_and(|own| Arc::ptr_eq(own, browser)).then_some(view)
    });
    let sessions = sessions.collect();
    let grants = app.grants.views(browser);
    let prompts = app.operator.prompts.lock();
    let waiting = prompts.values().filter(|open| Arc::ptr_eq(&open.browser, browser));
    Panel {
        waiting: waiting.map(|open| (open.prompt.id.clone(), open.prompt.action.clone())).collect(),
        sessions,
        grants,
    }
}

async fn obey(app: Arc<App>, browser: Arc<Browser>, command: Command) {
    let (action, name) = match &command {
        Command::Pause { session } => ("pause", &**session),
        Command::Resume { session } => ("resume", &**session),
        Command::TakeOver { session } => ("take_over", &**session),
        Command::End { session } => ("end", &**session),
        Command::Revoke { .. } => ("revoke", ""),
        Command::Raise { prompt } => {
            let window = app.operator.prompts.lock().get(prompt).and_then(|open| open.window);
            return browser.tell("windows.update", json!([window, {"focused": true}]));
        }
    };
    let is_here = |session: &Arc<crate::session::Session>| {
        session.state().browser.as_ref().is_some_and(|own| Arc::ptr_eq(own, &browser))
    };
    match (&command, app.sessions.get(name).filter(is_here)) {
        (Command::Revoke { grant }, _) => app.grants.revoke(&browser, *grant),
        (Command::End { .. }, Some(session)) => drop(app.sessions.end(&session).await),
        (_, Some(session)) => {
            let paused = !matches!(command, Command::Resume { .. });
            session.state().paused = paused;
            session.tabs().iter().for_each(|tab| blind(tab, paused));
            if let (Command::TakeOver { .. }, Ok(tab)) = (&command, session.tab(None)) {
                bring_forward(&tab).await;
            }
        }
        (_, None) => return,
    }
    let (session, program) = (app.mask_text(name), "operator".to_owned());
    app.journal
        .append(Entry { session, program, action: action.to_owned(), outcome: "ok".to_owned(), ..Entry::default() })
        .ok();
    app.operator.refresh(&app);
}

/// While the operator works in a tab, nothing of it is recorded.
pub(super) fn blind(tab: &Tab, on: bool) {
    tab.records.lock().blind_until = if on { f64::INFINITY } else { now_ms() };
}

pub(super) async fn bring_forward(tab: &Tab) {
    tab.memory.lock().was_shown = true;
    if let Ok(shown) = tab.browser.api::<Value>("tabs.update", json!([tab.id, {"active": true}])).await {
        tab.browser.api::<Value>("windows.update", json!([shown["windowId"], {"focused": true}])).await.ok();
    }
}
