//! How a call fails.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Spend;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// What went wrong and what to do about it, on one line. Never holds a key.
    pub message: String,
    /// When the provider says that it is worth asking again.
    pub retry_after: Option<Duration>,
    /// What the failed attempts used.
    pub spent: Spend,
    /// The provider asked for no retry, whatever the kind.
    #[serde(skip)]
    pub(crate) is_final: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// Overload, a server error or a broken stream.
    Transient,
    RateLimited,
    /// Credit, a spending cap or a subscription's allowance is used up.
    Quota,
    /// The key or login is missing or refused.
    Authentication,
    UnknownModel,
    ContextOverflow,
    /// The request offered tools and the model has none. It may work without them.
    ToolsUnsupported,
    BadRequest,
    Unreachable,
    Timeout,
    /// The reply passed [`Options::max_reply_bytes`](crate::Options::max_reply_bytes).
    TooLarge,
    /// A setting is wrong, or a program is missing or unfit.
    Setup,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            retry_after: None,
            spent: Spend::default(),
            is_final: false,
        }
    }

    pub(crate) fn transient(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Transient, message)
    }

    pub(crate) fn setup(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Setup, message)
    }

    pub(crate) fn too_large(limit: usize) -> Self {
        let message = format!("the reply is larger than {limit} bytes");
        Self::new(ErrorKind::TooLarge, message)
    }

    pub(crate) fn unfinished() -> Self {
        Self::transient("the reply ended before it was complete")
    }
}

const MAX_QUOTED_CHARS: usize = 400;

/// Makes a provider's words fit for one line of a terminal.
pub(crate) fn one_line(text: &str) -> String {
    let words: Vec<_> = text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect();
    let line = words.join(" ");
    match line.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
