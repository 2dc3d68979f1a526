//! `tabwarden vault`. Changes go straight to the file and need its key, so the socket offers no way to make one.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand};
use secrecy::zeroize::Zeroizing;
use tabwarden_shared::{Code, error, fail};

use super::output::say;
use crate::client::BlockingClient;
use crate::doors::control::Control;
use crate::doors::present::harmless;
use crate::paths::Paths;
use crate::vault::import::{Export, LARGEST_EXPORT};
use crate::vault::{Card, Credential, Item, Listed, Login, Secret, Vault, VaultState};

#[derive(Subcommand)]
#[command(after_help = "Secrets are asked for at a hidden prompt. When stdin is no terminal they are read from it, \
                        one a line: the vault's passphrase if it has one, then the password and authenticator key, \
                        or the card's number and code.")]
pub enum VaultCommand {
    /// Save a login or a card
    Add(Add),
    /// Show the names that agents can use
    List,
    /// Delete a login or card
    Remove { name: String },
    /// Read a CSV export of Chrome, Firefox, Bitwarden or 1Password
    Import {
        file: PathBuf,
        #[command(flatten)]
        saving: Saving,
    },
    /// Stop agents from using the vault
    Lock,
    /// Let agents use the vault until it is locked or the host ends
    Unlock,
}

#[derive(Args)]
pub struct Add {
    /// What agents give as credential_ref
    name: String,
    /// The address of the sign-in page. The login fills only on its origin
    #[arg(long, required_unless_present = "card")]
    site: Option<String>,
    /// The username or email address
    #[arg(long, default_value = "", hide_default_value = true)]
    username: String,
    /// Also ask for the authenticator's set-up key or otpauth:// address
    #[arg(long)]
    totp: bool,
    /// Save a card: asks for its number and security code
    #[arg(long, conflicts_with_all = ["site", "username", "totp"])]
    card: bool,
    /// The card's expiry, as MM/YY
    #[arg(long, conflicts_with = "site", default_value = "", hide_default_value = true)]
    expiry: String,
    /// The name on the card
    #[arg(long, conflicts_with = "site", default_value = "", hide_default_value = true)]
    holder: String,
    #[command(flatten)]
    saving: Saving,
}

#[derive(Args)]
pub struct Saving {
    /// Overwrite what is already saved
    #[arg(long)]
    replace: bool,
    /// Key a new vault from a passphrase instead of the OS keyring
    #[arg(long)]
    passphrase: bool,
}

impl VaultCommand {
    pub fn run(self, paths: &Paths) -> Result<()> {
        let vault = Vault::new(paths.vault_file());
        let outcome = match self {
            Self::Add(add) => add.run(paths, &vault),
            Self::List => list(paths, &vault),
            Self::Remove { name } => remove(&vault, &name),
            Self::Import { file, saving } => import(paths, &vault, &file, &saving),
            Self::Lock => lock(paths),
            Self::Unlock => unlock(paths, &vault),
        };
        outcome.map_err(for_the_operator)
    }
}

/// Drops the code and the advice that are meant for agents.
pub fn for_the_operator(fault: anyhow::Error) -> anyhow::Error {
    let Some(error) = fault.downcast_ref::<tabwarden_shared::Error>() else { return fault };
    match error.suggestions.iter().find(|step| *step != error.code.advice()) {
        Some(step) => anyhow::anyhow!("{}. {step}", error.message),
        None => anyhow::anyhow!("{}", error.message),
    }
}

impl Add {
    fn run(self, paths: &Paths, vault: &Vault) -> Result<()> {
        let origin = self.site.as_deref().map(Login::origin_of).transpose()?;
        let opened = self.saving.open(vault)?;
        let item = match origin {
            Some(origin) => {
                let password = ask("Password")?;
                let totp = if self.totp { ask("Authenticator key")? } else { Secret::default() };
                Item::Login(Login { origin, username: self.username, password, totp })
            }
            None => {
                let (number, code) = (ask("Card number")?, ask("Security code (may be empty)")?);
                Item::Card(Card { number, code, expiry: self.expiry, holder: self.holder })
            }
        };
        let credential = Credential { name: self.name, item }.checked()?;
        let name = credential.name.clone();
        vault.update(|stored| {
            if !self.saving.replace && stored.iter().any(|other| other.is_named(&name)) {
                let problem = error!(InvalidArguments, "{name:?} is already saved");
                return Err(problem.suggest("Choose another name, or add --replace."));
            }
            stored.retain(|other| !other.is_named(&name));
            stored.push(credential);
            Ok(())
        })?;
        println!("Saved {name:?}.");
        tell_host(paths, opened);
        Ok(())
    }
}

enum Opened {
    Existing,
    New(Option<Secret>),
}

impl Saving {
    fn open(&self, vault: &Vault) -> Result<Opened> {
        if let Some(has_passphrase) = vault.has_passphrase()? {
            ensure!(has_passphrase || !self.passphrase, "this vault is keyed from the OS keyring; drop --passphrase");
            return open(vault).map(|()| Opened::Existing);
        }
        let interactive = io::stdin().is_terminal();
        if !self.passphrase {
            match vault.create(None) {
                Ok(()) => return Ok(Opened::New(None)),
                Err(problem) if problem.code != Code::VaultLocked => return Err(problem.into()),
                Err(problem) if interactive => eprintln!("The vault needs a passphrase, as {}.", problem.message),
                // A script's first line was meant as something else.
                Err(problem) => bail!("{}. Add --passphrase, and give one as the first line", problem.message),
            }
        }
        let passphrase = ask("New passphrase for the vault")?;
        ensure!(!interactive || ask("The same again")? == passphrase, "the two passphrases differ");
        vault.create(Some(&passphrase))?;
        Ok(Opened::New(Some(passphrase)))
    }
}

fn passphrase_of(vault: &Vault) -> Result<Option<Secret>> {
    let has_passphrase = vault.has_passphrase()?.context("there is no vault yet. `tabwarden vault add` makes one")?;
    has_passphrase.then(|| ask("Vault passphrase")).transpose()
}

fn open(vault: &Vault) -> Result<()> {
    Ok(vault.unlock(passphrase_of(vault)?.as_ref())?)
}

/// Has the host read the change, so that its masks know the new secrets. A new vault starts unlocked.
fn tell_host(paths: &Paths, opened: Opened) {
    let told = match opened {
        Opened::New(Some(passphrase)) => BlockingClient::connect(paths)
            .and_then(|mut host| host.control(&Control::VaultUnlock { passphrase: Some(passphrase) })),
        _ => BlockingClient::connect_if_running(paths).and_then(|mut host| host.control(&Control::VaultList)),
    };
    let opens_itself = || Vault::new(paths.vault_file()).state() == VaultState::Unlocked;
    if told.is_err_and(|problem| problem.code == Code::VaultLocked || !opens_itself()) {
        println!("Agents can use the vault after `tabwarden vault unlock`.");
    }
}

fn list(paths: &Paths, vault: &Vault) -> Result<()> {
    let from_host = BlockingClient::connect_if_running(paths).and_then(|mut host| host.control(&Control::VaultList));
    let listed: Vec<Listed> = match from_host {
        Ok(listed) => serde_json::from_value(listed)?,
        Err(_) if vault.has_passphrase()?.is_none() => Vec::new(),
        Err(_) => open(vault).and_then(|()| Ok(vault.list()?))?,
    };
    if listed.is_empty() {
        eprintln!("The vault is empty. `tabwarden vault add` saves a login or card.");
    }
    let width = listed.iter().map(|listed| listed.name.chars().count()).max().unwrap_or(0).min(48);
    for Listed { name, origin, parts, .. } in listed {
        let place = origin.as_deref().unwrap_or("card, any site");
        say(&format!("{:width$}  {place}  ({})", harmless(&name), parts.join(", ")));
    }
    Ok(())
}

fn remove(vault: &Vault, name: &str) -> Result<()> {
    open(vault)?;
    vault.update(|stored| match stored.iter().position(|credential| credential.is_named(name)) {
        Some(place) => Ok(stored.remove(place)),
        None => fail!(CredentialNotFound, "nothing is named {name:?}; `tabwarden vault list` shows the names"),
    })?;
    println!("Removed {name:?}.");
    Ok(())
}

fn import(paths: &Paths, vault: &Vault, file: &Path, saving: &Saving) -> Result<()> {
    let mut bytes = Zeroizing::new(Vec::new());
    std::fs::File::open(file)
        .and_then(|file| file.take(LARGEST_EXPORT as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", file.display()))?;
    let export = Export::read(&bytes)?;
    let report = |notes: &[(usize, String)]| notes.iter().for_each(|(line, note)| eprintln!("line {line}: {note}"));
    if export.is_empty() {
        report(export.notes());
        bail!("{} holds no login for a web site", file.display());
    }
    let opened = saving.open(vault)?;
    let imported = vault.update(|stored| Ok(export.merge_into(stored, saving.replace)))?;
    report(&imported.notes);
    println!("Added {}, updated {}, already saved {}.", imported.added, imported.replaced, imported.unchanged);
    println!("The export holds your passwords as plain text: delete it.");
    tell_host(paths, opened);
    Ok(())
}

fn lock(paths: &Paths) -> Result<()> {
    BlockingClient::connect(paths)?.control(&Control::VaultLock)?;
    println!("Locked.");
    Ok(())
}

fn unlock(paths: &Paths, vault: &Vault) -> Result<()> {
    let passphrase = passphrase_of(vault)?;
    BlockingClient::connect(paths)?.control(&Control::VaultUnlock { passphrase })?;
    println!("Unlocked until `tabwarden vault lock`, or until the host ends.");
    Ok(())
}

fn ask(what: &str) -> Result<Secret> {
    let answer = match io::stdin().is_terminal() {
        true => Some(rpassword::prompt_password(format!("{what}: "))),
        false => io::stdin().lines().next(),
    };
    let answer = answer.with_context(|| format!("stdin ended before the line for \"{what}\""))?;
    Ok(answer.with_context(|| format!("cannot read \"{what}\""))?.into())
}
