//! What one strategy made of one hole.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;

use amends_lean::scan::code_tokens;
use amends_protocol::RunSummary;
use serde::{Deserialize, Serialize};

use super::StepSource;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    /// The proof that was hidden, for its length and its compile time.
    Human,
    Stock,
    Automation,
    /// One model and Lean's errors, round after round, with no automation.
    Repair,
    /// The planner and its workers, with no automation.
    Planner,
}

impl Strategy {
    pub fn uses_models(self) -> bool {
        matches!(self, Strategy::Repair | Strategy::Planner)
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Closed,
    /// Its budget ran out.
    Open,
    Refuted,
    /// The strategy gave a proof, and plain Lean did not take it.
    Rejected,
    /// The hole does not compile, so it counts for nobody.
    Unusable,
    /// Lean, Lake or the provider failed.
    Error,
    /// Lean or the provider did not answer in time.
    Timeout,
}

impl Verdict {
    /// It says nothing about the strategy, and is tried again on resuming.
    pub fn is_mishap(self) -> bool {
        matches!(self, Verdict::Error | Verdict::Timeout)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
    pub declaration: String,
    /// Stands for the text that the strategy saw.
    pub text: String,
    pub strategy: Strategy,
    /// Its budget, and its models or the steps that it did without.
    pub terms: String,
    pub verdict: Verdict,
    pub seconds: f64,
    /// What stands in the hole's place.
    pub proof: Option<String>,
    pub helpers: Option<String>,
    /// The tactic, the sources of steps, or the agent behind the proof.
    pub by: Vec<String>,
    pub compile_seconds: Option<f64>,
    pub message: Option<String>,
    pub run: Option<RunSummary>,
}

pub(super) fn terms_without(steps: &[StepSource]) -> String {
    steps.iter().map(|source| format!(", without {source:?}").to_lowercase()).collect()
}

impl Row {
    pub fn hole(&self) -> (&str, usize, usize) {
        (&self.text, self.line, self.column)
    }

    pub(super) fn is_about(&self, other: &Row) -> bool {
        self.hole() == other.hole()
    }

    pub(super) fn is_same_trial(&self, other: &Row) -> bool {
        self.is_about(other) && self.strategy == other.strategy && self.terms == other.terms
    }

    pub(super) fn after(self, error: &amends_lean::Error) -> Row {
        let is_timeout = matches!(error, amends_lean::Error::Timeout(_));
        let verdict = if is_timeout { Verdict::Timeout } else { Verdict::Error };
        Row { verdict, message: Some(error.to_string()), ..self }
    }

    pub fn is_closed(&self) -> bool {
        self.verdict == Verdict::Closed
    }

    /// In characters, without blanks and comments.
    pub(super) fn length(&self) -> Option<usize> {
        let tokens = code_tokens(self.proof.as_ref()?);
        let tokens = tokens.skip_while(|token| matches!(token.text, ":=" | "by"));
        let helpers = self.helpers.iter().flat_map(|it| code_tokens(it));
        Some(tokens.chain(helpers).map(|token| token.text.chars().count()).sum())
    }
}

/// The last row for each hole and strategy.
pub fn latest(mut rows: Vec<Row>) -> Vec<Row> {
    let mut seen = HashSet::new();
    rows.reverse();
    rows.retain(|row| seen.insert((row.text.clone(), row.line, row.column, row.strategy)));
    rows.reverse();
    rows
}
