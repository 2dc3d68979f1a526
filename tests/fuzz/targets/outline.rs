//! A packed outline, as a page's process could forge it.

#![no_main]

use tabwarden_shared::page::{pack, unpack};

libfuzzer_sys::fuzz_target!(|packed: &str| {
    if let Some(nodes) = unpack(packed) {
        assert_eq!(unpack(&pack(&nodes)).as_ref(), Some(&nodes));
        tabwarden_fuzz::view_every_way(nodes);
    }
});
