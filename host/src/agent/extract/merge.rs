//! Makes one result of the answers for each chunk. Equal rows stay, since a page may well have them.

use serde_json::{Map, Value, json};
use tabwarden_shared::page::text::shortened;
use tabwarden_shared::{Result, fail};

/// Without a schema, an answer in plain words counts as one item.
pub fn parse(text: &str, schema: Option<&Map<String, Value>>) -> Result<Value> {
    let text = text.trim();
    let in_code_block = || {
        let (_, code) = text.split_once("```")?;
        serde_json::from_str(code.rsplit_once("```")?.0.trim_start_matches("json")).ok()
    };
    let answer: Option<Value> = serde_json::from_str(text).ok().or_else(in_code_block);
    let wanted = schema.and_then(|schema| schema.get("type")?.as_str());
    match (answer, wanted) {
        (Some(answer), Some("array")) if !answer.is_array() && !is_empty(&answer) => {}
        (Some(answer), Some("object")) if !answer.is_object() && !is_empty(&answer) => {}
        (Some(answer), _) => return Ok(answer),
        (None, _) if schema.is_none() && !text.is_empty() && !text.starts_with(['[', '{', '`']) => {
            return Ok(json!([text]));
        }
        (None, _) => {}
    }
    fail!(ModelError, "the model's answer is not the JSON that was asked for: {:?}", shortened(text, 200))
}

/// Lists are joined and objects merged. Where a schema leaves room for one value only, the first stays and the
/// others are returned as conflicts.
pub fn merge(answers: Vec<Value>, has_schema: bool) -> (Value, Vec<Value>) {
    let (mut merged, mut conflicts) = (Value::Null, Vec::new());
    answers.iter().for_each(|answer| add(&mut merged, answer, "", &mut conflicts));
    if has_schema || conflicts.is_empty() {
        return (merged, conflicts);
    }
    let items = |answer| match answer {
        Value::Array(items) => items,
        item => vec![item],
    };
    (answers.into_iter().filter(|answer| !is_empty(answer)).flat_map(items).collect(), Vec::new())
}

fn add(merged: &mut Value, answer: &Value, path: &str, conflicts: &mut Vec<Value>) {
    match (merged, answer) {
        (Value::Array(items), Value::Array(more)) => items.extend(more.iter().cloned()),
        (Value::Object(fields), Value::Object(more)) => {
            for (key, value) in more {
                add(fields.entry(key).or_insert(Value::Null), value, &format!("{path}/{key}"), conflicts);
            }
        }
        (merged, answer) if merged.is_null() || is_empty(merged) && !is_empty(answer) => *merged = answer.clone(),
        (merged, answer) if is_empty(answer) || *merged == *answer => {}
        (_, answer) => conflicts.push(json!({"path": path, "value": answer})),
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null()
        || *value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Map::is_empty)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_value_is_lost_in_a_merge() {
        let answers =
            vec![json!({"rows": [1, 1], "sum": null}), json!([]), json!({"rows": [1], "sum": 3}), json!({"sum": 4})];
        let conflicts = vec![json!({"path": "/sum", "value": 4})];
        assert_eq!(merge(answers, true), (json!({"rows": [1, 1, 1], "sum": 3}), conflicts));
        let answers = vec![json!({"name": "a"}), json!(null), json!([{"name": "b"}])];
        assert_eq!(merge(answers, false), (json!([{"name": "a"}, {"name": "b"}]), vec![]));
    }

    #[test]
    fn an_answer_is_json_of_the_right_kind_or_a_failure() {
        let schema = json!({"type": "array"});
        assert_eq!(parse("Here:\n```json\n[1]\n```", schema.as_object()), Ok(json!([1])));
        assert_eq!(parse("It costs 5.", None), Ok(json!(["It costs 5."])));
        for (text, schema) in
            [("It costs 5.", schema.as_object()), ("{\"a\": 1}", schema.as_object()), ("[1,", None), ("", None)]
        {
            assert!(parse(text, schema).is_err(), "{text}");
        }
    }
}
