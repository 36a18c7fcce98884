//! Flags that are settings. Each field has the name of the setting that it overrides.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use amends_engine::{Config, Engine};
use amends_protocol::Time;
use clap::Args;
use serde::Serialize;

use crate::indexes::Indexes;
use crate::mcp::WorkerHost;

#[derive(Args, Serialize, Default)]
#[command(next_help_heading = "Checking")]
pub struct CheckFlags {
    /// Let Lake fetch missing dependencies, and rebuild imports that are out of date
    #[arg(long)]
    #[serde(skip_serializing_if = "is_unset")]
    build: bool,
    /// The Lake project to check in, for a file that lies outside it
    #[arg(long, value_name = "DIR", value_parser = lake_project)]
    lean_project: Option<PathBuf>,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Automation")]
pub struct SearchFlags {
    /// How long automation may search for one hole [default: 20s]
    #[arg(long, value_name = "TIME")]
    time_per_sorry: Option<Time>,
    /// Also write proofs that use declarations which are still `sorry`
    #[arg(long)]
    #[serde(skip_serializing_if = "is_unset")]
    assume_sorries: bool,
    /// How many files to work on at once [default: 1]
    #[arg(long, value_name = "N")]
    agents: Option<NonZeroUsize>,
    /// Go straight to the model
    #[arg(long = "no-automation", action = clap::ArgAction::SetFalse)]
    #[serde(skip_serializing_if = "Clone::clone")]
    automation: bool,
    #[command(flatten)]
    #[serde(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    #[serde(flatten)]
    check: CheckFlags,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Models")]
pub struct ModelFlags {
    /// A short name such as `sonnet`, or PROVIDER/ID. Without one, nothing leaves this machine
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The planner's model, if it differs
    #[arg(long, value_name = "NAME")]
    planner_model: Option<String>,
    /// The model for the repair loop, workers and verifiers, if it differs
    #[arg(long, value_name = "NAME")]
    worker_model: Option<String>,
    /// The base address of a compatible server, ending in /v1. It gets no key
    #[arg(long, value_name = "URL")]
    provider_url: Option<String>,
    /// How hard a model reasons
    #[arg(long, value_parser = ["low", "medium", "high", "xhigh", "max"])]
    effort: Option<String>,
    /// Advice to put in every prompt
    #[arg(long, value_name = "TEXT")]
    hint: Option<String>,
    /// A file with your own instructions for the models; may be repeated
    #[arg(long, value_name = "FILE", value_parser = |text: &str| PathBuf::from(text).canonicalize())]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    additional_skill: Vec<PathBuf>,
    /// Let the model reorder a project's files, within the rules
    #[arg(long)]
    #[serde(skip_serializing_if = "is_unset")]
    reorder: bool,
    /// The time budget for all holes together [default: 1h]
    #[arg(long, value_name = "TIME")]
    max_time: Option<Time>,
    /// The budget in output tokens [default: 500000]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u32>,
    /// The budget in US dollars, where prices are known [default: 5]
    #[arg(long, value_name = "DOLLARS")]
    max_cost: Option<f64>,
    /// The part of the budget after which a run only concludes [default: 0.95]
    #[arg(long, value_name = "RATIO")]
    conclude_after: Option<f64>,
    /// Rounds of the repair loop before the planner takes over [default: 4]
    #[arg(long, value_name = "N")]
    repair_rounds: Option<usize>,
    /// End after the repair loop
    #[arg(long = "no-planner", action = clap::ArgAction::SetFalse)]
    #[serde(skip_serializing_if = "Clone::clone")]
    planner: bool,
    /// How many workers run at once [default: 3]
    #[arg(short = 'P', long, visible_alias = "max-workers", value_name = "N")]
    parallelism: Option<NonZeroUsize>,
    /// Have each worker's result reviewed [default]
    #[arg(long, num_args = 0, default_missing_value = "true", overrides_with = "no_verifier")]
    verifier: Option<bool>,
    /// Review nothing
    #[arg(long, num_args = 0, default_missing_value = "false")]
    #[serde(rename = "verifier")]
    no_verifier: Option<bool>,
    /// Keep the planner from searching the literature [default]
    #[arg(long, num_args = 0, default_missing_value = "true", overrides_with = "no_isolation")]
    isolation: Option<bool>,
    /// Let it search arXiv, and the web if the provider can
    #[arg(long, num_args = 0, default_missing_value = "false")]
    #[serde(rename = "isolation")]
    no_isolation: Option<bool>,
    /// Characters of earlier results that the planner sees [default: by the model's context]
    #[arg(long, value_name = "CHARS")]
    history_budget: Option<usize>,
    /// How many calls to models may begin in a minute [default: no limit]
    #[arg(long, value_name = "N")]
    requests_per_minute: Option<f64>,
    /// What to do when the provider throttles [default: backoff]
    #[arg(long, value_parser = ["backoff", "exit"])]
    on_rate_limited: Option<String>,
    /// What to do when the provider's credit or allowance is used up [default: exit]
    #[arg(long, value_parser = ["backoff", "exit"])]
    on_budget_out: Option<String>,
}

pub fn is_unset(flag: &bool) -> bool {
    !flag
}

fn lake_project(text: &str) -> Result<PathBuf, String> {
    let root = PathBuf::from(text).canonicalize().map_err(|error| error.to_string())?;
    if amends_lean::has_lakefile(&root) { Ok(root) } else { Err("it has no lakefile".to_owned()) }
}

pub fn engine(flags: impl Serialize) -> anyhow::Result<Engine> {
    engine_with(Config::load(flags)?, Indexes::for_one_command())
}

/// The engine, with what only this crate links plugged in.
pub fn engine_with(config: Config, indexes: Indexes) -> anyhow::Result<Engine> {
    let mut engine = Engine::new(config)?;
    engine.library = Some(Arc::new(indexes));
    engine.tool_host = Some(Arc::new(WorkerHost));
    engine.doctor =
        Some(Arc::new(|near, config| Box::pin(crate::commands::doctor::report(near, config))));
    Ok(engine)
}
