//! Replies in the Chat Completions format. One reader takes every dialect's fields.

use serde_json::{Value, json};

use super::{Decoder, append, short_hash, think::ThinkTags};
use crate::{
    Error, ErrorKind, Stop, ToolCall, Usage,
    progress::{Ending, Progress, items, text},
    provider::Provider,
};

/// Each fragment is compared with the calls before it.
const MOST_CALLS: usize = 1000;

pub(super) struct Chunks {
    tags: ThinkTags,
    /// `reasoning` and `reasoning_content`, under the names that they arrived with.
    kept: Value,
    /// OpenRouter's `reasoning_details`.
    details: Vec<Value>,
    /// Mistral's thinking chunk, apart from its text.
    thinking: Option<Value>,
    /// Each with the index that the server gave it.
    calls: Vec<(Option<u64>, ToolCall)>,
    reason: Option<String>,
    has_choice: bool,
}

impl Chunks {
    pub fn new(provider: &Provider) -> Self {
        Self {
            tags: ThinkTags::new(provider.think_tags),
            kept: json!({}),
            details: Vec::new(),
            thinking: None,
            calls: Vec::new(),
            reason: None,
            has_choice: false,
        }
    }

    fn reasoning(&mut self, delta: &Value, progress: &mut Progress) {
        let mut shown = "";
        for field in ["reasoning", "reasoning_content"] {
            if let Some(fragment) = delta[field].as_str().filter(|text| !text.is_empty()) {
                append(&mut self.kept, field, fragment);
                // Some servers send the same words under both names.
                shown = fragment;
            }
        }
        progress.add_reasoning(shown);
        for detail in items(&delta["reasoning_details"]) {
            if shown.is_empty() {
                progress.add_reasoning(text(detail.get("summary").unwrap_or(&detail["text"])));
            }
            self.detail(detail);
        }
    }

    /// Joins the fragments of one detail, since its signature covers the whole text.
    fn detail(&mut self, detail: &Value) {
        let continued = self.details.last_mut().filter(|last| {
            matches!(text(&last["type"]), "reasoning.text" | "reasoning.summary")
                && last["type"] == detail["type"]
                && last["index"] == detail["index"]
                && text(&last["signature"]).is_empty()
        });
        let Some(last) = continued else {
            return self.details.push(detail.clone());
        };
        for (name, value) in detail.as_object().into_iter().flatten() {
            match name.as_str() {
                "text" | "summary" => append(last, name, text(value)),
                _ if !value.is_null() => last[name] = value.clone(),
                _ => {}
            }
        }
    }

    fn content(&mut self, content: &Value, progress: &mut Progress) {
        self.tags.push(text(content), progress);
        for chunk in items(content) {
            if chunk["type"] != "thinking" {
                self.tags.push(text(&chunk["text"]), progress);
                continue;
            }
            for part in items(&chunk["thinking"]) {
                progress.add_reasoning(text(&part["text"]));
            }
            let thinking = self.thinking.get_or_insert_with(|| json!({"type": "thinking"}));
            if chunk["signature"].is_string() {
                thinking["signature"] = chunk["signature"].clone();
            }
        }
    }

    fn call(&mut self, fragment: &Value, progress: &mut Progress) {
        let (index, function) = (fragment["index"].as_u64(), &fragment["function"]);
        let (id, name) = (text(&fragment["id"]), text(&function["name"]));
        // Some servers give every call the same index, or none, so a new id also starts a call.
        let known = self.calls.iter().rposition(|(known_index, call)| {
            let same_id = id.is_empty() || call.id.is_empty() || call.id == id;
            let is_anonymous_start = index.is_none() && id.is_empty() && !name.is_empty();
            *known_index == index && same_id && !is_anonymous_start
        });
        let position = known.unwrap_or_else(|| {
            self.calls.push((index, ToolCall::default()));
            self.calls.len() - 1
        });
        let call = &mut self.calls[position].1;
        for (field, value) in [(&mut call.id, id), (&mut call.name, name)] {
            if field.is_empty() {
                field.push_str(value);
            }
        }
        let arguments = match &function["arguments"] {
            whole @ Value::Object(_) => &whole.to_string(),
            part => text(part),
        };
        progress.output_bytes += arguments.len();
        call.arguments.push_str(arguments);
    }

    /// The fields to add to this turn when it is sent back.
    fn replay_fields(&mut self, progress: &Progress) -> Value {
        let mut fields = self.kept.take();
        if !self.details.is_empty() {
            fields["reasoning_details"] = json!(self.details);
        }
        if let Some(mut thinking) = self.thinking.take() {
            thinking["thinking"] = json!([{"type": "text", "text": progress.reasoning}]);
            let words =
                (!progress.text.is_empty()).then(|| json!({"type": "text", "text": progress.text}));
            fields["content"] = [thinking].into_iter().chain(words).collect();
        }
        fields
    }
}

impl Decoder for Chunks {
    fn event(&mut self, chunk: &Value, progress: &mut Progress) -> Result<bool, Error> {
        if let Some(counts) = chunk.get("usage").filter(|counts| counts.is_object()) {
            progress.set_final_usage(usage(counts));
            progress.reported_cost = counts["cost"].as_f64();
        }
        let choice = &chunk["choices"][0];
        self.has_choice |= choice.is_object();
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        self.reasoning(delta, progress);
        self.content(&delta["content"], progress);
        for fragment in items(&delta["tool_calls"]) {
            self.call(fragment, progress);
            if self.calls.len() > MOST_CALLS {
                let message = format!("the reply has more than {MOST_CALLS} tool calls");
                return Err(Error::new(ErrorKind::TooLarge, message));
            }
        }
        match text(&choice["finish_reason"]) {
            "" => {}
            "error" | "network_error" | "abort" => {
                return Err(Error::transient("the provider failed while it was answering"));
            }
            reason => self.reason = Some(reason.to_owned()),
        }
        // Usage may follow the finish reason.
        Ok(false)
    }

    fn finish(mut self: Box<Self>, marked: bool, progress: &mut Progress) -> Result<Ending, Error> {
        let calls_are_whole = self
            .calls
            .iter()
            .all(|(_, call)| serde_json::from_str::<Value>(&call.arguments).is_ok());
        let stop = match &self.reason {
            Some(reason) => Stop::named(reason),
            None if marked && self.has_choice && calls_are_whole => Stop::Done,
            None => return Err(Error::unfinished()),
        };
        self.tags.finish(progress);
        let fields = self.replay_fields(progress);
        let calls = self.calls.into_iter().enumerate().map(|(position, (_, mut call))| {
            if call.id.is_empty() {
                call.id = short_hash(&format!("{position} {} {}", call.name, call.arguments), 9);
            }
            call
        });
        Ok(Ending {
            stop,
            tool_calls: calls.collect(),
            parts: if fields == json!({}) { Vec::new() } else { vec![fields] },
        })
    }
}

fn usage(counts: &Value) -> Usage {
    let count = |path| counts.pointer(path).and_then(Value::as_u64);
    Usage {
        input_tokens: count("/prompt_tokens"),
        output_tokens: count("/completion_tokens"),
        cache_read_tokens: count("/prompt_tokens_details/cached_tokens"),
        cache_write_tokens: count("/prompt_tokens_details/cache_write_tokens"),
        reasoning_tokens: count("/completion_tokens_details/reasoning_tokens"),
    }
}
