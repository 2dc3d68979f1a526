//! Plays an agent on a bundled shop, through the command line, in a tabwarden that is thrown away afterwards.

use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::{env, thread};

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::setup;
use crate::shell::{Build, output};

const SHOP: &str = include_str!("../demo/shop.html");
/// The vault's passphrase, then the shop's password.
const SECRETS: &str = "a throwaway passphrase\nkettle-Fan-1815\n";
/// The exit code of an action that the guard refused.
const REFUSED: i32 = 4;

#[derive(clap::Args)]
pub struct Demo {
    /// Show this page as an agent reads it, instead of the shop
    url: Option<String>,
    /// Show no window, even if there is a display
    #[arg(long)]
    headless: bool,
}

impl Demo {
    pub fn run(self) -> Result<()> {
        setup::system_packages(&[setup::BROWSER])?;
        let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
        let has_window =
            !self.headless && (!cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"));
        let binary = Build::Debug.binary()?;

        // Ctrl+C ends the command under way. This process lives on, to close the browser.
        let (finish, finished) = mpsc::channel();
        let interrupt = finish.clone();
        ctrlc::set_handler(move || interrupt.send(()).unwrap_or_default())?;

        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let tabwarden = Tabwarden { binary, port, home: TempDir::with_prefix("tabwarden-demo-")? };
        tell("Start a browser on a throwaway profile.");
        tabwarden.run(if has_window { &["launch"] } else { &["launch", "--headless"] })?;
        match &self.url {
            Some(url) => {
                tell("The agent opens the page, and reads it.");
                tabwarden.run(&["navigate", url])?;
                tabwarden.run(&["snapshot"])?;
            }
            None => shop(&tabwarden, has_window)?,
        }
        if has_window && io::stdin().is_terminal() {
            tell("Press Enter to close the browser.");
            thread::spawn(move || {
                io::stdin().lines().next();
                finish.send(())
            });
            finished.recv()?;
        }
        Ok(())
    }
}

fn shop(tabwarden: &Tabwarden, has_window: bool) -> Result<()> {
    let site = serve_shop()?;
    tell("You save the shop's login in the vault, once.");
    let add = ["vault", "add", "shop", "--site", &site, "--username", "ada@example.com", "--passphrase"];
    ensure!(tabwarden.attempt(&add, SECRETS)?.success(), "the login was not saved");

    tell("The agent opens the shop in a background tab, and signs in by name. It never learns the password.");
    tabwarden.run(&["navigate", &site])?;
    tabwarden.run(&["fill", "#email", "--credential-ref", "shop"])?;
    tabwarden.run(&["fill", "#password", "--credential-ref", "shop"])?;
    tabwarden.run(&["click", "#enter"])?;

    tell("It fills in the order. The page shows your card, but the agent sees a mask.");
    tabwarden.run(&["fill", "#address", "12 Garden Row, Dublin"])?;
    tabwarden.run(&["snapshot"])?;

    tell(match has_window {
        true => {
            "Paying waits for you: answer in the window that opens. The shop is in the second tab, and charges nothing."
        }
        false => "Paying needs your approval. This browser has no window to ask in, so the click is refused.",
    });
    let payment = tabwarden.attempt(&["click", "#pay", "--intent", "Order the kettle that you picked"], "")?;
    ensure!(matches!(payment.code(), Some(0 | REFUSED)), "the click failed");

    tell("The journal has it all, masked and hash-chained.");
    tabwarden.run(&["journal"])?;
    tabwarden.run(&["journal", "verify"])
}

fn tell(story: &str) {
    let (bold, plain) = if io::stdout().is_terminal() { ("\x1b[1m", "\x1b[0m") } else { ("", "") };
    println!("\n{bold}# {story}{plain}");
}

struct Tabwarden {
    binary: PathBuf,
    port: u16,
    home: TempDir,
}

impl Tabwarden {
    fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(words).env_remove("TABWARDEN_SOCKET").env_remove("TABWARDEN_SESSION");
        command.env("TABWARDEN_HOME", self.home.path()).env("TABWARDEN_HTTP_PORT", self.port.to_string());
        command
    }

    /// Shows the command as one would type it, and what it prints.
    fn attempt(&self, words: &[&str], input: &str) -> Result<ExitStatus> {
        let quoted =
            |word: &&str| if word.contains([' ', '#', '&', '?']) { format!("'{word}'") } else { word.to_string() };
        println!("$ tabwarden {}", words.iter().map(quoted).collect::<Vec<_>>().join(" "));
        let mut child = self.command(words).stdin(Stdio::piped()).spawn()?;
        child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(input.as_bytes()))?;
        Ok(child.wait()?)
    }

    fn run(&self, words: &[&str]) -> Result<()> {
        ensure!(self.attempt(words, "")?.success(), "tabwarden {} failed", words[0]);
        Ok(())
    }
}

impl Drop for Tabwarden {
    fn drop(&mut self) {
        output(&mut self.command(&["stop"])).ok();
    }
}

/// Returns its address. The shop is one page, so every request gets the same answer.
fn serve_shop() -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = format!("http://shop.localhost:{}", listener.local_addr()?.port());
    let respond = |stream: TcpStream| {
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        write!(&stream, "HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{SHOP}")
    };
    thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| drop(thread::spawn(move || respond(stream))))
    });
    Ok(address)
}
