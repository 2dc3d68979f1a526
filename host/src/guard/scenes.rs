//! A build for training holds every click, and appends what it sees to the file that `TABWARDEN_SCENES` names.

use std::io::Write;

use serde_json::{Value, json};
use tabwarden_shared::Category;
use tabwarden_shared::page::{Node, Scene, pack};
use tabwarden_shared::risk::Risk;

pub fn assess(scene: &Scene) -> Option<Risk> {
    append(&json!([pack(&scene.nodes), scene.index, scene.target]));
    Some(Risk { category: Category::Deletion, amount: None })
}

/// An outline as it is before the masks.
pub fn note(nodes: &[Node]) {
    append(&json!([pack(nodes)]));
}

fn append(line: &Value) {
    let path = std::env::var_os("TABWARDEN_SCENES").expect("this build needs TABWARDEN_SCENES");
    let file = std::fs::File::options().append(true).open(path);
    file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes())).expect("the scene can be written");
}
