//! Keeps a page from passing its words off as a `‹remark›` of the host's.

use serde_json::Value;
use tabwarden_shared::page::MASK;

/// Leaves alone only what the engine laid out, where `‹›` is the host's.
pub fn unvoice(action: &str, data: &mut Value) {
    let Some(fields) = data.as_object_mut().filter(|_| action != "cdp") else { return unvoice_all(data) };
    for (key, value) in fields {
        match (action, key.as_str(), value) {
            (_, "changes", _) | ("snapshot" | "read", "text" | "tree", _) | ("find", "matches", _) => {}
            ("batch", "results", Value::Array(steps)) => {
                for step in steps {
                    let action = step["action"].as_str().unwrap_or_default().to_owned();
                    unvoice(&action, &mut step["data"]);
                }
            }
            (.., value) => unvoice_all(value),
        }
    }
}

/// The engine lets no page open a `‹remark›` of the host's. This does the same for text that it never saw.
pub fn unvoiced(text: &str) -> String {
    let unvoice = |part: &str| part.split("‹ ").map(|piece| piece.replace('‹', "<")).collect::<Vec<_>>().join("‹ ");
    // Spaces at the end may be trimmed later, so they excuse no `‹`.
    let (words, spaces) = text.split_at(text.trim_end().len());
    words.split(MASK).map(unvoice).collect::<Vec<_>>().join(MASK) + spaces
}

/// [`unvoiced`], for every string and key.
fn unvoice_all(value: &mut Value) {
    match value {
        Value::String(text) if text.contains('‹') => *text = unvoiced(text),
        Value::Array(items) => items.iter_mut().for_each(unvoice_all),
        Value::Object(fields) => {
            fields.values_mut().for_each(unvoice_all);
            if fields.keys().any(|key| key.contains('‹')) {
                *fields = std::mem::take(fields).into_iter().map(|(key, field)| (unvoiced(&key), field)).collect();
            }
        }
        _ => {}
    }
}
