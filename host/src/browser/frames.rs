//! Which document lies in which frame element.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::join_all;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabwarden_shared::engine::{Bounds, Request};
use tabwarden_shared::{Result, error};
use url::Url;

use super::{Incoming, Query, Tab};

const GREETING_MS: u32 = 500;
const MAX_KNOWN: usize = 2000;

/// One document in one frame. Its origin is the browser's word, never the page's.
#[derive(Debug)]
pub struct Frame {
    pub(super) id: i32,
    pub document: String,
    /// `null` in a sandbox.
    pub origin: String,
    /// Whose content it is: its origin, or in a sandbox its address, or else that of the frame around it.
    pub site: Option<Url>,
    /// The document around it, and the id of the frame element there.
    pub holder: Option<(Arc<Frame>, u32)>,
}

impl Frame {
    pub(super) fn of(id: i32, holder: Option<(Arc<Frame>, u32)>, answer: &Incoming) -> Arc<Self> {
        let address = || {
            Url::parse(&answer.url)
                .ok()
                .filter(|url| holder.is_none() || !matches!(url.scheme(), "about" | "data" | "blob"))
        };
        let site = Url::parse(&answer.origin).ok().or_else(address).or_else(|| holder.as_ref()?.0.site.clone());
        Arc::new(Self { id, document: answer.document.clone(), origin: answer.origin.clone(), site, holder })
    }

    /// Itself and the frames around it, innermost first.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |frame| frame.holder.as_ref().map(|holder| &*holder.0))
    }

    pub fn top(&self) -> &Self {
        self.chain().last().unwrap_or(self)
    }
}

/// Where a frame's window lies in the window around it.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct FrameWindow {
    origin: [f64; 2],
    scale: [f64; 2],
    pub bounds: Bounds,
    /// Rotated or mirrored, so that points cannot be converted.
    pub askew: bool,
}

impl FrameWindow {
    pub fn outward(&self, point: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| self.origin[axis] + point[axis] * self.scale[axis])
    }

    pub fn inward(&self, point: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| (point[axis] - self.origin[axis]) / self.scale[axis])
    }

    /// The part of a box that the frame shows, in the outer window.
    pub fn outward_box(&self, [left, top, width, height]: Bounds) -> Bounds {
        let [x, y, across, down] = self.bounds;
        let ([left, top], [right, bottom]) = (self.outward([left, top]), self.outward([left + width, top + height]));
        let (left, top) = (left.max(x), top.max(y));
        if self.askew {
            self.bounds
        } else {
            [left, top, (right.min(x + across) - left).max(0.0), (bottom.min(y + down) - top).max(0.0)]
        }
    }
}

/// The browser's id of the frame in each frame element, by document and element.
#[derive(Default)]
pub struct FrameMap(HashMap<(String, u32), i32>);

impl Tab {
    /// Runs the engine in each of a document's frame elements.
    pub async fn engine_in_frames<T: DeserializeOwned>(
        &self,
        parent: &Arc<Frame>,
        holders: &[u32],
        request: &Request,
    ) -> Vec<Result<(T, Arc<Frame>)>> {
        self.call_in_frames(parent, holders, "engine", request).await
    }

    /// The document in a frame element.
    pub async fn frame_in(&self, parent: &Arc<Frame>, holder: u32) -> Result<Arc<Frame>> {
        Ok(self.call_in_frames::<u32>(parent, &[holder], Query::ChangeCount.into(), &json!({})).await.remove(0)?.1)
    }

    async fn call_in_frames<T: DeserializeOwned>(
        &self,
        parent: &Arc<Frame>,
        holders: &[u32],
        name: &str,
        args: &impl serde::Serialize,
    ) -> Vec<Result<(T, Arc<Frame>)>> {
        let key = |holder: &u32| (parent.document.clone(), *holder);
        let run = async |holder: &u32| {
            let id = self
                .frames
                .lock()
                .0
                .get(&key(holder))
                .copied()
                .ok_or_else(|| error!(BrowserError, "the frame cannot be read"))?;
            let answer = self.call(id, None, name, args).await.inspect_err(|fault| {
                // A frame element that is put back into its page gets a new frame.
                if fault.message.contains("No frame with id") {
                    self.frames.lock().0.remove(&key(holder));
                }
            })?;
            Ok((answer.parse()?, Frame::of(id, Some((parent.clone(), *holder)), &answer)))
        };
        let unknown = || {
            holders
                .iter()
                .filter(|holder| !self.frames.lock().0.contains_key(&key(holder)))
                .copied()
                .collect::<Vec<_>>()
        };
        let at_first = unknown();
        self.introduce(parent, &at_first).await.ok();
        let outcomes = join_all(holders.iter().map(run)).await;
        let now = unknown();
        if now.iter().all(|holder| at_first.contains(holder)) {
            return outcomes;
        }
        self.introduce(parent, &now).await.ok();
        join_all(holders.iter().map(run)).await
    }

    /// Chrome tells a frame's parent but not its element, so each element greets its frame and the frames say who it was.
    async fn introduce(&self, parent: &Frame, holders: &[u32]) -> Result<()> {
        if holders.is_empty() {
            return Ok(());
        }
        let all: Vec<Value> = self.browser.api("webNavigation.getAllFrames", json!([{"tabId": self.id}])).await?;
        let known: Vec<i32> =
            self.frames.lock().0.iter().filter(|(key, _)| key.0 == parent.document).map(|(_, id)| *id).collect();
        let children =
            all.iter().filter(|frame| frame["parentDocumentId"] == *parent.document && frame["errorOccurred"] != true);
        let strangers =
            children.filter_map(|frame| Some(frame["frameId"].as_i64()? as i32)).filter(|id| !known.contains(id));
        let listen = async |id| self.call(id, None, Query::ListenForGreeting.into(), &json!({})).await.map(|_| id);
        let listening: Vec<i32> = join_all(strangers.map(listen)).await.into_iter().flatten().collect();

        let nonce = uuid::Uuid::new_v4().to_string();
        self.query::<()>(parent, Query::Greet, json!({"ids": holders, "nonce": nonce})).await?;
        let asked = json!({"nonce": nonce, "ms": GREETING_MS});
        let hear =
            async |id| Some((self.call(id, None, Query::Greeting.into(), &asked).await.ok()?.parse::<u32>().ok()?, id));
        let mut answers: futures_util::stream::FuturesUnordered<_> = listening.into_iter().map(hear).collect();
        // Hidden frames are greeted by nobody, and are not waited for.
        let mut missing = holders.len();
        while missing > 0
            && let Some(answer) = futures_util::StreamExt::next(&mut answers).await
        {
            let Some((holder, id)) = answer.filter(|(holder, _)| holders.contains(holder)) else { continue };
            let mut frames = self.frames.lock();
            if frames.0.len() >= MAX_KNOWN {
                frames.0.clear();
            }
            frames.0.insert((parent.document.clone(), holder), id);
            missing -= 1;
        }
        Ok(())
    }

    pub async fn frame_window(&self, (parent, holder): &(Arc<Frame>, u32)) -> Result<FrameWindow> {
        self.query(parent, Query::FrameWindow, json!({"id": holder})).await
    }

    /// Converts boxes from a frame's window to the tab's.
    pub async fn boxes_in_tab(&self, frame: &Frame, mut boxes: Vec<Bounds>) -> Result<Vec<Bounds>> {
        for holder in
            frame.chain().filter_map(|inner| inner.holder.as_ref()).filter(|_| !boxes.is_empty()).collect::<Vec<_>>()
        {
            let window = self.frame_window(holder).await?;
            boxes.iter_mut().for_each(|bounds| *bounds = window.outward_box(*bounds));
        }
        Ok(boxes)
    }
}
