//! One file's holes in a scratch copy. Strategies get the copy, and never the original's path.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use amends_lean::{Audited, Candidate, Hole, Judgement, Project, Source, Span, Text};
use amends_llm::ErrorKind;
use amends_protocol::{Settings, Spent};

use super::row::terms_without;
use super::sample::Kind;
use super::{Contest, Row, Sample, Strategy, Verdict, judge, stock};
use crate::automation::{self, Options};
use crate::outcome::seconds;
use crate::run::Limits;
use crate::{Context, Error, Exhausted, Job, Outcome, Result, Solved, solve};

pub struct Trial<'a> {
    context: &'a Context,
    contest: &'a Contest,
    sample: &'a Sample,
    settings: Settings,
    project: Project,
    copy: PathBuf,
    text: Text,
    holes: Vec<Span>,
    _folder: tempfile::TempDir,
}

/// The text with a strategy's proof in it.
struct Solution {
    text: Text,
    /// Where the proof ends.
    end: usize,
    helpers: String,
}

impl From<&Audited> for Solution {
    fn from(audited: &Audited) -> Solution {
        let (text, helpers) = (audited.after().text().clone(), audited.candidate.helpers.clone());
        Solution { text, end: audited.end, helpers }
    }
}

impl<'a> Trial<'a> {
    pub fn new(context: &'a Context, contest: &'a Contest, sample: &'a Sample) -> Result<Self> {
        let original = sample.path.canonicalize().map_err(amends_lean::Error::at(&sample.path))?;
        let mut settings = context.engine.config.settings(&original)?;
        if contest.strategies.iter().any(|it| it.uses_models()) && !settings.names_model() {
            return Err(Error::Input("`repair` and `planner` need --model".to_owned()));
        }
        let project = Project::find(settings.lean_project.as_deref().unwrap_or(&original))?;
        settings.lean_project = project.has_lakefile.then(|| project.root.clone());
        // A hidden theorem is true. A statement that nobody has proved may not be.
        settings.assume_sorries |= sample.kind == Kind::Hidden;
        let folder = tempfile::tempdir().map_err(amends_lean::Error::at(Path::new("tmp")))?;
        let copy = folder.path().join("Hidden.lean");
        let (text, holes) = sample.shown();
        let text = Source::new(text).text().clone();
        Ok(Trial {
            context,
            contest,
            sample,
            settings,
            project,
            copy,
            text,
            holes,
            _folder: folder,
        })
    }

    pub fn close(&self) {
        self.context.engine.pool.close(&self.copy);
    }

    fn terms(&self, strategy: Strategy) -> String {
        let Settings { time_per_sorry, model, planner_model, worker_model, .. } = &self.settings;
        let models = [model, planner_model, worker_model].into_iter().flatten().cloned();
        match strategy {
            Strategy::Human => String::new(),
            Strategy::Stock => time_per_sorry.to_string(),
            Strategy::Automation => {
                format!("{time_per_sorry}{}", terms_without(&self.contest.without))
            }
            Strategy::Repair | Strategy::Planner => {
                let models = models.collect::<Vec<_>>().join(", ");
                format!("{} tokens of {models}", self.contest.tokens_per_hole)
            }
        }
    }

    pub fn blank_rows(&self, strategy: Strategy) -> Vec<Row> {
        let rows = self.sample.problems.iter().map(|problem| Row {
            file: self.sample.path.clone(),
            line: problem.line,
            column: problem.column,
            declaration: problem.name.clone(),
            text: self.text.key().to_owned(),
            strategy,
            terms: self.terms(strategy),
            verdict: Verdict::Open,
            seconds: 0.0,
            proof: None,
            helpers: None,
            by: Vec::new(),
            compile_seconds: None,
            message: None,
            run: None,
        });
        rows.collect()
    }

    async fn hole(&self, index: usize) -> Result<Result<Hole, String>> {
        std::fs::write(&self.copy, &*self.text).map_err(amends_lean::Error::at(&self.copy))?;
        let document = self.context.engine.open(&self.copy, &self.text, &self.settings).await?;
        let Some(hole) = document.first_hole(self.holes[index]).await? else {
            return Ok(Err("Lean finds no goal here".to_owned()));
        };
        // The proofs above are checked in the background, which is not a strategy's time.
        document.notes(Span::new(0, hole.span.stop)).await?;
        Ok(hole.obstacle().map_or(Ok(hole), Err))
    }

    /// A closed row without a compile time is for [`Trial::judge_together`].
    pub async fn attempt(
        &self,
        index: usize,
        mut row: Row,
        used: &mut (Spent, Duration),
    ) -> Result<Row> {
        let problem = &self.sample.problems[index];
        if row.strategy == Strategy::Human {
            let proof = Some(self.sample.text[problem.body.range()].to_owned());
            return Ok(Row { verdict: Verdict::Closed, proof, ..row });
        }
        let hole = match self.context.unless_stopped(Box::pin(self.hole(index))).await?? {
            Ok(hole) => hole,
            Err(why) => return Ok(Row { verdict: Verdict::Unusable, message: Some(why), ..row }),
        };
        let solution = match row.strategy {
            Strategy::Stock => {
                self.context.unless_stopped(Box::pin(self.by_stock(&hole, &mut row))).await??
            }
            _ => Box::pin(self.by_amends(&hole, &mut row, used)).await?,
        };
        let Some(Solution { text, end, helpers }) = solution else { return Ok(row) };

        // All that was added above the hole is the helpers.
        let above = amends_lean::layout::helpers_edit(&self.text, hole.command.start, &helpers);
        let moved = |offset: usize| offset + above.text.len();
        let (start, body) = self.sample.shown_starts(index, hole.span);
        row.proof = Some(text[moved(body)..end].to_owned());
        row.helpers = Some(helpers).filter(|it| !it.is_empty());
        row.verdict = Verdict::Closed;
        if self.contest.judge && (self.sample.kind != Kind::Hidden || row.strategy.uses_models()) {
            let mut text = text.to_string();
            let stop = hole.command.stop + text.len() - self.text.len();
            text.insert_str(moved(start), judge::TIMER);
            let place = [Span::new(above.span.start.min(start), stop + judge::TIMER.len())];
            let judging =
                judge::judge(&self.project, &self.copy, &text, &place, problem.has_siblings);
            match judging.await {
                Ok(mut verdicts) => take_verdict(&mut row, verdicts.remove(0)),
                Err(error) => return Ok(row.after(&error)),
            }
        }
        Ok(row)
    }

    async fn by_stock(&self, hole: &Hole, row: &mut Row) -> Result<Option<Solution>> {
        let (started, time) = (Instant::now(), self.settings.time_per_sorry.0);
        let tactic = stock::first_to_close(hole, time, self.settings.assume_sorries).await?;
        row.seconds = seconds(started.elapsed());
        let Some(tactic) = tactic else { return Ok(None) };
        row.by = vec![tactic.to_owned()];
        if let Judgement::Passed(audited) = hole.judge(&Candidate::new(tactic), time).await? {
            return Ok(Some((&*audited).into()));
        }
        // A search tactic whose suggestion does not work has still closed the goal.
        let (before, after) = (&self.text[..hole.span.start], &self.text[hole.span.stop..]);
        let before = if hole.is_tactic {
            format!("{before}{tactic}")
        } else {
            format!("{before}(by {tactic})")
        };
        let text = Source::new(format!("{before}{after}")).text().clone();
        Ok(Some(Solution { text, end: before.len(), helpers: String::new() }))
    }

    async fn by_amends(
        &self,
        hole: &Hole,
        row: &mut Row,
        used: &mut (Spent, Duration),
    ) -> Result<Option<Solution>> {
        let (started, Settings { assume_sorries, time_per_sorry, .. }) =
            (Instant::now(), &self.settings);
        let outcome = if row.strategy.uses_models() {
            let Solved { outcome, run } = self.by_models(hole, row.strategy, used).await?;
            row.run = run;
            outcome
        } else {
            let without = self.contest.without.clone();
            let options = Options {
                time: time_per_sorry.0,
                confirm: false,
                assume_sorries: *assume_sorries,
                without,
            };
            let proving = Box::pin(automation::prove_with(hole, &options));
            let (outcome, sources) = self.context.unless_stopped(proving).await??;
            row.by = sources.iter().map(|it| format!("{it:?}").to_lowercase()).collect();
            outcome
        };
        row.seconds = seconds(started.elapsed());
        row.message = outcome.status().1;
        match &outcome {
            Outcome::Found(found) if *assume_sorries || found.audited.assumes.is_empty() => {
                row.by.extend(row.strategy.uses_models().then(|| found.by.clone()));
                return Ok(Some((&found.audited).into()));
            }
            Outcome::Refuted(_) => row.verdict = Verdict::Refuted,
            Outcome::Error(_) => row.verdict = Verdict::Error,
            _ => {}
        }
        Ok(None)
    }

    /// Tokens are the hole's budget. A run that anything else cuts short has not failed.
    async fn by_models(
        &self,
        hole: &Hole,
        strategy: Strategy,
        used: &mut (Spent, Duration),
    ) -> Result<Solved> {
        let (left, tokens) =
            (Limits::of(&self.settings).less(used.1, &used.0), self.contest.tokens_per_hole);
        if left.tokens < tokens {
            return Err(Exhausted::Tokens.into());
        }
        let planner = strategy == Strategy::Planner;
        let repair_rounds = if planner { 0 } else { u32::MAX as usize };
        let mut settings =
            Settings { automation: false, planner, repair_rounds, ..self.settings.clone() };
        // The planner keeps the end of its budget for a last step. The loop needs no such reserve.
        settings.conclude_after = if planner { settings.conclude_after } else { 1.0 };
        Limits { tokens, ..left }.store_in(&mut settings);
        let workflow = Some("bench".to_owned());
        self.context.update_job(|job| *job = Job { workflow, ..Job::default() });
        let solved = Box::pin(solve(self.context, hole, &settings, false)).await;
        self.context.update_job(|job| {
            used.0 += job.spent;
            used.1 += job.time;
        });
        match solved {
            Ok(Solved { outcome: Outcome::Unproved(_), .. })
                if let Some(budget) = self.context.update_job(|job| job.exhausted)
                    && budget != Exhausted::Tokens =>
            {
                Err(budget.into())
            }
            Err(Error::Provider(error))
                if matches!(error.kind, ErrorKind::Transient | ErrorKind::Timeout) =>
            {
                Ok(Outcome::Error(error.to_string()).into())
            }
            solved => solved,
        }
    }

    /// Puts the proofs of `rows` among the original ones, so that no `sorry` is left to lean on.
    pub async fn judge_together(&self, rows: &mut [(usize, Row)]) {
        let Some(&(last, _)) = rows.last() else { return };
        let Sample { text, problems, .. } = self.sample;
        let mut bodies = problems.iter().map(|it| &text[it.body.range()]).collect::<Vec<_>>();
        for (index, row) in rows.iter() {
            bodies[*index] = row.proof.as_deref().expect("a closed row has a proof");
        }
        let (text, places) = self.sample.with_bodies(&bodies, judge::TIMER);
        let verdicts =
            judge::judge(&self.project, &self.copy, &text, &places[..=last], false).await;
        for (index, row) in rows {
            match &verdicts {
                Ok(verdicts) => take_verdict(row, verdicts[*index].clone()),
                Err(error) => *row = row.clone().after(error),
            }
        }
    }
}

fn take_verdict(row: &mut Row, verdict: Result<f64, String>) {
    match verdict {
        Ok(seconds) => row.compile_seconds = Some(seconds),
        Err(message) => {
            let is_human = row.strategy == Strategy::Human;
            row.verdict = if is_human { Verdict::Unusable } else { Verdict::Rejected };
            row.message = Some(message);
        }
    }
}
