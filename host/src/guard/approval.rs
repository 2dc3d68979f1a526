//! Holding an action until the operator has decided.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tabwarden_shared::catalog::Common;
use tabwarden_shared::operator::{Choice, Prompt};
use tabwarden_shared::page::text::shortened;
use tabwarden_shared::risk::Risk;
use tabwarden_shared::{Category, Error, Result, error};

use super::operator::{Answer, blind, bring_forward};
use super::picture::{Shot, picture};
use super::{Target, Turn, sites};
use crate::app::{App, Caller};
use crate::browser::Tab;
use crate::journal::Entry;
use crate::session::Session;

const HANDOFF_PATIENCE: Duration = Duration::from_secs(600);
const DETAIL_LENGTH: usize = 4000;

/// Why an action must wait, as the operator is told it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Hold {
    pub category: Category,
    pub site: String,
    pub action: String,
    pub amount: Option<String>,
    pub details: Vec<(String, String)>,
    pub choices: Vec<Choice>,
    /// The folder that a lasting grant would cover.
    pub folder: Option<PathBuf>,
}

impl Hold {
    pub fn new(category: Category, site: &str, action: String) -> Self {
        Self {
            category,
            site: site.to_owned(),
            action,
            amount: None,
            details: Vec::new(),
            choices: vec![Choice::Once],
            folder: None,
        }
    }

    pub fn of_risk(risk: Risk, site: &str, action: String) -> Self {
        Self { amount: risk.amount, ..Self::new(risk.category, site, action) }
    }

    #[must_use]
    pub fn with(mut self, label: &str, detail: &str) -> Self {
        self.details.push((label.to_owned(), shortened(detail, DETAIL_LENGTH)));
        self
    }

    fn refusal(&self, error: Error) -> Error {
        let what = self.category.to_string().replace('_', " ");
        Error { message: format!("{} is held for the operator ({what}): {}", self.action, error.message), ..error }
            .in_category(self.category)
    }
}

fn prompt_of(turn: &Turn, site: &str, action: &str) -> Prompt {
    Prompt {
        site: site.to_owned(),
        session: turn.session.name.clone(),
        program: turn.caller.program.clone(),
        action: turn.app.mask_text(action),
        intent: turn.intent(),
        ..Prompt::default()
    }
}

/// Returns once the operator allows it, now or by an earlier grant, and tells whether they were asked.
/// `scene` is the tab to picture, and the element to outline in it.
pub(super) async fn ask(turn: &Turn<'_>, hold: &Hold, scene: Option<(&Arc<Tab>, Option<&Target>)>) -> Result<bool> {
    let app = turn.app;
    match app.grants.verdict(turn, hold) {
        Some(true) => return Ok(false),
        Some(false) => {
            return Err(hold.refusal(error!(ConfirmationDenied, "they have refused this on {} before", hold.site)));
        }
        None => {}
    }
    let browser = turn.browser(None).await?;
    if browser.is_headless() {
        return Err(hold.refusal(error!(ConfirmationUnavailable, "a headless browser cannot ask them")));
    }
    let entry = |outcome: &str| Entry { category: Some(hold.category), site: hold.site.clone(), ..turn.entry(outcome) };
    app.journal.append(entry("held")).map_err(|fault| hold.refusal(fault))?;

    let mut picture_taken = None;
    if let Some((tab, target)) = scene {
        // Boxed, since taking a picture may itself have to ask about a site.
        picture_taken = Box::pin(picture(turn, tab, Shot { outline: target, ..Shot::default() })).await.ok();
    }
    let prompt = Prompt {
        category: Some(hold.category),
        amount: hold.amount.clone(),
        details: hold.details.clone(),
        choices: hold.choices.clone(),
        picture: picture_taken.as_ref().map(|picture| format!("data:image/png;base64,{}", picture.base64())),
        ..prompt_of(turn, &hold.site, &hold.action)
    };
    turn.progress("waiting for the operator's approval");
    let patience = Duration::from_secs(app.config.limits.approval_timeout_s);
    let (choice, outcome, refusal) = match app.operator.ask(app, &browser, prompt, patience).await {
        Answer::Chose(choice @ (Choice::Deny | Choice::Never)) => {
            (Some(choice), "denied", Some(error!(ConfirmationDenied, "they denied it")))
        }
        Answer::Chose(choice) => (Some(choice), "approved", None),
        Answer::Expired => (
            Some(Choice::Deny),
            "expired",
            Some(error!(ConfirmationExpired, "they did not answer in {} s", patience.as_secs())),
        ),
        Answer::Lost => {
            (None, "unanswered", Some(error!(ConfirmationUnavailable, "the browser went away before they answered")))
        }
    };
    let evidence = picture_taken
        .filter(|_| refusal.is_none())
        .map(|picture| app.journal.keep_picture(picture.bytes()))
        .transpose();
    let outcome = choice
        .filter(|choice| !matches!(choice, Choice::Once | Choice::Deny))
        .map_or(outcome.to_owned(), |choice| format!("{outcome} ({choice})"));
    let journalled = evidence.and_then(|evidence| app.journal.append_durably(Entry { evidence, ..entry(&outcome) }));
    if let Some(choice) = choice.filter(|_| refusal.is_some() || journalled.is_ok()) {
        app.grants.remember(turn, &browser, hold, choice);
    }
    refusal.map_or(journalled, Err).map_err(|fault| hold.refusal(fault))?;
    turn.ensure_free().map(|()| true)
}

/// Holds a call of another program's tool: for this call, or for the caller's whole run in that session.
pub async fn approve_tool(app: &Arc<App>, caller: &Caller, session: &str, tool: &str, arguments: &str) -> Result<()> {
    let turn = Turn::new(app, caller, app.sessions.named(session)?, "tool", Common::default());
    turn.note_target(tool);
    let hold = Hold {
        choices: vec![Choice::Once, Choice::Session],
        ..Hold::new(Category::Tool, tool, format!("Call {tool}"))
    };
    let hold = hold.with("Arguments", &app.mask_text(arguments));
    let outcome = match ask(&turn, &hold, None).await {
        Err(fault) if fault.category.is_none() => {
            Err(hold.refusal(error!(ConfirmationUnavailable, "{}", fault.message)))
        }
        outcome => outcome.map(drop),
    };
    turn.record(outcome.as_ref().err());
    outcome
}

/// The agent sees nothing of the session until this is dropped.
struct Handoff<'a>(&'a Session);

impl<'a> Handoff<'a> {
    fn set(session: &'a Session, on: bool) {
        session.state().in_handoff = on;
        session.tabs().iter().for_each(|tab| blind(tab, on));
    }
}

impl Drop for Handoff<'_> {
    fn drop(&mut self) {
        Self::set(self.0, false);
    }
}

/// Gives the tab to the operator, and waits until they say that they are done.
pub async fn hand_off(turn: &Turn<'_>, tab: &Arc<Tab>, reason: &str) -> Result<()> {
    if tab.browser.is_headless() {
        return Err(error!(ConfirmationUnavailable, "a headless browser has no operator to hand off to"));
    }
    let site = sites::parse(&tab.url()).map(|url| sites::origin(&url)).unwrap_or_default();
    let prompt = Prompt {
        intent: Some(shortened(&turn.app.mask_text(reason), DETAIL_LENGTH)),
        choices: vec![Choice::Once],
        ..prompt_of(turn, &site, "Do a step in the tab")
    };
    // In a task of its own: an agent that hangs up must not get its sight back while the operator is still typing.
    let (app, session, tab) = (turn.app.clone(), turn.session.clone(), tab.clone());
    Handoff::set(&session, true);
    let asking = tokio::spawn(async move {
        let _handoff = Handoff(&session);
        let mut ended = session.ended.subscribe();
        bring_forward(&tab).await;
        tokio::select! {
            answer = app.operator.ask(&app, &tab.browser, prompt, HANDOFF_PATIENCE) => answer,
            _ = ended.wait_for(|ended| *ended) => Answer::Lost,
        }
    });
    turn.progress("waiting for the operator to finish the handoff");
    match asking.await.unwrap_or(Answer::Lost) {
        Answer::Chose(Choice::Once) => Ok(()),
        Answer::Chose(_) => Err(error!(ConfirmationDenied, "the operator declined the handoff")),
        Answer::Expired => Err(error!(
            ConfirmationExpired,
            "the operator did not finish in {} minutes",
            HANDOFF_PATIENCE.as_secs() / 60
        )),
        Answer::Lost => Err(error!(ConfirmationUnavailable, "the browser went away during the handoff")),
    }
}
