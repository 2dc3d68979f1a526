//! One question from lease to answer, down the chain of models.

use jiff::Timestamp;
use serde_json::{Value, json};
use tabwarden_shared::page::text::shortened;
use tabwarden_shared::{Code, Error, Result, error};
use tokio::time::{Instant, sleep, timeout};

use super::Caller;
use super::chat::{Chat, is_lost_connection};
use super::locks::{self, Lock};
use super::plan::{Plan, continuation, search};
use super::site::Site;
use super::store::Conversation;
use super::transcript::Mark;
use super::watch::Heard;

const TITLE_LENGTH: usize = 80;

pub struct Run<'a> {
    pub caller: &'a Caller<'a>,
    pub plan: &'a Plan,
    pub chat: Chat<'a>,
    /// The conversation's id, once it has one.
    lease: Option<(String, Lock)>,
    model: Option<String>,
    attachments: Vec<std::path::PathBuf>,
    /// Set from just before the send until the prompt's fate is known.
    pub mark: Option<Mark>,
    /// Our turn has shown on the page.
    pub has_arrived: bool,
    /// Error boxes that were there before the send.
    pub old_alarms: Vec<String>,
    pub heard: Heard,
}

pub async fn run(caller: &Caller<'_>, plan: &Plan) -> Result<Value> {
    let (execution, started_at, started) = (uuid::Uuid::new_v4().to_string(), Timestamp::now(), Instant::now());
    let mut run = Run {
        caller,
        plan,
        chat: Chat::new(caller, &plan.site)?,
        lease: None,
        model: None,
        attachments: Vec::new(),
        mark: None,
        has_arrived: false,
        old_alarms: Vec::new(),
        heard: Heard::default(),
    };
    caller.emit("execution.selected", json!({"executionId": execution}));
    if let Some(known) = &plan.conversation {
        run.enter(&known.id)?;
        run.announce(&known.id);
    } else if plan.ask.conversation.is_some() {
        caller.progress(&format!("this opens another conversation: {}", plan.reason));
    }
    let context = run.prepare()?;
    let outcome = match timeout(plan.timeout, run.converse()).await {
        Ok(outcome) => outcome,
        Err(_) if run.mark.is_none() => Err(error!(WaitTimeout, "the time ran out before the prompt was sent")
            .suggest("Ask again with a longer --timeout.")),
        Err(_) if run.has_arrived || plan.prompt.is_none() => {
            Err(error!(AnswerPending, "the time ran out before the answer was complete"))
        }
        Err(_) => Err(error!(SendUncertain, "the time ran out before the prompt showed on the page")),
    };
    let outcome = outcome.map_err(|fault| run.explained(fault));
    run.chat.leave(&outcome).await;

    let mut data = json!({
        "provider": plan.site.name,
        "model": run.model,
        "conversationId": run.conversation(),
        "executionId": execution,
        "timing": {"startedAt": started_at, "completedAt": Timestamp::now(), "elapsedMs": started.elapsed().as_millis() as u64},
    });
    let mut record = data.clone();
    record["prompt"] = run.title().into();
    record["outcome"] = outcome.as_ref().map_or_else(|fault| json!(fault.code), |()| json!("completed"));
    // An answer is worth more than its line in the history.
    if let Err(fault) = plan.store.update(|records| records.runs.insert(0, record)) {
        caller.progress(&fault.message);
    }
    let Heard { answer, thinking, end_confirmed, .. } = run.heard;
    if let Err(fault) = outcome {
        if !answer.is_empty() {
            data["partial"] = answer.into();
        }
        data["session"] = run.chat.page.session.into();
        return Err(fault.with_details(data));
    }
    (data["response"], data["endConfirmed"]) = (answer.into(), end_confirmed.into());
    if !thinking.is_empty() {
        data["reasoning"] = thinking.into();
    }
    if let Some(context) = context {
        data["context"] = context;
    }
    Ok(data)
}

impl Run<'_> {
    pub fn conversation(&self) -> Option<&str> {
        self.lease.as_ref().map(|(id, _)| &**id)
    }

    fn title(&self) -> String {
        shortened(
            self.plan.prompt.as_deref().and_then(|prompt| prompt.trim().lines().next()).unwrap_or_default(),
            TITLE_LENGTH,
        )
    }

    fn enter(&mut self, id: &str) -> Result<()> {
        self.lease = Some((id.to_owned(), locks::lease(self.caller.paths, &self.plan.site.name, id)?));
        Ok(())
    }

    /// Only once it is recorded, since the caller may name it in its next command.
    fn announce(&self, id: &str) {
        self.caller.emit("conversation.selected", json!({"conversationId": id}));
    }

    fn prepare(&mut self) -> Result<Option<Value>> {
        let (caller, plan) = (self.caller, self.plan);
        if plan.masked_in_prompt() > 0 {
            caller.progress("a value in the prompt looks like a secret, and was masked");
        }
        if plan.ask.inputs.is_empty() {
            return Ok(None);
        }
        plan.context.warnings().iter().for_each(|warning| caller.progress(warning));
        let (files, summary) = plan.context.pack(caller.paths)?;
        self.attachments = files;
        caller.emit("context.prepared", summary.clone());
        Ok(Some(summary))
    }

    /// Writes down the conversation and whether a prompt is pending, for a run that finds this one killed.
    fn record(&self, change: impl FnOnce(&mut Conversation)) -> Result<()> {
        let (site, prompt) = (&self.plan.site, self.plan.prompt.as_deref().unwrap_or_default());
        let key = format!("{} {}", site.name, super::transcript::digest(prompt));
        self.plan.store.update(|records| {
            records.unplaced.retain(|known| *known != key);
            let Some(id) = self.conversation() else { return records.unplaced.extend(self.mark.as_ref().map(|_| key)) };
            let known = records.entry(&site.name, id);
            (known.last_used, known.deleted, known.pending) = (Timestamp::now(), false, self.mark.clone());
            known.model = self.model.clone().or(known.model.take());
            if known.title.is_empty() {
                known.title = self.title();
            }
            change(known);
        })
    }

    fn set_mark(&mut self, mark: Option<Mark>) -> Result<()> {
        self.mark = mark;
        self.record(|_| ())
    }

    /// Follows the address: a new chat gets its id some time after the send.
    pub fn note_address(&mut self) -> Result<()> {
        match (self.plan.site.conversation_at(&self.chat.page.url()), self.conversation()) {
            (Some(id), None) => {
                self.enter(&id)?;
                self.record(|new| (new.pinned, new.archived) = (self.plan.pins, self.plan.ask.aside))?;
                self.announce(&id);
                Ok(())
            }
            (Some(id), Some(own)) if id != own => Err(error!(AnswerPending, "the tab went to another conversation")),
            _ => Ok(()),
        }
    }

    async fn converse(&mut self) -> Result<()> {
        let plan = self.plan;
        // A run that was killed in this place may have left its tab.
        self.chat.page.close().await?;
        let Some(prompt) = &plan.prompt else { return self.resume().await };
        let (mut models, mut has_retried) = (&plan.models[..], false);
        loop {
            let Err(fault) = self.attempt(prompt, &models[0]).await else { return Ok(()) };
            // Only where the site has surely not taken the prompt, or has surely given it up.
            let is_open = self.mark.is_none() && self.heard.answer.is_empty();
            let is_passing = is_lost_connection(&fault) || matches!(fault.code, Code::SiteBusy | Code::AnswerEmpty);
            if fault.code == Code::ConversationDeleted && is_open && plan.ask.conversation.is_none() {
                self.lease = None;
            } else if is_lost_connection(&fault) && is_open && !std::mem::replace(&mut has_retried, true) {
                self.chat.page.close().await?;
            } else if is_passing && is_open && models.len() > 1 {
                models = &models[1..];
                self.lease.take_if(|_| plan.site.model_is_fixed);
            } else {
                return Err(fault);
            }
            self.caller.progress(&format!("{}; trying {}", fault.message, models[0]));
            sleep(plan.site.timing.fallback).await;
        }
    }

    pub async fn open(&self) -> Result<()> {
        let opened = self.chat.open(self.conversation()).await;
        if opened.as_ref().is_err_and(|fault| fault.code == Code::ConversationDeleted) {
            self.record(|known| (known.deleted, known.pending) = (true, None))?;
        }
        opened
    }

    async fn attempt(&mut self, prompt: &str, model: &str) -> Result<()> {
        let (plan, site, selectors) = (self.plan, &self.plan.site, &self.plan.site.selectors);
        self.open().await?;
        if let Some(id) = self.conversation()
            && self.is_generating().await?
        {
            return Err(error!(ConversationInUse, "{} is still answering in {id}, so nothing was sent", site.name)
                .suggest(format!(
                    "Collect that answer with `tabwarden ask --continue -p {} -c {id}`, or use --new.",
                    site.name
                )));
        }
        if site.model_is_fixed && self.conversation().is_some() {
            self.model = plan.conversation.as_ref().and_then(|known| known.model.clone());
        } else {
            self.chat.choose_model(model).await?;
            self.model = Some(model.to_owned());
        }
        self.caller.emit("model.selected", json!({"model": self.model}));
        self.chat.set_mode("reasoning", site.reasoning.as_ref(), plan.reasoning).await?;
        self.chat.set_mode("search", site.search.as_ref(), plan.search).await?;
        self.chat.attach(&self.attachments).await?;
        self.chat.write(prompt).await?;

        (self.old_alarms, self.has_arrived) = (self.alarms().await?, false);
        self.heard.begin_again();
        let users = self.chat.page.parts(&selectors.user).await?;
        self.set_mark(Some(Mark::new(prompt, &users)))?;
        match self.chat.send().await {
            Err(fault) if was_not_delivered(&fault) => {
                self.set_mark(None)?;
                Err(self.chat.explained("selectors.send", fault).await)
            }
            // Whatever else came of it, the page tells whether the prompt went.
            _ => self.collect().await,
        }
    }

    async fn resume(&mut self) -> Result<()> {
        let known = self.plan.conversation.clone().unwrap_or_default();
        self.model = known.model;
        // A mark without words takes the last turn for ours.
        self.mark = Some(known.pending.unwrap_or_default());
        self.open().await?;
        self.old_alarms = self.alarms().await?;
        let outcome = self.collect().await;
        if outcome.as_ref().is_err_and(|fault| fault.code == Code::SendUncertain) {
            self.set_mark(None)?;
            return Err(error!(AnswerEmpty, "the conversation does not hold the prompt, so it was never sent")
                .suggest("Ask again."));
        }
        outcome
    }

    async fn collect(&mut self) -> Result<()> {
        use Code::*;
        let outcome = self.watch().await;
        let is_over = |fault: &Error| matches!(fault.code, SiteBusy | SiteError | AnswerEmpty | AnswerIncomplete);
        if outcome.as_ref().err().is_none_or(is_over) {
            self.set_mark(None)?;
        }
        outcome
    }

    /// Adds the next steps that depend on how far the run got.
    fn explained(&self, mut fault: Error) -> Error {
        let site = &self.plan.site;
        if self.mark.is_some() && fault.code != Code::ConversationDeleted {
            let step = self.conversation().map_or_else(|| search(site), |id| continuation(site, id));
            if is_lost_connection(&fault)
                || matches!(fault.code, Code::NoTab | Code::SendUncertain | Code::AnswerPending)
            {
                fault.suggestions.clear();
            } else {
                fault.suggestions.iter_mut().for_each(|step| *step = step.replace(", then ask again", ""));
            }
            fault.suggestions.push(step);
        } else if matches!(fault.code, Code::SiteBusy | Code::AnswerEmpty | Code::NavigationFailed | Code::SignedOut) {
            let others = Site::names(self.caller.paths).into_iter().filter(|name| *name != site.name);
            fault.suggestions.extend(others.map(|name| format!("Or ask with `--provider {name}`.")));
        }
        fault
    }
}

/// Refusals that come before any input reaches the page.
fn was_not_delivered(fault: &Error) -> bool {
    use Code::*;
    fault.category.is_some()
        || matches!(fault.code, ElementNotFound | ElementDisabled | ElementUnsuitable | InvalidArguments | LimitReached)
}
