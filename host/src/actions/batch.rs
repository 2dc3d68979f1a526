//! `batch`: steps in one round trip, each through the same guard.

use serde_json::{Value, json};
use tabwarden_shared::catalog::{Action, Batch, Family, Request};
use tabwarden_shared::{Error, Result, error, fail};

use super::perform;
use super::report::Before;
use crate::guard::{Turn, sites};

const MAX_STEPS: usize = 200;

pub async fn batch(turn: &Turn<'_>, args: Batch) -> Result<Value> {
    let total = args.steps.len();
    if total > MAX_STEPS {
        fail!(LimitReached, "a batch may have {MAX_STEPS} steps, not {total}");
    }
    let at = |done: usize, fault: Error| Error {
        message: format!("step {} of {total}: {}", done + 1, fault.message),
        ..fault
    };
    // All are checked first, so that a slip in the last does not leave the rest half done.
    let parsed = args.steps.into_iter().enumerate().map(|(done, step)| match Request::parse(&step.action, step.args) {
        Ok(Request { action: Action::Batch(_), .. }) => {
            Err(at(done, error!(InvalidArguments, "a batch cannot hold a batch")))
        }
        parsed => parsed.map_err(|fault| at(done, fault)),
    });
    let requests: Vec<Request> = parsed.collect::<Result<_>>()?;
    if turn.common.snapshot_id.is_some() {
        turn.any_tab().await?;
    }

    let tab_now = || turn.session.tab(turn.common.tab_id).ok();
    let mut before = tab_now().map(|tab| Before::now(&tab));
    let (mut results, mut failure, mut completed) = (Vec::new(), None, 0);
    let mut known_address = tab_now().map(|tab| tab.url()).filter(|url| sites::is_address_open(turn, url));
    let (mut has_acted, mut has_looked) = (false, false);
    for Request { action, common } in requests {
        let spec = action.spec();
        let moves = matches!(
            action,
            Action::Navigate(_) | Action::Back(_) | Action::Forward(_) | Action::Reload(_) | Action::FindTab(_)
        );
        let tells = spec.family != Family::Act && !moves
            || matches!(&action, Action::Dialog(dialog) if dialog.accept.is_none());
        if let Action::Navigate(navigate) = &action {
            known_address = Some(navigate.url.clone());
        }
        match perform(&turn.step(spec.name, common), action).await {
            Ok(data) if tells || ["status", "downloads", "opened"].iter().any(|key| data.get(key).is_some()) => {
                results.push(json!({"step": completed + 1, "action": spec.name, "from": known_address, "data": data}));
            }
            Ok(_) => {}
            Err(fault) => {
                failure = Some(at(completed, fault));
                break;
            }
        }
        completed += 1;
        has_acted |= spec.family == Family::Act || moves;
        has_looked = spec.name == "snapshot";
        if let Some(tab) = tab_now().filter(|tab| before.as_ref().is_none_or(|before| before.tab.id != tab.id)) {
            before = Some(Before::now(&tab));
        }
    }

    let mut data = json!({"success": true, "completed": completed, "results": results, "changes": ""});
    match before.filter(|before| has_acted && !before.tab.is_gone()) {
        // A closing snapshot has told all but the news.
        Some(before) if has_looked => data = Before::now(&before.tab).with_news(data, Vec::new()).await,
        Some(before) => data = before.summary(turn, data).await,
        None => {}
    }
    match failure {
        Some(fault) => {
            data["success"] = false.into();
            Err(fault.with_details(data))
        }
        None => Ok(data),
    }
}
