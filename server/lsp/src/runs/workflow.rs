//! Runs of the other workflows: those that replace a proof in the buffer, and those that report on saved files.

use std::sync::Arc;

use amends_engine::rework::{Rework, Site, proofs};
use amends_engine::workflows::{ModelUse, Request, Spec};
use amends_engine::{Context, Found, Outcome, Result, Target, fenced, place_of};
use amends_lean::{Project, Source, Span};
use amends_protocol::{Event, Settings};
use tower_lsp_server::jsonrpc;
use tower_lsp_server::ls_types::MessageType;

use super::Ending;
use super::follow::{End, Proposal, Snapshot, Step, Work};
use super::launch::launch_alone;
use crate::actions::holes_at;
use crate::commands::{Located, Place, has_model, input};
use crate::extension::{Hint, Origin, RunId, Section, WorkflowChoice};
use crate::progress::confirm;
use crate::requests::refuse;
use crate::state::{Shared, is_lean, real};

/// In an editor, `prove` and `formalize` mean the hole and the selection, so the larger ones go by their aliases.
pub fn choices() -> Vec<WorkflowChoice> {
    let choice = |spec: &Spec| WorkflowChoice {
        name: if matches!(spec.name, "prove" | "formalize") {
            spec.aliases[0].clone()
        } else {
            spec.name.to_owned()
        },
        summary: spec.summary.replace("in place", "all over the project"),
    };
    Spec::all().iter().filter(|spec| spec.name != "search").map(choice).collect()
}

pub async fn workflow(shared: &Arc<Shared>, place: Place) -> jsonrpc::Result<()> {
    let spec = Spec::named(place.name.as_deref().unwrap_or_default()).map_err(refuse)?;
    if spec.name == "draft" {
        return super::formalize(shared, place).await;
    }
    let located = place.locate(shared)?;
    if spec.model == ModelUse::Required && !has_model(shared, false).await? {
        return Ok(());
    }
    match spec.work(&[]) {
        Some(amends_engine::Work::Rework(rework)) => {
            start_rework(shared, rework, located, place.hint).await
        }
        Some(amends_engine::Work::Deep) => {
            let holes = holes_at(&located.buffer, located.selection, true);
            holes.first().ok_or_else(|| refuse("there is no `sorry` of yours here"))?;
            super::prove(shared, &located.path, &located.buffer, holes, place.hint, "deep");
            Ok(())
        }
        _ => start_on_disk(shared, spec, located).await,
    }
}

async fn start_rework(
    shared: &Arc<Shared>,
    rework: Rework,
    located: Located,
    mut hint: Option<String>,
) -> jsonrpc::Result<()> {
    let Located { path, buffer, selection } = located;
    let declaration = buffer.declaration_at(selection.start).filter(|_| is_lean(&path));
    let mut own = proofs(&buffer.text());
    own.retain(|proof| declaration.is_some_and(|it| it.span.overlaps(*proof)));
    let nearest = own.iter().rfind(|proof| proof.start <= selection.stop).or(own.first());
    let proof = *nearest.ok_or_else(|| refuse("there is no proof here"))?;
    if rework == Rework::Refactor && hint.is_none() {
        let Some(typed) = input(shared, "How should it change? May be left empty").await else {
            return Ok(());
        };
        hint = Some(typed).filter(|it| !it.is_empty());
    }
    let mut state = shared.state();
    let proof = state.buffers.get(&path).and_then(|now| now.relocate(&buffer, proof));
    if state.runs.values().any(|run| run.path == path && run.is_active() && run.place == proof) {
        return Err(refuse("a run is at work on this proof already"));
    }
    let run = proof.and_then(|proof| state.add_run(rework.workflow(), &path, proof));
    let run = run.ok_or_else(|| refuse("the text has changed meanwhile; try again"))?;
    run.hints.extend(hint.map(|text| Hint { text, is_read: false }));
    let work = Reworking { rework, found: None };
    launch_alone(shared, run.id, work);
    Ok(())
}

struct Reworking {
    rework: Rework,
    found: Option<Found>,
}

impl Work for Reworking {
    async fn propose(
        &mut self,
        context: &Context,
        snapshot: &Snapshot,
        settings: &Settings,
    ) -> Result<Step> {
        let settings = &self.rework.settings(settings.clone())?;
        let document = context.engine.open(&snapshot.path, snapshot.source.text(), settings).await;
        if self.found.is_some() && document.is_err() {
            return Ok(Step::Wait("proof found; waiting for the text around it to compile"));
        }
        let document = document?;
        let site = Site::at(&self.rework, &document, snapshot.place).await?;
        let found = match (&self.found, site) {
            (Some(found), Some(site)) => site.again(found).await?,
            (Some(_), None) => None,
            (None, None) => {
                let why = format!("`{}` finds nothing to do in this proof", self.rework.workflow());
                return Ok(Step::End(End(Ending::Moot, why)));
            }
            (None, Some(site)) => {
                context.emit(Event::HoleStarted { place: place_of(&site.hole, &snapshot.path) });
                match Box::pin(site.rework(context, settings, true)).await?.outcome {
                    Outcome::Found(found) => Some(self.found.insert(*found).clone()),
                    Outcome::Error(why) => return Ok(Step::End(End(Ending::Failed, why))),
                    outcome => {
                        return Ok(Step::End(End(
                            Ending::Moot,
                            outcome.status().1.unwrap_or_default(),
                        )));
                    }
                }
            }
        };
        Ok(match found {
            Some(found) if let Ok(proof) = found.audited.confirm().await? => {
                Step::Propose(Box::new(Proposal {
                    is_plain: false,
                    ..Proposal::of(snapshot, &proof, settings)
                }))
            }
            _ => Step::Wait("the new proof does not hold in the edited text"),
        })
    }
}

async fn start_on_disk(
    shared: &Arc<Shared>,
    spec: &'static Spec,
    located: Located,
) -> jsonrpc::Result<()> {
    let (file, root) = (real(&located.path), Project::root_of(&real(&located.path)));
    let buffers = shared.state().buffers.clone();
    let concerned = buffers.iter().filter(|(path, _)| {
        if spec.edits {
            real(path).starts_with(&root)
        } else {
            **path == located.path && spec.name != "doctor"
        }
    });
    for (path, buffer) in concerned {
        if Source::read(path).is_ok_and(|saved| saved.text() != Source::new(buffer.text()).text()) {
            return Err(refuse(format!(
                "`{}` works on saved files; save {} first",
                spec.name,
                path.display()
            )));
        }
    }
    let settings = shared.engine().config.settings(&file).map_err(refuse)?;
    let may_spend = spec.model != ModelUse::Never && settings.names_model();
    let budget = if may_spend {
        format!(", and may spend ${:.2}", settings.max_cost)
    } else {
        String::new()
    };
    let question =
        format!("run `{}` in {}? It changes files on disk{budget}.", spec.name, root.display());
    if spec.edits && !confirm(shared, MessageType::INFO, &question, "Run").await {
        return Ok(());
    }
    let mut state = shared.state();
    let run = state
        .add_run(spec.name, &located.path, Span::default())
        .ok_or_else(|| refuse("the file was closed"))?;
    let path = if spec.name == "prove" { root } else { file };
    (run.title, run.statement, run.place) =
        (format!("{} {}", spec.name, path.file_name().unwrap_or_default().display()), None, None);
    run.is_on_disk = true;
    let request =
        Request { targets: vec![Target { path, line: None, column: None }], ..Request::default() };
    let work = Reporting { shared: shared.clone(), id: run.id, spec, request };
    launch_alone(shared, run.id, work);
    Ok(())
}

struct Reporting {
    shared: Arc<Shared>,
    id: RunId,
    spec: &'static Spec,
    request: Request,
}

impl Work for Reporting {
    async fn without_buffer(&mut self, context: &Context) -> Result<Option<End>> {
        let running = self
            .spec
            .run_whole(&context.engine, self.request.clone(), |event| context.emit(event.clone()));
        let report = running.await?;
        let text = if report.text.is_empty() { "nothing to do" } else { &report.text };
        let section = Section {
            title: "Report".to_owned(),
            markdown: fenced(text, "text"),
            origin: Origin::Other,
        };
        self.shared.update(self.id, |run| (run.report, run.goal) = (vec![section], None));
        Ok(Some(End(Ending::Reported(report.ok), String::new())))
    }

    async fn propose(&mut self, _: &Context, _: &Snapshot, _: &Settings) -> Result<Step> {
        unreachable!("it ends without a buffer")
    }
}
