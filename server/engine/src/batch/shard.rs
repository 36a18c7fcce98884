//! Runs one shard. It changes no source, so that no shard puts another's imports out of date.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use amends_lean::text::{position_of, relocate_all};
use amends_lean::{Source, Span};
use amends_protocol::{Event, HolePlace, RunEvent};
use amends_store::Journal;
use toml::Table;

use super::{Batch, Frozen, Line, Load, rows_in, spent_in};
use crate::bench::{Bench, Contest, Row};
use crate::queue::Position;
use crate::{Context, Error, Queue, Result, Selection};

impl Frozen {
    /// The file as it is now, with each of the `wanted` holes that is still there, and its index.
    pub(super) fn today(&self, wanted: impl Fn(usize) -> bool) -> Result<(Selection, Vec<usize>)> {
        let source = Source::read(&self.path)?;
        let moved = relocate_all(&self.text, &self.holes, source.text());
        let follow = |index: usize| Some((moved[index]?, index));
        let holes = (0..self.holes.len()).filter(|&index| wanted(index)).filter_map(follow);
        let (places, indices): (Vec<Span>, _) = holes.unzip();
        let path = self.path.canonicalize().map_err(amends_lean::Error::at(&self.path))?;
        let shown = self.path.clone();
        Ok((Selection { path, shown, source, places, is_exact: false, is_found: false }, indices))
    }
}

/// A shard that this process has taken over.
pub struct Shard {
    /// The batch's settings, with what is left of this shard's budget.
    pub settings: Table,
    contest: Option<Contest>,
    load: Load,
    known: Vec<Line>,
    journal: Mutex<Journal>,
    /// From a hole's position today to its indices in the plan.
    indices: Mutex<HashMap<Position, (usize, usize)>>,
    failure: Mutex<Option<String>>,
}

impl Shard {
    pub fn open(batch: &Batch, shard: usize) -> Result<Arc<Shard>> {
        let manifest = &batch.manifest;
        let last = manifest.shards.len().saturating_sub(1);
        let missing = || Error::Input(format!("this batch has the shards 0 to {last}"));
        let share = manifest.shards.get(shard).ok_or_else(missing)?;
        let (journal, known) = Journal::open(&batch.results_path(shard))?;
        let (mut settings, spent) = (manifest.settings.clone(), spent_in(&known));
        let tokens = share.max_tokens.saturating_sub(spent.output_tokens);
        settings.insert("max_tokens".into(), i64::try_from(tokens).unwrap_or(i64::MAX).into());
        settings.insert("max_cost".into(), (share.max_cost - spent.known_cost).max(0.0).into());
        settings.extend(
            manifest.requests_per_minute.map(|it| ("requests_per_minute".into(), it.into())),
        );
        Ok(Arc::new(Shard {
            settings,
            contest: manifest.contest.clone(),
            load: batch.load(shard)?,
            known,
            journal: journal.into(),
            indices: Mutex::default(),
            failure: Mutex::default(),
        }))
    }

    fn save(&self, line: &Line) -> Result<()> {
        Ok(self.journal.lock().expect("not poisoned").append(line)?)
    }

    fn fail(&self, message: String) {
        self.failure.lock().expect("not poisoned").get_or_insert(message);
    }

    /// Works on what has no result yet. Give its events to [`Shard::hear`], and then [`Shard::end`] it.
    pub async fn run(self: Arc<Shard>, context: Context) -> Result<()> {
        if let Some(Line::Finished {}) = self.known.last() {
            return Ok(());
        }
        if let Some(contest) = &self.contest {
            let save = &mut |row: &Row| {
                row.message
                    .iter()
                    .filter(|_| row.verdict.is_mishap())
                    .for_each(|it| self.fail(it.clone()));
                self.save(&Line::Row(row.clone().into()))
            };
            let (context, known, rows) = (&context, &rows_in(&self.known), Vec::new());
            let mut bench = Bench { context, contest, known, save, rows, used: Default::default() };
            return Box::pin(bench.run(&self.load.samples)).await;
        }
        let at = |line: &Line| if let Line::Hole { at, .. } = line { Some(*at) } else { None };
        let (done, mut files) =
            (self.known.iter().filter_map(at).collect::<HashSet<_>>(), Vec::new());
        for (index, frozen) in self.load.files.iter().enumerate() {
            let (file, holes) = match frozen.today(|hole| !done.contains(&(index, hole))) {
                Ok(found) => found,
                Err(error) => {
                    context.emit(Event::Failed { message: error.to_string(), holes: Vec::new() });
                    continue;
                }
            };
            for (place, hole) in file.places.iter().zip(holes) {
                let (line, column) = position_of(file.source.text(), place.start);
                let key = (file.shown.clone(), line, column);
                self.indices.lock().expect("not poisoned").insert(key, (index, hole));
            }
            files.extend((!file.places.is_empty()).then_some(file));
        }
        Box::pin(Queue { files, dry_run: true, ..Queue::default() }.run(context.clone())).await?;
        if context.is_stopped() { Err(Error::Stopped) } else { Ok(()) }
    }

    pub fn hear(&self, event: &Event) -> Result<()> {
        match event {
            Event::Run { entry, .. } if let RunEvent::CallFinished { spent, .. } = entry.event => {
                self.save(&Line::Spent(spent))
            }
            Event::HoleFinished { report } if !report.was_stopped => {
                let HolePlace { file, line, column, .. } = report.place.clone();
                let at = self.indices.lock().expect("not poisoned").remove(&(file, line, column));
                let script = report.script.clone();
                at.map_or(Ok(()), |at| {
                    self.save(&Line::Hole { at, report: report.clone(), script })
                })
            }
            Event::Failed { message, .. } => {
                self.fail(message.clone());
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Records how [`Shard::run`] ended. Returns whether all of the work is done.
    pub fn end(&self, result: &Result<()>) -> Result<bool> {
        match (result, self.failure.lock().expect("not poisoned").take()) {
            (Ok(()), None) => return self.save(&Line::Finished {}).map(|()| true),
            (Err(Error::Stopped), _) => {}
            (Err(error), _) => self.save(&Line::Failed(error.to_string()))?,
            (Ok(()), Some(failure)) => self.save(&Line::Failed(failure))?,
        }
        Ok(false)
    }
}
