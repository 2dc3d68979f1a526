//! Finds values that are known to be secret, as they are and in their usual encodings.

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Span;

/// Shorter values occur by chance on every page.
const SHORTEST: usize = 4;
/// Shorter values count only as whole words, and not in base64 or hex.
const SHORTEST_ANYWHERE: usize = 6;

/// What RFC 3986, `encodeURIComponent`, forms and `encodeURI` each escape.
const STRICT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const COMPONENT: &AsciiSet = &STRICT.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')');
const FORM: &AsciiSet = &STRICT.add(b'~').remove(b'*');
const ADDRESS: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'%').add(b'^').add(b'{').add(b'}');

#[derive(Default)]
pub struct Known(Option<AhoCorasick>);

impl Known {
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let values = values.into_iter().map(str::trim).filter(|value| value.chars().count() >= SHORTEST);
        let mut forms: Vec<String> = values.flat_map(encodings).collect();
        forms.sort_unstable();
        forms.dedup();
        Self((!forms.is_empty()).then(|| {
            AhoCorasick::builder()
                .ascii_case_insensitive(true)
                .match_kind(MatchKind::LeftmostLongest)
                .kind(Some(AhoCorasickKind::ContiguousNFA))
                .build(&forms)
                .expect("known values are far fewer than the automaton's limit of 2^31 states")
        }))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn find(&self, text: &str, spans: &mut Vec<Span>) {
        let in_word = |c: char| c.is_ascii_alphanumeric();
        for found in self.0.iter().flat_map(|automaton| automaton.find_iter(text)) {
            let is_whole = !text[..found.start()].ends_with(in_word) && !text[found.end()..].starts_with(in_word);
            if is_whole || found.len() >= SHORTEST_ANYWHERE {
                spans.push(found.range());
            }
        }
    }
}

fn encodings(value: &str) -> Vec<String> {
    let mut forms = vec![value.to_owned()];
    if !value.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        for set in [NON_ALPHANUMERIC, STRICT, COMPONENT, FORM, ADDRESS] {
            let encoded = utf8_percent_encode(value, set).to_string();
            forms.extend([encoded.replace("%20", "+"), encoded.replace('%', "%25"), encoded]);
        }
        let quoted = serde_json::Value::from(value).to_string();
        let json = &quoted[1..quoted.len() - 1];
        forms.extend([json.to_owned(), json.replace('/', "\\/"), escape_units(json, ""), escape_units(json, "<>&")]);
        let html = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let attribute = html.replace('"', "&quot;");
        forms.extend(["&#39;", "&#039;", "&#x27;", "&apos;"].map(|apostrophe| attribute.replace('\'', apostrophe)));
        forms.extend([html, attribute]);
    }
    let digits = value.replace([' ', '-'], "");
    if digits.len() >= 12 && digits.is_ascii() && digits.bytes().filter(u8::is_ascii_digit).count() >= 10 {
        let groups: Vec<&str> = (0..digits.len()).step_by(4).map(|at| &digits[at..digits.len().min(at + 4)]).collect();
        forms.extend(["", " ", "-"].map(|separator| groups.join(separator)));
    }
    if value.len() >= SHORTEST_ANYWHERE {
        forms.push(hex::encode(value));
        for engine in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
            forms.push(engine.encode(value));
            // Inside a longer message it may start at any of three offsets, and shares its end characters.
            for offset in 0..3 {
                let encoded = engine.encode([&[0; 2][..offset], value.as_bytes()].concat());
                forms.push(encoded[(offset * 8).div_ceil(6)..(offset + value.len()) * 8 / 6].to_owned());
            }
        }
    }
    forms
}

/// Writes everything beyond ASCII, and the characters in `also`, as JSON's `\uXXXX`.
fn escape_units(json: &str, also: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit).map(char::from) {
        Ok(c) if c.is_ascii() && !also.contains(c) => c.to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(escape).collect()
}
