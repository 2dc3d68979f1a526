//! A screen of the test's own, for what headless browsers hide.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use tabwarden::lifecycle::{process, supervise};

pub struct Display {
    server: Child,
    /// The value of `DISPLAY`.
    pub name: String,
}

impl Display {
    pub fn start() -> Self {
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp", "-noreset"]);
        let server = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = server.expect("Xvfb is needed; `cargo xtask test` sets it up");
        let mut number = String::new();
        BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        assert!(!number.is_empty(), "Xvfb did not start");
        Self { server, name: format!(":{}", number.trim()) }
    }

    /// Acts as the operator's hands. Returns what xdotool printed, which is nothing if a search finds no window.
    pub fn xdotool(&self, words: &[&str]) -> String {
        let done = Command::new("xdotool").args(words).env("DISPLAY", &self.name).output();
        let done = done.expect("xdotool is needed; `cargo xtask test` sets it up");
        String::from_utf8_lossy(&done.stdout).trim().to_owned()
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        process::end(self.server.id(), supervise::PATIENCE);
        self.server.wait().ok();
    }
}
