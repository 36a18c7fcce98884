//! The repair loop: one model proposes, and Lean's errors and goals go back to it.

use amends_llm::{Request, Stop};
use amends_protocol::RunEvent;
use minijinja::context;

use crate::Result;
use crate::reply::Asked;
use crate::run::{Asker, Phase, Run};

/// It needs no tool calling, so it works with any model.
pub async fn repair(run: &Run) -> Result<()> {
    let Some(hole) = &run.hole else { return Ok(()) };
    for round in run.state(|state| state.attempts.len()) + 1..=run.settings.repair_rounds {
        if run.is_done() {
            break;
        }
        let call = format!("repair-{round}");
        let asker =
            Asker { connection: &run.models.worker, call: &call, phase: Phase::Working, peers: 0 };
        let reply = run.ask_afresh(asker, "repair.md", context! {}, &Request::default()).await?;
        let (proof, feedback) = match Asked::at(hole).candidate(&reply.text) {
            Ok(candidate) => match run.offer(&candidate, "repair").await? {
                Ok(()) => break,
                Err(feedback) => (
                    format!("{}\n\n{}", candidate.helpers, candidate.proof).trim().to_owned(),
                    feedback,
                ),
            },
            Err(_) if reply.stop == Stop::MaxTokens => {
                (reply.text, "The reply was cut off; be briefer.".to_owned())
            }
            Err(reason) => (reply.text, reason),
        };
        run.record(RunEvent::AttemptFailed { proof, feedback })?;
    }
    Ok(())
}
