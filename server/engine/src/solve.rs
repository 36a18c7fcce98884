//! One hole, from its goal to its outcome, cheapest level first.

use std::path::Path;
use std::time::{Duration, Instant};

use amends_lean::{Hole, Project, read_text_file};
use amends_protocol::{Event, HolePlace, RunSummary, Settings};

use crate::run::{Limits, Models, Run, Start};
use crate::{Context, Error, Outcome, Result, automation};

pub(crate) const BUDGET_USED: &str = "too little is left of the budget for models";
/// How many times longer automation searches in the workflow `deep`.
const DEEPER: u32 = 3;

/// How to begin on a hole.
pub struct Route {
    pub workflow: &'static str,
    /// What automation said of it before, if there is no point in running that again.
    pub automation: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Solved {
    pub outcome: Outcome,
    /// If models were used.
    pub run: Option<RunSummary>,
}

impl From<Outcome> for Solved {
    fn from(outcome: Outcome) -> Solved {
        Solved { outcome, run: None }
    }
}

/// Fails now, before any work, if the settings name a model that cannot be used, or no way to search.
pub fn check_provers(settings: &Settings) -> Result<()> {
    if Models::connect(settings)?.is_none() && !settings.automation {
        return Err(Error::Input("automation is off, so name a model with --model".to_owned()));
    }
    Ok(())
}

/// With `confirm`, only a proof that also passes the gate's last layer ends the search.
pub async fn solve(
    context: &Context,
    hole: &Hole,
    settings: &Settings,
    confirm: bool,
) -> Result<Solved> {
    solve_by(context, hole, settings, confirm, Route { workflow: "prove", automation: None }).await
}

pub async fn solve_by(
    context: &Context,
    hole: &Hole,
    settings: &Settings,
    confirm: bool,
    route: Route,
) -> Result<Solved> {
    let mut settings = settings.clone();
    if route.workflow == "deep" {
        settings.time_per_sorry.0 *= DEEPER;
        settings.repair_rounds *= usize::from(!settings.planner);
    }
    let settings = &settings;
    if let Some(obstacle) = hole.obstacle() {
        return Ok(
            if hole.error.is_some() { Outcome::Error(obstacle) } else { Outcome::Data }.into()
        );
    }
    let mut start = context.update_job(|job| Start {
        theorem: job.theorem.clone(),
        proof: job.proof.clone(),
        saved: job.saved.take(),
        workflow: job.workflow.clone(),
        instructions: Some(route.workflow.to_owned()),
        ..Start::default()
    });
    let (has_model, limits) = (settings.names_model(), Limits::share(context, settings));
    if let Some(library) =
        context.engine.library.as_ref().filter(|_| has_model && settings.premises)
    {
        library.prepare(hole.document().anchor());
    }
    let mut fallback = Outcome::Unproved("automation is off".to_owned());
    if let Some(said) = route.automation {
        fallback = Outcome::Unproved(said.clone());
        start.automation = Some((Some(said), Duration::ZERO));
    } else if settings.automation && start.saved.is_none() {
        context.activity("trying Lean's automation");
        let started = Instant::now();
        let time =
            if has_model && !limits.time.is_zero() { limits.time / 2 } else { Duration::MAX };
        let options = automation::Options {
            time: time.min(settings.time_per_sorry.0),
            confirm: confirm || has_model,
            assume_sorries: settings.assume_sorries,
            without: Vec::new(),
        };
        let searching = Box::pin(automation::prove_with(hole, &options));
        fallback = match context.unless_stopped(searching).await? {
            Err(error @ Error::Lean(amends_lean::Error::NeedsChecker(_))) => {
                Outcome::Error(error.to_string())
            }
            outcome => outcome?.0,
        };
        let needs_informal = start.theorem.is_some() && start.proof.is_none();
        match &fallback {
            Outcome::Found(found)
                if needs_informal
                    || !(found.audited.assumes.is_empty() || settings.assume_sorries) =>
            {
                start.found = Some((**found).clone());
            }
            Outcome::Unproved(_) | Outcome::Refused(_) => {}
            _ => return Ok(fallback.into()),
        }
        let result = fallback.status().1.filter(|_| start.found.is_none());
        start.automation = Some((result, started.elapsed()));
    }
    if !has_model && start.saved.is_none() {
        return Ok(fallback.into());
    }
    if limits.is_spent() && start.saved.is_none() {
        return Ok(match fallback {
            Outcome::Unproved(how_far) | Outcome::Refused(how_far) => {
                Outcome::Unproved(format!("{how_far}; {BUDGET_USED}"))
            }
            other => other,
        }
        .into());
    }
    run_models(context, settings, &hole.document().project().root, Some(hole), start).await
}

async fn run_models(
    context: &Context,
    settings: &Settings,
    root: &Path,
    hole: Option<&Hole>,
    start: Start,
) -> Result<Solved> {
    let run = Run::start_on_share(context, settings, root, hole, start).await?;
    let outcome = run.execute().await;
    run.charge_job();
    // The other holes of the file formalize the same argument.
    let informal = run.state(|state| state.informal_proof.clone());
    context.update_job(|job| {
        job.proof = job.proof.take().or(informal);
        job.broken_run = outcome.is_err().then(|| run.summary());
    });
    Ok(Solved { outcome: outcome?, run: Some(run.summary()) })
}

/// Finds an informal proof of the job's theorem, which is in the file or the run at `path`.
pub async fn prove_informally(context: Context, path: std::path::PathBuf) -> Result<()> {
    let start = context.update_job(|job| Start {
        theorem: job.theorem.clone(),
        saved: job.saved.take(),
        ..Start::default()
    });
    let absolute = path.canonicalize().map_err(amends_lean::Error::at(&path))?;
    let settings = context.engine.config.settings(&absolute)?;
    let root = match (&start.saved, &settings.lean_project) {
        (Some(saved), _) => saved.project().to_owned(),
        (None, Some(project)) => project.clone(),
        (None, None) => Project::root_of(&absolute),
    };
    let place = HolePlace {
        file: path,
        line: 1,
        column: 1,
        declaration: None,
        goal: start.theorem.clone().unwrap_or_default(),
    };
    context.emit(Event::Planned { holes: 1 });
    context.emit(Event::HoleStarted { place: place.clone() });
    let started = Instant::now();
    match run_models(&context, &settings, &root, None, start).await {
        Ok(solved) => {
            let is_done = matches!(solved.outcome, Outcome::Informal(_));
            context.emit(Event::HoleFinished {
                report: solved.report(place, started.elapsed(), is_done).into(),
            });
        }
        Err(error) => {
            let run = context.update_job(|job| job.broken_run.take());
            let report = Solved { outcome: Outcome::of_error(&error), run }.report(
                place,
                started.elapsed(),
                false,
            );
            context.emit(match error {
                Error::Stopped => Event::HoleFinished { report: report.into() },
                error => Event::Failed { message: error.to_string(), holes: vec![report] },
            });
        }
    }
    Ok(())
}

/// The text of an informal theorem or proof.
pub fn read_prose(path: &Path) -> Result<String> {
    let text = amends_lean::Source::new(read_text_file(path)?).text().trim().to_owned();
    if text.is_empty() {
        Err(Error::Input(format!("{} is empty", path.display())))
    } else {
        Ok(text + "\n")
    }
}
