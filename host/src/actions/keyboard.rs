//! `type`, `press`, and the answer to a dialog.

use std::sync::Arc;

use serde_json::{Value, json};
use tabwarden_shared::catalog::{self, Press, Type};
use tabwarden_shared::engine::{Locator, Look, Purpose};
use tabwarden_shared::keys::{Chord, Clipboard, Modifiers};
use tabwarden_shared::selector::quoted;
use tabwarden_shared::{Code, Result, error, fail};

use super::pointer::verdict;
use super::report::Before;
use crate::browser::{Edit, Query, Tab};
use crate::guard::{Deed, Permit, Target, Turn, Wish, aim, gate, look};

const MAX_KEYS: usize = 5000;

/// `select` is "all", "keep", "end" unless it has the focus, or "after_fill" for an editor's end. The probe then expects keys there.
pub async fn focus(target: &Target, permit: &Permit, select: &str) -> Result<()> {
    let args = json!({"id": target.measure.id, "select": select});
    if !target.tab.edit::<bool>(permit, &target.frame, Edit::FocusOn, args).await? {
        return Err(target
            .wish
            .explain(error!(ElementUnsuitable, "it does not take the focus").suggest("Click it instead.")));
    }
    Ok(())
}

async fn start(turn: &Turn<'_>, selector: Option<&str>, purpose: Purpose) -> Result<Before> {
    let mut before = Before::of(turn).await?;
    if let Some(selector) = selector {
        let target = aim(turn, &before.tab, &Wish::of(turn, &before.tab, selector, purpose).await?).await?;
        before.around(&target);
        if !matches!(&*target.measure.tag, "body" | "html") {
            let (target, permit) = gate::input(turn, target, Deed::Touch).await?;
            focus(&target, &permit, if purpose == Purpose::Edit { "end" } else { "keep" }).await?;
        }
    }
    Ok(before)
}

async fn focused(turn: &Turn<'_>, tab: &Arc<Tab>) -> Result<Target> {
    aim(turn, tab, &Wish::at(Locator::Focus, Purpose::Look)).await
}

/// Has the probe expect a key, and tells whether the focus is still where it was judged.
async fn is_still_focused(target: &Target) -> Result<bool> {
    match target.tab.query::<u32>(&target.frame, Query::ExpectKeys, json!({})).await {
        Err(fault) if fault.code == Code::ElementStale => Ok(false),
        id => Ok(id? == target.measure.id),
    }
}

/// Makes sure that `what` arrived, and tells whether it left a field's text as it was.
async fn confirm(target: &Target, what: &str) -> Result<bool> {
    match &*verdict(target).await? {
        "missed" => fail!(NoEffect, "the focus moved just before {what} came, so it was stopped"),
        // The open pop-up of a list takes keys that the page never sees.
        "none" if target.measure.tag != "select" => {
            fail!(OutcomeUnknown, "{what} was sent, but the page did not confirm that it arrived")
        }
        // Over a selection in a masked value, no change would mean that a guess was right.
        verdict => Ok(verdict == "ignored" && !target.is_masked()),
    }
}

async fn send(target: &Target, permit: &Permit, chord: &Chord) -> Result<bool> {
    target.tab.key(permit, chord).await?;
    confirm(target, &format!("the key {:?}", chord.key)).await
}

/// Presses one chord wherever the focus is.
async fn strike(turn: &Turn<'_>, before: &mut Before, chord: &Chord) -> Result<()> {
    let tab = &before.tab.clone();
    let target = focused(turn, tab).await?;
    before.around(&target);
    if let Some(order) = chord.clipboard().filter(|_| chord.key != "Delete" || target.takes_text()) {
        return clipboard(turn, target, order).await;
    }
    // A script may take Enter in a text area for a submit. Where that would be held, the line breaks without the key.
    let is_shortcut = chord.modifiers.intersects(Modifiers::CONTROL | Modifiers::META);
    let breaks_line = chord.key == "Enter" && !is_shortcut && target.takes_text() && target.measure.tag != "input";
    if breaks_line && Deed::Key(chord).is_stopped(turn, &target) {
        return paste(turn, target, "\n".to_owned()).await;
    }
    // An access key presses its element wherever the focus is.
    if chord.modifiers.contains(Modifiers::ALT) && chord.key.chars().count() == 1 {
        let wish = Wish::in_frame(
            target.frame.clone(),
            Locator::Css(format!("[accesskey~={} i]", quoted(&chord.key))),
            Purpose::Look,
        );
        if let Ok(element) = aim(turn, tab, &wish.at_once()).await {
            gate::input(turn, element, Deed::Click).await?;
        }
    }
    let (target, permit) = gate::input(turn, target, Deed::Key(chord)).await?;
    if !is_still_focused(&target).await? {
        fail!(NoEffect, "the focus moved just before {:?} was pressed, so it was not", chord.key);
    }
    send(&target, &permit, chord).await.map(drop)
}

async fn paste(turn: &Turn<'_>, target: Target, text: String) -> Result<()> {
    let text = if target.measure.tag == "input" { text.replace(['\r', '\n'], " ") } else { text };
    let (target, permit) = gate::input(turn, target, Deed::Text(&text)).await?;
    if !is_still_focused(&target).await? {
        fail!(NoEffect, "the focus moved before the paste");
    }
    target.tab.insert(&permit, &text).await?;
    if confirm(&target, "the text").await? && !text.is_empty() && target.own.value != text {
        fail!(NoEffect, "the field's text did not change: it is full, or refuses the text");
    }
    Ok(())
}

/// The session has a clipboard of its own, so the operator's is never read or written.
async fn clipboard(turn: &Turn<'_>, target: Target, order: Clipboard) -> Result<()> {
    let tab = target.tab.clone();
    if order == Clipboard::Paste {
        let text = turn.session.state().clipboard.clone();
        if text.is_empty() || !target.takes_text() {
            return Err(error!(NoEffect, "the session has copied nothing, or the focus takes no text")
                .suggest("Use fill or type."));
        }
        return paste(turn, target, text).await;
    }
    let selected = look(turn, &tab, &Look::default()).await?.selected_text(&tab, &target.frame).await?;
    let Some(text) = selected.filter(|text| turn.app.mask_text(text) == *text) else {
        return Err(error!(SensitiveValueRefused, "the selection touches a masked value, which cannot be copied")
            .suggest("Use handoff."));
    };
    if order == Clipboard::Cut && target.takes_text() && !text.is_empty() {
        let erase = &Chord::parse_all("Backspace")?[0];
        let (_, permit) = gate::input(turn, target, Deed::Key(erase)).await?;
        tab.key(&permit, erase).await?;
    }
    turn.session.state().clipboard = text;
    Ok(())
}

pub async fn press(turn: &Turn<'_>, args: Press) -> Result<Value> {
    let (chords, repeat) = (Chord::parse_all(&args.key)?, usize::from(args.repeat.unwrap_or(1)));
    if !(1..=100).contains(&repeat) {
        fail!(InvalidArguments, "press: repeat must be 1 to 100");
    }
    let count = chords.len() * repeat;
    if count > MAX_KEYS {
        fail!(LimitReached, "press takes {MAX_KEYS} keys at most");
    }
    let mut before = start(turn, args.selector.as_deref(), Purpose::Keys).await?;
    for (done, chord) in chords.iter().cycle().take(count).enumerate() {
        strike(turn, &mut before, chord).await.map_err(|fault| after(done, fault))?;
    }
    before.report(turn, json!({"dispatched": count})).await
}

fn after(done: usize, mut fault: tabwarden_shared::Error) -> tabwarden_shared::Error {
    if done > 0 {
        fault.message = format!("after {done} keys: {}", fault.message);
    }
    fault
}

pub async fn type_text(turn: &Turn<'_>, args: Type) -> Result<Value> {
    let text = args.text.replace("\r\n", "\n");
    let length = text.chars().count();
    if length > MAX_KEYS && !args.insert {
        return Err(error!(LimitReached, "type takes {MAX_KEYS} characters at most").suggest("Use fill."));
    }
    if text.contains(|character: char| character.is_control() && !matches!(character, '\n' | '\r' | '\t')) {
        fail!(InvalidArguments, "type: text holds a control character; use press for keys");
    }
    let mut before = start(turn, args.selector.as_deref(), Purpose::Edit).await?;
    let tab = before.tab.clone();
    if args.insert {
        let target = focused(turn, &tab).await?;
        if !target.takes_text() || target.measure.read_only {
            return Err(error!(ElementUnsuitable, "the focus takes no text").suggest("Click a field first."));
        }
        before.around(&target);
        paste(turn, target, text).await?;
        return before.report(turn, json!({"length": length})).await;
    }
    let mut rest = &*text;
    while let Some(first) = rest.chars().next() {
        let done = length - rest.chars().count();
        let target = focused(turn, &tab).await.map_err(|fault| after(done, fault))?;
        if done == 0 && matches!(&*target.measure.tag, "body" | "html") && !target.takes_text() {
            return Err(error!(ElementUnsuitable, "nothing has the focus, so the text would go nowhere")
                .suggest("Give a selector, or use press for shortcuts."));
        }
        let typed = if target.takes_text() && !first.is_control() {
            before.around(&target);
            let run = &rest[..rest.find(char::is_control).unwrap_or(rest.len())];
            let typing = async {
                if target.measure.read_only {
                    fail!(ElementDisabled, "the focused field is read-only");
                }
                let (target, permit) = gate::input(turn, target, Deed::Text(run)).await?;
                type_run(turn, target, &permit, run).await
            };
            typing.await
        } else {
            strike(turn, &mut before, &Chord::of_character(first)).await.map(|()| first.len_utf8())
        };
        rest = &rest[typed.map_err(|fault| after(done, fault))?..];
    }
    before.report(turn, json!({"length": length})).await
}

/// Types while the focus stays in the field, or moves on to the next box of the same kind. Returns the bytes typed.
async fn type_run(turn: &Turn<'_>, mut target: Target, permit: &Permit, run: &str) -> Result<usize> {
    let mut all_ignored = true;
    for (done, character) in run.char_indices() {
        if !is_still_focused(&target).await? {
            let next = focused(turn, &target.tab).await?;
            let is_next_box = next.takes_text()
                && next.node().field == target.node().field
                && next.frame.document == target.frame.document;
            if !is_next_box || next.measure.max_length != target.measure.max_length || !is_still_focused(&next).await? {
                return if done == 0 { Err(error!(NoEffect, "the focus keeps moving")) } else { Ok(done) };
            }
            target = next;
        }
        turn.ensure_free()?;
        all_ignored &= send(&target, permit, &Chord::of_character(character)).await?;
    }
    if all_ignored {
        fail!(NoEffect, "the field got the keys, but its text did not change: it is full, or refuses them");
    }
    Ok(run.len())
}

/// Types a code into the first of a row of boxes, which pass the focus on.
pub async fn spread(turn: &Turn<'_>, first: &Target, permit: &Permit, code: &str) -> Result<()> {
    let typed = type_run(turn, focused(turn, &first.tab).await?, permit, code).await?;
    if typed < code.len() || is_still_focused(first).await? {
        fail!(NoEffect, "it takes one character and does not pass the rest on; fill each box by itself");
    }
    Ok(())
}

pub async fn dialog(turn: &Turn<'_>, args: catalog::Dialog) -> Result<Value> {
    let tab = turn.any_tab().await?;
    let Some(accept) = args.accept.or(args.text.as_ref().map(|_| true)) else {
        return Ok(json!({"success": true, "dialog": tab.dialog()}));
    };
    let dialog = tab.dialog().ok_or_else(|| error!(NoDialog, "the page shows no dialog"))?;
    turn.note_target(&dialog.message);
    let permit = gate::dialog(turn, &tab, &dialog, accept, args.text.as_deref()).await?;
    let before = Before::now(&tab);
    tab.answer_dialog(&permit, accept, args.text.as_deref().or(dialog.default.as_deref())).await?;
    before.report(turn, json!({})).await
}
