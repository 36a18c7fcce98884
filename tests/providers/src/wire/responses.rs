//! OpenAI's Responses format.

use serde_json::{Value, json};

use super::{Events, check_fields, check_seal, effort, fragments, seal};
use crate::{Answer, Checked, Role, Seen, SeenCall, SeenMessage, Wire, items, require, text};

pub(crate) fn read(_: Wire, body: &Value, seen: &mut Seen) -> Checked {
    check_fields(
        body,
        &[
            "model input instructions max_output_tokens stream store include tools reasoning prompt_cache_key",
        ],
    )?;
    require(body["store"] == false, "the provider would keep this conversation")?;
    require(text(&body["prompt_cache_key"]).len() <= 64, "the cache key is too long")?;
    seen.system = text(&body["instructions"]).to_owned();
    seen.effort = effort(&body["reasoning"]["effort"])?;
    seen.max_tokens = body["max_output_tokens"].as_u64();
    require(seen.max_tokens.is_none_or(|limit| limit >= 16), "the output limit is below 16")?;
    for tool in items(&body["tools"]) {
        if tool["type"] == "web_search" {
            seen.web_search = true;
        } else {
            require(
                tool["type"] == "function" && tool["strict"].is_boolean(),
                "a tool needs `strict`",
            )?;
            seen.offer(&tool["name"], &tool["parameters"])?;
        }
    }
    items(&body["input"]).iter().try_for_each(|item| read_item(item, seen))
}

fn read_item(item: &Value, seen: &mut Seen) -> Checked {
    let parts = items(&item["content"]).iter().map(|part| text(&part["text"]));
    let words: String = parts.chain([text(&item["content"])]).collect();
    match (item["type"].as_str().unwrap_or("message"), text(&item["role"])) {
        ("message", "user") => _ = seen.push(Role::User, &words),
        ("message", "assistant") => {
            require(item["id"].is_null() || item["phase"].is_string(), "a message lost its phase")?;
            assistant(seen).text.push_str(&words);
        }
        ("reasoning", _) => {
            check_seal(&item["summary"][0]["text"], &item["encrypted_content"])?;
            assistant(seen).has_reasoning = true;
        }
        ("function_call", _) => {
            // The provider takes back whatever arguments the model wrote.
            let [id, name, arguments] =
                ["call_id", "name", "arguments"].map(|field| text(&item[field]).to_owned());
            assistant(seen).calls.push(SeenCall { id, name, arguments });
        }
        ("function_call_output", _) => {
            seen.push_result(text(&item["call_id"]), text(&item["output"]))
        }
        (kind, role) => return Err(format!("`{kind}` with role `{role}` is not an item")),
    }
    Ok(())
}

/// One turn is spread over several items.
fn assistant(seen: &mut Seen) -> &mut SeenMessage {
    if seen.messages.last().is_none_or(|last| last.role != Role::Assistant) {
        seen.push(Role::Assistant, "");
    }
    seen.messages.last_mut().expect("there is a turn")
}

pub(crate) fn events(answer: &Answer) -> Events {
    let Answer { text, reasoning, .. } = answer;
    let mut content = vec![json!({"type": "response.created", "response": {"error": null}})];
    let mut add = |item: Value, delta: &str, streamed: &str| {
        content.push(json!({"type": "response.output_item.added", "item": {"type": item["type"]}}));
        let kind = format!("response.{delta}.delta");
        content.extend(fragments(streamed).iter().map(|part| json!({"type": kind, "delta": part})));
        content.push(json!({"type": "response.output_item.done", "item": item}));
    };
    if !reasoning.is_empty() {
        let summary = json!([{"type": "summary_text", "text": reasoning}]);
        let item =
            json!({"type": "reasoning", "summary": summary, "encrypted_content": seal(reasoning)});
        add(item, "reasoning_summary_text", reasoning);
    }
    if !text.is_empty() {
        let parts = json!([{"type": "output_text", "text": text}]);
        let item = json!({"type": "message", "id": "msg_1", "role": "assistant", "phase": "final_answer", "content": parts});
        add(item, "output_text", text);
    }
    for call in &answer.calls {
        let item = json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments});
        add(item, "function_call_arguments", &call.arguments);
    }
    let (input, output) = answer.tokens();
    let usage = json!({"input_tokens": input, "output_tokens": output, "input_tokens_details": {"cached_tokens": answer.cached}});
    let response = json!({
        "usage": (!answer.no_usage).then_some(usage),
        "incomplete_details": answer.cut_off.then(|| json!({"reason": "max_output_tokens"})),
    });
    let last = if answer.cut_off { "response.incomplete" } else { "response.completed" };
    let error = json!({"code": "server_error", "message": "The model failed."});
    Events {
        content,
        ending: vec![json!({"type": last, "response": response})],
        failure: json!({"type": "response.failed", "response": {"error": error}}),
    }
}
