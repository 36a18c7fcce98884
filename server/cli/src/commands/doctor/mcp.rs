//! Starts `amends mcp` as a coding agent would, and looks at how the project registers it.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use amends_lean::{Source, platform};
use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::Finding;
use crate::terminal::counted;

const REGISTRIES: [&str; 3] = [".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json"];

pub async fn check(root: &Path) -> Vec<Finding> {
    let listing = tokio::time::timeout(Duration::from_secs(60), count_tools(root)).await;
    let server = match listing.context("it did not answer").and_then(|count| count) {
        Ok(count) => Finding::ok(
            "server",
            format!("`amends mcp` starts and lists {}", counted(count, "tool")),
        ),
        Err(error) => Finding::broken("server", format!("`amends mcp` fails: {error:#}"))
            .mend("amends doctor env"),
    };
    let mut registered =
        REGISTRIES.iter().filter_map(|name| registration(root, name)).collect::<Vec<_>>();
    if registered.is_empty() {
        let entry =
            json!({ "mcpServers": { "amends": { "command": own_command(), "args": ["mcp"] } } });
        let detail = "this project does not register it; an agent's own settings are not read";
        registered
            .push(Finding::off("registration", detail).mend(format!("put {entry} in .mcp.json")));
    }
    [vec![server], registered].concat()
}

fn own_command() -> String {
    let path = std::env::current_exe().ok().filter(|_| which::which("amends").is_err());
    path.map_or("amends".to_owned(), |path| path.display().to_string())
}

async fn count_tools(root: &Path) -> Result<usize> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .arg("mcp")
        .current_dir(root)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let (mut child, _group) = platform::spawn(command)?;
    let (mut input, output) =
        child.stdin.take().zip(child.stdout.take()).context("it has no pipes")?;
    let client = json!({ "name": "amends doctor", "version": env!("CARGO_PKG_VERSION") });
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    let messages = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/list" }),
    ];
    // If it has ended already, the missing answer says so below.
    let _ = input.write_all(messages.map(|it| format!("{it}\n")).concat().as_bytes()).await;
    let mut lines = BufReader::new(output).lines();
    while let Some(line) = lines.next_line().await? {
        let answer = serde_json::from_str::<Value>(&line).context("it prints more than JSON")?;
        if answer["id"] == 2 {
            return Ok(answer["result"]["tools"].as_array().context("it lists no tools")?.len());
        }
    }
    bail!("it ended with no answer")
}

/// The command that the file names is looked for, and never run: the file is the project's.
fn registration(root: &Path, name: &str) -> Option<Finding> {
    let source = Source::read(&root.join(name)).ok().filter(|it| it.text().contains("amends"))?;
    let Ok(file) = serde_json::from_str::<Value>(source.text()) else {
        return Some(Finding::off(
            name,
            "it names Amends but is not plain JSON, so it was not checked",
        ));
    };
    let servers = ["mcpServers", "servers"].into_iter().filter_map(|key| file[key].as_object());
    let mut commands =
        servers.flatten().filter_map(|(_, it)| Some((it["command"].as_str()?, &it["args"])));
    let (command, arguments) =
        commands.find(|(it, _)| Path::new(it).file_stem().is_some_and(|it| it == "amends"))?;
    Some(if arguments[0] != "mcp" {
        Finding::broken(name, "it starts Amends without `mcp`").mend("set \"args\" to [\"mcp\"]")
    } else if which::which_in(command, std::env::var_os("PATH"), root).is_err() {
        Finding::broken(name, format!("`{command}` was not found"))
            .mend(format!("set \"command\" to {}", json!(own_command())))
    } else {
        Finding::ok(name, format!("starts `{command} mcp`"))
    })
}
