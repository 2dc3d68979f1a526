//! Logins and cards, encrypted at rest. Agents name them; only pages receive them.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use tabwarden_shared::secrets::FieldKind;
use tabwarden_shared::{Result, error, fail};

mod credential;
mod file;
mod filling;
pub mod import;
mod key;
#[cfg(test)]
mod tests;

pub use credential::{Card, Credential, Item, Login, Secret};
use file::Sealed;
pub use filling::Filling;
use key::{Key, KeySource};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VaultState {
    /// There is no file yet.
    Empty,
    Locked,
    Unlocked,
    Damaged,
}

/// What an agent may know of a credential.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    /// The `credential_ref`.
    pub name: String,
    /// `login` or `card`.
    pub kind: String,
    /// A card has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// What it holds, each of which may follow the name and a colon.
    pub parts: Vec<String>,
}

pub struct Vault {
    file: PathBuf,
    access: Mutex<Access>,
    /// Each try takes 64 MiB, so they go one at a time.
    unlocking: Mutex<()>,
    known: Mutex<Vec<SecretString>>,
    generation: AtomicU64,
}

enum Access {
    /// The keyring may be asked, once.
    Untried,
    Locked,
    /// The key, and the source whose key it is.
    Open(KeySource, Key),
}

impl Vault {
    pub fn new(file: PathBuf) -> Self {
        Self {
            file,
            access: Mutex::new(Access::Untried),
            unlocking: Mutex::default(),
            known: Mutex::default(),
            generation: AtomicU64::new(1),
        }
    }

    pub fn state(&self) -> VaultState {
        let mut access = self.access.lock();
        // Every `status` asks, so an open vault is not decrypted again.
        if let Access::Open(source, _) = &*access
            && Sealed::read(&self.file).is_ok_and(|sealed| sealed.is_some_and(|sealed| sealed.source() == source))
        {
            return VaultState::Unlocked;
        }
        match self.read(&mut access) {
            Ok(None) => VaultState::Empty,
            Ok(Some(_)) => VaultState::Unlocked,
            Err(error) if error.code == tabwarden_shared::Code::VaultLocked => VaultState::Locked,
            Err(_) => VaultState::Damaged,
        }
    }

    pub fn list(&self) -> Result<Vec<Listed>> {
        Ok(self.credentials()?.iter().map(Credential::listed).collect())
    }

    /// What to put in a field that the engine judged as `field`, whose own frame has `origin`.
    pub fn filling(&self, credential_ref: &str, field: Option<FieldKind>, origin: &str) -> Result<Filling> {
        filling::choose(&self.credentials()?, credential_ref, field, origin, jiff::Timestamp::now())
    }

    /// The values that masks must hide, with their generation. Neither a lock nor a removal forgets one, since a
    /// page may still show it.
    pub fn known_secrets(&self) -> (u64, Vec<SecretString>) {
        if matches!(*self.access.lock(), Access::Untried) {
            // Opens a vault whose key is in the keyring. One that cannot be opened has nothing to add.
            self.state();
        }
        let known = self.known.lock();
        (self.generation(), known.clone())
    }

    /// Changes whenever [`Self::known_secrets`] does. Never 0.
    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::Acquire)
    }

    /// Makes an empty, unlocked vault, keyed from the passphrase or else from the OS keyring.
    pub fn create(&self, passphrase: Option<&Secret>) -> Result<()> {
        let mut access = self.access.lock();
        let _writing = file::lock(&self.file)?;
        if Sealed::read(&self.file)?.is_some() {
            fail!(VaultError, "there is already a vault at {}", self.file.display());
        }
        let (source, key) = KeySource::create(passphrase)?;
        Sealed::seal(&[], &source, &key)?.write(&self.file)?;
        *access = Access::Open(source, key);
        Ok(())
    }

    /// Whether [`Self::unlock`] wants a passphrase; `None` if there is no vault yet.
    pub fn has_passphrase(&self) -> Result<Option<bool>> {
        Ok(Sealed::read(&self.file)?.map(|sealed| matches!(sealed.source(), KeySource::Passphrase { .. })))
    }

    pub fn unlock(&self, passphrase: Option<&Secret>) -> Result<()> {
        let _turn = self.unlocking.lock();
        let sealed = Sealed::read(&self.file)?.ok_or_else(no_vault)?;
        let key = sealed.source().key(passphrase)?;
        self.remember(&sealed.open(&key)?);
        *self.access.lock() = Access::Open(sealed.source().clone(), key);
        Ok(())
    }

    pub fn lock(&self) {
        *self.access.lock() = Access::Locked;
    }

    /// Changes the credentials as one atomic step. If `change` fails, nothing is written.
    pub fn update<T>(&self, change: impl FnOnce(&mut Vec<Credential>) -> Result<T>) -> Result<T> {
        let mut access = self.access.lock();
        let _writing = file::lock(&self.file)?;
        let (Some(mut credentials), Access::Open(source, key)) = (self.read(&mut access)?, &*access) else {
            return Err(no_vault());
        };
        let outcome = change(&mut credentials)?;
        credentials.sort_by(|a, b| a.name.cmp(&b.name));
        Sealed::seal(&credentials, source, key)?.write(&self.file)?;
        self.remember(&credentials);
        Ok(outcome)
    }

    fn credentials(&self) -> Result<Vec<Credential>> {
        Ok(self.read(&mut self.access.lock())?.unwrap_or_default())
    }

    /// Reads the file each time, so that another writer's change is never missed or overwritten.
    fn read(&self, access: &mut Access) -> Result<Option<Vec<Credential>>> {
        let Some(sealed) = Sealed::read(&self.file)? else { return Ok(None) };
        if matches!(access, Access::Untried) {
            let source = sealed.source();
            *access = source.key_unasked().map_or(Access::Locked, |key| Access::Open(source.clone(), key));
        }
        match access {
            Access::Open(source, key) if source == sealed.source() => {
                let credentials = sealed.open(key)?;
                self.remember(&credentials);
                Ok(Some(credentials))
            }
            _ => fail!(VaultLocked, "the vault is locked"),
        }
    }

    fn remember(&self, credentials: &[Credential]) {
        let mut known = self.known.lock();
        let secrets: Vec<SecretString> = credentials.iter().flat_map(Credential::secrets).collect();
        let mut seen: HashSet<&str> = known.iter().map(ExposeSecret::expose_secret).collect();
        let new: Vec<_> = secrets.iter().filter(|secret| seen.insert(secret.expose_secret())).cloned().collect();
        if !new.is_empty() {
            known.extend(new);
            self.generation.fetch_add(1, Ordering::Release);
        }
    }
}

fn no_vault() -> tabwarden_shared::Error {
    error!(VaultError, "there is no vault yet").suggest("`tabwarden vault add` or `tabwarden vault import` makes one.")
}
