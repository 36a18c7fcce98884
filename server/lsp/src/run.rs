//! One run: searches at a hole, follows it through edits, and hands over the proof.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use amends_engine::{
    Context, Error, Found, Job, Outcome, Result, Solved, Task, check_provers, place_of, solve,
};
use amends_lean::outline::declaration_at;
use amends_lean::{Audited, Hole, Source, Span, VerifiedProof};
use amends_protocol::{Event, Settings};
use tokio::sync::watch;
use tower_lsp_server::ls_types::{MessageType, TextEdit};

use crate::buffer::Buffer;
use crate::deliver::workspace_edit;
use crate::progress::{Progress, notify};
use crate::state::{Offer, Run, RunId, Shared};
use crate::statement::{HOLE_GONE, Statement, watch_statement};

/// A text is checked again once typing has paused for this long.
const PAUSE: Duration = Duration::from_millis(150);
/// How long the editor has to show an edit that it said it applied.
const ECHO_TIME: Duration = Duration::from_secs(3);

/// Why a run ended, as its user is told.
enum End {
    Applied,
    Note(String),
}

/// The buffer at one moment, with the hole in it.
struct Snapshot {
    buffer: Buffer,
    source: Source,
    /// In the source's text.
    hole: Span,
    may_push: bool,
}

impl Snapshot {
    fn edits_for(&self, proof: &VerifiedProof) -> Vec<TextEdit> {
        let edits = self.source.edits_for(proof).expect("the proof was judged on this text");
        edits.into_iter().map(|edit| self.buffer.text_edit(edit)).collect()
    }
}

pub fn start(shared: &Arc<Shared>, path: &Path, hole: Span) {
    let mut state = shared.state();
    let is_running = state.runs.values().any(|run| run.path == path && run.hole == Some(hole));
    let Some(text) = state.buffers.get(path).filter(|_| !is_running).map(Buffer::text) else {
        return;
    };
    let Some(declaration) = declaration_at(&text, hole.start) else { return };
    let name = text[declaration.name.unwrap_or(declaration.keyword).range()].to_owned();
    state.last_run += 1;
    let id = state.last_run;
    let (changes, changed) = watch::channel(());
    let follower =
        |context| Follower { shared: shared.clone(), id, path: path.to_owned(), context, changed };
    let mut task = Task::start(&shared.engine, Job::default(), |context| follower(context).run());
    let run = Run {
        path: path.to_owned(),
        hole: Some(hole),
        statement: declaration.statement_words(&text),
        closed_text: None,
        was_closed: false,
        offer: None,
        context: task.context(),
        changes,
    };
    state.runs.insert(id, run);

    let shared = shared.clone();
    tokio::spawn(async move {
        let mut progress = Progress::begin(&shared, Some(id), &format!("Proving {name}")).await;
        while let Some(event) = task.next_event().await {
            progress.show(&event).await;
            if let Event::HoleFinished { report } = event {
                progress.end("proof ready").await;
                let caveat = report.message.map(|it| format!(", but {it}")).unwrap_or_default();
                let message =
                    format!("a proof for {name} is ready{caveat}. Apply it from the code actions.");
                notify(&shared, MessageType::INFO, &message).await;
            }
        }
        let end = task.finish().await;
        shared.state().runs.remove(&id);
        let (summary, note) = match end {
            Ok(End::Applied) => ("proved", None),
            Err(Error::Stopped) => ("stopped", None),
            Ok(End::Note(note)) => ("not proved", Some((MessageType::INFO, note))),
            Err(error) => ("failed", Some((MessageType::ERROR, error.to_string()))),
        };
        progress.end(summary).await;
        if let Some((kind, note)) = note {
            notify(&shared, kind, &format!("{name}: {note}")).await;
        }
    });
}

struct Follower {
    shared: Arc<Shared>,
    id: RunId,
    path: PathBuf,
    context: Context,
    changed: watch::Receiver<()>,
}

impl Follower {
    async fn run(mut self) -> Result<End> {
        let context = self.context.clone();
        let watching = watch_statement(self.shared.clone(), self.id, self.changed.clone());
        context
            .unless_stopped(async {
                tokio::select! {
                    biased;
                    end = Box::pin(self.prove()) => end,
                    note = watching => Ok(End::Note(note.to_owned())),
                }
            })
            .await?
    }

    /// The text as it is now, once the file is open; none if the hole is gone from it.
    async fn snapshot(&mut self) -> Option<Snapshot> {
        loop {
            self.changed.mark_unchanged();
            {
                let state = self.shared.state();
                let run = &state.runs[&self.id];
                if let Some(buffer) = state.buffers.get(&self.path) {
                    let (source, hole) = (Source::new(buffer.text()), run.hole?);
                    let hole = Span::at(source.text_offset(hole.start), hole.range().len());
                    return Some(Snapshot {
                        buffer: buffer.clone(),
                        source,
                        hole,
                        may_push: !run.was_closed,
                    });
                }
            }
            self.changed.changed().await.ok()?;
        }
    }

    async fn next_pause(&mut self) {
        let _ = self.changed.changed().await;
        while let Ok(Ok(())) = tokio::time::timeout(PAUSE, self.changed.changed()).await {}
    }

    async fn hole_in(&self, snapshot: &Snapshot, settings: &Settings) -> Result<Option<Hole>> {
        let path = crate::search::real(&self.path);
        let document = self.context.engine.open(&path, snapshot.source.text(), settings).await?;
        Ok(document.first_hole(snapshot.hole).await?)
    }

    async fn prove(&mut self) -> Result<End> {
        let settings = self.context.engine.config.settings(&self.path)?;
        check_provers(&settings)?;
        self.context.activity(self.context.engine.opening_activity(&self.path));
        let mut found: Option<Found> = None;
        // What we last proposed to put in place of the hole.
        let mut proposed: Option<String> = None;
        let mut is_announced = false;
        loop {
            let Some(snapshot) = self.snapshot().await else {
                let text = self.shared.state().buffers.get(&self.path).map(Buffer::text);
                let has_proof = proposed
                    .zip(text)
                    .is_some_and(|(proof, text)| text.replace("\r\n", "\n").contains(&proof));
                return Ok(if has_proof { End::Applied } else { End::Note(HOLE_GONE.to_owned()) });
            };
            if self.shared.statement_of(self.id) == Statement::Changed {
                // Unless the change is undone at once, the watch on the statement ends the run.
                self.next_pause().await;
                continue;
            }
            let hole = self.hole_in(&snapshot, &settings).await;
            let is_usable = matches!(&hole, Ok(Some(hole)) if hole.error.is_none());
            if found.is_some() && !is_usable {
                // The user is in the middle of an edit. The proof keeps until Lean can read the text.
                self.context.activity("proof found; waiting for the text around it to compile");
                self.next_pause().await;
                continue;
            }
            let Some(hole) = hole? else {
                return Ok(End::Note(
                    "Lean never reaches this `sorry`, so it has no goal".to_owned(),
                ));
            };
            let proof = match self.verify(&hole, found.as_ref()).await? {
                Some(proof) => proof,
                None => match solve(&self.context, &hole, &settings, true).await?.outcome {
                    Outcome::Found(new) => {
                        let proof = new.audited.confirm().await?.map_err(Error::Input)?;
                        found = Some(*new);
                        proof
                    }
                    outcome => {
                        let (status, message) = outcome.status();
                        return Ok(End::Note(format!("{status}: {}", message.unwrap_or_default())));
                    }
                },
            };
            // An import may have been edited and saved during the search.
            let is_current = self.hole_in(&snapshot, &settings).await;
            if !matches!(&is_current, Ok(Some(hole)) if hole.document() == proof.before()) {
                continue;
            }
            if self.changed.has_changed().unwrap_or(false) {
                self.context.activity("checking the proof on the edited text");
                self.next_pause().await;
                continue;
            }
            proposed = Some(proof.audited().written.clone());
            if self.push(&snapshot, &proof, &settings).await {
                continue;
            }
            self.offer(&snapshot, &proof);
            if !std::mem::replace(&mut is_announced, true) {
                let found = Found { audited: proof.audited().clone(), by: String::new() };
                let solved = Solved::from(Outcome::Found(found.into()));
                let report = solved.report(place_of(&hole, &self.path), Duration::ZERO, false);
                self.context.emit(Event::HoleFinished { report: report.into() });
            }
            self.next_pause().await;
        }
    }

    /// Sends the edit, if it may land unasked. Returns whether the buffer then changed.
    async fn push(
        &mut self,
        snapshot: &Snapshot,
        proof: &VerifiedProof,
        settings: &Settings,
    ) -> bool {
        let Audited { candidate, assumes, .. } = proof.audited();
        let is_plain =
            candidate.helpers.is_empty() && (assumes.is_empty() || settings.assume_sorries);
        if !(is_plain && snapshot.may_push && self.shared.editor().checks_versions) {
            return false;
        }
        // What the editor answers is not to be trusted; only the change that it sends is.
        let edit =
            workspace_edit(self.shared.editor(), &snapshot.buffer, snapshot.edits_for(proof));
        let _ = self.shared.client.apply_edit(edit).await;
        tokio::time::timeout(ECHO_TIME, self.changed.changed()).await.is_ok()
    }

    /// Makes the edit a code action on the hole.
    fn offer(&self, snapshot: &Snapshot, proof: &VerifiedProof) {
        let title = match proof.audited().assumes.as_slice() {
            [] => "Apply verified proof".to_owned(),
            assumes => format!("Apply proof that assumes {}", assumes.join(", ")),
        };
        let offer =
            Offer { title, version: snapshot.buffer.version, edits: snapshot.edits_for(proof) };
        // A file that was closed and opened again can have the same version with another text.
        let mut state = self.shared.state();
        if !self.changed.has_changed().unwrap_or(true) {
            state.runs.entry(self.id).and_modify(|run| run.offer = Some(offer));
        }
    }

    /// Takes a proof that was found on an earlier text through the whole gate again.
    async fn verify(&self, hole: &Hole, found: Option<&Found>) -> Result<Option<VerifiedProof>> {
        let Some(found) = found else { return Ok(None) };
        let Some(found) = found.again(hole).await? else { return Ok(None) };
        Ok(found.audited.confirm().await?.ok())
    }
}
