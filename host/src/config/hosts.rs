//! Lists of sites, as settings name them.

use serde::de::Visitor;
use serde::{Deserialize, Deserializer};
use url::{Host, Url};

/// Host names, each of which covers its subdomains and may carry a port.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Hosts(Vec<Pattern>);

impl Hosts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn covers(&self, url: &Url) -> bool {
        let Some(host) = url.host() else { return false };
        let host = canonical(host.to_owned());
        self.0.iter().any(|pattern| pattern.covers(&host, url.port_or_known_default()))
    }
}

#[derive(Clone, Debug)]
struct Pattern {
    host: Host,
    port: Option<u16>,
}

impl Pattern {
    fn parse(text: &str) -> Option<Self> {
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') => (host, Some(port.parse().ok()?)),
            _ => (text, None),
        };
        let host = canonical(Host::parse(host).ok()?);
        let is_label = |label: &str| {
            !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        match &host {
            Host::Domain(name) if !name.split('.').all(is_label) => None,
            _ => Some(Self { host, port }),
        }
    }

    fn covers(&self, host: &Host, port: Option<u16>) -> bool {
        let named = match (&self.host, host) {
            (Host::Domain(parent), Host::Domain(name)) => {
                name.strip_suffix(parent).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
            }
            (own, other) => own == other,
        };
        named && (self.port.is_none() || self.port == port)
    }
}

/// One spelling for the spellings that reach the same server.
fn canonical(host: Host) -> Host {
    match host {
        Host::Domain(name) => Host::Domain(name.trim_end_matches('.').to_owned()),
        Host::Ipv6(address) => address.to_ipv4_mapped().map_or(host, Host::Ipv4),
        Host::Ipv4(_) => host,
    }
}

// With a visitor, an error points at the one pattern rather than at its list.
impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;
        impl Visitor<'_> for Text {
            type Value = Pattern;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("a host name in quotes")
            }

            fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Pattern, E> {
                Pattern::parse(text).ok_or_else(|| {
                    E::custom(format!(
                        "{text:?} is not a host name. Write it as \"example.com\" (which covers its subdomains), \
                         \"localhost:8080\" or \"[::1]\", with no scheme, path or *"
                    ))
                })
            }
        }
        deserializer.deserialize_str(Text)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn covers(pattern: &str, url: &str) -> bool {
        Hosts(vec![Pattern::parse(pattern).unwrap()]).covers(&url.parse().unwrap())
    }

    #[test]
    fn a_name_covers_every_spelling_of_its_site_and_no_other() {
        for (pattern, url, expected) in [
            ("Bank.test", "https://WWW.bank.test./x", true),
            ("bank.test.", "http://bank.test:81", true),
            ("bank.test", "https://mybank.test", false),
            ("bank.test", "https://bank.test.evil.test", false),
            ("bank.test", "https://bank.test@evil.test", false),
            ("bank.test:443", "https://bank.test", true),
            ("bank.test:80", "https://bank.test", false),
            ("bücher.test", "https://xn--bcher-kva.test", true),
            ("127.0.0.1", "http://0x7f.1:9", true),
            ("127.0.0.1", "http://[::ffff:127.0.0.1]", true),
            ("[::1]", "http://[0:0:0:0:0:0:0:1]:9", true),
            ("[::1]:8", "http://[::1]:9", false),
            ("bank.test", "about:blank", false),
        ] {
            assert_eq!(covers(pattern, url), expected, "{pattern} and {url}");
        }
    }

    #[test]
    fn a_pattern_that_could_never_match_is_refused() {
        for text in ["", ".", "*", "*.a.test", ".a.test", "a.test/x", "http://a.test", "a.test:99999", "a,b", "::1"] {
            assert!(Pattern::parse(text).is_none(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn only_whole_labels_match(name in "[a-z]{1,8}\\.test", before in "[a-z]{1,8}") {
            assert!(covers(&name, &format!("https://{before}.{name}")));
            assert!(!covers(&name, &format!("https://{before}{name}")));
        }
    }
}
