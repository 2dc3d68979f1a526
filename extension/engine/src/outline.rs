//! From a capture to an outline whose usable nodes are numbered.

use js_sys::Int32Array;
use serde::{Deserialize, Serialize};
use tabwarden_shared::engine::{LONGEST_TRANSITION_MS, Look, Outlined};
use tabwarden_shared::page::{self, Distilled, Document, Dom, Head, Role, Target, Wishes};

use crate::probe::{Outcome, Probe, args, field, from_js, to_js};

/// In elements.
#[derive(Serialize)]
pub struct Part {
    /// The largest ancestor that comes with an element.
    pub near: u32,
    /// The largest element, form or dialog that is taken whole.
    pub most: u32,
    /// A document up to this size is captured whole anyway.
    pub whole_below: u32,
    /// Adds the elements that have changed.
    pub touched: bool,
}

/// The same before and after an action, or a form would seem to have gone.
pub const LARGEST_FORM: u32 = 3000;
const CHANGED_PART: Part = Part { near: 40, most: LARGEST_FORM, whole_below: 1000, touched: true };

pub struct Captured {
    pub head: Head,
    words: Vec<i32>,
    text: String,
}

#[derive(Deserialize)]
struct Claimed {
    ids: Vec<u32>,
    clues: Vec<Vec<(String, String)>>,
    targets: Vec<Target>,
}

pub async fn outline(probe: &Probe, look: &Look) -> Outcome<Outlined> {
    if look.settle {
        probe.call("quiesce", args!(ms: LONGEST_TRANSITION_MS)).await?;
    }
    let captured = capture(probe, look, look.changed.then_some(CHANGED_PART), &[]).await?;
    let document = captured.judge(probe).await?;
    let mut distilled = page::distil(&document, Wishes { rich: look.rich, on_screen: look.on_screen, targets: &[] });
    captured.claim(probe, &document, &mut distilled, &[]).await?;
    Ok(Outlined { head: captured.head.clone(), nodes: page::pack(&distilled.nodes) })
}

pub async fn capture(probe: &Probe, look: &Look, part: Option<Part>, marked: &[u32]) -> Outcome<Captured> {
    let options = args!(
        max_nodes: page::MAX_NODES,
        max_depth: page::MAX_DEPTH - 1,
        boxes: look.on_screen,
        urls: look.urls,
        classes: look.rich,
        chosen_css: look.chosen,
        marked: marked,
        part: part,
    );
    let capture = probe.call("capture", options).await?;
    Ok(Captured {
        head: from_js(field(&capture, "head"))?,
        words: Int32Array::from(field(&capture, "words")).to_vec(),
        text: field(&capture, "text").as_string().unwrap_or_default(),
    })
}

impl Captured {
    pub async fn judge(&self, probe: &Probe) -> Outcome<Document<'_>> {
        let dom = Dom::read(&self.words, &self.text).ok_or("the capture is malformed")?;
        let (mut document, questions) = Document::judge(dom, &self.head);
        if !questions.is_empty() {
            let answers = from_js(probe.call("details", to_js(&questions)?).await?)?;
            document.learn(&questions, answers);
        }
        Ok(document)
    }

    /// Gives usable nodes their ids and nameless ones a clue, and returns the facts about `targets`.
    pub async fn claim(
        &self,
        probe: &Probe,
        document: &Document<'_>,
        Distilled { nodes, places }: &mut Distilled,
        targets: &[usize],
    ) -> Outcome<Vec<Target>> {
        let usable: Vec<usize> = (0..nodes.len()).filter(|index| nodes[*index].id != 0).collect();
        let is_nameless = |index: &usize| {
            let node = &nodes[*index];
            let is_empty =
                nodes.get(index + 1).is_none_or(|next| next.depth <= node.depth || next.role == Role::Option);
            node.name.is_empty() && node.hint.is_empty() && is_empty && node.role != Role::Frame
        };
        let nameless: Vec<usize> = usable.iter().copied().filter(is_nameless).collect();
        let places_of = |indices: &[usize]| indices.iter().map(|index| places[*index]).collect::<Vec<_>>();
        let wanted =
            args!(number: self.head.number, keep: places_of(&usable), nameless: places_of(&nameless), targets: targets);
        let mut claimed: Claimed = from_js(probe.call("claim", wanted).await?)?;
        for (index, id) in usable.into_iter().zip(claimed.ids) {
            nodes[index].id = id;
        }
        for (index, attributes) in nameless.into_iter().zip(claimed.clues) {
            nodes[index].hint = page::clue(document.dom.items[places[index]].tag, &attributes);
        }
        for (target, place) in claimed.targets.iter_mut().zip(targets) {
            target.text = document.visible_text(*place, ' ');
            target.description = document.description(*place);
        }
        Ok(claimed.targets)
    }
}
