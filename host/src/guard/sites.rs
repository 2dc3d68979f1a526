//! Which addresses and frames a session may use.

use tabwarden_shared::operator::Choice;
use tabwarden_shared::{Category, Result, error, fail};
use url::{Host, Url};

use super::Turn;
use super::approval::{self, Hold};
use crate::app::App;
use crate::browser::{Browser, Frame};

/// An address as an agent gives it. A bare host name means https, or http on this machine.
pub fn parse(address: &str) -> Result<Url> {
    let address = address.trim();
    let after_colon = address.split_once(':').map(|(_, rest)| rest);
    let host = address.split(['/', ':', '?', '#']).next().unwrap_or_default();
    let has_scheme = !address.contains(' ')
        && after_colon.is_some_and(|rest| !rest.starts_with(|digit: char| digit.is_ascii_digit()))
        && !host.contains('.');
    let parsed = match Url::parse(&format!("http://{address}")) {
        Ok(url) if !has_scheme && is_loopback(&url) => Ok(url),
        Ok(_) if !has_scheme && host.contains('.') => Url::parse(&format!("https://{address}")),
        _ => Url::parse(address),
    };
    parsed.map_err(|fault| {
        error!(InvalidArguments, "{address:?} is not an address: {fault}")
            .suggest("Give one such as https://example.com.")
    })
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback() || address.is_unspecified(),
        None => false,
    }
}

pub fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// What cookies are shared across.
pub(super) fn site_of(host: &str) -> String {
    let host = host.trim_matches('.');
    let is_name = matches!(Host::parse(host), Ok(Host::Domain(_)));
    psl::domain_str(host).filter(|_| is_name).unwrap_or(host).to_owned()
}

/// The rules that no approval overrides.
pub fn check(app: &App, url: &Url) -> Result<()> {
    if !matches!(url.scheme(), "http" | "https") {
        fail!(ForbiddenScheme, "only http and https pages can be used, not {}:", url.scheme());
    }
    let sites = &app.config.sites;
    let rule = match () {
        () if is_loopback(url) && url.port_or_known_default() == Some(app.paths.http_port()) => {
            "it is tabwarden's own port"
        }
        () if sites.deny.covers(url) => "it is in sites.deny",
        () if !sites.allow.is_empty() && !sites.allow.covers(url) => "it is not in sites.allow",
        () => return Ok(()),
    };
    fail!(OriginNotAllowed, "{} may not be used: {rule}", origin(url))
}

/// Notes where the operator may be signed in, before the session loads anything that would set cookies of its own.
pub async fn note_cookies(turn: &Turn<'_>, browser: &Browser) -> Result<()> {
    if !browser.launched {
        let sites = browser.cookie_hosts().await?.iter().map(|host| site_of(host)).collect();
        turn.session.state().cookie_sites = sites;
    }
    Ok(())
}

/// The hold for a site where the operator may be signed in, unless they have allowed it.
fn signed_in(turn: &Turn, url: &Url) -> Option<Hold> {
    let site = site_of(url.host_str().unwrap_or_default());
    let mut state = turn.session.state();
    if !state.cookie_sites.contains(&site) {
        state.fresh_sites.insert(site);
        return None;
    }
    let is_fresh = state.fresh_sites.contains(&site);
    drop(state);
    let choices = vec![Choice::Session, Choice::Always, Choice::Never];
    let hold = Hold { choices, ..Hold::new(Category::SignedInSite, &site, format!("Use {site} as you")) };
    (!is_fresh && !turn.app.grants.allows(turn, &hold)).then_some(hold)
}

/// Whether the site can be used without asking.
pub fn is_open(turn: &Turn, url: &Url) -> bool {
    check(turn.app, url).is_ok() && signed_in(turn, url).is_none()
}

pub fn is_address_open(turn: &Turn, address: &str) -> bool {
    is_blank(address) || Url::parse(address).is_ok_and(|url| is_open(turn, &url))
}

/// Checks the rules, and asks the operator about a site where they may be signed in.
pub async fn admit(turn: &Turn<'_>, url: &Url) -> Result<()> {
    check(turn.app, url)?;
    turn.notes.lock().site = origin(url);
    match signed_in(turn, url) {
        Some(hold) => approval::ask(turn, &hold, None).await.map(drop),
        None => Ok(()),
    }
}

/// A blank page has the origin of its opener, which [`admit_frame`] checks.
fn is_blank(address: &str) -> bool {
    address.is_empty() || address.starts_with("about:blank") || address.starts_with("blob:http")
}

pub async fn admit_address(turn: &Turn<'_>, address: &str) -> Result<()> {
    if is_blank(address) { Ok(()) } else { admit(turn, &parse(address)?).await }
}

/// The frame, and each one around it.
pub async fn admit_frame(turn: &Turn<'_>, frame: &Frame) -> Result<()> {
    for outer in frame.chain().collect::<Vec<_>>().into_iter().rev() {
        admit(turn, outer.site.as_ref().ok_or_else(|| error!(ForbiddenScheme, "the frame belongs to no site"))?)
            .await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_host_gets_a_scheme_and_other_schemes_keep_theirs() {
        let parsed = |address| parse(address).map(String::from).unwrap_or_default();
        assert_eq!(parsed("example.com/a?b=http://c"), "https://example.com/a?b=http://c");
        assert_eq!(parsed("localhost:3000/a"), "http://localhost:3000/a");
        assert_eq!(parsed(" HTTP://Example.com "), "http://example.com/");
        assert_eq!(parsed("javascript:alert(1)"), "javascript:alert(1)");
        assert_eq!(parsed("not an address"), "");
    }

    #[test]
    fn cookies_count_for_the_whole_site() {
        assert_eq!(site_of(".login.bank.co.uk"), "bank.co.uk");
        assert_eq!(site_of("127.0.0.1"), "127.0.0.1");
    }
}
