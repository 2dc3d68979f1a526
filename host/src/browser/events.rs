//! Keeps a tab's state up to date from the debugger's events.

use serde_json::{Value, json};
use tabwarden_shared::page::text::{Spaces, clean, shortened};
use tabwarden_shared::view::escaped;

use super::{Dialog, News, Tab, TabState};

const MAX_NEWS: usize = 20;
const DIALOG_LENGTH: usize = 2000;

fn address_of(frame: &Value) -> String {
    format!("{}{}", text(&frame["url"]), text(&frame["urlFragment"]))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl TabState {
    /// Whether the agent gave the page input a moment ago.
    pub fn is_acting(&self) -> bool {
        self.intercepting > 0
    }

    /// Whether its page can do nothing as things stand.
    pub(super) fn is_stopped(&self) -> bool {
        self.dialog.is_some() || self.gone || self.crashed || self.discarded
    }

    /// Notes the debugger's description of the top frame.
    pub(super) fn show(&mut self, frame: &Value) {
        (self.main_frame, self.url) = (text(&frame["id"]).to_owned(), address_of(frame));
        self.loader = text(&frame["loaderId"]).to_owned();
        self.unreachable = frame["unreachableUrl"].as_str().map(str::to_owned);
    }

    pub fn announce(&mut self, news: News) {
        if self.news.len() < MAX_NEWS {
            self.news.push(news);
        }
    }
}

impl Tab {
    /// `session` is that of a frame in another process. `mask` hides the secrets in a page's text before it is cut.
    pub fn hear(&self, session: Option<&str>, method: &str, params: &Value, mask: impl Fn(&str) -> String) {
        let is_top = session.is_none();
        match method {
            "Target.attachedToTarget" => {
                let child = text(&params["sessionId"]);
                drop(self.prepare(Some(child)));
                drop(self.command(Some(child), "Runtime.runIfWaitingForDebugger", json!({})));
            }
            // The session is closing the tab, and nobody is left to ask.
            "Page.javascriptDialogOpening" if self.state.borrow().closing => {
                return drop(self.command(None, "Page.handleJavaScriptDialog", json!({"accept": true})));
            }
            _ if method.starts_with("Network.") || method.starts_with("Runtime.") || method.starts_with("Log.") => {
                return self.records.lock().hear(session, method, params, &mask);
            }
            _ => {}
        }
        self.state.send_modify(|state| {
            let is_main = is_top && params["frameId"] == state.main_frame;
            if matches!(method, "Page.frameStoppedLoading" | "Page.navigatedWithinDocument" | "Page.downloadWillBegin")
            {
                state.moving_frames.retain(|frame| params["frameId"] != **frame);
            }
            match method {
                "Page.frameRequestedNavigation" if is_main && params["disposition"] == "currentTab" => {
                    state.requested = true
                }
                "Page.frameRequestedNavigation" if state.is_acting() && params["disposition"] == "currentTab" => {
                    if matches!(text(&params["reason"]), "anchorClick" | "formSubmissionGet" | "formSubmissionPost") {
                        state.moving_frames.push(text(&params["frameId"]).to_owned());
                    }
                }
                "Page.frameStartedLoading" if is_main => {
                    (state.requested, state.loading) = (false, true);
                    state.starts += 1;
                }
                "Page.frameNavigated" if is_top && params["frame"]["parentId"].is_null() => {
                    state.show(&params["frame"]);
                    (state.requested, state.crashed, state.stuck) = (false, false, false);
                    state.parsed = params["type"] == "BackForwardCacheRestore";
                    state.moving_frames.clear();
                    state.commits += 1;
                }
                "Page.navigatedWithinDocument" if is_main => {
                    (state.url, state.requested) = (text(&params["url"]).to_owned(), false)
                }
                "Page.domContentEventFired" if is_top => state.parsed = true,
                "Page.frameStoppedLoading" if is_main => state.loading = false,
                "Page.javascriptDialogOpening" => {
                    let message =
                        escaped(&shortened(&mask(&clean(text(&params["message"]), Spaces::Collapse)), DIALOG_LENGTH));
                    state.dialog = Some(Dialog {
                        kind: text(&params["type"]).to_owned(),
                        message,
                        url: text(&params["url"]).to_owned(),
                        default: params["defaultPrompt"].as_str().map(str::to_owned),
                    });
                }
                "Page.javascriptDialogClosed" => state.dialog = None,
                // One without a gesture is mostly blocked, and is not waited for.
                "Page.windowOpen" if params["userGesture"] == true => state.expected_tabs += 1,
                "Page.downloadWillBegin" => {
                    let name = clean(text(&params["suggestedFilename"]), Spaces::Collapse);
                    state.requested = false;
                    state.announce(News::Download { url: text(&params["url"]).to_owned(), name });
                }
                "Page.fileChooserOpened" => {
                    state.file_chooser = Some((session.map(str::to_owned), params.clone()));
                    state.announce(News::FileChooser);
                }
                "Input.dragIntercepted" => state.dragged = Some(params["data"].clone()),
                "Inspector.targetCrashed" if is_top => {
                    (state.crashed, state.loading, state.dialog) = (true, false, None)
                }
                "Inspector.targetReloadedAfterCrash" if is_top => state.crashed = false,
                "Target.attachedToTarget" => state.frame_sessions.push(text(&params["sessionId"]).to_owned()),
                "Target.detachedFromTarget" => state.frame_sessions.retain(|known| params["sessionId"] != **known),
                _ => {}
            }
        });
    }
}
