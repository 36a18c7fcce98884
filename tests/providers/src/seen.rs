//! A request in terms that are the same for every wire format.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{Checked, require};

#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub model: String,
    pub system: String,
    pub messages: Vec<SeenMessage>,
    /// The names of the tools on offer, without web search.
    pub tools: Vec<String>,
    pub max_tokens: Option<u64>,
    pub effort: Option<String>,
    pub web_search: bool,
    pub key: Option<String>,
    /// Names are in lower case. Empty for a stand-in.
    pub headers: BTreeMap<String, String>,
    /// As sent. For a stand-in: `args`, `folder` and the names of its `variables`.
    pub body: Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SeenMessage {
    pub role: Role,
    pub text: String,
    pub calls: Vec<SeenCall>,
    /// For a tool result, the call that it answers.
    pub call_id: String,
    /// An assistant turn came back with its reasoning intact.
    pub has_reasoning: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
    Tool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SeenCall {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

impl SeenCall {
    pub(crate) fn new(id: &Value, name: &Value, arguments: &str) -> Checked<Self> {
        let is_object = serde_json::from_str(arguments).is_ok_and(|value: Value| value.is_object());
        require(is_object, "a call's arguments must be a JSON object")?;
        let (id, name) = id.as_str().zip(name.as_str()).ok_or("a call needs an id and a name")?;
        Ok(Self { id: id.into(), name: name.into(), arguments: arguments.into() })
    }
}

impl Seen {
    /// The latest user message or tool result.
    pub fn last_text(&self) -> &str {
        self.messages.last().map_or("", |message| &message.text)
    }

    /// The system prompt and every message.
    pub fn all_text(&self) -> String {
        let texts = self.messages.iter().map(|message| message.text.as_str());
        Vec::from_iter([self.system.as_str()].into_iter().chain(texts)).join("\n")
    }

    /// Every tool result so far, oldest first.
    pub fn tool_results(&self) -> Vec<&str> {
        let results = self.messages.iter().filter(|message| message.role == Role::Tool);
        results.map(|message| message.text.as_str()).collect()
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|name| name == tool)
    }

    pub(crate) fn push(&mut self, role: Role, text: &str) -> &mut SeenMessage {
        self.messages.push_mut(SeenMessage {
            role,
            text: text.to_owned(),
            calls: Vec::new(),
            call_id: String::new(),
            has_reasoning: false,
        })
    }

    pub(crate) fn push_result(&mut self, call_id: &str, text: &str) {
        self.push(Role::Tool, text).call_id = call_id.to_owned();
    }

    pub(crate) fn offer(&mut self, name: &Value, schema: &Value) -> Checked {
        let name = crate::text(name);
        let plain = name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b));
        require(plain && (1..=64).contains(&name.len()), format!("bad tool name `{name}`"))?;
        require(!self.offers(name), format!("`{name}` is offered twice"))?;
        self.tools.push(name.to_owned());
        require(schema["type"] == "object", format!("the schema of `{name}` must be an object"))
    }

    /// The rules on the order of turns, which all formats share.
    pub(crate) fn check_turns(&self, needs_reasoning: bool) -> Checked {
        require(!self.messages.is_empty(), "there are no messages")?;
        let mut open: Vec<&str> = Vec::new();
        for message in &self.messages {
            if message.role == Role::Tool {
                let call = open.iter().position(|id| *id == message.call_id);
                open.remove(call.ok_or("a tool result answers no call")?);
                continue;
            }
            require(open.is_empty(), "tool results must follow their calls at once")?;
            open.extend(message.calls.iter().map(|call| call.id.as_str()));
            let reasoned = open.iter().any(|id| id.starts_with("r0"));
            let dropped = needs_reasoning && reasoned && !message.has_reasoning;
            require(!dropped, "a turn with calls came back without its reasoning")?;
        }
        require(open.is_empty(), "a call has no result")
    }
}
