//! What the targets for captures and outlines share.

use std::sync::LazyLock;

use tabwarden_shared::page::{Node, Scene, pack, unpack};
use tabwarden_shared::risk;
use tabwarden_shared::secrets::Finder;
use tabwarden_shared::view::{self, Filter};

const CHUNK_CHARS: usize = 200;

/// Does with an outline all that the host does.
pub fn view_every_way(mut nodes: Vec<Node>) {
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(["hunter2-hunter2"]));
    if let Some(index) = nodes.iter().rposition(|node| node.id != 0) {
        risk::assess(&Scene { nodes: nodes.clone(), index, ..Scene::default() });
    }
    FINDER.mask_outline(&mut nodes, &mut Default::default());
    view::find(&nodes, "button pay", 5);
    view::markdown(&view::main_content(nodes.clone()));
    view::without_styles(&nodes);

    let filters = [
        Filter::default(),
        Filter { interactive: true, ..Filter::default() },
        Filter { on_screen: true, depth: Some(2), ..Filter::default() },
        Filter { chosen: true, ..Filter::default() },
    ];
    let mut before = Vec::new();
    for filter in filters {
        let nodes = filter.apply(view::reachable(nodes.clone()));
        assert!(unpack(&pack(&nodes)).is_some(), "{filter:?} left no tree");
        view::tree(&nodes);
        let lines = view::lines(&nodes);
        let chunk = view::chunk(&nodes, &lines, CHUNK_CHARS, 1).expect("there is always a first chunk");
        assert!(chunk.text.chars().count() <= CHUNK_CHARS);
        let after: Vec<String> = lines.into_iter().map(|line| line.text).collect();
        view::diff(&before, &after).report(CHUNK_CHARS);
        before = after;
    }
}
