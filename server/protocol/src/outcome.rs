use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Passed the gate.
    Proved,
    /// Passed, but uses declarations that are not proved.
    Conditional,
    /// Lean checked a counterexample.
    Refuted,
    /// The search ended without a proof.
    Unproved,
    /// Not a proposition.
    Data,
    /// Could not be checked.
    Error,
}

/// A hole as users see it. Lines and columns count from 1, columns in characters.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HolePlace {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
    pub declaration: Option<String>,
    pub goal: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HoleReport {
    #[serde(flatten)]
    pub place: HolePlace,
    pub status: Status,
    /// As it stands in the file, or would.
    pub proof: Option<String>,
    /// Which level found it.
    pub by: Option<String>,
    pub seconds: f64,
    /// Whether the hole is filled; in a dry run, whether it would be.
    pub filled: bool,
    /// Lemmas that go above the declaration.
    pub helpers: Option<String>,
    /// What a conditional proof leans on.
    pub assumes: Vec<String>,
    /// The counterexample, how far the search got, or what went wrong.
    pub message: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Proved,
    Conditional,
    /// It ran and left goals.
    Progress,
    /// Lean reports an error.
    Failed,
    /// It breaks a rule of the gate.
    Rejected,
    Timeout,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TryReport {
    pub candidate: String,
    pub verdict: Verdict,
    pub goals: Vec<String>,
    pub messages: Vec<String>,
    pub seconds: f64,
    /// What would be written, which has no search tactics in it.
    pub proof: Option<String>,
    pub assumes: Vec<String>,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
