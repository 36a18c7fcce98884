//! Anthropic's Messages format.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::{Decoder, Format, append, or_placeholder};
use crate::{
    Error, Message, ModelInfo, Stop, ToolCall, ToolSpec, Usage,
    driver::Call,
    progress::{Ending, Progress, own_parts, text},
    provider::Provider,
};

pub(super) const VERSION: &str = "2026-10-21";

pub(super) const FORMAT: Format =
    Format { path: "/messages", body, tool, decoder: |_| Box::<Events>::default() };

fn body(call: Call, _: &Provider) -> Value {
    let request = call.request;
    let messages: Vec<_> = request.messages.iter().map(|m| message(m, call.info)).collect();
    let mut body = json!({"max_tokens": call.info.output_cap(request), "messages": messages});
    if !request.system.trim().is_empty() {
        // The top-level marker caches one conversation. This one lets fresh ones share a prefix.
        let marker = json!({"type": "ephemeral"});
        body["system"] = json!([{"type": "text", "text": request.system, "cache_control": marker}]);
    }
    body
}

fn tool(tool: &ToolSpec) -> Value {
    json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema})
}

fn message(message: &Message, info: &ModelInfo) -> Value {
    let (role, content): (_, Vec<_>) = match message {
        Message::User { text } => ("user", vec![text_block(text)]),
        Message::Assistant { text, tool_calls, opaque } => {
            let own = own_parts(opaque, info).map(<[_]>::to_vec);
            ("assistant", own.unwrap_or_else(|| rebuilt_turn(text, tool_calls)))
        }
        Message::ToolResults { results } => {
            let blocks = results.iter().map(|result| {
                json!({
                    "type": "tool_result",
                    "tool_use_id": result.call_id,
                    "content": or_placeholder(&result.content),
                    "is_error": result.is_error,
                })
            });
            ("user", blocks.collect())
        }
    };
    json!({"role": role, "content": content})
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": or_placeholder(text)})
}

fn rebuilt_turn(text: &str, calls: &[ToolCall]) -> Vec<Value> {
    let words = (calls.is_empty() || !text.trim().is_empty()).then(|| text_block(text));
    let calls = calls.iter().map(
        |call| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.object()}),
    );
    words.into_iter().chain(calls).collect()
}

/// Reads usage as Anthropic writes it, with the cache counted apart from the input.
pub(crate) fn usage(counts: &Value) -> Usage {
    let read = counts["cache_read_input_tokens"].as_u64();
    let written = counts["cache_creation_input_tokens"].as_u64();
    let total = |fresh| read.into_iter().chain(written).fold(fresh, u64::saturating_add);
    Usage {
        input_tokens: counts["input_tokens"].as_u64().map(total),
        output_tokens: counts["output_tokens"].as_u64(),
        cache_read_tokens: read,
        cache_write_tokens: written,
        reasoning_tokens: counts["output_tokens_details"]["thinking_tokens"].as_u64(),
    }
}

/// Puts one message together from its events. Claude Code relays the same events.
#[derive(Default)]
pub(crate) struct Events {
    blocks: BTreeMap<u64, Block>,
    counts: Map<String, Value>,
    stop_reason: Option<String>,
    ended: bool,
}

struct Block {
    content: Value,
    arguments: String,
}

impl Events {
    pub fn take(&mut self, event: &Value, progress: &mut Progress) {
        let index = event["index"].as_u64().unwrap_or(0);
        match text(&event["type"]) {
            "message_start" => self.count(&event["message"]["usage"]),
            "content_block_start" => self.start(index, &event["content_block"], progress),
            "content_block_delta" => {
                if let Some(block) = self.blocks.get_mut(&index) {
                    block.extend(&event["delta"], progress);
                }
            }
            "message_delta" => {
                self.count(&event["usage"]);
                if let Some(reason) = event["delta"]["stop_reason"].as_str() {
                    self.stop_reason = Some(reason.to_owned());
                }
            }
            "message_stop" => self.ended = true,
            _ => {}
        }
    }

    pub fn usage(&self) -> Usage {
        usage(&Value::Object(self.counts.clone()))
    }

    /// Counts are running totals, and a null leaves the earlier one standing.
    fn count(&mut self, counts: &Value) {
        let counts = counts.as_object().into_iter().flatten();
        for (name, count) in counts.filter(|(_, count)| !count.is_null()) {
            self.counts.insert(name.clone(), count.clone());
        }
    }

    fn start(&mut self, index: u64, content: &Value, progress: &mut Progress) {
        if !content.is_object() {
            return;
        }
        progress.add_text(text(&content["text"]));
        progress.add_reasoning(text(&content["thinking"]));
        if content["type"] == "server_tool_use" {
            progress.notice("Searching the web");
        }
        let (content, arguments) = (content.clone(), String::new());
        self.blocks.insert(index, Block { content, arguments });
    }
}

impl Block {
    fn extend(&mut self, delta: &Value, progress: &mut Progress) {
        match text(&delta["type"]) {
            "text_delta" => progress.add_text(self.copy(delta, "text")),
            "thinking_delta" => progress.add_reasoning(self.copy(delta, "thinking")),
            "signature_delta" => _ = self.copy(delta, "signature"),
            "input_json_delta" => {
                let fragment = text(&delta["partial_json"]);
                progress.output_bytes += fragment.len();
                self.arguments.push_str(fragment);
            }
            "citations_delta" => match &mut self.content["citations"] {
                Value::Array(citations) => citations.push(delta["citation"].clone()),
                other => *other = json!([delta["citation"]]),
            },
            _ => {}
        }
    }

    fn copy<'a>(&mut self, delta: &'a Value, field: &str) -> &'a str {
        let fragment = text(&delta[field]);
        append(&mut self.content, field, fragment);
        fragment
    }
}

impl Decoder for Events {
    fn event(&mut self, event: &Value, progress: &mut Progress) -> Result<bool, Error> {
        self.take(event, progress);
        if event["type"] == "message_start" {
            progress.usage = self.usage();
        } else if event["usage"].is_object() {
            progress.set_final_usage(self.usage());
        }
        Ok(self.ended)
    }

    fn finish(self: Box<Self>, _: bool, _: &mut Progress) -> Result<Ending, Error> {
        let reason = self.stop_reason.filter(|_| self.ended).ok_or_else(Error::unfinished)?;
        if reason == "schema_enforcement_failed" {
            return Err(Error::transient("the reply did not keep to its schema"));
        }
        let mut ending = Ending { stop: Stop::named(&reason), ..Ending::default() };
        for Block { mut content, arguments } in self.blocks.into_values() {
            if let Some(input) = content.get("input") {
                let call = ToolCall {
                    id: text(&content["id"]).to_owned(),
                    name: text(&content["name"]).to_owned(),
                    arguments: if arguments.is_empty() { input.to_string() } else { arguments },
                };
                content["input"] = call.object();
                if content["type"] == "tool_use" {
                    ending.tool_calls.push(call);
                }
            }
            // Anthropic writes empty text blocks but does not take them back.
            if content["text"] != "" {
                ending.parts.push(content);
            }
        }
        Ok(ending)
    }
}
