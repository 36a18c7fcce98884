//! The Codex command line.

use serde_json::{Value, json};
use tokio::process::Command;

use super::{
    CliBackend, SERVER, mcp_server,
    process::{Folder, Process},
    prompt,
};
use crate::{
    Error, Usage,
    classify::classify,
    driver::Call,
    progress::{Ending, Progress, text},
    provider::Provider,
};

/// A longer system prompt goes on stdin, since systems limit the size of arguments.
const MAX_ARGUMENT_BYTES: usize = 16 << 10;

pub(super) async fn run(
    backend: &CliBackend,
    call: Call<'_>,
    progress: &mut Progress<'_>,
) -> Result<Ending, Error> {
    let folder = Folder::new()?;
    let mut command = command(backend, call, &folder);
    let mut input = prompt(&call.request.messages);
    match call.request.system.as_str() {
        "" => {}
        long if long.len() > MAX_ARGUMENT_BYTES => input = format!("{long}\n\n{input}"),
        system => set(&mut command, "developer_instructions", system),
    }
    let mut process = Process::start(command, folder, input, call.options, backend.key.as_ref())?;
    let (mut began, mut last_error) = (false, None);
    while let Some(event) = process.event().await? {
        began = true;
        match text(&event["type"]) {
            "item.started" => start_item(&event["item"], progress)?,
            "item.completed" => complete_item(&event["item"], progress)?,
            "turn.completed" => {
                progress.accepted = true;
                progress.set_final_usage(usage(&event["usage"]));
                process.finish().await;
                return Ok(Ending::default());
            }
            "turn.failed" => {
                return Err(failure(backend.provider, text(&event["error"]["message"])));
            }
            // Also sent while the program reconnects, so it counts only if nothing follows.
            "error" => last_error = Some(failure(backend.provider, text(&event["message"]))),
            _ => {}
        }
    }
    match last_error {
        Some(error) => Err(error),
        None => Err(process.early_end(began).await),
    }
}

fn command(backend: &CliBackend, call: Call, folder: &Folder) -> Command {
    let mut command = backend.command();
    command
        .args(["exec", "--json", "--sandbox=read-only", "--skip-git-repo-check"])
        // The user's own configuration could add MCP servers and hooks.
        .args(["--ephemeral", "--ignore-user-config"])
        .arg(format!("--model={}", call.info.id))
        .arg("--cd")
        .arg(folder.path());
    set(&mut command, "approval_policy", "never");
    // Even a read-only shell could read the user's secrets.
    for feature in ["shell_tool", "unified_exec", "apps"] {
        set(&mut command, &format!("features.{feature}"), false);
    }
    let search = if call.request.web_search { "live" } else { "disabled" };
    set(&mut command, "web_search", search);
    if let Some(effort) = call.request.effort {
        set(&mut command, "model_reasoning_effort", effort.to_string());
    }
    if let Some(mcp) = mcp_server(call) {
        // Values travel in the environment, as other users can read a command line.
        command.envs(&mcp.env);
        let timeout = i64::try_from(call.options.idle_timeout.as_secs()).unwrap_or(i64::MAX);
        let settings: [(_, toml::Value); _] = [
            ("command", mcp.command.to_string_lossy().as_ref().into()),
            ("args", mcp.args.clone().into()),
            ("env_vars", Vec::from_iter(mcp.env.keys().cloned()).into()),
            ("enabled_tools", mcp.tools.clone().into()),
            ("default_tools_approval_mode", "approve".into()),
            ("required", true.into()),
            ("tool_timeout_sec", timeout.into()),
        ];
        for (name, value) in settings {
            set(&mut command, &format!("mcp_servers.{SERVER}.{name}"), value);
        }
    }
    command
}

fn set(command: &mut Command, name: &str, value: impl Into<toml::Value>) {
    command.arg("--config").arg(format!("{name}={}", value.into()));
}

fn start_item(item: &Value, progress: &mut Progress) -> Result<(), Error> {
    check_item(item)?;
    match text(&item["type"]) {
        "mcp_tool_call" => progress.notice(&format!("Calling {}", text(&item["tool"]))),
        "web_search" => progress.notice("Searching the web"),
        _ => {}
    }
    Ok(())
}

fn complete_item(item: &Value, progress: &mut Progress) -> Result<(), Error> {
    check_item(item)?;
    progress.accepted |= item["type"] != "error";
    match text(&item["type"]) {
        "agent_message" => {
            // Every message is shown, but only the last is the answer.
            if !progress.text.is_empty() {
                progress.add_text("\n\n");
                progress.text.clear();
            }
            progress.add_text(text(&item["text"]));
        }
        "reasoning" => {
            if !progress.reasoning.is_empty() {
                progress.add_reasoning("\n\n");
            }
            progress.add_reasoning(text(&item["text"]));
        }
        "mcp_tool_call" => progress.output_bytes += item["arguments"].to_string().len(),
        "error" => progress.notice(text(&item["message"])),
        _ => {}
    }
    Ok(())
}

/// Codex has no list of allowed tools, so a run that gets past the settings is stopped.
fn check_item(item: &Value) -> Result<(), Error> {
    let overstepped = match text(&item["type"]) {
        "command_execution" => true,
        "file_change" => item["status"] == "completed",
        _ => false,
    };
    if overstepped {
        return Err(Error::setup(
            "the program let the model run a command or edit a file, so it was stopped. \
             Update it and check its managed settings.",
        ));
    }
    Ok(())
}

/// Codex reports only a sentence, which quotes the HTTP status when there was one.
fn failure(provider: &Provider, message: &str) -> Error {
    let after_status = message.split("status").skip(1);
    let mut statuses = after_status
        .filter_map(|rest| rest.trim_start_matches([':', '"', ' ']).get(..3)?.parse().ok());
    classify(provider, statuses.next(), &json!(message))
}

fn usage(counts: &Value) -> Usage {
    let count = |name| counts.get(name).and_then(Value::as_u64);
    Usage {
        input_tokens: count("input_tokens"),
        cache_read_tokens: count("cached_input_tokens"),
        cache_write_tokens: count("cache_write_input_tokens"),
        output_tokens: count("output_tokens"),
        reasoning_tokens: count("reasoning_output_tokens"),
    }
}
