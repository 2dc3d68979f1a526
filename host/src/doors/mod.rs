//! The ways in for agents. A door translates, and has no logic of its own.

pub mod control;
pub mod line;
pub mod present;
pub mod socket;
