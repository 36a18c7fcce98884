//! The MCP client of a stand-in.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use serde_json::{Value, json};

use crate::{SeenCall, items, text};

pub(super) struct Config {
    /// An object with `command` and `args`.
    pub server: Value,
    pub env: BTreeMap<String, String>,
}

pub(super) struct Client {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Client {
    pub fn start(Config { server, env }: Config, folder: &str) -> io::Result<Self> {
        let mut child = Command::new(text(&server["command"]))
            .args(items(&server["args"]).iter().map(text))
            .env_clear()
            .envs(env)
            .current_dir(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| io::Error::other(format!("the MCP server did not start: {error}")))?;
        let lines = BufReader::new(child.stdout.take().expect("stdout is piped")).lines();
        let mut client = Self { child, lines, last_id: 0 };
        let me = json!({"name": "stand-in", "version": "1"});
        client.ask(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": me}),
        )?;
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(client)
    }

    pub fn tools(&mut self) -> io::Result<Vec<String>> {
        let listing = self.ask("tools/list", json!({}))?;
        let tools = items(&listing["result"]["tools"]).iter();
        Ok(tools.map(|tool| text(&tool["name"]).to_owned()).collect())
    }

    /// The text of the result, or of the error.
    pub fn call(&mut self, call: &SeenCall) -> io::Result<String> {
        let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
        let response =
            self.ask("tools/call", json!({"name": call.name, "arguments": arguments}))?;
        let parts = items(&response["result"]["content"]).iter().map(|part| text(&part["text"]));
        Ok(parts.chain([text(&response["error"]["message"])]).collect())
    }

    fn send(&mut self, message: &Value) -> io::Result<()> {
        let stdin = self.child.stdin.as_mut().expect("stdin is piped");
        stdin.write_all(format!("{message}\n").as_bytes())
    }

    fn ask(&mut self, method: &str, params: Value) -> io::Result<Value> {
        self.last_id += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        )?;
        for line in &mut self.lines {
            let message: Value = serde_json::from_str(&line?).map_err(io::Error::other)?;
            if message["id"] == self.last_id && message["method"].is_null() {
                return Ok(message);
            }
        }
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
