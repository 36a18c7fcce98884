//! A bare client for our servers on standard input and output.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{AMENDS, Scratch};

pub struct LspClient {
    server: Child,
    output: BufReader<ChildStdout>,
    last_id: u64,
    /// What the server sent while we waited for something else.
    unread: Vec<Value>,
    uri: String,
    version: u64,
}

impl LspClient {
    /// Starts a server and opens `text` as the file `name`.
    pub fn open(scratch: &Scratch, name: &str, text: &str, capabilities: Value) -> LspClient {
        let mut command = scratch.command(AMENDS);
        let mut server =
            command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let path = scratch.root.join(name).display().to_string();
        let uri = format!("file://{}", path.replace(' ', "%20").replace('è', "%C3%A8"));
        let mut client =
            LspClient { server, output, last_id: 0, unread: Vec::new(), uri, version: 1 };
        client.request("initialize", json!({ "capabilities": capabilities }));
        client.notify("initialized", json!({}));
        let document =
            json!({ "uri": client.uri, "languageId": "lean4", "version": 1, "text": text });
        client.notify("textDocument/didOpen", json!({ "textDocument": document }));
        client
    }

    /// The capabilities of an editor that checks the version of an edit, as VS Code does.
    pub fn versioned() -> Value {
        json!({ "workspace": { "applyEdit": true, "workspaceEdit": { "documentChanges": true } } })
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        write!(self.server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
    }

    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.unread.iter().position(&is_wanted) {
                return self.unread.remove(index);
            }
            let mut header = String::new();
            while !header.ends_with("\r\n\r\n") {
                assert_ne!(self.output.read_line(&mut header).unwrap(), 0, "the server ended");
            }
            let mut body = vec![0; header.split_whitespace().nth(1).unwrap().parse().unwrap()];
            self.output.read_exact(&mut body).unwrap();
            self.unread.push(serde_json::from_slice(&body).unwrap());
        }
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        self.send(json!({ "id": id, "method": method, "params": params }));
        self.receive(|message| message["id"] == id && message.get("method").is_none())["result"]
            .take()
    }

    /// Parameters that name a position in the open file.
    pub fn at(&self, line: usize, character: usize) -> Value {
        let position = json!({ "line": line, "character": character });
        json!({
            "textDocument": { "uri": self.uri }, "position": position, "context": { "diagnostics": [] },
            "range": { "start": position, "end": position },
        })
    }

    pub fn actions(&mut self, line: usize, character: usize) -> Vec<Value> {
        self.request("textDocument/codeAction", self.at(line, character))
            .as_array()
            .unwrap()
            .clone()
    }

    pub fn prove(&mut self, line: usize, character: usize) {
        let action = self.actions(line, character).remove(0);
        assert_eq!(action["title"], "Prove this sorry");
        self.request("workspace/executeCommand", action["command"].clone());
    }

    /// The next edit or message from the server. An edit is answered as applied.
    pub fn outcome(&mut self) -> Value {
        let methods = ["workspace/applyEdit", "window/showMessage"];
        let mut message =
            self.receive(|message| methods.iter().any(|method| message["method"] == *method));
        if let Some(id) = message.get("id") {
            self.send(json!({ "id": id, "result": { "applied": true } }));
        }
        message["params"].take()
    }

    /// The next request of this kind from the server, which is answered with `result`.
    pub fn answer(&mut self, method: &str, result: Value) -> Value {
        let mut message = self.receive(|message| message["method"] == method);
        self.send(json!({ "id": message["id"], "result": result }));
        message["params"].take()
    }

    pub fn replace_text(&mut self, text: &str) {
        self.version += 1;
        let document = json!({ "uri": self.uri, "version": self.version });
        let params = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        self.notify("textDocument/didChange", params);
    }
}

impl Drop for LspClient {
    fn drop(&mut self) {
        // Waiting closes its input, at which it must end by itself.
        let _ = self.server.wait();
    }
}

pub struct McpClient {
    server: Child,
    output: BufReader<ChildStdout>,
}

impl McpClient {
    /// Starts `command`, which is any MCP server.
    pub fn start(mut command: std::process::Command) -> McpClient {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client =
            McpClient { output: BufReader::new(server.stdout.take().unwrap()), server };
        let info = json!({ "name": "tests", "version": "1" });
        client.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info }),
        );
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    pub fn amends(scratch: &Scratch) -> McpClient {
        let mut command = scratch.command(AMENDS);
        command.arg("mcp");
        McpClient::start(command)
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        let mut messages = (&mut self.output)
            .lines()
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        messages.find(|message| message["id"] == 1).expect("the server ended")["result"].take()
    }

    /// The tool's structured result, or the text of its error.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, String> {
        let mut result =
            self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        match result["isError"] == true {
            true => Err(result["content"][0]["text"].as_str().unwrap().to_owned()),
            false => Ok(result["structuredContent"].take()),
        }
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        let _ = self.server.wait();
    }
}
