//! What came of a hole, and how that is reported.

use std::path::Path;
use std::time::Duration;

use amends_lean::{Audited, Candidate, Hole, Judgement};
use amends_protocol::{HoleListing, HolePlace, HoleReport, Status};
use amends_store::NOT_CHECKED;

use crate::sketch::feedback_on;
use crate::{Error, Result, Solved};

/// A proof that has passed all but the gate's last layer.
#[derive(Debug, Clone)]
pub struct Found {
    pub audited: Audited,
    /// The level that found it.
    pub by: String,
}

impl Found {
    /// A proof that was found for an earlier text, judged at `hole`. The inner error says why it fails.
    pub async fn judged(
        hole: &Hole,
        candidate: &Candidate,
        by: &str,
    ) -> Result<Result<Found, String>> {
        // The user may have put some of its helpers into the file meanwhile.
        let above = &hole.document().text()[..hole.command.start];
        let candidate = crate::lemmas::without_declared(candidate, above);
        Ok(match crate::clash::judge(hole, &candidate).await? {
            Judgement::Passed(audited) => Ok(Found { audited: *audited, by: by.to_owned() }),
            refusal => Err(feedback_on(&refusal)),
        })
    }

    pub async fn again(&self, hole: &Hole) -> Result<Option<Found>> {
        Ok(Found::judged(hole, &self.audited.candidate, &self.by).await?.ok())
    }
}

#[derive(Debug, Clone)]
pub enum Outcome {
    /// Conditional, if it assumes anything.
    Found(Box<Found>),
    /// A proof in prose, of a theorem that has no Lean statement.
    Informal(String),
    /// With the counterexample.
    Refuted(String),
    /// With how far the search got.
    Unproved(String),
    /// Unproved although a proof was found, since the gate refused that for this reason.
    Refused(String),
    /// Unproved, since the user stopped the search.
    Stopped,
    Data,
    /// A proof that stays as it was, for this reason.
    Unchanged(String),
    /// The hole cannot be checked, for this reason.
    Error(String),
}

impl Outcome {
    pub(crate) fn of_error(error: &Error) -> Outcome {
        match error {
            Error::Stopped => Outcome::Stopped,
            _ => Outcome::Error(error.to_string()),
        }
    }

    /// With what there is to say of it.
    pub fn status(&self) -> (Status, Option<String>) {
        match self {
            Outcome::Found(found) if found.audited.assumes.is_empty() => (Status::Proved, None),
            Outcome::Found(found) => {
                let names = found.audited.assumes.join(", ");
                (Status::Conditional, Some(format!("it rests on what is not proved: {names}")))
            }
            Outcome::Informal(_) => (Status::Informal, Some(NOT_CHECKED.to_owned())),
            Outcome::Refuted(message) => (Status::Refuted, Some(message.clone())),
            Outcome::Unproved(message) | Outcome::Refused(message) => {
                (Status::Unproved, Some(message.clone()))
            }
            Outcome::Stopped => (Status::Unproved, Some(Error::Stopped.to_string())),
            Outcome::Unchanged(message) => (Status::Unchanged, Some(message.clone())),
            Outcome::Data => {
                (Status::Data, Some("a missing value, not a missing proof".to_owned()))
            }
            Outcome::Error(message) => (Status::Error, Some(message.clone())),
        }
    }
}

impl Solved {
    pub fn report(&self, place: HolePlace, time: Duration, filled: bool) -> HoleReport {
        let (status, message) = self.outcome.status();
        let (found, proof, by) = match &self.outcome {
            Outcome::Found(found) => {
                (Some(&found.audited), Some(&found.audited.written), Some(&*found.by))
            }
            Outcome::Informal(proof) => (None, Some(proof), Some("planner")),
            _ => (None, None, None),
        };
        HoleReport {
            place,
            status,
            proof: proof.cloned(),
            by: by.map(str::to_owned),
            seconds: seconds(time),
            filled,
            helpers: found.map(|it| it.candidate.helpers.clone()).filter(|it| !it.is_empty()),
            assumes: found.map(|it| it.assumes.clone()).unwrap_or_default(),
            message,
            run: self.run.clone(),
            remembered: false,
            was_stopped: matches!(self.outcome, Outcome::Stopped),
            script: found.map(|it| it.candidate.proof.clone()),
        }
    }
}

pub(crate) fn seconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e6
}

pub fn place_of(hole: &Hole, file: &Path) -> HolePlace {
    let (line, column) = hole.position();
    HolePlace {
        file: file.to_owned(),
        line,
        column,
        declaration: hole.declaration.clone(),
        goal: hole.goal(),
    }
}

pub fn listing_of(hole: &Hole, file: &Path) -> HoleListing {
    HoleListing {
        place: place_of(hole, file),
        data: !hole.is_proposition,
        error: hole.error.clone(),
    }
}
