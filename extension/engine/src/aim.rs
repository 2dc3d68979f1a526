//! Finds the point at which input reaches an element, and the scene that the guard judges first.

use js_sys::Date;
use tabwarden_shared::engine::{
    Aim, Aimed, Bounds, Described, Hit, Locator, Look, Measure, Outlined, Purpose, Relation,
};
use tabwarden_shared::page::{self, Role, Wishes};

use crate::outline::{LARGEST_FORM, Part, capture};
use crate::probe::{Outcome, Probe, args, from_js};

const SCENE: Part = Part { near: 300, most: LARGEST_FORM, whole_below: 300, touched: false };
/// Scroll positions to try in turn; a sticky bar covers at most some of them.
const ALIGNMENTS: [&str; 3] = ["center", "end", "start"];
/// Shares of a box's width and height: the middle first.
const SPOTS: [[f64; 2]; 9] =
    [[0.5, 0.5], [0.2, 0.5], [0.8, 0.5], [0.5, 0.15], [0.5, 0.85], [0.05, 0.1], [0.95, 0.1], [0.05, 0.9], [0.95, 0.9]];

type Reach = Option<([f64; 2], Hit)>;

pub async fn aim(probe: &Probe, aim: &Aim) -> Outcome<Aimed> {
    let deadline = Date::now() + f64::from(aim.patience_ms);
    let mut alignments = ALIGNMENTS.iter();
    loop {
        let (fault, covered) = match attempt(probe, aim, Date::now() < deadline).await? {
            Ok((measure, reach)) => return describe(probe, aim, measure, reach).await,
            Err(miss) => miss,
        };
        match covered.and_then(|id| Some((id, alignments.next()?))) {
            Some((id, block)) => probe.call("reveal", args!(id: id, block: block)).await?,
            None if fault == "moving" || Date::now() < deadline => probe.call("nextFrames", args!(count: 1)).await?,
            None => return Err(fault),
        };
    }
}

/// The inner error is a state that may pass, with the element to scroll to if that could help.
async fn attempt(probe: &Probe, aim: &Aim, may_wait: bool) -> Outcome<Result<(Measure, Reach), (String, Option<u32>)>> {
    let miss = |fault: &str| Ok(Err((fault.to_owned(), None)));
    let measure: Measure =
        match probe.call("measure", args!(locator: aim.locator, field: aim.purpose == Purpose::Edit)).await {
            Ok(measure) => from_js(measure)?,
            Err(fault) if fault == "not_found" => return miss(&fault),
            Err(fault) => return Err(fault),
        };
    let is_pointer = matches!(aim.purpose, Purpose::Click | Purpose::Hover);
    let is_tiny = |bounds: &Bounds| bounds[2] <= 4.0 || bounds[3] <= 4.0;
    let label = measure.labels.first().filter(|_| measure.boxes.iter().all(is_tiny) || measure.bounds[0] < -500.0);
    match aim.purpose {
        Purpose::Look => return Ok(Ok((measure, None))),
        _ if measure.disabled && aim.purpose != Purpose::Hover => return miss("disabled"),
        _ if measure.inert => return miss("obscured: a modal dialog, or lies in an inert part of the page"),
        _ if measure.boxes.is_empty() && !(is_pointer && label.is_some()) => return miss("hidden"),
        // What never rests is tried as it moves, since the probe stops a click that misses.
        _ if measure.moving && is_pointer && may_wait => return miss("moving"),
        // Editors and drawn lists keep their real field as a dot beside what a person sees.
        _ if !is_pointer && measure.boxes.iter().all(is_tiny) => return Ok(Ok((measure, None))),
        _ => {}
    }

    let points = match (&aim.locator, aim.offset) {
        (Locator::Point(point), _) => vec![*point],
        (_, Some([x, y])) => vec![[measure.bounds[0] + x, measure.bounds[1] + y]],
        _ => {
            let boxes = measure.boxes.iter().chain(measure.labels.iter().flat_map(|label| &label.1));
            boxes
                .filter_map(|bounds| within(bounds, measure.window))
                .flat_map(|bounds| SPOTS.map(|spot| point_in(&bounds, spot)))
                .collect()
        }
    };
    let hits: Vec<Hit> = from_js(probe.call("hitTest", args!(id: measure.id, points: points)).await?)?;
    let good_enough = if is_pointer { Relation::Wrapper } else { Relation::Adornment };
    let scroll_to = Some(label.map_or(measure.id, |label| label.0));
    Ok(match points.into_iter().zip(hits).min_by_key(|(_, hit)| hit.relation) {
        Some((point, hit)) if hit.relation <= good_enough => Ok((measure, Some((point, hit)))),
        Some((_, hit)) if hit.relation != Relation::None => Err((["obscured: <", &hit.says, ">"].concat(), scroll_to)),
        _ => Err(("obscured: the edge of the window".to_owned(), scroll_to)),
    })
}

fn within([left, top, width, height]: &Bounds, window: [f64; 2]) -> Option<Bounds> {
    let (right, bottom) = ((left + width).min(window[0]), (top + height).min(window[1]));
    let (left, top) = (left.max(0.0), top.max(0.0));
    (right - left >= 1.0 && bottom - top >= 1.0).then_some([left, top, right - left, bottom - top])
}

fn point_in([left, top, width, height]: &Bounds, [x, y]: [f64; 2]) -> [f64; 2] {
    [left + width * x, top + height * y]
}

async fn describe(probe: &Probe, aim: &Aim, measure: Measure, reach: Reach) -> Outcome<Aimed> {
    let is_pointer = matches!(aim.purpose, Purpose::Click | Purpose::Hover);
    let hit = reach.as_ref().filter(|_| is_pointer).map(|(_, hit)| hit);
    let marked: Vec<u32> = [Some(measure.id), hit.map(|hit| hit.id), measure.submitter].into_iter().flatten().collect();
    let captured = capture(probe, &Look::default(), Some(SCENE), &marked).await?;
    let document = captured.judge(probe).await?;
    let dom = &document.dom;
    let own = dom.marked(measure.id).ok_or("hidden")?;
    let touched = hit.and_then(|hit| dom.marked(hit.id)).unwrap_or(own);
    let submitter = measure.submitter.and_then(|id| dom.marked(id));

    // A click on a label is also a click on its control.
    let labelled = dom.labels().filter(|(label, _)| dom.contains(*label, touched)).map(|(_, control)| control);
    let targets: Vec<usize> = [touched, own].into_iter().chain(labelled).collect();
    let all: Vec<usize> = targets.iter().copied().chain(submitter).collect();
    let mut distilled = page::distil(&document, Wishes { targets: &all, ..Wishes::default() });

    let index = distilled.index_of(&document, own).unwrap_or_default();
    let mut activated: Vec<usize> = Vec::new();
    for place in targets.iter().flat_map(|target| std::iter::once(*target).chain(dom.ancestors(*target))) {
        let is_pressable = |index: &usize| {
            let node = &distilled.nodes[*index];
            node.id != 0 && (node.role.is_control() || !node.has(page::States::SCROLLABLE) && node.role != Role::Frame)
        };
        activated.extend(
            distilled.index_of(&document, place).filter(|index| is_pressable(index) && !activated.contains(index)),
        );
    }
    // A script may listen for it from afar, so plain text is judged like any control.
    if activated.is_empty() {
        activated.extend(distilled.index_of(&document, touched));
    }
    let submitter = submitter.and_then(|place| distilled.index_of(&document, place));

    let places: Vec<usize> =
        [own].into_iter().chain(submitter.iter().chain(&activated).map(|index| distilled.places[*index])).collect();
    let mut facts = captured.claim(probe, &document, &mut distilled, &places).await?.into_iter();
    let own = Described {
        role: document.role(own) as u8,
        states: page::states_of(dom, own).bits(),
        name: if dom.has(own, ":boxless") { String::new() } else { document.name(own) },
        value: document.value(own),
        target: facts.next().unwrap_or_default(),
    };
    let submitter = submitter.and_then(|index| Some((index, facts.next()?)));
    let frame = match hit {
        Some(hit) => hit.frame.then_some(hit.id),
        None => matches!(&*measure.tag, "iframe" | "frame").then_some(measure.id),
    };
    let point = reach.map(|(point, _)| point);
    if let Some(point) = point.filter(|_| aim.purpose == Purpose::Click) {
        probe.call("expectPointer", args!(id: measure.id, point: point)).await?;
    }
    let scene = Outlined { head: captured.head.clone(), nodes: page::pack(&distilled.nodes) };
    Ok(Aimed {
        measure,
        point,
        frame,
        scene,
        index,
        own,
        activated: activated.into_iter().zip(facts).collect(),
        submitter,
    })
}
