//! Everything that acts on a page. None of it can be called without the gate's permit.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabwarden_shared::catalog::Button;
use tabwarden_shared::keys::{Chord, Modifiers};
use tabwarden_shared::{Code, Result, fail};

use super::attachment::is_for_foreign_frame;
use super::{Frame, News, Tab};
use crate::guard::Permit;

/// A file chooser opens as usual once the agent has been still for this long, since the operator may use the tab too.
const INTERCEPTION: Duration = Duration::from_millis(1500);
const CHOOSER_PATIENCE: Duration = Duration::from_secs(2);
const SCRIPT_PATIENCE: Duration = Duration::from_secs(120);

/// The probe's primitives that the page can notice.
#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub enum Edit {
    Choose,
    Enter,
    FocusOn,
    InsertSecret,
    OpenChooser,
    ScrollPane,
    SetValue,
}

#[derive(Clone, Copy, Debug)]
pub enum Pointer {
    Move,
    Press(Button, u8),
    Release(Button, u8),
    /// A move with the left button held.
    Drag,
    /// Pixels to the right and down.
    Wheel([f64; 2]),
}

impl Tab {
    pub async fn edit<T: DeserializeOwned>(&self, _: &Permit, frame: &Frame, edit: Edit, args: Value) -> Result<T> {
        self.note_input();
        self.call(frame.id, Some(&frame.document), edit.into(), &args).await?.parse()
    }

    /// Sends all events at once and then waits. A dialog or a closing tab keeps the last answers back, yet proves that
    /// the input arrived.
    async fn dispatch(self: &Arc<Self>, events: impl IntoIterator<Item = (&'static str, Value)>) -> Result<()> {
        if let Some(obstacle) = self.obstacle(&self.state.borrow()) {
            return Err(obstacle);
        }
        let events: Vec<_> = events.into_iter().collect();
        let send = async || {
            self.intercept_choosers();
            let sent: Vec<_> =
                events.iter().map(|(method, params)| self.command(None, method, params.clone())).collect();
            self.patiently(join_all(sent).map(Ok)).await
        };
        self.attach().await?;
        let mut answers = send().await;
        // The focus may have brought up another extension's frame. Chrome then refuses the input, and the page gets none.
        if answers.as_ref().is_ok_and(|all| all.iter().all(|answer| answer.as_ref().is_err_and(is_for_foreign_frame))) {
            self.mark_detached();
            self.attach().await?;
            answers = send().await;
        }
        match answers
            .and_then(|all| all.into_iter().find_map(Result::err).map_or(Ok(()), |fault| Err(self.explain(fault))))
        {
            Err(fault) if !matches!(fault.code, Code::DialogOpen | Code::NoTab) => Err(fault),
            _ => Ok(()),
        }
    }

    /// Keeps a native file dialog from opening in the operator's face.
    fn intercept_choosers(self: &Arc<Self>) {
        let switch = |tab: &Self, enabled: bool| {
            drop(tab.send_all("Page.setInterceptFileChooserDialog", &json!({"enabled": enabled})))
        };
        self.state.send_modify(|state| state.intercepting += 1);
        if self.state.borrow().intercepting > 1 {
            return;
        }
        switch(self, true);
        let tab = self.clone();
        tokio::spawn(async move {
            let mut seen = 0;
            while seen != tab.state.borrow().intercepting {
                seen = tab.state.borrow().intercepting;
                tokio::time::sleep(INTERCEPTION).await;
            }
            tab.state.send_modify(|state| state.intercepting = 0);
            switch(&tab, false);
        });
    }

    pub async fn pointer(self: &Arc<Self>, _: &Permit, steps: &[(Pointer, [f64; 2])]) -> Result<()> {
        let event = |(step, [x, y]): &(Pointer, [f64; 2])| {
            let name = |button| if button == Button::Left { ("left", 1) } else { ("right", 2) };
            let (kind, (button, buttons), count) = match *step {
                Pointer::Move => ("mouseMoved", ("none", 0), 0),
                Pointer::Wheel(_) => ("mouseWheel", ("none", 0), 0),
                Pointer::Drag => ("mouseMoved", name(Button::Left), 0),
                Pointer::Press(button, count) => ("mousePressed", name(button), count),
                Pointer::Release(button, count) => ("mouseReleased", (name(button).0, 0), count),
            };
            let mut params =
                json!({"type": kind, "x": x, "y": y, "button": button, "buttons": buttons, "clickCount": count});
            if let Pointer::Wheel([dx, dy]) = *step {
                (params["deltaX"], params["deltaY"]) = (dx.into(), dy.into());
            }
            ("Input.dispatchMouseEvent", params)
        };
        self.dispatch(steps.iter().map(event).collect::<Vec<_>>()).await
    }

    pub async fn key(self: &Arc<Self>, _: &Permit, chord: &Chord) -> Result<()> {
        let event = |kind: &str| {
            let mut params = json!({
                "type": kind,
                "key": chord.key,
                "code": chord.code,
                "windowsVirtualKeyCode": chord.key_code,
                "modifiers": chord.modifiers.bits(),
            });
            match chord.text() {
                _ if kind == "keyUp" => {}
                Some(text) => params["text"] = text.into(),
                None => params["commands"] = json!(mac_command(chord).as_slice()),
            }
            ("Input.dispatchKeyEvent", params)
        };
        self.dispatch([event(if chord.text().is_some() { "keyDown" } else { "rawKeyDown" }), event("keyUp")]).await
    }

    /// Puts text in at the focus, as an input method would, and lifts a nameless key for pages that hear only that.
    pub async fn insert(self: &Arc<Self>, _: &Permit, text: &str) -> Result<()> {
        let key_up = json!({"type": "keyUp", "key": "Unidentified"});
        self.dispatch([("Input.insertText", json!({"text": text})), ("Input.dispatchKeyEvent", key_up)]).await
    }

    /// While on, an HTML drag is handed to us instead of to the OS.
    pub async fn intercept_drags(&self, _: &Permit, enabled: bool) -> Result<()> {
        self.state.send_modify(|state| state.dragged = None);
        self.devtools("Input.setInterceptDrags", json!({"enabled": enabled})).await.map(drop)
    }

    /// Whether an HTML drag has begun.
    pub fn is_dragging(&self) -> bool {
        self.state.borrow().dragged.is_some()
    }

    /// What the drag carries.
    pub fn dragged_texts(&self) -> Vec<String> {
        let state = self.state.borrow();
        let items = state.dragged.iter().filter_map(|data| data["items"].as_array()).flatten();
        items.map(|item| super::events::text(&item["data"]).to_owned()).collect()
    }

    /// `kind` is `dragEnter`, `dragOver` or `drop`.
    pub async fn carry(self: &Arc<Self>, _: &Permit, kind: &str, [x, y]: [f64; 2]) -> Result<()> {
        let data = self.state.borrow().dragged.clone();
        self.dispatch([("Input.dispatchDragEvent", json!({"type": kind, "x": x, "y": y, "data": data}))]).await
    }

    /// Lets the probe open a hidden input's chooser, which takes a user's gesture.
    pub async fn allow_chooser(self: &Arc<Self>, _: &Permit) -> Result<()> {
        self.intercept_choosers();
        self.command_all("Runtime.evaluate", &json!({"expression": "0", "userGesture": true})).await.map(drop)
    }

    pub fn forget_chooser(&self) {
        self.state.send_modify(|state| state.file_chooser = None);
    }

    /// Answers the chooser that was just asked for.
    pub async fn choose_files(&self, _: &Permit, files: &[String]) -> Result<()> {
        self.until(CHOOSER_PATIENCE, |state| state.file_chooser.is_some()).await;
        let mut chooser = None;
        self.state.send_modify(|state| {
            chooser = state.file_chooser.take();
            state.news.retain(|news| !matches!(news, News::FileChooser));
        });
        let Some((session, chooser)) = chooser else {
            fail!(ElementUnsuitable, "it was clicked, but it asks for no file")
        };
        if files.len() > 1 && chooser["mode"] == "selectSingle" {
            fail!(InvalidArguments, "it takes one file, not {}", files.len());
        }
        let params = json!({"files": files, "backendNodeId": chooser["backendNodeId"]});
        self.patiently(self.command(session.as_deref(), "DOM.setFileInputFiles", params)).await.map(drop).map_err(
            |fault| {
                let is_barred = fault.message.contains("Not allowed");
                if is_barred {
                    fault.suggest(
                        "Ask the operator to turn on \"Allow access to file URLs\" for the tabwarden extension.",
                    )
                } else {
                    fault
                }
            },
        )
    }

    pub async fn answer_dialog(&self, _: &Permit, accept: bool, text: Option<&str>) -> Result<()> {
        let mut params = json!({"accept": accept});
        if let Some(text) = text {
            params["promptText"] = text.into();
        }
        // Cleared first, since the page may open the next one at once.
        self.state.send_modify(|state| state.dialog = None);
        self.command(None, "Page.handleJavaScriptDialog", params).await.map(drop)
    }

    /// A DevTools command of the agent's own.
    pub async fn granted(&self, _: &Permit, method: &str, params: Value) -> Result<Value> {
        self.patiently_for(SCRIPT_PATIENCE, self.command(None, method, params)).await
    }
}

/// On macOS the system, not the page, turns these keys into edits.
fn mac_command(chord: &Chord) -> Option<&'static str> {
    let with_command = chord.modifiers.contains(Modifiers::META);
    match &*chord.code {
        _ if !cfg!(target_os = "macos") => None,
        "KeyA" if with_command => Some("selectAll"),
        "KeyZ" if with_command => Some(if chord.modifiers.contains(Modifiers::SHIFT) { "redo" } else { "undo" }),
        _ => None,
    }
}
