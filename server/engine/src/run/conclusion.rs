//! How a run ends: its outcome, and the note that it leaves.

use amends_llm::{ErrorKind, Request};
use amends_protocol::{RunEvent, counted};
use amends_store::NOT_CHECKED;
use minijinja::context;
use minijinja::value::Serde;

use super::{Exhausted, Phase, Run};
use crate::prompts::fenced;
use crate::{Error, Outcome, Result};

const NO_REPLY: &str =
    "the model finished no reply within the time budget; check its server, or raise --max-time";

impl Run {
    /// A model that never finished a reply has not failed at its task.
    pub(super) fn cause_of(&self, error: Error) -> Error {
        let is_silent = self.state(|it| it.replies.is_empty() && it.spent.input_tokens > 0);
        match error {
            Error::Exhausted(Exhausted::Time) if is_silent => {
                amends_llm::Error::new(ErrorKind::Timeout, NO_REPLY).into()
            }
            error => error,
        }
    }

    /// `ending` is why the search ended, if it did not simply finish.
    pub(super) async fn conclude(&self, ending: Option<Error>) -> Result<Outcome> {
        let state = self.state(Clone::clone);
        let ending = ending.map(|error| self.cause_of(error));
        if let Some(Error::Exhausted(budget)) = ending {
            self.context.update_job(|job| job.exhausted = Some(budget));
        }
        let why = match &ending {
            Some(error) => error.to_string(),
            None => "the models found no proof".to_owned(),
        };
        let lemmas = state.items.iter().filter(|item| item.is_lean).collect::<Vec<_>>();
        let outcome = match (self.best(), &state.informal_proof, &ending) {
            (Some(found), ..) if self.has_lean_proof() => Outcome::Found(found.into()),
            (_, _, Some(error)) if !matches!(error, Error::Exhausted(_) | Error::Stuck(_)) => {
                Outcome::Error(why.clone())
            }
            (Some(found), ..) => Outcome::Found(found.into()),
            (None, Some(proof), _) if self.hole.is_none() => Outcome::Informal(proof.clone()),
            _ => {
                let goals = state
                    .skeleton
                    .as_ref()
                    .map(|it| format!(", a skeleton with {} open goals", it.goals.len()));
                Outcome::Unproved(format!(
                    "{why}, after {} and {}; it leaves {}{} and DISCUSSION.md",
                    counted(state.attempts.len(), "repair round"),
                    counted(state.outputs.len(), "planner step"),
                    counted(lemmas.len(), "checked lemma"),
                    goals.unwrap_or_default(),
                ))
            }
        };
        let (mut status, message) = outcome.status();
        if matches!((&outcome, &ending), (Outcome::Error(_), Some(Error::Stopped))) {
            status = amends_protocol::Status::Unproved;
        }

        let mut text = format!(
            "# Discussion\n\nOutcome: {status}. {}\n\nSpent: {}.\n",
            message.clone().unwrap_or_default(),
            state.spent
        );
        if state.informal_proof.is_some() {
            text += &format!("\nSee `PROOF.md`. {NOT_CHECKED}\n");
        } else if self.needs_informal_proof() && self.has_lean_proof() {
            text += &format!("\nThere is no informal proof: {why}.\n");
        }
        if !lemmas.is_empty() {
            let all =
                lemmas.iter().map(|lemma| lemma.text.as_str()).collect::<Vec<_>>().join("\n\n");
            text += &format!("\n## Lemmas that Lean checked\n\n{}\n", fenced(&all, "lean"));
        }
        if let Some(skeleton) = state.skeleton.as_ref().filter(|_| !self.has_lean_proof()) {
            text += &format!(
                "\n## Open goals of `SKELETON.lean`\n\n{}\n",
                fenced(&skeleton.goals.join("\n\n"), "")
            );
        }
        if matches!(outcome, Outcome::Unproved(_)) && !state.outputs.is_empty() {
            let call = format!("step-{}/discussion", state.outputs.len());
            let asker = self.asker(&self.models.planner, &call);
            let history = self.history();
            let values =
                context! { whiteboard => &state.whiteboard, items => Serde(&state.items), history };
            let base = Request::default();
            // The facts above stand without it, so nothing that goes wrong here matters.
            let asking = self
                .in_time(Phase::Concluding, self.ask_afresh(asker, "discussion.md", values, &base));
            if let Ok(Ok(reply)) = self.context.unless_stopped(asking).await {
                text += &format!(
                    "\n## The planner's account, which nothing has checked\n\n{}\n",
                    reply.text.trim()
                );
            }
        }
        self.record(RunEvent::Discussed { text })?;
        self.record(RunEvent::Finished { status, message })?;
        match (outcome, ending) {
            (Outcome::Error(_), Some(error)) => Err(error),
            (outcome, _) => Ok(outcome),
        }
    }
}
