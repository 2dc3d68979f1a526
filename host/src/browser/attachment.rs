//! Getting the debugger onto a tab, and back onto it after it was lost.

use futures_util::future::{join_all, try_join_all};
use serde_json::{Value, json};
use tabwarden_shared::{Code, Error, Result, fail};

use super::listeners::EARLY_SCRIPT;
use super::tab::Command;
use super::{Query, Tab};

/// How often something that keeps the debugger off is cleared away.
const CLEARINGS: usize = 3;

pub(super) const FOREIGN_FRAME: &str = "the page holds a frame of another extension, so Chrome refuses the debugger";

/// Chrome keeps the debugger off a tab that holds a frame of another extension.
pub(super) fn is_for_foreign_frame(fault: &Error) -> bool {
    fault.code == Code::BrowserError && fault.message.contains("chrome-extension://")
}

impl Tab {
    pub fn mark_detached(&self) {
        self.state.send_modify(|state| {
            (state.attached, state.requested, state.intercepting) = (false, false, 0);
            state.dialog = None;
            state.frame_sessions.clear();
        });
    }

    /// Attaches the debugger unless it is attached. A foreign frame may drive it off again in the middle of that.
    pub async fn attach(&self) -> Result<()> {
        for _ in 0..CLEARINGS {
            match self.set_up().await {
                Err(fault) if fault.message == FOREIGN_FRAME => {}
                outcome => return outcome,
            }
        }
        self.set_up().await
    }

    /// Without this a background tab drops input and draws nothing.
    async fn set_up(&self) -> Result<()> {
        self.browser.reachable().await?;
        let _alone = self.attaching.lock().await;
        if self.state.borrow().attached {
            return Ok(());
        }
        // The operator may have cancelled the debugger on purpose.
        if self.owner.upgrade().is_none_or(|session| session.state().paused) {
            fail!(SessionPaused, "the operator has stopped the session");
        }
        let kept = self.browser.api::<Value>("tabs.update", json!([self.id, {"autoDiscardable": self.borrowed}]));
        self.take_debugger().await.map_err(|fault| self.explain(fault))?;
        let kept = kept.await?;
        let is_discarded = kept["discarded"] == true;
        if is_discarded || kept["width"] == 0 {
            self.size_like_neighbour(&kept["windowId"]).await?;
        }
        let (commits, was_known) = (self.state.borrow().commits, !self.state.borrow().loader.is_empty());
        // From here on events keep the state true, a detachment among them.
        self.state.send_modify(|state| {
            state.attached = true;
            state.discarded |= is_discarded;
        });
        // Tells of a crash that nobody heard.
        drop(self.command(None, "Inspector.enable", json!({})));
        let mut steps = self.prepare(None);
        steps.push(self.command(None, "Emulation.setFocusEmulationEnabled", json!({"enabled": true})));
        // No frame is ever acknowledged: being captured is what makes the tab render.
        drop(self.command(None, "Page.startScreencast", json!({"format": "jpeg", "maxWidth": 16, "maxHeight": 16})));
        let tree = self.command(None, "Page.getFrameTree", json!({}));
        let mut unfinished = Unfinished(Some(self));
        let tree = self.patiently(async { try_join_all(steps).await.and(tree.await) }).await;
        let has_page = tree.as_ref().is_ok_and(|tree| tree["frameTree"]["frame"]["url"] != "about:blank");
        match tree {
            // A document that has come since is newer than the tree.
            Ok(_) if self.state.borrow().commits != commits => {}
            Ok(tree) if was_known => self.catch_up(&tree["frameTree"]["frame"]).await?,
            Ok(tree) => self.state.send_modify(|state| {
                state.show(&tree["frameTree"]["frame"]);
                state.parsed |= kept["status"] == "complete";
            }),
            // The session must be able to answer, reload or wait out such a page.
            Err(fault) if matches!(fault.code, Code::DialogOpen | Code::TabCrashed | Code::PageUnresponsive) => {}
            Err(fault) => return Err(fault),
        }
        unfinished.0 = None;
        if has_page {
            self.retell_listeners().await.ok();
        }
        Ok(())
    }

    async fn take_debugger(&self) -> Result<()> {
        let target = json!({"tabId": self.id});
        let attach = || self.browser.api::<Value>("debugger.attach", json!([target, "1.3"]));
        for _ in 0..CLEARINGS {
            let hindrance = match attach().await {
                // A restarted worker does not know what its forerunner held, and a foreign frame locks what is held.
                Err(fault) if fault.message.contains("already attached") => {
                    self.browser.api::<Value>("debugger.detach", json!([target])).await.err()
                }
                Err(fault) if is_for_foreign_frame(&fault) => Some(fault),
                attached => return attached.map(drop),
            };
            if hindrance.as_ref().is_some_and(is_for_foreign_frame) {
                self.drop_foreign_frames().await?;
            }
        }
        attach().await.map(drop)
    }

    /// A tab that was discarded has no size until somebody looks at it.
    async fn size_like_neighbour(&self, window: &Value) -> Result<()> {
        let shown: Value = self.browser.api("tabs.query", json!([{"windowId": window, "active": true}])).await?;
        let (width, height) = (&shown[0]["width"], &shown[0]["height"]);
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 0, "mobile": false});
        drop(self.command(None, "Emulation.setDeviceMetricsOverride", metrics));
        Ok(())
    }

    async fn drop_foreign_frames(&self) -> Result<()> {
        let frames: Vec<Value> = self.browser.api("webNavigation.getAllFrames", json!([{"tabId": self.id}])).await?;
        let ids = frames.iter().filter_map(|frame| frame["frameId"].as_i64());
        join_all(ids.map(async |id| self.call(id as i32, None, Query::DropForeignFrames.into(), &json!({})).await))
            .await;
        // The browser has learnt of the removal once a later message has come from the page.
        self.query_top::<()>(Query::NextFrames, json!({"count": 1})).await.map(drop)
    }

    /// Makes up for the events that were missed without a debugger.
    async fn catch_up(&self, frame: &Value) -> Result<()> {
        self.state.send_modify(|state| {
            state.commits += u64::from(frame["loaderId"] != state.loader);
            state.show(frame);
            state.loading = true;
        });
        if self.browser.api::<Value>("tabs.get", json!([self.id])).await?["status"] != "loading" {
            self.state.send_modify(|state| (state.loading, state.parsed) = (false, true));
        }
        Ok(())
    }

    /// What the tab and each of its frames in another process need.
    pub(super) fn prepare(&self, session: Option<&str>) -> Vec<Command> {
        let follow = json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{"type": "iframe"}]});
        let early = json!({"source": EARLY_SCRIPT, "runImmediately": true});
        let always = [
            ("Page.enable", json!({})),
            ("Page.addScriptToEvaluateOnNewDocument", early),
            ("Target.setAutoAttach", follow),
        ];
        let recording = self.records.lock().domains();
        always.into_iter().chain(recording).map(|(method, params)| self.command(session, method, params)).collect()
    }
}

/// A set-up that fails or is cancelled half way must be done again.
struct Unfinished<'a>(Option<&'a Tab>);

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        self.0.iter().for_each(|tab| tab.mark_detached());
    }
}
