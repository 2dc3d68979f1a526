//! Properties that hold for any outline.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::page::text::{Spaces, clean};
use crate::page::{Document, Dom, Head, MASK, Node, Role, States, Wishes, distil, pack, unpack};

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, cases: 300, ..ProptestConfig::default() }
}

fn page_text() -> impl Strategy<Value = String> {
    let pieces = [
        "@",
        "e",
        "7",
        "@e12",
        "[button ",
        "]",
        "‹",
        "masked›",
        " ",
        "\n",
        "\u{8}",
        "# ",
        "word",
        "東京",
        "🌿",
        "\u{e0041}",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..8)
        .prop_map(|pieces| clean(&pieces.concat(), Spaces::Collapse))
}

fn outline() -> impl Strategy<Value = Vec<Node>> {
    use Role::*;
    let roles = vec![
        Text, Text, Text, Link, Button, Textbox, Generic, Heading, List, ListItem, Table, Row, Cell, Navigation, Pre,
        Strong,
    ];
    let node = (prop::sample::select(roles), 0..3u16, page_text(), any::<bool>(), any::<bool>());
    prop::collection::vec(node, 0..60).prop_map(|drafts| {
        let mut nodes: Vec<Node> = Vec::new();
        for (role, rise, name, new_line, spaced) in drafts {
            let deepest = nodes.last().map_or(0, |last| last.depth + u16::from(last.role != Text));
            let mut states = States::empty();
            states.set(States::NEW_LINE, new_line);
            states.set(States::SPACED, spaced);
            let id = if role.is_control() { 1000 + nodes.len() as u32 } else { 0 };
            nodes.push(Node {
                depth: deepest.saturating_sub(rise),
                role,
                name,
                id,
                states,
                level: 2,
                ..Node::default()
            });
        }
        nodes
    })
}

fn ids(nodes: &[Node]) -> Vec<u32> {
    nodes.iter().map(|node| node.id).filter(|id| *id != 0).collect()
}

fn whole(nodes: &[Node]) -> String {
    chunk(nodes, &lines(nodes), 0, 1).unwrap().text
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn packing_loses_nothing(nodes in outline()) {
        prop_assert_eq!(unpack(&pack(&nodes)), Some(nodes));
    }

    #[test]
    fn text_shows_exactly_the_real_refs_and_no_forged_mask(nodes in outline()) {
        let text = whole(&nodes);
        prop_assert_eq!(refs_in(&text).collect::<Vec<_>>(), ids(&nodes), "{}", text);
        prop_assert!(!text.contains(MASK));
    }

    #[test]
    fn chunks_fit_and_add_up_to_the_whole(nodes in outline(), size in 200..400usize) {
        let rendered = lines(&nodes);
        let count = chunk(&nodes, &rendered, size, 1).unwrap().count;
        let mut joined = String::new();
        for number in 1..=count {
            let text = chunk(&nodes, &rendered, size, number).unwrap().text;
            prop_assert!(text.chars().count() <= size);
            joined += if count == 1 { &text } else { text.split_once('\n').unwrap().1 };
            joined.push('\n');
        }
        prop_assert_eq!(refs_in(&joined).collect::<Vec<_>>(), ids(&nodes));
        prop_assert_eq!(joined.replace('\n', ""), whole(&nodes).replace('\n', ""));
        prop_assert!(chunk(&nodes, &rendered, size, count + 1).is_err());
    }

    #[test]
    fn the_interactive_view_keeps_every_control(nodes in outline()) {
        let kept = Filter { interactive: true, ..Filter::default() }.apply(nodes.clone());
        prop_assert_eq!(ids(&kept), ids(&nodes));
        prop_assert!(unpack(&pack(&kept)).is_some());
    }

    #[test]
    fn a_diff_names_every_new_line_and_its_report_is_bounded(before in outline(), after in outline()) {
        let texts = |nodes: &[Node]| lines(nodes).into_iter().map(|line| line.text).collect::<Vec<_>>();
        let (old, new) = (texts(&before), texts(&after));
        let changes = diff(&old, &new);
        prop_assert_eq!(changes.is_empty(), old == new);
        prop_assert!(new.iter().all(|line| old.contains(line) || changes.added.contains(&&**line)));
        let (report, shown) = changes.report(200);
        prop_assert!(report.concat().chars().count() < 750);
        prop_assert!(shown.iter().all(|id| ids(&after).contains(id)));
    }

    #[test]
    fn escaping_can_be_undone(text in r"(@e[0-9]|\\?\[(button|link|x)[ \],]|[a-d @\\\[é]){0,12}") {
        prop_assert_eq!(unescaped(&escaped(&text)), text);
    }

    #[test]
    fn markdown_keeps_the_words_of_every_text(nodes in outline()) {
        let plain: Vec<Node> = nodes.into_iter().filter(|node| node.depth == 0 && node.role == Role::Text).collect();
        let text: String = markdown(&plain).into_iter().map(|line| line.text).collect();
        let count = |text: &str| text.matches("word").count();
        prop_assert_eq!(count(&text), plain.iter().map(|node| count(&node.name)).sum::<usize>());
    }

    #[test]
    fn any_capture_that_reads_distils_to_a_tree(
        words in prop::collection::vec(prop::sample::select(vec![0, 0, 2, 3, 4, 4, 5, 6, 8, 9, 1]), 0..24),
        strings in prop::collection::vec(prop::sample::select(vec!["a", "input", "label", "labelled_by", "block", "href", "select", ":listens"]), 60),
    ) {
        let text = strings.join("\0");
        if let Some(dom) = Dom::read(&words, &text) {
            let (document, _) = Document::judge(dom, &Head::default());
            prop_assert!(unpack(&pack(&distil(&document, Wishes::default()).nodes)).is_some());
        }
    }
}
