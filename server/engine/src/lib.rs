//! Finds proofs. Front ends send it commands and render its events; it never prints.

mod automation;
pub mod batch;
pub mod bench;
mod changes;
mod choices;
mod clash;
mod config;
pub mod draft;
mod error;
pub mod formalize;
mod lemmas;
mod library;
mod outcome;
mod planner;
mod prompts;
mod queue;
mod repair;
mod reply;
pub mod rework;
mod run;
mod schema;
mod screen;
mod sketch;
mod solve;
mod target;
mod task;
mod tools;
pub mod workflows;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use amends_lean::{Document, OpenOptions, Pool, PoolOptions, Project, Rules, Text, Tier};
use amends_llm::Arxiv;
pub use amends_llm::McpServer;
use amends_protocol::{CheckerKind, Settings};

pub use crate::changes::Change;
pub use crate::choices::{model_choices, model_program};
pub use crate::config::Config;
pub use crate::error::{Error, Result};
pub use crate::lemmas::lemmas_with;
pub use crate::library::{IndexState, Library, Question};
pub use crate::outcome::{Found, Outcome, listing_of, place_of};
pub use crate::prompts::{check_prompts, fenced};
pub use crate::queue::{FileLock, Queue, Work};
pub use crate::run::{Exhausted, SavedRun, Unfinished, premise_question};
pub use crate::screen::{CANDIDATE_TIME, screen};
pub use crate::solve::{
    Route, Solved, check_provers, prove_informally, read_prose, solve, solve_by,
};
pub use crate::target::{Selection, Target, select};
pub use crate::task::{Context, Job, Task};
pub use crate::tools::{ToolHost, Toolbox, WRITING_TOOLS};

/// Finding none says nothing of errors, or of a `sorry` that a macro writes.
pub const NO_HOLES: &str = "no holes are written here; `amends axioms` checks that all is proved";

/// What all tasks of one process share.
#[derive(Clone)]
pub struct Engine {
    pub config: Arc<Config>,
    pub pool: Pool,
    pub library: Option<Arc<dyn Library>>,
    pub tool_host: Option<Arc<dyn ToolHost>>,
    /// It examines what only the binary links.
    pub doctor: Option<workflows::Doctor>,
    /// One client, because its rate limit is for all of us together.
    arxiv: Arc<OnceLock<Result<Arxiv>>>,
    /// When the last call to a model began.
    last_call: Arc<tokio::sync::Mutex<Option<tokio::time::Instant>>>,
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
        Ok(Engine {
            config: Arc::new(config),
            pool,
            library: None,
            tool_host: None,
            doctor: None,
            arxiv: Arc::default(),
            last_call: Arc::default(),
        })
    }

    /// `text` as the content of the file at `path`, under its project's settings.
    pub async fn open(&self, path: &Path, text: &Text, settings: &Settings) -> Result<Document> {
        let rules = Rules::new(&settings.allowed_axioms, settings.allow_native);
        let options =
            OpenOptions { rules, build: settings.build, project: settings.lean_project.clone() };
        Ok(self.pool.open(path, text, &options).await?)
    }

    /// Returns when `requests_per_minute` lets another call to a model begin.
    async fn wait_for_turn(&self, settings: &Settings) {
        let Some(rate) = settings.requests_per_minute else { return };
        let mut last = self.last_call.lock().await;
        if let Some(last) = *last {
            tokio::time::sleep_until(last + std::time::Duration::from_secs_f64(60.0 / rate)).await;
        }
        *last = Some(tokio::time::Instant::now());
    }

    fn arxiv(&self, settings: &Settings) -> Result<&Arxiv> {
        let client = self.arxiv.get_or_init(|| Ok(Arxiv::new(settings.arxiv_url.as_deref())?));
        client.as_ref().map_err(Clone::clone)
    }

    /// What opening `path` will be busy with, for a progress line.
    pub fn opening_activity(&self, path: &Path) -> &'static str {
        match Project::find(path).is_ok_and(|project| self.pool.needs_build(&project)) {
            true => "compiling the checker, once for this Lean",
            false => "reading the file with Lean",
        }
    }
}
