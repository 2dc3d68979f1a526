//! The providers that one word sets up.

use serde_json::json;
use url::Url;

use crate::config::agent::{Model, Preset};

pub const KEY_VARIABLES: [&str; 2] = [KIMI.key_variable, DEEPSEEK.key_variable];

#[derive(PartialEq)]
struct Provider {
    base_url: &'static str,
    name: &'static str,
    key_variable: &'static str,
}

const KIMI: Provider =
    Provider { base_url: "https://api.moonshot.ai/v1", name: "kimi-k2.6", key_variable: "MOONSHOT_API_KEY" };
const DEEPSEEK: Provider =
    Provider { base_url: "https://api.deepseek.com", name: "deepseek-flash", key_variable: "DEEPSEEK_API_KEY" };

fn provider(preset: Preset) -> Provider {
    match preset {
        Preset::Kimi | Preset::KimiThink => KIMI,
        Preset::Deepseek => DEEPSEEK,
    }
}

/// The settings with their preset filled in, or those of the preset that a request `asked` for.
pub fn resolve(settings: &Model, asked: Option<Preset>) -> Model {
    let Some(preset) = asked.or(settings.preset) else { return settings.clone() };
    let Model { max_rounds, timeout_s, max_reply_chars, .. } = *settings;
    // One provider's key must never go to another.
    let mut model = if settings.preset.map(provider) == Some(provider(preset)) {
        settings.clone()
    } else {
        Model { max_rounds, timeout_s, max_reply_chars, ..Model::default() }
    };
    let provider = provider(preset);
    model.base_url.get_or_insert_with(|| Url::parse(provider.base_url).expect("a preset's address is valid"));
    model.name.get_or_insert_with(|| provider.name.to_owned());
    model.api_key_env.get_or_insert_with(|| provider.key_variable.to_owned());
    let thinking = match preset {
        Preset::Kimi => "disabled",
        Preset::KimiThink => "enabled",
        Preset::Deepseek => return model,
    };
    model.extra.entry("thinking").or_insert(json!({"type": thinking}));
    model
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_providers_preset_takes_neither_the_key_nor_the_address() {
        let own: Model = toml::from_str("preset = 'kimi'\nbase_url = 'http://a.test'\napi_key_env = 'MINE'").unwrap();
        let chosen = |preset| {
            let model = resolve(&own, Some(preset));
            (model.base_url.unwrap().to_string(), model.api_key_env.unwrap(), model.extra.get("thinking").cloned())
        };
        let thinking = Some(json!({"type": "enabled"}));
        assert_eq!(chosen(Preset::KimiThink), ("http://a.test/".into(), "MINE".into(), thinking));
        assert_eq!(chosen(Preset::Deepseek), ("https://api.deepseek.com/".into(), "DEEPSEEK_API_KEY".into(), None));
    }
}
