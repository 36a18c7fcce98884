//! One way in to every workflow on files, for the command line, editors and MCP alike.

mod audit;
mod review;
mod specs;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use amends_lean::Project;
use amends_protocol::{Event, HoleReport, Status};
use futures::future::BoxFuture;
use serde::Serialize;
use serde_json::{Value, json};

pub use self::audit::unreadable_checkpoints;
pub use self::specs::{Blocker, ModelUse, Spec};
use crate::rework::Rework;
use crate::{
    Config, Context, Engine, Error, Job, Queue, Result, Target, Task, Work, changes, draft,
    formalize,
};

/// Examines the set-up around a path, removing nothing.
pub type Doctor = Arc<dyn Fn(PathBuf, Config) -> BoxFuture<'static, Report> + Send + Sync>;

#[derive(Debug, Clone, Default)]
pub struct Request {
    /// Files or folders; the paper for `formalize`.
    pub targets: Vec<Target>,
    pub dry_run: bool,
    /// The prose for `draft`, or a name for a checkpoint.
    pub text: Option<String>,
    /// Those to eliminate.
    pub axioms: Vec<String>,
}

/// What a workflow has to say beside its events.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Report {
    pub results: Vec<Value>,
    /// The same for a person.
    #[serde(skip)]
    pub text: String,
    /// Nothing is left to do.
    pub ok: bool,
}

impl Spec {
    /// What it does at each place of a file, if it is of that kind.
    pub fn work(&self, axioms: &[String]) -> Option<Work> {
        Some(match self.name {
            "prove" => Work::Prove,
            "deep" => Work::Deep,
            "golf" => Work::Rework(Rework::Golf),
            "repair" => Work::Rework(Rework::Repair),
            "refactor" => Work::Rework(Rework::Refactor),
            "eliminate" => Work::Rework(Rework::Eliminate(axioms.to_vec())),
            _ => return None,
        })
    }

    /// Boxed, because a run has tools, and one of the tools starts a workflow.
    pub fn run(
        &'static self,
        context: Context,
        request: Request,
    ) -> BoxFuture<'static, Result<Report>> {
        Box::pin(self.dispatch(context, request))
    }

    async fn dispatch(&self, context: Context, request: Request) -> Result<Report> {
        let Request { mut targets, dry_run, text, axioms } = request;
        if targets.is_empty() {
            let here = Target::parse(".");
            targets.push(if matches!(self.name, "undo" | "doctor") {
                here
            } else {
                Target::project()?
            });
        }
        if let Some(work) = self.work(&axioms) {
            Box::pin(Queue::new(&targets, work, dry_run)?.run(context)).await?;
            return Ok(Report { ok: true, ..Report::default() });
        }
        let first = &targets[0];
        let path = first.path.canonicalize().map_err(amends_lean::Error::at(&first.path))?;
        let root = Project::root_of(&path);
        match self.name {
            "review" => {
                context.unless_stopped(Box::pin(review::review(&context, &targets))).await?
            }
            "axioms" => context.unless_stopped(Box::pin(audit::axioms(&context, &targets))).await?,
            "checkpoint" => {
                context
                    .unless_stopped(Box::pin(audit::checkpoint(&context, &targets, &root, text)))
                    .await?
            }
            "undo" => undo(&context, &root, dry_run),
            "formalize" => {
                let request = formalize::Request {
                    project: root,
                    source: path,
                    dry_run,
                    ..Default::default()
                };
                let report = Box::pin(formalize::formalize(&context, request)).await?;
                let line = |it: &formalize::Entry| {
                    format!("{:<10} {} {}\n", it.status.word(), it.place, it.heading)
                };
                let notes = report
                    .warnings
                    .iter()
                    .chain(&report.poor_extraction)
                    .chain(&report.stopped)
                    .cloned();
                let notes =
                    notes.chain(report.changed.iter().map(|file| format!("changed {file}")));
                let text = report.entries.iter().map(line).collect::<String>()
                    + &notes.collect::<Vec<_>>().join("\n");
                Ok(Report {
                    ok: !report.entries.iter().any(|it| it.status.is_left()),
                    results: vec![json!(report)],
                    text,
                })
            }
            "draft" => {
                Box::pin(draft_only(&context, first, &path, &text.unwrap_or_default())).await
            }
            "doctor" if let Some(doctor) = &context.engine.doctor => {
                Ok(doctor(path, (*context.engine.config).clone()).await)
            }
            name => Err(Error::Input(format!("`{name}` has a command and a tool of its own"))),
        }
    }

    /// Runs it to its end, with the holes, diffs and failures among the results. Dropping this stops it.
    pub async fn run_whole(
        &'static self,
        engine: &Engine,
        request: Request,
        mut show: impl FnMut(&Event),
    ) -> Result<Report> {
        let mut task = Task::start(engine, Job::default(), |context| self.run(context, request));
        let _stop = task.context().stop_on_drop();
        let (mut holes, mut others, mut has_failed) = (Vec::<HoleReport>::new(), Vec::new(), false);
        while let Some(event) = task.next_event().await {
            show(&event);
            match event {
                Event::HoleFinished { report } => holes.push(*report),
                Event::Previewed { diff } if !diff.is_empty() => others.push(("diff", diff)),
                Event::Failed { message, .. } => {
                    has_failed = true;
                    others.push(("error", message));
                }
                _ => {}
            }
        }
        let mut report = task.finish().await?;
        report.ok &=
            !has_failed && holes.iter().all(|it| it.filled || it.status == Status::Unchanged);
        for hole in holes.iter().filter(|it| it.status != Status::Unchanged) {
            report.text += &format!("{:<11} {}\n", hole.status.to_string(), hole.place);
        }
        report.text.extend(others.iter().map(|(_, text)| format!("\n{text}\n")));
        report.results.extend(
            holes
                .iter()
                .map(|it| json!(it))
                .chain(others.into_iter().map(|(kind, text)| json!({ kind: text }))),
        );
        Ok(report)
    }
}

fn undo(context: &Context, root: &Path, dry_run: bool) -> Result<Report> {
    let mut report = Report { ok: true, ..Report::default() };
    for (file, diff) in changes::undo(root, dry_run)? {
        report.text +=
            &format!("{} {}\n", if dry_run { "would revert" } else { "reverted" }, file.display());
        report.results.push(json!({ "file": file, "reverted": !dry_run }));
        if dry_run {
            context.emit(Event::Previewed { diff });
        }
    }
    Ok(report)
}

/// A statement is written only once someone has read it, so this writes nothing.
async fn draft_only(
    context: &Context,
    target: &Target,
    path: &Path,
    prose: &str,
) -> Result<Report> {
    if path.extension().is_none_or(|it| it != "lean") {
        return Err(Error::Input("name the Lean file that the statement is for".to_owned()));
    }
    let source = amends_lean::Source::read(path)?;
    let text = source.text();
    let offset = target.line.and_then(|line| amends_lean::text::offset_of(text, line, 1));
    let offset =
        draft::Placement::near(text, offset.unwrap_or(draft::end_of_file(text)), prose).span.start;
    let (drafted, _) =
        draft::draft(context, &context.engine.config.settings(path)?, (path, text, offset), prose)
            .await?;
    Ok(Report { ok: true, text: drafted.code.clone(), results: vec![json!(drafted)] })
}
