//! What each action of the catalog does. They reach a page only through the guard.

mod batch;
mod capture;
mod fields;
mod keyboard;
mod lists;
mod operator;
mod pointer;
mod records;
mod report;
mod scripts;
mod see;
mod tabs;
mod wait;

use std::sync::atomic::Ordering;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value;
use tabwarden_shared::catalog::{Action, Effect};
use tabwarden_shared::{Code, Error, Result, error};

use crate::guard::Turn;

/// Runs an action in its session's turn.
pub async fn run(turn: &Turn<'_>, action: Action) -> Result<Value> {
    match action {
        Action::Status(_) => return Ok(operator::status(turn)),
        Action::CloseSession(_) => return perform(turn, action).await,
        _ => turn.ensure_free()?,
    }
    // These change nothing, and need not wait for the action before them.
    let is_aside = matches!(action, Action::Wait(_) | Action::ListTabs(_) | Action::ListCredentials(_));
    let mut ended = turn.session.ended.subscribe();
    let in_turn = async {
        let _turn = if is_aside { None } else { Some(turn.session.queue.lock().await) };
        perform(turn, action).await
    };
    tokio::select! {
        outcome = in_turn => outcome,
        _ = ended.wait_for(|ended| *ended) => Err(error!(Cancelled, "session {:?} was ended during the action", turn.session.name)),
    }
}

/// Admits one action or step, does it, and records it.
fn perform<'a>(turn: &'a Turn<'a>, action: Action) -> BoxFuture<'a, Result<Value>> {
    /// Records a call whose future was dropped.
    struct Unfinished<'a>(&'a Turn<'a>);
    impl Drop for Unfinished<'_> {
        fn drop(&mut self) {
            self.0.record(Some(&error!(Cancelled, "")));
        }
    }
    async move {
        let only_reads = action.spec().effect == Effect::Reads;
        let inputs = turn.session.inputs.load(Ordering::Relaxed);
        let unfinished = Unfinished(turn);
        let admitted = if matches!(action, Action::CloseSession(_)) { turn.ensure_free() } else { turn.admit().await };
        let outcome = match admitted {
            Ok(()) => dispatch(turn, action).await,
            Err(refusal) => Err(refusal),
        };
        std::mem::forget(unfinished);
        let outcome = outcome.map_err(|fault| match only_reads {
            true => of_reading(turn, fault),
            false if turn.session.inputs.load(Ordering::Relaxed) != inputs => after_input(fault),
            false => fault,
        });
        turn.record(outcome.as_ref().err());
        outcome
    }
    .boxed()
}

/// An action that only reads has no outcome to be in doubt about.
fn of_reading(turn: &Turn, fault: Error) -> Error {
    let is_connected = turn.session.state().browser.as_ref().is_some_and(|browser| browser.is_connected());
    match fault.code {
        Code::OutcomeUnknown if is_connected => error!(BrowserError, "{}", fault.message),
        Code::OutcomeUnknown => error!(BrowserNotConnected, "{}", fault.message),
        _ => fault,
    }
}

/// A breakdown must not invite a second try at what the page may have got already.
fn after_input(mut fault: Error) -> Error {
    match fault.code {
        Code::BrowserNotConnected => fault.code = Code::OutcomeUnknown,
        Code::BrowserError | Code::PageUnresponsive | Code::TabCrashed => {}
        _ => return fault,
    }
    if std::mem::take(&mut fault.retryable) {
        fault.suggestions.insert(0, "The page may have got the input: look before you send it again.".to_owned());
    }
    fault
}

fn dispatch<'a>(turn: &'a Turn<'a>, action: Action) -> BoxFuture<'a, Result<Value>> {
    match action {
        Action::Navigate(args) => tabs::navigate(turn, args).boxed(),
        Action::Back(_) => tabs::revisit(turn, -1).boxed(),
        Action::Forward(_) => tabs::revisit(turn, 1).boxed(),
        Action::Reload(_) => tabs::revisit(turn, 0).boxed(),
        Action::ListTabs(args) => tabs::list(turn, args).boxed(),
        Action::FindTab(args) => tabs::find(turn, args).boxed(),
        Action::CloseTab(_) => tabs::close(turn).boxed(),
        Action::CloseSession(_) => tabs::close_session(turn).boxed(),
        Action::Snapshot(args) => see::snapshot(turn, args).boxed(),
        Action::Find(args) => see::find(turn, args).boxed(),
        Action::Read(args) => see::read(turn, args).boxed(),
        Action::Inspect(args) => see::inspect(turn, args).boxed(),
        Action::Screenshot(args) => capture::screenshot(turn, args).boxed(),
        Action::SaveAsPdf(args) => capture::save_as_pdf(turn, args).boxed(),
        Action::Console(args) => records::console(turn, args).boxed(),
        Action::Network(args) => records::network(turn, args).boxed(),
        Action::Click(args) => pointer::click(turn, args).boxed(),
        Action::Hover(args) => pointer::hover(turn, args).boxed(),
        Action::Fill(args) => fields::fill(turn, args).boxed(),
        Action::Type(args) => keyboard::type_text(turn, args).boxed(),
        Action::Press(args) => keyboard::press(turn, args).boxed(),
        Action::Select(args) => lists::select(turn, args).boxed(),
        Action::Check(args) => fields::check(turn, args).boxed(),
        Action::Scroll(args) => pointer::scroll(turn, args).boxed(),
        Action::Drag(args) => pointer::drag(turn, args).boxed(),
        Action::Upload(args) => fields::upload(turn, args).boxed(),
        Action::Dialog(args) => keyboard::dialog(turn, args).boxed(),
        Action::Wait(args) => wait::wait(turn, args).boxed(),
        Action::Batch(args) => batch::batch(turn, args).boxed(),
        Action::Status(_) => std::future::ready(Ok(operator::status(turn))).boxed(),
        Action::Handoff(args) => operator::handoff(turn, args).boxed(),
        Action::SaveEvidence(args) => capture::save_evidence(turn, args).boxed(),
        Action::ListCredentials(_) => std::future::ready(operator::list_credentials(turn)).boxed(),
        Action::Evaluate(args) => scripts::evaluate(turn, args).boxed(),
        Action::Cdp(args) => scripts::cdp(turn, args).boxed(),
    }
}
