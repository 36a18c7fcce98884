//! What an old proof costs Lean, and so what a new one may cost.

use std::time::{Duration, Instant};

use amends_lean::{Attempt, Audited, Candidate, GoalPath, Hole, Judgement, Limits};

use crate::Result;
use crate::sketch::{PROOF_TIME, feedback_on};

/// Half a percent of Lean's default limit. Nobody notices a proof that needs less.
const LEAST_HEARTBEATS: u64 = 1000;
const MOST_HEARTBEATS: u64 = 1 << 22;
/// Heartbeats leave out the kernel, so the clock has a say too. It is noisy, hence the slack.
const SLACK: Duration = Duration::from_millis(300);

pub struct Pace {
    /// Less than twice what the old proof needs, unless that is very little.
    heartbeats: u64,
    time: Duration,
    pub assumes: Vec<String>,
}

impl Pace {
    /// The error says why the proof is better left alone.
    pub async fn of(hole: &Hole, proof: &str) -> Result<Result<Pace, String>> {
        let started = Instant::now();
        let assumes = match hole.judge(&Candidate::new(proof), PROOF_TIME).await? {
            Judgement::Passed(audited) => audited.assumes,
            refusal => {
                return Ok(Err(format!(
                    "the old proof does not pass the gate. {}",
                    feedback_on(&refusal)
                )));
            }
        };
        let mut pace = Pace { heartbeats: LEAST_HEARTBEATS, time: started.elapsed(), assumes };
        while pace.heartbeats < MOST_HEARTBEATS && !pace.is_kept_by(hole, proof).await? {
            pace.heartbeats *= 2;
        }
        Ok(Ok(pace))
    }

    /// Whether `proof` closes the hole's goals at this pace. It is a filter, not the gate.
    pub async fn is_kept_by(&self, hole: &Hole, proof: &str) -> Result<bool> {
        let limits = Limits { time: PROOF_TIME, heartbeats: self.heartbeats, explain: false };
        let attempt = hole.try_out(&GoalPath::root(), proof, limits).await?;
        Ok(matches!(attempt, Some(Attempt::Ran(ran)) if ran.goals.is_empty()))
    }

    /// For a candidate that took `time` through the gate.
    pub async fn allows(&self, hole: &Hole, audited: &Audited, time: Duration) -> Result<bool> {
        let Candidate { helpers, proof } = &audited.candidate;
        let Ok(hole) = hole.below_helpers(helpers, PROOF_TIME).await? else { return Ok(false) };
        Ok(time <= self.time * 2 + SLACK && self.is_kept_by(&hole, proof).await?)
    }
}
