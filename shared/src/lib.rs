//! What the host and the extension agree on, and all logic that needs neither I/O nor a browser.

pub mod engine;
pub mod error;
pub mod link;
pub mod operator;
pub mod page;
pub mod secrets;
mod words;

#[cfg(feature = "host")]
pub mod catalog;
#[cfg(feature = "host")]
pub mod keys;
#[cfg(feature = "host")]
pub mod learnt;
#[cfg(feature = "host")]
pub mod risk;
#[cfg(feature = "host")]
pub mod selector;
#[cfg(feature = "host")]
pub mod view;
#[cfg(feature = "host")]
pub mod wire;

pub use error::{Category, Code, Error, Result};
