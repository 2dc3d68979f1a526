//! What the operator has allowed or refused beyond one action.
//!
//! Lasting grants are kept in the extension's storage, so that no file of the host's can approve anything.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tabwarden_shared::Category;
use tabwarden_shared::operator::{Choice, GrantView};
use tabwarden_shared::wire::Door;

use super::Turn;
use super::approval::Hold;
use crate::browser::Browser;
use crate::session::Session;

const STORAGE_KEY: &str = "grants";
const STORAGE_VERSION: u64 = 1;
/// How long a denial stands, so that an agent cannot wear the operator down.
const REFUSAL: Duration = Duration::from_secs(600);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Terms {
    category: Category,
    site: String,
    /// For uploads.
    folder: Option<PathBuf>,
    allows: bool,
}

enum Scope {
    /// A session's name is no proof of who calls, so the grant is also bound to the kind of caller.
    Session(Weak<Session>, (Door, u64)),
    Profile(String),
    Until(Instant),
}

struct Grant {
    id: u64,
    terms: Terms,
    scope: Scope,
}

#[derive(Default)]
pub struct Grants {
    list: Mutex<(u64, Vec<Grant>)>,
}

fn caller_kind(turn: &Turn) -> (Door, u64) {
    match turn.caller.door {
        door @ (Door::Mcp | Door::AgentLoop) => (door, turn.caller.client),
        _ => (Door::Socket, 0),
    }
}

impl Grant {
    fn is_live(&self) -> bool {
        match &self.scope {
            Scope::Session(session, _) => session.upgrade().is_some_and(|session| !*session.ended.borrow()),
            Scope::Profile(_) => true,
            Scope::Until(end) => Instant::now() < *end,
        }
    }

    fn applies(&self, turn: &Turn, profile: &str, hold: &Hold) -> bool {
        let is_in_scope = match &self.scope {
            Scope::Session(session, kind) => {
                session.as_ptr() == Arc::as_ptr(&turn.session) && *kind == caller_kind(turn)
            }
            Scope::Profile(own) => own == profile,
            Scope::Until(_) => true,
        };
        let is_in_folder = self
            .terms
            .folder
            .as_ref()
            .is_none_or(|folder| hold.folder.as_ref().is_some_and(|asked| asked.starts_with(folder)));
        is_in_scope
            && is_in_folder
            && self.is_live()
            && self.terms.category == hold.category
            && self.terms.site == hold.site
    }
}

impl Grants {
    /// `Some(false)` for a standing refusal, which outweighs any permission.
    pub(super) fn verdict(&self, turn: &Turn, hold: &Hold) -> Option<bool> {
        let profile =
            turn.session.state().browser.as_ref().map(|browser| browser.hello.profile.clone()).unwrap_or_default();
        self.list
            .lock()
            .1
            .iter()
            .filter(|grant| grant.applies(turn, &profile, hold))
            .map(|grant| grant.terms.allows)
            .min()
    }

    pub(super) fn allows(&self, turn: &Turn, hold: &Hold) -> bool {
        self.verdict(turn, hold) == Some(true)
    }

    pub(super) fn remember(&self, turn: &Turn, browser: &Browser, hold: &Hold, choice: Choice) {
        let scope = match choice {
            Choice::Once => return,
            Choice::Deny => Scope::Until(Instant::now() + REFUSAL),
            Choice::Session => Scope::Session(Arc::downgrade(&turn.session), caller_kind(turn)),
            Choice::Always | Choice::Never => Scope::Profile(browser.hello.profile.clone()),
        };
        let allows = matches!(choice, Choice::Session | Choice::Always);
        self.add(
            Terms {
                category: hold.category,
                site: hold.site.clone(),
                folder: hold.folder.clone().filter(|_| allows),
                allows,
            },
            scope,
        );
        if matches!(choice, Choice::Always | Choice::Never) {
            self.save(browser);
        }
    }

    fn add(&self, terms: Terms, scope: Scope) {
        let (last_id, grants) = &mut *self.list.lock();
        grants.retain(Grant::is_live);
        *last_id += 1;
        grants.push(Grant { id: *last_id, terms, scope });
    }

    pub(super) fn revoke(&self, browser: &Browser, id: u64) {
        self.list.lock().1.retain(|grant| grant.id != id);
        self.save(browser);
    }

    fn lasting(&self, browser: &Browser) -> Vec<Terms> {
        let is_own =
            |grant: &&Grant| matches!(&grant.scope, Scope::Profile(profile) if *profile == browser.hello.profile);
        self.list.lock().1.iter().filter(is_own).map(|grant| grant.terms.clone()).collect()
    }

    fn save(&self, browser: &Browser) {
        browser.store(STORAGE_KEY, json!({"version": STORAGE_VERSION, "grants": self.lasting(browser)}));
    }

    pub async fn load(&self, browser: &Browser) {
        let mut stored = browser.stored(STORAGE_KEY).await.unwrap_or_default();
        if stored["version"] == STORAGE_VERSION {
            let known = self.lasting(browser);
            for terms in serde_json::from_value::<Vec<Terms>>(stored["grants"].take()).into_iter().flatten() {
                if !known.contains(&terms) {
                    self.add(terms, Scope::Profile(browser.hello.profile.clone()));
                }
            }
        }
    }

    pub(super) fn views(&self, browser: &Browser) -> Vec<GrantView> {
        let view = |grant: &Grant| {
            let when = match &grant.scope {
                Scope::Session(session, _) => format!("session {}", session.upgrade()?.name),
                Scope::Profile(profile) => (*profile == browser.hello.profile).then(|| "always".to_owned())?,
                Scope::Until(_) => "for 10 minutes".to_owned(),
            };
            let Terms { category, site, folder, allows } = grant.terms.clone();
            let scope = folder.map_or(when.clone(), |folder| format!("{when}, from {}", folder.display()));
            Some(GrantView { id: grant.id, category, site, scope, allows })
        };
        self.list.lock().1.iter().filter(|grant| grant.is_live()).filter_map(view).collect()
    }
}
