//! From a selector to one element, in whichever frame it lies, and the point in the tab that reaches it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tabwarden_shared::engine::{Aim, Aimed, Described, Hit, Locator, Measure, Purpose, Relation, Request};
use tabwarden_shared::page::text::shortened;
use tabwarden_shared::page::{self, MASK, Node, Role, Scene, subtree_end, words_of};
use tabwarden_shared::selector::{Css, Selector};
use tabwarden_shared::{Code, Error, Result, fail};
use tokio::time::Instant;

use super::sight::nodes_of;
use super::{Turn, sites};
use crate::browser::{Frame, Query, Said, Tab};

/// How long a target may take to be there, steady, enabled and on top.
const PATIENCE: Duration = Duration::from_millis(700);
/// How often a target in a frame is scrolled to, even if a slow machine has used up the patience.
const FRAME_SCROLLS: usize = 3;

#[derive(Clone)]
pub struct Wish {
    /// `None` is whatever document the tab shows.
    frame: Option<Arc<Frame>>,
    locator: Locator,
    purpose: Purpose,
    offset: Option<[f64; 2]>,
    /// What the element said when the agent chose it.
    shown: Option<Said>,
    /// It is looked for once, and not waited for.
    at_once: bool,
    /// The agent's own CSS, if the locator stands for the attribute values that the page had a moment ago.
    unguarded: Option<String>,
    /// What to call it in errors.
    called: String,
}

impl Wish {
    pub async fn of(turn: &Turn<'_>, tab: &Tab, selector: &str, purpose: Purpose) -> Result<Self> {
        let called = shortened(selector, 200);
        match Selector::parse(selector)? {
            Selector::Css(css) => {
                let unguarded = (!css.attributes().is_empty()).then(|| selector.to_owned());
                Ok(Self { called, unguarded, ..Self::at(Locator::Css(guarded_css(turn, tab, &css).await?), purpose) })
            }
            Selector::Ref(number) => {
                let known = tab.refs.lock().get(number);
                let (frame, id, shown) = known.ok_or_else(|| tab.missing_ref(number))?;
                Ok(Self { frame: Some(frame), shown: Some(shown), called, ..Self::at(Locator::Id(id), purpose) })
            }
        }
    }

    pub fn at(locator: Locator, purpose: Purpose) -> Self {
        let called = match &locator {
            Locator::Point([x, y]) => format!("the point {x:.0}, {y:.0}"),
            _ => "the focused element".to_owned(),
        };
        Self { frame: None, locator, purpose, offset: None, shown: None, at_once: false, unguarded: None, called }
    }

    pub fn in_frame(frame: Arc<Frame>, locator: Locator, purpose: Purpose) -> Self {
        Self { frame: Some(frame), ..Self::at(locator, purpose) }
    }

    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    #[must_use]
    pub fn at_once(self) -> Self {
        Self { at_once: true, ..self }
    }

    #[must_use]
    pub fn with_offset(self, offset: Option<[f64; 2]>) -> Self {
        Self { offset, ..self }
    }

    /// Puts the selector into a message about "it".
    pub fn explain(&self, mut fault: Error) -> Error {
        match fault.message.strip_prefix("it ") {
            Some(_) if fault.code == Code::ElementNotFound => {
                fault.message = format!("element not found: {}", self.called)
            }
            Some(rest) => fault.message = format!("{} {rest}", self.called),
            None => {}
        }
        fault
    }
}

/// CSS whose tests of attributes see only masked values.
pub async fn guarded_css(turn: &Turn<'_>, tab: &Tab, css: &Css<'_>) -> Result<String> {
    let names = css.attributes();
    let values: Vec<Vec<String>> = if names.is_empty() {
        Vec::new()
    } else {
        tab.query_top(Query::AttributeValues, json!({"names": names})).await?.0
    };
    Ok(css.rewritten(&values, |value| turn.app.mask_text(value)))
}

/// An element that is ready for what was wished. Its texts are masked.
pub struct Target {
    pub tab: Arc<Tab>,
    pub frame: Arc<Frame>,
    pub measure: Measure,
    /// Where the pointer reaches it, in the tab's window.
    pub point: Option<[f64; 2]>,
    pub own: Described,
    /// Its surroundings, with element ids rather than refs.
    pub scene: Scene,
    pub is_scene_partial: bool,
    pub wish: Wish,
    /// A secret was masked in it.
    pub(super) holds_secret: bool,
    pub(super) activated: Vec<(usize, page::Target)>,
    pub(super) submitter: Option<(usize, page::Target)>,
}

impl Target {
    pub fn node(&self) -> &Node {
        self.scene.node()
    }

    /// What a person would call it.
    pub fn label(&self) -> String {
        self.label_of(self.scene.index)
    }

    pub(super) fn label_of(&self, index: usize) -> String {
        let (nodes, node) = (&self.scene.nodes, &self.scene.nodes[index]);
        let content = || words_of(&nodes[index + 1..subtree_end(nodes, index).min(index + 20)]);
        let label = [node.name.clone(), node.hint.clone()].into_iter().find(|label| !label.is_empty());
        shortened(&label.unwrap_or_else(content), 100)
    }

    /// Whether its value is kept from the agent, in whole or in part.
    pub fn is_masked(&self) -> bool {
        self.holds_secret || self.node().field.is_some()
    }

    pub fn takes_text(&self) -> bool {
        let Measure { tag, input_type, editor, .. } = &self.measure;
        let is_pressed =
            matches!(&**input_type, "button" | "submit" | "reset" | "image" | "checkbox" | "radio" | "file" | "hidden");
        *editor || tag == "textarea" || tag == "input" && !is_pressed
    }

    /// The checkbox, radio button, switch or toggle button that a click would set.
    pub fn toggle(&self) -> Option<&Node> {
        let is_toggle = |(index, facts): &&(usize, page::Target)| {
            self.scene.nodes[*index].role.is_checkable() || facts.attribute("aria-pressed").is_some()
        };
        self.activated.iter().find(is_toggle).map(|(index, _)| &self.scene.nodes[*index])
    }

    pub fn site(&self) -> String {
        self.frame.site.as_ref().map(sites::origin).unwrap_or_default()
    }

    /// The same element, for another purpose.
    pub fn again(&self, purpose: Purpose) -> Wish {
        let is_same_spot =
            matches!(self.wish.locator, Locator::Point(_) | Locator::Focus) && purpose == self.wish.purpose;
        if is_same_spot {
            return self.wish.clone();
        }
        Wish { frame: Some(self.frame.clone()), locator: Locator::Id(self.measure.id), purpose, ..self.wish.clone() }
    }

    /// Gives it a ref, if it is something that has one.
    pub fn reference(&self) -> Option<u32> {
        let mut node = Some(self.node().clone()).filter(|node| node.id != 0)?;
        let mut refs = self.tab.refs.lock();
        refs.assign(&self.frame, &mut node);
        refs.shown([node.id]);
        Some(node.id)
    }
}

pub async fn aim(turn: &Turn<'_>, tab: &Arc<Tab>, wish: &Wish) -> Result<Target> {
    let deadline = Instant::now() + PATIENCE;
    let aiming = async {
        let mut scrolls = 0;
        loop {
            let mut target = match (find(turn, tab, wish, deadline).await, &wish.unguarded) {
                (Err(fault), Some(css)) if fault.code == Code::ElementNotFound => {
                    let locator = Wish::of(turn, tab, css, wish.purpose).await?.locator;
                    find(turn, tab, &Wish { locator, ..wish.clone() }, deadline).await?
                }
                (found, _) => found?,
            };
            match point_in_tab(&target).await {
                Err(fault)
                    if fault.code == Code::ElementObscured
                        && (scrolls < FRAME_SCROLLS || Instant::now() < deadline) =>
                {
                    scrolls += 1;
                    // Scrolling in a frame also scrolls the pages around it, a moment later.
                    tab.query::<()>(&target.frame, Query::Reveal, json!({"id": target.measure.id, "block": "center"}))
                        .await?;
                    tab.query::<()>(target.frame.top(), Query::NextFrames, json!({"count": 2})).await?;
                }
                point => {
                    target.point = point?;
                    return Ok(target);
                }
            }
        }
    };
    let target = aiming.await.map_err(|fault| wish.explain(fault))?;
    turn.note_target(&target.label());
    Ok(target)
}

async fn find(turn: &Turn<'_>, tab: &Arc<Tab>, wish: &Wish, deadline: Instant) -> Result<Target> {
    let patience = if wish.at_once { Duration::ZERO } else { deadline.saturating_duration_since(Instant::now()) };
    let request = |locator, offset| {
        Request::Aim(Aim { locator, purpose: wish.purpose, offset, patience_ms: patience.as_millis() as u32 })
    };
    let first = request(wish.locator.clone(), wish.offset);
    let (mut aimed, mut frame): (Aimed, _) = match &wish.frame {
        Some(frame) => {
            sites::admit_frame(turn, frame).await?;
            (tab.engine(frame, &first).await?, frame.clone())
        }
        None => tab.engine_top(&first).await?,
    };
    let mut nodes = nodes_of(&aimed.scene)?;
    if let (Some(shown), Locator::Id(id)) = (wish.shown, &wish.locator) {
        let now = nodes.iter().find(|node| node.id == *id).map(Said::of);
        let is_lost = now.is_none() && !aimed.scene.head.partial && wish.purpose == Purpose::Click;
        let difference = now.and_then(|now| shown.difference(now)).or(is_lost.then_some("it is no longer a control"));
        if let Some(difference) = difference.filter(|_| wish.purpose != Purpose::Look || turn.action != "inspect") {
            fail!(ElementStale, "it is not what you were shown: {difference}");
        }
    }
    // Input that lands on a frame element goes to what is inside, so that is what must be judged.
    while let Some(holder) = aimed.frame.filter(|_| aimed.point.is_some() || wish.locator == Locator::Focus) {
        let locator = match aimed.point.filter(|_| wish.locator != Locator::Focus) {
            Some(point) => Locator::Point(tab.frame_window(&(frame.clone(), holder)).await?.inward(point)),
            None => Locator::Focus,
        };
        (aimed, frame) = tab.engine_in_frames(&frame, &[holder], &request(locator, None)).await.remove(0)?;
        nodes = nodes_of(&aimed.scene)?;
    }
    sites::admit_frame(turn, &frame).await?;
    let Aimed { measure, point, scene, index, mut own, activated, submitter, .. } = aimed;
    if nodes.is_empty() {
        nodes.push(Node { role: Role::Generic, ..Node::default() });
    }
    if activated.iter().chain(&submitter).map(|(index, _)| *index).chain([index]).any(|index| index >= nodes.len()) {
        fail!(BrowserError, "the page's outline is malformed");
    }

    let hidden = turn.app.masker.mask_outline(turn, &mut nodes);
    let own_texts = [&mut own.name, &mut own.value, &mut own.target.text, &mut own.target.description];
    for text in own_texts.into_iter().chain(own.target.attributes.iter_mut().map(|(_, value)| value)) {
        *text = turn
            .app
            .mask_text(&hidden.iter().fold(std::mem::take(text), |text, (_, secret)| text.replace(secret, MASK)));
    }
    let holds_secret = hidden.iter().any(|(node, _)| *node == index);
    let scene_of = Scene { nodes, index, target: own.target.clone() };
    let (tab, wish, is_scene_partial) = (tab.clone(), wish.clone(), scene.head.partial);
    Ok(Target {
        tab,
        frame,
        measure,
        point,
        own,
        scene: scene_of,
        is_scene_partial,
        wish,
        holds_secret,
        activated,
        submitter,
    })
}

/// Carries the target's point out through each frame around it, checking that nothing covers it there.
async fn point_in_tab(target: &Target) -> Result<Option<[f64; 2]>> {
    let Some(mut point) = target.point else { return Ok(None) };
    for holder in target.frame.chain().filter_map(|inner| inner.holder.as_ref()).collect::<Vec<_>>() {
        let window = target.tab.frame_window(holder).await?;
        if window.askew {
            fail!(ElementUnsuitable, "it lies in a frame that is rotated or mirrored");
        }
        point = window.outward(point);
        let hits: Vec<Hit> =
            target.tab.query(&holder.0, Query::HitTest, json!({"id": holder.1, "points": [point]})).await?;
        match hits.first() {
            Some(hit) if hit.relation == Relation::Own => {}
            Some(hit) if hit.relation != Relation::None => fail!(ElementObscured, "it is covered by <{}>", hit.says),
            _ => fail!(ElementObscured, "it is covered by the edge of the window"),
        }
    }
    Ok(Some(point))
}
