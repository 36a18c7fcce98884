//! What a mock answers, and what goes wrong on the way.

use std::{
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use serde_json::Value;

use crate::{Seen, SeenCall};

#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub(crate) text: String,
    pub(crate) reasoning: String,
    pub(crate) calls: Vec<SeenCall>,
    pub(crate) usage: Option<(u64, u64)>,
    pub(crate) cached: u64,
    pub(crate) no_usage: bool,
    pub(crate) cost: Option<f64>,
    pub(crate) cut_off: bool,
    pub(crate) refusal: Option<Refusal>,
    pub(crate) raw: Option<(u16, String)>,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) fault: Option<Fault>,
    pub(crate) delay: Duration,
    pub(crate) pieces: Vec<usize>,
}

/// Each is sent as its provider words it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Throttled,
    Overloaded,
    BadKey,
    NoCredit,
    UnknownModel,
    ContextOverflow,
    NoTools,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Truncate,
    Fail,
    Hang,
}

impl Answer {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A stand-in makes the call on its MCP server, then asks the script for its next answer.
    pub fn call(tool: &str, arguments: Value) -> Self {
        Self::default().and_call(tool, arguments)
    }

    /// `arguments` is a JSON value, or any text to play a model that writes bad JSON.
    pub fn and_call(mut self, tool: &str, arguments: impl ToString) -> Self {
        let (name, arguments) = (tool.to_owned(), arguments.to_string());
        self.calls.push(SeenCall { id: String::new(), name, arguments });
        self
    }

    pub fn refuse(refusal: Refusal) -> Self {
        Self { refusal: Some(refusal), ..Self::default() }.header("retry-after", "0")
    }

    /// A rate limit, with leave to retry at once.
    pub fn throttled() -> Self {
        Self::refuse(Refusal::Throttled)
    }

    /// Exactly this status and body. A stand-in prints `body`, and fails unless `status` is 200.
    pub fn raw(status: u16, body: impl ToString) -> Self {
        Self { raw: Some((status, body.to_string())), ..Self::default() }
    }

    /// Sets a response header, such as `retry-after`.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.retain(|(known, _)| known != name);
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn reasoning(self, reasoning: impl Into<String>) -> Self {
        Self { reasoning: reasoning.into(), ..self }
    }

    /// The default is a token for four bytes. Output beyond the request's limit is cut off.
    pub fn usage(self, input: u64, output: u64) -> Self {
        Self { usage: Some((input, output)), ..self }
    }

    /// How much of the input was read from the cache.
    pub fn cached(self, cached: u64) -> Self {
        Self { cached, ..self }
    }

    pub fn without_usage(self) -> Self {
        Self { no_usage: true, ..self }
    }

    /// Reported by OpenRouter and Claude Code only.
    pub fn cost(self, dollars: f64) -> Self {
        Self { cost: Some(dollars), ..self }
    }

    /// Stops at the output limit, halfway through the last call if there is one.
    pub fn cut_off(self) -> Self {
        Self { cut_off: true, ..self }
    }

    /// The stream closes after the content, with no ending.
    pub fn truncated(self) -> Self {
        Self { fault: Some(Fault::Truncate), ..self }
    }

    /// An error event follows the content.
    pub fn failing(self) -> Self {
        Self { fault: Some(Fault::Fail), ..self }
    }

    /// Silence follows the content, until the client leaves. A stand-in also starts a child.
    pub fn hanging(self) -> Self {
        Self { fault: Some(Fault::Hang), ..self }
    }

    /// Waits before the first byte, or until the client leaves.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Sends the bytes in pieces of these sizes, over and over.
    pub fn split(self, sizes: impl Into<Vec<usize>>) -> Self {
        Self { pieces: sizes.into(), ..self }
    }

    /// Gives the calls their ids and applies the request's output limit.
    pub(crate) fn fitted_to(mut self, seen: &Seen) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        // The first letter tells a later request's check whether reasoning must come back.
        let mark = if self.reasoning.is_empty() { 'p' } else { 'r' };
        for call in &mut self.calls {
            call.id = format!("{mark}{:08}", NEXT_ID.fetch_add(1, Ordering::Relaxed));
        }
        let arguments: usize = self.calls.iter().map(|call| call.arguments.len()).sum();
        let tokens = |bytes: usize| bytes.div_ceil(4) as u64;
        let written = tokens(self.text.len() + self.reasoning.len() + arguments);
        let (input, output) = self.usage.unwrap_or((tokens(seen.all_text().len()), written));
        let limit = seen.max_tokens.unwrap_or(u64::MAX);
        self.usage = Some((input, output.min(limit)));
        self.cut_off |= output > limit;
        let room = usize::try_from(limit.saturating_mul(4)).unwrap_or(usize::MAX);
        if output > limit {
            self.text.truncate(self.text.floor_char_boundary(room));
        }
        if let Some(call) = self.calls.last_mut().filter(|_| self.cut_off) {
            let half = call.arguments.floor_char_boundary(call.arguments.len() / 2);
            call.arguments.truncate(half);
        }
        self
    }

    pub(crate) fn tokens(&self) -> (u64, u64) {
        self.usage.unwrap_or_default()
    }

    /// Picks the stop reason out of a format's three.
    pub(crate) fn stop<'a>(&self, [done, calls, limit]: [&'a str; 3]) -> &'a str {
        match (self.cut_off, self.calls.is_empty()) {
            (true, _) => limit,
            (false, false) => calls,
            (false, true) => done,
        }
    }

    pub(crate) fn cut<'a>(&self, mut bytes: &'a [u8]) -> Vec<&'a [u8]> {
        let mut sizes = self.pieces.iter().cycle();
        let mut pieces = Vec::new();
        while !bytes.is_empty() {
            let size = sizes.next().map_or(bytes.len(), |size| (*size).clamp(1, bytes.len()));
            pieces.extend(bytes.split_off(..size));
        }
        pieces
    }
}
