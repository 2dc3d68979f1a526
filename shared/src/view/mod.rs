//! Turns a masked outline into what an agent reads. Here a node's `id` is its ref.

mod chunk;
mod diff;
mod filter;
mod find;
mod lines;
mod markdown;
mod tree;
mod writer;

pub use chunk::{Chunk, SMALLEST_CHUNK, chunk};
pub use diff::{Diff, diff};
pub use filter::{Filter, reachable};
pub use find::{Match, find};
pub use lines::{lines, state_words};
pub use markdown::{main_content, markdown, without_styles};
pub use tree::tree;
pub use writer::{Line, escaped, refs_in, unescaped};

#[cfg(test)]
mod tests;
