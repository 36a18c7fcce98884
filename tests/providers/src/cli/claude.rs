//! Claude Code's flags, input and output.

use std::{collections::BTreeMap, fs};

use serde_json::{Value, json};

use super::{Invocation, Launch, Voice, is_last, mcp};
use crate::{
    Answer, Checked, Refusal, Role, Seen, Wire, require, text,
    wire::{Events, anthropic, refusals},
};

pub(super) fn launch(invocation: &Invocation) -> Checked<Launch> {
    let flags = BTreeMap::from_iter(invocation.flags(
        "-p --verbose --include-partial-messages --strict-mcp-config --no-session-persistence \
         --input-format=stream-json --output-format=stream-json --setting-sources= --permission-mode=dontAsk",
        "--tools --model --effort --max-turns --max-budget-usd --system-prompt-file --mcp-config --allowedTools",
    )?);
    let flag = |name: &str| flags.get(name).copied().ok_or_else(|| format!("{name} must be given"));
    let file = |name| fs::read_to_string(flag(name)?).map_err(|error| format!("{name}: {error}"));
    require(matches!(flag("--tools")?, "" | "WebSearch"), "built-in tools must be off")?;
    require(!invocation.env.contains_key("CLAUDECODE"), "CLAUDECODE must be unset")?;
    let input: Value =
        serde_json::from_str(&invocation.input).map_err(|_| "stdin must be one JSON line")?;
    require(
        input["type"] == "user" && input["message"]["role"] == "user",
        "stdin must be a user message",
    )?;
    require(input["client_composed"] == true, "the prompt could name a file to read")?;

    let config: Value =
        serde_json::from_str(&file("--mcp-config")?).map_err(|error| error.to_string())?;
    let server = config["mcpServers"].as_object().ok_or("`mcpServers` is required")?.iter().next();
    let prefix = format!("mcp__{}__", server.map_or("", |(name, _)| name));
    let allowed: Vec<_> = flag("--allowedTools").unwrap_or_default().split(',').collect();
    let mut seen = Seen {
        model: flag("--model")?.to_owned(),
        system: file("--system-prompt-file")?,
        tools: allowed
            .iter()
            .filter_map(|tool| tool.strip_prefix(&prefix))
            .map(str::to_owned)
            .collect(),
        max_tokens: invocation
            .env
            .get("CLAUDE_CODE_MAX_OUTPUT_TOKENS")
            .and_then(|n| n.parse().ok()),
        effort: flag("--effort").ok().map(str::to_owned),
        web_search: flag("--tools")? == "WebSearch" && allowed.contains(&"WebSearch"),
        key: invocation.env.get("ANTHROPIC_API_KEY").cloned(),
        ..Seen::default()
    };
    seen.push(Role::User, text(&input["message"]["content"]));
    let server = server.map(|(_, server)| {
        let mut env = invocation.env.clone();
        let added = server["env"].as_object().into_iter().flatten();
        env.extend(added.map(|(name, value)| (name.clone(), text(value).to_owned())));
        mcp::Config { server: server.clone(), env }
    });
    let voice = Box::new(Claude { prefix, total: Answer::default() });
    Ok(Launch { seen, server, voice })
}

struct Claude {
    prefix: String,
    /// Holds the usage and cost of all turns.
    total: Answer,
}

impl Voice for Claude {
    fn greeting(&self, seen: &Seen) -> Vec<Value> {
        let tools = Vec::from_iter(seen.tools.iter().map(|tool| format!("{}{tool}", self.prefix)));
        vec![json!({"type": "system", "subtype": "init", "tools": tools, "mcp_servers": []})]
    }

    fn turn(&mut self, answer: &Answer) -> Vec<Value> {
        match answer.refusal {
            Some(Refusal::NoCredit) => {
                let info = json!({"status": "rejected", "resetsAt": u32::MAX, "rateLimitType": "five_hour"});
                let limit = json!({"type": "rate_limit_event", "rate_limit_info": info});
                return vec![limit, failure(Refusal::Throttled)];
            }
            Some(refusal) => return vec![failure(refusal)],
            None => {}
        }
        let (total, (input, output)) = (&mut self.total, answer.tokens());
        total.usage = Some((total.tokens().0 + input, total.tokens().1 + output));
        total.cached += answer.cached;
        total.no_usage = answer.no_usage;
        total.cost = answer.cost.map(|cost| cost + total.cost.unwrap_or(0.0)).or(total.cost);

        let mut named = answer.clone();
        for call in &mut named.calls {
            call.name.insert_str(0, &self.prefix);
        }
        let message = anthropic::events(&named);
        let relayed = |events: Vec<Value>| {
            Vec::from_iter(
                events.iter().map(|event| json!({"type": "stream_event", "event": event})),
            )
        };
        let mut ending = relayed(message.ending);
        if is_last(answer) {
            ending.push(json!({
                "type": "result",
                "subtype": "success",
                "is_error": false,
                "result": answer.text,
                "stop_reason": anthropic::stop_reason(answer),
                "usage": anthropic::usage(total, total.tokens().1),
                "total_cost_usd": total.cost,
            }));
        }
        let (content, failure) = (relayed(message.content), failure(Refusal::Overloaded));
        Events { content, ending, failure }.suffering(answer.fault)
    }
}

fn failure(refusal: Refusal) -> Value {
    let (status, _, words) = refusals::details(Wire::ClaudeCode, refusal);
    json!({"type": "result", "subtype": "success", "is_error": true, "api_error_status": status, "result": words})
}
