use std::num::NonZeroUsize;
use std::path::PathBuf;

use amends_engine::batch::{Batch, MOST_SHARDS, Merge, Progress, Shard, Spread};
use amends_engine::{Config, Job, Queue, Task};
use amends_protocol::{Command, Event};
use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use indicatif::ProgressBar;
use serde::Serialize;
use toml::Table;

use super::bench::{Experiment, Output, exit_after};
use super::{Exit, follow, selection, stop_on_signal};
use crate::flags::{self, CheckFlags, SearchFlags};
use crate::indexes::Indexes;
use crate::report::View;
use crate::slurm;
use crate::terminal::{self, counted, inert};

#[derive(Args)]
pub struct Arguments {
    /// Where the batch and its results are
    #[arg(long, global = true, value_name = "DIR", default_value = ".amends/batch")]
    folder: PathBuf,
    #[command(subcommand)]
    step: Step,
}

#[derive(Subcommand)]
enum Step {
    /// Freeze the work into shards, and divide the budget and the rate limit among them
    Plan {
        /// How many, at most. A file's holes stay together
        #[arg(long, value_name = "N")]
        shards: NonZeroUsize,
        /// How many may run at the same time [default: all]
        #[arg(long, value_name = "N")]
        at_once: Option<NonZeroUsize>,
        #[command(subcommand)]
        work: Box<Work>,
    },
    /// Hand the unfinished shards to Slurm
    Submit {
        #[command(flatten)]
        trust: Trust,
        /// More options for sbatch, such as --cpus-per-task=4
        #[arg(last = true)]
        sbatch: Vec<String>,
    },
    /// Run one shard here. It skips finished holes, and changes no source
    Run {
        /// From 0
        #[arg(long, value_name = "I")]
        shard: usize,
        #[command(flatten)]
        trust: Trust,
    },
    /// Show how far each shard is
    Status {
        /// Print one JSON object a shard
        #[arg(long)]
        json: bool,
    },
    /// Write the proofs that pass the gate today, or print the benchmark; list what is missing
    Merge {
        /// Print a diff instead of changing files
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        output: Output,
        #[command(flatten)]
        flags: MergeFlags,
    },
}

#[derive(Subcommand)]
enum Work {
    /// Fill holes
    Prove {
        /// FILE.lean[:LINE[:COL]] or a folder; the project if there is none
        #[arg(value_name = "TARGET")]
        targets: Vec<String>,
        #[command(flatten)]
        flags: Box<SearchFlags>,
    },
    /// Measure strategies
    Bench(Box<Experiment>),
}

#[derive(Args)]
struct Trust {
    /// Obey a manifest that was planned on another account or machine
    #[arg(long)]
    trust: bool,
}

#[derive(Args, Serialize)]
struct MergeFlags {
    /// Also write proofs that use declarations which are still `sorry`
    #[arg(long)]
    #[serde(skip_serializing_if = "flags::is_unset")]
    assume_sorries: bool,
    #[command(flatten)]
    #[serde(flatten)]
    check: CheckFlags,
}

fn progress_of(batch: &Batch) -> Result<Vec<Progress>> {
    Ok((0..batch.manifest.shards.len()).map(|it| batch.progress(it)).collect::<Result<_, _>>()?)
}

fn status(batch: &Batch, json: bool) -> Result<Exit> {
    let shards = progress_of(batch)?;
    let cells = |it: &Progress| {
        let counts = [it.holes, it.tried, it.solved].map(|count| count.to_string());
        let cost = it.spent.cost().map_or("unknown".to_owned(), |cost| format!("${cost:.2}"));
        let rest =
            [it.spent.output_tokens.to_string(), cost, it.failure.clone().unwrap_or_default()];
        [&[it.shard.to_string(), it.state.to_owned()][..], &counts, &rest].concat()
    };
    let headings = ["SHARD", "STATE", "HOLES", "TRIED", "SOLVED", "TOKENS OUT", "COST", ""];
    match json {
        true => shards.iter().for_each(terminal::print_json),
        false => terminal::print_table(&headings, shards.iter().map(cells).collect()),
    }
    Ok(if shards.iter().all(|it| it.state == "finished") {
        Exit::Done
    } else {
        Exit::SomethingLeft
    })
}

fn submit(batch: &Batch, options: &[String]) -> Result<Exit> {
    let mut shards = progress_of(batch)?;
    shards.retain(|it| !matches!(it.state, "finished" | "running"));
    if shards.is_empty() {
        terminal::print("every shard is finished or running");
    } else {
        let job =
            slurm::submit(batch, &shards.iter().map(|it| it.shard).collect::<Vec<_>>(), options)?;
        terminal::print(&inert(&format!(
            "submitted {} as job {job}",
            counted(shards.len(), "shard")
        )));
    }
    Ok(Exit::Done)
}

async fn run_shard(batch: &Batch, index: usize) -> Result<Exit> {
    let shard = Shard::open(batch, index)?;
    let engine = flags::engine(&shard.settings)?;
    let mut task = Task::start(&engine, Job::default(), |context| shard.clone().run(context));
    stop_on_signal(task.context());
    let (mut view, mut saved) = (View::new(false, false, terminal::spinner()), Ok(()));
    while let Some(event) = task.next_event().await {
        // Work that cannot be saved is not worth paying for.
        saved = saved.and_then(|()| shard.hear(&event));
        if saved.is_err() {
            task.context().command(Command::Stop);
        }
        if !matches!(event, Event::Previewed { .. }) {
            view.show(event);
        }
    }
    view.hide_progress();
    let result = saved.and(task.finish().await);
    let is_finished = shard.end(&result)?;
    Ok(match exit_after(result)? {
        Exit::Done if !is_finished => Exit::Failed,
        exit => exit,
    })
}

async fn merge(batch: &Batch, dry_run: bool, output: Output, flags: MergeFlags) -> Result<Exit> {
    if batch.manifest.contest.is_some() {
        let (rows, missing) = batch.rows()?;
        let shown = output.show(&rows)?;
        missing.iter().for_each(|hole| terminal::note(&format!("missing: {hole}")));
        return Ok(if missing.is_empty() { shown } else { Exit::SomethingLeft });
    }
    let config = Config::load(flags)?.resuming(batch.harmless_settings());
    let engine = flags::engine_with(config, Indexes::for_one_command())?;
    let Merge { queue, rest, gone } = batch.merge()?;
    gone.iter().for_each(|place| terminal::note(&format!("no longer a hole: {place}")));
    let task = Task::start(&engine, Job::default(), |it| Queue { dry_run, ..queue }.run(it));
    let progress = if output.json { ProgressBar::hidden() } else { terminal::spinner() };
    let mut view = View::new(output.json, dry_run, progress);
    follow(task, &mut view).await?;
    rest.into_iter().for_each(|report| view.show(Event::HoleFinished { report: report.into() }));
    Ok(view.finish())
}

pub async fn run(Arguments { folder, step }: Arguments) -> Result<Exit> {
    let trusted = |Trust { trust }| -> Result<Batch> {
        let batch = Batch::open(&folder)?;
        if !trust {
            batch.check_own()?;
        }
        Ok(batch)
    };
    match step {
        Step::Plan { shards, at_once, work } => {
            ensure!(shards.get() <= MOST_SHARDS, "a batch has at most {MOST_SHARDS} shards");
            let (folder, shards, at_once) = (&*folder, shards.get(), at_once.map(usize::from));
            let spread = |settings| Spread { folder, shards, at_once, settings };
            let batch = match *work {
                Work::Prove { targets, flags } => {
                    spread(Table::try_from(flags)?).prove(selection(&targets)?)?
                }
                Work::Bench(experiment) => {
                    let (contest, samples) = experiment.plan()?;
                    spread(Table::try_from(experiment.flags)?).bench(contest, samples)?
                }
            };
            let shares = &batch.manifest.shards;
            let holes = counted(shares.iter().map(|it| it.holes).sum(), "hole");
            let shards = counted(shares.len(), "shard");
            terminal::print(&inert(&format!(
                "planned {holes} in {shards}, in {}",
                folder.display()
            )));
            Ok(Exit::Done)
        }
        Step::Submit { trust, sbatch } => submit(&trusted(trust)?, &sbatch),
        Step::Run { shard, trust } => run_shard(&trusted(trust)?, shard).await,
        Step::Status { json } => status(&Batch::open(&folder)?, json),
        Step::Merge { dry_run, output, flags } => {
            merge(&Batch::open(&folder)?, dry_run, output, flags).await
        }
    }
}
