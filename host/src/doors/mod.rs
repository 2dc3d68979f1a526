//! The ways in for agents. A door translates, and has no logic of its own.

pub mod control;
pub mod http;
pub mod instructions;
pub mod line;
pub mod mcp;
pub mod present;
pub mod socket;
pub mod tools;
pub mod voice;
