use std::path::PathBuf;

use crate::{HolePlace, HoleReport};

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
    /// A unified diff of all that was written to a file, or would have been.
    FileFinished {
        file: PathBuf,
        diff: String,
    },
    /// Part of the job could not be done. The message names the cause and the remedy.
    Failed {
        message: String,
        holes: Vec<HoleReport>,
    },
}
