//! Works on the places of one file on disk, and writes what passes the gate.

mod writing;

use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use amends_lean::text::{line_around, position_of};
use amends_lean::{Audited, Candidate, Document, Hole, Source, Span};
use amends_protocol::{Event, HolePlace, HoleReport, Settings};
use serde_json::json;

use super::memory::{Memory, Recalled};
use super::{Common, Work};
use crate::rework::{Rework, Site, errors_outside_proofs};
use crate::run::Limits;
use crate::solve::{Route, solve_by};
use crate::workflows::Blocker;
use crate::{Context, Error, Found, Outcome, Result, Selection, Solved, place_of};

/// Proofs wait this long to be written, so that the rest of the file is checked once for many.
const WRITE_INTERVAL: Duration = Duration::from_secs(10);

/// A place that may be a hole.
struct Item {
    /// In the text on disk.
    span: Span,
    /// With the line and column that it had when we started.
    place: HolePlace,
    /// From a search in a text that has changed since, or from one that waits to be reported.
    solved: Option<Solved>,
    /// From an earlier command.
    remembered: Option<Box<HoleReport>>,
    spent: Duration,
}

pub struct FileJob<'a> {
    common: &'a Common<'a>,
    context: &'a Context,
    file: &'a Selection,
    settings: Settings,
    dry_run: bool,
    pub memory: Option<Memory>,
    /// What is on disk; in a dry run, what would be.
    pub source: Source,
    queue: VecDeque<Item>,
    /// Searched, and reported once the proofs among them are written.
    searched: Vec<Item>,
    unwritten: Option<Audited>,
    /// Kept from a place that needed nothing, as most do in `repair`, for the next.
    opened: Option<Document>,
    write_by: Instant,
    /// Set once a batch has failed the last layer; then each proof takes it alone.
    confirm_each: bool,
    rereads: usize,
    /// How many of the queue's places are in the count of all files.
    counted: usize,
}

impl<'a> FileJob<'a> {
    pub fn new(
        common: &'a Common<'a>,
        file: &'a Selection,
        settings: Settings,
        memory: Option<Memory>,
    ) -> Self {
        // Each line is counted once, as long as the places are in order.
        let (text, mut from, mut line) = (file.source.text(), 0, 1);
        let item = |&span: &Span| {
            if span.start < from {
                (from, line) = (0, 1);
            }
            let (lines, column) = position_of(&text[from..], span.start - from);
            (from, line) = (line_around(text, span.start).start, line + lines - 1);
            let place =
                HolePlace { file: file.shown.clone(), line, column, ..HolePlace::default() };
            Item { span, place, solved: None, remembered: None, spent: Duration::ZERO }
        };
        FileJob {
            common,
            context: common.context,
            file,
            settings,
            dry_run: common.queue.dry_run,
            memory,
            source: file.source.clone(),
            queue: file.places.iter().map(item).collect(),
            searched: Vec::new(),
            unwritten: None,
            opened: None,
            write_by: Instant::now() + WRITE_INTERVAL,
            confirm_each: false,
            rereads: 0,
            counted: file.places.len(),
        }
    }

    pub async fn run(&mut self) -> Result<()> {
        let mut holes = 0;
        if let Work::Rework(Rework::Repair | Rework::Eliminate(_)) = self.common.queue.work
            && !self.file.is_exact
        {
            // Asked about the whole file, Lean checks its proofs side by side, not one by one.
            let document = self.open_aloud().await?;
            self.context.unless_stopped(document.notes(document.text().span())).await??;
        }
        while !self.queue.is_empty() {
            let result = Box::pin(self.search_next()).await;
            self.count(self.queue.len());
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
        match &self.common.queue.work {
            Work::Rework(Rework::Repair) if !self.file.is_exact => {
                let document = self.context.unless_stopped(self.open()).await??;
                let errors = self
                    .context
                    .unless_stopped(errors_outside_proofs(&document, &self.file.shown))
                    .await??;
                errors.into_iter().for_each(|report| self.common.report(report));
                Ok(())
            }
            Work::Prove | Work::Deep if holes == 0 && self.file.is_exact => {
                Err(self.file.no_hole())
            }
            _ => Ok(()),
        }
    }

    /// Makes `left` this file's part in the count of places that are left.
    fn count(&mut self, left: usize) {
        let was = std::mem::replace(&mut self.counted, left);
        let update = |all: usize| Some((all + left).saturating_sub(was));
        let _ = self.common.holes_left.try_update(Ordering::Relaxed, Ordering::Relaxed, update);
    }

    async fn open(&self) -> Result<Document> {
        let open =
            |settings| self.context.engine.open(&self.file.path, self.source.text(), settings);
        let is_ours = |target: &String| {
            self.common
                .written
                .lock()
                .expect("not poisoned")
                .iter()
                .any(|it| target.split(':').next() == Some(it))
        };
        let building = Settings { build: true, ..self.settings.clone() };
        match open(&self.settings).await {
            // What our own writes put out of date is ours to rebuild. Anything else may take hours.
            Err(Error::Lean(amends_lean::Error::StaleImports(_, stale)))
                if !stale.is_empty() && stale.iter().all(is_ours) =>
            {
                self.context.activity("rebuilding the imports that were just changed");
                let _alone = self.common.building.lock().await;
                open(&building).await
            }
            opened => opened,
        }
    }

    async fn open_aloud(&self) -> Result<Document> {
        self.context.activity(self.context.engine.opening_activity(&self.file.path));
        self.context.unless_stopped(self.open()).await?
    }

    fn should_write<'o>(&self, outcome: &'o Outcome) -> Option<&'o Audited> {
        let Outcome::Found(found) = outcome else { return None };
        // A reworked proof comes only if it assumes no more than the old one did.
        let is_rework = matches!(self.common.queue.work, Work::Rework(_));
        (found.audited.assumes.is_empty() || self.settings.assume_sorries || is_rework)
            .then_some(&found.audited)
    }

    /// Searches at the first place of the queue. Returns whether it is a hole.
    async fn search_next(&mut self) -> Result<bool> {
        let context = self.context;
        // Proofs that wait to be written are in the text already, so they serve the holes below.
        let text =
            self.unwritten.as_ref().map_or(self.source.text(), |it| it.after().text()).clone();
        let from_end = self.source.text().len() - self.queue[0].span.start;
        let span = Span::at(text.len() - from_end, self.queue[0].span.range().len());
        let recalled = self.memory.as_mut().map_or(Recalled::Nothing, |it| it.recall(&text, span));
        if let Recalled::Same(report) = recalled {
            let item = self.queue.pop_front().expect("the queue is not empty");
            let Some(report) = report else { return Ok(false) };
            self.searched.push(Item { remembered: Some(report), ..item });
            return Ok(true);
        }
        let document = match (&self.unwritten, self.opened.take()) {
            (Some(audited), _) => audited.after().clone(),
            (None, Some(opened)) if *opened.text() == text => opened,
            _ => self.open_aloud().await?,
        };
        let Some((hole, site)) = context.unless_stopped(self.hole_at(&document, span)).await??
        else {
            self.memory.iter_mut().for_each(|memory| memory.record(&text, span, None));
            self.queue.pop_front();
            self.opened = Some(document);
            return Ok(false);
        };
        let (started, item) = (Instant::now(), &self.queue[0]);
        let HolePlace { line, column, .. } = item.place;
        let place = HolePlace { line, column, ..place_of(&hole, &self.file.shown) };
        context.emit(Event::HoleStarted { place: place.clone() });
        let known = match item.solved.clone() {
            Some(Solved { outcome: Outcome::Found(found), run }) => {
                let again = match &site {
                    Some(site) => site.again(&found).await?,
                    None => found.again(&hole).await?,
                };
                self.still_holds(again).await?.map(|outcome| Solved { outcome, run })
            }
            solved => solved.filter(|_| place.goal == item.place.goal),
        };
        // If the search fails, its report still says what the hole is.
        self.queue[0].place = place.clone();
        context.update_job(|job| job.holes_left = self.common.holes_left.load(Ordering::Relaxed));
        let is_stinted =
            self.settings.names_model() && Limits::is_running_low(context, &self.settings);
        let solved = match (known, &site) {
            (Some(solved), _) => Ok(solved),
            (None, _) if let Work::Merge(given) = &self.common.queue.work => {
                let given = given.get(&(self.file.path.clone(), line, column));
                context.unless_stopped(self.judge_given(&hole, given)).await.and_then(|it| it)
            }
            (None, Some(site)) => {
                Box::pin(site.rework(context, &self.settings, self.confirm_each)).await
            }
            (None, None) => {
                let route = self.route(&place, recalled);
                Box::pin(solve_by(context, &hole, &self.settings, self.confirm_each, route)).await
            }
        };
        self.queue[0].spent += started.elapsed();
        let Solved { mut outcome, run } = solved.inspect_err(|error| {
            let run = context.update_job(|job| job.broken_run.take());
            self.queue[0].solved = Some(Solved { outcome: Outcome::of_error(error), run });
        })?;
        // A proof that is only shown joins no batch, so it takes the last layer now.
        if let (Outcome::Found(found), None) = (&outcome, self.should_write(&outcome))
            && let Err(reason) = found.audited.confirm().await?
        {
            outcome = Outcome::Refused(reason);
        }
        // These hang on the text below, or on what other holes have spent, and are not remembered.
        let is_chance = matches!(outcome, Outcome::Refused(_))
            || is_stinted && matches!(outcome, Outcome::Unproved(_));
        let audited = self.should_write(&outcome).cloned();
        let solved = Solved { outcome, run };
        let report = solved.report(place, Duration::ZERO, false);

        if let Some(memory) = self.memory.as_mut().filter(|_| audited.is_none() && !is_chance) {
            memory.record(&text, span, Some(report));
        }
        self.queue[0].solved = Some(solved);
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

    async fn judge_given(
        &self,
        hole: &Hole,
        given: Option<&(Candidate, String)>,
    ) -> Result<Solved> {
        let mut judged = match given {
            Some((candidate, by)) => Found::judged(hole, candidate, by).await?,
            None => Err("It was found for another place.".to_owned()),
        };
        if let (Ok(found), true) = (&judged, self.confirm_each) {
            judged = found.audited.confirm().await?.and(judged);
        }
        let refused = |why| {
            Outcome::Refused(format!("its proof does not pass the gate in today's text. {why}"))
        };
        Ok(judged.map_or_else(refused, |found| Outcome::Found(found.into())).into())
    }

    /// For rework, the hole is where the proof stands, in a text without it.
    async fn hole_at(
        &self,
        document: &Document,
        span: Span,
    ) -> Result<Option<(Hole, Option<Site>)>> {
        Ok(match &self.common.queue.work {
            Work::Rework(rework) => {
                Site::at(rework, document, span).await?.map(|it| (it.hole.clone(), Some(it)))
            }
            _ => document.first_hole(span).await?.map(|hole| (hole, None)),
        })
    }

    /// Chooses by the hole's history how to begin.
    fn route(&self, place: &HolePlace, recalled: Recalled) -> Route {
        let failures = self.memory.as_ref().map_or(0, |memory| memory.failures(place));
        let blocker = if failures > 0 && self.settings.names_model() {
            Blocker::Stuck
        } else {
            Blocker::Hard
        };
        let is_deep = self.common.queue.work == Work::Deep;
        let route = Route {
            workflow: if is_deep { "deep" } else { &blocker.route().workflow },
            automation: match recalled {
                Recalled::AutomationFailed(said) if !is_deep => Some(said),
                _ => None,
            },
        };
        if failures > 0 || route.automation.is_some() {
            let reason = format!(
                "models have failed on this goal {failures} times; {}",
                route.automation.as_deref().unwrap_or("automation runs")
            );
            let fields = json!({
                "file": place.file, "line": place.line, "blocker": blocker,
                "workflow": route.workflow, "reason": reason,
            });
            self.common.monitor(|it| it.log("routed", fields));
        }
        route
    }

    async fn still_holds(&self, found: Option<Found>) -> Result<Option<Outcome>> {
        let Some(found) = found else { return Ok(None) };
        let holds = !self.confirm_each || found.audited.confirm().await?.is_ok();
        Ok(holds.then(|| Outcome::Found(Box::new(found))))
    }
}
