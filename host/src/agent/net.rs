//! Connections to the addresses that the operator set, and the keys that go with them.

use secrecy::SecretString;
use tabwarden_shared::page::MASK;
use url::{Host, Url};

/// It follows no redirect, which would carry a key or a page to another address.
pub fn client_for(url: &Url) -> reqwest::ClientBuilder {
    // It fails only if it is installed already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far quicker")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let is_local = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        _ => url.domain() == Some("localhost"),
    };
    let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    match (is_local, url.scheme()) {
        // Reading the system's certificates takes longer than a local request.
        (true, "http") => client.no_proxy().tls_certs_only([]),
        (true, _) => client.no_proxy(),
        _ => client,
    }
}

/// `setting` is the one that names the variable.
pub fn key(setting: &str, variable: &str) -> Result<SecretString, String> {
    let value = std::env::var(variable).unwrap_or_default();
    match value.trim() {
        "" => Err(format!("the host's environment has no {variable}, which {setting} names")),
        key => Ok(key.into()),
    }
}

/// Servers quote the key that they refuse.
pub fn without<'a>(secrets: impl IntoIterator<Item = &'a str>, text: &str) -> String {
    secrets.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
}

/// The innermost cause, which unlike the outer ones quotes no address.
pub fn cause(fault: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(fault), |fault| fault.source()).last().unwrap_or(fault).to_string()
}
