//! A model run: one problem, one budget, one log.
//!
//! All that a run knows is its replayed log. To resume, it simply runs again: finished rounds and
//! steps are skipped, and within the step that was cut short each finished call is found by its name.

mod brief;
mod budget;
mod call;
mod conclusion;
mod errand;
mod models;
mod proofs;
mod saved;
mod steering;
mod unfinished;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use amends_lean::text::digest;
use amends_lean::{Candidate, Hole};
use amends_protocol::*;
use amends_store::RunFolder;
use minijinja::value::Serde;
use minijinja::{Value, context};
use tokio_util::sync::CancellationToken;

pub(crate) use self::brief::Brief;
pub use self::brief::premise_question;
pub use self::budget::Exhausted;
pub(crate) use self::budget::{Budget, Limits, Phase};
pub(crate) use self::call::Asker;
pub(crate) use self::models::{Connection, Models};
pub use self::saved::SavedRun;
use self::steering::Steering;
pub use self::unfinished::Unfinished;
use crate::prompts::Prompts;
use crate::{Context, Error, Found, Outcome, Result, planner, repair, sketch};

/// What a run starts from, beside its hole.
#[derive(Default)]
pub(crate) struct Start {
    pub theorem: Option<String>,
    pub proof: Option<String>,
    /// Set if it is not a search for a proof, and so cannot be resumed.
    pub workflow: Option<String>,
    /// The workflow whose instructions the models get.
    pub instructions: Option<String>,
    pub saved: Option<SavedRun>,
    /// What automation said, and how long it took.
    pub automation: Option<(Option<String>, Duration)>,
    /// A proof that automation found, if it is not all that is asked for.
    pub found: Option<Found>,
}

pub(crate) struct Run {
    pub context: Context,
    pub settings: Settings,
    pub models: Models,
    pub budget: Budget,
    pub steering: Steering,
    pub hole: Option<Hole>,
    /// The project, or the folder of an informal theorem.
    pub root: PathBuf,
    brief: Option<Brief>,
    automation_result: Option<String>,
    prompts: Prompts,
    /// Looked up for the first prompt that finds the index ready. No prompt waits for it.
    premises: OnceLock<Vec<String>>,
    cache_key: String,
    log: Mutex<(RunFolder, RunState)>,
    best: Mutex<Option<Found>>,
    /// Cancelled once all that was asked for is there, to stop the agents still at work.
    done: CancellationToken,
}

impl Run {
    /// Starts or resumes a run, with its part of what the task has left.
    pub async fn start_on_share(
        context: &Context,
        settings: &Settings,
        root: &Path,
        hole: Option<&Hole>,
        start: Start,
    ) -> Result<Arc<Run>> {
        let mut settings = settings.clone();
        Limits::share(context, &settings).store_in(&mut settings);
        let held = Limits::of(&settings);
        context.update_job(|job| job.hold(held, true));
        let started = context
            .unless_stopped(Box::pin(Run::start(context, settings, root, hole, start)))
            .await;
        started.and_then(|it| it).inspect_err(|_| context.update_job(|job| job.hold(held, false)))
    }

    /// Adds what this run has used to its task's account.
    pub fn charge_job(&self) {
        let spent = self.state(|state| state.spent);
        self.context.update_job(|job| {
            job.hold(Limits::of(&self.settings), false);
            job.spent += spent;
            job.time += self.budget.time_used();
        });
    }

    /// The settings hold the run's own limits.
    async fn start(
        context: &Context,
        settings: Settings,
        root: &Path,
        hole: Option<&Hole>,
        start: Start,
    ) -> Result<Arc<Run>> {
        let no_model = "this needs a model; name one with --model \
            (a run from elsewhere does not choose its own)";
        let models = Models::connect(&settings)?.ok_or(Error::Input(no_model.to_owned()))?;
        let prompts = Prompts::load(start.instructions.as_deref().unwrap_or("prove"), &settings)?;
        let brief = match hole {
            Some(hole) => Some(Brief::with_origin(hole).await?),
            None => None,
        };
        let (folder, state, event) = match start.saved {
            Some(SavedRun { folder, state, .. }) => {
                if state.problem.hole.as_ref().map(|it| it.goal.clone()) != hole.map(Hole::goal) {
                    return Err(Error::Input(
                        "the goal has changed since this run began; start a new one".into(),
                    ));
                }
                (folder, state, RunEvent::Resumed)
            }
            None => {
                let title =
                    hole.and_then(|hole| hole.declaration.as_deref()).or(start.theorem.as_deref());
                let folder = RunFolder::create(root, title.unwrap_or_default())?;
                let hole = hole.map(|hole| ProblemHole {
                    file: hole
                        .document()
                        .path()
                        .strip_prefix(root)
                        .unwrap_or(hole.document().path())
                        .to_owned(),
                    text: hole.document().text().to_string(),
                    offset: hole.span.start,
                    declaration: hole.declaration.clone(),
                    goal: hole.goal(),
                });
                let (theorem, proof, workflow) = (start.theorem, start.proof, start.workflow);
                let problem = Problem { hole, theorem, proof, workflow };
                (folder, RunState::default(), RunEvent::Started { format: RUN_FORMAT, problem })
            }
        };
        saved::save_settings(&folder, &settings)?;
        let (automation_result, time) = start.automation.unzip();
        let time = Duration::try_from_secs_f64(state.seconds).unwrap_or_default()
            + time.unwrap_or_default();
        let run = Arc::new(Run {
            context: context.clone(),
            budget: Budget::new(Limits::of(&settings), settings.conclude_after, time, state.spent),
            steering: Steering::default(),
            hole: hole.cloned(),
            root: root.to_owned(),
            cache_key: digest(&folder.path().to_string_lossy()),
            log: Mutex::new((folder, state)),
            best: Mutex::default(),
            done: CancellationToken::new(),
            settings,
            models,
            brief,
            automation_result: automation_result.flatten(),
            prompts,
            premises: OnceLock::new(),
        });
        run.record(event)?;
        let Settings { max_cost: cost, max_tokens: tokens, .. } = run.settings;
        context.emit(Event::Budgeted { cost, tokens });
        if let Some(text) =
            run.settings.hint.clone().filter(|hint| !run.state(|it| it.hints.contains(hint)))
        {
            run.record(RunEvent::HintGiven { text })?;
        }
        if let Some(found) = start.found {
            run.accept(found.audited, &found.by)?;
        }
        Ok(run)
    }

    /// Searches until there is a proof, the budget is used, or the user or an error stops it.
    pub async fn execute(self: &Arc<Run>) -> Result<Outcome> {
        let searching = async {
            tokio::select! {
                biased;
                Err(error) = self.obey_commands() => Err(error),
                () = self.done.cancelled() => Ok(()),
                result = Box::pin(self.search()) => result,
            }
        };
        let ending = self.context.unless_stopped(searching).await.and_then(|result| result);
        self.conclude(ending.err()).await
    }

    async fn search(self: &Arc<Run>) -> Result<()> {
        // A log is only text: a proof in it counts once it has passed the gate again.
        if let (Some(hole), Some(logged)) =
            (&self.hole, self.state(|state| state.lean_proof.clone()))
            && self.best().is_none()
            && let Ok(audited) =
                sketch::verify(hole, &Candidate::with_helpers(&logged.helpers, &logged.proof))
                    .await?
        {
            self.accept(audited, &logged.by)?;
        }
        if self.hole.is_some()
            && !self.needs_informal_proof()
            && self.state(|it| it.outputs.is_empty())
        {
            self.in_time(Phase::Working, Box::pin(repair::repair(self))).await?;
            if !self.settings.planner {
                return Ok(());
            }
        }
        self.in_time(Phase::Concluding, Box::pin(planner::plan(self))).await
    }

    pub async fn in_time<T>(
        &self,
        phase: Phase,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        tokio::select! {
            biased;
            () = self.budget.time_out(phase) => Err(Exhausted::Time.into()),
            result = work => result,
        }
    }

    pub fn state<T>(&self, read: impl FnOnce(&RunState) -> T) -> T {
        read(&self.log.lock().expect("not poisoned").1)
    }

    pub fn folder(&self) -> PathBuf {
        self.log.lock().expect("not poisoned").0.path().to_owned()
    }

    /// Logs `event`, applies it, and tells the front end, in that order.
    pub fn record(&self, event: RunEvent) -> Result<()> {
        let seconds = self.budget.time_used().as_secs_f64();
        let (folder, state) = &mut *self.log.lock().expect("not poisoned");
        let entry = Entry { number: state.last_number + 1, seconds, event };
        folder.append(&entry)?;
        state.apply(&entry);
        self.context.emit(Event::Run { folder: folder.path().to_owned(), entry: Box::new(entry) });
        Ok(())
    }

    fn archive(&self, call: &str, record: &serde_json::Value) -> Result<()> {
        Ok(self.log.lock().expect("not poisoned").0.write_call(call, record)?)
    }

    fn has_archived(&self, call: &str) -> bool {
        self.log.lock().expect("not poisoned").0.has_call(call)
    }

    async fn find_premises(&self) -> Option<Vec<String>> {
        const PREMISES: usize = 16;
        let library = self.context.engine.library.as_ref().filter(|_| self.settings.premises)?;
        let hole = self
            .hole
            .as_ref()
            .filter(|it| library.prepare(it.document().anchor()).borrow().is_ready)?;
        let answer = library.search(premise_question(hole, PREMISES).await.ok()?).await.ok()?;
        Some(
            answer
                .results
                .iter()
                .filter(|hit| hit.cautions().is_empty())
                .map(SearchHit::line)
                .collect(),
        )
    }

    async fn with_problem(&self, values: Value) -> Value {
        if self.premises.get().is_none()
            && let Some(premises) = self.find_premises().await
        {
            let _ = self.premises.set(premises);
        }
        let attempt = |(number, (proof, feedback)): (usize, &(String, String))| {
            context! { number, proof, feedback }
        };
        self.state(|state| {
            context! {
                attempts => (1..).zip(&state.attempts).map(attempt).collect::<Vec<_>>(),
                theorem => &state.problem.theorem,
                given_proof => state.problem.proof.as_ref().or(state.informal_proof.as_ref()),
                hole => Serde(&self.brief),
                premises => self.premises.get(),
                hints => &state.hints,
                automation => self.settings.automation,
                automation_result => &self.automation_result,
                ..values
            }
        })
    }

    /// The results of the last steps, within the history's budget.
    pub fn history(&self) -> String {
        const STEPS: usize = 4;
        let recent = self
            .state(|state| state.outputs[state.outputs.len().saturating_sub(STEPS)..].join("\n\n"));
        let characters = if self.settings.history_budget == 0 {
            usize::MAX
        } else {
            self.settings.history_budget
        };
        let bytes = recent.chars().rev().take(characters).map(char::len_utf8).sum();
        crate::prompts::tail(&recent, bytes)
    }
}
