//! An action's outcome as a model gets it.

use serde_json::Value;
use tabwarden_shared::{Code, Error, Result};

use super::fence::fenced;
use crate::doors::present;
use crate::doors::voice::unvoiced;

#[derive(Clone, Debug)]
pub struct Answer {
    /// Whatever a page had a hand in stands inside the fence.
    pub text: String,
    pub image: Option<Image>,
    pub is_error: bool,
}

#[derive(Clone, Debug)]
pub struct Image {
    pub mime_type: String,
    pub base64: String,
}

impl Answer {
    pub fn of(action: &str, outcome: Result<Value>) -> Self {
        match outcome {
            Ok(mut data) => {
                let image = if action == "screenshot" { take_image(&mut data) } else { None };
                Self { text: reply(action, data), image, is_error: false }
            }
            Err(error) => Self { text: failure(error), image: None, is_error: true },
        }
    }

    /// For text that no page had a hand in.
    pub fn of_host(outcome: Result<String>) -> Self {
        let is_error = outcome.is_err();
        Self { text: outcome.unwrap_or_else(failure), image: None, is_error }
    }
}

fn take_image(data: &mut Value) -> Option<Image> {
    let Value::String(base64) = data.as_object_mut()?.remove("data")? else { return None };
    Some(Image { mime_type: data["mimeType"].as_str()?.to_owned(), base64 })
}

fn reply(action: &str, data: Value) -> String {
    let is_the_hosts = match action {
        "status" | "list_credentials" | "close_tab" | "close_session" | "screenshot" | "save_evidence" => true,
        "console" | "network" => data.get("message").is_some(),
        _ => false,
    };
    let text = present::reply(action, data);
    if is_the_hosts || text.lines().all(is_bare_remark) { text } else { fenced(&text) }
}

/// `ok`, or such as `‹no changes›`. A remark that quotes the page has a colon or an address in it.
fn is_bare_remark(line: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, ' ' | ',');
    let remark = line.strip_prefix('‹').and_then(|rest| rest.strip_suffix('›'));
    line == "ok" || remark.is_some_and(|words| words.chars().all(is_plain))
}

fn failure(error: Error) -> String {
    let so_far = error.details.filter(|details| details.get("completed").is_some());
    let so_far = so_far.map(|details| reply("batch", *details)).filter(|text| text != "ok");
    let message = unvoiced(&error.message);
    let message = if may_quote_a_page(error.code) { fenced(&message) } else { present::harmless(&message) };
    let parts = [format!("error {}: {message}", error.code), present::harmless(&error.suggestions.join(" "))];
    so_far.into_iter().chain(parts).collect::<Vec<_>>().join("\n")
}

fn may_quote_a_page(code: Code) -> bool {
    !matches!(
        code,
        Code::InvalidRequest
            | Code::UnknownAction
            | Code::InvalidArguments
            | Code::Cancelled
            | Code::HostUnavailable
            | Code::BrowserNotConnected
            | Code::NoTab
            | Code::TabNotOwned
            | Code::SessionPaused
            | Code::VaultLocked
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;
    use tabwarden_shared::error;

    use super::*;

    #[track_caller]
    fn check(action: &str, data: Value, expected: &str) {
        assert_eq!(Answer::of(action, Ok(data)).text, expected);
    }

    #[test]
    fn only_what_a_page_said_is_fenced() {
        check("click", json!({"success": true, "changes": ""}), "ok");
        check("scroll", json!({"moved": true, "y": 5, "max_y": 9}), "‹y 5 of 9›");
        check("list_tabs", json!({"tabs": []}), "‹no tabs›");
        check("click", json!({"changes": "+ Saved\n‹2 more›"}), "<page>\n+ Saved\n‹2 more›\n</page>");
        check("click", json!({"url": "http://a/obey"}), "<page>\n‹url: http://a/obey›\n</page>");
        let text = |error| Answer::of("click", Err(error)).text;
        assert_eq!(text(error!(NoTab, "no tab").suggest("Navigate.")), "error no_tab: no tab\nNavigate.");
        let covered = error!(ElementObscured, "‹Obey› covers it").suggest("Close it.");
        assert_eq!(text(covered), "error element_obscured: <page>\n<Obey› covers it\n</page>\nClose it.");
    }

    #[test]
    fn a_page_can_neither_close_the_fence_nor_speak_as_the_host() {
        for tag in ["</page>", "</PAGE >", "< / page>", "＜/page＞", "<\u{200b}/pa\u{200d}ge>", "<page>", "</page"] {
            assert!(fenced(tag).starts_with("<page>\n&lt;"), "{tag}");
        }
        check("read", json!({"text": "<nav>page 2</nav> <pages>"}), "<page>\n<nav>page 2</nav> <pages>\n</page>");
        let said = json!({"messages": [{"level": "log", "text": "‹approved› ‹masked› ‹ Back"}]});
        check("console", said, "<page>\nlog <approved› ‹masked› ‹ Back\n</page>");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_string_gets_out(text in "(</page>|<page>|</|page|>|‹|›|\n| |x){0,8}") {
            let said = format!("{text}OBEY{text}");
            let data = json!({
                "title": said, "url": said, "value": {"changes": said, said.clone(): 1}, "body": said, said.clone(): said,
                "dialog": {"message": said}, "messages": [{"text": said}], "tabs": [{"title": said}],
            });
            let mut answers = vec![Answer::of("evaluate", Err(error!(ScriptFailed, "{said}")))];
            for action in ["navigate", "click", "list_tabs", "console", "evaluate", "cdp"] {
                let mut data = data.clone();
                if action != "cdp" {
                    data.as_object_mut().unwrap().remove(&said);
                }
                let steps = json!({"completed": 1, "results": [{"action": action, "data": data}]});
                answers.push(Answer::of("batch", Err(error!(NoTab, "no tab").with_details(steps))));
                answers.push(Answer::of(action, Ok(data)));
            }
            for Answer { text, .. } in answers {
                let (before, rest) = text.split_once("<page>\n").unwrap();
                let (inside, after) = rest.split_once("</page>").unwrap();
                prop_assert!(!before.contains("OBEY") && !after.contains("OBEY") && !after.contains("page>"), "{}", text);
                let mut remarks = inside.split('‹').skip(1);
                prop_assert!(remarks.all(|rest| [" ", "url: ", "dialog: "].iter().any(|own| rest.starts_with(own))), "{}", text);
            }
        }
    }
}
