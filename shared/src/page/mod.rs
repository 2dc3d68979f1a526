//! The page model and its pure logic.

mod outline;
mod role;
mod scene;

pub use outline::{MASK, Node, States, subtree_end};
pub use role::Role;
pub use scene::{Scene, Target};
