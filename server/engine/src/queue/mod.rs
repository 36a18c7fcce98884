//! Works through files on disk: which comes when, how many at once, and what is remembered.

mod file;
mod graph;
mod lock;
mod memory;
mod monitor;
mod reorder;
mod schedule;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use amends_lean::{Candidate, Project, check_writable, has_lakefile, is_dependency};
use amends_protocol::{Event, HoleReport, Settings};
use futures::StreamExt;
use futures::stream::FuturesUnordered;

use self::file::FileJob;
pub(crate) use self::graph::{Graph, own_files};
pub use self::lock::FileLock;
pub(crate) use self::memory::Memory;
use self::monitor::Monitor;
use self::schedule::{Measures, Schedule};
use crate::rework::Rework;
use crate::target::{Seek, select_for};
use crate::{Context, Error, Result, Selection, Target, check_provers};

/// A file, a line and a column.
pub type Position = (PathBuf, usize, usize);

/// What is done at each place of a file.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Work {
    #[default]
    Prove,
    Deep,
    Rework(Rework),
    /// Judges proofs that were found elsewhere. Each comes with who found it.
    Merge(HashMap<Position, (Candidate, String)>),
}

impl Work {
    pub fn workflow(&self) -> &'static str {
        match self {
            Work::Prove | Work::Merge(_) => "prove",
            Work::Deep => "deep",
            Work::Rework(rework) => rework.workflow(),
        }
    }

    pub fn select(&self, targets: &[Target]) -> Result<Vec<Selection>> {
        select_for(targets, self.seeks())
    }

    fn seeks(&self) -> Seek {
        if matches!(self, Work::Rework(_)) { Seek::Proofs } else { Seek::Holes }
    }
}

#[derive(Default)]
pub struct Queue {
    pub files: Vec<Selection>,
    /// They are looked through again at the end, for files that have gained holes.
    pub folders: Vec<Target>,
    pub work: Work,
    pub dry_run: bool,
    /// Search again even where nothing has changed.
    pub retry: bool,
}

/// What the files of one queue share.
struct Common<'a> {
    context: &'a Context,
    queue: &'a Queue,
    /// The modules that this command has changed.
    written: Mutex<Vec<String>>,
    /// Two builds at once would write the same files.
    building: tokio::sync::Mutex<()>,
    /// In all files, since they share the budget for models.
    holes_left: AtomicUsize,
    monitor: Mutex<Option<Monitor>>,
}

impl Queue {
    pub fn new(targets: &[Target], work: Work, dry_run: bool) -> Result<Queue> {
        let folders = targets.iter().filter(|it| it.path.is_dir()).cloned().collect();
        Ok(Queue { files: work.select(targets)?, folders, work, dry_run, retry: false })
    }

    /// A file that fails does not stop the others.
    pub async fn run(mut self, context: Context) -> Result<()> {
        let mut files = std::mem::take(&mut self.files);
        let root = files
            .iter()
            .find(|it| it.is_found && !self.dry_run)
            .map(|it| Project::root_of(&it.path));
        let common = Common {
            context: &context,
            queue: &self,
            written: Mutex::default(),
            building: Default::default(),
            holes_left: AtomicUsize::new(0),
            monitor: Mutex::new(
                root.filter(|it| has_lakefile(it))
                    .map(|it| Monitor::new(&it, self.work.workflow())),
            ),
        };
        let (mut seen, mut holes) = (HashSet::new(), 0);
        let result = loop {
            seen.extend(files.iter().map(|file| file.path.clone()));
            holes += files.iter().map(|file| file.places.len()).sum::<usize>();
            context.emit(Event::Planned { holes });
            match common.work_through(&files).await {
                Ok(true) if !files.is_empty() && self.work.seeks() == Seek::Holes => {}
                result => break result,
            }
            files = self.work.select(&self.folders).unwrap_or_default();
            files.retain(|file| !seen.contains(&file.path));
        };
        let state = match result {
            _ if context.is_stopped() => "stopped",
            Ok(true) => "finished",
            _ => "failed",
        };
        common.monitor(|it| it.finished(state));
        result.map(drop)
    }
}

impl Common<'_> {
    fn monitor(&self, tell: impl FnOnce(&mut Monitor)) {
        self.monitor.lock().expect("not poisoned").as_mut().map(tell);
    }

    fn report(&self, report: HoleReport) {
        self.monitor(|it| it.hole_finished(&report));
        self.context.emit(Event::HoleFinished { report: report.into() });
    }

    fn settings(&self, file: &Selection) -> Result<Settings> {
        let settings = self.context.engine.config.settings(&file.path)?;
        if let Work::Merge(_) = self.queue.work {
            return Ok(settings.without_models());
        }
        check_provers(&settings)?;
        match &self.queue.work {
            Work::Rework(rework) => rework.settings(settings),
            _ => Ok(settings),
        }
    }

    async fn plan(&self, files: &[Selection], settings: &Settings) -> Result<Schedule> {
        let paths = files.iter().map(|file| file.path.clone()).collect::<Vec<_>>();
        let graph = if files.len() > 1 || files[0].is_found {
            Graph::of(&paths)
        } else {
            Graph::alone(&paths[0])
        };
        let mut schedule = Schedule::new(graph, files);
        let (mut order, mut by) = (schedule.preview(&[]), "rules");
        if settings.reorder
            && settings.names_model()
            && files.len() > 1
            && self.queue.work.seeks() == Seek::Holes
        {
            let asking =
                reorder::preferred(self.context, settings, files, &schedule.measures, &order);
            let preferred = Box::pin(asking).await?;
            (order, by) = (schedule.preview(&preferred), "model");
        }
        self.monitor(|it| {
            it.planned(order.iter().map(|&file| &schedule.measures[file]).collect(), by)
        });
        Ok(schedule)
    }

    /// Returns whether it got to the end.
    async fn work_through(&self, files: &[Selection]) -> Result<bool> {
        let (context, queue) = (self.context, self.queue);
        let Some(first) = files.first() else { return Ok(true) };
        for file in files.iter().filter(|_| !queue.dry_run) {
            if is_dependency(&file.path) {
                let file = file.shown.display();
                return Err(Error::Input(format!("{file} belongs to a dependency; use --dry-run")));
            }
            check_writable(&file.shown)?;
        }
        let settings = self.settings(first)?;
        self.holes_left.store(files.iter().map(|it| it.places.len()).sum(), Ordering::Relaxed);
        let mut schedule = self.plan(files, &settings).await?;
        let mut projects = HashMap::<PathBuf, String>::new();
        let (mut in_hand, mut busy) = (FuturesUnordered::new(), Vec::new());
        let (mut last_failure, mut goes_on) = (None, true);
        loop {
            while goes_on && !context.is_stopped() && in_hand.len() < settings.agents.get() {
                // A file that someone else holds waits until there is nothing else to do.
                let next = schedule.next(in_hand.is_empty() && busy.is_empty());
                let Some(index) = next.or_else(|| busy.pop()) else { break };
                let file = &files[index];
                let lock = (!queue.dry_run).then(|| FileLock::try_take(&file.path, false));
                if next.is_some() && matches!(lock, Some(None)) {
                    busy.push(index);
                    continue;
                }
                let imports = (file.is_found
                    && matches!(queue.work, Work::Prove | Work::Deep)
                    && !queue.dry_run)
                    .then(|| {
                        let project = projects.entry(Project::root_of(&file.path));
                        project.or_insert_with_key(|root| memory::project_digest(root)).clone()
                            + &schedule.graph.digest_of_imports(index)
                    });
                in_hand.push(async move {
                    let _visit = context.engine.pool.visit(&file.path, files.len());
                    (index, Box::pin(self.work_on(file, lock, imports)).await)
                });
            }
            let Some((index, result)) = in_hand.next().await else {
                return Ok(goes_on && !context.is_stopped());
            };
            schedule.finish(index);
            self.monitor(|it| {
                it.file_finished(
                    &files[index].shown,
                    result.as_ref().err().map(|it| it.0.to_string()),
                )
            });
            match result {
                Ok(()) => {}
                Err((Error::Stopped, holes)) => holes.into_iter().for_each(|it| self.report(it)),
                // The same cause twice is no fault of one file, and would only be repeated.
                Err((error, _)) if last_failure == Some(error.to_string()) => goes_on = false,
                Err((error, holes)) => {
                    goes_on &= !matches!(
                        error,
                        Error::Provider(_) | Error::Store(_) | Error::Settings(..)
                    );
                    context.emit(Event::Failed {
                        message: last_failure.insert(error.to_string()).clone(),
                        holes,
                    });
                }
            }
        }
    }

    /// An error comes with reports for the holes that it kept us from finishing.
    async fn work_on(
        &self,
        file: &Selection,
        lock: Option<Option<FileLock>>,
        imports: Option<String>,
    ) -> Result<(), (Error, Vec<HoleReport>)> {
        let (context, queue) = (self.context, self.queue);
        let bare = |error| (error, Vec::new());
        let _lock = match lock {
            Some(None) => Some(
                context
                    .unless_stopped(FileLock::take(context, &file.path, false))
                    .await
                    .map_err(bare)?,
            ),
            lock => lock.flatten(),
        };
        self.monitor(|it| it.assigned(&file.shown));
        let (file, settings) = (
            &file.refreshed(queue.work.seeks()).map_err(bare)?,
            self.settings(file).map_err(bare)?,
        );
        let mut memory = imports
            .map(|imports| Memory::of(&file.path, &(imports + queue.work.workflow()), &settings));
        memory.iter_mut().filter(|_| queue.retry).for_each(Memory::forget_findings);
        let mut job = FileJob::new(self, file, settings, memory);
        let result = job.run().await;
        if let Some(memory) = job.memory.take() {
            memory.save(result.is_ok());
        }
        if queue.dry_run {
            context.emit(Event::Previewed { diff: file.source.diff(&file.shown, &job.source) });
        } else if job.source.raw() != file.source.raw() {
            let warnings = Box::pin(crate::formalize::keep_in_step(context, &file.path)).await;
            warnings.iter().for_each(|warning| tracing::warn!("{warning:?}"));
        }
        result.map_err(|error| (error.clone(), job.abandon(&error)))
    }
}
