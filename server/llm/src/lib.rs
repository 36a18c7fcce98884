//! Language models behind one trait, and a client for arXiv.
//!
//! [`connect`] turns a name into a [`Model`]. Beneath it, `driver` retries and keeps the accounts,
//! while `http` and `cli` each make a single attempt. What sets one provider apart from another
//! with the same wire format is data, in `providers.toml`.

mod arxiv;
mod catalog;
mod classify;
mod cli;
mod connect;
mod driver;
mod error;
mod http;
mod keys;
mod model;
mod net;
mod options;
mod progress;
mod provider;
mod reply;
mod request;
mod usage;

pub use arxiv::{Arxiv, Paper};
pub use catalog::{Catalog, ModelEntry};
pub use connect::{connect, connect_with};
pub use error::{Error, ErrorKind};
pub use keys::{EnvKeys, Keys};
pub use model::{Completion, Delta, Model, ModelInfo, OnDelta, Tools};
pub use options::{OnRateLimited, Options};
pub use reply::{Reply, Stop, ToolCall};
pub use request::{Effort, McpServer, Message, Opaque, Request, ToolResult, ToolSpec};
pub use usage::{Prices, Spend, Usage, estimate_tokens};
