//! Native-messaging frames: a length, then that many bytes of JSON.

use std::io;

use byteorder::{ByteOrder, NativeEndian};
use serde_json::json;
use tabwarden_shared::link::{MAX_FRAME_FROM_BROWSER, MAX_FRAME_TO_BROWSER, Order};
use tokio::io::{AsyncRead, AsyncReadExt};

/// A piece is written as a JSON string, which at worst doubles it.
const PIECE_BYTES: usize = MAX_FRAME_TO_BROWSER / 2 - 100;

/// One frame, or as many pieces as it takes.
pub fn frames(message: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(message.len() + 4);
    let mut push = |body: &str| {
        let mut length = [0; 4];
        NativeEndian::write_u32(&mut length, body.len() as u32);
        bytes.extend(length);
        bytes.extend(body.as_bytes());
    };
    if message.len() <= MAX_FRAME_TO_BROWSER {
        push(message);
        return bytes;
    }
    let mut rest = message;
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
        push(&json!([{"order": Order::Piece(rest.is_empty()), "args": piece}]).to_string());
    }
    bytes
}

pub async fn read_frame(source: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    source.read_exact(&mut length).await?;
    let length = NativeEndian::read_u32(&length) as usize;
    if length > MAX_FRAME_FROM_BROWSER {
        return Err(io::Error::other(format!("a frame of {length} bytes is more than a browser sends")));
    }
    let mut frame = vec![0; length];
    source.read_exact(&mut frame).await?;
    Ok(frame)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_large_message_goes_in_frames_that_chrome_accepts() {
        let message = json!({"args": "\"\\東🌿".repeat(300_000)}).to_string();
        let bytes = frames(&message);
        let (mut source, mut joined, mut last) = (&bytes[..], String::new(), false);
        while let Ok(frame) = read_frame(&mut source).await {
            assert!(frame.len() <= MAX_FRAME_TO_BROWSER && !last);
            let piece: serde_json::Value = serde_json::from_slice(&frame).unwrap();
            joined += piece[0]["args"].as_str().unwrap();
            last = piece[0]["order"]["piece"] == true;
        }
        assert!(last && joined == message);
    }

    #[tokio::test]
    async fn an_impossible_length_is_refused_before_anything_is_allocated() {
        assert!(read_frame(&mut &[0xff; 8][..]).await.unwrap_err().to_string().contains("more than a browser sends"));
    }
}
