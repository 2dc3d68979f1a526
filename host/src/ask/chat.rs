//! A chat's tab: opening it, and telling what stands in the way of a question.

use serde_json::json;
use tabwarden_shared::page::text::shortened;
use tabwarden_shared::{Code, Error, Result, error};
use tokio::time::{Instant, sleep};
use url::Url;

use super::Caller;
use super::locks::{self, Lock};
use super::page::Page;
use super::site::Site;
use super::transcript::mentions;

pub struct Chat<'a> {
    pub site: &'a Site,
    pub page: Page<'a>,
    _place: Lock,
}

/// Faults that opening the page again may cure. A tab or session that the operator closed stays closed.
pub fn is_lost_connection(fault: &Error) -> bool {
    use Code::*;
    matches!(fault.code, NavigationFailed | BrowserError | TabCrashed | PageUnresponsive | OutcomeUnknown)
}

/// The site's own words, fit for a message.
pub fn quoted(text: &str) -> String {
    format!("{:?}", shortened(text.trim(), 200))
}

impl<'a> Chat<'a> {
    /// Takes a place under the cap, and touches no browser yet.
    pub fn new(caller: &'a Caller<'a>, site: &'a Site) -> Result<Self> {
        let (place, session) = locks::place(caller.paths)?;
        Ok(Self { site, page: Page::new(caller, session), _place: place })
    }

    /// Opens a conversation or a new chat, and waits until it takes a prompt.
    pub async fn open(&self, conversation: Option<&str>) -> Result<()> {
        let (site, started) = (self.site, Instant::now());
        let visit = json!({"url": site.address(conversation), "group_title": format!("ask {}", site.name)});
        if let Some(status) = self.page.call("navigate", visit).await?["status"].as_u64()
            && status >= 500
            && !self.page.shows(&site.selectors.captcha).await?
        {
            return Err(error!(NavigationFailed, "{} answered with status {status}", site.name)
                .suggest(Code::SiteBusy.advice()));
        }
        // A page that is still starting may show any of these for a moment.
        let mut standing: Option<(Code, Instant)> = None;
        while let Some(fault) = self.unreadiness(conversation).await? {
            let (_, since) =
                *standing.insert(standing.filter(|seen| seen.0 == fault.code).unwrap_or((fault.code, Instant::now())));
            let is_sure = fault.code != Code::SiteChanged && since.elapsed() >= site.timing.settle;
            if is_sure || started.elapsed() >= site.timing.ready {
                return Err(fault);
            }
            sleep(site.timing.poll / 4).await;
        }
        Ok(())
    }

    /// CSS for the matches that are no part of what was said.
    pub fn outside_turns(&self, css: &str) -> String {
        if css.is_empty() { String::new() } else { format!(":is({css}):not(:is({}) *)", self.site.selectors.turn) }
    }

    async fn unreadiness(&self, conversation: Option<&str>) -> Result<Option<Error>> {
        let (site, page) = (self.site, &self.page);
        // Read first, so that whatever the page shows along with them is there for the other checks.
        let has_input = page.shows(&site.selectors.input).await?;
        let lacks_turns = conversation.is_some() && !page.shows(&site.selectors.turn).await?;
        if let Some(fault) = self.lockout().await? {
            return Ok(Some(fault));
        }
        if let Some(id) = conversation {
            let has_left = site.conversation_at(&page.url()).is_none_or(|shown| shown != id);
            if has_left || lacks_turns && mentions(&page.text("body").await?, &site.texts.deleted) > 0 {
                return Ok(Some(error!(ConversationDeleted, "{} no longer has conversation {id}", site.name)));
            }
        }
        Ok(match self.blocking_dialog().await? {
            None if !has_input => Some(site.drifted("selectors.input", "there is no field for the prompt")),
            None if lacks_turns => Some(site.drifted("selectors.turn", "the conversation shows no turns")),
            dialog => dialog,
        })
    }

    /// Another site, a CAPTCHA or a sign-in.
    pub async fn lockout(&self) -> Result<Option<Error>> {
        let (site, page, name) = (self.site, &self.page, &self.site.name);
        // The root always matches, so this also brings the address up to date.
        page.shows("html").await?;
        let Some(url) = Url::parse(&page.url()).ok().filter(|url| url.origin() == site.url.origin()) else {
            return Ok(Some(error!(WrongSite, "{} led to {}", site.url, shortened(&page.url(), 200))));
        };
        if page.shows(&self.outside_turns(&site.selectors.captcha)).await? {
            return Ok(Some(
                self.for_the_operator(error!(CaptchaShown, "{name} shows a CAPTCHA"), "Solve the CAPTCHA"),
            ));
        }
        let is_sign_in = |label: &String| site.texts.sign_in.iter().any(|text| text.eq_ignore_ascii_case(label));
        let is_signed_out = site.sign_in_paths.iter().any(|path| url.path().starts_with(path))
            || page.shows(&self.outside_turns(&site.selectors.sign_in)).await?
            || page.parts(&self.outside_turns("button, [role=button]")).await?.iter().any(is_sign_in);
        Ok(is_signed_out.then(|| self.for_the_operator(error!(SignedOut, "nobody is signed in to {name}"), "Sign in")))
    }

    pub async fn blocking_dialog(&self) -> Result<Option<Error>> {
        let dialog = self.page.parts(&self.site.selectors.modal).await?.pop();
        let fault = dialog.map(|text| error!(PageBlocked, "a dialog covers {}: {}", self.site.name, quoted(&text)));
        Ok(fault.map(|fault| self.for_the_operator(fault, "Answer the dialog")))
    }

    fn for_the_operator(&self, mut fault: Error, task: &str) -> Error {
        let session = &self.page.session;
        fault.suggestions.push(format!("The tab is open: `tabwarden handoff '{task}' --session {session}`."));
        fault
    }

    /// Closes the tab, unless somebody has to look at it or the site may still be writing in it.
    pub async fn leave<T>(&self, outcome: &Result<T>) {
        use Code::*;
        let stays = outcome.as_ref().is_err_and(|fault| {
            matches!(fault.code, WrongSite | CaptchaShown | SignedOut | PageBlocked | SiteChanged)
                || matches!(fault.code, SendUncertain | AnswerPending | HostUnavailable)
        });
        if !stays {
            // The next run in this place closes what is left.
            self.page.close().await.ok();
        }
    }
}
