//! The pages under test: the toolchain's own documentation, and some made to be large or to hold secrets.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use std::{fs, thread};

use anyhow::Result;

use crate::shell::output;

pub const NAMES: [&str; 7] = ["secrets", "book", "string", "all", "frames", "nodes10k", "nodes100k"];
const PATHS: [&str; 7] = [
    "secrets.html",
    "book/ch03-02-data-types.html",
    "std/string/struct.String.html",
    "std/all.html",
    "frames.html",
    "nodes10k.html",
    "nodes100k.html",
];

/// Its pictures must be painted over.
const SECRETS: &str =
    "<h1>Billing</h1><p>Card on file: 4242 4242 4242 4242<p><label>Password <input type=password value=kettle></label>";

/// Added to each page, so that every tool acts on the same controls.
const CONTROLS: &str = r#"<div style="position:fixed;top:90px;right:40px;z-index:2147483647;background:#fff;color:#000">
<input id="bench-field" aria-label="Bench field"><input id="bench-box" type="checkbox" aria-label="Bench box">
<select id="bench-list" aria-label="Bench list"><option>One<option>Two<option>Three</select>
<button id="bench-button" onclick="this.nextSibling.textContent++">Bench button</button><span>0</span></div>"#;

#[derive(Clone)]
pub struct Site {
    port: u16,
    docs: PathBuf,
    strict: bool,
}

impl Site {
    pub fn start(strict: bool) -> Result<Self> {
        let sysroot = output(Command::new("rustc").args(["--print", "sysroot"]))?;
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let docs = PathBuf::from(sysroot.trim()).join("share/doc/rust/html");
        let site = Self { port: listener.local_addr()?.port(), docs, strict };
        let server = site.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = server.clone();
                thread::spawn(move || server.respond(stream));
            }
        });
        Ok(site)
    }

    /// `None`, with a word on why, if the page is not on this machine.
    pub fn url(&self, name: &str) -> Option<String> {
        let path = PATHS[NAMES.iter().position(|other| *other == name)?];
        if self.content(path).is_none() {
            eprintln!("{name}: left out: run `rustup component add rust-docs`");
            return None;
        }
        Some(format!("http://127.0.0.1:{}/{path}", self.port))
    }

    fn content(&self, path: &str) -> Option<Vec<u8>> {
        let page =
            |body: String| format!("<!doctype html><meta charset=utf-8><title>{path}</title>{body}").into_bytes();
        // Every other frame comes from another site, and so lives in another process.
        let frame = |index: usize| {
            let host = ["127.0.0.1", "localhost"][index % 2];
            format!(r#"<iframe src="http://{host}:{}/frame.html?{index}"></iframe>"#, self.port)
        };
        // Ten nodes: six elements and four texts.
        let row = |index| {
            format!("<li><b>Order {index}</b><span><i>due</i></span><a href=#{index}>Open</a><em>{index}</em></li>")
        };
        let rows = |count| format!("<ul>{}</ul>", (0..count).map(row).collect::<String>());
        match path {
            "frames.html" => Some(page((0..50).map(frame).collect())),
            "frame.html" => Some(page("<p>A frame.<label>Note <input></label><button>Keep</button>".to_owned())),
            "secrets.html" => Some(page(SECRETS.to_owned() + &rows(20))),
            "nodes10k.html" => Some(page(rows(1000))),
            "nodes100k.html" => Some(page(rows(10_000))),
            _ if path.contains("..") => None,
            _ => fs::read(self.docs.join(path)).ok(),
        }
    }

    fn respond(&self, mut stream: TcpStream) -> io::Result<()> {
        let head: Vec<_> =
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let path =
            head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or_default().trim_start_matches('/');
        let (status, mut body) = self.content(path).map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
        if PATHS.contains(&path) {
            body.extend(CONTROLS.as_bytes());
        }
        let kind = mime_guess::from_path(path).first_or_octet_stream();
        let csp = if self.strict { "Content-Security-Policy: script-src 'self' 'unsafe-inline'\r\n" } else { "" };
        let head = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n{csp}Connection: close\r\n\r\n",
            body.len()
        );
        stream.write_all(&[head.into_bytes(), body].concat())
    }
}
