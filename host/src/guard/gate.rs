//! The only maker of permits.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tabwarden_shared::engine::{Locator, Purpose};
use tabwarden_shared::operator::Choice;
use tabwarden_shared::risk::{self, Risk};
use tabwarden_shared::secrets::{FieldFacts, FieldKind, classify_field};
use tabwarden_shared::{Category, Code, Result, error, fail};
use url::Url;

use super::approval::{Hold, ask};
use super::{Deed, Target, Turn, Wish, aim, note_arrival, repeats, sites};
use crate::browser::{Dialog, Entry, Frame, Query, Said, Tab};

const MAX_REMEMBERED: usize = 100;
/// A page that is stuck must not keep the session from leaving it.
const LINK_PATIENCE: Duration = Duration::from_secs(1);

/// Lets one action reach a page.
pub struct Permit {
    was_approved: bool,
    /// What was approved, if loading its result again could repeat it.
    repeatable: Option<Risk>,
}

impl Permit {
    /// The operator approved it just now, so it must not be tried a second time.
    pub fn was_approved(&self) -> bool {
        self.was_approved
    }

    /// Call it before the action is done in a tab that it may move. `address` is where it is known to lead.
    pub async fn announce(&self, tab: &Tab, address: Option<&str>) {
        repeats::note_step(tab, self.repeatable.as_ref(), address).await;
    }
}

/// Asks about the hold, or else about the category that the agent declared. Nothing removes a hold.
async fn pass(
    turn: &Turn<'_>,
    hold: Option<Hold>,
    site: &str,
    words: String,
    scene: Option<(&Arc<Tab>, Option<&Target>)>,
) -> Result<Permit> {
    turn.ensure_free()?;
    let declared = turn.notes.lock().declared.take().map(|category| Hold::new(category, site, words));
    let declared = declared.filter(|declared| {
        hold.as_ref().is_none_or(|hold| hold.category != declared.category && hold.choices != [Choice::Once])
    });
    let mut was_approved = false;
    for hold in hold.iter().chain(&declared) {
        was_approved |= ask(turn, hold, scene).await?;
    }
    let is_repeatable =
        |hold: &Hold| matches!(hold.category, Category::Payment | Category::Deletion | Category::SecretChange);
    let repeatable = hold.filter(is_repeatable).map(|hold| Risk { category: hold.category, amount: hold.amount });
    Ok(Permit { was_approved, repeatable })
}

/// Clears an input for an element. After an approval the element is found and judged again, and must be unchanged.
pub async fn input(turn: &Turn<'_>, mut target: Target, deed: Deed<'_>) -> Result<(Target, Permit)> {
    let judge = |target: &Target| deed.judge(turn, target).map_err(|fault| target.wish.explain(fault));
    let hold = judge(&target)?;
    if let Deed::Credential(_) = deed {
        trust(&target.tab, &target.frame, false)?;
    }
    let permit =
        pass(turn, hold.clone(), &target.site(), deed.words(&target), Some((&target.tab, Some(&target)))).await?;
    if permit.was_approved {
        let now = aim(turn, &target.tab, &target.again(target.wish.purpose())).await?;
        let is_same = now.frame.document == target.frame.document && now.measure.id == target.measure.id;
        if !is_same || Said::of(target.node()).difference(Said::of(now.node())).is_some() || judge(&now)? != hold {
            let fault = error!(
                ElementStale,
                "“{}” or its amount changed while the operator was deciding, so nothing was done",
                target.label()
            );
            return Err(fault.suggest("Take a snapshot, and ask again only if it is still what the operator wants."));
        }
        target = now;
    }
    if permit.was_approved || matches!(deed, Deed::Click | Deed::Key(_)) {
        let link = target.activated.iter().map(|(_, facts)| &*facts.address).find(|address| !address.is_empty());
        permit.announce(&target.tab, link).await;
    }
    // Edited key by key, a secret would lose the shape that gives it away.
    if target.holds_secret && target.takes_text() && target.node().field.is_none() {
        let seal = json!({"id": target.node().id, "kind": FieldKind::Sealed as u8});
        target.tab.query::<()>(&target.frame, Query::Seal, seal).await?;
    }
    Ok((target, permit))
}

/// Clears something that has no element, and sets nothing off.
pub async fn plain(turn: &Turn<'_>, tab: &Arc<Tab>, words: &str) -> Result<Permit> {
    let site = turn.notes.lock().site.clone();
    pass(turn, None, &site, words.to_owned(), Some((tab, None))).await
}

/// Clears opening an address. `from` is the page that the session is on, which may have a held link to it.
pub async fn address(turn: &Turn<'_>, from: Option<&Arc<Tab>>, url: &Url) -> Result<Permit> {
    sites::admit(turn, url).await?;
    let (site, words) = (sites::origin(url), format!("Open {url}"));
    if let Some(tab) = from {
        note_arrival(tab).await;
    }
    let mut risk = turn.app.links.held(url);
    let mut is_judged = risk.is_some();
    let is_readable = |tab: &&Arc<Tab>| tab.url().starts_with("http") && sites::is_address_open(turn, &tab.url());
    if let Some(tab) = from.filter(|_| !is_judged).filter(is_readable) {
        let wish = Wish::at(Locator::Link(url.to_string()), Purpose::Look).at_once();
        let finding = async {
            let (has_link, _) = tab.query_top::<bool>(Query::HasLink, json!({"url": url.as_str()})).await.ok()?;
            if has_link { aim(turn, tab, &wish).await.ok() } else { None }
        };
        if let Ok(Some(link)) = tokio::time::timeout(LINK_PATIENCE, finding).await {
            is_judged = true;
            risk = Deed::Click.judge(turn, &link)?.map(|hold| Risk { category: hold.category, amount: hold.amount });
        }
        if tab.url() == url.as_str()
            && let Some(entry) = tab.history(0).await?
        {
            risk = risk.or(tab.memory.lock().repeats.of(&entry));
        }
    }
    let risk = risk.or_else(|| turn.app.links.judge_read(url).filter(|_| !is_judged));
    let hold = risk.map(|risk| Hold::of_risk(risk, &site, words.clone()));
    turn.note_target(url.as_str());
    turn.notes.lock().site.clone_from(&site);
    pass(turn, hold, &site, words, None).await
}

/// Clears loading a page of the tab's history again.
pub async fn history(turn: &Turn<'_>, tab: &Arc<Tab>, entry: &Entry) -> Result<Permit> {
    note_arrival(tab).await;
    let url = sites::parse(&entry.url)?;
    sites::admit(turn, &url).await?;
    let site = sites::origin(&url);
    let words = format!("Load {url} again, which may repeat what led to it");
    let hold = tab.memory.lock().repeats.of(entry).map(|risk| Hold::of_risk(risk, &site, words));
    pass(turn, hold, &site, format!("Load {url}"), None).await
}

/// Clears answering a dialog. Dismissing one needs nothing, not even a site that is allowed.
pub async fn dialog(turn: &Turn<'_>, tab: &Tab, dialog: &Dialog, accept: bool, text: Option<&str>) -> Result<Permit> {
    let words = format!("{} “{}”", if accept { "Accept" } else { "Dismiss" }, dialog.message);
    let mut hold = None;
    if accept && matches!(&*dialog.kind, "confirm" | "prompt") {
        sites::admit_address(turn, &tab.url()).await?;
        sites::admit_address(turn, if dialog.url.starts_with("http") { &dialog.url } else { "" }).await?;
        let site = turn.notes.lock().site.clone();
        let is_test_site = Url::parse(&site).is_ok_and(|site| turn.app.config.secrets.plain_text_on.covers(&site));
        let asks_for = classify_field(&FieldFacts { label: &dialog.message, ..FieldFacts::default() });
        hold = match (text.filter(|text| !text.is_empty() && !is_test_site), asks_for) {
            (Some(text), Some(FieldKind::BankAccount | FieldKind::OneTimeCode)) => {
                Some(Hold::new(Category::SensitiveValue, &site, words.clone()).with("Value", text))
            }
            (Some(_), Some(_)) => {
                fail!(SensitiveValueRefused, "the dialog asks for a secret, which is not typed as plain text")
            }
            _ => None,
        };
        hold = risk::assess_dialog(&dialog.message).map(|risk| Hold::of_risk(risk, &site, words.clone())).or(hold);
    }
    let site = turn.notes.lock().site.clone();
    let permit = pass(turn, hold, &site, words, None).await?;
    if tab.dialog().is_none_or(|now| now.message != dialog.message) {
        fail!(NoDialog, "the dialog closed while the operator was deciding");
    }
    if permit.was_approved {
        permit.announce(tab, None).await;
    }
    Ok(permit)
}

/// Clears a script or DevTools command, which gets round every mask and approval.
pub async fn script(turn: &Turn<'_>, tab: &Arc<Tab>, what: &str) -> Result<Permit> {
    let top = async || {
        let (_, top) = tab.query_top::<u32>(Query::ChangeCount, json!({})).await?;
        sites::admit_frame(turn, &top).await.map(|()| top)
    };
    let before = top().await?;
    let site = before.site.as_ref().map(sites::origin).unwrap_or_default();
    let is_allowed = before.site.as_ref().is_some_and(|site| turn.app.config.scripts.allow.covers(site));
    let words = "Run scripts in the page".to_owned();
    let hold = Hold { choices: vec![Choice::Session], ..Hold::new(Category::Script, &site, words.clone()) };
    let hold = (!is_allowed).then(|| hold.with("Script", &turn.app.mask_text(what)));
    let permit = pass(turn, hold, &site, words, Some((tab, None))).await?;
    if permit.was_approved && top().await?.document != before.document {
        fail!(ElementStale, "the tab went to another page while the operator was deciding");
    }
    trust(tab, &before, true).map(|()| permit)
}

/// A script could read what the vault fills, so a page gets one or the other.
fn trust(tab: &Tab, frame: &Frame, with_scripts: bool) -> Result<()> {
    let document = &frame.top().document;
    let trusted = &mut tab.memory.lock().trusted_with;
    match trusted.iter().find(|(known, _)| known == document) {
        Some((_, had_scripts)) if *had_scripts != with_scripts => {
            let (code, message) = if with_scripts {
                (Code::ConfirmationDenied, "this page was filled from the vault, so it runs no scripts")
            } else {
                (Code::CredentialNotBound, "this page has run your scripts, so the vault fills nothing in it")
            };
            Err(tabwarden_shared::Error::new(code, message)
                .in_category(Category::Script)
                .suggest("Reload the page first."))
        }
        Some(_) => Ok(()),
        None => {
            trusted.push_front((document.clone(), with_scripts));
            trusted.truncate(MAX_REMEMBERED);
            Ok(())
        }
    }
}

/// Asks before the agent learns anything of the operator's own tabs. `tab` is the title and address of one to borrow.
pub async fn operator_tabs(turn: &Turn<'_>, tab: Option<(&str, &Url)>) -> Result<()> {
    let hold = match tab {
        Some((title, url)) => {
            Hold::new(Category::OperatorTabs, &sites::origin(url), "Borrow one of your tabs".to_owned())
                .with("Tab", title)
        }
        None => Hold::new(Category::OperatorTabs, "", "List all your tabs".to_owned()),
    };
    // A refusal must not tell the agent where the operator is.
    let hide_site = |mut fault: tabwarden_shared::Error| {
        fault.message =
            if hold.site.is_empty() { fault.message } else { fault.message.replace(&hold.site, "that site") };
        fault
    };
    ask(turn, &hold, None).await.map_err(hide_site)?;
    if let Some((_, url)) = tab {
        let site = sites::site_of(url.host_str().unwrap_or_default());
        turn.app.grants.remember(
            turn,
            &*turn.browser(None).await?,
            &Hold::new(Category::SignedInSite, &site, String::new()),
            Choice::Session,
        );
    }
    Ok(())
}
