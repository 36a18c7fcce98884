use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Spent;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Passed the gate.
    Proved,
    /// Passed, but uses declarations that are not proved.
    Conditional,
    /// A proof in prose, which no machine has checked.
    Informal,
    /// Lean checked a counterexample.
    Refuted,
    /// The search ended without a proof.
    Unproved,
    /// Not a proposition.
    Data,
    /// A workflow that improves proofs has left this one as it was.
    Unchanged,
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
    /// If models were used.
    pub run: Option<RunSummary>,
    /// It was not searched again, since nothing that it can see has changed.
    #[serde(default)]
    pub remembered: bool,
    /// The search was cut short, so this is no result.
    #[serde(skip)]
    pub was_stopped: bool,
    /// The proof before it was laid out, for judging it again.
    #[serde(skip)]
    pub script: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunSummary {
    pub folder: PathBuf,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// US dollars; none if that is not known.
    pub cost: Option<f64>,
}

impl RunSummary {
    pub fn new(folder: PathBuf, spent: Spent) -> RunSummary {
        let Spent { input_tokens, output_tokens, .. } = spent;
        RunSummary { folder, input_tokens, output_tokens, cost: spent.cost() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HoleListing {
    #[serde(flatten)]
    pub place: HolePlace,
    /// Whether a value is missing, not a proof.
    pub data: bool,
    /// An error in its declaration, which keeps it from being proved.
    pub error: Option<String>,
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

/// `File.lean:3:5 name`, which terminals and editors can jump to.
impl fmt::Display for HolePlace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file.display(), self.line, self.column)?;
        self.declaration.iter().try_for_each(|name| write!(formatter, " {name}"))
    }
}
