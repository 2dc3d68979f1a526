//! tabwarden, through each of its doors.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{BROWSER_FLAGS, Tool, mcp};
use crate::shell::output;

enum Door {
    Socket(BufReader<UnixStream>),
    Cli,
    /// With the tools that it lists.
    Mcp(mcp::Server, Vec<String>),
    Http,
}

/// A host with its browser.
struct Instance {
    binary: PathBuf,
    home: PathBuf,
    port: u16,
}

impl Instance {
    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command.arg(name).env("TABWARDEN_HOME", &self.home).env("TABWARDEN_HTTP_PORT", self.port.to_string());
        command.env_remove("TABWARDEN_SOCKET");
        command
    }

    fn post(&self, request: &Value) -> Result<String> {
        let (port, body) = (self.port, request.to_string());
        let mut stream = TcpStream::connect(("127.0.0.1", port))?;
        let head =
            format!("POST /command HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\nContent-Length: {}\r\n\r\n", body.len());
        stream.write_all((head + &body).as_bytes())?;
        text_of(io::read_to_string(stream)?.split_once("\r\n\r\n").context("no HTTP reply")?.1)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        output(&mut self.command("stop")).ok();
    }
}

struct Tabwarden {
    door: Door,
    instance: Instance,
}

pub fn open(door: &str, binary: &Path, home: &Path) -> Result<Box<dyn Tool>> {
    let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
    let instance = Instance { binary: binary.to_owned(), home: home.to_owned(), port };
    output(instance.command("launch").args(["--headless", "--"]).args(BROWSER_FLAGS))?;
    let door = match door {
        "socket" => Door::Socket(BufReader::new(UnixStream::connect(home.join("host.sock"))?)),
        "mcp" => {
            let mut server = mcp::Server::start(&mut instance.command("mcp"))?;
            let tools = server.tools()?;
            Door::Mcp(server, tools)
        }
        "http" => instance.post(&json!({"action": "list_tabs"})).map(|_| Door::Http)?,
        _ => Door::Cli,
    };
    Ok(Box::new(Tabwarden { door, instance }))
}

impl Tool for Tabwarden {
    fn act(&mut self, action: &str, args: &Value) -> Result<Option<String>> {
        let request = json!({"action": action, "args": args});
        let text = match &mut self.door {
            Door::Socket(stream) => {
                stream.get_mut().write_all(format!("{request}\n").as_bytes())?;
                let mut line = String::new();
                stream.read_line(&mut line)?;
                text_of(&line)
            }
            Door::Cli => {
                let flag = |(name, value): (&String, &Value)| match value.as_str() {
                    Some(text) => format!("--{name}={text}"),
                    None => format!("--{name}={value}"),
                };
                output(self.instance.command(action).args(args.as_object().into_iter().flatten().map(flag)))
            }
            Door::Mcp(server, tools) if tools.iter().any(|tool| tool == action) => server.call(action, args),
            Door::Mcp(server, _) => server.call("batch", &json!({"steps": [request]})),
            Door::Http => self.instance.post(&request),
        };
        text.map(Some)
    }
}

fn text_of(reply: &str) -> Result<String> {
    let reply: Value = serde_json::from_str(reply)?;
    ensure!(reply["ok"] == true, "{}", reply["error"]["message"]);
    Ok(reply["data"]["text"].as_str().unwrap_or_default().to_owned())
}
