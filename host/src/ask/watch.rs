//! Following an answer until it is whole, or is known not to be.

use serde_json::json;
use tabwarden_shared::{Code, Error, Result, error, fail};
use tokio::time::{Instant, sleep};

use super::chat::{is_lost_connection, quoted};
use super::page::any_of;
use super::run::Run;
use super::transcript::{added, between, delta, firm_part, mentions};

const MOST_RECOVERIES: usize = 3;
const MOST_RETRIES: usize = 3;
/// A turn that says more than this, in letters, holds an answer and not just its buttons.
const MORE_THAN_BUTTONS: usize = 80;

/// What the site has said so far.
#[derive(Default)]
pub struct Heard {
    pub answer: String,
    pub thinking: String,
    /// The stop button was seen to come and go on this very page.
    pub end_confirmed: bool,
    /// How much of the answer the caller has been told.
    told: String,
    status: &'static str,
    has_generated: bool,
    /// Kept, since an error box may fade.
    alarm: Option<String>,
    retries: usize,
    has_regenerated: bool,
    has_reloaded: bool,
    has_preferred: bool,
    /// Something was just clicked or loaded.
    has_acted: bool,
}

impl Heard {
    /// For another attempt. The thinking stays until the next replaces it.
    pub fn begin_again(&mut self) {
        *self = Self { thinking: std::mem::take(&mut self.thinking), ..Self::default() };
    }
}

/// The page at one moment.
#[derive(Default, PartialEq)]
struct Look {
    is_generating: bool,
    /// Our own turn.
    own: String,
    answer: String,
    thinking: String,
    /// The text of error boxes that came after the send.
    alarm: Option<String>,
}

impl Run<'_> {
    pub async fn is_generating(&self) -> Result<bool> {
        self.chat.page.shows(&self.chat.outside_turns(&self.plan.site.selectors.stop)).await
    }

    fn alarm_css(&self) -> String {
        let (selectors, error) = (&self.plan.site.selectors, &self.plan.site.selectors.error);
        // A live region stands empty until there is something to say.
        let error = if error.is_empty() { String::new() } else { format!(":is({error}):not(:empty)") };
        any_of(&[&error, &selectors.retry])
    }

    pub async fn alarms(&self) -> Result<Vec<String>> {
        self.chat.page.parts(&self.alarm_css()).await
    }

    /// The matches that follow the user's turn number `own`, from 1. `None` if the page changed meanwhile.
    async fn after(&self, users: &[String], own: usize, css: &str) -> Result<Option<Vec<String>>> {
        if css.is_empty() {
            return Ok(Some(Vec::new()));
        }
        let mixed = self.chat.page.parts(&any_of(&[&self.plan.site.selectors.user, css])).await?;
        Ok(between(users, &mixed).map(|groups| groups[own].to_vec()))
    }

    /// `None` if the page shifted under it.
    async fn look(&mut self) -> Result<Option<Look>> {
        let selectors = &self.plan.site.selectors;
        // Asked first: text that is read after the button has gone is final.
        let is_generating = self.is_generating().await?;
        let users = self.chat.page.parts(&selectors.user).await?;
        let alarms = self.alarms().await?;
        let mut look = Look { is_generating, ..Look::default() };
        let mut fresh = added(&self.old_alarms, alarms.clone());
        let mark = self.mark.clone().unwrap_or_default();
        self.has_arrived |= mark.has_arrived(&users)
            || users.is_empty() && self.plan.prompt.is_none() && self.chat.page.shows(&selectors.answer).await?;
        // A long answer pushes every turn of the user's out of a list that draws only what is in view.
        let own = mark.own_turn(&users).map(|index| index + 1).or(users.is_empty().then_some(0));
        if let Some(own) = own.filter(|_| self.has_arrived) {
            let Some(answer) = self.after(&users, own, &selectors.answer).await? else { return Ok(None) };
            let Some(thinking) = self.after(&users, own, &selectors.thinking).await? else { return Ok(None) };
            if fresh.is_empty() && !alarms.is_empty() {
                let in_turns = format!(":is({}) :is({})", selectors.turn, self.alarm_css());
                fresh = self.after(&users, own, &in_turns).await?.unwrap_or_default();
            }
            look.own = users[..own].last().cloned().unwrap_or_default();
            [look.answer, look.thinking] = [answer, thinking].map(|parts| parts.join("\n\n").trim().to_owned());
        }
        look.alarm = (!fresh.is_empty()).then(|| fresh.join(" "));
        self.note_address()?;
        Ok(Some(look))
    }

    pub async fn watch(&mut self) -> Result<()> {
        let mut recoveries = 0;
        let mut outcome = self.follow().await;
        while let Err(fault) = &outcome
            && (is_lost_connection(fault) || matches!(fault.code, Code::BrowserNotConnected | Code::HostUnavailable))
            && self.conversation().is_some()
            && recoveries < MOST_RECOVERIES
        {
            recoveries += 1;
            self.status("disconnected");
            sleep(self.plan.site.timing.fallback).await;
            outcome = async {
                self.chat.page.close().await?;
                self.reload().await?;
                self.follow().await
            }
            .await;
        }
        outcome
    }

    async fn reload(&mut self) -> Result<()> {
        (self.heard.has_reloaded, self.heard.end_confirmed) = (true, false);
        self.open().await
    }

    async fn follow(&mut self) -> Result<()> {
        let timing = &self.plan.site.timing;
        let (mut last, mut since, started) = (Look::default(), Instant::now(), Instant::now());
        loop {
            let looked_at = Instant::now();
            match self.look().await? {
                _ if !self.has_arrived && started.elapsed() >= timing.ready => return Err(self.unsent().await),
                Some(look) if look == last => {
                    if self.judge(&look, looked_at.saturating_duration_since(since)).await? {
                        self.tell(self.heard.answer.clone());
                        return Ok(());
                    }
                    if look.is_generating && since.elapsed() >= timing.settle {
                        self.chat.page.wait(json!({"change": true}), timing.unsure_settle).await?;
                    }
                }
                Some(look) => {
                    self.hear(&look);
                    (last, since) = (look, Instant::now());
                }
                None => since = Instant::now(),
            }
            if std::mem::take(&mut self.heard.has_acted) {
                since = Instant::now();
            }
            sleep(timing.poll).await;
        }
    }

    fn hear(&mut self, look: &Look) {
        let heard = &mut self.heard;
        heard.has_generated |= look.is_generating;
        heard.end_confirmed |= look.is_generating;
        // An error from before the first word was overcome.
        heard.alarm.take_if(|_| heard.answer.is_empty() && !look.answer.is_empty());
        heard.alarm = look.alarm.clone().or(heard.alarm.take());
        if !look.thinking.is_empty() && look.thinking != heard.thinking {
            let (content, replacement) = delta(&heard.thinking, &look.thinking);
            self.caller.emit("reasoning.delta", json!({"content": content, "replacement": replacement}));
            heard.thinking.clone_from(&look.thinking);
        }
        let (is_answering, is_thinking) = (!look.answer.is_empty(), !look.thinking.is_empty());
        self.status(if is_answering {
            "answering"
        } else if is_thinking {
            "thinking"
        } else {
            "waiting"
        });
        // A page that draws itself anew shows no answer for a moment.
        if is_answering {
            self.heard.answer.clone_from(&look.answer);
            self.tell(firm_part(&look.answer).to_owned());
        }
    }

    fn tell(&mut self, text: String) {
        if text != self.heard.told {
            let (content, replacement) = delta(&self.heard.told, &text);
            self.caller.emit("response.delta", json!({"content": content, "replacement": replacement}));
            self.heard.told = text;
        }
    }

    fn status(&mut self, status: &'static str) {
        if std::mem::replace(&mut self.heard.status, status) != status {
            let is_moving = matches!(status, "thinking" | "answering");
            self.caller.emit("provider.status", json!({"status": status, "progressDetected": is_moving}));
        }
    }

    /// Whether the answer is whole, on a page that has looked the same for `quiet`.
    async fn judge(&mut self, look: &Look, quiet: std::time::Duration) -> Result<bool> {
        let (site, timing) = (&self.plan.site, &self.plan.site.timing);
        let may_reload = !self.heard.has_reloaded && self.conversation().is_some();
        if look.is_generating {
            if quiet >= timing.stall {
                self.status("stalled");
                self.ensure_access().await?;
                // With text on it, a page that is loaded again might show that much as if it were all.
                if may_reload && self.heard.answer.is_empty() {
                    return self.reload().await.map(|()| self.acted());
                }
            }
            return Ok(false);
        }
        if quiet < timing.settle {
            return Ok(false);
        }
        if !self.has_arrived {
            return if self.heard.alarm.is_some() { Err(self.unsent().await) } else { Ok(false) };
        }
        let aside = self.said_aside(look).await?;
        if self.heard.alarm.is_some() || look.answer.is_empty() && self.is_busy(look, &aside) {
            if self.heard.answer.is_empty()
                && self.heard.retries < MOST_RETRIES
                && self.chat.page.click_last(&site.selectors.retry).await?
            {
                (self.heard.retries, self.heard.alarm) = (self.heard.retries + 1, None);
                self.caller.progress("the site offers to try again");
                return Ok(self.acted());
            }
            return Err(self.refusal(self.is_busy(look, &aside)));
        }
        if quiet < timing.unsure_settle && (look.answer.is_empty() || !self.heard.end_confirmed) {
            return Ok(false);
        }
        self.ensure_access().await?;
        if !look.answer.is_empty() {
            if !std::mem::replace(&mut self.heard.has_preferred, true)
                && let Some(first) = self.chat.page.controls(&site.selectors.prefer_first).await?.first()
            {
                return self.chat.page.click(first["ref"].clone()).await.map(|()| self.acted());
            }
            return Ok(true);
        }
        self.judge_silence(look, &aside, quiet).await
    }

    /// The site has stopped, or never began, and shows neither answer nor error.
    async fn judge_silence(&mut self, look: &Look, aside: &str, quiet: std::time::Duration) -> Result<bool> {
        let (site, name, heard) = (&self.plan.site, &self.plan.site.name, &mut self.heard);
        // Without a stop button to go by, the site may be at work unseen.
        if !heard.has_generated && quiet < site.timing.stall && self.plan.prompt.is_some() {
            return Ok(false);
        }
        if aside.len() > look.own.len() + look.thinking.len() + MORE_THAN_BUTTONS {
            return Err(site.drifted("selectors.answer", "its reply holds text, but nothing that is an answer"));
        }
        if heard.answer.is_empty()
            && !look.thinking.is_empty()
            && !std::mem::replace(&mut heard.has_regenerated, true)
            && self.chat.page.click_last(&site.selectors.regenerate).await?
        {
            self.caller.progress("the thinking ended with no answer; regenerating");
            return Ok(self.acted());
        }
        if !self.heard.has_reloaded && self.conversation().is_some() {
            return self.reload().await.map(|()| self.acted());
        }
        match () {
            () if !self.heard.answer.is_empty() => {
                fail!(AnswerIncomplete, "the answer vanished from the page of {name}")
            }
            () if self.heard.has_generated || self.plan.prompt.is_none() => fail!(AnswerEmpty, "{name} gave no answer"),
            () => fail!(AnswerPending, "{name} took the prompt, but shows no sign of answering"),
        }
    }

    /// The page must now be given time again.
    fn acted(&mut self) -> bool {
        self.heard.has_acted = true;
        false
    }

    async fn ensure_access(&mut self) -> Result<()> {
        self.chat.lockout().await?.map_or(Ok(()), |fault| {
            self.status("needs_user");
            Err(fault)
        })
    }

    /// All the text of our turn and of those after it.
    async fn said_aside(&self, look: &Look) -> Result<String> {
        let turns = self.chat.page.parts(&self.plan.site.selectors.turn).await?;
        Ok(turns[turns.iter().rposition(|turn| *turn == look.own).unwrap_or(turns.len())..].join(" "))
    }

    /// Whether the site itself says so. A prompt or an answer may speak of high demand too.
    fn is_busy(&self, look: &Look, aside: &str) -> bool {
        let count = |text: &str| mentions(text, &self.plan.site.texts.busy);
        let spoken =
            count(self.plan.prompt.as_ref().unwrap_or(&look.own)) + count(&look.answer) + count(&look.thinking);
        self.heard.alarm.as_deref().is_some_and(|alarm| count(alarm) > 0) || count(aside) > spoken
    }

    fn refusal(&self, is_busy: bool) -> Error {
        let (name, said) = (&self.plan.site.name, quoted(self.heard.alarm.as_deref().unwrap_or_default()));
        match () {
            () if !self.heard.answer.is_empty() => error!(AnswerIncomplete, "{name} broke off its answer: {said}"),
            () if is_busy => error!(SiteBusy, "{name} is busy"),
            () => error!(SiteError, "{name} shows an error: {said}"),
        }
    }

    /// Why our turn has not shown.
    async fn unsent(&self) -> Error {
        match self.chat.lockout().await {
            Ok(Some(fault)) | Err(fault) => fault,
            _ if self.is_busy(&Look::default(), "") => self.refusal(true),
            _ => {
                let said = self.heard.alarm.as_ref().map(|alarm| format!("; it says {}", quoted(alarm)));
                let name = &self.plan.site.name;
                error!(
                    SendUncertain,
                    "the prompt was submitted, but does not show on {name}{}",
                    said.unwrap_or_default()
                )
            }
        }
    }
}
