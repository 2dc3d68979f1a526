//! Judges a field by everything but its value. This runs in the page, so it must stay small.

use std::sync::LazyLock;

use crate::words::{FIELD_LISTS, Hit, Kind, Lexicon, kinds_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum FieldKind {
    Password = 1,
    NewPassword,
    CardNumber,
    CardCode,
    OneTimeCode,
    BankAccount,
    Key,
    /// An ordinary field that was found to hold a secret, and stays masked however it is edited.
    Sealed,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FieldFacts<'a> {
    /// The `type` attribute in lower case; empty for none, and for a text area or rich editor.
    pub input_type: &'a str,
    pub multiline: bool,
    pub autocomplete: &'a str,
    pub name: &'a str,
    pub id: &'a str,
    pub placeholder: &'a str,
    pub input_mode: &'a str,
    pub max_length: Option<u32>,
    /// The accessible name.
    pub label: &'a str,
    /// The visible text just before the field, nearest last, up to 200 characters and no further back than the
    /// previous field. The boxes of one split field all get the text before the first.
    pub text_before: &'a str,
    /// How many fields stand in a row with no words between them, this one included.
    pub boxes_in_row: usize,
    /// It is or was `type=password`, or its text is drawn as dots.
    pub concealed: bool,
}

static WORDS: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::new(FIELD_LISTS, Kind::FIELD_WORDS));

/// Fewer boxes than this are a date or a phone number.
const SPLIT_CODE_BOXES: usize = 4;

pub fn classify_field(facts: &FieldFacts) -> Option<FieldKind> {
    if let Some(kind) = facts.autocomplete.split_ascii_whitespace().find_map(by_autocomplete) {
        // Sites put `new-password` on any field to keep the browser from filling it.
        if kind != FieldKind::NewPassword || facts.concealed || by_words(facts).is_some() || is_unnamed(facts) {
            return Some(kind);
        }
    }
    if facts.concealed {
        // A code that the person chooses is a password, however it is called.
        let is_chosen = (read(facts.label) | read(facts.placeholder)).contains(Kind::NEW);
        return match by_words(facts) {
            Some(FieldKind::OneTimeCode) if is_chosen => Some(FieldKind::NewPassword),
            kind => kind.or(Some(FieldKind::Password)),
        };
    }
    let takes_any_text = matches!(facts.input_type, "" | "text" | "tel" | "number");
    if !takes_any_text || facts.autocomplete.split_ascii_whitespace().any(is_ordinary_autocomplete) {
        return None;
    }
    by_words(facts).or_else(|| by_shape(facts))
}

fn by_autocomplete(token: &str) -> Option<FieldKind> {
    let kinds = [
        ("current-password", FieldKind::Password),
        ("new-password", FieldKind::NewPassword),
        ("cc-number", FieldKind::CardNumber),
        ("cc-csc", FieldKind::CardCode),
        ("one-time-code", FieldKind::OneTimeCode),
    ];
    kinds.into_iter().find(|(name, _)| token.eq_ignore_ascii_case(name)).map(|(_, kind)| kind)
}

fn is_ordinary_autocomplete(token: &str) -> bool {
    ["cc-", "postal-code", "address-", "street-", "tel", "email", "bday"].iter().any(|start| token.starts_with(start))
}

fn is_unnamed(facts: &FieldFacts) -> bool {
    facts.label.is_empty() && facts.placeholder.is_empty()
}

fn by_words(facts: &FieldFacts) -> Option<FieldKind> {
    let (label, before) = (read(facts.label), read(facts.text_before));
    let coded = read(facts.name) | read(facts.id);
    let mut own = label;
    // What a person reads outranks what the programmer called it.
    if !label.intersects(Kind::SECRET_NAMES | Kind::PUBLIC | Kind::ABOUT) {
        own |= read(facts.placeholder) | coded;
    }
    let needs_context = facts.label.is_empty() || facts.boxes_in_row >= 3;
    if needs_context && !own.intersects(Kind::SECRET_NAMES | Kind::PUBLIC | Kind::ABOUT) {
        own |= read(last_words(facts.text_before));
    }
    // A policy's form asks how long a password must be, or last.
    if facts.input_type == "number" && label.contains(Kind::ABOUT) {
        own -= Kind::PASSWORD;
    }
    if facts.multiline {
        // A text area that mentions a password asks for a story about it.
        own &= Kind::KEY | Kind::RECOVERY_CODES | Kind::SEED_PHRASE;
    }
    let verifies = (own | before).intersects(Kind::VERIFYING | Kind::ONE_TIME_CODE);
    if own.contains(Kind::CODE) && !own.intersects(Kind::PUBLIC | Kind::SECRET_NAMES) && verifies {
        return Some(FieldKind::OneTimeCode);
    }
    // The words of a phrase are numbered fields under one heading.
    if before.contains(Kind::SEED_PHRASE) && facts.label.ends_with(|c: char| c.is_ascii_digit()) {
        return Some(FieldKind::Key);
    }
    // A "security code" is a card's, unless it is too long for one or was sent.
    let too_long = facts.max_length.is_some_and(|length| (5..=8).contains(&length)) || facts.boxes_in_row > 4;
    if own.contains(Kind::CARD_CODE | Kind::ONE_TIME_CODE) && (too_long || (own | before).contains(Kind::VERIFYING)) {
        own -= Kind::CARD_CODE;
    }
    let password = if (own | coded).contains(Kind::NEW) { FieldKind::NewPassword } else { FieldKind::Password };
    // A "secret code" is a PIN, though "secret" alone is a key.
    if own.intersects(Kind::PIN | Kind::PASSWORD) {
        own -= Kind::KEY;
    }
    let kinds = [
        (Kind::CARD_CODE, FieldKind::CardCode),
        (Kind::ONE_TIME_CODE | Kind::RECOVERY_CODES, FieldKind::OneTimeCode),
        (Kind::KEY | Kind::SEED_PHRASE, FieldKind::Key),
        (Kind::PASSWORD | Kind::PIN, password),
        (Kind::CARD_NUMBER, FieldKind::CardNumber),
        (Kind::BANK_ACCOUNT, FieldKind::BankAccount),
    ];
    kinds.into_iter().find(|(words, _)| own.intersects(*words)).map(|(_, kind)| kind)
}

fn by_shape(facts: &FieldFacts) -> Option<FieldKind> {
    if (read(facts.label) | read(facts.text_before)).contains(Kind::PUBLIC) {
        return None;
    }
    if (SPLIT_CODE_BOXES..=8).contains(&facts.boxes_in_row) && facts.max_length == Some(1) {
        let numeric = facts.input_mode == "numeric" || matches!(facts.input_type, "tel" | "number");
        return (numeric || read(facts.text_before).contains(Kind::CODE)).then_some(FieldKind::OneTimeCode);
    }
    let groups = facts.placeholder.split(' ');
    let shows_a_card = groups.clone().count() == 4
        && groups.into_iter().all(|group| group.chars().filter(|c| matches!(c, '0'..='9' | '•')).count() == 4);
    shows_a_card.then_some(FieldKind::CardNumber)
}

/// The end of the text before a field, which serves as its label.
fn last_words(text: &str) -> &str {
    &text[text.char_indices().rev().nth(80).map_or(0, |(at, _)| at)..]
}

/// The kinds of word in a label, without the secrets that it is merely about.
fn read(text: &str) -> Kind {
    let hits = WORDS.find(text);
    let kept: Vec<Hit> = hits
        .iter()
        .map(|hit| {
            let is_subject = hits.iter().any(|other| other.kind.contains(Kind::ABOUT) && other.adjoins(hit, text, 7));
            Hit { kind: if is_subject { hit.kind - Kind::SECRET_NAMES - Kind::CODE } else { hit.kind }, ..*hit }
        })
        .collect();
    kinds_of(&kept)
}

#[cfg(test)]
mod tests {
    use super::FieldKind::*;
    use super::*;

    #[test]
    fn a_label_tells_the_kind() {
        for (label, kind) in [
            ("Nouveau mot de passe", Some(NewPassword)),
            ("WLAN-Passwort", Some(Password)),
            ("Номер карты", Some(CardNumber)),
            ("Security code", Some(CardCode)),
            ("인증번호", Some(OneTimeCode)),
            ("口座番号", Some(BankAccount)),
            ("Chave de API", Some(Key)),
            ("Token name", None),
            ("Nombre de la clave API", None),
            ("Password hint", None),
            ("Código postal", None),
            ("Passenger", None),
        ] {
            assert_eq!(classify_field(&FieldFacts { label, ..Default::default() }), kind, "{label}");
        }
    }

    #[test]
    fn a_bare_code_is_secret_only_when_it_verifies() {
        let code = |text_before| classify_field(&FieldFacts { label: "Code", text_before, ..Default::default() });
        assert_eq!(code("We sent a text message to your phone."), Some(OneTimeCode));
        assert_eq!(code("Add a department"), None);
    }

    #[test]
    fn autofill_tricks_do_not_make_a_password() {
        let city = FieldFacts { label: "City", autocomplete: "new-password", ..Default::default() };
        assert_eq!(classify_field(&city), None);
        assert_eq!(classify_field(&FieldFacts { concealed: true, ..city }), Some(NewPassword));
    }
}
