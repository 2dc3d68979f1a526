//! What the learnt judge is told about a click: its words, sorted by where they stand, and what the rules made of them.

use super::control::{Control, Manner};
use super::label::Label;
use super::reading::plain_letters;
use super::scope::Scope;
use super::surroundings::Surroundings;
use crate::Category;
use crate::learnt::{signs_of, words};
use crate::page::{Role, Scene, subtree_end};
use crate::words::Kind;

/// In characters. Of the text around a control, only the nearest counts.
const LONGEST_PASSAGE: usize = 500;
const LONGEST_FURTHER: usize = 300;
const LONGEST_BESIDE: usize = 80;

/// The label, the headings, the text next to the control, all text, the fields, the other buttons, and what stands
/// further off.
pub fn passages(scene: &Scene, scope: &Scope, wide: &Scope) -> Vec<String> {
    let [mut titles, mut text, mut fields, mut buttons] = [(); 4].map(|()| Vec::new());
    let (mut heading_end, mut skip_to) = (0, 0);
    for &at in &scope.nodes {
        let node = &scene.nodes[at];
        let name = (at, &*node.name);
        match node.role {
            _ if at < skip_to => {}
            _ if at == scene.index && node.role != Role::Form => skip_to = subtree_end(&scene.nodes, at),
            Role::Heading => heading_end = subtree_end(&scene.nodes, at),
            Role::Text if at < heading_end => titles.push(name),
            Role::Text => text.push(name),
            Role::Dialog | Role::AlertDialog | Role::Form | Role::Group | Role::Region | Role::Table => {
                titles.push(name)
            }
            Role::Button | Role::Link => {
                buttons.push(name);
                skip_to = subtree_end(&scene.nodes, at);
            }
            role if role.is_control() => fields.extend([name, (at, &*node.hint), (at, &*node.value)]),
            _ => {}
        }
    }
    let (node, target) = (scene.node(), &scene.target);
    text.push((scene.index, &target.description));
    let mut label = vec![(0, &*node.name), (0, &*node.hint)];
    label.extend((!node.name.contains(target.text.trim())).then_some((0, &*target.text)));
    let nearest = |parts: &[(usize, &str)], room| words(&plain_letters(&nearest_to(scene.index, parts, room)));
    let further = wide.nodes.iter().filter(|at| scope.nodes.binary_search(at).is_err());
    let further =
        further.map(|at| (*at, &scene.nodes[*at])).filter(|(_, node)| !matches!(node.role, Role::Button | Role::Link));
    let further: Vec<_> = further.map(|(at, node)| (at, &*node.name)).collect();
    vec![
        nearest(&label, LONGEST_PASSAGE),
        nearest(&titles, LONGEST_PASSAGE),
        nearest(&text, LONGEST_BESIDE),
        nearest(&text, LONGEST_PASSAGE),
        nearest(&fields, LONGEST_PASSAGE),
        nearest(&buttons, LONGEST_BESIDE),
        nearest(&further, LONGEST_FURTHER),
    ]
}

/// The parts closest to a node, in their order, until they fill the room.
fn nearest_to(index: usize, parts: &[(usize, &str)], room: usize) -> String {
    let mut parts = parts.to_vec();
    parts.sort_by_key(|(at, _)| at.abs_diff(index));
    let mut length = 0;
    parts.retain(|(_, part)| {
        let fits = length < room;
        length += part.chars().count();
        fits
    });
    parts.sort_by_key(|(at, _)| *at);
    parts.iter().flat_map(|(_, part)| part.chars().take(LONGEST_PASSAGE).chain([' '])).collect()
}

pub fn signs(
    scene: &Scene,
    control: &Control,
    labels: &[Label],
    around: &Surroundings,
    wide: &Surroundings,
    ruling: Option<Category>,
) -> Vec<bool> {
    let said: Kind = labels.iter().map(|label| label.kinds).collect();
    let any_label = |test: fn(&Label) -> bool| labels.iter().any(test);
    let fields = &around.fields;
    let mut signs = vec![
        ruling == Some(Category::Payment),
        ruling == Some(Category::Deletion),
        ruling == Some(Category::SecretChange),
        any_label(|label| label.amount.is_some()),
        any_label(|label| label.explains),
        any_label(Label::is_harmless),
        any_label(|label| label.is_command),
        any_label(|label| label.is_one_phrase),
        any_label(|label| label.length == 0),
        any_label(|label| label.length > 30),
        any_label(|label| label.dismisses),
        control.manner == Manner::Link,
        control.manner == Manner::Switch,
        control.is_primary,
        control.is_setting,
        control.leads_to_action,
        scene.target.submits,
        scene.node().role == Role::Link,
        around.is_dialog,
        around.has_sum(),
        around.has_priced_button,
        around.asks_question,
        around.ends_a_secret,
        around.is_over(),
        around.is_irreversible(),
        around.is_reversible(),
        around.rivals == 0,
        around.rivals > 2,
        fields.ordinary == 0,
        fields.ordinary > 2,
        fields.passwords > 0,
        fields.passwords > 1,
        fields.passwords > 2,
        fields.has_card,
        fields.has_account,
        fields.has_code,
        fields.has_key,
        fields.has_sum,
        wide.has_sum(),
        wide.is_irreversible(),
        wide.ends_a_secret,
        wide.fields.password_words.contains(Kind::NEW),
    ];
    for kinds in [
        said,
        around.title,
        around.text,
        around.asks_for | fields.password_words,
        around.buttons,
        wide.text - around.text,
    ] {
        signs.extend(signs_of(kinds));
    }
    signs
}
