//! Tokens and money.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// Counts that a provider reported. `None` is unknown, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Includes tokens read from and written to the cache.
    pub input_tokens: Option<u64>,
    /// Includes reasoning.
    pub output_tokens: Option<u64>,
    pub cache_read_tokens: Option<u64>,
    pub cache_write_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
}

/// Adds up the parts that are known.
impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        for (total, part) in [
            (&mut self.input_tokens, other.input_tokens),
            (&mut self.output_tokens, other.output_tokens),
            (&mut self.cache_read_tokens, other.cache_read_tokens),
            (&mut self.cache_write_tokens, other.cache_write_tokens),
            (&mut self.reasoning_tokens, other.reasoning_tokens),
        ] {
            *total = total.iter().copied().chain(part).reduce(u64::saturating_add);
        }
    }
}

/// What to charge to a budget. Unlike [`Usage`] it has no gaps in its token counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// US dollars. `None` if no part had a known cost.
    pub cost: Option<f64>,
    /// Some part was not reported, and was worked out from the size of the text.
    pub estimated: bool,
}

impl AddAssign for Spend {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cost = add_costs(self.cost, other.cost);
        self.estimated = self.estimated || other.estimated;
    }
}

pub(crate) fn add_costs(left: Option<f64>, right: Option<f64>) -> Option<f64> {
    left.into_iter().chain(right).reduce(|sum, cost| sum + cost)
}

/// A guess at the tokens in `bytes` of text. It errs high for prose, as Lean is denser.
pub fn estimate_tokens(bytes: usize) -> u64 {
    bytes.div_ceil(3) as u64
}

/// US dollars for a million tokens. A cache price that is left out is the input price.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub input: f64,
    pub output: f64,
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
}

const MILLION: f64 = 1e6;

impl Prices {
    /// `None` unless both the input and the output were counted.
    pub fn cost(&self, usage: &Usage) -> Option<f64> {
        let read = usage.cache_read_tokens.unwrap_or(0);
        let written = usage.cache_write_tokens.unwrap_or(0);
        let fresh = usage.input_tokens?.saturating_sub(read.saturating_add(written));
        let total = fresh as f64 * self.input
            + read as f64 * self.cache_read.unwrap_or(self.input)
            + written as f64 * self.cache_write.unwrap_or(self.input)
            + usage.output_tokens? as f64 * self.output;
        Some(total / MILLION)
    }

    /// The cost if every input token is charged at the dearest rate.
    pub(crate) fn ceiling(&self, input: u64, output: u64) -> f64 {
        let dearest = self.cache_prices().fold(self.input, f64::max);
        (input as f64 * dearest + output as f64 * self.output) / MILLION
    }

    pub(crate) fn are_valid(&self) -> bool {
        let mut all = self.cache_prices().chain([self.input, self.output]);
        all.all(|price| price.is_finite() && price >= 0.0)
    }

    fn cache_prices(&self) -> impl Iterator<Item = f64> {
        self.cache_read.into_iter().chain(self.cache_write)
    }
}
