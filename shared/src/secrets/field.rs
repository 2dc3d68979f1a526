//! Judges a field by everything but its value. This runs in the page, so it must stay small.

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

pub fn classify_field(facts: &FieldFacts) -> Option<FieldKind> {
    facts.concealed.then_some(FieldKind::Password)
}
