//! The interface that every back end has.

use std::time::Duration;

use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};

use crate::{Error, Prices, Reply, Request, Spend};

/// Receives a reply while it is being written.
pub type OnDelta<'a> = &'a mut (dyn FnMut(Delta) + Send);

/// A call in flight. Dropping it closes the connection or ends the child process.
pub type Completion<'a> = BoxFuture<'a, Result<Reply, Error>>;

pub trait Model: Send + Sync {
    fn info(&self) -> &ModelInfo;

    /// Answers `request`. An error means that any retries have already been made.
    fn complete<'a>(&'a self, request: &'a Request, on_delta: OnDelta<'a>) -> Completion<'a>;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    /// The name that the user gave.
    pub name: String,
    pub provider: String,
    /// The provider's name for the model.
    pub id: String,
    pub context_tokens: u64,
    pub max_output_tokens: u64,
    pub prices: Option<Prices>,
    pub tools: Tools,
    pub web_search: bool,
}

/// How a model uses tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tools {
    None,
    /// It returns calls to [`Request::tools`], which the caller runs.
    Calls,
    /// It runs its own loop against [`Request::mcp`] and returns only the last answer.
    Mcp,
}

/// Room for the text that providers wrap around a prompt, such as their tool instructions.
const HIDDEN_PROMPT_TOKENS: u64 = 1024;

impl ModelInfo {
    /// The output limit that is sent for `request`.
    pub fn output_cap(&self, request: &Request) -> u64 {
        let asked = request.max_output_tokens.unwrap_or(u64::MAX);
        asked.min(self.max_output_tokens).max(1)
    }

    /// The most that one attempt at `request` can cost in US dollars, if prices are known.
    ///
    /// This takes a token for each byte and no cache hit. It cannot foresee what a web search or
    /// an MCP tool adds to the input, nor retries, which [`Delta::Retry`] reports as they happen.
    pub fn worst_case_cost(&self, request: &Request) -> Option<f64> {
        let input = (request.input_bytes() as u64 + HIDDEN_PROMPT_TOKENS).min(self.context_tokens);
        Some(self.prices?.ceiling(input, self.output_cap(request)))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Delta {
    Text(String),
    Reasoning(String),
    /// Something that the provider did on its own, such as a web search.
    Notice(String),
    /// The attempt failed and another follows after `wait`: discard what was streamed.
    Retry {
        wait: Duration,
        reason: String,
        /// What the call has used so far. The final [`Reply`] or [`Error`] includes it.
        spent: Spend,
    },
}
