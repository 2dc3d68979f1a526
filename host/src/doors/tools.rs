//! The catalog as a model sees it, over MCP and in the agent loop: a short list of tools, and their answers.

mod answer;
mod fence;

use serde_json::{Map, Value, json};
use tabwarden_shared::catalog::{Common, Effect, Family, SPECS, Spec, schema_of};
use tabwarden_shared::{Result, error};

pub use answer::{Answer, Image};
pub use fence::fenced;

/// The one tool that is no action. [`schema`] answers it.
pub const SCHEMA: &str = "schema";

/// The actions that get a tool of their own, each with the arguments that its tool shows. A model pays for this list
/// on every turn, so the other actions are left to `batch`, and the other arguments to `schema`.
const LISTED: &[(&str, &[&str])] = &[
    ("navigate", &["url", "newTab"]),
    ("snapshot", &["interactive", "viewport", "selector", "urls", "max_chars", "chunk"]),
    ("find", &["query"]),
    ("read", &["selector", "urls", "chunk"]),
    ("screenshot", &["selector", "full_page", "marks", "path"]),
    ("click", &["selector", "x", "y", "count", "button", "intent"]),
    ("fill", &["selector", "value", "credential_ref"]),
    ("type", &["text", "selector"]),
    ("press", &["key", "selector", "intent"]),
    ("select", &["selector", "value"]),
    ("check", &["selector", "checked"]),
    ("scroll", &["selector", "dy", "to"]),
    ("dialog", &["accept", "text"]),
    ("wait", &["text", "text_gone", "selector", "url", "timeout_ms"]),
    ("batch", &["steps", "intent"]),
    ("list_tabs", &[]),
    ("find_tab", &["url", "tabId", "active"]),
    ("close_tab", &["tabId"]),
    ("handoff", &["reason"]),
    ("list_credentials", &[]),
    ("evaluate", &["code"]),
    ("cdp", &["method", "params"]),
];

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: &'static str,
    pub description: String,
    /// A JSON Schema with no unions or references, which some model APIs refuse.
    pub input: Map<String, Value>,
    pub effect: Effect,
}

/// `with_scripts` is whether `scripts.allow` is set.
pub fn list(with_scripts: bool) -> Vec<Tool> {
    let tool = |(name, shown): &(&'static str, &[&str])| {
        let spec = Spec::named(name).filter(|spec| with_scripts || spec.family != Family::Grant)?;
        let (mut description, input) = describe(spec, |argument| shown.contains(&argument));
        if spec.name == "batch" {
            description += &format!(" A step is any other tool, or: {}.", unlisted().join(" "));
        }
        Some(Tool { name, description, input, effect: spec.effect })
    };
    let input = json!({"type": "object", "properties": {"action": {"type": "string"}}, "required": ["action"]});
    let schema = Tool {
        name: SCHEMA,
        description: "Show all the arguments of an action.".to_owned(),
        input: input.as_object().cloned().unwrap_or_default(),
        effect: Effect::Reads,
    };
    LISTED.iter().filter_map(tool).chain([schema]).collect()
}

/// The answer of the `schema` tool.
pub fn schema(args: &Map<String, Value>) -> Result<String> {
    let name = args.get("action").and_then(Value::as_str);
    let name = name.ok_or_else(|| error!(InvalidArguments, "schema: action is required"))?;
    let spec = Spec::named(name).ok_or_else(|| {
        let names: Vec<_> = SPECS.iter().map(|spec| spec.name).collect();
        error!(UnknownAction, "there is no action {name:?}").suggest(format!("The actions are {}.", names.join(", ")))
    })?;
    let (description, input) = describe(spec, |_| true);
    Ok(format!("{description}\n{}\nExample: {}", Value::Object(input), spec.example))
}

/// One line on an action, with all of its own arguments.
pub fn synopsis(spec: &Spec) -> String {
    let (description, input) = describe(spec, |argument| !Common::KEYS.contains(&argument));
    let arguments: Vec<_> = input["properties"].as_object().into_iter().flatten().map(|(name, _)| &**name).collect();
    format!("`{}({})`: {description}", spec.name, arguments.join(", "))
}

/// Each action that has no tool, with the arguments that it is mostly given: `drag(selector,to)`.
fn unlisted() -> Vec<String> {
    let rest = SPECS.iter().filter(|spec| LISTED.iter().all(|(name, _)| *name != spec.name));
    let signature = |spec: &Spec| match spec.positional {
        [] => spec.name.to_owned(),
        arguments => format!("{}({})", spec.name, arguments.join(",")),
    };
    rest.map(signature).collect()
}

/// An action's help, and the schema of those of its arguments that are shown.
pub fn describe(spec: &Spec, is_shown: impl Fn(&str) -> bool) -> (String, Map<String, Value>) {
    let (mut own, mut common) = (spec.schema(), schema_of::<Common>());
    let description = own.shift_remove("description").and_then(|help| help.as_str().map(str::to_owned));
    let all = [&mut own, &mut common].map(|schema| schema.shift_remove("properties").unwrap_or_default());
    let all = all.iter().filter_map(Value::as_object).flatten();
    let shown = all.filter(|(name, _)| is_shown(name)).map(|(name, schema)| (name.clone(), schema.clone()));
    own.insert("properties".to_owned(), shown.collect());
    (description.unwrap_or_default(), plain(&own))
}

/// Keeps what tells a model how to call, and drops the `null` that stands for an argument left out.
pub fn plain(schema: &Map<String, Value>) -> Map<String, Value> {
    let inner = |schema: &Value| schema.as_object().map(plain).unwrap_or_default();
    let keep = |(key, value): (&String, &Value)| {
        let value = match (key.as_str(), value) {
            ("type", Value::Array(kinds)) => kinds.iter().find(|kind| *kind != "null")?.clone(),
            ("enum", Value::Array(choices)) => choices.iter().filter(|choice| !choice.is_null()).cloned().collect(),
            ("properties", Value::Object(fields)) => {
                fields.iter().map(|(name, schema)| (name.clone(), inner(schema))).collect()
            }
            ("items", schema) => inner(schema).into(),
            ("description", Value::String(help)) => help.trim_end_matches('.').into(),
            ("type" | "required", _) => value.clone(),
            _ => return None,
        };
        Some((key.clone(), value))
    };
    schema.iter().filter_map(keep).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_shows_real_arguments_and_all_that_are_required() {
        let tools = list(true);
        assert_eq!(tools.len(), LISTED.len() + 1);
        for (tool, (_, shown)) in tools.iter().zip(LISTED) {
            let arguments = tool.input["properties"].as_object().unwrap();
            assert_eq!(arguments.len(), shown.len(), "{}", tool.name);
            assert!(arguments.values().all(|schema| schema["type"].is_string()), "{}", tool.name);
            let mut required = tool.input.get("required").and_then(Value::as_array).into_iter().flatten();
            assert!(required.all(|name| arguments.contains_key(name.as_str().unwrap())), "{}", tool.name);
        }
    }

    #[test]
    fn the_default_list_names_every_action_but_the_scripts() {
        let tools = list(false);
        let batch = &tools.iter().find(|tool| tool.name == "batch").unwrap().description;
        for spec in SPECS {
            let is_named = tools.iter().any(|tool| tool.name == spec.name)
                || batch.split([' ', '(', '.']).any(|word| word == spec.name);
            assert_eq!(is_named, spec.family != Family::Grant, "{}", spec.name);
        }
    }
}
