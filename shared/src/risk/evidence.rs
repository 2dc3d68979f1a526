//! What the learnt judge is told about a click: its words, sorted by where they stand, and what the rules made of them.

use super::control::Control;
use super::label::Label;
use super::reading::plain_letters;
use super::scope::Scope;
use super::surroundings::Surroundings;
use crate::Category;
use crate::learnt::{Evidence, signs_of, words};
use crate::page::{Role, Scene, subtree_end};
use crate::words::Kind;

/// In characters. Of the text around a control, only the nearest counts.
const LONGEST_PASSAGE: usize = 500;
const LONGEST_BESIDE: usize = 80;

pub fn of(
    scene: &Scene,
    scope: &Scope,
    control: &Control,
    labels: &[Label],
    around: &Surroundings,
    ruling: Option<Category>,
) -> Evidence {
    Evidence { passages: passages(scene, scope), signs: signs(scene, control, labels, around, ruling) }
}

/// The label, the headings, the text next to the control, all text, the fields, and the other buttons.
fn passages(scene: &Scene, scope: &Scope) -> [String; 6] {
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
    [
        nearest(&label, LONGEST_PASSAGE),
        nearest(&titles, LONGEST_PASSAGE),
        nearest(&text, LONGEST_BESIDE),
        nearest(&text, LONGEST_PASSAGE),
        nearest(&fields, LONGEST_PASSAGE),
        nearest(&buttons, LONGEST_BESIDE),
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

fn signs(
    scene: &Scene,
    control: &Control,
    labels: &[Label],
    around: &Surroundings,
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
        any_label(|label| label.is_command),
        any_label(|label| label.is_one_phrase),
        any_label(|label| label.length == 0),
        any_label(|label| label.length > 30),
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
    ];
    for kinds in [said, around.title, around.text, around.asks_for | fields.password_words, around.buttons] {
        signs.extend(signs_of(kinds));
    }
    signs
}
