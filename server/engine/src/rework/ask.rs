//! Asks a model for the new proof, and goes back to it with why the last was refused.

use amends_llm::Request;
use amends_protocol::RunEvent;
use minijinja::context;

use super::Judge;
use crate::reply::Asked;
use crate::run::{Limits, Run, Start};
use crate::solve::BUDGET_USED;
use crate::{Context, Error, Outcome, Result, Solved, sketch};

/// `leave` makes the outcome if the old proof stays. It is told of a budget that ran out.
pub(super) async fn ask(
    context: &Context,
    judge: &Judge<'_>,
    leave: impl FnOnce(Option<&str>) -> Outcome,
) -> Result<Solved> {
    let (site, settings) = (judge.site, judge.settings);
    if Limits::share(context, settings).is_spent() {
        return Ok(leave(Some(BUDGET_USED)).into());
    }
    let workflow = Some(site.rework.workflow().to_owned());
    let start = Start { instructions: workflow.clone(), workflow, ..Start::default() };
    let root = &site.original.project().root;
    let run = Run::start_on_share(context, settings, root, Some(&site.hole), start).await?;
    let asking = async {
        for round in 1..=settings.repair_rounds.max(1) {
            let (call, values) = (
                format!("attempt-{round}"),
                context! { proof => &site.proof, fault => &site.fault },
            );
            let asker = run.asker(&run.models.worker, &call);
            let reply = run.ask_afresh(asker, "rework.md", values, &Request::default()).await?;
            let feedback = match Asked::at(&site.hole).candidate(&reply.text) {
                Ok(candidate) => {
                    let developed = Box::pin(sketch::develop(
                        &site.hole,
                        &candidate,
                        sketch::gap_time(settings),
                    ))
                    .await?;
                    match developed.complete {
                        Some(complete) => match Box::pin(judge.judge(&complete, "model")).await? {
                            Ok(found) => return Ok(Some(Box::new(found))),
                            Err(feedback) => feedback,
                        },
                        None => developed.feedback.join("\n\n"),
                    }
                }
                Err(reason) => reason,
            };
            run.record(RunEvent::AttemptFailed { proof: reply.text, feedback })?;
        }
        Ok(None)
    };
    let outcome = match run.perform(asking).await {
        Err(error @ Error::Exhausted(_)) => leave(Some(&error.to_string())),
        found => found?.map_or_else(|| leave(None), Outcome::Found),
    };
    Ok(Solved { outcome, run: Some(run.summary()) })
}
