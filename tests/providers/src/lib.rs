//! Scripted providers for tests: loopback servers, stand-ins for the command lines, and arXiv.
//!
//! Each refuses a request that breaks its provider's contract, and then fails the test when it is
//! dropped. They run on plain threads and share no code with the client that they check.
//!
//! ```
//! use amends_mock_providers::{Answer, Mock, Script, Wire};
//!
//! let listed = Mock::start(Wire::Anthropic, [Answer::throttled(), Answer::text("by omega")]);
//! let echo = Mock::start(Wire::Vllm, Script::from_fn(|seen| Answer::text(seen.last_text())));
//! assert!(listed.model_table("prover").starts_with("[models.prover]"));
//! assert!(echo.url().ends_with("/v1"));
//! ```

mod answer;
mod arxiv;
mod cli;
mod listener;
mod mock;
mod rules;
mod script;
mod seen;
mod server;
mod wire;

pub use answer::{Answer, Refusal};
pub use arxiv::MockArxiv;
pub use mock::Mock;
pub use script::Script;
pub use seen::{Role, Seen, SeenCall, SeenMessage};
pub use wire::Wire;

/// `Err` says how a request breaks the contract.
type Checked<T = ()> = Result<T, String>;

fn require(holds: bool, rule: impl ToString) -> Checked {
    if holds { Ok(()) } else { Err(rule.to_string()) }
}

fn text(value: &serde_json::Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &serde_json::Value) -> &[serde_json::Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
