//! Finds what must not reach an agent: sensitive fields, and secrets in text.

mod field;
#[cfg(feature = "host")]
mod text;

pub use field::{FieldFacts, FieldKind, classify_field};
#[cfg(feature = "host")]
pub use text::{Finder, Memory, Places, questions, seen_text};
