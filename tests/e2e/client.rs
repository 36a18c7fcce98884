//! A bare client for our servers on standard input and output.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use serde_json::{Value, json};

use crate::support::{AMENDS, Scratch, eventually, patience};

pub struct LspClient {
    server: Child,
    messages: Receiver<Value>,
    last_id: u64,
    /// What the server sent while we waited for something else.
    unread: Vec<Value>,
    uri: String,
    version: u64,
}

fn read_messages(mut output: BufReader<ChildStdout>) -> Receiver<Value> {
    let (sender, messages) = channel();
    std::thread::spawn(move || {
        let mut header = String::new();
        while output.read_line(&mut header).is_ok_and(|length| length > 0) {
            if header.ends_with("\r\n\r\n") {
                let length = std::mem::take(&mut header).split_whitespace().nth(1).unwrap().parse();
                let mut body = vec![0; length.unwrap()];
                if output.read_exact(&mut body).is_ok() {
                    let _ = sender.send(serde_json::from_slice(&body).unwrap());
                }
            }
        }
    });
    messages
}

impl LspClient {
    /// Starts a server and opens `text` as the file `name`.
    pub fn open(scratch: &Scratch, name: &str, text: &str, capabilities: Value) -> LspClient {
        LspClient::start(scratch, name, text, json!({ "capabilities": capabilities }))
    }

    /// The same, as one of our plugins would.
    pub fn extended(scratch: &Scratch, name: &str, text: &str, settings: Value) -> LspClient {
        let options = json!({ "extended": true, "settings": settings });
        LspClient::start(
            scratch,
            name,
            text,
            json!({ "capabilities": {}, "initializationOptions": options }),
        )
    }

    fn start(scratch: &Scratch, name: &str, text: &str, initialize: Value) -> LspClient {
        let mut command = scratch.command(AMENDS);
        let mut server =
            command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let messages = read_messages(BufReader::new(server.stdout.take().unwrap()));
        let (unread, uri) = Default::default();
        let mut client = LspClient { server, messages, last_id: 0, unread, uri, version: 1 };
        client.request("initialize", initialize);
        client.notify("initialized", json!({}));
        client.open_file(&scratch.root.join(name), text);
        client
    }

    /// Opens another file, which the other methods then mean.
    pub fn open_file(&mut self, path: &Path, text: &str) {
        let path = path.display().to_string();
        self.uri = format!("file://{}", path.replace(' ', "%20").replace('è', "%C3%A8"));
        let document = json!({ "uri": self.uri, "languageId": "lean4", "version": self.version, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    #[allow(dead_code, reason = "only the benchmark asks")]
    pub fn process_id(&self) -> u32 {
        self.server.id()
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

    #[track_caller]
    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + patience();
        loop {
            if let Some(index) = self.unread.iter().position(&is_wanted) {
                return self.unread.remove(index);
            }
            let next =
                self.messages.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            let last = || Value::from(&self.unread[self.unread.len().saturating_sub(5)..]);
            let next =
                next.unwrap_or_else(|error| panic!("{error}; the last messages: {}", last()));
            self.unread.push(next);
        }
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// Sends a request without waiting for its answer.
    pub fn ask(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    pub fn response(&mut self, id: u64) -> Value {
        self.receive(|message| message["id"] == id && message.get("method").is_none())
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        self.response(id)["result"].take()
    }

    /// The parameters of the next notification of this kind that `is_wanted`.
    pub fn notified(&mut self, method: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        self.receive(|it| it["method"] == method && is_wanted(&it["params"]))["params"].take()
    }

    /// Drops the notifications that nobody has waited for.
    #[allow(dead_code, reason = "only the benchmark asks")]
    pub fn forget_notifications(&mut self) -> usize {
        self.unread.extract_if(.., |message| message.get("id").is_none()).count()
    }

    /// The commands of the lenses, in order.
    pub fn lenses(&mut self) -> Vec<Value> {
        let lenses = self.request("textDocument/codeLens", self.at(0, 0));
        lenses.as_array().unwrap().iter().map(|lens| lens["command"].clone()).collect()
    }

    /// Waits for a lens whose title begins so.
    pub fn lens(&mut self, title: &str) -> Value {
        let is_wanted = |lens: &Value| lens["title"].as_str().unwrap().starts_with(title);
        eventually(title, || self.lenses().into_iter().find(is_wanted))
    }

    /// Gives the id of the command's request.
    pub fn click(&mut self, title: &str) -> u64 {
        let lens = self.lens(title);
        self.ask("workspace/executeCommand", lens)
    }

    /// Waits for a code action, and runs its command.
    pub fn choose(&mut self, line: usize, character: usize, title: &str) -> Value {
        let action = eventually(title, || {
            self.actions(line, character).into_iter().find(|it| it["title"] == title)
        });
        if action["command"].is_object() {
            self.ask("workspace/executeCommand", action["command"].clone());
        }
        action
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

    #[allow(dead_code, reason = "only the benchmark types")]
    pub fn type_at(&mut self, line: usize, text: &str) {
        self.change(json!({ "range": self.at(line, 0)["range"], "text": text }));
    }

    pub fn replace_text(&mut self, text: &str) {
        self.change(json!({ "text": text }));
    }

    fn change(&mut self, change: Value) {
        self.version += 1;
        let document = json!({ "uri": self.uri, "version": self.version });
        let params = json!({ "textDocument": document, "contentChanges": [change] });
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
