use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What a front end can ask of a running task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Command {
    /// Lets the step that waits for approval go ahead.
    Approve,
    /// Sends the step that waits for approval back to the planner.
    Reject {
        feedback: String,
    },
    /// Whether steps go ahead without approval from now on.
    Autonomous {
        on: bool,
    },
    /// Advice for every prompt from now on.
    Hint {
        text: String,
    },
    /// Cuts short what one agent is doing: `planner`, or a worker such as `worker-1`.
    Interrupt {
        agent: String,
    },
    /// Lets the calls in flight finish and starts no more. The clock stops meanwhile.
    Pause,
    Resume,
    /// Keep what is proved, and end.
    Stop,
}
