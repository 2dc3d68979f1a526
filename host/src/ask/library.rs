//! The commands around `ask`: the project, its conversations and runs, the models and the attachments.

use serde_json::{Value, json};
use tabwarden_shared::{Result, error};

use super::Caller;
use super::chat::Chat;
use super::context::Context;
use super::page::any_of;
use super::plan::{DEFAULT_PROVIDER, site_for};
use super::request::Inputs;
use super::site::Site;
use super::store::{Conversation, Defaults, Store};
use super::transcript::between;
use crate::paths::Paths;

pub fn project(paths: &Paths) -> Result<Value> {
    let store = Store::current(paths)?;
    Ok(json!({"project": store.project, "defaults": store.read()?.defaults}))
}

/// Changes the defaults that are given. With `reset`, forgets the others.
pub fn configure(paths: &Paths, given: Defaults, reset: bool) -> Result<Value> {
    Store::current(paths)?.update(|records| {
        let old = if reset { Defaults::default() } else { records.defaults.clone() };
        let provider = given.provider.or(old.provider.clone());
        let name = provider.as_deref().unwrap_or(DEFAULT_PROVIDER);
        let model = given.model.or(old.model.filter(|_| name == old.provider.as_deref().unwrap_or(DEFAULT_PROVIDER)));
        let site = Site::load(paths, name)?;
        model.as_ref().map(|model| site.model(model)).transpose()?;
        let (reasoning, search) = (given.reasoning.or(old.reasoning), given.search.or(old.search));
        records.defaults = Defaults { provider, model, reasoning, search };
        Ok::<_, tabwarden_shared::Error>(())
    })??;
    project(paths)
}

fn describe(known: &Conversation) -> Value {
    let mut described = json!(known);
    described["pending"] = known.pending.is_some().into();
    described
}

/// Those recorded for the project, latest first.
pub fn conversations(paths: &Paths, provider: Option<&str>) -> Result<Value> {
    provider.map(|name| Site::load(paths, name)).transpose()?;
    let mut all = Store::current(paths)?.read()?.conversations;
    all.retain(|known| provider.is_none_or(|name| name == known.provider));
    all.sort_by_key(|known| std::cmp::Reverse(known.last_used));
    Ok(json!({"conversations": all.iter().map(describe).collect::<Value>()}))
}

pub fn amend(paths: &Paths, given: &str, change: impl FnOnce(&mut Conversation)) -> Result<Value> {
    let store = Store::current(paths)?;
    let site = site_for(paths, &store.read()?, None, Some(given))?;
    let id = site.conversation(given)?;
    store.update(|records| {
        // An address names its site, so it may bring in a conversation that began elsewhere.
        if given == id && records.find(&site.name, &id).is_none() {
            return Err(error!(InvalidArguments, "this project has no conversation {id}")
                .suggest("Run `tabwarden conversations list`, or give the conversation's address."));
        }
        let known = records.entry(&site.name, &id);
        change(known);
        Ok(describe(known))
    })?
}

/// Opens a page of the site, reads from it, and leaves.
pub(super) async fn visit<T>(
    caller: &Caller<'_>,
    site: &Site,
    conversation: Option<&str>,
    read: impl AsyncFnOnce(&Chat) -> Result<T>,
) -> Result<T> {
    let chat = Chat::new(caller, site)?;
    let reading = async {
        chat.page.close().await?;
        chat.open(conversation).await?;
        read(&chat).await
    };
    let outcome = reading.await;
    chat.leave(&outcome).await;
    outcome
}

/// Those that the site's own list shows.
pub async fn conversations_on_site(caller: &Caller<'_>, provider: Option<&str>) -> Result<Value> {
    let site = site_for(caller.paths, &Store::current(caller.paths)?.read()?, provider, None)?;
    let css = format!("a[href*={}]", tabwarden_shared::selector::quoted(&site.conversation_path));
    let links = visit(caller, &site, None, async |chat| {
        chat.page.wait(json!({"selector": css}), site.timing.settle).await?;
        chat.page.controls(&css).await
    });
    let row = |link: &Value| {
        Some(json!({"id": site.conversation_at(link["url"].as_str()?)?, "provider": site.name, "title": link["name"]}))
    };
    Ok(json!({"conversations": links.await?.iter().filter_map(row).collect::<Value>()}))
}

/// The turns that the site draws, which for a long conversation may be only the last ones.
pub async fn messages(caller: &Caller<'_>, provider: Option<&str>, given: &str) -> Result<Value> {
    let site = site_for(caller.paths, &Store::current(caller.paths)?.read()?, provider, Some(given))?;
    let (id, selectors) = (site.conversation(given)?, &site.selectors);
    let (users, mixed) = visit(caller, &site, Some(&id), async |chat| {
        let users = chat.page.parts(&selectors.user).await?;
        Ok((users, chat.page.parts(&any_of(&[&selectors.user, &selectors.answer])).await?))
    })
    .await?;
    let answers = between(&users, &mixed).ok_or_else(|| error!(ConversationInUse, "{id} changed while it was read"))?;
    let prompts = [""].into_iter().chain(users.iter().map(String::as_str));
    let turns =
        prompts.zip(answers).flat_map(|(user, answer)| [("user", user.to_owned()), ("assistant", answer.join("\n\n"))]);
    let messages =
        turns.filter(|(_, text)| !text.is_empty()).map(|(role, text)| json!({"role": role, "content": text}));
    Ok(json!({"conversationId": id, "provider": site.name, "messages": messages.collect::<Value>()}))
}

pub fn history(paths: &Paths, limit: usize) -> Result<Value> {
    Ok(json!({"runs": Store::current(paths)?.read()?.runs.into_iter().take(limit).collect::<Value>()}))
}

pub fn models(paths: &Paths, provider: Option<&str>) -> Result<Value> {
    let names = provider.map_or_else(|| Site::names(paths), |name| vec![name.to_owned()]);
    names.iter().map(|name| Ok((name, super::describe::provider(&Site::load(paths, name)?)))).collect()
}

/// What would be attached. With `packs`, also writes it, for a look before it leaves.
pub fn context(paths: &Paths, inputs: &Inputs, packs: bool) -> Result<Value> {
    if inputs.is_empty() {
        return Err(error!(InvalidArguments, "context: give --file, --image or --diff").suggest("Name what to attach."));
    }
    let store = Store::current(paths)?;
    let site = site_for(paths, &store.read()?, None, None)?;
    let context = Context::gather(&store.project, inputs, site.model(&site.default_model)?.context_bytes)?;
    if packs { context.pack(paths).map(|(_, summary)| summary) } else { Ok(context.explain()) }
}
