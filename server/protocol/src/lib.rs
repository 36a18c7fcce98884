//! What the engine and its front ends say to each other. No I/O happens here.

mod command;
mod event;
mod outcome;
mod settings;

pub use command::Command;
pub use event::Event;
pub use outcome::{HolePlace, HoleReport, Status, TryReport, Verdict};
pub use settings::{CheckerKind, Settings, Time};
