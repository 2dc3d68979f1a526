//! The host: the one path from agents, through the guard, to the browser.

pub mod app;
pub mod guard;
