//! The processes of tabwarden, and how they are set up, started and ended.

pub mod browsers;
pub mod endpoint;
pub mod extension;
pub mod host;
pub mod install;
pub mod launch;
pub mod log;
pub mod process;
pub mod relay;
pub mod supervise;
