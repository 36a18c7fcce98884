//! Chat Completions, in each provider's dialect.

use serde_json::{Value, json};

use super::{Events, check_fields, check_seal, effort, fragments, seal};
use crate::{Answer, Checked, Role, Seen, SeenCall, Wire, items, require, text};

pub(crate) fn read(wire: Wire, body: &Value, seen: &mut Seen) -> Checked {
    let (own_fields, search_tool) = match wire {
        Wire::OpenRouter => ("reasoning cache_control session_id", Some("openrouter:web_search")),
        Wire::Mistral => ("reasoning_effort prompt_cache_key", None),
        Wire::Zai => ("reasoning_effort thinking tool_stream", Some("web_search")),
        _ => ("reasoning_effort stream_options", None),
    };
    check_fields(body, &["model messages stream max_tokens tools", own_fields])?;
    let is_local = wire.provider() == "local";
    require(
        !is_local || body["stream_options"]["include_usage"] == true,
        "usage must be asked for",
    )?;
    require(body["tools"] != json!([]), "`tools` must not be empty")?;
    seen.max_tokens = body["max_tokens"].as_u64();
    seen.effort = effort(body.get("reasoning_effort").unwrap_or(&body["reasoning"]["effort"]))?;
    for tool in items(&body["tools"]) {
        match text(&tool["type"]) {
            "function" => seen.offer(&tool["function"]["name"], &tool["function"]["parameters"])?,
            kind if Some(kind) == search_tool => seen.web_search = true,
            kind => return Err(format!("`{kind}` is not a tool")),
        }
    }
    for message in items(&body["messages"]) {
        let content = text(&message["content"]);
        match text(&message["role"]) {
            "system" if seen.messages.is_empty() => seen.system.push_str(content),
            "user" => _ = seen.push(Role::User, content),
            "assistant" => read_assistant(wire, message, seen)?,
            "tool" => seen.push_result(text(&message["tool_call_id"]), content),
            role => return Err(format!("the role `{role}` cannot come here")),
        }
    }
    Ok(())
}

fn read_assistant(wire: Wire, message: &Value, seen: &mut Seen) -> Checked {
    let chunks = items(&message["content"]);
    let words = chunks.iter().map(|chunk| text(&chunk["text"]));
    let turn =
        seen.push(Role::Assistant, &String::from_iter(words.chain([text(&message["content"])])));
    turn.has_reasoning = match (wire, chunks.first(), items(&message["reasoning_details"])) {
        (Wire::Mistral, Some(chunk), _) => {
            check_seal(&chunk["thinking"][0]["text"], &chunk["signature"]).map(|()| true)?
        }
        (Wire::OpenRouter, _, [detail]) => {
            check_seal(&detail["text"], &detail["signature"]).map(|()| true)?
        }
        (Wire::OpenRouter, ..) => false,
        _ => message[reasoning_field(wire)].is_string(),
    };
    for call in items(&message["tool_calls"]) {
        let function = &call["function"];
        turn.calls.push(SeenCall::new(
            &call["id"],
            &function["name"],
            text(&function["arguments"]),
        )?);
    }
    if wire == Wire::Mistral {
        check_fields(message, &["role content tool_calls prefix"])?;
        let fits = |id: &str| id.len() == 9 && id.chars().all(|c| c.is_ascii_alphanumeric());
        require(
            turn.calls.iter().all(|call| fits(&call.id)),
            "a call's id must be nine letters or digits",
        )?;
    }
    require(!turn.text.is_empty() || !turn.calls.is_empty(), "an assistant turn must not be empty")
}

fn reasoning_field(wire: Wire) -> &'static str {
    if wire == Wire::Zai { "reasoning_content" } else { "reasoning" }
}

fn reasoning_deltas(wire: Wire, reasoning: &str) -> Vec<Value> {
    if reasoning.is_empty() {
        return Vec::new();
    }
    // The signature comes last, with no text.
    let parts = fragments(reasoning).into_iter().map(|part| (part, None));
    let signed = parts.chain([(String::new(), Some(seal(reasoning)))]);
    match wire {
        Wire::LlamaCpp => text_deltas(&format!("<think>{reasoning}</think>\n\n")),
        Wire::OpenRouter => Vec::from_iter(signed.map(|(part, signature)| {
            let detail =
                json!({"type": "reasoning.text", "index": 0, "text": part, "signature": signature});
            json!({"reasoning": part, "reasoning_details": [detail]})
        })),
        Wire::Mistral => Vec::from_iter(signed.map(|(part, signature)| {
            let parts = json!([{"type": "text", "text": part}]);
            json!({"content": [{"type": "thinking", "thinking": parts, "signature": signature}]})
        })),
        _ => signed.map(|(part, _)| json!({reasoning_field(wire): part})).collect(),
    }
}

fn text_deltas(text: &str) -> Vec<Value> {
    fragments(text).iter().map(|part| json!({"content": part})).collect()
}

fn call_fragments(wire: Wire, index: usize, call: &SeenCall) -> Vec<Value> {
    let SeenCall { id, name, arguments } = call;
    match wire {
        // Whole, with no index, and with the arguments as an object when they are one.
        Wire::Mistral => {
            let arguments = serde_json::from_str(arguments).unwrap_or_else(|_| json!(arguments));
            vec![json!({"id": id, "function": {"name": name, "arguments": arguments}})]
        }
        Wire::Ollama => {
            vec![json!({"index": 0, "id": id, "function": {"name": name, "arguments": arguments}})]
        }
        _ => {
            let start =
                json!({"index": index, "id": id, "type": "function", "function": {"name": name}});
            let rest = fragments(arguments).into_iter();
            let rest = rest.map(|part| json!({"index": index, "function": {"arguments": part}}));
            [start].into_iter().chain(rest).collect()
        }
    }
}

pub(crate) fn events(wire: Wire, answer: &Answer) -> Events {
    let mut deltas = vec![json!({"role": "assistant", "content": null})];
    deltas.extend(reasoning_deltas(wire, &answer.reasoning));
    deltas.extend(text_deltas(&answer.text));
    for (index, call) in answer.calls.iter().enumerate() {
        deltas.extend(
            call_fragments(wire, index, call).iter().map(|part| json!({"tool_calls": [part]})),
        );
    }
    let chunk = |delta: &Value, reason: Option<&str>| json!({"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]});

    let mut ending = vec![chunk(&json!({}), Some(answer.stop(["stop", "tool_calls", "length"])))];
    let (input, output) = answer.tokens();
    let usage = json!({
        "prompt_tokens": input,
        "completion_tokens": output,
        "prompt_tokens_details": {"cached_tokens": answer.cached},
        "cost": answer.cost.filter(|_| wire == Wire::OpenRouter),
    });
    match wire {
        _ if answer.no_usage => {}
        Wire::Mistral | Wire::Zai => ending[0]["usage"] = usage,
        _ => ending.push(json!({"choices": [], "usage": usage})),
    }
    ending.push(json!("[DONE]"));
    Events {
        content: deltas.iter().map(|delta| chunk(delta, None)).collect(),
        ending,
        failure: match wire {
            Wire::Mistral => chunk(&json!({}), Some("error")),
            Wire::Zai => chunk(&json!({}), Some("network_error")),
            _ => json!({"error": {"code": 502, "message": "The model failed."}}),
        },
    }
}
