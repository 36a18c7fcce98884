//! Finds proofs. Front ends send it commands and render its events; it never prints.

mod automation;
mod config;
mod error;
mod files;
mod screen;
mod solve;
mod target;
mod task;

use std::path::Path;
use std::sync::Arc;

use amends_lean::{Document, Pool, PoolOptions, Project, Rules, Text, Tier};
use amends_protocol::{CheckerKind, Settings};

pub use crate::config::Config;
pub use crate::error::{Error, Result};
pub use crate::files::prove_files;
pub use crate::screen::{CANDIDATE_TIME, screen};
pub use crate::solve::{Found, Outcome, place_of, solve};
pub use crate::target::{Selection, Target, select};
pub use crate::task::{Context, Task};

/// The settings and the checkers that all tasks of one process share.
#[derive(Clone)]
pub struct Engine {
    pub config: Arc<Config>,
    pub pool: Pool,
}

impl Engine {
    pub fn new(config: Config) -> Result<Engine> {
        let settings = config.user_settings()?;
        let pool = Pool::new(PoolOptions {
            memory: settings.memory_mb.map(|megabytes| megabytes.saturating_mul(1 << 20)),
            idle_time: settings.idle_time.0,
            tier: match settings.checker {
                CheckerKind::Native => Tier::Native,
                CheckerKind::Interpreted => Tier::Interpreted,
                CheckerKind::Plain => Tier::Plain,
            },
        });
        Ok(Engine { config: Arc::new(config), pool })
    }

    /// `text` as the content of the file at `path`, under its project's settings.
    pub async fn open(&self, path: &Path, text: &Text, settings: &Settings) -> Result<Document> {
        let rules = Rules::new(&settings.allowed_axioms, settings.allow_native);
        Ok(self.pool.open(path, text, &rules, settings.build).await?)
    }

    /// What opening `path` will be busy with, for a progress line.
    pub fn opening_activity(&self, path: &Path) -> &'static str {
        match Project::find(path).is_ok_and(|project| self.pool.needs_build(&project)) {
            true => "compiling the checker, once for this Lean",
            false => "reading the file with Lean",
        }
    }
}
