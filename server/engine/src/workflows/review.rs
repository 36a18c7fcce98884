//! Triage: what blocks each hole, and what to do about it. It writes nothing and asks no model.

use std::time::Duration;

use amends_protocol::{Event, Settings, Time};
use serde_json::json;

use super::{Blocker, Report};
use crate::queue::Memory;
use crate::{Context, Outcome, Result, Target, place_of, select, solve};

/// Enough to tell what is routine.
const TIME: Duration = Duration::from_secs(4);

pub async fn review(context: &Context, targets: &[Target]) -> Result<Report> {
    let (engine, files) = (&context.engine, select(targets)?);
    context.emit(Event::Planned { holes: files.iter().map(|it| it.places.len()).sum() });
    let mut report = Report::default();
    for file in &files {
        let _visit = engine.pool.visit(&file.path, files.len());
        let settings = engine.config.settings(&file.path)?;
        let settings = Settings {
            time_per_sorry: Time(settings.time_per_sorry.0.min(TIME)),
            automation: true,
            ..settings.without_models()
        };
        let memory = Memory::of(&file.path, "", &settings);
        for hole in
            file.holes(&engine.open(&file.path, file.source.text(), &settings).await?).await?
        {
            let place = place_of(&hole, &file.shown);
            context.emit(Event::HoleStarted { place: place.clone() });
            let outcome = Box::pin(solve(context, &hole, &settings, false)).await?.outcome;
            let (status, message) = outcome.status();
            let blocker = Blocker::of(status, memory.failures(&place) > 0).unwrap_or(Blocker::Hard);
            let detail = match outcome {
                Outcome::Found(found) if message.is_none() => Some(found.audited.candidate.proof),
                _ => message,
            };
            let route = blocker.route();
            let shown = detail.as_deref().unwrap_or_default().replace('\n', "\n    ");
            report.text += &format!("{place}\n    {}\n    {shown}\n", route.advice);
            let mut line = json!(place);
            (line["blocker"], line["detail"]) = (json!(blocker), json!(detail));
            (line["advice"], line["workflow"]) = (json!(route.advice), json!(route.workflow));
            report.results.push(line);
        }
    }
    report.ok = report.results.is_empty();
    if report.ok {
        report.text = crate::NO_HOLES.to_owned();
    }
    Ok(report)
}
