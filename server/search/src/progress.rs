//! Reporting on long work, stopping it, and keeping it out of the user's way.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Another process is doing the same work.
    Waiting,
    ReadingSources,
    ReadingCompiled,
    Indexing,
    Embedding,
    Linking,
    Downloading,
    Installing,
}

/// `done` and `total` count modules, declarations or bytes. `total` is 0 when it is unknown.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub stage: Stage,
    /// The library or file being worked on.
    pub subject: String,
    pub done: u64,
    pub total: u64,
}

impl fmt::Display for Progress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let action = match self.stage {
            Stage::Waiting => "Waiting for another process to index",
            Stage::ReadingSources => "Reading the source of",
            Stage::ReadingCompiled => "Reading the compiled modules of",
            Stage::Indexing => "Indexing",
            Stage::Embedding => "Embedding",
            Stage::Linking => "Building the vector graph of",
            Stage::Downloading => "Downloading",
            Stage::Installing => "Installing",
        };
        write!(formatter, "{action} {}", self.subject)
    }
}

/// Called often, and from another thread.
pub type OnProgress<'a> = &'a (dyn Fn(&Progress) + Sync);

#[derive(Clone, Copy)]
pub struct Reporter<'a> {
    pub on_progress: OnProgress<'a>,
    pub is_stopped: &'a AtomicBool,
    pub subject: &'a str,
}

impl Reporter<'_> {
    /// Fails if the work should stop.
    pub fn report(&self, stage: Stage, done: usize, total: usize) -> Result<()> {
        if self.is_stopped.load(Ordering::Relaxed) {
            return Err(Error::Cancelled);
        }
        (self.on_progress)(&Progress {
            stage,
            subject: self.subject.to_owned(),
            done: done as u64,
            total: total as u64,
        });
        Ok(())
    }
}
