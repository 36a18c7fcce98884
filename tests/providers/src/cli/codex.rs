//! Codex's flags, input and output.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Invocation, Launch, Voice, is_last, mcp};
use crate::{
    Answer, Checked, Refusal, Role, Seen, Wire, items, require, text,
    wire::{Events, refusals},
};

pub(super) fn launch(invocation: &Invocation) -> Checked<Launch> {
    let flags = invocation.flags(
        "exec --json --sandbox=read-only --skip-git-repo-check --ephemeral --ignore-user-config",
        "--model --cd --config",
    )?;
    let settings = flags.iter().filter(|(name, _)| *name == "--config");
    let settings: String = settings.map(|(_, setting)| format!("{setting}\n")).collect();
    let config: Value = toml::from_str(&settings).map_err(|error| error.to_string())?;
    require(config["approval_policy"] == "never", "nobody is there to approve")?;
    require(config["features"]["shell_tool"] == false, "the shell must be off")?;
    require(matches!(text(&config["web_search"]), "live" | "disabled"), "web search must be set")?;
    require(!invocation.input.is_empty(), "the prompt must be on stdin")?;

    let model = flags.iter().find(|(name, _)| *name == "--model");
    let mut seen = Seen {
        model: model.ok_or("--model must be given")?.1.to_owned(),
        system: text(&config["developer_instructions"]).to_owned(),
        effort: config["model_reasoning_effort"].as_str().map(str::to_owned),
        web_search: config["web_search"] == "live",
        key: invocation.env.get("CODEX_API_KEY").cloned(),
        ..Seen::default()
    };
    seen.push(Role::User, &invocation.input);
    let server = config["mcp_servers"].as_object().and_then(|servers| servers.values().next());
    if let Some(server) = server {
        require(
            server["default_tools_approval_mode"] == "approve",
            "every tool call would be cancelled",
        )?;
        seen.tools =
            items(&server["enabled_tools"]).iter().map(|tool| text(tool).to_owned()).collect();
    }
    let server = server.map(|server| {
        // Codex passes on only a few variables unless it is told their names.
        let names = items(&server["env_vars"]).iter().map(text).chain(["HOME", "PATH", "TMPDIR"]);
        let env =
            names.filter_map(|name| Some((name.to_owned(), invocation.env.get(name)?.clone())));
        mcp::Config { server: server.clone(), env: env.collect() }
    });
    Ok(Launch { seen, server, voice: Box::<Codex>::default() })
}

#[derive(Default)]
struct Codex {
    usage: BTreeMap<&'static str, u64>,
}

impl Voice for Codex {
    fn greeting(&self, _: &Seen) -> Vec<Value> {
        vec![json!({"type": "thread.started", "thread_id": "1"}), json!({"type": "turn.started"})]
    }

    fn turn(&mut self, answer: &Answer) -> Vec<Value> {
        if let Some(refusal) = answer.refusal {
            return vec![failure(refusal)];
        }
        let (input, output) = answer.tokens();
        for (name, count) in [
            ("input_tokens", input),
            ("output_tokens", output),
            ("cached_input_tokens", answer.cached),
        ] {
            *self.usage.entry(name).or_default() += count;
        }
        let mut content = Vec::new();
        for (kind, text) in [("reasoning", &answer.reasoning), ("agent_message", &answer.text)] {
            if !text.is_empty() {
                content
                    .push(json!({"type": "item.completed", "item": {"type": kind, "text": text}}));
            }
        }
        for call in &answer.calls {
            content.push(json!({"type": "item.started", "item": {"type": "mcp_tool_call", "tool": call.name}}));
        }
        let usage = (!answer.no_usage).then_some(&self.usage);
        let ending = Vec::from_iter(
            is_last(answer).then(|| json!({"type": "turn.completed", "usage": usage})),
        );
        Events { content, ending, failure: failure(Refusal::Overloaded) }.suffering(answer.fault)
    }
}

fn failure(refusal: Refusal) -> Value {
    let (status, _, words) = refusals::details(Wire::Codex, refusal);
    json!({"type": "turn.failed", "error": {"message": format!("unexpected status {status}: {words}")}})
}
