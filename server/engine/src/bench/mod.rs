//! Hides proofs in a scratch copy of real files, and measures who finds them again.

mod judge;
mod mutate;
mod sample;
mod stock;
mod summary;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use amends_lean::scan::code_tokens;
use amends_lean::text::digest;
use amends_lean::{Audited, Candidate, Hole, Judgement, Project, Source, Span, Text};
use amends_protocol::Settings;
use serde::{Deserialize, Serialize};

pub use self::sample::Part;
use self::sample::{HIDDEN, Sample, samples};
pub use self::summary::summary;
use crate::automation::Options;
pub use crate::automation::Source as StepSource;
use crate::outcome::seconds;
use crate::{Engine, Error, Outcome, Result, automation};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    /// The proof that was hidden, for its length and its compile time.
    Human,
    Stock,
    Automation,
}

#[derive(Debug, Clone)]
pub struct Plan {
    /// Files and folders.
    pub paths: Vec<PathBuf>,
    pub seed: u64,
    pub part: Option<Part>,
    /// How many of the files to use.
    pub files: Option<usize>,
    /// How many proofs to hide in each.
    pub holes: usize,
    /// Instead of hiding a theorem's proof, change one symbol of its statement.
    pub mutate: bool,
    pub strategies: Vec<Strategy>,
    /// Run the other strategies only on the holes that this one left.
    pub left_by: Option<Strategy>,
    /// Sources of steps that automation must do without.
    pub without: Vec<StepSource>,
    /// Whether plain Lean has the last word.
    pub judge: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Closed,
    Open,
    Refuted,
    /// The strategy gave a proof, and plain Lean did not take it.
    Rejected,
    /// The hole could not be checked, so it counts for nobody.
    Unusable,
}

/// What one strategy made of one hole.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    pub file: PathBuf,
    pub line: usize,
    pub declaration: String,
    /// Stands for the text that the strategy saw and the time that it had.
    pub setting: String,
    pub strategy: Strategy,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub without: Vec<StepSource>,
    pub verdict: Verdict,
    pub seconds: f64,
    /// All that follows the statement.
    pub proof: Option<String>,
    /// The tactic, or the sources of steps, behind the proof.
    pub by: Vec<String>,
    pub compile_seconds: Option<f64>,
    pub message: Option<String>,
}

impl Row {
    fn is_about(&self, other: &Row) -> bool {
        self.line == other.line && self.setting == other.setting
    }

    /// In characters, without blanks and comments.
    fn length(&self) -> Option<usize> {
        let tokens = code_tokens(self.proof.as_ref()?);
        let tokens = tokens.skip_while(|token| matches!(token.text, ":=" | "by"));
        Some(tokens.map(|token| token.text.chars().count()).sum())
    }
}

pub enum Progress<'a> {
    Trying(&'a Row),
    /// Rows that are new and final.
    Finished(&'a [Row]),
}

/// Gives a row for each hole and strategy. Those among `known` are not measured again.
pub async fn run(
    engine: &Engine,
    plan: &Plan,
    known: &[Row],
    report: &mut dyn FnMut(Progress) -> Result<()>,
) -> Result<Vec<Row>> {
    let samples = samples(plan)?;
    if samples.is_empty() {
        return Err(Error::Input("these files have no proofs to hide".to_owned()));
    }
    let mut rows = Vec::<Row>::new();
    for sample in &samples {
        let trial = Trial::new(engine, plan, sample)?;
        let mut strategies = plan.strategies.clone();
        strategies.extend(plan.left_by.into_iter().chain(plan.judge.then_some(Strategy::Human)));
        strategies.sort_by_key(|&it| (it != Strategy::Human, Some(it) != plan.left_by, it));
        strategies.dedup();
        for strategy in strategies {
            let mut fresh = Vec::new();
            for (index, blank) in trial.blank_rows(strategy).enumerate() {
                let is_moot = rows.iter().filter(|row| row.is_about(&blank)).any(|row| {
                    row.verdict == Verdict::Unusable
                        || Some(row.strategy) == plan.left_by && row.verdict == Verdict::Closed
                });
                let is_final = |row: &Row| {
                    !plan.judge || row.verdict != Verdict::Closed || row.compile_seconds.is_some()
                };
                let is_same = |row: &&Row| {
                    row.is_about(&blank) && row.strategy == strategy && row.without == blank.without
                };
                match known.iter().filter(is_same).rfind(|row| is_final(row)) {
                    _ if is_moot => {}
                    Some(row) => rows.push(row.clone()),
                    None => {
                        report(Progress::Trying(&blank))?;
                        fresh.push((index, Box::pin(trial.attempt(index, blank)).await?));
                    }
                }
            }
            // No strategy inherits the indexes that another has paid for.
            engine.pool.close(&trial.copy);
            if plan.judge {
                trial.judge(&mut fresh).await?;
            }
            let fresh = fresh.into_iter().map(|(_, row)| row).collect::<Vec<_>>();
            report(Progress::Finished(&fresh))?;
            rows.extend(fresh);
        }
    }
    Ok(rows)
}

/// One file with its proofs hidden. Strategies get the copy, and never the original's path.
struct Trial<'a> {
    engine: &'a Engine,
    plan: &'a Plan,
    sample: &'a Sample,
    settings: Settings,
    project: Project,
    copy: PathBuf,
    text: Text,
    places: Vec<Span>,
    _folder: tempfile::TempDir,
}

impl<'a> Trial<'a> {
    fn new(engine: &'a Engine, plan: &'a Plan, sample: &'a Sample) -> Result<Trial<'a>> {
        let at = amends_lean::Error::at;
        let original = sample.path.canonicalize().map_err(at(&sample.path))?;
        let mut settings = engine.config.settings(&original)?;
        let project = Project::find(settings.lean_project.as_deref().unwrap_or(&original))?;
        settings.lean_project = project.has_lakefile.then(|| project.root.clone());
        let folder = tempfile::tempdir().map_err(amends_lean::Error::at(Path::new("tmp")))?;
        let copy = folder.path().join("Hidden.lean");
        let (text, places) =
            sample.with_bodies(&vec![HIDDEN.to_owned(); sample.theorems.len()], "");
        let text = Source::new(text).text().clone();
        Ok(Trial { engine, plan, sample, settings, project, copy, text, places, _folder: folder })
    }

    fn time(&self) -> Duration {
        self.settings.time_per_sorry.0
    }

    fn blank_rows(&self, strategy: Strategy) -> impl Iterator<Item = Row> {
        let setting = digest(&format!("{} {:?}", self.text.key(), self.time()));
        self.sample.theorems.iter().map(move |theorem| Row {
            file: self.sample.path.clone(),
            line: theorem.line,
            declaration: theorem.name.clone(),
            setting: setting.clone(),
            strategy,
            without: self
                .plan
                .without
                .iter()
                .copied()
                .filter(|_| strategy == Strategy::Automation)
                .collect(),
            verdict: Verdict::Open,
            seconds: 0.0,
            proof: None,
            by: Vec::new(),
            compile_seconds: None,
            message: None,
        })
    }

    async fn hole(&self, index: usize) -> Result<Result<Hole, String>> {
        std::fs::write(&self.copy, &*self.text).map_err(amends_lean::Error::at(&self.copy))?;
        let document = self.engine.open(&self.copy, &self.text, &self.settings).await?;
        let Some(hole) = document.first_hole(self.places[index]).await? else {
            return Ok(Err("Lean finds no goal here".to_owned()));
        };
        // The proofs above are checked in the background, which is not a strategy's time.
        document.notes(Span::new(0, hole.span.stop)).await?;
        Ok(hole.obstacle().map_or(Ok(hole), Err))
    }

    async fn attempt(&self, index: usize, mut row: Row) -> Result<Row> {
        if row.strategy == Strategy::Human {
            let proof = Some(self.sample.body(&self.sample.theorems[index]).to_owned());
            return Ok(Row { verdict: Verdict::Closed, proof, ..row });
        }
        let hole = match self.hole(index).await? {
            Ok(hole) => hole,
            Err(why) => return Ok(Row { verdict: Verdict::Unusable, message: Some(why), ..row }),
        };
        let body = |audited: &Audited| {
            let start = hole.span.stop - HIDDEN.len();
            audited.after().text()[start..audited.end].to_owned()
        };
        let started = Instant::now();
        if row.strategy == Strategy::Stock {
            let tactic = stock::first_to_close(&hole, self.time()).await?;
            row.seconds = seconds(started.elapsed());
            if let Some(tactic) = tactic {
                // A search tactic whose suggestion does not work has still closed the goal.
                row.proof = Some(match hole.judge(&Candidate::new(tactic), self.time()).await? {
                    Judgement::Passed(audited) => body(&audited),
                    _ => HIDDEN.replace("sorry", tactic),
                });
                row.by = vec![tactic.to_owned()];
            }
        } else {
            let (time, without) = (self.time(), self.plan.without.clone());
            let options = Options { time, confirm: false, assume_sorries: true, without };
            let (outcome, sources) = automation::prove_with(&hole, &options).await?;
            row.by = sources.iter().map(|it| format!("{it:?}").to_lowercase()).collect();
            row.seconds = seconds(started.elapsed());
            match &outcome {
                Outcome::Found(found) => row.proof = Some(body(&found.audited)),
                Outcome::Refuted(_) => row.verdict = Verdict::Refuted,
                _ => {}
            }
            row.message = outcome.status().1;
        }
        Ok(if row.proof.is_some() { Row { verdict: Verdict::Closed, ..row } } else { row })
    }

    /// Puts the proofs of `rows` among the original ones, so that no `sorry` is left to lean on.
    async fn judge(&self, rows: &mut [(usize, Row)]) -> Result<()> {
        let Sample { theorems, .. } = self.sample;
        let mut bodies =
            theorems.iter().map(|it| self.sample.body(it).to_owned()).collect::<Vec<_>>();
        let mut last = None;
        for (index, row) in rows.iter() {
            if let Some(proof) = &row.proof {
                bodies[*index] = proof.clone();
                last = Some(*index);
            }
        }
        let Some(last) = last else { return Ok(()) };
        let (text, places) = self.sample.with_bodies(&bodies, judge::TIMER);
        let verdicts = judge::judge(&self.project, &self.copy, &text, &places[..=last]).await?;
        for (index, row) in rows.iter_mut().filter(|(_, row)| row.proof.is_some()) {
            match &verdicts[*index] {
                Ok(seconds) => row.compile_seconds = Some(*seconds),
                Err(message) => {
                    let is_human = row.strategy == Strategy::Human;
                    row.verdict = if is_human { Verdict::Unusable } else { Verdict::Rejected };
                    row.message = Some(message.clone());
                }
            }
        }
        Ok(())
    }
}
