//! One tab, reached through the socket as any agent reaches it.

use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tabwarden_shared::view::unescaped;
use tabwarden_shared::wire::Call;
use tabwarden_shared::{Code, Result, fail};

use super::Caller;

/// What the operator reads in a prompt and in the journal.
const INTENT: &str = "Put a question to this chat (tabwarden ask)";

pub struct Page<'a> {
    caller: &'a Caller<'a>,
    pub session: String,
    url: Mutex<String>,
}

impl<'a> Page<'a> {
    pub fn new(caller: &'a Caller<'a>, session: String) -> Self {
        Self { caller, session, url: Mutex::default() }
    }

    pub async fn call(&self, action: &str, args: Value) -> Result<Value> {
        let mut args = if let Value::Object(args) = args { args } else { Default::default() };
        if !matches!(action, "read" | "wait" | "snapshot") {
            args.insert("intent".into(), INTENT.into());
        }
        let (session, door, progress) = (Some(self.session.clone()), self.caller.door, action != "wait");
        let call = Call { action: action.into(), args, session, door, progress, ..Call::default() };
        let data = match self.caller.host.call(call, |note| self.caller.progress(&note)).await {
            Err(fault) if fault.code == Code::NoTab && self.is_orphaned().await => {
                fail!(HostUnavailable, "the host was restarted, and no longer drives the chat's tab")
            }
            outcome => outcome?,
        };
        if let Some(url) = data["url"].as_str() {
            url.clone_into(&mut self.url.lock());
        }
        Ok(data)
    }

    async fn is_orphaned(&self) -> bool {
        let (session, door) = (Some(self.session.clone()), self.caller.door);
        let listed =
            self.caller.host.call(Call { action: "list_tabs".into(), session, door, ..Call::default() }, drop).await;
        listed
            .is_ok_and(|data| data["tabs"].as_array().into_iter().flatten().any(|tab| tab["previous_session"] == true))
    }

    /// As of the last reply that told it.
    pub fn url(&self) -> String {
        self.url.lock().clone()
    }

    /// Null if nothing visible matches.
    async fn see(&self, action: &str, css: &str, mut args: Value) -> Result<Value> {
        if css.is_empty() {
            return Ok(Value::Null);
        }
        args["selector"] = css.into();
        let mut outcome = self.call(action, args.clone()).await;
        // The page was between two documents.
        if outcome.as_ref().is_err_and(|fault| matches!(fault.code, Code::ElementStale | Code::BrowserError)) {
            outcome = self.call(action, args).await;
        }
        outcome.or_else(|fault| if fault.code == Code::ElementNotFound { Ok(Value::Null) } else { Err(fault) })
    }

    /// Each outermost visible match, as Markdown.
    pub async fn parts(&self, css: &str) -> Result<Vec<String>> {
        let data = self.see("read", css, json!({"max_chars": 0, "urls": true})).await?;
        Ok(data["parts"].as_array().into_iter().flatten().filter_map(Value::as_str).map(unescaped).collect())
    }

    pub async fn text(&self, css: &str) -> Result<String> {
        Ok(self.parts(css).await?.join("\n\n"))
    }

    pub async fn shows(&self, css: &str) -> Result<bool> {
        Ok(!self.parts(css).await?.is_empty())
    }

    /// The matches that have a ref, as nodes of a snapshot's tree.
    pub async fn controls(&self, css: &str) -> Result<Vec<Value>> {
        let data = self.see("snapshot", css, json!({"format": "tree", "urls": true})).await?;
        Ok(data["tree"].as_array().into_iter().flatten().filter(|node| node["ref"].is_string()).cloned().collect())
    }

    pub async fn click(&self, selector: impl Into<Value>) -> Result<()> {
        self.call("click", json!({"selector": selector.into()})).await.map(drop)
    }

    /// Whether there was one to click.
    pub async fn click_last(&self, css: &str) -> Result<bool> {
        let Some(mut last) = self.controls(css).await?.pop() else { return Ok(false) };
        self.click(last["ref"].take()).await.map(|()| true)
    }

    /// Whether the condition of `wait` came true in time.
    pub async fn wait(&self, mut condition: Value, patience: Duration) -> Result<bool> {
        condition["timeout_ms"] = json!(patience.min(Duration::from_secs(120)).as_millis() as u64);
        match self.call("wait", condition).await {
            Err(fault) if fault.code == Code::WaitTimeout => Ok(false),
            outcome => outcome.map(|_| true),
        }
    }

    pub async fn close(&self) -> Result<()> {
        self.call("close_session", json!({})).await.map(drop)
    }
}

/// CSS that matches what any of these does.
pub fn any_of(selectors: &[&str]) -> String {
    selectors.iter().copied().filter(|css| !css.is_empty()).collect::<Vec<_>>().join(", ")
}
