//! The last step of every reply.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use secrecy::ExposeSecret;
use serde_json::Value;
use tabwarden_shared::Result;
use tabwarden_shared::page::Node;
use tabwarden_shared::secrets::{Finder, Places};

use super::Turn;
use crate::session::Session;
use crate::vault::Vault;

/// A secret that was known only by its surroundings is remembered while its session lasts, so that it stays masked
/// without them.
const MAX_LEARNT: usize = 2000;
/// Shorter ones would mask ordinary words and numbers elsewhere.
const SHORTEST_LEARNT: usize = Places::LONGEST + 1;
const LONGEST_LEARNT: usize = 4096;

/// Has been through the masks.
pub struct Masked<T>(T);

impl<T> Masked<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

/// Bytes from the browser that only the guard can open.
pub struct Raw<T>(pub(super) T);

impl<T> Raw<T> {
    pub fn new(value: T) -> Self {
        Self(value)
    }
}

#[derive(Default)]
pub struct Masker(Mutex<Known>);

#[derive(Default)]
struct Known {
    learnt: VecDeque<(String, Weak<Session>)>,
    /// With the vault's generation that it was made for.
    finder: Option<(u64, Arc<Finder>)>,
}

impl Masker {
    pub fn finder(&self, vault: &Vault) -> Arc<Finder> {
        let mut known = self.0.lock();
        let count = known.learnt.len();
        known.learnt.retain(|(_, session)| session.strong_count() > 0);
        if known.learnt.len() < count {
            known.finder = None;
        }
        if let Some((_, finder)) = known.finder.as_ref().filter(|(generation, _)| *generation == vault.generation()) {
            return finder.clone();
        }
        let (generation, secrets) = vault.known_secrets();
        let values =
            secrets.iter().map(ExposeSecret::expose_secret).chain(known.learnt.iter().map(|(secret, _)| &**secret));
        let finder = Arc::new(Finder::new(values));
        known.finder = Some((generation, finder.clone()));
        finder
    }

    fn learn<'a>(&self, session: &Arc<Session>, secrets: impl IntoIterator<Item = &'a str>) {
        let mut known = self.0.lock();
        let worth_keeping =
            secrets.into_iter().filter(|secret| (SHORTEST_LEARNT..=LONGEST_LEARNT).contains(&secret.len()));
        for secret in worth_keeping.take(MAX_LEARNT) {
            if !known.learnt.iter().any(|(old, owner)| old == secret && owner.as_ptr() == Arc::as_ptr(session)) {
                if known.learnt.len() == MAX_LEARNT {
                    known.learnt.pop_front();
                }
                known.learnt.push_back((secret.to_owned(), Arc::downgrade(session)));
                known.finder = None;
            }
        }
    }

    /// Returns each hidden text with the index of its node.
    pub(super) fn mask_outline(&self, turn: &Turn, nodes: &mut [Node]) -> Vec<(usize, String)> {
        let hidden = self.finder(&turn.app.vault).mask_outline(nodes, &mut turn.session.mask_memory.lock());
        self.learn(&turn.session, hidden.iter().map(|(_, text)| &**text));
        hidden
    }

    /// `picture` is base64 of an image that has been painted over, and is added as `data`.
    pub fn seal(&self, vault: &Vault, mut outcome: Result<Value>, picture: Option<String>) -> Masked<Result<Value>> {
        let finder = self.finder(vault);
        match &mut outcome {
            Ok(data) => {
                mask_strings(&finder, data);
                if let Some(picture) = picture {
                    data["data"] = picture.into();
                }
            }
            Err(error) => {
                error.suggestions.iter_mut().chain([&mut error.message]).for_each(|text| mask_string(&finder, text));
                error.details.iter_mut().for_each(|details| mask_strings(&finder, details));
            }
        }
        Masked(outcome)
    }
}

fn mask_string(finder: &Finder, text: &mut String) {
    if let Cow::Owned(masked) = finder.mask(text) {
        *text = masked;
    }
}

fn mask_strings(finder: &Finder, value: &mut Value) {
    match value {
        Value::String(text) => mask_string(finder, text),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_strings(finder, item)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| mask_strings(finder, field));
            // Our own keys are short; a long one comes from a page.
            if fields.keys().any(|key| key.len() > 11 && finder.mask(key) != **key) {
                *fields = std::mem::take(fields)
                    .into_iter()
                    .map(|(key, field)| (finder.mask(&key).into_owned(), field))
                    .collect();
            }
        }
        _ => {}
    }
}
