//! `[model]` and `[mcp_servers]`.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use url::Url;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    OpenAi,
    Anthropic,
    Command,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    Kimi,
    KimiThink,
    Deepseek,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Model {
    pub format: Option<Format>,
    pub preset: Option<Preset>,
    #[serde(deserialize_with = "web_address")]
    pub base_url: Option<Url>,
    pub name: Option<String>,
    #[serde(deserialize_with = "variable_name")]
    pub api_key_env: Option<String>,
    pub command: Vec<String>,
    /// More fields for each request, such as `max_tokens`.
    pub extra: Map<String, Value>,
    /// Whether it is shown screenshots.
    pub vision: bool,
    pub max_rounds: NonZeroU32,
    pub timeout_s: NonZeroU32,
    /// How much of one tool's reply it is shown.
    pub max_reply_chars: NonZeroUsize,
}

impl Default for Model {
    fn default() -> Self {
        Self {
            format: None,
            preset: None,
            base_url: None,
            name: None,
            api_key_env: None,
            command: Vec::new(),
            extra: Map::new(),
            vision: false,
            max_rounds: const { NonZeroU32::new(30).unwrap() },
            timeout_s: const { NonZeroU32::new(300).unwrap() },
            max_reply_chars: const { NonZeroUsize::new(30_000).unwrap() },
        }
    }
}

impl Model {
    pub fn is_set(&self) -> bool {
        self.preset.is_some() || self.base_url.is_some() || self.name.is_some() || self.format() != Format::OpenAi
    }

    pub fn format(&self) -> Format {
        self.format.unwrap_or(if self.command.is_empty() { Format::OpenAi } else { Format::Command })
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpServer {
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    #[serde(deserialize_with = "web_address")]
    pub url: Option<Url>,
    /// Holds the bearer token for `url`.
    #[serde(deserialize_with = "variable_name")]
    pub api_key_env: Option<String>,
    /// Its tools never wait for the operator.
    pub trusted: bool,
    pub timeout_s: Option<NonZeroU32>,
}

pub fn servers<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, McpServer>, D::Error> {
    let servers = BTreeMap::<String, McpServer>::deserialize(deserializer)?;
    for (name, server) in &servers {
        let problem = match (&server.command, &server.url) {
            _ if name.is_empty() || name.contains(':') => "needs a name without a colon",
            (None, None) | (Some(_), Some(_)) => "needs either command or url",
            (None, _) if !(server.args.is_empty() && server.env.is_empty()) => "has a url, so it takes no args or env",
            (_, None) if server.api_key_env.is_some() => "has a command, so it takes no api_key_env",
            _ => continue,
        };
        return Err(D::Error::custom(format!("mcp_servers.{name} {problem}")));
    }
    Ok(servers)
}

/// The error does not quote the address, which may hold a token.
fn web_address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Url>, D::Error> {
    let url = Url::parse(&String::deserialize(deserializer)?).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    url.map(Some).ok_or_else(|| D::Error::custom("expected an address that starts with http:// or https://"))
}

/// Errors name the variable, so a key that was pasted here by mistake must get no further.
fn variable_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let name = String::deserialize(deserializer)?;
    let is_like_a_key = name.len() > 20 && name.contains(char::is_lowercase) && name.contains(char::is_numeric);
    if name.is_empty() || is_like_a_key || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') {
        return Err(D::Error::custom("api_key_env takes the name of an environment variable, not the key"));
    }
    Ok(Some(name))
}

#[cfg(test)]
mod tests {
    use crate::config::Config;

    #[test]
    fn a_bad_model_or_server_is_named_and_no_key_is_quoted() {
        for (text, expected) in [
            ("[model]\napi_key = \"sk-hush\"", "unknown field `api_key`"),
            ("[model]\napi_key_env = \"sk-hush\"", "line 2, column 15: api_key_env takes the name"),
            ("[model]\napi_key_env = \"gsk_hush4Zt81KqWm27Lp0Xa\"", "api_key_env takes the name"),
            ("[model]\nbase_url = \"hush:80/v1\"", "line 2, column 12: expected an address"),
            ("[model]\npreset = \"kimmy\"", "`kimi-think`"),
            ("[model]\nmax_rounds = 0", "line 2, column 14"),
            ("[mcp_servers.a]\ntrusted = true", "mcp_servers.a needs either command or url"),
            ("[mcp_servers.\"a:b\"]\ncommand = \"x\"", "without a colon"),
        ] {
            let problem = Config::parse(text).unwrap_err();
            assert!(problem.contains(expected) && !problem.contains("hush"), "{text:?} gave {problem}");
        }
    }
}
