use std::path::PathBuf;

use amends_engine::bench::{
    self, Bench, Choice, Contest, Kind, Part, Row, Sample, StepSource, Strategy,
};
use amends_engine::{Error, Job, Task};
use amends_protocol::{Event, Time};
use amends_store::Journal;
use anyhow::Result;
use clap::Args;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Exit, check_ending, stop_on_signal, targets_of};
use crate::flags::{self, CheckFlags, ModelFlags};
use crate::plot;
use crate::terminal::{self, inert};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    output: Output,
    /// Add each result to this file as a JSON line, and skip what it already holds
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    #[command(flatten)]
    experiment: Experiment,
}

#[derive(Args)]
pub struct Output {
    /// Draw holes closed against budget
    #[arg(long, value_name = "FILE.svg", value_parser = |it: &str| check_ending(it.into(), "svg"))]
    plot: Option<PathBuf>,
    /// Print one JSON object a result, and no table
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Experiment {
    /// Lean files, folders or a SorryDB list, which are only read; the project if there is none
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Hide nothing, and take the theorems that are `sorry`, as in miniF2F, ProofNet and PutnamBench
    #[arg(long, conflicts_with = "mutate")]
    statements: bool,
    /// The folder with the repositories of a SorryDB list
    #[arg(long, value_name = "DIR", default_value = ".")]
    checkouts: PathBuf,
    /// How many holes to take from each file [default: 6 hidden proofs, or every statement]
    #[arg(long, value_name = "N")]
    holes: Option<usize>,
    /// Use only this many of the files
    #[arg(long, value_name = "N")]
    files: Option<usize>,
    /// Chooses the files and the holes
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Use only the files of one fixed half: tuning or reporting
    #[arg(long, value_parser = named::<Part>)]
    part: Option<Part>,
    /// Change one symbol of each statement instead, and count the refutations. Implies --no-judge
    #[arg(long)]
    mutate: bool,
    /// Who tries the holes: stock, automation, repair, planner
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = named::<Strategy>)]
    #[arg(default_value = "stock,automation")]
    strategies: Vec<Strategy>,
    /// Give the other strategies only the holes that this one leaves
    #[arg(long, value_name = "NAME", value_parser = named::<Strategy>)]
    left_by: Option<Strategy>,
    /// Sources of steps that automation must do without, to measure what they add
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = named::<StepSource>)]
    without: Vec<StepSource>,
    /// The output tokens that `repair` and `planner` each have for one hole
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u64).range(100..))]
    tokens_per_hole: u64,
    /// Do not have plain Lean compile the proofs
    #[arg(long)]
    no_judge: bool,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args, Serialize)]
pub struct Flags {
    /// How long `stock` and `automation` each have for one hole [default: 20s]
    #[arg(long, value_name = "TIME")]
    time_per_sorry: Option<Time>,
    /// Let a proof use statements that are `sorry`. It may always use hidden theorems above it
    #[arg(long)]
    #[serde(skip_serializing_if = "flags::is_unset")]
    assume_sorries: bool,
    #[command(flatten)]
    #[serde(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    #[serde(flatten)]
    check: CheckFlags,
}

fn named<T: DeserializeOwned>(name: &str) -> serde_json::Result<T> {
    serde_json::from_value(name.into())
}

impl Experiment {
    pub fn plan(&self) -> Result<(Contest, Vec<Sample>)> {
        let Experiment { seed, part, files, holes, mutate, left_by, tokens_per_hole, .. } = *self;
        let paths = match self.paths.is_empty() {
            true => targets_of(&[])?.into_iter().map(|it| it.path).collect(),
            false => self.paths.clone(),
        };
        let (kind, checkouts) =
            (if self.statements { Kind::Open } else { Kind::Hidden }, self.checkouts.clone());
        let (samples, left_out) =
            Choice { paths, kind, checkouts, seed, part, files, holes, mutate }.samples()?;
        left_out.iter().for_each(|why| terminal::note(&format!("left out: {why}")));
        let (strategies, without) = (self.strategies.clone(), self.without.clone());
        let judge = !self.no_judge && !mutate;
        Ok((Contest { strategies, left_by, without, tokens_per_hole, judge }, samples))
    }
}

impl Output {
    pub fn show(&self, rows: &[Row]) -> Result<Exit> {
        match self.json {
            true => rows.iter().for_each(terminal::print_json),
            false => terminal::print(&inert(&bench::summary(rows))),
        }
        self.plot.iter().try_for_each(|path| plot::write(path, rows))?;
        let is_left = rows.iter().any(|row| row.verdict.is_mishap());
        Ok(if is_left { Exit::SomethingLeft } else { Exit::Done })
    }
}

/// What the end of a benchmark, or of a shard, comes to.
pub fn exit_after(result: amends_engine::Result<()>) -> Result<Exit> {
    match result {
        Ok(()) => return Ok(Exit::Done),
        Err(error @ Error::Stopped) => terminal::note(&error.to_string()),
        Err(error @ Error::Exhausted(_)) => terminal::note(&format!(
            "{error} for all holes together, so some are not measured; raise --max-tokens, --max-cost or --max-time"
        )),
        Err(error) => return Err(error.into()),
    }
    Ok(Exit::SomethingLeft)
}

pub async fn run(Arguments { output, results, experiment }: Arguments) -> Result<Exit> {
    let (contest, samples) = experiment.plan()?;
    let (mut journal, known) = results.as_deref().map(Journal::open::<Row>).transpose()?.unzip();
    let engine = flags::engine(experiment.flags)?;
    let mut task = Task::start(&engine, Job::default(), |context| async move {
        let save = &mut |row: &Row| Ok(journal.iter_mut().try_for_each(|it| it.append(row))?);
        let (context, contest, known) = (&context, &contest, &known.unwrap_or_default());
        let mut bench =
            Bench { context, contest, known, save, rows: Vec::new(), used: Default::default() };
        (Box::pin(bench.run(&samples)).await, bench.rows)
    });
    stop_on_signal(task.context());
    let spinner = terminal::spinner();
    while let Some(event) = task.next_event().await {
        if let Event::Activity { text } = event {
            spinner.set_message(inert(&text));
        }
    }
    spinner.finish_and_clear();
    let (result, rows) = task.finish().await;
    let shown = if rows.is_empty() { Exit::Done } else { output.show(&rows)? };
    Ok(exit_after(result)?.max(shown))
}
