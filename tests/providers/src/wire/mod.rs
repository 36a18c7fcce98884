//! The wire formats, from the provider's side.

pub(crate) mod anthropic;
pub(crate) mod chat;
pub(crate) mod refusals;
pub(crate) mod responses;

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use crate::{Checked, answer::Fault, require};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Anthropic,
    Responses,
    OpenRouter,
    Mistral,
    Zai,
    Vllm,
    /// Puts its reasoning in `<think>` tags.
    LlamaCpp,
    Ollama,
    ClaudeCode,
    Codex,
}

impl Wire {
    pub const HTTP: [Self; 8] = [
        Self::Anthropic,
        Self::Responses,
        Self::OpenRouter,
        Self::Mistral,
        Self::Zai,
        Self::Vllm,
        Self::LlamaCpp,
        Self::Ollama,
    ];
    pub const PROGRAMS: [Self; 2] = [Self::ClaudeCode, Self::Codex];

    pub fn is_program(self) -> bool {
        Self::PROGRAMS.contains(&self)
    }

    /// The value of `provider` in a model's table.
    pub fn provider(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::Responses => "openai",
            Self::OpenRouter => "openrouter",
            Self::Mistral => "mistral",
            Self::Zai => "zai",
            Self::Vllm | Self::LlamaCpp | Self::Ollama => "local",
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
        }
    }
}

/// A reply's events: the content, then either its proper ending or a failure.
pub(crate) struct Events {
    pub content: Vec<Value>,
    pub ending: Vec<Value>,
    pub failure: Value,
}

impl Events {
    pub fn suffering(mut self, fault: Option<Fault>) -> Vec<Value> {
        match fault {
            None => self.content.extend(self.ending),
            Some(Fault::Fail) => self.content.push(self.failure),
            Some(Fault::Truncate | Fault::Hang) => {}
        }
        self.content
    }
}

/// Cuts text as a model would stream it. Long text gets long fragments, to keep tests quick.
fn fragments(text: &str) -> Vec<String> {
    let chars: Vec<_> = text.chars().collect();
    chars.chunks(5.max(chars.len() / 16)).map(String::from_iter).collect()
}

/// Stands for a signature or encrypted reasoning: any change to `reasoning` breaks it.
fn seal(reasoning: &str) -> String {
    let mut hasher = DefaultHasher::new();
    reasoning.hash(&mut hasher);
    format!("sealed{:016x}", hasher.finish())
}

fn check_seal(reasoning: &Value, signature: &Value) -> Checked {
    require(*signature == seal(crate::text(reasoning)), "reasoning does not match its signature")
}

/// `known` holds lists of names with spaces between them.
fn check_fields(object: &Value, known: &[&str]) -> Checked {
    let mut names = object.as_object().ok_or("expected an object")?.keys();
    let is_known =
        |name: &str| known.iter().flat_map(|list| list.split(' ')).any(|known| known == name);
    names.try_for_each(|name| require(is_known(name), format!("`{name}` is not accepted")))
}

fn effort(value: &Value) -> Checked<Option<String>> {
    let known = matches!(value.as_str(), Some("low" | "medium" | "high" | "xhigh" | "max"));
    require(known || value.is_null(), format!("{value} is not an effort"))?;
    Ok(value.as_str().map(str::to_owned))
}
