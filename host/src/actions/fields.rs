//! `fill`, `check` and `upload`.

use std::sync::Arc;

use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tabwarden_shared::catalog::{self, Check, Fill};
use tabwarden_shared::engine::Purpose;
use tabwarden_shared::keys::Chord;
use tabwarden_shared::page::{Role, States};
use tabwarden_shared::{Code, Result, error, fail};

use super::pointer::{ONE_CLICK, press, press_with, verdict};
use super::report::Before;
use super::{keyboard, lists};
use crate::browser::{Edit, Frame, Query};
use crate::guard::{Deed, Permit, Target, Turn, Upload, Wish, aim, gate};

/// How long a control may take to show its new state.
const STATE_PATIENCE_MS: u32 = 900;

/// What a field of this type takes, if its picker lies outside the page.
fn picked_format(input_type: &str) -> Option<&'static str> {
    Some(match input_type {
        "date" => "a date such as 2027-01-31",
        "time" => "a time such as 14:30",
        "datetime-local" => "a date and time such as 2027-01-31T14:30",
        "month" => "a month such as 2027-01",
        "week" => "a week such as 2027-W05",
        "color" => "a colour such as #336699",
        "range" => "a number on one of its steps",
        _ => return None,
    })
}

pub async fn fill(turn: &Turn<'_>, args: Fill) -> Result<Value> {
    match (&args.value, &args.credential_ref) {
        (None, None) => fail!(InvalidArguments, "fill: value is required"),
        (Some(_), Some(_)) => fail!(InvalidArguments, "fill: give value or credential_ref, not both"),
        _ => {}
    }
    let mut before = Before::of(turn).await?;
    let wish = Wish::of(turn, &before.tab, &args.selector, Purpose::Edit).await?;
    let target = aim(turn, &before.tab, &wish).await?;
    before.around(&target);
    let data = json!({"tag": target.measure.tag.to_uppercase(), "mode": if target.measure.editor { "contenteditable" } else { "value" }});
    let filling = async {
        match (args.value, args.credential_ref) {
            (Some(value), _) if target.measure.tag == "select" => {
                lists::choose(turn, &mut before, target, &[value]).await
            }
            _ if !target.takes_text() => {
                let fault = error!(ElementUnsuitable, "it is a {} that takes no text", target.node().role.as_str());
                let has_steps = matches!(target.node().role, Role::Slider | Role::SpinButton);
                Err(fault.suggest(if has_steps {
                    "Press arrow keys on it, or drag it."
                } else {
                    "Use click, check, select or upload."
                }))
            }
            _ if target.measure.read_only => fail!(ElementDisabled, "it is read-only"),
            (Some(value), _) => fill_text(turn, &mut before, target, &value).await,
            (_, reference) => fill_from_vault(turn, target, &reference.unwrap_or_default()).await,
        }
    };
    filling.await.map_err(|fault| wish.explain(fault))?;
    before.report(turn, data).await
}

async fn fill_text(turn: &Turn<'_>, before: &mut Before, target: Target, value: &str) -> Result<()> {
    let (measure, length) = (&target.measure, value.encode_utf16().count());
    // Chrome would take the line break for Enter, and submit the form.
    if measure.tag == "input" && value.contains(['\n', '\r']) {
        return Err(error!(InvalidArguments, "it takes one line, and the value has several")
            .suggest("To submit, fill it and then press Enter."));
    }
    let is_split = measure.max_length == Some(1) && length > 1;
    if let Some(limit) = measure.max_length.filter(|limit| length > *limit && !is_split) {
        fail!(InvalidArguments, "it takes at most {limit} characters, and the value has {length}");
    }
    if measure.input_type == "number" && !value.is_empty() && value.parse::<f64>().is_err() {
        fail!(InvalidArguments, "it takes a number, such as 1234.5");
    }
    let (target, permit) = gate::input(turn, target, Deed::Text(value)).await?;
    let (tab, id) = (&target.tab, target.measure.id);
    if let Some(format) = picked_format(&target.measure.input_type) {
        if !tab.edit::<bool>(&permit, &target.frame, Edit::SetValue, json!({"id": id, "value": value})).await? {
            fail!(InvalidArguments, "it takes {format}");
        }
        return ensure_holds(&target, value).await;
    }
    if target.measure.is_plain_field && !is_split && !value.is_empty() {
        let entering = tab.edit::<Option<bool>>(&permit, &target.frame, Edit::Enter, json!({"id": id, "value": value}));
        match tokio::join!(biased; entering, before.glance(turn, &target.frame)) {
            (Ok(Some(true)), glance) => {
                before.glanced = glance;
                return Ok(());
            }
            (Ok(Some(false)), _) => return ensure_holds(&target, value).await,
            (Ok(None), _) => {}
            (Err(fault), _) if fault.code == Code::DialogOpen => return Ok(()),
            (Err(fault), _) => return Err(fault),
        }
    }
    keyboard::focus(&target, &permit, "all").await?;
    if is_split {
        return keyboard::spread(turn, &target, &permit, value).await;
    }
    if value.is_empty() {
        tab.key(&permit, &Chord::parse_all("Backspace")?[0]).await?;
    } else {
        tab.insert(&permit, value).await?;
    }
    // An editor may still be drawing.
    let glancing = async { if target.measure.editor { None } else { before.glance(turn, &target.frame).await } };
    let (verdict, holds, glance) = tokio::join!(biased; verdict(&target), holds(&target, value), glancing);
    if verdict? == "missed" {
        fail!(NoEffect, "it lost the focus before the text came, so the text was stopped");
    }
    if holds {
        before.glanced = glance;
    } else {
        ensure_holds(&target, value).await?;
    }
    // An editor that rebuilds its lines may leave the caret anywhere among them.
    if target.measure.editor && value.contains('\n') {
        keyboard::focus(&target, &permit, "after_fill").await.ok();
        tab.tell(&target.frame, Query::Verdict);
    }
    Ok(())
}

async fn holds(target: &Target, value: &str) -> bool {
    target
        .tab
        .query(&target.frame, Query::Holds, json!({"id": target.measure.id, "value": value}))
        .await
        .unwrap_or(true)
}

async fn ensure_holds(target: &Target, value: &str) -> Result<()> {
    if !holds(target, value).await {
        // An editor may draw what it was given a frame later.
        target.tab.query::<()>(&target.frame, Query::NextFrames, json!({"count": 2})).await.ok();
        if !holds(target, value).await {
            fail!(NoEffect, "it does not hold the value: the page refused or rewrote it");
        }
    }
    Ok(())
}

async fn fill_from_vault(turn: &Turn<'_>, target: Target, reference: &str) -> Result<()> {
    if target.measure.tag != "input" && target.node().field.is_none() || target.measure.editor {
        fail!(ElementUnsuitable, "it is no field for a credential");
    }
    let filling = turn.app.vault.filling(reference, target.node().field, &target.frame.origin)?;
    let (target, permit) = gate::input(turn, target, Deed::Credential(&filling)).await?;
    let secret = filling.value.expose_secret();
    let args = json!({"id": target.measure.id, "value": secret});
    if !target.tab.edit::<bool>(&permit, &target.frame, Edit::InsertSecret, args).await? {
        fail!(NoEffect, "it would not take the focus, so nothing was filled");
    }
    if target.measure.max_length == Some(1) { Ok(()) } else { ensure_holds(&target, secret).await }
}

pub async fn check(turn: &Turn<'_>, args: Check) -> Result<Value> {
    let wanted = args.checked.unwrap_or(true);
    let mut before = Before::of(turn).await?;
    let wish = Wish::of(turn, &before.tab, &args.selector, Purpose::Click).await?;
    let target = aim(turn, &before.tab, &wish).await?;
    before.around(&target);
    set_checked(turn, &mut before, target, wanted).await.map_err(|fault| wish.explain(fault))?;
    before.report(turn, json!({})).await
}

async fn set_checked(turn: &Turn<'_>, before: &mut Before, mut target: Target, wanted: bool) -> Result<()> {
    // A click on a mixed box may first clear it.
    for _ in 0..2 {
        let Some(toggle) = target.toggle().cloned() else {
            fail!(ElementUnsuitable, "it is no checkbox, radio button or switch")
        };
        let is_as_wanted = |states: States| {
            states.intersects(States::CHECKED | States::PRESSED) == wanted && !states.contains(States::MIXED)
        };
        if is_as_wanted(toggle.states) {
            target.tab.tell(&target.frame, Query::Verdict);
            return Ok(());
        }
        if toggle.role == Role::Radio && !wanted {
            fail!(ElementUnsuitable, "it is a radio button, which is cleared by checking another");
        }
        let (tab, reported) = (&before.tab, &*before);
        let state = |ms: u32| json!({"id": toggle.id, "checked": wanted, "ms": ms});
        let at_once = |frame: Arc<Frame>| async move {
            let is_set = tab.query::<bool>(&frame, Query::BecomesChecked, state(0));
            let (is_set, glance) = tokio::join!(biased; is_set, reported.glance(turn, &frame));
            is_set.is_ok_and(|is_set| is_set).then_some(glance)
        };
        let done;
        (target, _, done) = press_with(turn, target, Deed::Click, ONE_CLICK, at_once).await?;
        if let Some(glance) = done.flatten() {
            before.glanced = glance;
            return Ok(());
        }
        match tab.query::<bool>(&target.frame, Query::BecomesChecked, state(STATE_PATIENCE_MS)).await {
            Ok(false) if toggle.has(States::MIXED) => {
                target = aim(turn, &target.tab, &target.again(Purpose::Click)).await?
            }
            Ok(false) => break,
            Err(fault) if !matches!(fault.code, Code::ElementStale | Code::DialogOpen) => return Err(fault),
            _ => return Ok(()),
        }
    }
    fail!(NoEffect, "it was clicked, but did not become {}", if wanted { "checked" } else { "unchecked" })
}

pub async fn upload(turn: &Turn<'_>, args: catalog::Upload) -> Result<Value> {
    let upload = Upload::of(turn.app, &args.files)?;
    let before = Before::of(turn).await?;
    let tab = &before.tab;
    let wish = Wish::of(turn, tab, &args.selector, Purpose::Look).await?;
    let target = aim(turn, tab, &wish).await?;
    tab.forget_chooser();
    let choosing = async {
        let permit = open_chooser(turn, target, &upload).await?;
        tab.choose_files(&permit, &upload.names()).await
    };
    choosing.await.map_err(|fault| wish.explain(fault))?;
    before.report(turn, json!({"fileCount": args.files.len()})).await
}

async fn open_chooser(turn: &Turn<'_>, target: Target, upload: &Upload) -> Result<Permit> {
    let is_input = target.measure.input_type == "file";
    if target.measure.disabled {
        fail!(ElementDisabled, "it is disabled");
    }
    // File inputs are mostly hidden, and one in a frame may need a real click for its gesture.
    if !is_input
        || target.frame.holder.is_some() && !(target.measure.boxes.is_empty() && target.measure.labels.is_empty())
    {
        let target = aim(turn, &target.tab, &target.again(Purpose::Click)).await?;
        return Ok(press(turn, target, Deed::Upload(upload)).await?.1);
    }
    let (target, permit) = gate::input(turn, target, Deed::Upload(upload)).await?;
    target.tab.allow_chooser(&permit).await?;
    target.tab.edit::<()>(&permit, &target.frame, Edit::OpenChooser, json!({"id": target.measure.id})).await?;
    Ok(permit)
}
