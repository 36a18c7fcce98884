//! Fills the holes of files on disk.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use amends_lean::text::{position_of, relocate};
use amends_lean::{Audited, Document, Source, Span, check_writable, is_dependency};
use amends_protocol::{Event, HolePlace, HoleReport, Settings};

use crate::{
    Context, Error, Found, Outcome, Result, Selection, Solved, check_provers, place_of, solve,
};

/// Proofs wait this long to be written, so that the rest of the file is checked once for many.
const WRITE_INTERVAL: Duration = Duration::from_secs(10);
/// A file that changes this often under us is being edited; the editor is the place to ask.
const MAX_REREADS: usize = 20;

/// Fills the selected holes, file by file. A file that fails does not stop the others.
pub async fn prove_files(context: Context, files: Vec<Selection>, dry_run: bool) -> Result<()> {
    for file in files.iter().filter(|_| !dry_run) {
        if is_dependency(&file.path) {
            let file = file.shown.display();
            return Err(Error::Input(format!("{file} belongs to a dependency; use --dry-run")));
        }
        check_writable(&file.shown)?;
    }
    let mut holes = files.iter().map(|file| file.places.len()).sum();
    context.emit(Event::Planned { holes });
    let mut written = Vec::new();
    let mut last_failure = None;
    for file in files {
        if context.is_stopped() {
            break;
        }
        let settings = context.engine.config.settings(&file.path)?;
        check_provers(&settings)?;
        holes -= file.places.len();
        let mut job = FileJob::new(&context, &file, settings, dry_run);
        (job.holes_after, job.written) = (holes, written);
        let result = job.run().await;
        written = std::mem::take(&mut job.written);
        if !dry_run && job.source.raw() != file.source.raw() {
            let warnings = Box::pin(crate::formalize::keep_in_step(&context, &file.path)).await;
            warnings.iter().for_each(|warning| tracing::warn!("{warning:?}"));
        }
        context.engine.pool.close(&file.path);
        let holes = result.as_ref().err().map(|error| job.abandon(error)).unwrap_or_default();
        if dry_run {
            context.emit(Event::Previewed { diff: file.source.diff(&file.shown, &job.source) });
        }
        match result {
            Ok(()) | Err(Error::Stopped) => {
                holes
                    .into_iter()
                    .for_each(|it| context.emit(Event::HoleFinished { report: it.into() }));
            }
            // The same cause twice is no fault of one file, and would only be repeated.
            Err(error) if last_failure == Some(error.to_string()) => break,
            Err(error) => {
                last_failure = Some(error.to_string());
                context.emit(Event::Failed { message: error.to_string(), holes });
                if matches!(error, Error::Provider(_) | Error::Store(_)) {
                    break;
                }
            }
        }
    }
    Ok(())
}

/// A place that may be a hole.
struct Item {
    /// In the text on disk.
    span: Span,
    /// With the line and column that it had when we started.
    place: HolePlace,
    /// From a search in a text that has changed since, or from one that waits to be reported.
    solved: Option<Solved>,
    spent: Duration,
}

struct FileJob<'a> {
    context: &'a Context,
    file: &'a Selection,
    settings: Settings,
    dry_run: bool,
    /// What is on disk; in a dry run, what would be.
    source: Source,
    queue: VecDeque<Item>,
    /// Searched, and reported once the proofs among them are written.
    searched: Vec<Item>,
    unwritten: Option<Audited>,
    write_by: Instant,
    /// Set once a batch has failed the last layer; then each proof takes it alone.
    confirm_each: bool,
    rereads: usize,
    /// In the files that follow, which share the budget for models.
    holes_after: usize,
    /// The modules that this command has changed.
    written: Vec<String>,
}

impl<'a> FileJob<'a> {
    fn new(context: &'a Context, file: &'a Selection, settings: Settings, dry_run: bool) -> Self {
        let item = |&span: &Span| {
            let (line, column) = position_of(file.source.text(), span.start);
            let place =
                HolePlace { file: file.shown.clone(), line, column, ..HolePlace::default() };
            Item { span, place, solved: None, spent: Duration::ZERO }
        };
        FileJob {
            context,
            file,
            settings,
            dry_run,
            source: file.source.clone(),
            queue: file.places.iter().map(item).collect(),
            searched: Vec::new(),
            unwritten: None,
            write_by: Instant::now() + WRITE_INTERVAL,
            confirm_each: false,
            rereads: 0,
            holes_after: 0,
            written: Vec::new(),
        }
    }

    async fn run(&mut self) -> Result<()> {
        self.context.activity(self.context.engine.opening_activity(&self.file.path));
        let mut holes = 0;
        while !self.queue.is_empty() {
            let result = self.search_next().await;
            holes += usize::from(matches!(result, Ok(true)));
            // The next search may be a long one with a model, which a finished proof must not wait for.
            let is_due = self.unwritten.is_none()
                || self.confirm_each
                || self.settings.names_model()
                || Instant::now() >= self.write_by;
            if is_due || self.queue.is_empty() || result.is_err() {
                self.write().await?;
            }
            result?;
        }
        if holes == 0 && self.file.is_exact { Err(self.file.no_hole()) } else { Ok(()) }
    }

    async fn open(&self) -> Result<Document> {
        let open =
            |settings| self.context.engine.open(&self.file.path, self.source.text(), settings);
        let is_ours =
            |target: &String| self.written.iter().any(|it| target.split(':').next() == Some(it));
        let building = Settings { build: true, ..self.settings.clone() };
        match open(&self.settings).await {
            // What our own writes put out of date is ours to rebuild. Anything else may take hours.
            Err(Error::Lean(amends_lean::Error::StaleImports(_, stale)))
                if !stale.is_empty() && stale.iter().all(is_ours) =>
            {
                self.context.activity("rebuilding the imports that were just changed");
                open(&building).await
            }
            opened => opened,
        }
    }

    fn should_write<'o>(&self, outcome: &'o Outcome) -> Option<&'o Audited> {
        let Outcome::Found(found) = outcome else { return None };
        (found.audited.assumes.is_empty() || self.settings.assume_sorries).then_some(&found.audited)
    }

    /// Searches at the first place of the queue. Returns whether it is a hole.
    async fn search_next(&mut self) -> Result<bool> {
        let context = self.context;
        // Proofs that wait to be written are in the text already, so they serve the holes below.
        let document = match &self.unwritten {
            Some(audited) => audited.after().clone(),
            None => context.unless_stopped(self.open()).await??,
        };
        let item = &self.queue[0];
        let from_end = self.source.text().len() - item.span.start;
        let span = Span::at(document.text().len() - from_end, item.span.range().len());
        let Some(hole) = context.unless_stopped(document.first_hole(span)).await?? else {
            self.queue.pop_front();
            return Ok(false);
        };
        let started = Instant::now();
        let HolePlace { line, column, .. } = item.place;
        let place = HolePlace { line, column, ..place_of(&hole, &self.file.shown) };
        context.emit(Event::HoleStarted { place: place.clone() });
        let known = match item.solved.clone() {
            Some(Solved { outcome: Outcome::Found(found), run }) => self
                .still_holds(found.again(&hole).await?)
                .await?
                .map(|outcome| Solved { outcome, run }),
            solved => solved.filter(|_| place.goal == item.place.goal),
        };
        // If the search fails, its report still says what the hole is.
        self.queue[0].place = place;
        context.update_job(|job| job.holes_left = self.queue.len() + self.holes_after);
        let solved = match known {
            Some(solved) => Ok(solved),
            None => solve(context, &hole, &self.settings, self.confirm_each).await,
        };
        self.queue[0].spent += started.elapsed();
        let Solved { mut outcome, run } = solved?;
        // A proof that is only shown joins no batch, so it takes the last layer now.
        if let (Outcome::Found(found), None) = (&outcome, self.should_write(&outcome))
            && let Err(reason) = found.audited.confirm().await?
        {
            outcome = Outcome::Unproved(reason);
        }

        let audited = self.should_write(&outcome).cloned();
        self.queue[0].solved = Some(Solved { outcome, run });
        self.unwritten = match (self.unwritten.clone(), audited) {
            (Some(earlier), Some(next)) => match earlier.followed_by(&next) {
                Some(both) => Some(both),
                // Its helpers go above an earlier proof. Write that first; this is judged again.
                None => return self.write().await.map(|()| true),
            },
            (earlier, next) => earlier.or(next),
        };
        self.searched.extend(self.queue.pop_front());
        Ok(true)
    }

    async fn still_holds(&self, found: Option<Found>) -> Result<Option<Outcome>> {
        let Some(found) = found else { return Ok(None) };
        let holds = !self.confirm_each || found.audited.confirm().await?.is_ok();
        Ok(holds.then(|| Outcome::Found(Box::new(found))))
    }

    /// Runs the gate's last layer on the waiting proofs, writes them, and reports their holes.
    async fn write(&mut self) -> Result<()> {
        if let Some(audited) = self.unwritten.take() {
            self.context.activity("checking the rest of the file");
            let started = Instant::now();
            let Ok(proof) = audited.confirm().await? else {
                self.confirm_each = true;
                self.search_again();
                return Ok(());
            };
            // In a long file, keep this check to a small share of the time.
            self.write_by = Instant::now() + WRITE_INTERVAL.max(started.elapsed() * 5);
            let new = self.source.with(&proof).expect("the proof was judged on this text");
            let is_current = *proof.before() == self.open().await?;
            if !is_current
                || !self.dry_run && !self.source.replace_on_disk(&self.file.path, &new)?
            {
                return self.reread();
            }
            self.written.extend((!self.dry_run).then(|| proof.before().module().to_owned()));
            for item in &mut self.queue {
                let start = item.span.start + new.text().len() - self.source.text().len();
                item.span = Span::at(start, item.span.range().len());
            }
            self.source = new;
        }
        for item in std::mem::take(&mut self.searched) {
            let solved = item.solved.expect("it was searched");
            self.report(
                &solved,
                item.place,
                item.spent,
                self.should_write(&solved.outcome).is_some(),
            );
        }
        Ok(())
    }

    fn report(&self, solved: &Solved, place: HolePlace, spent: Duration, filled: bool) {
        self.context
            .emit(Event::HoleFinished { report: Box::new(solved.report(place, spent, filled)) });
    }

    fn search_again(&mut self) {
        for item in self.searched.drain(..).rev() {
            self.queue.push_front(item);
        }
    }

    /// The file or its imports changed. Follows each hole into the new text, with its proof.
    fn reread(&mut self) -> Result<()> {
        self.search_again();
        self.rereads += 1;
        if self.rereads > MAX_REREADS {
            let file = self.file.shown.display();
            return Err(Error::Input(format!(
                "{file} keeps changing; try again when it is at rest"
            )));
        }
        let new = if self.dry_run { self.source.clone() } else { Source::read(&self.file.path)? };
        for mut item in std::mem::take(&mut self.queue) {
            match relocate(self.source.text(), item.span, new.text()) {
                Some(span) => {
                    item.span = span;
                    self.queue.push_back(item);
                }
                None if item.solved.is_some() => {
                    let outcome =
                        Outcome::Error("the hole was edited during the search".to_owned());
                    self.report(&outcome.into(), item.place, item.spent, false);
                }
                None => {}
            }
        }
        self.source = new;
        Ok(())
    }

    /// Reports for the holes that `error` kept us from finishing.
    fn abandon(&mut self, error: &Error) -> Vec<HoleReport> {
        self.search_again();
        let solved = Solved::from(Outcome::of_error(error));
        self.queue.drain(..).map(|item| solved.report(item.place, item.spent, false)).collect()
    }
}
