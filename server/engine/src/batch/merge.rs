//! What the shards have so far, and bringing it home.

use std::collections::{BTreeMap, HashMap, HashSet};

use amends_lean::Candidate;
use amends_lean::text::position_of;
use amends_protocol::{HolePlace, HoleReport, Spent};
use amends_store::Journal;
use serde::Serialize;

use super::{Batch, Frozen, Line, rows_in, spent_in};
use crate::bench::{Row, Strategy, latest};
use crate::{Outcome, Queue, Result, Solved, Work};

#[derive(Serialize)]
pub struct Progress {
    pub shard: usize,
    /// `waiting`, `running`, `interrupted`, `failed` or `finished`.
    pub state: &'static str,
    pub holes: usize,
    /// Holes that have a result, and how many of those have a proof.
    pub tried: usize,
    pub solved: usize,
    pub spent: Spent,
    pub failure: Option<String>,
}

/// The results of a batch of `prove`.
#[derive(Default)]
pub struct Merge {
    /// Takes each proof through the gate again, and writes it.
    pub queue: Queue,
    /// The holes that have no proof to try, whether or not they have a result.
    pub rest: Vec<HoleReport>,
    /// Holes with a proof that have been filled or edited since, perhaps by an earlier merge.
    pub gone: Vec<HolePlace>,
}

fn lacking(file: &Frozen, hole: usize, why: String) -> HoleReport {
    let (line, column) = position_of(&file.text, file.holes[hole].start);
    let place = HolePlace { file: file.path.clone(), line, column, ..HolePlace::default() };
    Solved::from(Outcome::Error(why)).report(place, Default::default(), false)
}

impl Batch {
    pub fn progress(&self, shard: usize) -> Result<Progress> {
        let (lines, path) = (self.lines(shard)?, self.results_path(shard));
        let (state, failure) = match lines.last() {
            Some(Line::Finished {}) => ("finished", None),
            _ if Journal::is_in_use(&path) => ("running", None),
            Some(Line::Failed(why)) => ("failed", Some(why.clone())),
            _ if path.exists() => ("interrupted", None),
            _ => ("waiting", None),
        };
        let mut results = HashMap::new();
        for line in &lines {
            let (hole, is_solved) = match line {
                Line::Hole { at, script, .. } => (("", at.0, at.1), script.is_some()),
                Line::Row(row) if row.strategy != Strategy::Human => (row.hole(), row.is_closed()),
                _ => continue,
            };
            *results.entry(hole).or_insert(false) |= is_solved;
        }
        let (tried, solved) = (results.len(), results.values().filter(|&&it| it).count());
        let (holes, spent) = (self.manifest.shards[shard].holes, spent_in(&lines));
        Ok(Progress { shard, state, holes, tried, solved, spent, failure })
    }

    /// The rows of a batch of `bench`, and a line for each hole that lacks some.
    pub fn rows(&self) -> Result<(Vec<Row>, Vec<String>)> {
        let (mut all, mut missing) = (Vec::new(), Vec::new());
        for (shard, contest) in
            (0..self.manifest.shards.len()).zip(self.manifest.contest.iter().cycle())
        {
            let rows = latest(rows_in(&self.lines(shard)?));
            let (mut tried, mut settled) = (HashSet::new(), HashSet::new());
            for row in &rows {
                tried.insert((&row.file, row.line, row.column, row.strategy));
                settled.extend(
                    contest.is_settled_by(row).then_some((&row.file, row.line, row.column)),
                );
            }
            let samples = self.load(shard)?.samples;
            for sample in &samples {
                for problem in &sample.problems {
                    let (file, line, column) = (&sample.path, problem.line, problem.column);
                    let lacks = |&it: &Strategy| !tried.contains(&(file, line, column, it));
                    if !settled.contains(&(file, line, column))
                        && contest.strategies_for(sample).iter().any(lacks)
                    {
                        missing.push(format!(
                            "{}:{line} {}, in shard {shard}",
                            file.display(),
                            problem.name
                        ));
                    }
                }
            }
            all.extend(rows);
        }
        Ok((all, missing))
    }

    pub fn merge(&self) -> Result<Merge> {
        let (mut merge, mut proofs) = (Merge::default(), HashMap::new());
        for shard in 0..self.manifest.shards.len() {
            let (mut results, mut is_finished) = (BTreeMap::new(), false);
            for line in self.lines(shard)? {
                match line {
                    Line::Hole { at, report, script } => drop(results.insert(at, (report, script))),
                    line => is_finished |= matches!(line, Line::Finished {}),
                }
            }
            for (index, frozen) in self.load(shard)?.files.iter().enumerate() {
                let has_proof = |hole| results.get(&(index, hole)).is_some_and(|it| it.1.is_some());
                let today = frozen.today(has_proof);
                for hole in 0..frozen.holes.len() {
                    let kept =
                        today.as_ref().map(|(file, holes)| (file, holes.binary_search(&hole)));
                    merge.rest.extend(match (results.remove(&(index, hole)), kept) {
                        (Some((report, Some(script))), Ok((file, Ok(at)))) => {
                            let (line, column) =
                                position_of(file.source.text(), file.places[at].start);
                            let proof = Candidate::with_helpers(
                                &report.helpers.unwrap_or_default(),
                                &script,
                            );
                            proofs.insert(
                                (file.path.clone(), line, column),
                                (proof, report.by.unwrap_or_default()),
                            );
                            None
                        }
                        (Some((report, Some(_))), Ok(_)) => {
                            merge.gone.push(report.place);
                            None
                        }
                        (Some((_, Some(_))), Err(error)) => {
                            Some(lacking(frozen, hole, error.to_string()))
                        }
                        (Some((report, None)), _) => Some(*report),
                        // Lean found no goal at that word.
                        (None, _) if is_finished => None,
                        (None, _) => Some(lacking(
                            frozen,
                            hole,
                            format!("shard {shard} has no result for it"),
                        )),
                    });
                }
                merge
                    .queue
                    .files
                    .extend(today.ok().map(|it| it.0).filter(|it| !it.places.is_empty()));
            }
        }
        merge.queue.work = Work::Merge(proofs);
        Ok(merge)
    }
}
