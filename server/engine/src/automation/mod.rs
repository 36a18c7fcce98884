//! Proof search with Lean's own tactics: no model, no key and no network.

mod analogy;
mod arithmetic;
mod examples;
mod graph;
mod knowledge;
mod polish;
mod premises;
mod refute;
mod renaming;
mod script;
mod search;
mod step;
mod structure;
mod suggestions;
mod theorems;

use std::time::Duration;

use amends_lean::layout::WIDTH;
use amends_lean::text::line_around;
use amends_lean::{Audited, Candidate, Hole, Judgement};
use tokio::time::{Instant, timeout_at};

use self::polish::Polisher;
pub use self::premises::related_lemmas;
use self::script::{Script, wrapped};
use self::search::{Finding, Search};
pub use self::step::Source;
use crate::{CANDIDATE_TIME, Found, Outcome, Result};

/// Shortening a proof may take this long, even past the search's own time.
const POLISH_TIME: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// How long to search. Polishing and the gate come on top.
    pub time: Duration,
    /// See [`crate::solve`].
    pub confirm: bool,
    /// A conditional proof will do, so the search for a clean one goes on only briefly.
    pub assume_sorries: bool,
    /// Sources of steps to leave out, to measure what they add.
    pub without: Vec<Source>,
}

/// Searches for at most `time`; the gate's own time comes on top. See [`crate::solve`] for `confirm`.
pub async fn prove(hole: &Hole, time: Duration, confirm: bool) -> Result<Outcome> {
    Ok(prove_with(hole, &Options { time, confirm, ..Options::default() }).await?.0)
}

/// Also says where the steps of the proof came from.
pub async fn prove_with(hole: &Hole, options: &Options) -> Result<(Outcome, Vec<Source>)> {
    let started = Instant::now();
    let mut end = started + options.time;
    let mut search = Search::new(hole, options.time, &options.without);
    let (mut conditional, mut refusal) = (None, None);
    let ran_out = loop {
        let Ok(finding) = timeout_at(end, Box::pin(search.next())).await else { break true };
        let script = match finding? {
            Some(Finding::Proof(script)) => script,
            Some(Finding::Refutation(values)) => return Ok((Outcome::Refuted(values), Vec::new())),
            None => break false,
        };
        let (audited, sources) = match Box::pin(finish(hole, script, options.confirm)).await? {
            Ok(finished) => finished,
            Err(reason) => {
                tracing::debug!("the gate refused a proof: {reason}");
                refusal = Some(reason);
                search.refuse();
                continue;
            }
        };
        let assumes = audited.assumes.clone();
        let found = Outcome::Found(Box::new(Found { audited, by: "automation".to_owned() }));
        if assumes.is_empty() {
            return Ok((found, sources));
        }
        search.shun(&assumes);
        conditional.get_or_insert((found, sources));
        if options.assume_sorries {
            end = end.min(Instant::now() + started.elapsed().min(options.time / 20));
        }
    };

    let (attempts, goals) = (search.attempts, search.goals());
    let mut message = match ran_out {
        true => format!("automation's {:.0?} ran out after {attempts} tactics", options.time),
        false => format!("automation tried {attempts} tactics and has no more"),
    };
    tracing::debug!("{attempts} tactics reached {goals} goals");
    if search.timeouts > 0 {
        message += &format!(", of which {} gave no result in time", search.timeouts);
    }
    let outcome = match refusal {
        Some(why) => Outcome::Refused(format!("{message}; a proof was found but refused: {why}")),
        None => Outcome::Unproved(message),
    };
    Ok(conditional.unwrap_or((outcome, Vec::new())))
}

/// The script as it would best fit the hole's line.
fn laid_out(hole: &Hole, script: &Script) -> String {
    let file = hole.document().text();
    let before = &file[line_around(file, hole.span.start).start..hole.span.start];
    let margin = before.chars().take_while(|c| matches!(c, ' ' | '·')).count();
    let (text, column) = (script.text(), before.chars().count());
    let is_sequence =
        text.lines().all(|it| !it.starts_with([' ', '·', '|']) && !it.contains(" by"));
    let one_line = text.replace('\n', "; ");
    if column > margin && is_sequence && column + one_line.chars().count() + 3 <= WIDTH {
        return one_line;
    }
    wrapped(&text, WIDTH.saturating_sub(if column > margin { margin + 2 } else { margin }).max(40))
}

/// Polishes a script and takes it through the gate. The inner error says why the gate refused.
async fn finish(
    hole: &Hole,
    found: Script,
    confirm: bool,
) -> Result<Result<(Audited, Vec<Source>), String>> {
    tracing::debug!("found {:?}", found.text());
    let mut polished = found.clone();
    if hole.document().keeps_goals() {
        Polisher { hole, end: Instant::now() + POLISH_TIME }.polish(&mut polished).await?;
    }
    let mut forms = vec![(laid_out(hole, &polished), &polished), (found.text(), &found)];
    forms.dedup_by(|a, b| a.0 == b.0);
    let (mut best, mut refusal) = (None, String::new());
    for (text, script) in forms {
        match hole.judge(&Candidate::new(&text), CANDIDATE_TIME * 12).await? {
            Judgement::Passed(audited) => {
                // Polishing can bring in a `simp` lemma that is not proved.
                let is_clean = audited.assumes.is_empty();
                if is_clean || best.is_none() {
                    best = Some((*audited, script.all_sources()));
                }
                if is_clean {
                    break;
                }
            }
            Judgement::Failed(reason) | Judgement::Rejected(reason) => refusal = reason,
            Judgement::Progress(_) => refusal = "it leaves goals".to_owned(),
            Judgement::Timeout => refusal = "it takes too long".to_owned(),
        }
    }
    Ok(match best {
        Some(best) if confirm => best.0.confirm().await?.map(|_| best),
        best => best.ok_or(refusal),
    })
}
