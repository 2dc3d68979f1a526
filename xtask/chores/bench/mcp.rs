//! Just enough of an MCP client to time tool calls.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub struct Server {
    child: Child,
    replies: BufReader<ChildStdout>,
    last_id: u64,
}

impl Server {
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let replies = BufReader::new(child.stdout.take().context("no stdout")?);
        let mut server = Self { child, replies, last_id: 0 };
        let client = json!({"name": "bench", "version": "1"});
        server.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        )?;
        server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(server)
    }

    pub fn tools(&mut self) -> Result<Vec<String>> {
        let listed = self.request("tools/list", json!({}))?;
        let tools = listed["tools"].as_array().into_iter().flatten();
        Ok(tools.filter_map(|tool| tool["name"].as_str().map(str::to_owned)).collect())
    }

    /// The text of the result.
    pub fn call(&mut self, tool: &str, arguments: &Value) -> Result<String> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}))?;
        let text: String =
            result["content"].as_array().into_iter().flatten().filter_map(|part| part["text"].as_str()).collect();
        ensure!(result["isError"] != true, "{text}");
        Ok(text)
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        Ok(self.child.stdin.as_ref().context("no stdin")?.write_all(format!("{message}\n").as_bytes())?)
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}))?;
        loop {
            let mut line = String::new();
            ensure!(self.replies.read_line(&mut line)? > 0, "the MCP server ended");
            let mut message: Value = serde_json::from_str(&line)?;
            if message["id"] == self.last_id && message["method"].is_null() {
                ensure!(message["error"].is_null(), "{}", message["error"]["message"]);
                return Ok(message["result"].take());
            }
        }
    }
}

impl Drop for Server {
    /// Waiting closes its stdin, which asks it to leave.
    fn drop(&mut self) {
        self.child.wait().ok();
    }
}
