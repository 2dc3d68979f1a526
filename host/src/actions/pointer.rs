//! `click`, `hover`, `scroll` and `drag`.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tabwarden_shared::catalog::{Button, Click, Drag, Edge, Hover, Scroll};
use tabwarden_shared::engine::{Bounds, Locator, Look, Purpose};
use tabwarden_shared::{Code, Result, error, fail};

use super::report::Before;
use crate::browser::{Edit, Frame, News, Pointer, Query, Tab};
use crate::guard::{Deed, Permit, Target, Turn, Wish, aim, gate, look, sites};

pub const ONE_CLICK: (Button, u8) = (Button::Left, 1);
/// A target that moves away from under the pointer gets nothing, so it is safe to aim again.
const TRIES: usize = 3;
const HOVER_TRIES: usize = 10;
const DRAG_STEPS: u32 = 4;
/// Far enough for the browser and for scripts to take a press for a drag.
const PICK_UP_PX: f64 = 10.0;
const DOWNLOAD_PATIENCE: Duration = Duration::from_secs(2);
const WHEEL_PATIENCE_MS: u32 = 300;
/// Farther than any page is long.
const ALL_THE_WAY: f64 = 1e8;

fn point_of(target: &Target) -> Result<[f64; 2]> {
    target.point.ok_or_else(|| target.wish.explain(error!(ElementObscured, "it is not shown")))
}

fn touched(target: &Target) -> Value {
    let [x, y] = target.point.unwrap_or_default().map(f64::round);
    json!({"tag": target.measure.tag.to_uppercase(), "text": target.label(), "x": x, "y": y})
}

/// What became of the input that the probe was told to expect. A document that has gone or is blocked got it.
pub async fn verdict(target: &Target) -> Result<String> {
    match target.tab.query(&target.frame, Query::Verdict, json!({})).await {
        Err(fault) if matches!(fault.code, Code::ElementStale | Code::DialogOpen | Code::NoTab) => {
            Ok("reached".to_owned())
        }
        verdict => verdict,
    }
}

/// The browser sends input to a frame by where it last drew it, which lags behind a scroll.
async fn enter_frame(target: &Target, permit: &Permit) -> Result<()> {
    for _ in (0..HOVER_TRIES).take_while(|_| target.frame.holder.is_some()) {
        target.tab.pointer(permit, &[(Pointer::Move, point_of(target)?)]).await?;
        if target.tab.query(&target.frame, Query::IsHovered, json!({"id": target.measure.id})).await? {
            break;
        }
        target.tab.query::<()>(target.frame.top(), Query::NextFrames, json!({"count": 1})).await?;
    }
    Ok(())
}

/// Clicks a target that was aimed at for a click, and makes sure that it was hit.
pub async fn press(turn: &Turn<'_>, target: Target, deed: Deed<'_>) -> Result<(Target, Permit)> {
    press_with(turn, target, deed, ONE_CLICK, |_| async {}).await.map(|(target, permit, _)| (target, permit))
}

/// `beside` runs while the click is being confirmed, which spares a round trip. Its result is dropped if more happened
/// after it.
pub async fn press_with<F: Future>(
    turn: &Turn<'_>,
    mut target: Target,
    deed: Deed<'_>,
    (button, count): (Button, u8),
    beside: impl Fn(Arc<Frame>) -> F,
) -> Result<(Target, Permit, Option<F::Output>)> {
    for _ in 0..TRIES {
        let permit;
        (target, permit) = gate::input(turn, target, deed).await?;
        if permit.was_approved() && count > 1 {
            fail!(InvalidArguments, "an approval covers one click, not {count}");
        }
        enter_frame(&target, &permit).await?;
        let point = point_of(&target)?;
        let clicks =
            (1..=count).flat_map(|nth| [(Pointer::Press(button, nth), point), (Pointer::Release(button, nth), point)]);
        target.tab.pointer(&permit, &[(Pointer::Move, point)].into_iter().chain(clicks).collect::<Vec<_>>()).await?;
        let (verdict, learnt) = tokio::join!(biased; verdict(&target), beside(target.frame.clone()));
        match &*verdict? {
            "reached" => return Ok((target, permit, Some(learnt))),
            "downloads" => {
                let is_download = |news: &News| matches!(news, News::Download { .. });
                target.tab.until(DOWNLOAD_PATIENCE, |state| state.news.iter().any(is_download)).await;
                return Ok((target, permit, None));
            }
            "missed" if permit.was_approved() => break,
            "missed" => target = aim(turn, &target.tab, &target.again(Purpose::Click)).await?,
            "slipped" => {
                let fault = error!(NoEffect, "it was pressed, but moved away before the release, so it got no click");
                return Err(target.wish.explain(fault));
            }
            "interrupted" => {
                let fault =
                    error!(ElementObscured, "it got the first click, but another control then came under the pointer");
                return Err(target.wish.explain(fault));
            }
            _ => {
                return Err(target.wish.explain(error!(
                    OutcomeUnknown,
                    "it was clicked, but the page did not confirm that the click arrived"
                )));
            }
        }
    }
    Err(target.wish.explain(error!(
        ElementObscured,
        "it moved, changed or was covered just as the pointer came down, so the click was stopped"
    )))
}

pub async fn click(turn: &Turn<'_>, args: Click) -> Result<Value> {
    let count = args.count.unwrap_or(1);
    if !(1..=3).contains(&count) {
        fail!(InvalidArguments, "click: count must be 1, 2 or 3");
    }
    if args.x.is_some() != args.y.is_some() {
        fail!(InvalidArguments, "click: x and y go together");
    }
    let point = args.x.zip(args.y).map(<[f64; 2]>::from);
    if args.selector.is_none() && point.is_none() {
        fail!(InvalidArguments, "click: selector is required");
    }
    let mut before = Before::of(turn).await?;
    let wish = match &args.selector {
        Some(selector) => Wish::of(turn, &before.tab, selector, Purpose::Click).await?.with_offset(point),
        None => Wish::at(Locator::Point(point.unwrap_or_default()), Purpose::Click),
    };
    let target = aim(turn, &before.tab, &wish).await?;
    before.around(&target);
    let clicks = (args.button.unwrap_or(Button::Left), count);
    let reported = &before;
    let glancing = |frame: Arc<Frame>| async move { reported.glance(turn, &frame).await };
    let (target, _, glance) = press_with(turn, target, Deed::Click, clicks, glancing).await?;
    before.glanced = glance.flatten();
    before.report(turn, touched(&target)).await
}

pub async fn hover(turn: &Turn<'_>, args: Hover) -> Result<Value> {
    let mut before = Before::of(turn).await?;
    let target = aim(turn, &before.tab, &Wish::of(turn, &before.tab, &args.selector, Purpose::Hover).await?).await?;
    before.around(&target);
    let (target, permit) = gate::input(turn, target, Deed::Touch).await?;
    enter_frame(&target, &permit).await?;
    before.tab.pointer(&permit, &[(Pointer::Move, point_of(&target)?)]).await?;
    before.report(turn, touched(&target)).await
}

pub async fn scroll(turn: &Turn<'_>, args: Scroll) -> Result<Value> {
    let before = Before::of(turn).await?;
    let tab = before.tab.clone();
    let (head, _) = tab.query_top::<Value>(Query::Whereabouts, json!({})).await?;
    let [width, height] = [2, 3].map(|side| head["window"][side].as_f64().unwrap_or_default());
    let distance = match args.to {
        Some(Edge::Top) => Some([0.0, -ALL_THE_WAY]),
        Some(Edge::Bottom) => Some([0.0, ALL_THE_WAY]),
        Some(Edge::Left) => Some([-ALL_THE_WAY, 0.0]),
        Some(Edge::Right) => Some([ALL_THE_WAY, 0.0]),
        None => args.dx.or(args.dy).map(|_| [args.dx.unwrap_or(0.0), args.dy.unwrap_or(0.0)]),
    };
    let wish = match &args.selector {
        Some(selector) => Wish::of(turn, &tab, selector, Purpose::Look).await?,
        None => Wish::at(Locator::Point([width / 2.0, height / 2.0]), Purpose::Look),
    };
    let target = aim(turn, &tab, &wish).await?;
    let permit = gate::plain(turn, &tab, "Scroll").await?;
    if distance.is_none() && args.selector.is_some() {
        tab.query::<()>(&target.frame, Query::Reveal, json!({"id": target.measure.id, "block": "center"})).await?;
        return before.report(turn, json!({})).await;
    }
    let [dx, dy] = distance.unwrap_or([0.0, height * 0.9]);
    let chain = args.selector.is_none();
    let mut panes = vec![(target.frame.clone(), Some(Locator::Id(target.measure.id)))];
    if matches!(&*target.measure.tag, "iframe" | "frame")
        && let Ok(inner) = tab.frame_in(&target.frame, target.measure.id).await
    {
        sites::admit_frame(turn, &inner).await?;
        panes.insert(0, (inner, None));
    }
    let mut data = Value::Null;
    for (frame, locator) in panes {
        data = tab
            .edit(&permit, &frame, Edit::ScrollPane, json!({"locator": locator, "dx": dx, "dy": dy, "chain": chain}))
            .await?;
        if let Some(since) = data["wheel_since"].as_u64() {
            let point = if chain {
                [width / 2.0, height / 2.0]
            } else {
                point_of(&aim(turn, &tab, &target.again(Purpose::Hover)).await?)?
            };
            tab.pointer(&permit, &[(Pointer::Move, point), (Pointer::Wheel([dx, dy]), point)]).await?;
            let now: u64 =
                tab.query(&frame, Query::NextChange, json!({"since": since, "ms": WHEEL_PATIENCE_MS})).await?;
            return before.report(turn, json!({"moved": now != since})).await;
        }
        if data["moved"] == true || !chain {
            break;
        }
    }
    Ok(before.summary(turn, data).await)
}

/// Lets go of the button however a drag ends, where it began, so that nothing is dropped.
async fn abandon(tab: &Arc<Tab>, permit: &Permit, start: [f64; 2]) {
    // Until an HTML drag has ended, the page takes no other input.
    if tab.is_dragging() {
        tab.carry(permit, "dragCancel", start).await.ok();
    }
    tab.pointer(permit, &[(Pointer::Drag, start), (Pointer::Release(Button::Left, 0), start)]).await.ok();
}

pub async fn drag(turn: &Turn<'_>, args: Drag) -> Result<Value> {
    if args.to.is_none() && args.dx.or(args.dy).is_none() {
        fail!(InvalidArguments, "drag: to, or dx and dy, is required");
    }
    let mut before = Before::of(turn).await?;
    let tab = before.tab.clone();
    let shifted = |[x, y]: [f64; 2]| [x + args.dx.unwrap_or(0.0), y + args.dy.unwrap_or(0.0)];
    let goal = match &args.to {
        Some(to) => Some(Wish::of(turn, &tab, to, Purpose::Hover).await?),
        None => None,
    };
    // Judged before anything is pressed, so that a refused drop sends the page nothing. Letting go where it was picked
    // up is a click, so that is judged too.
    let source = aim(turn, &tab, &Wish::of(turn, &tab, &args.selector, Purpose::Click).await?).await?;
    before.around(&source);
    let (source, _) = gate::input(turn, source, Deed::Click).await?;
    let spot = goal.clone().unwrap_or(Wish::at(Locator::Point(shifted(point_of(&source)?)), Purpose::Hover));
    let mut place = aim(turn, &tab, &spot).await?;
    if goal.is_some() && args.dx.or(args.dy).is_some() {
        place = aim(turn, &tab, &Wish::at(Locator::Point(shifted(point_of(&place)?)), Purpose::Hover)).await?;
    }
    let label = source.label();
    let (place, permit) = gate::input(turn, place, Deed::Drop(&label)).await?;

    let source = aim(turn, &tab, &source.again(Purpose::Click)).await?;
    let start = point_of(&source)?;
    let now: Vec<Bounds> = tab.query(&place.frame, Query::Bounds, json!({"ids": [place.measure.id]})).await?;
    let is_far = now != [place.measure.bounds];
    tab.intercept_drags(&permit, true).await?;
    let dragging = async {
        enter_frame(&source, &permit).await?;
        tab.pointer(&permit, &[(Pointer::Move, start), (Pointer::Press(Button::Left, 1), start)]).await?;
        if verdict(&source).await? != "reached" {
            return Err(source.wish.explain(error!(ElementObscured, "it moved just as the pointer came down")));
        }
        // Once the page has scrolled, the browser would pick up whatever then lies at the start.
        if is_far {
            tab.pointer(&permit, &[(Pointer::Drag, start.map(|at| at + PICK_UP_PX))]).await?;
        }
        // Aimed again, since picking up may have scrolled the page.
        let end = match &goal {
            Some(goal) => shifted(point_of(&aim(turn, &tab, goal).await?)?),
            None => shifted(start),
        };
        for step in (1..=DRAG_STEPS).chain([DRAG_STEPS]).take_while(|_| !tab.is_dragging()) {
            let share = f64::from(step) / f64::from(DRAG_STEPS);
            tab.pointer(
                &permit,
                &[(Pointer::Drag, [0, 1].map(|axis| start[axis] + (end[axis] - start[axis]) * share))],
            )
            .await?;
        }
        if tab.is_dragging() {
            ensure_no_secret_is_carried(turn, &source).await?;
            drop_at(&place, &permit, end).await?;
        }
        tab.pointer(&permit, &[(Pointer::Release(Button::Left, 1), end)]).await
    };
    let outcome = dragging.await;
    if outcome.is_err() {
        abandon(&tab, &permit, start).await;
    }
    tab.intercept_drags(&permit, false).await.ok();
    outcome?;
    turn.note_target(&format!("{label} to {}", place.label()));
    before.report(turn, json!({})).await
}

/// Ends an HTML drag. A list that sorts itself under the pointer need not take the drop as well.
async fn drop_at(place: &Target, permit: &Permit, end: [f64; 2]) -> Result<()> {
    let (tab, frame) = (&place.tab, &place.frame);
    let changes = async || {
        tab.query::<()>(frame, Query::NextFrames, json!({"count": 1})).await?;
        tab.query::<u32>(frame, Query::ChangeCount, json!({})).await
    };
    let at_first = changes().await?;
    tab.carry(permit, "dragEnter", end).await?;
    tab.carry(permit, "dragOver", end).await?;
    let has_stirred = changes().await? != at_first;
    tab.carry(permit, "drop", end).await?;
    if verdict(place).await? == "none" && !has_stirred {
        return Err(place.wish.explain(error!(NoEffect, "it did not take the drop")));
    }
    Ok(())
}

/// Selected text can be dragged into a field, which would move a secret out from under its mask.
async fn ensure_no_secret_is_carried(turn: &Turn<'_>, source: &Target) -> Result<()> {
    let sight = look(turn, &source.tab, &Look::default()).await?;
    let carries_secret = source.tab.dragged_texts().iter().any(|text| turn.app.mask_text(text) != *text);
    if carries_secret || sight.has_secrets() && sight.selected_text(&source.tab, &source.frame).await?.is_none() {
        fail!(SensitiveValueRefused, "the drag would carry a masked value");
    }
    Ok(())
}
