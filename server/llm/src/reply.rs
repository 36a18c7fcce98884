//! What a model answers.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{Message, Opaque, Spend, ToolResult, Usage};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub text: String,
    pub reasoning: String,
    /// Empty if the reply was cut short, so that half a call is never run.
    pub tool_calls: Vec<ToolCall>,
    pub stop: Stop,
    /// As the provider reported it for this answer.
    pub usage: Usage,
    /// US dollars for this answer, from the provider or from `usage` and the model's prices.
    pub cost: Option<f64>,
    /// What to charge to a budget: this answer and every failed attempt before it.
    pub spent: Spend,
    pub opaque: Option<Opaque>,
}

impl Reply {
    /// This reply as a turn of the conversation.
    pub fn message(&self) -> Message {
        Message::Assistant {
            text: self.text.clone(),
            tool_calls: self.tool_calls.clone(),
            opaque: self.opaque.clone(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    #[default]
    Done,
    ToolCalls,
    /// The output limit was reached; for a command line, also its limit on turns or money.
    MaxTokens,
    /// The context window filled up during the answer.
    ContextFull,
    /// The model or a filter declined.
    Refusal,
    Other(String),
}

impl Stop {
    /// Reads a stop reason of any wire format. Their vocabularies do not clash.
    pub(crate) fn named(reason: &str) -> Self {
        match reason {
            "stop" | "end_turn" | "stop_sequence" | "completed" => Self::Done,
            "tool_use" | "tool_calls" => Self::ToolCalls,
            "length" | "max_tokens" | "max_output_tokens" => Self::MaxTokens,
            "model_length" | "model_context_window_exceeded" => Self::ContextFull,
            "refusal" | "content_filter" | "sensitive" => Self::Refusal,
            other => Self::Other(other.to_owned()),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, so not always JSON. See [`ToolCall::parse`].
    pub arguments: String,
}

impl ToolCall {
    /// Reads the arguments. The error is worded for the model.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, String> {
        let arguments = match self.arguments.trim() {
            "" => "{}",
            arguments => arguments,
        };
        serde_json::from_str(arguments)
            .map_err(|error| format!("The arguments of `{}` are not valid: {error}.", self.name))
    }

    /// The answer to this call.
    pub fn result(&self, outcome: Result<String, String>) -> ToolResult {
        ToolResult {
            call_id: self.id.clone(),
            is_error: outcome.is_err(),
            content: outcome.unwrap_or_else(|message| message),
        }
    }

    /// The arguments for replay. Servers refuse a history in which they are not an object.
    pub(crate) fn object(&self) -> Value {
        Value::Object(self.parse::<Map<_, _>>().unwrap_or_default())
    }
}
