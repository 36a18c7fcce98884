//! Writes a file's proofs and reports its holes, and follows them if the file has changed meanwhile.

use std::time::{Duration, Instant};

use amends_lean::text::relocate_all;
use amends_lean::{Source, Span};
use amends_protocol::{HolePlace, HoleReport};
use serde_json::json;

use super::{FileJob, Item, WRITE_INTERVAL};
use crate::queue::Work;
use crate::workflows::Blocker;
use crate::{Error, Outcome, Result, Solved};

/// A file that changes this often under us is being edited; the editor is the place to ask.
const MAX_REREADS: usize = 20;

impl FileJob<'_> {
    /// Runs the gate's last layer on the waiting proofs, writes them, and reports their holes.
    pub(super) async fn write(&mut self) -> Result<()> {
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
                || !self.dry_run
                    && !self.context.change.replace(&self.file.path, &self.source, &new)?
            {
                return self.reread();
            }
            self.common
                .written
                .lock()
                .expect("not poisoned")
                .extend((!self.dry_run).then(|| proof.before().module().to_owned()));
            for item in &mut self.queue {
                let start = item.span.start + new.text().len() - self.source.text().len();
                item.span = Span::at(start, item.span.range().len());
            }
            self.source = new;
        }
        for item in std::mem::take(&mut self.searched) {
            if let Some(report) = item.remembered {
                let place = HolePlace {
                    file: item.place.file,
                    line: item.place.line,
                    column: item.place.column,
                    ..report.place
                };
                self.common.report(HoleReport { place, remembered: true, run: None, ..*report });
                continue;
            }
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
        let report = solved.report(place, spent, filled);
        if let Some(blocker) = Blocker::of(report.status, report.run.is_some()).filter(|_| !filled)
        {
            let (file, line, route) = (&report.place.file, report.place.line, blocker.route());
            let fields = json!({
                "file": file, "line": line, "blocker": blocker,
                "workflow": route.workflow, "reason": route.advice,
            });
            self.common.monitor(|it| it.log("advised", fields));
        }
        self.common.report(report);
    }

    fn search_again(&mut self) {
        for item in self.searched.drain(..).rev() {
            self.queue.push_front(Item { remembered: None, ..item });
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
        if new.text() == self.source.text() {
            self.source = new;
            return Ok(());
        }
        let spans = self.queue.iter().map(|item| item.span).collect::<Vec<_>>();
        let moved = relocate_all(self.source.text(), &spans, new.text());
        for (mut item, moved) in std::mem::take(&mut self.queue).into_iter().zip(moved) {
            match moved {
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
    pub fn abandon(&mut self, error: &Error) -> Vec<HoleReport> {
        self.search_again();
        self.count(0);
        // Of a file's proofs, only the one in hand is known to have needed anything.
        if matches!(self.common.queue.work, Work::Rework(_)) {
            self.queue.retain(|item| !item.place.goal.is_empty());
        }
        let report = |item: Item| {
            let run = item.solved.and_then(|solved| solved.run);
            Solved { outcome: Outcome::of_error(error), run }.report(item.place, item.spent, false)
        };
        self.queue.drain(..).map(report).collect()
    }
}
