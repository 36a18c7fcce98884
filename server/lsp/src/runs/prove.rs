//! Runs that fill a hole: new ones, and those that are taken up again.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use amends_engine::{
    Context, Error, Found, Job, Outcome, Result, Route, SavedRun, Unfinished, check_provers,
    place_of, solve_by,
};
use amends_lean::{Hole, Source, Span, VerifiedProof};
use amends_protocol::{Event, Settings};
use tokio::sync::oneshot;
use tower_lsp_server::jsonrpc;

use super::Ending;
use super::follow::{End, Proposal, Snapshot, Step, Work};
use super::launch::{Turn, launch};
use crate::buffer::Buffer;
use crate::commands::has_model;
use crate::extension::{Hint, RunId};
use crate::requests::{no_such_run, refuse};
use crate::state::{Shared, real};

/// Starts a run for each of `holes`, which are in `buffer` as that was when the user asked.
pub fn prove(
    shared: &Arc<Shared>,
    path: &Path,
    buffer: &Buffer,
    mut holes: Vec<Span>,
    hint: Option<String>,
    workflow: &'static str,
) {
    let mut state = shared.state();
    let Some(now) = state.buffers.get(path) else { return };
    holes = holes.into_iter().filter_map(|hole| now.relocate(buffer, hole)).collect();
    for run in state.runs.values().filter(|run| run.path == path && run.is_active()) {
        holes.retain(|&hole| run.place != Some(hole));
    }
    let replaced = state
        .runs
        .values()
        .filter(|run| run.path == path && run.place.is_some_and(|it| holes.contains(&it)));
    for id in replaced.map(|run| run.id).collect::<Vec<_>>() {
        state.forget(id);
    }
    let (request, mut after) = (state.last_run + 1, None);
    for (index, &hole) in holes.iter().enumerate() {
        let Some(run) = state.add_run(workflow, path, hole) else { continue };
        run.request = request;
        run.hints.extend(hint.clone().map(|text| Hint { text, is_read: false }));
        let holes_left = holes.len() - index;
        let (next, later) = (holes_left > 1).then(oneshot::channel).unzip();
        let turn = Turn { after: std::mem::replace(&mut after, later), next };
        let job = Job { holes_left, ..Job::default() };
        tokio::spawn(launch(
            shared.clone(),
            run.id,
            shared.engine(),
            job,
            turn,
            Proving { workflow, found: None },
        ));
    }
    shared.has_news.notify_one();
}

/// Lists the runs on a file that an earlier server, or a terminal, left unfinished.
pub async fn find_unfinished(shared: Arc<Shared>, path: PathBuf) {
    loop {
        let Some(buffer) = shared.state().own_lean(&path).cloned() else { return };
        let (source, file) = (Source::new(buffer.text()), real(&path));
        let text = source.text().clone();
        let found = tokio::task::spawn_blocking(move || Unfinished::in_file(&file, &text)).await;
        let mut live = None;
        for unfinished in found.unwrap_or_default() {
            let mut state = shared.state();
            let hole =
                Span::at(source.raw_offset(unfinished.hole.start), unfinished.hole.range().len());
            let Some(hole) = state.buffers.get(&path).and_then(|now| now.relocate(&buffer, hole))
            else {
                continue;
            };
            let is_known = |run: &super::Run| {
                run.folder.as_ref() == Some(&unfinished.folder)
                    || run.path == path && run.place == Some(hole)
            };
            if state.runs.values().any(is_known) {
                continue;
            }
            if unfinished.is_live {
                live = Some(unfinished);
            } else if let Some(run) = state.add_run("prove", &path, hole) {
                unfinished.entries.iter().for_each(|entry| drop(run.apply(entry)));
                run.tree.end();
                run.message = "resuming repeats no finished call".to_owned();
                (run.ending, run.folder, run.approval) =
                    (Some(Ending::Interrupted), Some(unfinished.folder), None);
                run.time = (Duration::try_from_secs_f64(run.log.seconds).unwrap_or_default(), None);
                shared.has_news.notify_one();
            }
        }
        // After a reload, the server before this one may take a while to go.
        let Some(live) = live else { return };
        live.until_released().await;
    }
}

pub async fn resume(shared: &Arc<Shared>, id: RunId, with_more: bool) -> jsonrpc::Result<()> {
    let folder = shared
        .update(id, |run| run.folder.clone().filter(|_| !run.is_active()))
        .ok_or_else(no_such_run)?;
    let mut saved =
        SavedRun::open(&folder.ok_or_else(|| refuse("this run has nothing to resume"))?)
            .map_err(refuse)?;
    // A run that came with the project chooses no model of its own.
    if !saved.settings.keys().any(|key| key.ends_with("model")) && !has_model(shared, false).await?
    {
        return Ok(());
    }
    if with_more {
        saved.extend(1.0, 100_000, Duration::from_secs(15 * 60));
    }
    let mut engine = shared.engine();
    engine.config = Arc::new((*engine.config).clone().resuming(saved.settings.clone()));
    let reopen = |run: &mut super::Run| {
        (run.ending, run.was_closed, run.is_accepted, run.request) = (None, false, false, id);
        run.workflow
    };
    let workflow = shared.update(id, reopen).ok_or_else(no_such_run)?;
    let job = Job { saved: Some(saved), ..Job::default() };
    tokio::spawn(launch(
        shared.clone(),
        id,
        engine,
        job,
        Turn::default(),
        Proving { workflow, found: None },
    ));
    Ok(())
}

struct Proving {
    workflow: &'static str,
    found: Option<Found>,
}

async fn hole_in(
    context: &Context,
    snapshot: &Snapshot,
    settings: &Settings,
) -> Result<Option<Hole>> {
    let document = context.engine.open(&snapshot.path, snapshot.source.text(), settings).await?;
    Ok(document.first_hole(snapshot.place).await?)
}

impl Proving {
    /// Takes a proof that was found on an earlier text through the whole gate again.
    async fn verify(&self, hole: &Hole) -> Result<Option<VerifiedProof>> {
        let Some(found) = &self.found else { return Ok(None) };
        let Some(found) = found.again(hole).await? else { return Ok(None) };
        Ok(found.audited.confirm().await?.ok())
    }
}

impl Work for Proving {
    async fn propose(
        &mut self,
        context: &Context,
        snapshot: &Snapshot,
        settings: &Settings,
    ) -> Result<Step> {
        if self.found.is_none() {
            check_provers(settings)?;
            context.activity(context.engine.opening_activity(&snapshot.path));
        }
        let hole = hole_in(context, snapshot, settings).await;
        if self.found.is_some() && !matches!(&hole, Ok(Some(hole)) if hole.error.is_none()) {
            // The user is in the middle of an edit. The proof keeps until Lean can read the text.
            return Ok(Step::Wait("proof found; waiting for the text around it to compile"));
        }
        let Some(hole) = hole? else {
            let why = "Lean never reaches this `sorry`, so it has no goal";
            return Ok(Step::End(End(Ending::Moot, why.to_owned())));
        };
        context.emit(Event::HoleStarted { place: place_of(&hole, &snapshot.path) });
        // With its first proof, this hole handed the rest of the budget to those behind it.
        let has_passed_on = self.found.is_some() && context.update_job(|job| job.holes_left > 1);
        let settings =
            &if has_passed_on { settings.clone().without_models() } else { settings.clone() };
        let proof = match self.verify(&hole).await? {
            Some(proof) => proof,
            None => match Box::pin(solve_by(
                context,
                &hole,
                settings,
                true,
                Route { workflow: self.workflow, automation: None },
            ))
            .await?
            .outcome
            {
                Outcome::Found(found) => {
                    self.found.insert(*found).audited.confirm().await?.map_err(Error::Input)?
                }
                outcome => {
                    let message = outcome.status().1;
                    let ending = match outcome {
                        Outcome::Refuted(_) => Ending::Refuted,
                        Outcome::Error(_) => Ending::Failed,
                        Outcome::Data => Ending::Moot,
                        _ => Ending::Unproved,
                    };
                    return Ok(Step::End(End(ending, message.unwrap_or_default())));
                }
            },
        };
        // An import may have been edited and saved during the search.
        let now = hole_in(context, snapshot, settings).await;
        if !matches!(&now, Ok(Some(hole)) if hole.document() == proof.before()) {
            return Ok(Step::Again);
        }
        Ok(Step::Propose(Box::new(Proposal::of(snapshot, &proof, settings))))
    }
}
