//! The baseline: everything that ships with Lean and Mathlib, put together.

use std::time::Duration;

use amends_lean::{Attempt, Error, GoalPath, Hole, Limits, cores};
use futures::{StreamExt, stream};
use tokio::time::timeout;

use crate::Result;

/// Cheapest first. One that the file does not import fails to parse, which costs nothing.
const TACTICS: [&str; 13] = [
    "rfl",
    "omega",
    "simp",
    "simp_all",
    "ring",
    "norm_num",
    "linarith",
    "grind",
    "exact?",
    "try?",
    "aesop",
    "grind +suggestions",
    "nlinarith",
];

/// The first tactic to close the hole. They share all cores, under the file's own heartbeat limit.
pub async fn first_to_close(
    hole: &Hole,
    time: Duration,
    assume_sorries: bool,
) -> Result<Option<&'static str>> {
    let attempt = |tactic: &'static str| async move {
        if tactic == "exact?" {
            hole.warm_library_search().await?;
        }
        let limits = Limits { time, heartbeats: 0, explain: false };
        Ok((tactic, hole.attempt(&GoalPath::root(), tactic, limits).await?))
    };
    let search = async {
        let mut attempts = stream::iter(TACTICS.map(attempt)).buffer_unordered(cores());
        while let Some(attempt) = attempts.next().await {
            match attempt {
                Ok((tactic, Attempt::Ran(ran)))
                    if ran.goals.is_empty() && (assume_sorries || ran.assumes.is_empty()) =>
                {
                    return Ok(Some(tactic));
                }
                Ok(_) | Err(Error::Timeout(_) | Error::Crashed(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(None)
    };
    timeout(time, Box::pin(search)).await.unwrap_or(Ok(None))
}
