//! The vault on disk: JSON that says where the key comes from, around one encrypted block.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chacha20poly1305::XNonce;
use chacha20poly1305::aead::{Aead, Generate};
use secrecy::zeroize::Zeroizing;
use serde::{Deserialize, Serialize};
use tabwarden_shared::{Error, Result, error, fail};

use super::Credential;
use super::key::{Key, KeySource};
use crate::storage;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Sealed {
    version: u32,
    key: KeySource,
    /// Base64 of the nonce and then the ciphertext.
    data: String,
    /// Tells damage from a wrong passphrase, which look alike to the cipher.
    checksum: String,
}

impl Sealed {
    pub fn read(file: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let content = match std::fs::read(file) {
            Ok(content) => content,
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            Err(cause) => fail!(VaultError, "cannot read the vault {}: {cause}", file.display()),
        };
        if let Ok(Versioned { version }) = serde_json::from_slice(&content)
            && version != VERSION
        {
            let problem = error!(VaultError, "the vault {} has format {version}, not {VERSION}", file.display());
            return Err(problem.suggest("Use the version of tabwarden that wrote it."));
        }
        match serde_json::from_slice::<Self>(&content) {
            Ok(sealed) if sealed.checksum == checksum(&sealed.key, &sealed.data) => Ok(Some(sealed)),
            _ => Err(error!(VaultError, "the vault {} is damaged, and was left as it is", file.display())
                .suggest("The operator can restore it from a backup, or move it aside to start a new one.")),
        }
    }

    pub fn seal(credentials: &[Credential], source: &KeySource, key: &Key) -> Result<Self> {
        let plain = Zeroizing::new(serde_json::to_vec(credentials).map_err(unwritable)?);
        let nonce = XNonce::generate();
        let ciphertext = key.cipher().encrypt(&nonce, plain.as_slice()).map_err(unwritable)?;
        let data = BASE64_STANDARD.encode([nonce.as_slice(), &ciphertext].concat());
        Ok(Self { version: VERSION, checksum: checksum(source, &data), key: source.clone(), data })
    }

    pub fn source(&self) -> &KeySource {
        &self.key
    }

    pub fn open(&self, key: &Key) -> Result<Vec<Credential>> {
        let decrypt = || {
            let data = BASE64_STANDARD.decode(&self.data).ok()?;
            let (nonce, ciphertext) = data.split_first_chunk::<24>()?;
            key.cipher().decrypt(nonce.into(), ciphertext).ok().map(Zeroizing::new)
        };
        let plain = decrypt().ok_or_else(|| match self.key {
            KeySource::Passphrase { .. } => {
                error!(VaultLocked, "wrong passphrase").suggest("Try again; nothing was changed.")
            }
            KeySource::Keyring { .. } => error!(VaultError, "the key in the OS keyring does not open the vault"),
        })?;
        // The parser's own message could quote a secret.
        serde_json::from_slice(&plain).map_err(|_| error!(VaultError, "the vault's content cannot be understood"))
    }

    pub fn write(&self, file: &Path) -> Result<()> {
        let content = serde_json::to_vec_pretty(self).map_err(unwritable)?;
        storage::write_atomically(file, &content).map_err(|cause| unwritable(format!("{}: {cause}", file.display())))
    }
}

/// Keeps other writers out until dropped. It is a file of its own, since each write replaces the vault's.
pub fn lock(file: &Path) -> Result<File> {
    let take = || {
        file.parent().map_or(Ok(()), storage::create_private_dir)?;
        let lock = storage::open_private(&file.with_extension("lock"))?;
        lock.lock().map(|()| lock)
    };
    take().map_err(|cause: std::io::Error| unwritable(format!("{}: {cause}", file.display())))
}

fn checksum(source: &KeySource, data: &str) -> String {
    storage::sha256_hex(format!("{}{data}", serde_json::json!(source)).as_bytes())
}

fn unwritable(cause: impl std::fmt::Display) -> Error {
    error!(VaultError, "cannot write the vault: {cause}")
}
