//! Judges candidates that someone else wrote, and writes nothing.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use amends_lean::{Candidate, Hole, Judgement, cores};
use amends_protocol::{TryReport, Verdict};
use futures::{Stream, StreamExt, stream};

use crate::Result;

/// The default deadline for one candidate.
pub const CANDIDATE_TIME: Duration = Duration::from_secs(10);

/// Runs the whole gate on each candidate, in parallel. Reports come in the candidates' order.
pub fn screen(
    hole: &Hole,
    candidates: Vec<String>,
    time: Duration,
) -> impl Stream<Item = Result<TryReport>> + '_ {
    let (mut early, mut next) = (BTreeMap::new(), 0);
    stream::iter(candidates.into_iter().enumerate())
        .map(move |(index, text)| async move { (index, report(hole, text, time).await) })
        // Unordered, so that one slow candidate does not keep the other cores waiting.
        .buffer_unordered(cores())
        .flat_map(move |(index, report)| {
            early.insert(index, report);
            let in_order = std::iter::from_fn(|| early.remove(&next).inspect(|_| next += 1));
            stream::iter(in_order.collect::<Vec<_>>())
        })
}

async fn report(hole: &Hole, candidate: String, time: Duration) -> Result<TryReport> {
    let started = Instant::now();
    let (mut goals, mut messages, mut proof, mut assumes) = Default::default();
    let mut say = |verdict, message| {
        messages = vec![message];
        verdict
    };
    let judgement = match hole.judge(&Candidate::new(&candidate), time).await {
        Err(error @ amends_lean::Error::NeedsChecker(_)) => Judgement::Rejected(error.to_string()),
        judgement => judgement?,
    };
    let verdict = match judgement {
        Judgement::Passed(audited) => match audited.confirm().await? {
            Ok(_) => {
                (proof, assumes) = (Some(audited.written), audited.assumes);
                if Vec::is_empty(&assumes) { Verdict::Proved } else { Verdict::Conditional }
            }
            Err(message) => say(Verdict::Rejected, message),
        },
        Judgement::Progress(left) => {
            goals = left;
            Verdict::Progress
        }
        Judgement::Failed(message) => say(Verdict::Failed, message),
        Judgement::Rejected(message) => say(Verdict::Rejected, message),
        Judgement::Timeout => say(Verdict::Timeout, format!("no result within {time:?}")),
    };
    Ok(TryReport {
        candidate,
        verdict,
        goals,
        messages,
        seconds: crate::outcome::seconds(started.elapsed()),
        proof,
        assumes,
    })
}
