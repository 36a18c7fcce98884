//! The state of one attempt. It outlives a failure, so that what was used can still be counted.

use serde_json::Value;

use crate::{
    Delta, ModelInfo, OnDelta, Opaque, Reply, Request, Spend, Stop, ToolCall, Usage,
    error::one_line, estimate_tokens,
};

pub(crate) struct Progress<'a> {
    on_delta: OnDelta<'a>,
    pub text: String,
    pub reasoning: String,
    pub usage: Usage,
    pub reported_cost: Option<f64>,
    /// The provider took the request on, so it may charge for it.
    pub accepted: bool,
    /// `usage` is the provider's last word rather than a running count.
    pub usage_is_final: bool,
    /// Text, reasoning and tool arguments so far.
    pub output_bytes: usize,
}

/// What is known only once a reply is whole.
#[derive(Default)]
pub(crate) struct Ending {
    pub stop: Stop,
    pub tool_calls: Vec<ToolCall>,
    /// The turn in the provider's own form.
    pub parts: Vec<Value>,
}

impl<'a> Progress<'a> {
    pub fn new(on_delta: OnDelta<'a>) -> Self {
        Self {
            on_delta,
            text: String::new(),
            reasoning: String::new(),
            usage: Usage::default(),
            reported_cost: None,
            accepted: false,
            usage_is_final: false,
            output_bytes: 0,
        }
    }

    pub fn add_text(&mut self, text: &str) {
        self.text.push_str(text);
        self.stream(text, Delta::Text);
    }

    pub fn add_reasoning(&mut self, text: &str) {
        self.reasoning.push_str(text);
        self.stream(text, Delta::Reasoning);
    }

    fn stream(&mut self, text: &str, delta: fn(String) -> Delta) {
        if !text.is_empty() {
            self.output_bytes += text.len();
            (self.on_delta)(delta(text.to_owned()));
        }
    }

    pub fn notice(&mut self, text: &str) {
        (self.on_delta)(Delta::Notice(one_line(text)));
    }

    pub fn set_final_usage(&mut self, usage: Usage) {
        self.usage = usage;
        self.usage_is_final = usage.output_tokens.is_some();
    }

    pub fn spend(&self, info: &ModelInfo, request: &Request) -> Spend {
        if !self.accepted {
            return Spend::default();
        }
        let reported = self.usage;
        let input_tokens =
            reported.input_tokens.unwrap_or_else(|| request.estimated_input_tokens());
        let mut output_tokens = reported.output_tokens.unwrap_or(0);
        if !self.usage_is_final {
            let guess = estimate_tokens(self.output_bytes).min(info.output_cap(request));
            output_tokens = output_tokens.max(guess);
        }
        let filled = Usage {
            input_tokens: Some(input_tokens),
            output_tokens: Some(output_tokens),
            ..reported
        };
        Spend {
            input_tokens,
            output_tokens,
            cost: self.cost(info, &filled),
            estimated: !self.usage_is_final || reported.input_tokens.is_none(),
        }
    }

    fn cost(&self, info: &ModelInfo, usage: &Usage) -> Option<f64> {
        let reported = self.reported_cost.filter(|cost| *cost >= 0.0);
        reported.or_else(|| info.prices?.cost(usage))
    }

    pub fn into_reply(mut self, mut ending: Ending, info: &ModelInfo) -> Reply {
        match ending.stop {
            // A turn that was cut short may hold half a call, or reasoning without its signature.
            Stop::MaxTokens | Stop::ContextFull | Stop::Refusal => {
                ending.tool_calls.clear();
                ending.parts.clear();
            }
            // Local servers often say `stop` after a call.
            _ if !ending.tool_calls.is_empty() => ending.stop = Stop::ToolCalls,
            Stop::ToolCalls => ending.stop = Stop::Done,
            _ => {}
        }
        if !self.usage_is_final {
            self.usage.output_tokens = None;
        }
        Reply {
            cost: self.cost(info, &self.usage),
            text: self.text,
            reasoning: self.reasoning,
            tool_calls: ending.tool_calls,
            stop: ending.stop,
            usage: self.usage,
            spent: Spend::default(),
            opaque: (!ending.parts.is_empty())
                .then(|| Opaque { author: author(info), parts: ending.parts }),
        }
    }
}

fn author(info: &ModelInfo) -> String {
    format!("{}/{}", info.provider, info.id)
}

/// The provider's own form of a turn, if this model wrote it.
pub(crate) fn own_parts<'a>(opaque: &'a Option<Opaque>, info: &ModelInfo) -> Option<&'a [Value]> {
    let opaque = opaque.as_ref()?;
    (opaque.author == author(info)).then_some(&opaque.parts)
}

/// The text of a JSON string; empty for anything else, since streams leave fields out freely.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a JSON array; none for anything else.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
