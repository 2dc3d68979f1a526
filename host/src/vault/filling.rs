//! Decides which stored value may go into which field.

use secrecy::SecretString;
use tabwarden_shared::secrets::FieldKind;
use tabwarden_shared::{Result, error, fail};

use super::{Credential, Item};

const MOST_NAMES_SHOWN: usize = 10;

#[derive(Debug)]
pub struct Filling {
    /// The credential's full name.
    pub name: String,
    pub value: SecretString,
    /// A card is bound to no site, so its use needs the operator's approval.
    pub is_card: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Username,
    Password,
    Totp,
    Number,
    Code,
    Expiry,
    Month,
    Year,
    Holder,
}

impl Part {
    const ALL: [Self; 9] = {
        use Part::*;
        [Username, Password, Totp, Number, Code, Expiry, Month, Year, Holder]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Username => "username",
            Self::Password => "password",
            Self::Totp => "totp",
            Self::Number => "number",
            Self::Code => "code",
            Self::Expiry => "expiry",
            Self::Month => "month",
            Self::Year => "year",
            Self::Holder => "holder",
        }
    }

    /// Takes a suffix such as `:password` off a reference.
    pub fn split(reference: &str) -> (&str, Option<Self>) {
        let named = reference.rsplit_once(':').and_then(|(name, suffix)| {
            Some((name, Self::ALL.into_iter().find(|part| part.name().eq_ignore_ascii_case(suffix))?))
        });
        named.map_or((reference, None), |(name, part)| (name, Some(part)))
    }

    pub fn held_by(item: &Item) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|part| part.value(item, jiff::Timestamp::UNIX_EPOCH).is_some())
    }

    /// A secret part fits only a field that the engine masks.
    fn fits(self, field: Option<FieldKind>) -> bool {
        match self {
            Self::Password => matches!(field, Some(FieldKind::Password | FieldKind::NewPassword)),
            Self::Totp => field == Some(FieldKind::OneTimeCode),
            Self::Number => field == Some(FieldKind::CardNumber),
            Self::Code => field == Some(FieldKind::CardCode),
            Self::Username | Self::Expiry | Self::Month | Self::Year | Self::Holder => {
                matches!(field, None | Some(FieldKind::Sealed))
            }
        }
    }

    fn value(self, item: &Item, now: jiff::Timestamp) -> Option<SecretString> {
        let value = match (self, item) {
            (Self::Username, Item::Login(login)) => login.username.clone(),
            (Self::Password, Item::Login(login)) => login.password.expose().to_owned(),
            (Self::Totp, Item::Login(login)) => login.generator()?.generate(now.as_second().unsigned_abs()).to_string(),
            (Self::Number, Item::Card(card)) => card.number.expose().to_owned(),
            (Self::Code, Item::Card(card)) => card.code.expose().to_owned(),
            (Self::Expiry, Item::Card(card)) => card.expiry.clone(),
            (Self::Month, Item::Card(card)) => card.expiry.split_once('/')?.0.to_owned(),
            (Self::Year, Item::Card(card)) => format!("20{}", card.expiry.split_once('/')?.1),
            (Self::Holder, Item::Card(card)) => card.holder.clone(),
            _ => return None,
        };
        (!value.is_empty()).then(|| value.into())
    }
}

pub fn choose(
    credentials: &[Credential],
    reference: &str,
    field: Option<FieldKind>,
    origin: &str,
    now: jiff::Timestamp,
) -> Result<Filling> {
    let (name, asked) = Part::split(reference.trim());
    let Credential { name, item } = resolve(credentials, name, origin)?;
    let fitting: Vec<Part> = Part::held_by(item).filter(|part| part.fits(field)).collect();
    let kind = field.map_or("ordinary", <&str>::from).replace('_', " ");
    let part = match (asked, fitting.as_slice()) {
        (Some(part), _) if !part.fits(field) => {
            let problem = error!(ElementUnsuitable, "the {} of {name:?} does not fit this {kind} field", part.name());
            return Err(problem.suggest("Choose the field that asks for it, or handoff."));
        }
        (Some(part), _) | (None, &[part]) => part,
        (None, []) => {
            let problem = error!(ElementUnsuitable, "{name:?} holds nothing that fits this {kind} field");
            return Err(problem.suggest("list_credentials shows the parts of each. Choose another field, or handoff."));
        }
        (None, parts) => {
            let names: Vec<_> = parts.iter().map(|part| format!("{name}:{}", part.name())).collect();
            let problem = error!(CredentialAmbiguous, "several parts of {name:?} fit this field");
            return Err(problem.suggest(format!("Use one of {names:?}.")));
        }
    };
    let value = part.value(item, now).ok_or_else(|| error!(CredentialNotFound, "{name:?} has no {}", part.name()))?;
    Ok(Filling { name: name.clone(), value, is_card: matches!(item, Item::Card(_)) })
}

/// A full name, or the part before its slash where that leaves one credential for this origin.
fn resolve<'a>(credentials: &'a [Credential], name: &str, origin: &str) -> Result<&'a Credential> {
    let begins_with_name = |credential: &&Credential| {
        credential.name.split_once('/').is_some_and(|(site, _)| site.eq_ignore_ascii_case(name))
    };
    let named: Vec<_> = match credentials.iter().find(|credential| credential.is_named(name)) {
        Some(credential) => vec![credential],
        None => credentials.iter().filter(begins_with_name).collect(),
    };
    let Some(first) = named.first() else { fail!(CredentialNotFound, "the vault holds nothing named {name:?}") };
    let bound: Vec<_> = named.iter().filter(|credential| credential.origin().is_none_or(|own| own == origin)).collect();
    match bound[..] {
        [credential] => Ok(credential),
        [] => {
            let own = first.origin().unwrap_or_default();
            fail!(CredentialNotBound, "{:?} is for {own}, and this field belongs to {origin}", first.name)
        }
        _ => {
            let names: Vec<_> = bound.iter().take(MOST_NAMES_SHOWN).map(|credential| &credential.name).collect();
            fail!(CredentialAmbiguous, "{name:?} could be any of {names:?}")
        }
    }
}
