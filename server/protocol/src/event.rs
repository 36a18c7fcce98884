use std::path::PathBuf;

use crate::{Entry, HolePlace, HoleReport};

/// What a running task tells its front end.
#[derive(Debug, Clone)]
pub enum Event {
    /// About this many holes will be looked at.
    Planned {
        holes: usize,
    },
    /// What is going on now, for a progress line.
    Activity {
        text: String,
    },
    HoleStarted {
        place: HolePlace,
    },
    HoleFinished {
        report: Box<HoleReport>,
    },
    /// In a dry run, a unified diff of what would have been written to one file.
    Previewed {
        diff: String,
    },
    /// The model run that has just begun may use this many US dollars and output tokens.
    Budgeted {
        cost: f64,
        tokens: u64,
    },
    /// A model run has logged this.
    Run {
        folder: PathBuf,
        entry: Box<Entry>,
    },
    /// A piece of a model's reply as it arrives. The log gets the whole reply later.
    Streamed {
        call: String,
        kind: StreamKind,
        text: String,
    },
    /// Part of the job could not be done. The message names the cause and the remedy.
    Failed {
        message: String,
        holes: Vec<HoleReport>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StreamKind {
    Text,
    Reasoning,
    /// Something that the provider did on its own, such as a web search.
    Notice,
    /// The attempt failed: discard what was streamed.
    Retry,
}
