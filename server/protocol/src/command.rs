use serde::{Deserialize, Serialize};

/// What a front end can ask of a running task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Command {
    /// Keep what is proved, and end.
    Stop,
}
