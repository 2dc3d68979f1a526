//! Looking at a tab: the outlines of all its frames, joined, masked as a whole, and given refs.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use serde_json::{Value, json};
use tabwarden_shared::engine::{Look, Outlined, Request};
use tabwarden_shared::page::text::{Spaces, clean, shortened};
use tabwarden_shared::page::{Head, MASK, MAX_DEPTH, Node, Role, States, unpack};
use tabwarden_shared::view::{self, escaped};
use tabwarden_shared::{Code, Result, error};
use url::Url;

use super::{Turn, sites};
use crate::browser::{Frame, Tab};

/// In one document.
const MAX_FRAMES: usize = 200;
const MAX_FRAME_DEPTH: usize = 8;
const TITLE_LENGTH: usize = 300;

/// All of it is masked.
pub struct Sight {
    /// Each `id` is a ref.
    pub nodes: Vec<Node>,
    pub head: Head,
    pub top: Arc<Frame>,
    /// Frames of sites that the operator has yet to allow, by ref.
    pub withheld: Vec<(u32, Url)>,
    pub(super) documents: Vec<Hidden>,
}

/// What was masked in one document, for those who must find it on the page again.
pub(super) struct Hidden {
    pub frame: Arc<Frame>,
    pub changes: u32,
    pub texts: Vec<String>,
    /// Which of the texts are drawn as text, and so must be found.
    pub drawn: Vec<usize>,
    /// Fields and controls that hold a secret, and frames that cannot be seen into.
    pub ids: Vec<u32>,
}

impl Hidden {
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.ids.is_empty()
    }

    pub fn args(&self) -> Value {
        json!({"texts": self.texts, "ids": self.ids})
    }
}

struct Part {
    frame: Arc<Frame>,
    head: Head,
    nodes: Vec<Node>,
    /// One for each frame node, in order.
    frames: Vec<Result<Part, Unseen>>,
}

enum Unseen {
    Unreadable,
    Denied,
    Withheld(Url),
}

pub async fn look(turn: &Turn<'_>, tab: &Tab, wish: &Look) -> Result<Sight> {
    let (outlined, top) = tab.engine_top::<Outlined>(&Request::Outline(wish.clone())).await?;
    sites::admit_frame(turn, &top).await?;
    let request = Request::Outline(Look { chosen: None, ..wish.clone() });
    let part = gather(turn, tab, &request, outlined, top.clone()).await?;
    // A page that the operator took over meanwhile is not the agent's to see.
    turn.ensure_free()?;

    let mut head = part.head.clone();
    let mut joined = Joined::default();
    joined.add(part, 0, States::empty(), &mut head);
    let Joined { mut nodes, documents_of, mut documents, withheld } = joined;

    #[cfg(feature = "scenes")]
    super::scenes::note(&nodes);
    // Emphasis may split a secret. A page where it does is read without it.
    let mut plain = if wish.rich { view::without_styles(&nodes) } else { Vec::new() };
    let in_plain = turn.app.masker.mask_outline(turn, &mut plain);
    let hidden = turn.app.masker.mask_outline(turn, &mut nodes);
    let is_restyled =
        !in_plain.is_empty() && in_plain.iter().map(|found| &found.1).ne(hidden.iter().map(|found| &found.1));
    for (index, text) in hidden {
        let (node, document) = (&nodes[index], &mut documents[documents_of[index]]);
        document.drawn.extend((node.role == Role::Text).then_some(document.texts.len()));
        document.texts.push(text);
        document.ids.extend((node.id != 0).then_some(node.id));
    }
    if wish.urls {
        turn.app.links.note(&nodes);
    }
    let mut refs = tab.refs.lock();
    let mut present = 0;
    for (node, document) in nodes.iter_mut().zip(documents_of).filter(|(node, _)| node.id != 0) {
        documents[document].ids.extend((node.field.is_some() && node.value == MASK).then_some(node.id));
        refs.assign(&documents[document].frame, node);
        present += 1;
    }
    if !head.partial {
        refs.sweep(present);
    }
    let withheld = withheld.into_iter().map(|(index, site)| (nodes[index].id, site)).collect();
    if is_restyled {
        let refs = nodes.iter().map(|node| node.id).filter(|id| *id != 0);
        plain.iter_mut().filter(|node| node.id != 0).zip(refs).for_each(|(node, id)| node.id = id);
        nodes = plain;
    }
    (head.title, head.url) = (turn.title(&head.title), turn.app.mask_text(&head.url));
    Ok(Sight { nodes, head, top, withheld, documents })
}

impl Turn<'_> {
    /// A page's title, fit to stand among refs.
    pub fn title(&self, raw: &str) -> String {
        escaped(&shortened(&self.app.mask_text(&clean(raw, Spaces::Collapse)), TITLE_LENGTH))
    }
}

pub(super) fn nodes_of(outlined: &Outlined) -> Result<Vec<Node>> {
    unpack(&outlined.nodes).ok_or_else(|| error!(BrowserError, "the page's outline is malformed"))
}

fn gather<'a>(
    turn: &'a Turn<'a>,
    tab: &'a Tab,
    request: &'a Request,
    outlined: Outlined,
    frame: Arc<Frame>,
) -> BoxFuture<'a, Result<Part>> {
    async move {
        let nodes = nodes_of(&outlined)?;
        let room = if frame.chain().count() < MAX_FRAME_DEPTH { MAX_FRAMES } else { 0 };
        let holders: Vec<u32> =
            nodes.iter().filter(|node| node.role == Role::Frame).map(|node| node.id).take(room).collect();
        let outlines = tab.engine_in_frames::<Outlined>(&frame, &holders, request).await;
        if let Some(fault) = outlines
            .iter()
            .filter_map(|outline| outline.as_ref().err())
            .find(|fault| matches!(fault.code, Code::DialogOpen | Code::OutcomeUnknown))
        {
            return Err(fault.clone());
        }
        let inside = outlines.into_iter().map(|outline| async move {
            let (outlined, inner) = outline.map_err(|_| Unseen::Unreadable)?;
            match &inner.site {
                Some(site) if sites::is_open(turn, site) => {
                    gather(turn, tab, request, outlined, inner).await.map_err(|_| Unseen::Unreadable)
                }
                Some(site) if sites::check(turn.app, site).is_ok() => Err(Unseen::Withheld(site.clone())),
                _ => Err(Unseen::Denied),
            }
        });
        let frames = join_all(inside).await;
        Ok(Part { frame, head: outlined.head, nodes, frames })
    }
    .boxed()
}

#[derive(Default)]
struct Joined {
    nodes: Vec<Node>,
    documents_of: Vec<usize>,
    documents: Vec<Hidden>,
    withheld: Vec<(usize, Url)>,
}

impl Joined {
    fn add(&mut self, part: Part, depth: u16, ambient: States, whole: &mut Head) {
        let document = self.documents.len();
        self.documents.push(Hidden {
            frame: part.frame,
            changes: part.head.changes,
            texts: Vec::new(),
            drawn: Vec::new(),
            ids: Vec::new(),
        });
        whole.partial |= part.head.partial;
        whole.incomplete |= part.head.incomplete;
        whole.removed |= part.head.removed;
        let mut frames = part.frames.into_iter();
        for mut node in part.nodes {
            node.depth += depth;
            node.states |= ambient;
            let (index, inner_depth, id) = (self.nodes.len(), node.depth + 1, node.id);
            let inherited = node.states & (States::INERT | States::OFF_SCREEN);
            let is_frame = node.role == Role::Frame;
            self.nodes.push(node);
            self.documents_of.push(document);
            if !is_frame {
                continue;
            }
            let remark = match frames.next().filter(|_| inner_depth < MAX_DEPTH).unwrap_or(Err(Unseen::Unreadable)) {
                Ok(inner) => {
                    // A frame needs a ref only to be scrolled.
                    if (0..2).any(|axis| inner.head.extent[axis] > inner.head.window[axis + 2] + 1.0) {
                        self.nodes[index].states |= States::SCROLLABLE;
                    } else {
                        self.nodes[index].id = 0;
                    }
                    self.add(inner, inner_depth, inherited, whole);
                    continue;
                }
                Err(Unseen::Unreadable) => "‹this frame cannot be read›",
                Err(Unseen::Denied) => "‹this frame's site is not allowed›",
                Err(Unseen::Withheld(site)) => {
                    self.withheld.push((index, site));
                    "‹the operator may be signed in here; to ask them, take a snapshot with this frame's ref as selector›"
                }
            };
            self.documents[document].ids.push(id);
            self.nodes.push(Node {
                depth: inner_depth,
                role: Role::Text,
                states: inherited,
                name: remark.to_owned(),
                ..Node::default()
            });
            self.documents_of.push(document);
        }
    }
}

impl Sight {
    pub fn has_secrets(&self) -> bool {
        self.documents.iter().any(|document| !document.is_empty())
    }

    /// The text selected in a frame, unless it touches anything masked.
    pub async fn selected_text(&self, tab: &Tab, frame: &Frame) -> Result<Option<String>> {
        match self.documents.iter().find(|document| document.frame.document == frame.document) {
            Some(hidden) => tab.query(frame, crate::browser::Query::SelectedText, hidden.args()).await,
            None => Ok(None),
        }
    }
}
