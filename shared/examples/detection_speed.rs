//! Times the risk judge and the secret finder. The finder reads the text file given as the argument.

use std::hint::black_box;
use std::time::Instant;

use tabwarden_shared::learnt::{CLICKS, Excerpt, Scores, cut};
use tabwarden_shared::page::{Node, Role, Scene, States};
use tabwarden_shared::risk::assess;
use tabwarden_shared::secrets::Finder;

/// Prints the best of several runs, which is the least disturbed by other work.
fn time<T>(what: &str, runs: usize, mut job: impl FnMut() -> T) {
    let run = |_| {
        let start = Instant::now();
        black_box(job());
        start.elapsed()
    };
    println!("{what}: {:.2?}", (0..runs).map(run).min().unwrap_or_default());
}

fn main() -> std::io::Result<()> {
    let text = std::fs::read_to_string(std::env::args().nth(1).unwrap_or_else(|| "README.md".into()))?;
    let node = |role, name: &str| Node { role, name: name.into(), states: States::NEW_LINE, ..Node::default() };
    let lines = text.lines().filter(|line| !line.is_empty()).cycle();
    let nodes: Vec<Node> = lines.take(100_000).map(|line| node(Role::Text, line)).collect();

    let scene =
        Scene { nodes: [&nodes[..50], &[node(Role::Button, "Confirm")]].concat(), index: 50, ..Scene::default() };
    time("first click", 1, || assess(&scene));
    time("\"Confirm\" under 50 lines", 20, || assess(&scene));
    let pieces: Vec<_> = cut(&text).into_iter().take(Excerpt::LONGEST).collect();
    let excerpt = Excerpt { subject: 0..pieces.len(), pieces };
    time("reading the longest excerpt", 20, || CLICKS.read(&excerpt, Scores(vec![0.0; 4])));

    let known: Vec<String> = (0..100).map(|number| format!("{number}-plum&Otter-7731")).collect();
    let finder = || Finder::new(known.iter().map(String::as_str));
    time("finder for 100 known values", 20, finder);
    let finder = finder();
    time("first mask", 1, || finder.mask("Hello"));
    time(&format!("masking {} bytes", text.len()), 10, || finder.mask(&text));
    time("copying and masking 100,000 nodes", 5, || finder.mask_outline(&mut nodes.clone(), &mut Default::default()));
    Ok(())
}
