//! The host: the one path from agents, through the guard, to the browser.

pub mod app;
pub mod config;
pub mod guard;
pub mod journal;
pub mod storage;
pub mod vault;
