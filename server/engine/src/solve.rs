//! One hole, from its goal to its outcome, cheapest level first.

use std::path::Path;
use std::time::Duration;

use amends_lean::{Audited, Hole, Judgement};
use amends_protocol::{HolePlace, HoleReport, Settings, Status};

use crate::{CANDIDATE_TIME, Context, Error, Result, automation};

/// A proof that has passed all but the gate's last layer.
#[derive(Debug, Clone)]
pub struct Found {
    pub audited: Audited,
    /// The level that found it.
    pub by: String,
}

impl Found {
    /// The same proof, judged at `hole` in a text that has changed since.
    pub async fn again(&self, hole: &Hole) -> Result<Option<Found>> {
        Ok(match hole.judge(&self.audited.candidate, CANDIDATE_TIME * 6).await? {
            Judgement::Passed(audited) => Some(Found { audited: *audited, by: self.by.clone() }),
            _ => None,
        })
    }
}

#[derive(Debug, Clone)]
pub enum Outcome {
    /// Conditional, if it assumes anything.
    Found(Box<Found>),
    /// With the counterexample.
    Refuted(String),
    /// With how far the search got.
    Unproved(String),
    Data,
    /// The hole cannot be checked, for this reason.
    Error(String),
}

impl Outcome {
    pub fn report(&self, place: HolePlace, time: Duration, filled: bool) -> HoleReport {
        let (status, message) = match self {
            Outcome::Found(found) if found.audited.assumes.is_empty() => (Status::Proved, None),
            Outcome::Found(found) => {
                let names = found.audited.assumes.join(", ");
                (Status::Conditional, Some(format!("it rests on what is not proved: {names}")))
            }
            Outcome::Refuted(message) => (Status::Refuted, Some(message.clone())),
            Outcome::Unproved(message) => (Status::Unproved, Some(message.clone())),
            Outcome::Data => {
                (Status::Data, Some("a missing value, not a missing proof".to_owned()))
            }
            Outcome::Error(message) => (Status::Error, Some(message.clone())),
        };
        let found = if let Outcome::Found(found) = self { Some(found) } else { None };
        HoleReport {
            place,
            status,
            proof: found.map(|found| found.audited.written.clone()),
            by: found.map(|found| found.by.clone()),
            seconds: seconds(time),
            filled,
            helpers: found
                .map(|it| it.audited.candidate.helpers.clone())
                .filter(|it| !it.is_empty()),
            assumes: found.map(|found| found.audited.assumes.clone()).unwrap_or_default(),
            message,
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

/// With `confirm`, only a proof that also passes the gate's last layer ends the search.
pub async fn solve(
    context: &Context,
    hole: &Hole,
    settings: &Settings,
    confirm: bool,
) -> Result<Outcome> {
    if let Some(obstacle) = hole.obstacle() {
        return Ok(if hole.error.is_some() { Outcome::Error(obstacle) } else { Outcome::Data });
    }
    if !settings.automation {
        return Err(Error::Input(
            "automation is off and no model is named, so nothing can search".into(),
        ));
    }
    context.activity("trying Lean's automation");
    match context.unless_stopped(automation::prove(hole, settings.time_per_sorry.0, confirm)).await? {
        Err(error @ Error::Lean(amends_lean::Error::NeedsChecker(_))) => Ok(Outcome::Error(error.to_string())),
        outcome => outcome,
    }
}
