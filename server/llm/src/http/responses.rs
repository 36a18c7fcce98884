//! OpenAI's Responses format, with nothing stored at the provider.

use serde_json::{Value, json};

use super::{Decoder, Format, or_placeholder};
use crate::{
    Error, Message, Stop, ToolCall, ToolSpec, Usage,
    classify::classify,
    driver::Call,
    progress::{Ending, Progress, items, own_parts, text},
    provider::Provider,
};

pub(super) const FORMAT: Format = Format {
    path: "/responses",
    body,
    tool,
    decoder: |provider| Box::new(Events { provider, output: Vec::new(), stop: None }),
};

/// OpenAI refuses a lower limit.
const MIN_OUTPUT_TOKENS: u64 = 16;

fn body(call: Call, _: &Provider) -> Value {
    let mut input = Vec::new();
    for message in &call.request.messages {
        match message {
            Message::User { text } => input.push(json!({"role": "user", "content": text})),
            Message::Assistant { text, tool_calls, opaque } => match own_parts(opaque, call.info) {
                Some(parts) => input.extend_from_slice(parts),
                None => {
                    input.push(json!({"role": "assistant", "content": or_placeholder(text)}));
                    input.extend(tool_calls.iter().map(function_call));
                }
            },
            Message::ToolResults { results } => input.extend(results.iter().map(|result| {
                json!({"type": "function_call_output", "call_id": result.call_id, "output": result.content})
            })),
        }
    }
    let cap = call.info.output_cap(call.request).max(MIN_OUTPUT_TOKENS);
    let mut body = json!({"input": input, "max_output_tokens": cap});
    if !call.request.system.is_empty() {
        body["instructions"] = json!(call.request.system);
    }
    body
}

fn function_call(call: &ToolCall) -> Value {
    let arguments = call.object().to_string();
    json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments})
}

fn tool(tool: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.schema,
        // Strict mode refuses schemas that have optional fields.
        "strict": false,
    })
}

struct Events {
    provider: &'static Provider,
    output: Vec<Value>,
    stop: Option<Stop>,
}

impl Events {
    fn end(&mut self, response: &Value, stop: Stop) {
        if self.output.is_empty() {
            self.output = items(&response["output"]).to_vec();
        }
        self.stop = Some(stop);
    }
}

impl Decoder for Events {
    fn event(&mut self, event: &Value, progress: &mut Progress) -> Result<bool, Error> {
        let (delta, response) = (text(&event["delta"]), &event["response"]);
        if response["usage"].is_object() {
            progress.set_final_usage(usage(&response["usage"]));
        }
        match text(&event["type"]).trim_start_matches("response.") {
            "output_text.delta" | "refusal.delta" => progress.add_text(delta),
            "reasoning_summary_text.delta" | "reasoning_text.delta" => {
                progress.add_reasoning(delta)
            }
            "reasoning_summary_part.added" if !progress.reasoning.is_empty() => {
                progress.add_reasoning("\n\n");
            }
            "output_item.added"
                if event["item"]["type"] == "message" && !progress.text.is_empty() =>
            {
                progress.add_text("\n\n");
            }
            "function_call_arguments.delta" => progress.output_bytes += delta.len(),
            "web_search_call.searching" => progress.notice("Searching the web"),
            // Only this copy of an item is sure to hold all of the encrypted reasoning.
            "output_item.done" => self.output.push(event["item"].clone()),
            "completed" => self.end(response, Stop::Done),
            "incomplete" => match Stop::named(text(&response["incomplete_details"]["reason"])) {
                stop @ (Stop::MaxTokens | Stop::Refusal) => self.end(response, stop),
                _ => return Err(Error::unfinished()),
            },
            "failed" => return Err(classify(self.provider, None, response)),
            _ => {}
        }
        Ok(self.stop.is_some())
    }

    fn finish(self: Box<Self>, _: bool, progress: &mut Progress) -> Result<Ending, Error> {
        let mut stop = self.stop.ok_or_else(Error::unfinished)?;
        let of_type =
            |kind: &'static str| self.output.iter().filter(move |item| item["type"] == kind);
        let was_streamed = !progress.text.is_empty();
        for part in of_type("message").flat_map(|message| items(&message["content"])) {
            if part["type"] == "refusal" {
                stop = Stop::Refusal;
            } else if !was_streamed {
                progress.add_text(text(&part["text"]));
            }
        }
        let calls = of_type("function_call").map(|item| ToolCall {
            id: text(&item["call_id"]).to_owned(),
            name: text(&item["name"]).to_owned(),
            arguments: text(&item["arguments"]).to_owned(),
        });
        Ok(Ending { stop, tool_calls: calls.collect(), parts: self.output })
    }
}

fn usage(counts: &Value) -> Usage {
    let input = &counts["input_tokens_details"];
    Usage {
        input_tokens: counts["input_tokens"].as_u64(),
        output_tokens: counts["output_tokens"].as_u64(),
        cache_read_tokens: input["cached_tokens"].as_u64(),
        cache_write_tokens: input["cache_write_tokens"].as_u64(),
        reasoning_tokens: counts["output_tokens_details"]["reasoning_tokens"].as_u64(),
    }
}
