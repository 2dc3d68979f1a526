//! Where the vault's key comes from.

use std::sync::mpsc;
use std::time::Duration;

use argon2::{Algorithm, Argon2, Params, Version};
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Generate, KeyInit};
use secrecy::zeroize::Zeroizing;
use serde::{Deserialize, Serialize};
use tabwarden_shared::{Result, error, fail};

use super::Secret;

const SHORTEST_PASSPHRASE: usize = 8;
/// Long enough for a person to answer the keyring's own dialog.
const KEYRING_PATIENCE: Duration = Duration::from_secs(30);
/// Every reply waits for the host's own first try, so a keyring that shows a dialog is left to `vault unlock`.
const UNASKED_PATIENCE: Duration = Duration::from_secs(3);
/// The second recommendation of RFC 9106. The vault's format version fixes them.
const ARGON2: (u32, u32, u32) = (64 << 10, 3, 4);

pub struct Key(Zeroizing<[u8; 32]>);

impl Key {
    pub fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new((&*self.0).into())
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeySource {
    /// A random key under this account of the service `tabwarden`. Each vault has its own.
    Keyring {
        account: String,
    },
    Passphrase {
        salt: String,
    },
}

impl KeySource {
    pub fn create(passphrase: Option<&Secret>) -> Result<(Self, Key)> {
        let unique = uuid::Uuid::new_v4().simple().to_string();
        let source = match passphrase {
            Some(passphrase) if passphrase.expose().chars().count() < SHORTEST_PASSPHRASE => {
                fail!(InvalidArguments, "a passphrase has at least {SHORTEST_PASSPHRASE} characters")
            }
            Some(_) => Self::Passphrase { salt: unique },
            None => {
                let account = format!("vault-{unique}");
                // As text, since some keyrings hold nothing else.
                let random = Zeroizing::new(crate::storage::sha256_hex(&<[u8; 32]>::generate()));
                with_keyring(&account, KEYRING_PATIENCE, move |entry| entry.set_password(&random))?;
                Self::Keyring { account }
            }
        };
        // Reading it back proves that the keyring kept it.
        let key = source.key(passphrase)?;
        Ok((source, key))
    }

    pub fn key(&self, passphrase: Option<&Secret>) -> Result<Key> {
        self.key_within(passphrase, KEYRING_PATIENCE)
    }

    /// The key, if it can be had without the operator.
    pub fn key_unasked(&self) -> Option<Key> {
        self.key_within(None, UNASKED_PATIENCE).ok()
    }

    fn key_within(&self, passphrase: Option<&Secret>, patience: Duration) -> Result<Key> {
        let mut key = Zeroizing::new([0; 32]);
        match (self, passphrase) {
            (Self::Keyring { account }, _) => {
                let random = Secret::from(with_keyring(account, patience, keyring::Entry::get_password)?);
                key.copy_from_slice(&<sha2::Sha256 as sha2::Digest>::digest(random.expose()));
            }
            (Self::Passphrase { .. }, None) => fail!(VaultLocked, "the vault needs its passphrase"),
            (Self::Passphrase { salt }, Some(passphrase)) => Params::new(ARGON2.0, ARGON2.1, ARGON2.2, None)
                .map(|params| Argon2::new(Algorithm::Argon2id, Version::V0x13, params))
                .and_then(|argon2| {
                    argon2.hash_password_into(passphrase.expose().as_bytes(), salt.as_bytes(), &mut *key)
                })
                .map_err(|cause| error!(VaultError, "cannot derive the vault's key: {cause}"))?,
        }
        Ok(Key(key))
    }
}

/// On a thread of its own, because a keyring may wait for ever on a dialog that nobody sees.
fn with_keyring<T: Send + 'static>(
    account: &str,
    patience: Duration,
    call: impl FnOnce(&keyring::Entry) -> keyring::Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    let account = account.to_owned();
    std::thread::spawn(move || sender.send(keyring::Entry::new("tabwarden", &account).and_then(|entry| call(&entry))));
    let cause = match receiver.recv_timeout(patience) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(keyring::Error::NoDefaultStore)) => "none is running".to_owned(),
        Ok(Err(keyring::Error::NoEntry)) => "it does not hold this vault's key".to_owned(),
        Ok(Err(cause)) => cause.to_string(),
        Err(_) => "it did not answer".to_owned(),
    };
    let problem = error!(VaultLocked, "the OS keyring cannot be used: {cause}");
    Err(problem.suggest("Unlock the keyring of the desktop session in which the vault was made, and try again."))
}
