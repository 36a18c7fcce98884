//! Gives the same holes to several strategies, in a scratch copy, and measures who closes them.

mod judge;
mod mutate;
mod row;
mod sample;
mod sorries;
mod stock;
mod summary;
mod trial;

use std::time::Duration;

use amends_protocol::Spent;
use serde::{Deserialize, Serialize};

pub use self::row::{Row, Strategy, Verdict, latest};
pub use self::sample::{Choice, Kind, Part, Sample};
pub use self::summary::{Table, summary};
use self::trial::Trial;
pub use crate::automation::Source as StepSource;
use crate::{Context, Error, Result};

/// Who tries the holes, and on what terms.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Contest {
    pub strategies: Vec<Strategy>,
    /// Run the other strategies only on the holes that this one left.
    pub left_by: Option<Strategy>,
    /// Sources of steps that automation must do without.
    pub without: Vec<StepSource>,
    /// Output tokens for a strategy that uses models.
    pub tokens_per_hole: u64,
    /// Whether plain Lean has the last word.
    pub judge: bool,
}

impl Contest {
    /// In the order in which they run.
    pub fn strategies_for(&self, sample: &Sample) -> Vec<Strategy> {
        let has_human = self.judge && sample.kind == Kind::Hidden;
        let mut all = self.strategies.clone();
        all.extend(self.left_by.into_iter().chain(has_human.then_some(Strategy::Human)));
        all.retain(|&it| it != Strategy::Human || sample.kind == Kind::Hidden);
        all.sort_by_key(|&it| (it != Strategy::Human, Some(it) != self.left_by, it));
        all.dedup();
        all
    }

    /// Whether `row` leaves the later strategies nothing to do on its hole.
    pub fn is_settled_by(&self, row: &Row) -> bool {
        row.verdict == Verdict::Unusable
            || Some(row.strategy) == self.left_by && row.verdict == Verdict::Closed
    }

    fn is_final(&self, row: &Row) -> bool {
        let needs_judge = self.judge && row.verdict == Verdict::Closed;
        !row.verdict.is_mishap() && (!needs_judge || row.compile_seconds.is_some())
    }
}

pub struct Bench<'a> {
    pub context: &'a Context,
    pub contest: &'a Contest,
    /// From an earlier command. What is final among them is not measured again.
    pub known: &'a [Row],
    /// Takes each new row as soon as it is final.
    pub save: &'a mut (dyn FnMut(&Row) -> Result<()> + Send),
    pub rows: Vec<Row>,
    /// What the models have used, of the budget for all holes.
    pub used: (Spent, Duration),
}

impl Bench<'_> {
    /// Adds a row for each hole and strategy. After an error, `rows` has those that were finished.
    pub async fn run(&mut self, samples: &[Sample]) -> Result<()> {
        for sample in samples {
            let trial = Trial::new(self.context, self.contest, sample)?;
            for strategy in self.contest.strategies_for(sample) {
                let mut unjudged = Vec::new();
                let result = Box::pin(self.run_one(&trial, strategy, &mut unjudged)).await;
                // No strategy inherits the indexes that another has paid for.
                trial.close();
                trial.judge_together(&mut unjudged).await;
                unjudged.into_iter().try_for_each(|(_, row)| self.add(row))?;
                result?;
            }
        }
        Ok(())
    }

    fn add(&mut self, row: Row) -> Result<()> {
        (self.save)(&row)?;
        self.rows.push(row);
        Ok(())
    }

    async fn run_one(
        &mut self,
        trial: &Trial<'_>,
        strategy: Strategy,
        unjudged: &mut Vec<(usize, Row)>,
    ) -> Result<()> {
        let blanks = trial.blank_rows(strategy);
        let is_here = |row: &&Row| blanks.first().is_some_and(|it| it.text == row.text);
        let known = self.known.iter().filter(is_here).collect::<Vec<_>>();
        let earlier = self.rows.iter().rev().take_while(is_here);
        let settled =
            earlier.filter(|row| self.contest.is_settled_by(row)).cloned().collect::<Vec<_>>();
        for (index, blank) in blanks.into_iter().enumerate() {
            if settled.iter().any(|row| row.is_about(&blank)) {
                continue;
            }
            let is_done = |row: &&Row| row.is_same_trial(&blank) && self.contest.is_final(row);
            if let Some(row) = known.iter().copied().rfind(is_done) {
                self.rows.push(row.clone());
                continue;
            }
            let file = blank.file.display();
            self.context.activity(format!("{file}: {strategy} on {}", blank.declaration));
            let row = match Box::pin(trial.attempt(index, blank.clone(), &mut self.used)).await {
                Ok(row) => row,
                Err(Error::Lean(error)) => blank.after(&error),
                // The next hole would meet the same bad key or empty budget.
                Err(error) => return Err(error),
            };
            match row.verdict == Verdict::Closed && !self.contest.is_final(&row) {
                true => unjudged.push((index, row)),
                false => self.add(row)?,
            }
        }
        Ok(())
    }
}
