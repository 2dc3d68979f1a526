//! The guard. Assume that a page has talked the agent into anything; this must still hold.
//!
//! Two types keep it whole. A door can send only a [`Masked`], which only the masker makes. A page can be acted on only
//! with a [`Permit`], which only the gate makes.

mod approval;
mod deed;
mod files;
pub mod gate;
mod grants;
mod links;
mod mask;
mod operator;
pub mod outbox;
mod paint;
mod picture;
mod repeats;
#[cfg(feature = "scenes")]
mod scenes;
mod sight;
pub mod sites;
mod target;
mod turn;

pub use approval::{approve_tool, hand_off};
pub use deed::Deed;
pub use files::{Upload, write_output};
pub use gate::Permit;
pub use grants::Grants;
pub use links::Links;
pub use mask::{Masked, Masker, Raw};
pub use operator::Operator;
pub use picture::{Picture, Shot, pdf, picture};
pub use repeats::note_arrival;
pub use sight::{Sight, look};
pub use target::{Target, Wish, aim, guarded_css};
pub use turn::{Seen, TabMemory, Turn};
