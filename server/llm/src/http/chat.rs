//! Requests in the Chat Completions format.

use serde_json::{Value, json};

use super::{Format, chat_stream::Chunks, or_placeholder, short_hash};
use crate::{Message, ToolCall, ToolSpec, driver::Call, progress::own_parts, provider::Provider};

pub(super) const FORMAT: Format = Format {
    path: "/chat/completions",
    body,
    tool,
    decoder: |provider| Box::new(Chunks::new(provider)),
};

fn body(call: Call, provider: &Provider) -> Value {
    let request = call.request;
    let mut messages = Vec::new();
    if !request.system.is_empty() {
        messages.push(json!({"role": "system", "content": request.system}));
    }
    for message in &request.messages {
        match message {
            Message::User { text } => messages.push(json!({"role": "user", "content": text})),
            Message::Assistant { text, tool_calls, opaque } => {
                let own = own_parts(opaque, call.info).and_then(<[_]>::first);
                messages.push(assistant(text, tool_calls, own, provider));
            }
            Message::ToolResults { results } => messages.extend(results.iter().map(|result| {
                let id = call_id(&result.call_id, provider);
                json!({"role": "tool", "tool_call_id": id, "content": result.content})
            })),
        }
    }
    // Every dialect takes `max_tokens`; Mistral and Ollama take nothing else.
    json!({"messages": messages, "max_tokens": call.info.output_cap(request)})
}

/// `own` holds the reasoning, in the fields that it arrived in.
fn assistant(text: &str, calls: &[ToolCall], own: Option<&Value>, provider: &Provider) -> Value {
    let content = if calls.is_empty() { or_placeholder(text) } else { text };
    let mut message = json!({"role": "assistant", "content": content});
    for (name, value) in own.and_then(Value::as_object).into_iter().flatten() {
        message[name] = value.clone();
    }
    if !calls.is_empty() {
        let calls = calls.iter().map(|call| {
            let function = json!({"name": call.name, "arguments": call.object().to_string()});
            json!({"id": call_id(&call.id, provider), "type": "function", "function": function})
        });
        message["tool_calls"] = calls.collect();
    }
    message
}

fn call_id(id: &str, provider: &Provider) -> String {
    let fits = id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if provider.nine_character_ids && !fits { short_hash(id, 9) } else { id.to_owned() }
}

fn tool(tool: &ToolSpec) -> Value {
    let function =
        json!({"name": tool.name, "description": tool.description, "parameters": tool.schema});
    json!({"type": "function", "function": function})
}
