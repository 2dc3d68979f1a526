//! What `doctor` checks of `ask`.

use tabwarden_shared::{Result, error};

use super::library::visit;
use super::request::Ask;
use super::site::Site;
use super::store::Store;
use super::{Caller, ask};

const LIVE_PROMPT: &str = "Count from 1 to 30 in digits, separated by spaces, and say nothing else.";
const LIVE_TIMEOUT_MS: u64 = 120_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Touches no browser.
    Files,
    /// Opens each site, and sends nothing.
    Pages,
    /// Sends each site one prompt.
    Live,
}

/// The project and each provider by name, with what was found.
pub async fn examine(caller: &Caller<'_>, depth: Depth, provider: Option<&str>) -> Vec<(String, Result<String>)> {
    let project = Store::current(caller.paths).and_then(|store| {
        Ok(format!("{}, with {} conversations", store.project.root, store.read()?.conversations.len()))
    });
    let mut findings = vec![("project".to_owned(), project)];
    for name in provider.map_or_else(|| Site::names(caller.paths), |name| vec![name.to_owned()]) {
        let finding = site(caller, depth, &name).await;
        findings.push((name, finding));
    }
    findings
}

async fn site(caller: &Caller<'_>, depth: Depth, name: &str) -> Result<String> {
    let site = Site::load(caller.paths, name)?;
    match depth {
        Depth::Files if site.file.exists() => Ok(format!("{} is valid; --sites tries it", site.file.display())),
        Depth::Files => Ok("the built-in site file; --sites tries it".to_owned()),
        Depth::Pages => {
            visit(caller, &site, None, async |_| Ok(format!("{} is ready for a prompt; --live sends one", site.url)))
                .await
        }
        Depth::Live => {
            let (prompt, provider) = (Some(LIVE_PROMPT.to_owned()), Some(name.to_owned()));
            let (timeout, fallback) = (Some(LIVE_TIMEOUT_MS), Some(false));
            let data = ask(caller, Ask { prompt, provider, timeout, fallback, aside: true, ..Ask::default() }).await?;
            if data["conversationId"].is_null() {
                return Err(site.drifted("conversation_path", "it answered, but its address names no conversation"));
            }
            if data["endConfirmed"] == false {
                return Err(site.drifted("selectors.stop", "it answered, but no stop button showed meanwhile"));
            }
            if !data["response"].as_str().is_some_and(|response| response.contains("30")) {
                return Err(error!(SiteError, "{name} answered, but not what was asked")
                    .suggest(format!("Check selectors.answer in {}.", site.file.display())));
            }
            Ok(format!("{} answered in {} ms", site.url, data["timing"]["elapsedMs"]))
        }
    }
}
