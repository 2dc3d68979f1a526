//! Turns recorded scenes, outlines or texts into what the learnt judges train on. Each is one JSON value a line.

use std::io::stdin;

use serde::Deserialize;
use serde_json::{Value, json};
use tabwarden_shared::learnt::{Evidence, cut};
use tabwarden_shared::page::{Role, Scene, Target, unpack};
use tabwarden_shared::risk::{evidence, excerpt};
use tabwarden_shared::secrets::{questions, seen_text};

#[derive(Deserialize)]
#[serde(untagged)]
enum Recorded {
    Text(String),
    Outline((String,)),
    Scene(String, usize, Target),
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let nodes = |packed: &str| unpack(packed).ok_or("an outline is malformed");
    for line in stdin().lines() {
        let told = match serde_json::from_str(&line?)? {
            Recorded::Text(text) => of_text(&text),
            Recorded::Outline((packed,)) => of_text(&seen_text(&nodes(&packed)?)),
            Recorded::Scene(packed, index, target) => of_scene(&Scene { nodes: nodes(&packed)?, index, target }),
        };
        println!("{told}");
    }
    Ok(())
}

fn of_text(text: &str) -> Value {
    let values: Vec<_> =
        questions(text).iter().map(|(span, told)| json!([span.start, span.end, with_places(told)])).collect();
    json!({"text": text, "pieces": cut(text), "values": values})
}

fn of_scene(scene: &Scene) -> Value {
    let others = other_controls(scene).map(|other| json!([other.index, evidence(&other).as_ref().map(with_places)]));
    json!({"target": evidence(scene).as_ref().map(with_places), "others": Vec::from_iter(others), "excerpt": excerpt(scene)})
}

fn with_places(evidence: &Evidence) -> Value {
    let places = |passage: &String| cut(passage).iter().map(|piece| piece.place).collect::<Vec<_>>();
    json!({"passages": evidence.passages, "signs": evidence.signs, "places": Vec::from_iter(evidence.passages.iter().map(places))})
}

fn other_controls(scene: &Scene) -> impl Iterator<Item = Scene> {
    let controls = scene
        .nodes
        .iter()
        .enumerate()
        .filter(|(_, node)| matches!(node.role, Role::Button | Role::Link | Role::Switch));
    controls.filter(|(_, node)| node.name != scene.node().name).map(|(index, node)| Scene {
        index,
        target: Target {
            text: node.name.clone(),
            attributes: Vec::from_iter((node.role == Role::Link).then(|| ("href".into(), "/next".into()))),
            ..Target::default()
        },
        ..scene.clone()
    })
}
