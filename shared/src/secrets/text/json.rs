//! Masks a JSON document by the names of its keys.

use std::borrow::Cow;

use serde_json::Value;

use super::Finder;
use super::labelled::kinds_named;
use super::value::{Link, secret_at};
use crate::page::MASK;
use crate::words::Kind;

/// `is_secret` says that the key above names a secret.
pub fn mask(finder: &Finder, value: &mut Value, is_secret: bool) {
    match value {
        Value::String(text) if is_secret && !text.is_empty() => *text = MASK.to_owned(),
        Value::String(text) => {
            if let Cow::Owned(masked) = finder.mask(text) {
                *text = masked;
            }
        }
        Value::Number(number) if is_secret || matches!(finder.mask(&number.to_string()), Cow::Owned(_)) => {
            *value = MASK.into();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mask(finder, item, is_secret)),
        Value::Object(members) => {
            // As in `{"name": "password", "value": "..."}`.
            let pair_name = ["name", "key"].into_iter().find_map(|key| members.get(key)?.as_str());
            let holds_secret =
                is_secret || pair_name.is_some_and(|name| kinds_named(name).intersects(Kind::SECRET_NAMES));
            for (key, mut member) in std::mem::take(members) {
                let kinds = kinds_named(&key);
                let is_random =
                    || member.as_str().is_some_and(|text| secret_at(text, 0, kinds, Link::Assigned).is_some());
                let is_secret = kinds.intersects(Kind::SECRET_NAMES)
                    || kinds.contains(Kind::CREDENTIAL) && is_random()
                    || holds_secret && matches!(&*key, "value" | "code" | "codes" | "data");
                mask(finder, &mut member, is_secret);
                members.insert(finder.mask(&key).into_owned(), member);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
