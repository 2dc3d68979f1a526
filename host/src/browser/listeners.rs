//! The listeners of a document that was there before the early script: a pop-up's, or a borrowed tab's.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tabwarden_shared::Result;
use tokio::time::Instant;

use super::Tab;
use super::navigation::LOAD_PATIENCE;

pub(super) const EARLY_SCRIPT: &str = include_str!("../../../extension/static/early.js");
const LOAD_POLL: Duration = Duration::from_millis(50);
const MAX_ELEMENTS: usize = 2000;
const OBJECTS: &str = "tabwarden-listeners";
/// Adding a null listener does nothing, except that the early script notes it.
const RETELL: &str = "function (types) { for (const type of types) this.addEventListener(type, null); }";

impl Tab {
    /// A pop-up's first document may have been on its way as the debugger came. It then misses the early script, and no
    /// event tells of it, so the browser is asked.
    pub async fn catch_first_document(&self) -> Result<()> {
        let deadline = Instant::now() + LOAD_PATIENCE;
        while !self.until(LOAD_POLL, |state| state.commits > 0 && state.parsed).await && Instant::now() < deadline {
            let tab: Value = self.browser.api("tabs.get", json!([self.id])).await?;
            if tab["status"] == "complete" && tab["pendingUrl"].is_null() {
                break;
            }
        }
        self.devtools("Runtime.evaluate", json!({"expression": EARLY_SCRIPT})).await?;
        let tree = self.devtools("Page.getFrameTree", json!({})).await?;
        self.state.send_modify(|state| {
            if state.commits == 0 {
                state.show(&tree["frameTree"]["frame"]);
                state.parsed = true;
            }
        });
        self.retell_listeners().await
    }

    pub(super) async fn retell_listeners(&self) -> Result<()> {
        let document = self.devtools("Runtime.evaluate", json!({"expression": "document"})).await?;
        let asked = json!({"objectId": document["result"]["objectId"], "depth": -1, "pierce": true});
        let found = self.devtools("DOMDebugger.getEventListeners", asked).await?;
        let mut types_of_node: BTreeMap<u64, Vec<&Value>> = BTreeMap::new();
        for listener in found["listeners"].as_array().into_iter().flatten() {
            let node = listener["backendNodeId"].as_u64().unwrap_or_default();
            types_of_node.entry(node).or_default().push(&listener["type"]);
        }
        let retell = async |node: u64, types: Value| {
            let node = self.devtools("DOM.resolveNode", json!({"backendNodeId": node, "objectGroup": OBJECTS})).await?;
            let call = json!({"objectId": node["object"]["objectId"], "functionDeclaration": RETELL, "arguments": [{"value": types}]});
            self.devtools("Runtime.callFunctionOn", call).await
        };
        let calls: Vec<_> =
            types_of_node.iter().take(MAX_ELEMENTS).map(|(node, types)| retell(*node, json!(types))).collect();
        join_all(calls).await;
        self.devtools("Runtime.releaseObjectGroup", json!({"objectGroup": OBJECTS})).await.map(drop)
    }
}
