//! Every action, declared once. The doors, the schemas and the reference all derive from this list.

mod act;
mod operator;
mod see;
mod tabs;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use act::*;
pub use operator::*;
pub use see::*;
pub use tabs::*;

use crate::{Category, Result, error, fail};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Family {
    Tabs,
    See,
    Act,
    Operator,
    /// Needs the operator's grant, and is listed for models only if `scripts.allow` is set.
    Grant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// Changes nothing in the browser.
    Reads,
    /// Moves between pages and tabs, or within a page.
    Moves,
    /// May change or lose something.
    Changes,
}

pub struct Spec {
    pub name: &'static str,
    pub family: Family,
    pub effect: Effect,
    /// The arguments that the CLI takes by position, in order.
    pub positional: &'static [&'static str],
    /// Valid arguments, as JSON.
    pub example: &'static str,
    /// The fields of a successful reply.
    pub returns: &'static str,
    schema: fn() -> Map<String, Value>,
}

impl Spec {
    pub fn named(name: &str) -> Option<&'static Self> {
        SPECS.iter().find(|spec| spec.name == name)
    }

    /// The JSON Schema of its own arguments, without [`Common`]. Its `description` is the action's help.
    pub fn schema(&self) -> Map<String, Value> {
        (self.schema)()
    }
}

pub fn schema_of<T: JsonSchema>() -> Map<String, Value> {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    std::mem::take(schema.ensure_object())
}

/// Arguments that any action may carry.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Common {
    /// One of the session's tabs, instead of the current one.
    #[serde(rename = "tabId")]
    pub tab_id: Option<i64>,
    /// Why you do this; shown to the operator.
    pub intent: Option<String>,
    /// Holds the action for the operator: payment, deletion or secret_change.
    pub intent_category: Option<Category>,
    /// Fails the action if the page was replaced or snapshotted again since.
    pub snapshot_id: Option<String>,
}

impl Common {
    pub const KEYS: [&str; 4] = ["tabId", "intent", "intent_category", "snapshot_id"];
}

/// An action whose arguments have been checked.
#[derive(Clone, Debug)]
pub struct Request {
    pub action: Action,
    pub common: Common,
}

impl Request {
    pub fn parse(name: &str, mut args: Map<String, Value>) -> Result<Self> {
        // Models often send null for an argument that they leave out.
        args.retain(|_, value| !value.is_null());
        let common = Common::KEYS.iter().filter_map(|key| args.remove_entry(*key)).collect();
        Ok(Self { action: Action::parse(name, args)?, common: arguments(name, common)? })
    }
}

pub fn arguments<T: DeserializeOwned>(action: &str, args: Map<String, Value>) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(args)).map_err(|fault| {
        let (path, cause) = (fault.path().to_string(), fault.inner().to_string());
        let error = match cause.strip_prefix("missing field ") {
            Some(field) => error!(InvalidArguments, "{action}: {} is required", field.trim_matches('`')),
            None if path == "." || cause.starts_with("unknown field") => error!(InvalidArguments, "{action}: {cause}"),
            None => error!(InvalidArguments, "{action}: {path}: {cause}"),
        };
        error.suggest(format!("Run `tabwarden schema {action}` to see its arguments."))
    })
}

macro_rules! catalog {
    ($($args:ident $name:literal $family:ident $effect:ident $positional:tt $example:literal -> $returns:expr;)*) => {
        #[derive(Clone, Debug)]
        pub enum Action { $($args($args)),* }

        pub static SPECS: &[Spec] = &[$(Spec {
            name: $name,
            family: Family::$family,
            effect: Effect::$effect,
            positional: &$positional,
            example: $example,
            returns: $returns,
            schema: schema_of::<$args>,
        }),*];

        impl Action {
            fn parse(name: &str, args: Map<String, Value>) -> Result<Self> {
                match name {
                    $($name => arguments(name, args).map(Self::$args),)*
                    _ => fail!(UnknownAction, "there is no action {name:?}; the actions are {}", [$($name),*].join(", ")),
                }
            }

            pub fn spec(&self) -> &'static Spec {
                let name = match self { $(Self::$args(_) => $name),* };
                Spec::named(name).expect("both come from one list")
            }
        }
    };
}

const ARRIVED: &str = "success, url, title, tabId; status if the server answered 400 or more";
const CHANGED: &str = "success, changes; url, dialog, opened, downloads where they apply";
const TOUCHED: &str = "success, tag, text, x, y, changes; url, dialog, opened, downloads where they apply";

catalog! {
    Navigate "navigate" Tabs Moves ["url"] r#"{"url": "https://example.com"}"# -> ARRIVED;
    Back "back" Tabs Moves [] "{}" -> ARRIVED;
    Forward "forward" Tabs Moves [] "{}" -> ARRIVED;
    Reload "reload" Tabs Moves [] "{}" -> ARRIVED;
    ListTabs "list_tabs" Tabs Reads [] "{}" -> "success, tabs: [{tabId, windowId, url, title, active, groupTitle, borrowed, previous_session}]";
    FindTab "find_tab" Tabs Moves ["url"] r#"{"url": "example.com"}"# -> "success, url, title, tabId, borrowed";
    CloseTab "close_tab" Tabs Changes [] "{}" -> "success, closed; reason if nothing was closed";
    CloseSession "close_session" Tabs Changes [] "{}" -> "success, closed (a count)";
    Snapshot "snapshot" See Reads [] r#"{"interactive": true}"# -> "url, title, snapshot_id, and tree or text; chunk and chunks if the text was cut";
    Find "find" See Reads ["query"] r#"{"query": "delivery"}"# -> "query, totalMatches, matches: [{ref, role, name, matchedField, path, line}]";
    Read "read" See Reads [] "{}" -> "url, title, text; chunk and chunks if the text was cut; parts with selector";
    Inspect "inspect" See Reads ["selector"] r#"{"selector": "@e3"}"# -> "ref, role, name, description, value, states, box, attributes";
    Screenshot "screenshot" See Reads [] r#"{"marks": true}"# -> "format, mimeType, sizeBytes, width, height, and path or data (base64)";
    SaveAsPdf "save_as_pdf" See Reads [] r#"{"paper_format": "a4"}"# -> "path, sizeBytes, mimeType, pageTitle";
    Console "console" See Reads ["cmd"] r#"{"cmd": "list"}"# -> "count, dropped, messages: [{level, text, url}]; success and message for start and stop";
    Network "network" See Reads ["cmd"] r#"{"cmd": "start"}"# -> "count, dropped, requests: [{requestId, url, method, status, mimeType, completed}]; one of them with body for detail";
    Click "click" Act Changes ["selector"] r#"{"selector": "@e3"}"# -> TOUCHED;
    Hover "hover" Act Moves ["selector"] r#"{"selector": "@e3"}"# -> TOUCHED;
    Fill "fill" Act Changes ["selector", "value"] r#"{"selector": "@e4", "value": "Ada"}"# -> "success, tag, mode, changes";
    Type "type" Act Changes ["text"] r#"{"text": "hello"}"# -> "success, length, changes";
    Press "press" Act Changes ["key"] r#"{"key": "Control+a"}"# -> "success, dispatched, changes";
    Select "select" Act Changes ["selector", "value"] r#"{"selector": "@e5", "value": "Norway"}"# -> CHANGED;
    Check "check" Act Changes ["selector"] r#"{"selector": "@e6", "checked": true}"# -> CHANGED;
    Scroll "scroll" Act Moves ["selector"] r#"{"dy": 600}"# -> "success, moved, x, y, max_x, max_y, changes";
    Drag "drag" Act Changes ["selector", "to"] r#"{"selector": "@e3", "to": "@e7"}"# -> CHANGED;
    Upload "upload" Act Changes ["selector", "files"] r#"{"selector": "@e8", "files": ["/home/ada/cv.pdf"]}"# -> "success, fileCount, changes";
    Dialog "dialog" Act Changes [] r#"{"accept": true}"# -> "success, changes; without accept, dialog: {type, message} or null";
    Wait "wait" Act Reads ["text"] r#"{"text": "Thank you"}"# -> "success, matched, changes";
    Batch "batch" Act Changes [] r#"{"steps": [{"action": "fill", "args": {"selector": "@e4", "value": "Ada"}}, {"action": "click", "args": {"selector": "@e6"}}]}"# -> "success, completed, results: [{step, action, from, data}] for the reading steps (from is the address that the batch began at or last asked for), changes; a failure has the same in error.details";
    Status "status" Operator Reads [] "{}" -> "running, version, pid, port, uptime_seconds, extension_connected, extension_id, extension_version, browsers, sessions, vault";
    Handoff "handoff" Operator Moves ["reason"] r#"{"reason": "Please solve the CAPTCHA"}"# -> CHANGED;
    SaveEvidence "save_evidence" Operator Reads ["label"] r#"{"label": "order placed"}"# -> "success, path";
    ListCredentials "list_credentials" Operator Reads [] "{}" -> "credentials: [{name, kind, origin}]";
    Evaluate "evaluate" Grant Changes ["code"] r#"{"code": "document.title"}"# -> "type, value";
    Cdp "cdp" Grant Changes ["method"] r#"{"method": "Page.getLayoutMetrics"}"# -> "the method's own result";
}

/// Declares an action's arguments. Doc comments become its help and schema.
macro_rules! args {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "snake_case")]
        $item
    )*};
}
use args;

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Code;

    fn parse(name: &str, args: Value) -> Result<Request> {
        Request::parse(name, args.as_object().unwrap().clone())
    }

    #[test]
    fn every_action_has_help_and_an_example_that_parses() {
        for spec in SPECS {
            let request = parse(spec.name, serde_json::from_str(spec.example).unwrap()).unwrap();
            assert_eq!(request.action.spec().name, spec.name);
            let schema = spec.schema();
            assert!(schema["description"].is_string(), "{}", spec.name);
            assert!(spec.positional.iter().all(|name| schema["properties"].get(name).is_some()), "{}", spec.name);
        }
    }

    #[test]
    fn bad_arguments_are_named() {
        let message = |name, args| parse(name, args).unwrap_err().message;
        assert_eq!(message("navigate", json!({})), "navigate: url is required");
        assert!(message("click", json!({"selecter": "a"})).contains("unknown field `selecter`"));
        assert!(message("snapshot", json!({"max_chars": "many"})).starts_with("snapshot: max_chars: invalid type"));
        assert_eq!(parse("fly", json!({})).unwrap_err().code, Code::UnknownAction);
    }
}
