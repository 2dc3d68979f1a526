//! The host: the one path from agents, through the guard, to the browser.

pub mod actions;
pub mod agent;
pub mod app;
pub mod ask;
pub mod browser;
pub mod cli;
pub mod client;
pub mod config;
pub mod doors;
pub mod guard;
pub mod journal;
pub mod lifecycle;
pub mod paths;
pub mod session;
pub mod storage;
pub mod vault;
