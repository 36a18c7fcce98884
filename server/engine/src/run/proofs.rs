//! What a run has proved, and the one way in which more is added.

use std::time::Duration;

use amends_lean::outline::possible_holes;
use amends_lean::{Audited, Candidate};
use amends_protocol::{Item, LeanProof, RunEvent, Skeleton};

use super::Run;
use crate::reply::Asked;
use crate::sketch::{self, Developed};
use crate::{Found, Result, lemmas};

const NO_HOLE: &str = "This run has no Lean hole, so there is no context to check Lean in.";

impl Run {
    pub fn best(&self) -> Option<Found> {
        self.best.lock().expect("not poisoned").clone()
    }

    /// Whether there is a Lean proof that would be written.
    pub fn has_lean_proof(&self) -> bool {
        self.best()
            .is_some_and(|found| found.audited.assumes.is_empty() || self.settings.assume_sorries)
    }

    pub fn needs_informal_proof(&self) -> bool {
        self.state(|it| {
            it.problem.theorem.is_some()
                && it.problem.proof.is_none()
                && it.informal_proof.is_none()
        })
    }

    pub fn is_done(&self) -> bool {
        let is_done =
            (self.hole.is_none() || self.has_lean_proof()) && !self.needs_informal_proof();
        if is_done {
            self.done.cancel();
        }
        is_done
    }

    /// Keeps a proof that passed the gate, unless a better one is there.
    pub(super) fn accept(&self, audited: Audited, by: &str) -> Result<()> {
        if self.best().is_none_or(|best| audited.assumes.len() < best.audited.assumes.len()) {
            let Candidate { helpers, proof } = audited.candidate.clone();
            let proof =
                LeanProof { helpers, proof, assumes: audited.assumes.clone(), by: by.to_owned() };
            self.record(RunEvent::LeanProofFound {
                proof,
                file: audited.after().text().to_string(),
            })?;
            *self.best.lock().expect("not poisoned") = Some(Found { audited, by: by.to_owned() });
        }
        self.is_done();
        Ok(())
    }

    /// Puts the theorems of `code` into the repository if they pass the gate. Says what happened.
    pub async fn store(
        &self,
        code: &str,
        author: &str,
        gap_time: Option<Duration>,
    ) -> Result<Result<String, String>> {
        let Some(hole) = &self.hole else { return Ok(Err(NO_HOLE.to_owned())) };
        let candidate = match Asked::at(hole).parts(code, "") {
            Ok(candidate) if candidate.proof.is_empty() => candidate,
            // It is the theorem itself.
            Ok(candidate) => {
                return Ok(Box::pin(self.offer(&candidate, "worker"))
                    .await?
                    .map(|()| "That proves the hole.".to_owned()));
            }
            Err(reason) => return Ok(Err(reason)),
        };
        let stored = self.state(|state| state.items.clone());
        let (items, said) =
            match sketch::check_lemmas(hole, &stored, &candidate.helpers, gap_time).await? {
                Ok(checked) => checked,
                Err(feedback) => return Ok(Err(feedback)),
            };
        // Another worker may have taken a name while Lean was checking.
        if let Some(taken) =
            items.iter().find(|item| self.state(|state| state.item(&item.name).is_some()))
        {
            return Ok(Err(format!(
                "The name `{}` has just been taken; choose another.",
                taken.name
            )));
        }
        for item in items {
            self.record(RunEvent::ItemWritten {
                item: Item { author: author.to_owned(), ..item },
            })?;
        }
        Ok(Ok(said))
    }

    /// Takes a model's proof as far as it goes, keeping what is of use. The error is its feedback.
    pub async fn offer(&self, candidate: &Candidate, by: &str) -> Result<Result<(), String>> {
        let Some(hole) = &self.hole else { return Ok(Err(NO_HOLE.to_owned())) };
        let candidate = self.state(|state| lemmas::with_stored(&state.items, candidate));
        let Developed { complete, skeleton, mut feedback } =
            sketch::develop(hole, &candidate, sketch::gap_time(&self.settings)).await?;
        if let Some(complete) = &complete {
            match sketch::verify(hole, complete).await? {
                Ok(audited) => {
                    let assumed = audited.assumes.join(", ");
                    self.accept(audited, by)?;
                    if self.has_lean_proof() {
                        return Ok(Ok(()));
                    }
                    feedback = vec![format!(
                        "Lean accepts it, but it rests on what is not proved: {assumed}. Do without."
                    )];
                }
                Err(reason) => feedback.push(reason),
            }
        }
        if let Some((skeleton, file)) = skeleton {
            // The lemmas that are finished serve later attempts, whatever becomes of this one.
            let finished = lemmas::split(&skeleton.helpers).into_iter();
            for lemma in finished.filter(|it| possible_holes(&it.text).is_empty()) {
                self.store(&lemma.text, by, None).await?.ok();
            }
            let rank = |it: &Skeleton| it.checked / it.goals.len().max(1);
            if self.state(|state| {
                state.skeleton.as_ref().is_none_or(|best| rank(best) <= rank(&skeleton))
            }) {
                self.record(RunEvent::SkeletonFound { skeleton, file })?;
            }
        }
        Ok(Err(feedback.join("\n\n")))
    }
}
