//! Finds secrets that announce themselves: providers' keys, signed tokens, key blocks, credentials in addresses.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::value::{is_key_byte, is_placeholder, is_random, key_end};
use super::{Span, before, run_end};

#[derive(Clone, Copy)]
enum Format {
    /// A provider's prefix, and at least this many characters after it.
    Prefixed(usize),
    /// Stays readable; the random value after it does not.
    Leads,
    /// The name of a query parameter.
    Parameter,
    /// An address whose path, from here on, gives access.
    SecretPath,
    Jwt,
    TelegramBot,
    KeyBlock,
    Authority,
}

#[rustfmt::skip]
const FORMATS: &[(Format, &[&str])] = &[
    (Format::Prefixed(10), &[
        "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-",
        "xoxc-", "xoxe.", "xapp-", "glpat-", "glptt-", "gldt-", "glrt-", "github_pat_", "sk-ant-", "sk-proj-", "GOCSPX-",
    ]),
    (Format::Prefixed(16), &[
        "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "AKIA", "ASIA", "sk-", "sk_", "npm_", "pypi-", "hf_", "gsk_", "xai-",
        "pplx-", "r8_", "nvapi-", "dop_v1_", "doo_v1_", "dor_v1_", "shpat_", "shpss_", "shpca_", "shppa_", "sq0atp-",
        "sq0csp-", "lin_api_", "ntn_", "dckr_pat_", "glsa_", "glc_", "sntrys_", "sntryu_", "sbp_", "sb_secret_", "PMAK-",
        "NRAK-", "xkeysib-", "tskey-", "pscale_tkn_", "pscale_pw_", "dp.pt.", "dp.st.", "hvs.", "hvb.", "figd_",
        "rubygems_", "ATATT", "ATBB", "ya29.", "AGE-SECRET-KEY-", "APP_USR-", "nfp_", "fo1_", "pul-", "lsv2_", "LTAI",
    ]),
    (Format::Prefixed(28), &[
        "AIza", "SG.", "secret_", "key-", "re_", "dapi", "EAAA", "EAAB", "EAAC", "EAAG", "1//0", "sl.", "sk.", "AKID",
        "AQVN", "y0_", "xprv", "zprv", "pat-", "ops_", "SK",
    ]),
    (Format::Leads, &["Bearer ", "bearer ", "Basic ", "Private-MAC: "]),
    (Format::Parameter, &[
        "code=", "key=", "sig=", "signature=", "Signature=", "auth=", "session=", "sid=", "ticket=", "jwt=", "hmac=",
        "Credential=", "oobCode=", "SAMLResponse=", "otp=", "magic=",
    ]),
    (Format::SecretPath, &[
        "hooks.slack.com/services/", "/api/webhooks/", "/webhookb2/", "/reset/", "/reset-password/", "/reset_password/",
        "/password-reset/", "/password_reset/", "/magic/", "/magic-link/", "/verify-email/", "/token/", "/login/",
    ]),
    (Format::Jwt, &["eyJ"]),
    (Format::TelegramBot, &[":AA"]),
    (Format::KeyBlock, &["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----", "PRIVATE KEY ----", "Private-Lines: "]),
    (Format::Authority, &["://"]),
];

static MARKS: LazyLock<(AhoCorasick, Vec<Format>)> = LazyLock::new(|| {
    let (marks, formats): (Vec<&str>, Vec<Format>) =
        FORMATS.iter().flat_map(|(format, marks)| marks.iter().map(|mark| (*mark, *format))).unzip();
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::DFA));
    (builder.build(marks).expect("a short fixed list"), formats)
});

/// No key is longer, and reading no further keeps hostile text from costing more than its length.
const LONGEST_LOOK: usize = 512;

pub fn find(text: &str, spans: &mut Vec<Span>) {
    let (marks, formats) = &*MARKS;
    let mut done_to = 0;
    for mark in marks.find_iter(text) {
        if mark.start() < done_to {
            continue;
        }
        let near = &text[..text.ceil_char_boundary(mark.end() + LONGEST_LOOK)];
        let span = match formats[mark.pattern()] {
            Format::KeyBlock => key_block(text, mark.range()),
            Format::Authority => password_in_address(near, mark.end()),
            format => token(near, mark.range(), format)
                .map(|span| if span.end + 2 >= near.len() { span.start..key_end(text, span.end) } else { span }),
        };
        if let Some(span) = span {
            done_to = span.end;
            spans.push(span);
        }
    }
}

fn token(text: &str, mark: Span, format: Format) -> Option<Span> {
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let lead = &text[..mark.start];
    let random = |end: usize, shortest: usize| {
        let value = &text[mark.end..end];
        value.len() >= shortest && is_random(value) && !is_placeholder(value)
    };
    match format {
        Format::Prefixed(shortest) => {
            let is_glued =
                mark.len() < 5 && !text[mark.clone()].starts_with("gh") && lead.bytes().last().is_some_and(in_word);
            let dotted = text[mark.clone()].ends_with('.');
            let end = run_end(text, mark.end, |byte| in_word(byte) || dotted && byte == b'.');
            let tail = text[mark.end..end].trim_end_matches('.');
            // A short prefix also starts slugs and part numbers, which have no long unbroken run.
            let is_dense = mark.len() > 4 || tail.split(['-', '_']).any(|part| part.len() >= 16);
            (!is_glued && is_dense && random(end, shortest)).then_some(mark.start..mark.end + tail.len())
        }
        Format::Leads => Some(mark.end..key_end(text, mark.end)).filter(|span| random(span.end, 12)),
        Format::Parameter => {
            let is_whole_name =
                lead.ends_with(['?', '&', '#', ';']) || lead.ends_with("Amz-") || lead.ends_with("Goog-");
            Some(mark.end..key_end(text, mark.end)).filter(|span| is_whole_name && random(span.end, 14))
        }
        Format::SecretPath => {
            let end = run_end(text, mark.end, |byte| in_word(byte) || matches!(byte, b'/' | b'@'));
            text[mark.end..end].split('/').any(|part| part.len() >= 16 && is_random(part)).then_some(mark.end..end)
        }
        Format::Jwt => {
            let end = run_end(text, mark.end, |byte| in_word(byte) || byte == b'.');
            let whole = text[mark.start..end].trim_end_matches('.');
            let parts = whole.split('.').count();
            (whole.len() >= 30 && (parts >= 3 || parts == 2 && (whole.contains(".eyJ") || whole.len() > 400)))
                .then_some(mark.start..mark.start + whole.len())
        }
        Format::TelegramBot => {
            let id = before(text, mark.start, 12).bytes().rev().take_while(u8::is_ascii_digit).count();
            Some(mark.start - id..run_end(text, mark.end, in_word)).filter(|span| id >= 8 && random(span.end, 30))
        }
        Format::KeyBlock | Format::Authority => None,
    }
}

/// The body of a PEM or PuTTY private key: every line that is base64 or a header, up to the end line.
fn key_block(text: &str, mark: Span) -> Option<Span> {
    if before(text, mark.start, 20).contains("END ") {
        return None;
    }
    let in_body = |byte: u8| is_key_byte(byte) && byte != b'-' || byte == b'\\';
    let (mut body, mut at, mut strays) = (None::<Span>, mark.end, 0);
    while strays < 16 {
        let start = run_end(text, at, |byte| byte.is_ascii_whitespace() || matches!(byte, b'"' | b',' | 0x1e));
        if start == text.len() || text[start..].starts_with("----") {
            return body.map(|body| body.start..at);
        }
        at = run_end(text, start, in_body);
        if at - start >= 16 && !is_placeholder(&text[start..at]) {
            body = Some(body.map_or(start, |body| body.start)..at);
            strays = 0;
        } else {
            // A header, a line number, or the short last line.
            at = text.ceil_char_boundary(at.max(start + 1));
            strays += 1;
        }
    }
    body
}

/// The password of `scheme://user:password@host`, or a token that stands in for the user.
fn password_in_address(text: &str, from: usize) -> Option<Span> {
    let end = run_end(text, from, |byte| byte.is_ascii_graphic() && !matches!(byte, b'/' | b'"' | b'<' | b'>' | b'\\'));
    let (user_info, _) = text[from..end].rsplit_once('@')?;
    let (start, is_secret) = match user_info.split_once(':') {
        Some((user, password)) => (from + user.len() + 1, !is_placeholder(password) && !user.contains(['?', '#'])),
        None => (from, user_info.len() >= 20 && is_random(user_info) && !user_info.contains('?')),
    };
    is_secret.then_some(start..from + user_info.len())
}
