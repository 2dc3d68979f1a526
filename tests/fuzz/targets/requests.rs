//! A line on the socket, down to an action's typed arguments and those of a batch's steps.

#![no_main]

use tabwarden_shared::catalog::{Action, Request};
use tabwarden_shared::wire::Call;

libfuzzer_sys::fuzz_target!(|line: &[u8]| {
    let Ok(call) = serde_json::from_slice::<Call>(line) else { return };
    match Request::parse(&call.action, call.args) {
        Ok(Request { action: Action::Batch(batch), .. }) => {
            batch.steps.into_iter().for_each(|step| drop(Request::parse(&step.action, step.args)))
        }
        Ok(_) => {}
        Err(fault) => assert!(!fault.message.is_empty() && !fault.suggestions.is_empty()),
    }
});
