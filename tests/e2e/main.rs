//! End-to-end tests: the real binary, and real Chromium. One test binary, since each one costs a link.

#![cfg(unix)]

pub mod support;

mod agent;
mod ask;
mod cli;
mod client;
mod detection;
mod doctor;
mod doors;
mod faults;
mod gate;
mod grants;
mod http;
mod install;
mod lifecycle;
mod limits;
mod load;
mod masks;
mod mcp;
mod operator;
mod pages;
mod sessions;
mod soak;
mod socket;
mod vault;
mod vault_commands;
mod webbridge;
mod widgets;
