//! Turns recorded scenes, or texts, into the evidence that the learnt judges train on. Each is one JSON value a line.

use std::io::stdin;

use serde::Deserialize;
use serde_json::json;
use tabwarden_shared::page::{Role, Scene, Target, unpack};
use tabwarden_shared::risk::evidence;
use tabwarden_shared::secrets::questions;

#[derive(Deserialize)]
#[serde(untagged)]
enum Recorded {
    Text(String),
    Scene(String, usize, Target),
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for line in stdin().lines() {
        let told = match serde_json::from_str(&line?)? {
            Recorded::Text(text) => json!(questions(&text)),
            Recorded::Scene(nodes, index, target) => {
                let scene = Scene { nodes: unpack(&nodes).ok_or("a scene is malformed")?, index, target };
                json!({"target": evidence(&scene), "others": other_controls(&scene).filter_map(|other| evidence(&other)).collect::<Vec<_>>()})
            }
        };
        println!("{told}");
    }
    Ok(())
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
