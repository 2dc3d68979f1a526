//! A packed capture: one byte for each number, then 0xff, then the strings with a `|` between them.

#![no_main]

use tabwarden_shared::page::{Answers, Document, Dom, Head, Wishes, distil, pack, unpack};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |byte| *byte == 0xff);
    let number = |byte: &u8| match *byte as i8 {
        i8::MIN => i32::MIN,
        i8::MAX => i32::MAX,
        small => small.into(),
    };
    let words: Vec<i32> = parts.next().unwrap_or_default().iter().map(number).collect();
    let text = String::from_utf8_lossy(parts.next().unwrap_or_default()).replace('|', "\0");
    let Some(dom) = Dom::read(&words, &text) else { return };

    let last = Vec::from_iter(dom.items.iter().rposition(|item| !item.is_text()));
    let head = Head { window: [0.0, 0.0, 100.0, 100.0], extent: [200.0; 2], ..Head::default() };
    let (mut document, questions) = Document::judge(dom, &head);
    let values = vec!["typed\u{c}".to_owned(); questions.values.len()];
    document.learn(&questions, Answers { values, backed: vec![false; questions.faint.len()] });
    for wishes in [Wishes::default(), Wishes { rich: true, on_screen: true, targets: &last }] {
        let nodes = distil(&document, wishes).nodes;
        assert_eq!(unpack(&pack(&nodes)).as_ref(), Some(&nodes), "the host must get what the engine sent");
        tabwarden_fuzz::view_every_way(nodes);
    }
});
