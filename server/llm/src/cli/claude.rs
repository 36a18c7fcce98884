//! The Claude Code command line.

use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};
use tokio::process::Command;

use super::{
    CliBackend, SERVER, mcp_server,
    process::{Folder, Process},
    prompt,
};
use crate::{
    Error, ErrorKind, Options, Stop, Usage,
    classify::classify,
    driver::Call,
    http::anthropic,
    net::time_until,
    progress::{Ending, Progress, items, text},
    provider::Provider,
};

/// Older versions ignore `client_composed`, and read any file that a prompt names after `@`.
const OLDEST_VERSION: [u32; 3] = [2, 1, 248];
const MAX_TURNS: u32 = 50;

/// Built-in tools that reach files, a shell or any address. None may be on offer.
const FORBIDDEN_TOOLS: [&str; 11] = [
    "Agent",
    "Bash",
    "Edit",
    "Glob",
    "Grep",
    "NotebookEdit",
    "PowerShell",
    "Read",
    "Task",
    "WebFetch",
    "Write",
];

pub(super) async fn run(
    backend: &CliBackend,
    call: Call<'_>,
    progress: &mut Progress<'_>,
) -> Result<Ending, Error> {
    let checking = || check_version(backend, call.options);
    backend.version_checked.get_or_try_init(checking).await?;

    let folder = Folder::new()?;
    let command = command(backend, call, &folder)?;
    let input = json!({
        "type": "user",
        "session_id": "",
        "parent_tool_use_id": null,
        "message": {"role": "user", "content": prompt(&call.request.messages)},
        "client_composed": true,
    });
    let key = backend.key.as_ref();
    let mut process = Process::start(command, folder, format!("{input}\n"), call.options, key)?;
    let mut transcript = Transcript::default();
    while let Some(event) = process.event().await? {
        if event["type"] == "result" {
            process.finish().await;
            return transcript.end(&event, backend.provider, progress);
        }
        transcript.take(&event, progress)?;
        // The program limits each message, not their sum, so the loop is stopped between two.
        let wants_more = event["event"]["delta"]["stop_reason"] == "tool_use";
        if wants_more && progress.usage.output_tokens >= Some(call.info.output_cap(call.request)) {
            progress.usage_is_final = true;
            return Ok(ending(Stop::MaxTokens));
        }
    }
    Err(process.early_end(transcript.began).await)
}

async fn check_version(backend: &CliBackend, options: &Options) -> Result<(), Error> {
    let mut command = backend.command();
    command.arg("--version");
    let key = backend.key.as_ref();
    let mut process = Process::start(command, Folder::new()?, String::new(), options, key)?;
    while let Some(line) = process.line().await? {
        let version = line.split([' ', '-', '\r', '\n']).next().unwrap_or_default();
        let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
        match <[u32; 3]>::try_from(numbers) {
            Ok(numbers) if numbers >= OLDEST_VERSION => return Ok(()),
            Ok(_) => {
                return Err(Error::setup(format!(
                    "Claude Code {version} would read files named in a prompt. Run `claude update`."
                )));
            }
            Err(_) => {}
        }
    }
    Err(process.early_end(false).await)
}

fn command(backend: &CliBackend, call: Call, folder: &Folder) -> Result<Command, Error> {
    let request = call.request;
    let built_in = if request.web_search { "WebSearch" } else { "" };
    let mut allowed = Vec::from_iter(request.web_search.then(|| built_in.to_owned()));
    let mut servers = json!({});
    if let Some(mcp) = mcp_server(call) {
        let program = mcp.command.to_string_lossy();
        servers[SERVER] = json!({"command": program, "args": mcp.args, "env": mcp.env});
        allowed.extend(mcp.tools.iter().map(|tool| format!("mcp__{SERVER}__{tool}")));
    }

    let mut command = backend.command();
    command
        .args(["-p", "--input-format=stream-json", "--output-format=stream-json"])
        .args(["--verbose", "--include-partial-messages", "--no-session-persistence"])
        // Settings files can run hooks, and `dontAsk` denies whatever is not allowed below.
        .args(["--setting-sources=", "--strict-mcp-config", "--permission-mode=dontAsk"])
        .arg(format!("--tools={built_in}"))
        .arg(format!("--model={}", call.info.id))
        .arg(format!("--max-turns={MAX_TURNS}"))
        .arg("--system-prompt-file")
        .arg(folder.write("system.md", &request.system)?)
        .arg("--mcp-config")
        .arg(folder.write("mcp.json", &json!({"mcpServers": servers}).to_string())?)
        .args((!allowed.is_empty()).then(|| format!("--allowedTools={}", allowed.join(","))))
        .args(request.effort.map(|effort| format!("--effort={effort}")))
        .args(request.max_cost.map(|cost| format!("--max-budget-usd={cost}")))
        .env("CLAUDE_CODE_MAX_OUTPUT_TOKENS", call.info.output_cap(request).to_string())
        // With this set, the program takes itself to be nested in another copy.
        .env_remove("CLAUDECODE");
    Ok(command)
}

#[derive(Default)]
struct Transcript {
    began: bool,
    message: anthropic::Events,
    earlier_usage: Usage,
    error_code: Value,
    /// Set while a subscription's allowance is used up, with the time until it returns.
    allowance_spent: Option<Option<Duration>>,
}

impl Transcript {
    fn take(&mut self, event: &Value, progress: &mut Progress) -> Result<(), Error> {
        match text(&event["type"]) {
            "system" if event["subtype"] == "init" => {
                check_start(event)?;
                self.began = true;
            }
            "stream_event" => self.stream(&event["event"], progress),
            "assistant" => self.error_code = event["error"].clone(),
            "rate_limit_event" => {
                let info = &event["rate_limit_info"];
                let since_epoch = info["resetsAt"].as_u64().map(Duration::from_secs);
                let reset = since_epoch.and_then(|time| UNIX_EPOCH.checked_add(time));
                self.allowance_spent =
                    (info["status"] == "rejected").then(|| reset.map(time_until));
            }
            _ => {}
        }
        Ok(())
    }

    fn stream(&mut self, event: &Value, progress: &mut Progress) {
        progress.accepted = true;
        if event["type"] == "message_start" {
            self.earlier_usage += std::mem::take(&mut self.message).usage();
            if !progress.text.is_empty() {
                progress.add_text("\n\n");
                progress.text.clear();
            }
        }
        let block = &event["content_block"];
        if block["type"] == "tool_use" {
            let tool = text(&block["name"]).trim_start_matches(&format!("mcp__{SERVER}__"));
            progress.notice(&format!("Calling {tool}"));
        }
        self.message.take(event, progress);
        progress.usage = self.earlier_usage;
        progress.usage += self.message.usage();
    }

    fn end(
        self,
        result: &Value,
        provider: &Provider,
        progress: &mut Progress,
    ) -> Result<Ending, Error> {
        let usage = anthropic::usage(&result["usage"]);
        // A failed run can report zeros for messages that were seen to stream.
        if usage.output_tokens >= progress.usage.output_tokens {
            progress.set_final_usage(usage);
            progress.reported_cost = result["total_cost_usd"].as_f64();
            progress.accepted |= usage.output_tokens > Some(0);
        }
        match text(&result["subtype"]) {
            "error_max_turns" | "error_max_budget_usd" => Ok(ending(Stop::MaxTokens)),
            // A failed API call still has the subtype `success`.
            "success" if result["is_error"] != true => {
                if !self.began {
                    return Err(Error::setup("the program did not list its tools. Update it."));
                }
                progress.accepted = true;
                match result["result"].as_str() {
                    Some(answer) if progress.text.is_empty() => progress.add_text(answer),
                    Some(answer) => progress.text = answer.to_owned(),
                    None => {}
                }
                Ok(ending(result["stop_reason"].as_str().map_or(Stop::Done, Stop::named)))
            }
            _ => Err(self.failure(result, provider)),
        }
    }

    fn failure(self, result: &Value, provider: &Provider) -> Error {
        let status = result["api_error_status"].as_u64().and_then(|n| u16::try_from(n).ok());
        let words = [&result["result"], &result["errors"][0], &result["subtype"]];
        let words = words.into_iter().find(|words| words.is_string());
        let mut error =
            classify(provider, status, &json!({"code": self.error_code, "message": words}));
        if let Some(reset) = self.allowance_spent {
            error.kind = ErrorKind::Quota;
            error.retry_after = reset;
        }
        error
    }
}

fn ending(stop: Stop) -> Ending {
    Ending { stop, ..Ending::default() }
}

/// Managed settings can override flags, so the program's own account of its powers is checked.
fn check_start(init: &Value) -> Result<(), Error> {
    let ours = format!("mcp__{SERVER}__");
    let mut tools = items(&init["tools"]).iter().map(text);
    let is_foreign = |tool: &str| tool.starts_with("mcp__") && !tool.starts_with(&ours);
    if let Some(tool) = tools.find(|tool| FORBIDDEN_TOOLS.contains(tool) || is_foreign(tool)) {
        return Err(Error::setup(format!(
            "the program offered the model `{tool}`, so it was stopped. Check its managed settings."
        )));
    }
    let mut servers = items(&init["mcp_servers"]).iter();
    if servers.any(|server| server["name"] == SERVER && server["status"] == "failed") {
        return Err(Error::setup(
            "the program could not start the Lean tools. Check that it may use MCP servers.",
        ));
    }
    Ok(())
}
