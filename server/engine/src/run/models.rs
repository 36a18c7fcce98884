//! The models that the settings name.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use amends_llm::{Effort, Model, OnRateLimited, Options, Tools, connect_with};
use amends_protocol::{Patience, Settings};

use crate::choices::{catalog, keys};
use crate::{Error, Result};

/// A model, with what its server has shown to be wrong in its description.
pub struct Connection {
    pub model: Arc<dyn Model>,
    context: AtomicU64,
    refuses_tools: AtomicBool,
}

impl Connection {
    pub fn tools(&self) -> Tools {
        if self.refuses_tools.load(Ordering::Relaxed) {
            Tools::None
        } else {
            self.model.info().tools
        }
    }

    pub fn stop_offering_tools(&self) {
        self.refuses_tools.store(true, Ordering::Relaxed);
    }

    pub fn context(&self) -> u64 {
        self.context.load(Ordering::Relaxed)
    }

    /// A prompt of `tokens` did not fit.
    pub fn shrink_context(&self, tokens: u64) {
        self.context.fetch_min(tokens.min(self.context() * 3 / 4), Ordering::Relaxed);
    }

    /// The tokens that a prompt may have, leaving room for the answer.
    pub fn room(&self) -> u64 {
        self.context() - self.model.info().max_output_tokens.min(self.context() / 4)
    }
}

pub struct Models {
    pub planner: Arc<Connection>,
    /// Also repairs and verifies.
    pub worker: Arc<Connection>,
    pub effort: Option<Effort>,
}

impl Models {
    /// Checks the names and finds the keys. Nothing is sent yet.
    pub fn connect(settings: &Settings) -> Result<Option<Models>> {
        let Settings { model, planner_model, worker_model, .. } = settings;
        let first = |names: [&Option<String>; 3]| names.into_iter().flatten().next().cloned();
        let (Some(planner), Some(worker)) = (
            first([planner_model, model, worker_model]),
            first([worker_model, model, planner_model]),
        ) else {
            return Ok(None);
        };
        let (catalog, keys) = (catalog(settings)?, keys(settings));
        let on_rate_limited = match settings.on_rate_limited {
            Patience::Backoff => OnRateLimited::Backoff,
            Patience::Exit => OnRateLimited::Exit,
        };
        let connect = |name: &str| -> Result<Arc<Connection>> {
            let options = Options { on_rate_limited, ..Options::default() };
            let model =
                connect_with(name, settings.provider_url.as_deref(), &catalog, &keys, options)?;
            let context = AtomicU64::new(model.info().context_tokens);
            Ok(Arc::new(Connection { model, context, refuses_tools: AtomicBool::new(false) }))
        };
        let effort = settings.effort.as_deref().map(str::parse).transpose();
        let effort = effort.map_err(|error| Error::Input(format!("effort: {error}")))?;
        let planner_connection = connect(&planner)?;
        let worker = if worker == planner { planner_connection.clone() } else { connect(&worker)? };
        Ok(Some(Models { planner: planner_connection, worker, effort }))
    }
}
