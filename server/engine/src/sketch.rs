//! Makes the most of a model's Lean: automation fills its holes, and the steps at which it breaks.

use std::time::Duration;

use amends_lean::scan::code_tokens;
use amends_lean::text::{apply_edits, line_around, position_of};
use amends_lean::{Audited, Candidate, Document, Draft, Edit, Hole, Judgement, Severity, Span};
use amends_protocol::{Item, Settings, Skeleton};

use crate::prompts::{fenced, head};
use crate::reply::excerpt;
use crate::{CANDIDATE_TIME, Outcome, Result, automation, lemmas};

/// A whole proof from a model gets longer than a single tactic does.
pub const PROOF_TIME: Duration = CANDIDATE_TIME.saturating_mul(6);
/// Lean stops a block at its first error, so mending one can uncover the next.
const MENDING_ROUNDS: usize = 3;
const MOST_HOLES: usize = 24;
const MOST_NOTES: usize = 8;

/// What came of a candidate that was elaborated and, where possible, completed.
#[derive(Debug, Default)]
pub struct Developed {
    /// The candidate with no error and no hole, if it got that far. The gate has not seen it yet.
    pub complete: Option<Candidate>,
    /// Otherwise the version that compiles with holes, and the whole text with that in it.
    pub skeleton: Option<(Skeleton, String)>,
    /// Lean's messages and what became of each hole, worded for a model.
    pub feedback: Vec<String>,
}

/// How long automation gets for each gap of a sketch, if it is on.
pub fn gap_time(settings: &Settings) -> Option<Duration> {
    settings.automation.then(|| settings.time_per_sorry.0 / 4)
}

pub fn feedback_on(judgement: &Judgement) -> String {
    match judgement {
        Judgement::Passed(_) => "Lean accepts it.".to_owned(),
        Judgement::Progress(goals) => {
            format!("It leaves these goals:\n{}", fenced(&goals.join("\n\n"), ""))
        }
        Judgement::Failed(message) => {
            format!("Lean reports:\n{}", fenced(&head(message, 4000), ""))
        }
        Judgement::Rejected(reason) => format!("Refused: {reason}."),
        Judgement::Timeout => "Lean did not finish in time; use cheaper steps.".to_owned(),
    }
}

/// A draft's text and where the untrusted parts are in it, as automation edits them.
struct Work {
    document: Document,
    helpers: Span,
    proof: Option<Span>,
}

impl Work {
    fn new(draft: &Draft, has_proof: bool) -> Work {
        Work {
            document: draft.document.clone(),
            helpers: draft.helpers,
            proof: has_proof.then_some(draft.proof),
        }
    }

    fn parts(&self) -> impl Iterator<Item = Span> {
        [self.helpers].into_iter().chain(self.proof)
    }

    fn candidate_with(&self, edits: &[Edit]) -> Candidate {
        let text = self.document.text();
        let part = |span: Span| {
            let inside = edits
                .iter()
                .filter(|edit| span.touches(edit.span.start))
                .cloned()
                .collect::<Vec<_>>();
            let edited = apply_edits(&text[..span.stop], &inside);
            excerpt(&edited, Span::new(span.start, edited.len()))
        };
        Candidate { helpers: part(self.helpers), proof: self.proof.map(part).unwrap_or_default() }
    }

    fn fill(&mut self, hole: &Hole, audited: &Audited) {
        let (old, new) = (self.document.text().len(), audited.after().text().len());
        let moved =
            |offset: usize| if offset >= hole.span.stop { offset + new - old } else { offset };
        for span in [&mut self.helpers].into_iter().chain(&mut self.proof) {
            *span = Span::new(moved(span.start), moved(span.stop));
        }
        self.document = audited.after().clone();
    }
}

fn describe_notes(draft: &Draft) -> Vec<String> {
    let text = draft.document.text();
    // A warning is no failure. An information is the answer to a query such as `#check`.
    let notes =
        draft.notes.iter().filter(|note| note.severity != Severity::Warning).take(MOST_NOTES);
    let describe = |note: &amends_lean::Note| {
        let line = text[line_around(text, note.span.start.min(text.len())).range()].trim();
        let kind = if note.severity == Severity::Error { "Error" } else { "Output" };
        format!("{kind} at `{}`:\n{}", head(line, 200), fenced(&head(&note.text, 3000), ""))
    };
    notes.map(describe).collect()
}

/// Edits that put a hole in place of each block's broken steps; none if an error is not in a block.
fn mending_edits(draft: &Draft, work: &Work) -> Option<Vec<Edit>> {
    let text = draft.document.text();
    let mut edits = Vec::<Edit>::new();
    for error in draft.errors() {
        let broken = error.broken?;
        // The user's own block may go on after the proof, and is not ours to cut.
        let part = work.parts().find(|part| part.touches(broken.steps.start))?;
        let span = Span::new(broken.steps.start, broken.steps.stop.min(part.stop));
        let column = position_of(text, broken.block).1 - 1;
        let opening =
            if span.is_empty() { format!("\n{}", " ".repeat(column)) } else { String::new() };
        edits.push(Edit { span, text: format!("{opening}all_goals sorry") });
    }
    edits.sort_by_key(|edit| (edit.span.start, usize::MAX - edit.span.stop));
    edits.dedup_by(|next, kept| next.span.start < kept.span.stop || next.span == kept.span);
    Some(edits)
}

/// Elaborates `candidate` at `hole`. With `time`, automation gets that long for each of its gaps.
pub async fn develop(
    hole: &Hole,
    candidate: &Candidate,
    time: Option<Duration>,
) -> Result<Developed> {
    let mut developed = Developed::default();
    if !hole.document().keeps_goals() {
        developed.complete = Some(candidate.clone());
        return Ok(developed);
    }
    let has_proof = !candidate.proof.is_empty();
    let mut mended = candidate.clone();
    let mut round = 0;
    let mut work = loop {
        let draft = match hole.draft(&mended, PROOF_TIME).await? {
            Ok(draft) => draft,
            Err(judgement) => {
                developed.feedback.extend((round == 0).then(|| feedback_on(&judgement)));
                return Ok(developed);
            }
        };
        if round == 0 {
            developed.feedback = describe_notes(&draft);
        }
        let work = Work::new(&draft, has_proof);
        match mending_edits(&draft, &work) {
            Some(edits) if edits.is_empty() => break work,
            Some(edits) if round < MENDING_ROUNDS => mended = work.candidate_with(&edits),
            _ => return Ok(developed),
        }
        // With nothing left of it, this is the very goal that automation has already failed on.
        if matches!(mended.proof.as_str(), "sorry" | "all_goals sorry") {
            return Ok(developed);
        }
        round += 1;
    };

    let (mut goals, mut tried, mut from) = (Vec::new(), 0, work.helpers.start);
    let end = |work: &Work| work.proof.unwrap_or(work.helpers).stop;
    while let Some(gap) = work.document.first_hole(Span::new(from, end(&work).max(from))).await? {
        from = gap.span.stop;
        if !work.parts().any(|part| part.overlaps(gap.span)) {
            continue;
        }
        tried += 1;
        let outcome = match time.filter(|_| {
            tried <= MOST_HOLES && gap.obstacle().is_none() && Some(gap.span) != work.proof
        }) {
            Some(time) => Some(Box::pin(automation::prove(&gap, time, false)).await?),
            None => None,
        };
        let verdict = match outcome {
            Some(Outcome::Found(found)) => {
                work.fill(&gap, &found.audited);
                from = found.audited.end;
                continue;
            }
            Some(Outcome::Refuted(values)) => format!("This step cannot be proved, as {values}"),
            Some(_) => "Automation could not close this goal".to_owned(),
            None => "This goal is still open".to_owned(),
        };
        developed.feedback.push(format!("{verdict}:\n{}", fenced(&head(&gap.goal(), 3000), "")));
        goals.push(gap.goal());
    }
    let result = if tried == 0 && round == 0 { mended } else { work.candidate_with(&[]) };
    if goals.is_empty() {
        developed.complete = Some(if round > 0 {
            without_needless_all_goals(hole, candidate, result).await?
        } else {
            result
        });
    } else if has_proof {
        let checked = code_tokens(&result.helpers).chain(code_tokens(&result.proof)).count();
        let skeleton = Skeleton { helpers: result.helpers, proof: result.proof, goals, checked };
        developed.skeleton = Some((skeleton, work.document.text().to_string()));
    }
    Ok(developed)
}

/// Mending writes `all_goals`, not knowing how many goals there are. Mostly there is one, or none.
async fn without_needless_all_goals(
    hole: &Hole,
    original: &Candidate,
    mended: Candidate,
) -> Result<Candidate> {
    let strip = |text: &str, original: &str| {
        let is_unused = |line: &&str| line.trim() == "all_goals sorry";
        let text = text.lines().filter(|line| !is_unused(line)).collect::<Vec<_>>().join("\n");
        if original.contains("all_goals") { text } else { text.replace("all_goals ", "") }
    };
    let plain = Candidate {
        helpers: strip(&mended.helpers, &original.helpers),
        proof: strip(&mended.proof, &original.proof),
    };
    let is_fine =
        hole.draft(&plain, PROOF_TIME).await?.is_ok_and(|it| it.errors().next().is_none());
    Ok(if is_fine { plain } else { mended })
}

/// Takes a complete candidate through the whole gate, with only the helpers that it needs.
pub async fn verify(hole: &Hole, candidate: &Candidate) -> Result<Result<Audited, String>> {
    let audited = match crate::clash::judge(hole, &lemmas::pruned(candidate)).await {
        Ok(Judgement::Passed(audited)) => audited,
        Ok(refusal) => return Ok(Err(feedback_on(&refusal))),
        Err(amends_lean::Error::NeedsChecker(what)) if !candidate.helpers.is_empty() => {
            return Ok(Err(format!(
                "Refused: {what} cannot be checked with this Lean; use `have`."
            )));
        }
        Err(error) => return Err(error.into()),
    };
    Ok(audited.confirm().await?.map(|_| *audited).map_err(|reason| format!("Refused: {reason}.")))
}

/// Takes the theorems of `code` through the gate. Gives those that are new, and what to say of them.
pub async fn check_lemmas(
    hole: &Hole,
    stored: &[Item],
    code: &str,
    time: Option<Duration>,
) -> Result<Result<(Vec<Item>, String), String>> {
    let mut code = code.to_owned();
    for offered in lemmas::split(&code) {
        match stored.iter().find(|item| item.name == offered.name) {
            Some(item) if item.is_lean && item.summary == offered.summary => {
                code = code.replacen(&offered.text, &item.text, 1)
            }
            Some(_) => {
                return Ok(Err(format!("The name `{}` is taken; choose another.", offered.name)));
            }
            None => {}
        }
    }
    let names = lemmas::split(&code).into_iter().map(|item| item.name).collect::<Vec<_>>();
    if names.is_empty() {
        return Ok(Err("There is no new named theorem in this.".to_owned()));
    }
    let candidate = lemmas::with_stored(stored, &Candidate::with_helpers(&code, ""));
    let Developed { complete, feedback, .. } = develop(hole, &candidate, time).await?;
    let Some(complete) = complete else { return Ok(Err(feedback.join("\n\n"))) };
    let assumes = match hole.judge_helpers(&complete.helpers).await {
        Ok(Ok(assumes)) => assumes,
        Ok(Err(refusal)) => return Ok(Err(feedback_on(&refusal))),
        Err(error @ amends_lean::Error::NeedsChecker(_)) => {
            return Ok(Err(format!("Refused: {error}.")));
        }
        Err(error) => return Err(error.into()),
    };
    if let Some(refusal) = crate::clash::objection(hole, &complete.helpers).await {
        return Ok(Err(feedback_on(&refusal)));
    }
    let mut items = lemmas::split(&complete.helpers);
    items.retain(|item| stored.iter().all(|it| it.name != item.name));
    let mut said = format!("Lean accepts, and these are stored: {}.", names.join(", "));
    if !assumes.is_empty() {
        said += &format!(
            " But they rest on what is not proved, and so will any proof that uses them: {}.",
            assumes.join(", ")
        );
    }
    Ok(Ok((items, said)))
}
