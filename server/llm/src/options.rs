//! Limits on waiting and retrying.

use std::{str::FromStr, time::Duration};

use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, value},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub on_rate_limited: OnRateLimited,
    /// Further attempts after the first.
    pub retries: usize,
    /// The wait before the first retry. It doubles each time, with jitter.
    pub first_wait: Duration,
    /// A provider that asks for a longer wait than this is not retried.
    pub longest_wait: Duration,
    /// How long a provider may stay silent.
    pub idle_timeout: Duration,
    /// How long one attempt may take, as keep-alives can go on for ever.
    pub attempt_timeout: Duration,
    /// Counts the stream as sent, which is some hundred bytes for each token.
    pub max_reply_bytes: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            on_rate_limited: OnRateLimited::default(),
            retries: 6,
            first_wait: Duration::from_secs(1),
            longest_wait: Duration::from_mins(10),
            idle_timeout: Duration::from_mins(10),
            attempt_timeout: Duration::from_hours(2),
            max_reply_bytes: 64 << 20,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnRateLimited {
    #[default]
    Backoff,
    Exit,
}

impl FromStr for OnRateLimited {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse_choice(text)
    }
}

/// Reads a variant by its serialized name. The error lists the choices.
pub(crate) fn parse_choice<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    T::deserialize(value::StrDeserializer::<value::Error>::new(text)).map_err(|e| e.to_string())
}
