//! An action's arguments as the CLI and the reference see them, read from its JSON Schema.

use serde_json::{Map, Number, Value};
use tabwarden_shared::catalog::{Common, schema_of};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Number,
    Switch,
    /// Several texts.
    List,
    Json,
}

pub struct Argument {
    pub name: String,
    pub kind: Kind,
    pub help: String,
    /// Empty if any value will do.
    pub choices: Vec<String>,
    pub required: bool,
}

impl Argument {
    pub fn all_of(schema: &Map<String, Value>) -> Vec<Self> {
        let required = schema.get("required").and_then(Value::as_array);
        let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        let read = |(name, property): (&String, &Value)| Self {
            name: name.clone(),
            kind: kind(property),
            help: property["description"].as_str().unwrap_or_default().to_owned(),
            choices: texts(&property["enum"]).map(str::to_owned).collect(),
            required: required.is_some_and(|names| names.iter().any(|other| other == name)),
        };
        properties.map(read).collect()
    }

    /// Those that any action may carry.
    pub fn common() -> Vec<Self> {
        Self::all_of(&schema_of::<Common>())
    }

    /// `max_chars` is `max-chars`, and `newTab` is `new-tab`.
    pub fn flag(&self) -> String {
        self.name.chars().fold(String::new(), |mut flag, letter| {
            if letter == '_' || letter.is_uppercase() {
                flag.push('-');
            }
            flag.extend(letter.to_lowercase().filter(|letter| *letter != '_'));
            flag
        })
    }

    /// The value that `words` stand for: one word, or any number for a list.
    pub fn value(&self, words: &[String]) -> Result<Value, String> {
        let word = words.first().map_or("", String::as_str);
        let expected = |what| format!("{} takes {what}, not {word:.60}", self.name);
        match self.kind {
            Kind::Text => Ok(word.into()),
            Kind::List => Ok(words.into()),
            Kind::Number => word.parse().map(|number: Number| number.into()).map_err(|_| expected("a number")),
            Kind::Switch => word.parse().map(Value::Bool).map_err(|_| expected("true or false")),
            Kind::Json => serde_json::from_str(word).map_err(|fault| format!("{} is not JSON: {fault}", self.name)),
        }
    }
}

fn kind(property: &Value) -> Kind {
    match property["type"].as_str().or_else(|| texts(&property["type"]).find(|name| *name != "null")) {
        Some("string") => Kind::Text,
        Some("integer" | "number") => Kind::Number,
        Some("boolean") => Kind::Switch,
        Some("array") if property["items"]["type"] == "string" => Kind::List,
        _ => Kind::Json,
    }
}

fn texts(array: &Value) -> impl Iterator<Item = &str> {
    array.as_array().into_iter().flatten().filter_map(Value::as_str)
}
