//! What tabwarden says about itself: `discover`, `schema` and the reference page.

use serde_json::{Map, Value, json};
use strum::IntoEnumIterator;
use tabwarden_shared::catalog::{Common, SPECS, Spec, schema_of};
use tabwarden_shared::{Code, Result, error};

use super::argument::{Argument, Kind};
use super::grammar::Grammar;
use super::output::{EXIT_CODES, exit_code};
use crate::ask;
use crate::doors::{line, socket};
use crate::lifecycle::{endpoint, extension};
use crate::paths::Paths;

pub fn discover(paths: &Paths) -> Value {
    let action = |spec: &'static Spec| {
        let (family, description) = (spec.family.to_string(), Grammar::of(spec).about);
        json!({"name": spec.name, "family": family, "effect": spec.effect, "description": description})
    };
    json!({
        "name": "tabwarden",
        "version": env!("CARGO_PKG_VERSION"),
        "extension_id": extension::ID,
        "doors": {
            "cli": "tabwarden ACTION --help",
            "socket": endpoint::address(&paths.socket()),
            "mcp": "tabwarden mcp",
            "http": format!("http://127.0.0.1:{}", paths.http_port()),
        },
        "paths": {
            "config": paths.config_file().to_string_lossy(),
            "state": paths.state_dir().to_string_lossy(),
            "output": paths.output_dir().to_string_lossy(),
            "extension": paths.extension_dir().to_string_lossy(),
        },
        "actions": SPECS.iter().map(action).collect::<Value>(),
        "ask": ask::describe::discover(paths),
        "errors": Code::iter().map(|code| code.to_string()).collect::<Value>(),
        "exit_codes": EXIT_CODES.iter().enumerate().map(|(code, meaning)| (code.to_string(), *meaning)).collect::<Value>(),
        "limits": {
            "request_bytes": line::MAX_LINE_BYTES,
            "request_depth": line::MAX_DEPTH,
            "unanswered_requests": socket::MAX_UNANSWERED,
        },
    })
}

/// One action's JSON Schema, or each action's by name.
pub fn schema(action: Option<&str>) -> Result<Value> {
    let Some(name) = action else {
        return Ok(SPECS.iter().map(|spec| (spec.name, whole_schema(spec))).chain(ask::describe::schemas()).collect());
    };
    let spec = Spec::named(&name.replace('-', "_"));
    let of_ask = || ask::describe::schemas().find(|(own, _)| *own == name.replace('_', ".")).map(|(_, schema)| schema);
    spec.map(whole_schema).or_else(of_ask).ok_or_else(|| error!(UnknownAction, "there is no action {name:?}"))
}

fn whole_schema(spec: &Spec) -> Value {
    let properties = |schema: &Map<String, Value>| schema.get("properties").and_then(Value::as_object).cloned();
    let mut schema = spec.schema();
    let all = [properties(&schema), properties(&schema_of::<Common>())].into_iter().flatten().flatten().collect();
    schema.insert("properties".to_owned(), all);
    schema.insert("examples".to_owned(), serde_json::from_str::<Value>(spec.example).into_iter().collect());
    schema.into()
}

/// `docs/reference.md`.
pub fn reference() -> String {
    let mut page = vec![
        "# Reference".to_owned(),
        "Generated from the catalog by `cargo xtask docs`. Every door takes these names and arguments. \
         A selector is a ref such as `@e3`, or CSS."
            .to_owned(),
        "## Arguments of every action".to_owned(),
        argument_table(&Argument::common()),
    ];
    for family in SPECS.chunk_by(|one, next| one.family == next.family) {
        page.push(format!("## {}", family[0].family));
        for spec in family {
            let grammar = Grammar::of(spec);
            page.extend([format!("### {}", spec.name), grammar.about.clone()]);
            page.extend((!grammar.own.is_empty()).then(|| argument_table(&grammar.own)));
            page.extend([format!("Returns: {}.", spec.returns), format!("```sh\n{}\n```", grammar.example())]);
        }
    }
    let errors = Code::iter().map(|code| {
        let retryable = if code.retryable() { "yes" } else { "no" };
        format!("`{code}` | {retryable} | {} | {}", exit_code(code), code.advice())
    });
    page.extend(["## Errors".to_owned(), table("Code | Retryable | Exit code | Next step", errors)]);
    let exits = EXIT_CODES.iter().enumerate().map(|(code, meaning)| format!("{code} | {meaning}"));
    page.extend(["## Exit codes".to_owned(), table("Code | Meaning", exits)]);
    page.join("\n\n")
}

fn argument_table(arguments: &[Argument]) -> String {
    let row = |argument: &Argument| {
        let kind = match argument.kind {
            _ if !argument.choices.is_empty() => &format!("`{}`", argument.choices.join("`, `")),
            Kind::Text => "string",
            Kind::Number => "number",
            Kind::Switch => "boolean",
            Kind::List => "strings",
            Kind::Json => "JSON",
        };
        format!(
            "`{}`{} | {kind} | {}",
            argument.name,
            if argument.required { " (required)" } else { "" },
            argument.help
        )
    };
    table("Argument | Type | Meaning", arguments.iter().map(row))
}

fn table(head: &str, rows: impl Iterator<Item = String>) -> String {
    let rule = vec!["---"; head.split('|').count()].join(" | ");
    let rows: Vec<_> = [head.to_owned(), rule].into_iter().chain(rows).map(|row| format!("| {row} |")).collect();
    rows.join("\n")
}
