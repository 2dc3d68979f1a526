//! What the vault holds, and what makes each thing valid.

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, Serializer};
use tabwarden_shared::{Result, error, fail};
use totp_rs::Totp;
use url::Url;

use super::Listed;
use super::filling::Part;

const LONGEST_NAME: usize = 200;

/// Text that `Debug` does not show, and that is wiped when dropped.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Secret(SecretString);

impl Secret {
    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(text: T) -> Self {
        Self(text.into().into())
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.expose() == other.expose()
    }
}

impl Serialize for Secret {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.expose())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Credential {
    pub name: String,
    pub item: Item,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    Login(Login),
    Card(Card),
}

/// A part that it lacks is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Login {
    pub origin: String,
    pub username: String,
    pub password: Secret,
    /// A base32 set-up key or an `otpauth://` address.
    pub totp: Secret,
}

/// A part that it lacks is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub number: Secret,
    pub code: Secret,
    /// `MM/YY`.
    pub expiry: String,
    pub holder: String,
}

impl Credential {
    /// Checks each part and brings it to its stored form. No error quotes a secret.
    pub fn checked(self) -> Result<Self> {
        let name = self.name.trim().to_owned();
        if name.is_empty() || name.chars().count() > LONGEST_NAME || name.contains(char::is_control) {
            fail!(InvalidArguments, "a name is one line of 1 to {LONGEST_NAME} characters");
        }
        if let (_, Some(part)) = Part::split(&name) {
            fail!(InvalidArguments, "a name cannot end in \":{}\", which picks a part of it", part.name());
        }
        let item = match self.item {
            Item::Login(login) => Item::Login(login.checked()?),
            Item::Card(card) => Item::Card(card.checked()?),
        };
        Ok(Self { name, item })
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub(super) fn origin(&self) -> Option<&str> {
        match &self.item {
            Item::Login(login) => Some(&login.origin),
            Item::Card(_) => None,
        }
    }

    pub(super) fn listed(&self) -> Listed {
        Listed {
            name: self.name.clone(),
            kind: if self.origin().is_some() { "login" } else { "card" }.to_owned(),
            origin: self.origin().map(str::to_owned),
            parts: Part::held_by(&self.item).map(|part| part.name().to_owned()).collect(),
        }
    }

    /// What must be masked wherever it shows. A card's code is too short to tell from other numbers.
    pub(super) fn secrets(&self) -> Vec<SecretString> {
        let mut secrets = match &self.item {
            Item::Card(card) => vec![card.number.0.clone()],
            Item::Login(login) => {
                let seed = login.generator().map(|totp| totp.secret().to_base32()).unwrap_or_default();
                vec![login.password.0.clone(), seed.to_lowercase().into(), seed.into()]
            }
        };
        secrets.retain(|secret| !secret.expose_secret().is_empty());
        secrets
    }
}

impl Login {
    /// The origin of an http(s) address. A bare host name means https.
    pub fn origin_of(site: &str) -> Result<String> {
        let site = site.trim();
        let address = if site.contains("://") { Url::parse(site) } else { Url::parse(&format!("https://{site}")) };
        let address = address.ok().filter(|address| matches!(address.scheme(), "http" | "https"));
        let address = address.filter(|address| site.contains("://") || address.username().is_empty());
        address
            .map(|address| address.origin().ascii_serialization())
            .ok_or_else(|| error!(InvalidArguments, "the site is not an http or https address"))
    }

    fn checked(self) -> Result<Self> {
        if self.password.expose().is_empty() && self.totp.expose().trim().is_empty() {
            fail!(InvalidArguments, "it has neither a password nor an authenticator key");
        }
        let login = Self { origin: Self::origin_of(&self.origin)?, totp: self.totp.expose().trim().into(), ..self };
        if !login.totp.expose().is_empty() && login.generator().is_none() {
            fail!(InvalidArguments, "the authenticator key is neither base32 nor an otpauth://totp/ address");
        }
        Ok(login)
    }

    /// Real sites issue keys shorter than the RFC asks, so their length is not checked.
    pub(super) fn generator(&self) -> Option<Totp> {
        let stored = self.totp.expose();
        let settings: Vec<(String, String)> = match Url::parse(stored) {
            Ok(url) if url.scheme() == "otpauth" && url.host_str()?.eq_ignore_ascii_case("totp") => {
                url.query_pairs().into_owned().collect()
            }
            Ok(_) => return None,
            Err(_) => vec![("secret".into(), stored.into())],
        };
        let setting = |name: &str, default: &str| {
            let found = settings.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
            found.map_or(default, |(_, value)| value).to_uppercase()
        };
        let seed = totp_rs::Secret::try_from_base32(setting("secret", "").replace([' ', '-', '='], "")).ok()?;
        let algorithm = match setting("algorithm", "SHA1").as_str() {
            "SHA1" => totp_rs::Algorithm::SHA1,
            "SHA256" => totp_rs::Algorithm::SHA256,
            "SHA512" => totp_rs::Algorithm::SHA512,
            _ => return None,
        };
        let digits = setting("digits", "6").parse().ok().filter(|digits| (6..=8).contains(digits))?;
        let period = setting("period", "30").parse().ok().filter(|&seconds| seconds > 0)?;
        let builder = totp_rs::Builder::new().with_algorithm(algorithm).with_digits(digits).with_step_duration(period);
        (seed.as_bytes().len() >= 5).then(|| builder.with_secret(seed).build_noncompliant())
    }
}

impl Card {
    fn checked(self) -> Result<Self> {
        let number = Secret::from(self.number.expose().replace([' ', '-'], ""));
        if !is_digits(number.expose(), 12..=19) {
            fail!(InvalidArguments, "a card number has 12 to 19 digits");
        }
        let code = Secret::from(self.code.expose().trim());
        if !code.expose().is_empty() && !is_digits(code.expose(), 3..=4) {
            fail!(InvalidArguments, "a card's security code has 3 or 4 digits");
        }
        let expiry = match self.expiry.trim() {
            "" => String::new(),
            written => month_and_year(written).ok_or_else(|| error!(InvalidArguments, "write the expiry as MM/YY"))?,
        };
        Ok(Self { number, code, expiry, holder: self.holder.trim().to_owned() })
    }
}

fn month_and_year(written: &str) -> Option<String> {
    let (month, year) = written.split_once('/')?;
    let month = month.trim().parse::<u8>().ok().filter(|month| (1..=12).contains(month))?;
    let year = year.trim().parse::<u16>().ok().filter(|year| matches!(year, 0..=99 | 2000..=2099))?;
    Some(format!("{month:02}/{:02}", year % 100))
}

fn is_digits(text: &str, lengths: std::ops::RangeInclusive<usize>) -> bool {
    lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}
