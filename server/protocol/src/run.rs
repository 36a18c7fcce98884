//! The events of a model run. The log of these is the run; all else is derived from it.

use std::fmt;
use std::ops::AddAssign;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Status;

/// The version of the log's format. A later Amends opens every earlier one.
pub const RUN_FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Counts from 1, with no gaps.
    pub number: u64,
    /// How much of its time budget the run had used.
    pub seconds: f64,
    #[serde(flatten)]
    pub event: RunEvent,
}

/// Agents are named `repair-2`, `step-3/planner`, `step-3/worker-1` and so on. The calls and tool
/// uses of an agent add a number to that. A resumed run finds its finished work by these names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum RunEvent {
    Started {
        format: u32,
        problem: Problem,
    },
    Resumed,
    CallStarted {
        call: String,
        model: String,
    },
    /// `reply` is null if the call failed or was cut short.
    CallFinished {
        call: String,
        spent: Spent,
        duration: f64,
        reply: Value,
    },
    ToolFinished {
        call: String,
        tool: String,
        arguments: Value,
        result: String,
        is_error: bool,
    },
    /// A round of the repair loop did not give a proof.
    AttemptFailed {
        proof: String,
        feedback: String,
    },
    StepPlanned {
        step: usize,
        summary: String,
        actions: Vec<Value>,
    },
    ApprovalRequested {
        step: usize,
    },
    /// With feedback, the step was rejected.
    StepDecided {
        step: usize,
        feedback: Option<String>,
    },
    /// `output` is what the planner reads of it later.
    StepFinished {
        step: usize,
        output: String,
    },
    WorkerStarted {
        agent: String,
        task: String,
    },
    /// The request that opens a conversation, which a resumed worker must repeat exactly.
    Prompted {
        conversation: String,
        request: Value,
    },
    WorkerFinished {
        agent: String,
        result: String,
    },
    VerifierFinished {
        agent: String,
        is_correct: bool,
        review: String,
    },
    WhiteboardWritten {
        text: String,
    },
    ItemWritten {
        item: Item,
    },
    ItemDeleted {
        name: String,
    },
    HintGiven {
        text: String,
    },
    Paused {
        on: bool,
    },
    Autonomous {
        on: bool,
    },
    /// A proof that compiles with fewer or smaller holes; `file` is the whole text with it.
    SkeletonFound {
        skeleton: Skeleton,
        file: String,
    },
    /// It passed the gate; `file` is the whole text with it.
    LeanProofFound {
        proof: LeanProof,
        file: String,
    },
    InformalProofAccepted {
        text: String,
    },
    /// The budget is nearly used: the planner has one last step.
    Concluding,
    Discussed {
        text: String,
    },
    Finished {
        status: Status,
        message: Option<String>,
    },
}

/// What a run is asked to prove. It has a hole, an informal theorem, or both.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub hole: Option<ProblemHole>,
    pub theorem: Option<String>,
    /// An informal proof to formalize.
    pub proof: Option<String>,
    /// The workflow that asked, if the run is not a search for a proof. `theorem` is its subject.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workflow: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProblemHole {
    /// Relative to the project, if it is inside.
    pub file: PathBuf,
    /// The whole text when the run began, and the hole's byte offset in it.
    pub text: String,
    pub offset: usize,
    pub declaration: Option<String>,
    pub goal: String,
}

/// A note or a lemma in a run's repository.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub summary: String,
    pub text: String,
    /// A Lean theorem that passed the gate, as against prose that nothing has checked.
    pub is_lean: bool,
    /// The agent that wrote it.
    pub author: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Skeleton {
    pub helpers: String,
    pub proof: String,
    /// The goals of its holes.
    pub goals: Vec<String>,
    /// How many tokens of it Lean accepts.
    pub checked: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LeanProof {
    pub helpers: String,
    pub proof: String,
    pub assumes: Vec<String>,
    pub by: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// US dollars, for the calls whose cost is known.
    pub known_cost: f64,
    pub has_unknown_cost: bool,
    /// Some tokens were not reported, and were worked out from the size of the text.
    pub is_estimate: bool,
}

impl Spent {
    /// None unless every call's cost is known.
    pub fn cost(&self) -> Option<f64> {
        (!self.has_unknown_cost).then_some(self.known_cost)
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, other: Spent) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.known_cost += other.known_cost;
        self.has_unknown_cost |= other.has_unknown_cost;
        self.is_estimate |= other.is_estimate;
    }
}

impl fmt::Display for Spent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let about = if self.is_estimate { "about " } else { "" };
        write!(formatter, "{about}{} tokens in, {} out, ", self.input_tokens, self.output_tokens)?;
        match self.cost() {
            Some(cost) => write!(formatter, "${cost:.2}"),
            None if self.known_cost > 0.0 => write!(formatter, "at least ${:.2}", self.known_cost),
            None => write!(formatter, "cost unknown"),
        }
    }
}
