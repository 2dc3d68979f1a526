//! Native-messaging frames, in both directions.

#![no_main]

// By its path, which spares building the whole host with the fuzzer's flags.
#[path = "../../../host/src/browser/framing.rs"]
mod framing;

use futures_executor::block_on;
use serde_json::{Value, json};
use tabwarden_shared::link::MAX_FRAME_TO_BROWSER;

fn read_all(mut bytes: &[u8]) -> Vec<Vec<u8>> {
    std::iter::from_fn(|| block_on(framing::read_frame(&mut bytes)).ok()).collect()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    assert!(read_all(input).iter().map(|frame| frame.len() + 4).sum::<usize>() <= input.len());

    // Few inputs are blown up past one frame, since that is slow.
    let times = if input.starts_with(b"big") { MAX_FRAME_TO_BROWSER / input.len() + 1 } else { 1 };
    let message = json!(String::from_utf8_lossy(input).repeat(times)).to_string();
    let frames = read_all(&framing::frames(&message));
    assert!(frames.iter().all(|frame| frame.len() <= MAX_FRAME_TO_BROWSER));
    let piece =
        |frame: &Vec<u8>| serde_json::from_slice::<Value>(frame).unwrap()[0]["args"].as_str().unwrap().to_owned();
    match &frames[..] {
        [whole] => assert!(whole == message.as_bytes()),
        pieces => assert!(pieces.iter().map(piece).collect::<String>() == message),
    }
});
