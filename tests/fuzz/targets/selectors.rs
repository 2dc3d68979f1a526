//! A selector, and its rewriting into one that cannot test a masked value.

#![no_main]

use tabwarden_shared::selector::Selector;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(Selector::Css(css)) = Selector::parse(text) else { return };
    let tests = css.attributes().len();
    css.rewritten(&vec![vec!["a\"]\\".to_owned(), "b".to_owned()]; tests], str::to_owned);
    if let Ok(Selector::Css(rest)) = Selector::parse(&css.rewritten(&[], str::to_owned)) {
        assert!(rest.attributes().is_empty(), "a test of a value survived the rewriting");
    }
});
