//! What is sent to a model. Equal requests serialize to equal bytes.

use std::{collections::BTreeMap, fmt, path::PathBuf, str::FromStr};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{ToolCall, estimate_tokens, options::parse_choice};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub system: String,
    /// Only append to these: providers bind reasoning to the turns before it.
    pub messages: Vec<Message>,
    pub tools: Vec<ToolSpec>,
    /// Includes reasoning. The model's own cap applies if this is higher or absent.
    pub max_output_tokens: Option<u64>,
    pub effort: Option<Effort>,
    /// Offers the provider's web search, if it has one.
    pub web_search: bool,
    /// Requests with the same key are routed to the same prompt cache.
    pub cache_key: Option<String>,
    /// Serves the tools to a command-line back end. Not serialized: its paths and environment
    /// differ from one process to the next.
    #[serde(skip)]
    pub mcp: Option<McpServer>,
    /// US dollars at which Claude Code stops its own loop. Not serialized either.
    #[serde(skip)]
    pub max_cost: Option<f64>,
}

impl Request {
    /// A conversation of one user message.
    pub fn new(system: impl Into<String>, prompt: impl Into<String>) -> Self {
        Self { system: system.into(), messages: vec![Message::user(prompt)], ..Self::default() }
    }

    /// A cautious guess at the size of the prompt.
    pub fn estimated_input_tokens(&self) -> u64 {
        estimate_tokens(self.input_bytes())
    }

    pub(crate) fn input_bytes(&self) -> usize {
        let prompt = (&self.system, &self.messages, &self.tools);
        serde_json::to_vec(&prompt).map_or(0, |bytes| bytes.len())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    User {
        text: String,
    },
    /// Usually made by [`Reply::message`](crate::Reply::message).
    Assistant {
        text: String,
        tool_calls: Vec<ToolCall>,
        opaque: Option<Opaque>,
    },
    /// One result for each call of the turn before.
    ToolResults {
        results: Vec<ToolResult>,
    },
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User { text: text.into() }
    }

    /// An assistant turn written by the caller, such as a worked example.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self::Assistant { text: text.into(), tool_calls: Vec::new(), opaque: None }
    }

    pub fn tool_results(results: Vec<ToolResult>) -> Self {
        Self::ToolResults { results }
    }
}

/// A turn in its provider's own form, with signatures and encrypted reasoning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opaque {
    /// `provider/id` of the author. Any other model gets the turn's text and calls instead.
    pub(crate) author: String,
    pub(crate) parts: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON schema of type `object`.
    pub schema: Value,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolResult {
    pub call_id: String,
    pub content: String,
    pub is_error: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl fmt::Display for Effort {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl FromStr for Effort {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse_choice(text)
    }
}

/// An MCP server on stdio, which a command-line back end starts.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct McpServer {
    /// An absolute path, as the back end runs in an empty folder.
    pub command: PathBuf,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// The tools that the model may call, as the server names them.
    pub tools: Vec<String>,
}

/// Leaves out the environment's values, which may hold a token.
impl fmt::Debug for McpServer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("McpServer")
            .field("command", &self.command)
            .field("args", &self.args)
            .field("env", &self.env.keys())
            .field("tools", &self.tools)
            .finish()
    }
}
