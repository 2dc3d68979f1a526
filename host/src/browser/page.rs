//! Calls to the engine and the probe in one frame.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabwarden_shared::engine::Request;
use tabwarden_shared::link::{Order, PageCall};
use tabwarden_shared::page::{MAX_DEPTH, MAX_NODES};
use tabwarden_shared::{Code, Error, Result, error};

use super::tab::PAGE_PATIENCE;
use super::{Frame, Incoming, Tab};

/// A frame that hangs must not take the whole page's snapshot with it.
const FRAME_PATIENCE: Duration = Duration::from_secs(5);
/// How often a read is tried again because the document was replaced under it.
const NEW_DOCUMENT_TRIES: usize = 4;

/// The probe's primitives that need no permit: they read, wait or scroll.
#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub enum Query {
    AllTexts,
    AttributeValues,
    BecomesChecked,
    Bounds,
    ChangeCount,
    DropForeignFrames,
    ExpectKeys,
    FrameWindow,
    Greet,
    Greeting,
    HasLink,
    HitTest,
    Holds,
    IsHovered,
    ListenForGreeting,
    NextChange,
    NextFrames,
    Options,
    Quiesce,
    Reveal,
    Seal,
    SecretBoxes,
    SelectedText,
    SquarePictures,
    Unveil,
    Veil,
    Verdict,
    Whereabouts,
    WrittenTexts,
}

impl Tab {
    fn send<T: Serialize>(
        &self,
        frame: i32,
        document: Option<&str>,
        name: &str,
        args: &T,
    ) -> impl Future<Output = Result<Incoming>> + use<T> {
        let call =
            PageCall { tab: self.id as i32, frame, document: document.map(str::to_owned), name: name.to_owned() };
        self.browser.order(&Order::Page(call), args)
    }

    pub(super) async fn call(
        &self,
        frame: i32,
        document: Option<&str>,
        name: &str,
        args: &impl Serialize,
    ) -> Result<Incoming> {
        let patience = if frame == 0 || document.is_some() { PAGE_PATIENCE } else { FRAME_PATIENCE };
        let mut tries = if document.is_some() { 1 } else { NEW_DOCUMENT_TRIES };
        loop {
            if let Some(obstacle) = self.obstacle(&self.state.borrow()) {
                return Err(obstacle);
            }
            let answer = self.patiently_for(patience, self.send(frame, document, name, args)).await?;
            self.state.send_if_modified(|state| frame == 0 && std::mem::take(&mut state.stuck));
            let Some(fault) = &answer.fault else { return Ok(answer) };
            let error = self.obstacle(&self.state.borrow()).unwrap_or_else(|| page_error(fault));
            tries -= 1;
            if tries == 0 || error.code != Code::ElementStale {
                return Err(error);
            }
        }
    }

    /// Asks the document that `frame` stands for; fails if it has been replaced.
    pub async fn query<T: DeserializeOwned>(&self, frame: &Frame, query: Query, args: Value) -> Result<T> {
        self.call(frame.id, Some(&frame.document), query.into(), &args).await?.parse()
    }

    /// Like [`Self::query`], where the answer does not matter.
    pub fn tell(&self, frame: &Frame, query: Query) {
        drop(self.send(frame.id, Some(&frame.document), query.into(), &json!({})));
    }

    /// Asks whatever document the tab shows.
    pub async fn query_top<T: DeserializeOwned>(&self, query: Query, args: Value) -> Result<(T, Arc<Frame>)> {
        let answer = self.call(0, None, query.into(), &args).await?;
        Ok((answer.parse()?, Frame::of(0, None, &answer)))
    }

    pub async fn engine<T: DeserializeOwned>(&self, frame: &Frame, request: &Request) -> Result<T> {
        self.call(frame.id, Some(&frame.document), "engine", request).await?.parse()
    }

    pub async fn engine_top<T: DeserializeOwned>(&self, request: &Request) -> Result<(T, Arc<Frame>)> {
        let answer = self.call(0, None, "engine", request).await?;
        self.memory.lock().engine_in_worker = Some(answer.in_worker);
        Ok((answer.parse()?, Frame::of(0, None, &answer)))
    }
}

/// Messages start with "it", for the caller to put the selector in.
fn page_error(fault: &str) -> Error {
    let (name, detail) = fault.split_once(": ").unwrap_or((fault, ""));
    match name {
        "gone" | "disconnected" => error!(ElementStale, "it is no longer in the page"),
        "unreachable" if detail.contains("was removed") => error!(ElementStale, "it is no longer in the page"),
        "not_found" => error!(ElementNotFound, "it matches nothing"),
        "bad_selector" => {
            error!(InvalidArguments, "it is not valid CSS").suggest("Use a ref such as @e3, or standard CSS.")
        }
        "hidden" => error!(ElementObscured, "it is in the page but not shown")
            .suggest("Open the menu or section that holds it."),
        "disabled" => error!(ElementDisabled, "it is disabled"),
        "obscured" => error!(ElementObscured, "it is covered by {detail}"),
        "too_many_nodes" => error!(LimitReached, "the page has more than {MAX_NODES} nodes"),
        "too_deep" => error!(LimitReached, "the page nests its elements more than {MAX_DEPTH} deep"),
        "unreachable" => error!(BrowserError, "the browser does not let extensions read this page: {detail}"),
        _ => error!(BrowserError, "the page could not be read: {fault}"),
    }
}
