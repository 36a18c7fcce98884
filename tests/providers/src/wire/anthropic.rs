//! Anthropic's Messages format.

use serde_json::{Value, json};

use super::{Events, check_fields, check_seal, effort, fragments, seal};
use crate::{Answer, Checked, Role, Seen, SeenCall, Wire, items, require, text};

pub(crate) fn read(_: Wire, body: &Value, seen: &mut Seen) -> Checked {
    require(seen.headers.contains_key("anthropic-version"), "the version header is required")?;
    check_fields(
        body,
        &["model messages max_tokens system stream tools thinking output_config cache_control"],
    )?;
    let thinking = &body["thinking"];
    require(thinking.is_null() || thinking["type"] == "adaptive", "thinking must be adaptive")?;
    seen.max_tokens = Some(body["max_tokens"].as_u64().ok_or("`max_tokens` is required")?);
    seen.effort = effort(&body["output_config"]["effort"])?;
    let blocks = items(&body["system"]).iter().map(|block| text(&block["text"]));
    seen.system = blocks.chain([text(&body["system"])]).collect();
    for tool in items(&body["tools"]) {
        if text(&tool["type"]).starts_with("web_search_") && tool["name"] == "web_search" {
            seen.web_search = true;
        } else {
            seen.offer(&tool["name"], &tool["input_schema"])?;
        }
    }
    items(&body["messages"]).iter().try_for_each(|message| read_message(message, seen))
}

fn read_message(message: &Value, seen: &mut Seen) -> Checked {
    let role = match text(&message["role"]) {
        "user" => Role::User,
        "assistant" => Role::Assistant,
        other => return Err(format!("`{other}` is not a role")),
    };
    let plain = message["content"].as_str().map(|text| json!([{"type": "text", "text": text}]));
    let blocks = items(plain.as_ref().unwrap_or(&message["content"]));
    require(!blocks.is_empty(), "a message must have content")?;
    let (mut words, mut calls, mut has_reasoning) = (String::new(), Vec::new(), false);
    for block in blocks {
        match text(&block["type"]) {
            "text" => {
                require(!text(&block["text"]).is_empty(), "a text block must not be empty")?;
                words.push_str(text(&block["text"]));
            }
            "thinking" => {
                require(calls.is_empty(), "thinking must come before calls")?;
                check_seal(&block["thinking"], &block["signature"])?;
                has_reasoning = true;
            }
            "tool_use" => calls.push(SeenCall::new(
                &block["id"],
                &block["name"],
                &block["input"].to_string(),
            )?),
            "tool_result" => {
                require(
                    role == Role::User && words.is_empty(),
                    "results must open a user message",
                )?;
                seen.push_result(text(&block["tool_use_id"]), text(&block["content"]));
            }
            "redacted_thinking" | "server_tool_use" | "web_search_tool_result" => {}
            other => return Err(format!("`{other}` is not a block")),
        }
    }
    if role == Role::Assistant || !words.is_empty() {
        let message = seen.push(role, &words);
        (message.calls, message.has_reasoning) = (calls, has_reasoning);
    }
    Ok(())
}

pub(crate) fn usage(answer: &Answer, output: u64) -> Value {
    let fresh = answer.tokens().0.saturating_sub(answer.cached);
    let usage = json!({"input_tokens": fresh, "cache_read_input_tokens": answer.cached, "output_tokens": output});
    if answer.no_usage { Value::Null } else { usage }
}

pub(crate) fn stop_reason(answer: &Answer) -> &'static str {
    answer.stop(["end_turn", "tool_use", "max_tokens"])
}

pub(crate) fn events(answer: &Answer) -> Events {
    let deltas = |kind: &str, field: &str, text: &str| -> Vec<_> {
        fragments(text).into_iter().map(|part| json!({"type": kind, field: part})).collect()
    };
    let mut blocks = Vec::new();
    if !answer.reasoning.is_empty() {
        let mut parts = deltas("thinking_delta", "thinking", &answer.reasoning);
        parts.push(json!({"type": "signature_delta", "signature": seal(&answer.reasoning)}));
        blocks.push((json!({"type": "thinking", "thinking": "", "signature": ""}), parts));
    }
    blocks.push((json!({"type": "text", "text": ""}), deltas("text_delta", "text", &answer.text)));
    for call in &answer.calls {
        let start = json!({"type": "tool_use", "id": call.id, "name": call.name, "input": {}});
        blocks.push((start, deltas("input_json_delta", "partial_json", &call.arguments)));
    }

    let message = json!({"role": "assistant", "content": [], "usage": usage(answer, 1)});
    let mut content =
        vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
    for (index, (start, parts)) in blocks.into_iter().enumerate() {
        content
            .push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        content.extend(
            parts
                .iter()
                .map(|part| json!({"type": "content_block_delta", "index": index, "delta": part})),
        );
        content.push(json!({"type": "content_block_stop", "index": index}));
    }
    let counts = (!answer.no_usage)
        .then(|| json!({"input_tokens": null, "output_tokens": answer.tokens().1}));
    let last = json!({"type": "message_delta", "delta": {"stop_reason": stop_reason(answer)}, "usage": counts});
    Events {
        content,
        ending: vec![last, json!({"type": "message_stop"})],
        failure: json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
    }
}
