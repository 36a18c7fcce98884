//! Flags that are settings. Each field has the name of the setting that it overrides.

use amends_engine::{Config, Engine};
use amends_protocol::Time;
use clap::Args;
use serde::Serialize;

#[derive(Args, Serialize, Default)]
#[command(next_help_heading = "Checking")]
pub struct CheckFlags {
    /// Let Lake rebuild imports that are out of date
    #[arg(long)]
    #[serde(skip_serializing_if = "is_unset")]
    build: bool,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Search")]
pub struct SearchFlags {
    /// How long automation may search for one hole [default: 20s]
    #[arg(long, value_name = "TIME")]
    time_per_sorry: Option<Time>,
    /// Also write proofs that use declarations which are still `sorry`
    #[arg(long)]
    #[serde(skip_serializing_if = "is_unset")]
    assume_sorries: bool,
    /// Go straight to the model
    #[arg(long = "no-automation", action = clap::ArgAction::SetFalse)]
    #[serde(skip_serializing_if = "Clone::clone")]
    automation: bool,
    #[command(flatten)]
    #[serde(flatten)]
    check: CheckFlags,
}

fn is_unset(flag: &bool) -> bool {
    !flag
}

pub fn engine(flags: impl Serialize) -> anyhow::Result<Engine> {
    Ok(Engine::new(Config::load(flags)?)?)
}
