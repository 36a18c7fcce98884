//! What the engine and its front ends say to each other. No I/O happens here.

mod command;
mod draft;
mod event;
mod outcome;
mod run;
mod search;
mod settings;
mod state;
mod tree;

pub use command::Command;
pub use draft::Drafted;
pub use event::{Event, StreamKind};
pub use outcome::{HoleListing, HolePlace, HoleReport, RunSummary, Status, TryReport, Verdict};
pub use run::{
    Entry, Item, LeanProof, Problem, ProblemHole, RUN_FORMAT, RunEvent, Skeleton, Spent,
};
pub use search::{SearchAnswer, SearchHit, SearchMode};
pub use settings::{CheckerKind, GivenKeys, ModelChoice, Patience, Settings, Time};
pub use state::{CallTime, RunState};
pub use tree::{Node, NodeKind, NodeState, RunTree, asking, counted, describe_value, one_line};
