//! Proof search with Lean's own tactics: no model, no key and no network.

mod refute;
mod script;
mod search;
mod steps;

use std::time::Duration;

use amends_lean::text::line_around;
use amends_lean::{Audited, Candidate, Hole, Judgement};
use tokio::time::{Instant, timeout, timeout_at};

use self::search::{Effort, Search};
pub use self::steps::related_lemmas;
use crate::{CANDIDATE_TIME, Found, Outcome, Result};

const QUICK: Effort = Effort { depth: 0, thorough: false, library: false, conditional: false };
const FULL: Effort = Effort { depth: 0, thorough: true, library: true, conditional: false };

/// Searches for at most `time`; the gate's own time comes on top. See [`crate::solve`] for `confirm`.
pub async fn prove(hole: &Hole, time: Duration, confirm: bool) -> Result<Outcome> {
    let end = Instant::now() + time;
    let mut prover =
        Prover { hole, search: Search::new(hole), confirm, refusal: None, ran_out: false };
    let found =
        |audited| Ok(Outcome::Found(Box::new(Found { audited, by: "automation".to_owned() })));

    if let Some(audited) = prover.pass(QUICK, end).await? {
        return found(audited);
    }
    if let Ok(refuted) = timeout(time / 10, refute::refute(hole)).await
        && let Some(message) = refuted?
    {
        return Ok(Outcome::Refuted(message));
    }
    if let Some(audited) = prover.pass(Effort { depth: 1, ..QUICK }, end - time / 2).await? {
        return found(audited);
    }
    for effort in [
        FULL,
        Effort { depth: 2, ..QUICK },
        Effort { depth: 1, ..FULL },
        Effort { depth: 2, ..FULL },
    ] {
        // Under all of Mathlib the index of `exact?` can take longer than one hole has.
        let library = effort.library && timeout(time / 8, hole.warm_library_search()).await.is_ok();
        let reserve = if prover.search.could_lean() { time / 5 } else { Duration::ZERO };
        if let Some(audited) = prover.pass(Effort { library, ..effort }, end - reserve).await? {
            return found(audited);
        }
    }
    let library = timeout_at(end, hole.warm_library_search()).await.is_ok();
    let conditional = prover.search.could_lean();
    for effort in [FULL, Effort { depth: 1, ..QUICK }, Effort { depth: 1, ..FULL }] {
        let effort = Effort { library: library && effort.library, conditional, ..effort };
        if let Some(audited) = prover.pass(effort, end).await? {
            return found(audited);
        }
    }

    let Search { attempts, timeouts, .. } = prover.search;
    let mut message = match prover.ran_out || !library {
        true => format!("automation's {time:.0?} ran out after {attempts} tactics"),
        false => format!("automation tried {attempts} tactics and has no more"),
    };
    if timeouts > 0 {
        message += &format!(", of which {timeouts} gave no result in time");
    }
    if let Some(refusal) = prover.refusal {
        message += &format!("; a proof was found but refused: {refusal}");
    }
    Ok(Outcome::Unproved(message))
}

struct Prover<'a> {
    hole: &'a Hole,
    search: Search<'a>,
    confirm: bool,
    /// Why the gate last said no.
    refusal: Option<String>,
    ran_out: bool,
}

impl Prover<'_> {
    /// Offers the gate one script after another, until one passes or this effort finds no more.
    async fn pass(&mut self, effort: Effort, end: Instant) -> Result<Option<Audited>> {
        let text = self.hole.document().text();
        let before = &text[line_around(text, self.hole.span.start).start..self.hole.span.start];
        let compact = !before.chars().all(|c| matches!(c, ' ' | '·'));
        loop {
            let Ok(script) = timeout_at(end, self.search.close_hole(effort)).await else {
                self.ran_out = true;
                return Ok(None);
            };
            let Some(script) = script? else { return Ok(None) };
            let candidate = Candidate::new(&script.text(compact));
            match self.hole.judge(&candidate, CANDIDATE_TIME * 12).await? {
                Judgement::Passed(audited)
                    if !audited.assumes.is_empty() && !effort.conditional =>
                {
                    self.search.lean_on(&script);
                    continue;
                }
                Judgement::Passed(audited) if !self.confirm => return Ok(Some(*audited)),
                Judgement::Passed(audited) => match audited.confirm().await? {
                    Ok(_) => return Ok(Some(*audited)),
                    Err(reason) => self.refusal = Some(reason),
                },
                Judgement::Failed(reason) | Judgement::Rejected(reason) => {
                    self.refusal = Some(reason)
                }
                Judgement::Progress(_) | Judgement::Timeout => {}
            }
            tracing::debug!("the gate refused {candidate:?}: {:?}", self.refusal);
            self.search.refuse(&script);
        }
    }
}
