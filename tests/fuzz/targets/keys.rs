//! The `key` of `press`, and the text of `type`.

#![no_main]

use tabwarden_shared::keys::Chord;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let typed = text.chars().take(4).map(Chord::of_character);
    for chord in Chord::parse_all(text).unwrap_or_default().into_iter().chain(typed) {
        assert!(!chord.key.is_empty());
        let _ = (chord.text(), chord.clipboard());
    }
});
