//! A chat site as data: built in, with the operator's own file laid over it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Deserializer, Serialize};
use tabwarden_shared::{Error, Result, error};
use toml::{Table, Value};
use url::Url;

use crate::paths::Paths;

const VERSION: u32 = 1;
const COMMON: &str = include_str!("sites/common.toml");
const BUILT_IN: [(&str, &str); 2] =
    [("deepseek", include_str!("sites/deepseek.toml")), ("qwen", include_str!("sites/qwen.toml"))];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Site {
    #[serde(skip)]
    pub name: String,
    /// Where the operator's changes go.
    #[serde(skip)]
    pub file: PathBuf,
    version: u32,
    /// Of a new chat.
    #[serde(deserialize_with = "address")]
    pub url: Url,
    /// What stands before a conversation's id.
    pub conversation_path: String,
    #[serde(default)]
    placeholder_ids: Vec<String>,
    #[serde(default)]
    pub sign_in_paths: Vec<String>,
    pub default_model: String,
    pub vision_model: Option<String>,
    /// A chat keeps the model that it began with.
    #[serde(default)]
    pub model_is_fixed: bool,
    /// Pressed in the prompt's field to send it. If empty, the send button is clicked.
    pub send_key: String,
    pub models: BTreeMap<String, Model>,
    pub selectors: Selectors,
    pub model: Option<Control>,
    pub reasoning: Option<Control>,
    pub search: Option<Control>,
    pub texts: Texts,
    pub timing: Timing,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// What the page calls it.
    pub label: String,
    pub fallback: Option<String>,
    /// How many it takes in one prompt.
    #[serde(default)]
    pub images: usize,
    #[serde(default = "usual_context_bytes")]
    pub context_bytes: usize,
}

fn usual_context_bytes() -> usize {
    4 << 20
}

/// CSS. An empty one matches nothing.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selectors {
    pub input: String,
    pub send: String,
    pub stop: String,
    pub turn: String,
    pub user: String,
    pub answer: String,
    pub thinking: String,
    pub error: String,
    pub retry: String,
    pub regenerate: String,
    pub prefer_first: String,
    pub attach_clicks: Vec<String>,
    pub file_input: String,
    pub remove_attachment: String,
    pub captcha: String,
    pub sign_in: String,
    pub modal: String,
}

/// How the page sets a model or a mode.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Control {
    pub kind: ControlKind,
    pub option: String,
    #[serde(default)]
    pub open: String,
    /// The part of an option that names it, if not all of it.
    #[serde(default)]
    pub name: String,
    /// Shows what is chosen.
    #[serde(default)]
    pub shown: String,
    #[serde(default)]
    pub on: Vec<String>,
    #[serde(default)]
    pub off: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ControlKind {
    Menu,
    Button,
    Toggle,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Texts {
    pub busy: Vec<String>,
    pub uploading: Vec<String>,
    pub sign_in: Vec<String>,
    pub deleted: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Timing {
    #[serde(rename = "poll_ms", deserialize_with = "millis")]
    pub poll: Duration,
    #[serde(rename = "ready_ms", deserialize_with = "millis")]
    pub ready: Duration,
    #[serde(rename = "upload_ms", deserialize_with = "millis")]
    pub upload: Duration,
    #[serde(rename = "settle_ms", deserialize_with = "millis")]
    pub settle: Duration,
    #[serde(rename = "unsure_settle_ms", deserialize_with = "millis")]
    pub unsure_settle: Duration,
    #[serde(rename = "stall_ms", deserialize_with = "millis")]
    pub stall: Duration,
    #[serde(rename = "fallback_ms", deserialize_with = "millis")]
    pub fallback: Duration,
}

fn millis<'de, D: Deserializer<'de>>(given: D) -> Result<Duration, D::Error> {
    u32::deserialize(given).map(|count| Duration::from_millis(count.into()))
}

fn address<'de, D: Deserializer<'de>>(given: D) -> Result<Url, D::Error> {
    let url = Url::parse(&String::deserialize(given)?).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| serde::de::Error::custom("it is no http or https address"))
}

/// Fit for a file name, an address and a command line.
fn is_plain(word: &str) -> bool {
    word.len() <= 128
        && word.starts_with(|first: char| first.is_ascii_alphanumeric())
        && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
}

fn folder(paths: &Paths) -> PathBuf {
    paths.config_file().with_file_name("sites")
}

fn overlay(base: &mut Table, over: Table) {
    for (key, value) in over {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(base)), Value::Table(over)) => overlay(base, over),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

impl Site {
    pub fn names(paths: &Paths) -> Vec<String> {
        let files = fs::read_dir(folder(paths)).into_iter().flatten().flatten();
        let own = files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".toml")?.to_owned()));
        let names = own.filter(|name| is_plain(name)).chain(BUILT_IN.map(|(name, _)| name.to_owned()));
        names.collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn load(paths: &Paths, name: &str) -> Result<Self> {
        let names = Self::names(paths);
        if !names.iter().any(|known| known == name) {
            let fault = error!(InvalidArguments, "there is no provider {name:?}");
            return Err(fault.suggest(format!("Use one of: {}.", names.join(", "))));
        }
        let file = folder(paths).join(format!("{name}.toml"));
        let own = match fs::read_to_string(&file) {
            Err(fault) if fault.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            own => own.map_err(|fault| fault.to_string()),
        };
        let site = own.and_then(|own| Self::parse(name, &own));
        let site = site.map_err(|cause| error!(SiteFileInvalid, "{}: {}", file.display(), cause.trim_end()))?;
        Ok(Self { file, ..site })
    }

    fn parse(name: &str, own: &str) -> Result<Self, String> {
        let built_in = BUILT_IN.iter().find(|(known, _)| *known == name).map_or("", |(_, text)| text);
        let mut table = Table::new();
        for layer in [COMMON, built_in, own] {
            overlay(&mut table, layer.parse().map_err(|fault: toml::de::Error| fault.to_string())?);
        }
        let site: Self = table.try_into().map_err(|fault: toml::de::Error| fault.to_string().replace('\n', " "))?;
        if site.version != VERSION {
            return Err(format!("version must be {VERSION}"));
        }
        let Selectors { input, send, turn, user, answer, .. } = &site.selectors;
        let needed = [("input", input), ("send", send), ("turn", turn), ("user", user), ("answer", answer)];
        if let Some((key, _)) = needed.iter().find(|(_, css)| css.trim().is_empty()) {
            return Err(format!("selectors.{key} is required"));
        }
        let fallbacks = site.models.values().filter_map(|model| model.fallback.as_ref());
        let is_unknown = |model: &&String| !model.is_empty() && !site.models.contains_key(*model);
        let unknown = fallbacks.chain(&site.vision_model).chain([&site.default_model]).find(is_unknown);
        match unknown {
            Some(model) => Err(format!("{model:?} is not among the models")),
            None => Ok(Self { name: name.to_owned(), ..site }),
        }
    }

    pub fn model(&self, name: &str) -> Result<&Model> {
        self.models.get(name).ok_or_else(|| {
            let known: Vec<&str> = self.models.keys().map(String::as_str).collect();
            error!(InvalidArguments, "{} has no model {name:?}", self.name)
                .suggest(format!("Use one of: {}.", known.join(", ")))
        })
    }

    /// `first`, and the models that stand in for it, that take so many images.
    pub fn chain(&self, first: &str, images: usize) -> Vec<String> {
        let mut chain: Vec<String> = Vec::new();
        let mut next = self.models.get_key_value(first);
        while let Some((name, model)) = next.filter(|(name, _)| !chain.contains(name)) {
            chain.push(name.clone());
            next = model.fallback.as_ref().and_then(|fallback| self.models.get_key_value(fallback));
        }
        chain.retain(|name| self.models[name].images >= images);
        chain
    }

    /// Of a conversation, or of a new chat.
    pub fn address(&self, conversation: Option<&str>) -> String {
        let mut url = self.url.clone();
        conversation.inspect(|id| url.set_path(&format!("{}{id}", self.conversation_path)));
        url.into()
    }

    pub fn conversation_at(&self, address: &str) -> Option<String> {
        let url = Url::parse(address).ok().filter(|url| url.origin() == self.url.origin())?;
        let id = url.path().strip_prefix(&self.conversation_path)?.trim_end_matches('/').to_owned();
        (is_plain(&id) && !self.placeholder_ids.contains(&id)).then_some(id)
    }

    /// The id in what a caller gave: an id or an address.
    pub fn conversation(&self, given: &str) -> Result<String> {
        let address = if is_plain(given) { self.address(Some(given)) } else { given.to_owned() };
        self.conversation_at(&address).ok_or_else(|| {
            error!(InvalidArguments, "{given:?} is neither the id nor the address of a conversation on {}", self.name)
                .suggest("Run `tabwarden conversations list`.")
        })
    }

    /// The page no longer fits this key of the file.
    pub fn drifted(&self, key: &str, what: &str) -> Error {
        let (name, file) = (&self.name, self.file.display());
        error!(SiteChanged, "{name} has changed: {what} ({key})")
            .suggest(format!("Correct {key} in {file}, and test it with `tabwarden doctor --live --provider {name}`."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chains_keep_to_models_that_take_the_images() {
        let (qwen, deepseek) = (Site::parse("qwen", "").unwrap(), Site::parse("deepseek", "").unwrap());
        assert_eq!(qwen.chain("preview", 0), ["preview", "max", "plus"]);
        assert_eq!(qwen.chain("preview", 10), ["preview", "plus"]);
        assert_eq!(deepseek.chain("vision", 0), ["vision", "default"]);
        assert_eq!(deepseek.chain("vision", 5), ["vision"]);
        assert!(deepseek.chain("vision", 6).is_empty());
        let circular = Site::parse("qwen", "models.plus.fallback = 'preview'").unwrap();
        assert_eq!(circular.chain("max", 0), ["max", "plus", "preview"]);
    }

    #[test]
    fn a_conversation_is_an_id_or_an_address_of_the_site() {
        let site = Site::parse("qwen", "url = 'http://chat.test/'").unwrap();
        let id = |given| site.conversation(given).ok();
        assert_eq!([id("a-1"), id("http://chat.test/c/a-1?x")], [Some("a-1".into()), Some("a-1".into())]);
        for bad in ["new-chat", "", "../x", "-x", "http://other.test/c/a", "http://chat.test/c/a/b"] {
            assert_eq!(id(bad), None, "{bad}");
        }
    }

    #[test]
    fn a_broken_file_names_its_fault() {
        for (name, own, cause) in [
            ("qwen", "selectors.inptu = 'a'", "inptu"),
            ("qwen", "\nurl = ", "line 2"),
            ("qwen", "url = 'file:///a'", "http"),
            ("qwen", "version = 2", "version"),
            ("qwen", "default_model = 'gone'", "gone"),
            ("qwen", "selectors.send = ''", "selectors.send"),
            ("other", "version = 1", "url"),
        ] {
            let fault = Site::parse(name, own).unwrap_err();
            assert!(fault.contains(cause), "{fault}");
        }
    }
}
