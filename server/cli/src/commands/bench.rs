use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use amends_engine::bench::{self, Part, Plan, Progress, Row, StepSource, Strategy};
use amends_lean::read_text_file;
use amends_protocol::Time;
use anyhow::{Context, Result};
use clap::Args;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Exit;
use crate::flags::{self, CheckFlags};
use crate::terminal::{self, inert};

#[derive(Args)]
pub struct Arguments {
    /// Lean files with proofs in them, or folders. They are only read
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// How many proofs to hide in each file
    #[arg(long, value_name = "N", default_value_t = 6)]
    holes: usize,
    /// Use only this many of the files
    #[arg(long, value_name = "N")]
    files: Option<usize>,
    /// Chooses the files and the proofs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Use only the files of one fixed half: tuning or reporting
    #[arg(long, value_parser = named::<Part>)]
    part: Option<Part>,
    /// Change one symbol of each statement instead, and count the refutations. Implies --no-judge
    #[arg(long)]
    mutate: bool,
    /// Who tries the holes
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = named::<Strategy>)]
    #[arg(default_value = "stock,automation")]
    strategies: Vec<Strategy>,
    /// Give the other strategies only the holes that this one leaves
    #[arg(long, value_name = "NAME", value_parser = named::<Strategy>)]
    left_by: Option<Strategy>,
    /// Sources of steps that automation must do without, to measure what they add
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = named::<StepSource>)]
    without: Vec<StepSource>,
    /// Add each result to this file as a JSON line, and skip what it already holds
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// Do not have plain Lean compile the proofs
    #[arg(long)]
    no_judge: bool,
    /// Print one JSON object a result, and no table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Args, Serialize)]
struct Flags {
    /// How long each strategy has for one hole [default: 20s]
    #[arg(long, value_name = "TIME")]
    time_per_sorry: Option<Time>,
    #[command(flatten)]
    #[serde(flatten)]
    check: CheckFlags,
}

fn named<T: DeserializeOwned>(name: &str) -> serde_json::Result<T> {
    serde_json::from_value(name.into())
}

fn read_rows(path: &Path) -> Result<Vec<Row>> {
    let text = if path.exists() { read_text_file(path)? } else { String::new() };
    let row = |(index, line)| {
        serde_json::from_str(line)
            .with_context(|| format!("{}:{}: not a result of `bench`", path.display(), index + 1))
    };
    text.lines().enumerate().map(row).collect()
}

fn append_rows(path: &Path, rows: &[Row]) -> std::io::Result<()> {
    let mut lines = String::new();
    for row in rows {
        lines += &(serde_json::to_string(row)? + "\n");
    }
    OpenOptions::new().create(true).append(true).open(path)?.write_all(lines.as_bytes())
}

pub async fn run(arguments: Arguments) -> Result<Exit> {
    let Arguments { paths, holes, files, seed, part, strategies, left_by, results, .. } = arguments;
    let Arguments { mutate, without, no_judge, .. } = arguments;
    let judge = !no_judge && !mutate;
    let plan =
        Plan { paths, seed, part, files, holes, mutate, strategies, left_by, without, judge };
    let known = results.as_deref().map(read_rows).transpose()?.unwrap_or_default();
    let engine = flags::engine(arguments.flags)?;
    let spinner = terminal::spinner();
    let mut report = |progress: Progress| {
        match (progress, &results) {
            (Progress::Trying(row), _) => {
                spinner.set_prefix(inert(&row.file.to_string_lossy()));
                spinner.set_message(inert(&format!("{:?} on {}", row.strategy, row.declaration)));
            }
            (Progress::Finished(rows), Some(path)) => {
                append_rows(path, rows).map_err(amends_lean::Error::at(path))?;
            }
            (Progress::Finished(_), None) => {}
        }
        Ok(())
    };
    let rows = bench::run(&engine, &plan, &known, &mut report).await?;
    spinner.finish_and_clear();
    match arguments.json {
        true => rows.iter().for_each(terminal::print_json),
        false => terminal::print(&bench::summary(&rows)),
    }
    Ok(Exit::Done)
}
