//! Reading a page: `snapshot`, `find`, `read` and `inspect`.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use tabwarden_shared::catalog::{Find, Inspect, Read, Snapshot, SnapshotFormat};
use tabwarden_shared::engine::{Look, Purpose};
use tabwarden_shared::page::text::{Spaces, clean, shortened};
use tabwarden_shared::page::{Node, Role, States, subtree_end};
use tabwarden_shared::selector::Selector;
use tabwarden_shared::view::{self, Filter, Line};
use tabwarden_shared::{Result, error, fail};

use super::report;
use crate::browser::Tab;
use crate::guard::{Sight, Turn, Wish, aim, guarded_css, look, sites};

const DEFAULT_MAX_CHARS: usize = 25_000;
const MATCHES_SHOWN: usize = 20;
/// Other attributes, `data-` ones above all, may hold secrets that no mask would recognise.
const SHOWN_ATTRIBUTES: &str = "id class name type role href src alt title placeholder for action method target rel lang \
    autocomplete inputmode pattern min max step minlength maxlength accept tabindex contenteditable datetime data-testid";

/// Looks at the page, with what the selector names flagged as chosen.
pub async fn look_at(turn: &Turn<'_>, tab: &Arc<Tab>, selector: Option<&str>, mut wish: Look) -> Result<Sight> {
    let Some(text) = selector else { return look(turn, tab, &wish).await };
    match Selector::parse(text)? {
        Selector::Css(css) => {
            wish.chosen = Some(guarded_css(turn, tab, &css).await?);
            look(turn, tab, &wish).await.map_err(|mut fault| {
                fault.message = fault.message.replacen("it is not valid", &format!("{text:?} is not valid"), 1);
                fault
            })
        }
        Selector::Ref(number) => {
            let mut sight = look(turn, tab, &wish).await?;
            let Some(index) = sight.nodes.iter().position(|node| node.id == number) else { return Ok(sight) };
            if let Some((_, site)) = sight.withheld.iter().find(|(frame, _)| *frame == number) {
                sites::admit(turn, site).await?;
                let nth = sight.nodes[..index].iter().filter(|node| node.role == Role::Frame).count();
                sight = look(turn, tab, &wish).await?;
                sight
                    .nodes
                    .iter_mut()
                    .filter(|node| node.role == Role::Frame)
                    .skip(nth)
                    .take(1)
                    .for_each(|node| node.states |= States::CHOSEN);
            } else {
                sight.nodes[index].states |= States::CHOSEN;
            }
            Ok(sight)
        }
    }
}

fn ensure_chosen(tab: &Tab, nodes: &[Node], selector: Option<&str>) -> Result<()> {
    match selector.filter(|_| !nodes.iter().any(|node| node.has(States::CHOSEN))) {
        Some(selector) => Err(match Selector::parse(selector)? {
            Selector::Ref(number) => tab.missing_ref(number),
            Selector::Css(_) => error!(ElementNotFound, "element not found: {selector}"),
        }),
        None => Ok(()),
    }
}

fn add_text(
    data: &mut Value,
    nodes: &[Node],
    lines: &[Line],
    max_chars: Option<usize>,
    number: Option<usize>,
) -> Result<()> {
    let number = number.unwrap_or(1);
    let chunk = view::chunk(nodes, lines, max_chars.unwrap_or(DEFAULT_MAX_CHARS), number)?;
    if chunk.count > 1 {
        (data["chunk"], data["chunks"]) = (number.into(), chunk.count.into());
    }
    data["text"] = chunk.text.into();
    Ok(())
}

pub async fn snapshot(turn: &Turn<'_>, args: Snapshot) -> Result<Value> {
    let tab = turn.tab().await?;
    let selector = args.selector.as_deref();
    let mut sight =
        look_at(turn, &tab, selector, Look { urls: args.urls, on_screen: args.viewport, ..Look::default() }).await?;
    let mut data = json!({"url": sight.head.url, "title": sight.head.title});
    let commits = tab.state.borrow().commits;
    data["snapshot_id"] = {
        let mut memory = tab.memory.lock();
        memory.snapshot = (memory.snapshot.0 + 1, commits);
        format!("s{}", memory.snapshot.0).into()
    };
    if args.changes {
        sight.nodes.iter_mut().for_each(|node| node.url.clear());
        let budget = args.max_chars.map_or(DEFAULT_MAX_CHARS, |limit| if limit == 0 { usize::MAX } else { limit });
        let changes = report::compare(&tab, sight, &[], budget).join("\n");
        data["text"] = if changes.is_empty() { "‹no changes›".to_owned() } else { changes }.into();
        return Ok(data);
    }

    let mut nodes = view::reachable(std::mem::take(&mut sight.nodes));
    ensure_chosen(&tab, &nodes, selector)?;
    let filter = Filter {
        interactive: args.interactive,
        on_screen: args.viewport,
        chosen: selector.is_some(),
        depth: args.depth,
    };
    let is_whole = filter == Filter::default() && !args.urls;
    if !is_whole {
        let plain = nodes.iter().map(|node| Node { url: String::new(), ..node.clone() });
        report::remember(&tab, &sight, report::lines_of(plain.collect()));
        nodes = filter.apply(nodes);
    }
    let lines = view::lines(&nodes);
    let wants_text = turn.caller.door.prefers_text() || args.max_chars.is_some() || args.chunk.is_some();
    if args.format.map_or(wants_text, |format| format == SnapshotFormat::Text) {
        add_text(&mut data, &nodes, &lines, args.max_chars, args.chunk)?;
        tab.refs.lock().shown(view::refs_in(data["text"].as_str().unwrap_or_default()));
    } else {
        data["tree"] = view::tree(&nodes);
        tab.refs.lock().shown(nodes.iter().map(|node| node.id));
    }
    if is_whole {
        report::remember(&tab, &sight, lines.into_iter().map(|line| line.text).collect());
    }
    Ok(data)
}

pub async fn find(turn: &Turn<'_>, args: Find) -> Result<Value> {
    if args.query.trim().is_empty() {
        fail!(InvalidArguments, "find: query is empty");
    }
    let tab = turn.tab().await?;
    let nodes = view::reachable(look(turn, &tab, &Look::default()).await?.nodes);
    let (total, matches) = view::find(&nodes, &args.query, MATCHES_SHOWN);
    tab.refs.lock().shown(matches.iter().flat_map(|found| view::refs_in(&found.line)));
    Ok(json!({"query": args.query, "totalMatches": total, "matches": matches}))
}

pub async fn read(turn: &Turn<'_>, args: Read) -> Result<Value> {
    let tab = turn.tab().await?;
    let selector = args.selector.as_deref();
    let sight = look_at(turn, &tab, selector, Look { rich: true, urls: args.urls, ..Look::default() }).await?;
    let mut data = json!({"url": sight.head.url, "title": sight.head.title});
    ensure_chosen(&tab, &sight.nodes, selector)?;
    let nodes = match selector {
        Some(_) => Filter { chosen: true, ..Filter::default() }.apply(sight.nodes),
        None => view::main_content(view::reachable(sight.nodes)),
    };
    add_text(&mut data, &nodes, &view::markdown(&nodes), args.max_chars, args.chunk)?;
    // Each match by itself, for programs; a model has them in the text.
    if selector.is_some() && data.get("chunks").is_none() {
        let part = |root| {
            view::markdown(&nodes[root..subtree_end(&nodes, root)])
                .into_iter()
                .map(|line| line.text)
                .collect::<Vec<_>>()
                .join("\n")
        };
        data["parts"] = (0..nodes.len()).filter(|index| nodes[*index].depth == 0).map(part).collect();
    }
    Ok(data)
}

pub async fn inspect(turn: &Turn<'_>, args: Inspect) -> Result<Value> {
    let tab = turn.tab().await?;
    let target = aim(turn, &tab, &Wish::of(turn, &tab, &args.selector, Purpose::Look).await?).await?;
    let (own, node) = (&target.own, target.node());
    turn.app.links.note(&[Node { url: own.target.address.clone(), name: target.label(), ..Node::default() }]);
    let is_own_node = node.id == target.measure.id;
    let mut states: Map<String, Value> = view::state_words(States::from_bits_truncate(own.states))
        .map(|state| (state.to_owned(), true.into()))
        .collect();
    let role = Role::from_repr(own.role).unwrap_or_default();
    let more = [
        ("hidden", target.measure.boxes.is_empty()),
        ("disabled", target.measure.disabled),
        ("secret", is_own_node && node.field.is_some()),
    ];
    states.extend(more.into_iter().filter(|(_, holds)| *holds).map(|(state, _)| (state.to_owned(), true.into())));
    if role.is_checkable() {
        states.entry("checked").or_insert(false.into());
    }
    let is_shown = |name: &str| {
        name.starts_with("aria-") && !name.starts_with("aria-value")
            || SHOWN_ATTRIBUTES.split(' ').any(|shown| shown == name)
    };
    let attributes = own.target.attributes.iter().filter(|(name, _)| is_shown(name));
    let attributes: Map<String, Value> =
        attributes.map(|(name, value)| (name.clone(), shortened(&clean_masked(value), 500).into())).collect();
    let bounds = tab.boxes_in_tab(&target.frame, vec![target.measure.bounds]).await?[0];
    let mut data = json!({
        "role": role.as_str(),
        "name": if is_own_node && own.name.is_empty() { &node.name } else { &own.name },
        "description": own.target.description,
        "value": if is_own_node { &node.value } else { &own.value },
        "states": states,
        "box": {"x": bounds[0].round(), "y": bounds[1].round(), "width": bounds[2].round(), "height": bounds[3].round()},
        "tag": target.measure.tag,
        "attributes": attributes,
    });
    if let Some(number) = target.reference() {
        data["ref"] = format!("@e{number}").into();
    }
    if target.measure.tag == "select" {
        let options = &target.scene.nodes[target.scene.index + 1..subtree_end(&target.scene.nodes, target.scene.index)];
        data["options"] = options.iter().map(|option| &*option.name).collect();
    }
    Ok(data)
}

/// Cleans an attribute's value around the masks that are in it already.
fn clean_masked(value: &str) -> String {
    use tabwarden_shared::page::MASK;
    value.split(MASK).map(|part| clean(part, Spaces::Keep)).collect::<Vec<_>>().join(MASK)
}
