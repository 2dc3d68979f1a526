//! The page model and its pure logic. The engine goes from a capture to an outline; the host, from a masked outline to
//! what an agent reads.

mod capture;
mod controls;
mod distil;
mod document;
mod fields;
mod flow;
mod identity;
mod name;
mod outline;
mod role;
mod scene;
mod semantics;
mod sight;
pub mod text;

pub use capture::Dom;
pub use distil::{Distilled, Wishes, distil};
pub use document::{Answers, Document, Head, Questions};
pub use identity::clue;
pub use outline::{MASK, Node, States, pack, subtree_end, unpack, words_of};
pub use role::Role;
pub use scene::{Scene, Target};
pub use semantics::states_of;

/// Elements and texts in one document.
pub const MAX_NODES: u32 = 1_000_000;
/// Elements inside each other. The HTML parser itself stops at 512.
pub const MAX_DEPTH: u16 = 600;
