//! All that can be decided about a question without the browser.

use std::time::Duration;

use serde_json::{Value, json};
use tabwarden_shared::page::MASK;
use tabwarden_shared::secrets::Finder;
use tabwarden_shared::{Result, error, fail};

use super::context::Context;
use super::request::Ask;
use super::site::Site;
use super::store::{Conversation, Records, Store};
use super::transcript::digest;
use crate::paths::Paths;

pub const DEFAULT_PROVIDER: &str = "deepseek";
pub const DEFAULT_TIMEOUT_MS: u64 = 30 * 60_000;

pub struct Plan {
    pub ask: Ask,
    pub store: Store,
    pub site: Site,
    /// Masked; `None` to send nothing.
    pub prompt: Option<String>,
    /// The model to ask, and those that may stand in for it.
    pub models: Vec<String>,
    /// `None` for a new one.
    pub conversation: Option<Conversation>,
    /// Why that one.
    pub reason: &'static str,
    /// A new conversation becomes the pinned one.
    pub pins: bool,
    pub reasoning: Option<bool>,
    pub search: Option<bool>,
    pub context: Context,
    pub timeout: Duration,
}

/// The flag's, else the one that has the named conversation, else the project's.
pub fn site_for(paths: &Paths, records: &Records, provider: Option<&str>, conversation: Option<&str>) -> Result<Site> {
    let holder = conversation.and_then(|given| {
        let recorded = records.conversations.iter().find(|known| known.id == given).map(|known| known.provider.clone());
        let is_at = |name: &String| Site::load(paths, name).is_ok_and(|site| site.conversation_at(given).is_some());
        recorded.or_else(|| Site::names(paths).into_iter().find(is_at))
    });
    let name = provider.or(holder.as_deref()).or(records.defaults.provider.as_deref());
    Site::load(paths, name.unwrap_or(DEFAULT_PROVIDER))
}

impl Plan {
    pub fn make(paths: &Paths, ask: Ask) -> Result<Self> {
        ask.check()?;
        let store = Store::current(paths)?;
        let records = store.read()?;
        let pending =
            records.latest_pending(ask.provider.as_deref()).filter(|_| ask.resume && ask.conversation.is_none());
        let provider = pending.map(|pending| &*pending.provider).or(ask.provider.as_deref());
        let site = site_for(paths, &records, provider, ask.conversation.as_deref())?;
        let (known, mut reason) = match &ask.conversation {
            Some(given) => {
                let id = site.conversation(given)?;
                let recorded = records.find(&site.name, &id).cloned();
                (Some(recorded.unwrap_or(Conversation { id, ..Conversation::default() })), "named")
            }
            None if ask.resume && pending.is_none() => {
                return Err(error!(InvalidArguments, "ask: no answer is pending in this project")
                    .suggest("To read a conversation's last answer, name it with --conversation."));
            }
            None if ask.resume => (pending.cloned(), "pending"),
            None if ask.new || ask.aside => (None, "asked for a new one"),
            None => match records.preferred(&site.name) {
                Some(known) => (Some(known.clone()), if known.pinned { "pinned" } else { "latest" }),
                None => (None, "the project has none"),
            },
        };

        let defaults = &records.defaults;
        let is_usual_site = defaults.provider.as_deref().unwrap_or(DEFAULT_PROVIDER) == site.name && !ask.aside;
        let is_named = ask.conversation.is_some() || ask.resume;
        let wanted = ask.model.as_ref();
        let wanted = wanted.or(known.as_ref().filter(|_| is_named).and_then(|known| known.model.as_ref()));
        let wanted = wanted.or(defaults.model.as_ref().filter(|_| is_usual_site)).unwrap_or(&site.default_model);
        let context = Context::gather(&store.project, &ask.inputs, site.model(wanted)?.context_bytes)?;
        let mut models = chain(&site, &ask, wanted, context.images.len())?;
        models.truncate(if ask.fallback == Some(false) { 1 } else { usize::MAX });

        // A conversation that began elsewhere has an unknown model, which only a wish for one can differ from.
        let has_wish = ask.model.is_some() || !context.images.is_empty();
        let differs = |known: &Conversation| known.model.as_ref().map_or(has_wish, |model| *model != models[0]);
        let changes_model = site.model_is_fixed && !ask.resume && known.as_ref().is_some_and(differs);
        if changes_model {
            reason = "a change of model needs a new one";
        }
        for (flag, wish, control) in
            [("reasoning", ask.reasoning, &site.reasoning), ("search", ask.search, &site.search)]
        {
            if wish == Some(true) && control.is_none() {
                fail!(InvalidArguments, "ask: the site file of {} describes no switch for --{flag}", site.name);
            }
        }
        let prompt =
            ask.prompt.as_ref().map(|prompt| Finder::default().mask(&prompt.replace("\r\n", "\n")).into_owned());
        if let Some(prompt) = prompt.as_ref().filter(|_| !ask.new && !ask.aside) {
            refuse_repeat(&records, &site, &digest(prompt))?;
        }
        Ok(Self {
            pins: ask.new || known.as_ref().is_some_and(|known| known.pinned),
            conversation: known.filter(|_| !changes_model),
            reasoning: ask.reasoning.or(defaults.reasoning),
            search: ask.search.or(defaults.search),
            timeout: Duration::from_millis(ask.timeout.unwrap_or(DEFAULT_TIMEOUT_MS)),
            ask,
            store,
            site,
            prompt,
            models,
            reason,
            context,
        })
    }

    pub fn masked_in_prompt(&self) -> usize {
        let masks = |prompt: &Option<String>| prompt.as_deref().unwrap_or_default().matches(MASK).count();
        masks(&self.prompt).saturating_sub(masks(&self.ask.prompt))
    }

    /// The answer to `--dry-run`.
    pub fn describe(&self) -> Value {
        let id = self.conversation.as_ref().map(|known| &*known.id);
        let sends = self.prompt.is_some();
        let actions = [
            (true, format!("open {}", self.site.address(id))),
            (sends && (id.is_none() || !self.site.model_is_fixed), format!("choose the model {}", self.models[0])),
            (self.context.attachment_count() > 0, format!("attach {} file(s)", self.context.attachment_count())),
            (sends, "send the prompt".to_owned()),
            (true, "wait for the answer".to_owned()),
        ];
        json!({
            "dryRun": true,
            "project": self.store.project,
            "provider": self.site.name,
            "model": self.models[0],
            "prompt": self.prompt,
            "selection": {"conversationId": id, "reason": self.reason},
            "fallback": self.models[1..],
            "context": self.context.explain(),
            "actions": actions.into_iter().filter_map(|(applies, action)| applies.then_some(action)).collect::<Value>(),
        })
    }
}

fn chain(site: &Site, ask: &Ask, wanted: &str, images: usize) -> Result<Vec<String>> {
    let is_blind = site.model(wanted)?.images < images;
    let first = site.vision_model.as_deref().filter(|_| is_blind && ask.model.is_none()).unwrap_or(wanted);
    match site.model(first)?.images {
        most if most < images => {
            Err(error!(InvalidArguments, "{} {first} takes {most} images, not {images}", site.name)
                .suggest("Choose a model from `tabwarden models list`, or attach fewer images."))
        }
        _ => Ok(site.chain(first, images)),
    }
}

/// An agent whose run was cut short is apt to run the same command again.
fn refuse_repeat(records: &Records, site: &Site, digest: &str) -> Result<()> {
    let is_same = |known: &&Conversation| {
        known.provider == site.name && known.pending.as_ref().is_some_and(|mark| mark.digest == digest)
    };
    let fault = error!(SendUncertain, "an earlier run may have sent this prompt, so it was not sent again");
    match records.conversations.iter().find(is_same) {
        Some(known) => Err(fault.suggest(continuation(site, &known.id))),
        None if records.unplaced.contains(&format!("{} {digest}", site.name)) => Err(fault.suggest(search(site))),
        None => Ok(()),
    }
}

pub fn continuation(site: &Site, id: &str) -> String {
    format!("Do not send it again: run `tabwarden ask --continue -p {} -c {id}`.", site.name)
}

/// For a prompt whose conversation is not known.
pub fn search(site: &Site) -> String {
    format!(
        "Look for it with `tabwarden conversations list --site -p {}`. If it is not there, ask with --new.",
        site.name
    )
}
