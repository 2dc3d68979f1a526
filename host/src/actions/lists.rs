//! `select`, for the browser's own lists and for those that a page draws.

use std::collections::HashSet;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tabwarden_shared::catalog::Select;
use tabwarden_shared::engine::{Look, Purpose};
use tabwarden_shared::page::text::{Spaces, clean, shortened};
use tabwarden_shared::page::{Node, Role, States, subtree_end, words_of};
use tabwarden_shared::view::escaped;
use tabwarden_shared::{Code, Error, Result, error, fail};
use tokio::time::Instant;

use super::pointer::press;
use super::report::Before;
use crate::browser::{Edit, Query};
use crate::guard::{Deed, Target, Turn, Wish, aim, gate, look};

/// How long a drawn list may take to show its options.
const OPENING: Duration = Duration::from_millis(1000);
const OPTIONS_NAMED: usize = 30;

#[derive(Deserialize)]
struct NativeOption {
    label: String,
    value: String,
    disabled: bool,
}

pub async fn select(turn: &Turn<'_>, args: Select) -> Result<Value> {
    let wanted: Vec<String> = args.value.into_iter().chain(args.values).collect();
    if wanted.is_empty() {
        fail!(InvalidArguments, "select: value is required");
    }
    let mut before = Before::of(turn).await?;
    let wish = Wish::of(turn, &before.tab, &args.selector, Purpose::Edit).await?;
    let target = aim(turn, &before.tab, &wish).await?;
    before.around(&target);
    let choosing = async {
        if target.measure.tag == "select" {
            return choose(turn, &mut before, target, &wanted).await;
        }
        for label in &wanted {
            pick(turn, &target, label).await?;
        }
        Ok(())
    };
    choosing.await.map_err(|fault| wish.explain(fault))?;
    before.report(turn, json!({})).await
}

/// The exact label, or else the only one that differs just in case.
fn position<'a>(labels: impl Iterator<Item = &'a str> + Clone, wanted: &str) -> Option<usize> {
    let wanted = clean(wanted, Spaces::Collapse);
    let mut alike = labels.clone().enumerate().filter(|(_, label)| label.to_lowercase() == wanted.to_lowercase());
    labels
        .into_iter()
        .position(|label| label == wanted)
        .or_else(|| alike.next().filter(|_| alike.next().is_none()).map(|(index, _)| index))
}

fn not_found<'a>(wanted: &str, labels: impl Iterator<Item = &'a str>) -> Error {
    let (mut labels, part): (Vec<&str>, String) = (labels.collect(), wanted.to_lowercase());
    labels.sort_by_key(|label| !label.to_lowercase().contains(&part));
    let named: Vec<String> = labels.iter().take(OPTIONS_NAMED).map(|label| escaped(&shortened(label, 60))).collect();
    let more =
        if labels.len() > named.len() { format!(" and {} more", labels.len() - named.len()) } else { String::new() };
    error!(OptionNotFound, "it has no option {wanted:?}; it has {named:?}{more}")
}

/// Sets a `select` element. Its pop-up lies outside the page, where no trusted input reaches.
pub async fn choose(turn: &Turn<'_>, before: &mut Before, target: Target, wanted: &[String]) -> Result<()> {
    if wanted.len() > 1 && !target.node().has(States::MULTIPLE) {
        fail!(InvalidArguments, "it takes one option, not {}", wanted.len());
    }
    let id = target.measure.id;
    let read = async |target: &Target| {
        target.tab.query::<Vec<NativeOption>>(&target.frame, Query::Options, json!({"id": id})).await
    };
    let options = read(&target).await?;
    // Matched as the agent sees them, so that a masked label cannot be guessed at.
    let labels: Vec<String> =
        options.iter().map(|option| turn.app.mask_text(&clean(&option.label, Spaces::Collapse))).collect();
    let index_of = |wanted: &String| {
        let index = position(labels.iter().map(String::as_str), wanted)
            .or_else(|| options.iter().position(|option| option.value == *wanted));
        match index {
            Some(index) if options[index].disabled => {
                Err(error!(ElementDisabled, "it has the option {wanted:?}, but that is disabled"))
            }
            Some(index) => Ok(index),
            None => Err(not_found(wanted, labels.iter().map(String::as_str))),
        }
    };
    let indices: Vec<usize> = wanted.iter().map(index_of).collect::<Result<_>>()?;
    let chosen: Vec<String> = indices.iter().map(|index| labels[*index].clone()).collect();
    let (target, permit) = gate::input(turn, target, Deed::Choose(&chosen)).await?;
    if permit.was_approved()
        && !read(&target).await?.iter().map(|now| &now.label).eq(options.iter().map(|then| &then.label))
    {
        fail!(ElementStale, "it got other options while the operator was deciding");
    }
    let choosing = target.tab.edit::<bool>(&permit, &target.frame, Edit::Choose, json!({"id": id, "indices": indices}));
    let kept;
    (kept, before.glanced) = tokio::join!(biased; choosing, before.glance(turn, &target.frame));
    match kept {
        Ok(false) => fail!(NoEffect, "it did not keep the option: the page set it back"),
        Err(fault) if fault.code != Code::DialogOpen => Err(fault),
        _ => Ok(()),
    }
}

/// Opens a drawn list if need be, and clicks the option.
async fn pick(turn: &Turn<'_>, list: &Target, wanted: &str) -> Result<()> {
    let (tab, own) = (&list.tab, list.reference());
    let is_option = |node: &Node| {
        node.id != 0
            && matches!(
                node.role,
                Role::Option
                    | Role::MenuItem
                    | Role::MenuItemRadio
                    | Role::MenuItemCheckbox
                    | Role::Radio
                    | Role::TreeItem
            )
    };
    let mut sight = look(turn, tab, &Look::default()).await?;
    let place = sight.nodes.iter().position(|node| Some(node.id) == own);
    let is_open = place.is_some_and(|place| sight.nodes[place].has(States::EXPANDED));
    let inside: Vec<Node> = place
        .map_or(&[][..], |place| &sight.nodes[place..subtree_end(&sight.nodes, place)])
        .iter()
        .filter(|node| is_option(node))
        .cloned()
        .collect();
    // Options that show while it is closed belong to other lists.
    let others: HashSet<u32> =
        sight.nodes.iter().filter(|node| !(is_open && is_option(node))).map(|node| node.id).collect();
    if inside.is_empty() && !is_open {
        press(turn, aim(turn, tab, &list.again(Purpose::Click)).await?, Deed::Click).await?;
    }
    let deadline = Instant::now() + OPENING;
    let option = loop {
        let nodes = &sight.nodes;
        let shown = || (0..nodes.len()).filter(|index| nodes[*index].id != 0 && !others.contains(&nodes[*index].id));
        // Where a list has no roles, whatever it brought up to be clicked is an option.
        let has_roles = shown().any(|index| is_option(&nodes[index]));
        let labelled = |index: usize| match &nodes[index] {
            node if node.name.is_empty() => {
                Node { name: words_of(&nodes[index + 1..subtree_end(nodes, index)]), ..node.clone() }
            }
            node => node.clone(),
        };
        let options: Vec<Node> = match inside.is_empty() {
            true => shown().filter(|index| !has_roles || is_option(&nodes[*index])).map(labelled).collect(),
            false => inside.clone(),
        };
        let labels = options.iter().map(|option| &*option.name);
        match position(labels.clone(), wanted) {
            Some(index) => break options[index].clone(),
            None if !inside.is_empty() || Instant::now() > deadline => {
                let fault = not_found(wanted, labels);
                let may_be_typed = list.takes_text() && !list.measure.read_only;
                return Err(if may_be_typed {
                    fault.suggest("Fill it, which may bring up other options.")
                } else {
                    fault
                });
            }
            None => {}
        }
        tab.query::<u32>(&sight.top, Query::NextChange, json!({"since": sight.head.changes, "ms": 100})).await?;
        sight = look(turn, tab, &Look { settle: true, ..Look::default() }).await?;
    };
    if option.has(States::SELECTED | States::CHECKED) && !inside.is_empty() {
        return Ok(());
    }
    tab.refs.lock().shown([option.id]);
    let target = aim(turn, tab, &Wish::of(turn, tab, &format!("@e{}", option.id), Purpose::Click).await?).await?;
    press(turn, target, Deed::Click).await.map(drop)
}
