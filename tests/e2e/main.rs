//! End-to-end tests: the real binary, and real Chromium. One test binary, since each one costs a link.

#![cfg(unix)]

pub mod support;

mod cli;
mod socket;
mod vault_commands;
