//! From a paper to a reviewed skeleton of Lean statements. Proving is left to `prove`.
//!
//! The Lean files are the record: a declaration belongs to the statement that its docstring points
//! to, or that names it in `\lean`. So a rerun only adds what is missing, wherever the rest has moved.

mod blueprint;
mod declared;
mod drafting;
mod later;
mod marks;
mod report;
mod skeleton;
mod working;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use amends_paper::{Paper, Role};
use amends_protocol::{Event, Settings};

use self::declared::Declared;
pub(crate) use self::declared::in_text as declarations_in;
pub use self::later::keep_in_step;
pub(crate) use self::later::{Origin, origin_of};
pub use self::report::{Entry, Report, State};
use self::skeleton::Skeleton;
use self::working::Working;
pub use self::working::unreadable_records;
use crate::run::Run;
use crate::{Context, Error, Result};

#[derive(Debug, Clone, Default)]
pub struct Request {
    /// Nothing outside this folder is read or written.
    pub project: PathBuf,
    /// A `.tex` file, a TeX folder or a PDF.
    pub source: PathBuf,
    /// The Lean file to add to, if not the paper's own.
    pub into: Option<PathBuf>,
    /// The ids of the statements to draft; with none, all definitions and results.
    pub only: Vec<String>,
    /// Reads the statements back and reviews them, in place of the worker's model.
    pub reviewer_model: Option<String>,
    /// Gives the diffs as [`Event::Previewed`], and writes none of them.
    pub dry_run: bool,
}

/// One paper, and what the project has of it.
struct Formalization {
    root: PathBuf,
    paper: Paper,
    /// One for each statement of the paper.
    entries: Vec<Entry>,
    declared: Declared,
    working: Working,
    dry_run: bool,
    warnings: Vec<String>,
    changed: BTreeSet<String>,
}

pub async fn formalize(context: &Context, request: Request) -> Result<Report> {
    let Request { project, source, into, only, reviewer_model, dry_run } = request;
    let root = project.canonicalize().map_err(amends_lean::Error::at(&project))?;
    let settings = with_reviewer(context.engine.config.settings(&root)?, reviewer_model)?;
    context.activity("reading the paper");
    let paper = context.unless_stopped(read_paper(&root, &source)).await??;
    let mut work = Formalization::new(&root, paper, dry_run)?;
    work.warnings = work.declared.orphans(&work.paper);
    let wanted = work.wanted(&only)?;
    let mut skeleton = Skeleton::find(&work, into.as_deref(), &wanted)?;

    let (mut run, mut ending) = (None, Ok(()));
    if !wanted.is_empty() {
        skeleton.create(&context.change, dry_run)?;
    }
    let doubtful = work.unreviewed(&only);
    if settings.names_model() && !(wanted.is_empty() && doubtful.is_empty()) {
        let subject = format!("Formalize {}", work.paper.main);
        let started = Run::for_workflow(context, &settings, &root, "formalize", &subject).await?;
        let drafting = work.draft_all(&started, &mut skeleton, &doubtful, &wanted);
        ending = started.perform(Box::pin(drafting)).await;
        run = Some(started.summary());
    }
    // What was written before a failure is still recorded.
    work.take_skeleton(context, &skeleton);
    let checked = work.check(context, &settings, None).await;
    work.mark(context, &checked).await?;
    work.save()?;
    let stopped = match ending {
        Err(error @ (Error::Exhausted(_) | Error::Stopped)) => Some(error.to_string()),
        ending => ending.map(|()| None)?,
    };

    let Formalization { paper, entries, working, warnings, changed, .. } = work;
    Ok(Report {
        lean_file: skeleton.is_there.then_some(skeleton.shown),
        folder: (!dry_run).then_some(working.folder),
        changed: changed.into_iter().collect(),
        warnings: [paper.warnings, warnings].concat(),
        poor_extraction: paper.poor_extraction,
        source: paper.main,
        title: paper.title,
        has_model: settings.names_model(),
        stopped,
        run,
        entries,
    })
}

/// The planner's model drafts and the worker's reviews.
fn with_reviewer(settings: Settings, reviewer: Option<String>) -> Result<Settings> {
    let Settings { planner_model, model, worker_model, .. } = settings.clone();
    let settings = match (planner_model.or(model).or(worker_model), reviewer) {
        (None, None) => return Ok(settings),
        (None, Some(_)) => {
            return Err(Error::Input("a reviewer needs a draft; name a model with --model".into()));
        }
        (Some(_), None) => settings,
        (planner_model, worker_model) => Settings { planner_model, worker_model, ..settings },
    };
    crate::check_provers(&settings)?;
    Ok(settings)
}

async fn read_paper(root: &Path, source: &Path) -> Result<Paper> {
    let (root, source) = (root.to_owned(), source.to_owned());
    let reading = tokio::task::spawn_blocking(move || Paper::read(&root, &source));
    let paper = reading.await.map_err(|error| Error::Input(error.to_string()))?;
    paper.map_err(|error| Error::Input(error.to_string()))
}

impl Formalization {
    fn new(root: &Path, paper: Paper, dry_run: bool) -> Result<Formalization> {
        let mut work = Formalization {
            root: root.to_owned(),
            entries: paper.statements.iter().map(Entry::of).collect(),
            declared: Declared::in_project(root, &paper)?,
            working: Working::open(root, &paper.main)?,
            paper,
            dry_run,
            warnings: Vec::new(),
            changed: BTreeSet::new(),
        };
        work.take_links();
        work.update_entries();
        Ok(work)
    }

    /// The statements to draft, each after those that it needs.
    fn wanted(&mut self, only: &[String]) -> Result<Vec<usize>> {
        let mut chosen = only.iter().collect::<BTreeSet<_>>();
        if let Some(unknown) = chosen.iter().find(|id| self.paper.statement(id).is_none()) {
            return Err(Error::Input(format!(
                "{} has no statement `{unknown}`; without --only, they are listed",
                self.paper.main
            )));
        }
        let order = self.paper.dependency_order();
        for &index in order.iter().rev() {
            let (statement, entry) = (&self.paper.statements[index], &mut self.entries[index]);
            let is_chosen = chosen.contains(&statement.id);
            if is_chosen {
                chosen.extend(definitions_used(&self.paper, index));
            }
            // Its marks may be all that is left of a declaration that was deleted.
            let is_gone = only.contains(&statement.id) && self.declared.known(statement).is_empty();
            if is_gone {
                (entry.status, entry.declarations, entry.message) =
                    (State::Pending, Vec::new(), None);
            } else if !only.is_empty() && matches!(entry.status, State::Pending | State::Skipped) {
                entry.status = if is_chosen { State::Pending } else { State::Skipped };
            }
        }
        Ok(order.into_iter().filter(|&it| self.entries[it].status == State::Pending).collect())
    }

    /// Those in a Lean file that no review covers, as one side has changed since.
    fn unreviewed(&self, only: &[String]) -> Vec<usize> {
        let is_due = |entry: &Entry| {
            entry.status == State::Unreviewed && (only.is_empty() || only.contains(&entry.id))
        };
        (0..self.entries.len()).filter(|&index| is_due(&self.entries[index])).collect()
    }

    /// Sets the status of each statement that a declaration points to, by its review.
    fn update_entries(&mut self) {
        for (statement, entry) in self.paper.statements.iter().zip(&mut self.entries) {
            if let Some(own) = self.declared.pointing_to(statement) {
                let review = self.working.review(statement, own);
                entry.status = match review {
                    Some(review) if review.is_faithful => State::Stated,
                    Some(_) => State::Disputed,
                    None => State::Unreviewed,
                };
                entry.review = review.map(|review| review.text.clone());
                entry.declarations = vec![own.name.clone()];
            }
        }
    }

    /// Notes what the blueprint says is in Lean already. Such a name may be a dependency's.
    fn take_links(&mut self) {
        for (statement, entry) in self.paper.statements.iter().zip(&mut self.entries) {
            let is_linked = statement.body.leanok || !self.declared.known(statement).is_empty();
            if is_linked && self.declared.pointing_to(statement).is_none() {
                (entry.status, entry.declarations) = (State::Linked, statement.lean.clone());
                let is_whole = self.declared.of(statement).is_some();
                entry.message = (!is_whole).then(|| {
                    "not all of it is in this project's own files, so Lean was not asked".to_owned()
                });
            }
        }
    }

    fn take_skeleton(&mut self, context: &Context, skeleton: &Skeleton) {
        if skeleton.is_there {
            self.declared.put(&skeleton.path, &skeleton.source, &self.paper);
            self.update_entries();
        }
        if skeleton.is_there && skeleton.source.raw() != skeleton.before.raw() {
            self.note_change(context, &skeleton.shown, &skeleton.before, &skeleton.source);
        }
    }

    fn note_change(
        &mut self,
        context: &Context,
        shown: &str,
        before: &amends_lean::Source,
        after: &amends_lean::Source,
    ) {
        self.changed.insert(shown.to_owned());
        if self.dry_run {
            context.emit(Event::Previewed { diff: before.diff(Path::new(shown), after) });
        }
    }

    fn save(&self) -> Result<()> {
        if self.dry_run { Ok(()) } else { self.working.save(&self.paper, &self.entries) }
    }
}

/// The ids of the definitions that a statement's own text refers to.
fn definitions_used(paper: &Paper, index: usize) -> impl Iterator<Item = &String> {
    let is_definition =
        |id: &&String| paper.statement(id).is_some_and(|it| it.role == Role::Definition);
    paper.statements[index].body.uses.iter().filter(is_definition)
}
