//! Mends a proof with no model, changing as little as will do: a name, a step, a block, and only then all of it.

use std::cmp::Reverse;

use amends_lean::outline::{declarations, possible_holes};
use amends_lean::scan::{Kind, code_tokens};
use amends_lean::{Candidate, Draft, Hole, Note, Span, cores, words_of};
use amends_protocol::SearchMode;
use futures::{StreamExt, stream};
use tokio::time::{Instant, timeout_at};

use super::script::{blocks, lists, names, replaced, without};
use super::{Judge, golf, is_fault};
use crate::reply::excerpt;
use crate::{CANDIDATE_TIME, Engine, Found, Outcome, Question, Result, automation, sketch};

const SIMILAR_NAMES: usize = 6;

/// The name that Lean says to use in place of a deprecated one.
pub fn successor(note: &Note) -> Option<&str> {
    let (_, advice) = note.text.split_once("has been deprecated")?;
    advice.split_once("se `")?.1.split('`').next()
}

/// In a proof that has holes, the broken steps that come before the next hole.
pub fn broken_part(text: &str, proof: Span, error: &Note) -> Option<Span> {
    let script = &text[proof.range()];
    let has_hole = |span: Span| !possible_holes(&script[span.range()]).is_empty();
    let offset = error.span.start - proof.start;
    let inner = blocks(script).into_iter().skip(1).filter(|steps| {
        steps[0].start <= error.span.stop - proof.start && offset <= steps[steps.len() - 1].stop
    });
    let mut whole = inner.map(|steps| Span::new(steps[0].start, steps[steps.len() - 1].stop));
    let block = whole.find(|&block| !has_hole(block))?;
    Some(Span::new(block.start + proof.start, block.stop + proof.start))
}

/// The name that an error says is unknown.
fn unknown(note: &Note) -> Option<&str> {
    let says = |words| note.text.to_lowercase().starts_with(words);
    (says("unknown identifier") || says("unknown constant") || says("invalid field"))
        .then(|| note.text.split('`').nth(1))?
}

pub fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// Fewer errors, then a later first one, then fewer deprecations.
fn rank(draft: &Draft) -> (usize, usize, usize) {
    let after = |note: &Note| {
        code_tokens(&draft.document.text()[note.span.start.min(draft.proof.stop)..draft.proof.stop])
            .count()
    };
    let unknown_names = draft.errors().filter(|it| unknown(it).is_some()).count();
    (
        draft.errors().count() + unknown_names,
        draft.errors().map(after).max().unwrap_or(0),
        draft.notes.iter().filter(|it| is_fault(it)).count(),
    )
}

/// The file's own names that may be what `name` is called now. A renaming keeps most words.
fn similar_names(draft: &Draft, name: &str) -> Vec<String> {
    let above = &draft.document.text()[..draft.proof.start];
    let all = declarations(above);
    let mut own = all
        .iter()
        .rev()
        .skip(1)
        .filter_map(|it| Some(&above[it.name?.range()]))
        .collect::<Vec<_>>();
    let words = words_of(name);
    own.sort_by_cached_key(|other| {
        let others = words_of(other);
        let shared = others.iter().filter(|it| words.contains(it)).count();
        let by_words = shared as f32 / (words.len() + others.len()).max(1) as f32;
        let by_letters = similar::TextDiff::from_chars(last_part(name), last_part(other)).ratio();
        Reverse(((2.0 * by_words + by_letters) * 1e3) as u32)
    });
    own.into_iter().take(SIMILAR_NAMES).map(str::to_owned).collect()
}

/// The same from the imports. The index may first have to be built.
async fn imported_names(engine: &Engine, draft: &Draft, name: &str, end: Instant) -> Vec<String> {
    let question = Question {
        place: Some((draft.document.text().clone(), draft.proof.start)),
        imported_only: true,
        ..Question::new(draft.document.anchor(), name, SearchMode::Name, SIMILAR_NAMES)
    };
    let Some(library) = &engine.library else { return Vec::new() };
    let Ok(Ok(answer)) = timeout_at(end, library.search_when_ready(question)).await else {
        return Vec::new();
    };
    answer.results.into_iter().filter(|hit| hit.cautions().is_empty()).map(|hit| hit.name).collect()
}

/// The proof of `draft` with one small change at `fault`, the smallest first.
fn changes(draft: &Draft, fault: &Note, new_names: &[String]) -> Vec<String> {
    // With the text before it on its line blanked, so that columns stay as they are.
    let text = draft.document.text();
    let margin = amends_lean::text::position_of(text, draft.proof.start).1 - 1;
    let blanks = " ".repeat(margin);
    let proof = &format!("{blanks}{}", &text[draft.proof.range()]);
    let inside = |offset: usize| {
        (offset.clamp(draft.proof.start, draft.proof.stop) + margin) - draft.proof.start
    };
    let at = Span::new(inside(fault.span.start), inside(fault.span.stop));
    let mut found = Vec::new();

    let old = unknown(fault).or(fault.text.split('`').nth(1)).map_or("", last_part);
    let word = code_tokens(proof).find(|it| {
        it.kind == Kind::Word && it.span.overlaps(at) && it.text.split('.').any(|part| part == old)
    });
    for (word, new) in word.iter().flat_map(|word| new_names.iter().map(move |new| (word, new))) {
        let (before, after) = word.text.split_once(old).unwrap_or_default();
        found.extend(
            [format!("{before}{}{after}", last_part(new)), format!("{new}{after}")]
                .map(|it| replaced(proof, word.span, &it)),
        );
    }
    for entries in lists(proof) {
        found.extend(
            entries
                .iter()
                .position(|it| it.overlaps(at))
                .and_then(|index| without(proof, &entries, index)),
        );
    }

    let is_unsolved = fault.text.starts_with("unsolved goals");
    let broken = |steps: &Vec<Span>| match is_unsolved {
        true => (steps[steps.len() - 1].stop == at.stop && steps[0].start >= at.start)
            .then_some(steps.len() - 1),
        false => steps.iter().position(|step| step.range().contains(&at.start)),
    };
    if let Some((index, steps)) =
        blocks(proof).into_iter().rev().find_map(|steps| Some((broken(&steps)?, steps)))
    {
        let rest = Span::new(steps[index].start, steps[steps.len() - 1].stop);
        found.extend(without(proof, &steps, index));
        found.extend(
            index
                .checked_sub(1)
                .map(|last| replaced(proof, Span::new(steps[last].stop, rest.stop), "")),
        );
        // A step may fail because the one before it now does less, or more.
        for &step in steps[index.saturating_sub(1)..=index].iter().rev() {
            let said = &proof[step.range()];
            let looser = [
                ("simp only", "simp"),
                ("rw [", "simp only ["),
                ("simp", "simp_all"),
                ("exact ", "simpa using "),
            ];
            let looser = looser
                .iter()
                .filter(|(from, _)| said.starts_with(from) && !said.starts_with("simp_"));
            found.extend(
                looser.map(|(from, to)| replaced(proof, step, &said.replacen(from, to, 1))),
            );
        }
        found.extend(
            golf::closers(&proof[rest.range()]).iter().map(|closer| replaced(proof, rest, closer)),
        );
    }
    found.dedup();
    // A list that begins the proof takes the blank before it along.
    found.retain(|it| it.starts_with(&blanks));
    found.iter().map(|it| excerpt(it, Span::new(margin, it.len()))).collect()
}

/// The proof with one more lemma for a `simp` near the fault, as one may have left the default set.
async fn with_more_lemmas(judge: &Judge<'_>, proof: &str) -> Result<Vec<String>> {
    let hole = &judge.site.hole;
    let facts = hole
        .facts(&amends_lean::GoalPath::root(), false)
        .await?
        .into_iter()
        .next()
        .unwrap_or_default();
    let related = automation::related_lemmas(&facts, false);
    let calls = code_tokens(proof)
        .filter(|it| {
            matches!(it.text, "simp" | "simp_all" | "simpa")
                && !proof[it.span.stop..].starts_with(" only")
        })
        .collect::<Vec<_>>();
    let with = |name: &str| {
        calls.iter().rev().fold(proof.to_owned(), |text, call| {
            match proof[call.span.stop..].starts_with(" [") {
                true => replaced(&text, Span::at(call.span.stop + 2, 0), &format!("{name}, ")),
                false => replaced(&text, Span::at(call.span.stop, 0), &format!(" [{name}]")),
            }
        })
    };
    Ok(related
        .iter()
        .filter(|_| calls.len() == 1)
        .filter(|it| !names(proof).contains(&last_part(it)))
        .map(|name| with(name))
        .collect())
}

fn first_fault(draft: &Draft) -> Option<Note> {
    draft.notes.iter().find(|it| successor(it).is_some()).or(draft.errors().next()).cloned()
}

async fn try_out(hole: &Hole, proof: String) -> Result<Option<(Draft, String)>> {
    let draft = hole.draft(&Candidate::new(&proof), CANDIDATE_TIME).await?.ok();
    Ok(draft.zip(Some(proof).filter(|it| !it.is_empty())))
}

/// The first of `proofs` that has no error, or else the one that gets furthest beyond `draft`.
async fn best_of(
    hole: &Hole,
    draft: &Draft,
    proofs: Vec<String>,
    end: Instant,
) -> Result<Option<(Draft, String)>> {
    let mut drafts = stream::iter(proofs).map(|it| try_out(hole, it)).buffered(cores());
    let mut best = None::<(Draft, String)>;
    while let Ok(Some(next)) = timeout_at(end, drafts.next()).await {
        let to_beat = rank(best.as_ref().map_or(draft, |it| &it.0));
        best = next?.filter(|it| rank(&it.0) < to_beat).or(best);
        if best.as_ref().is_some_and(|it| it.0.errors().next().is_none()) {
            break;
        }
    }
    Ok(best)
}

pub(super) async fn mend(judge: &Judge<'_>, engine: &Engine) -> Result<Option<Found>> {
    let hole = &judge.site.hole;
    let end = Instant::now() + judge.settings.time_per_sorry.0 / 2;
    let Some((mut draft, mut proof)) = try_out(hole, judge.site.proof.clone()).await? else {
        return replace(judge).await;
    };
    // Other changes may lead nowhere, and then must not have cost the proof any of its steps.
    let (mut renamed, mut is_only_renamed) = (proof.clone(), true);
    while let Some(fault) = &first_fault(&draft) {
        let mut new_names = match (successor(fault), unknown(fault)) {
            (Some(name), _) => vec![name.to_owned()],
            (None, Some(name)) => similar_names(&draft, name),
            _ => Vec::new(),
        };
        let mut changed = changes(&draft, fault, &new_names);
        if new_names.is_empty() {
            changed.splice(0..0, with_more_lemmas(judge, &proof).await?);
        }
        let mut best = best_of(hole, &draft, changed, end).await?;
        let is_renaming = |other: &str| code_tokens(other).count() == code_tokens(&proof).count();
        let is_mended = best
            .as_ref()
            .is_some_and(|it| is_renaming(&it.1) && rank(&it.0).0 + 2 <= rank(&draft).0);
        if let Some(name) = unknown(fault).filter(|_| !is_mended) {
            // Waiting for the index must leave time to try what it gives.
            let halfway = end - end.saturating_duration_since(Instant::now()) / 2;
            let imported = imported_names(engine, &draft, name, halfway).await;
            let mut renamings = changes(&draft, fault, &imported);
            renamings.retain(|it| is_renaming(it));
            let other = best_of(hole, &draft, renamings, end).await?;
            best = other.into_iter().chain(best).min_by_key(|it| rank(&it.0));
            new_names.extend(imported);
        }
        let Some(best) = best else { break };
        is_only_renamed &= !new_names.is_empty() && is_renaming(&best.1);
        (draft, proof) = best;
        if is_only_renamed {
            renamed.clone_from(&proof);
        }
    }
    if draft.errors().next().is_none() {
        // If it only used deprecated names, a wholly new proof would be more than was asked for.
        let found = judge.first_of([proof.clone()]).await?;
        if found.is_some() || proof == judge.site.proof {
            return Ok(found);
        }
    }
    let developing =
        sketch::develop(hole, &Candidate::new(&renamed), sketch::gap_time(judge.settings)).await?;
    match judge.first_of(developing.complete.map(|it| it.proof)).await? {
        Some(found) => Ok(Some(found)),
        None => replace(judge).await,
    }
}

/// Tries the kernel in place of the compiler, and then a whole new proof.
pub(super) async fn replace(judge: &Judge<'_>) -> Result<Option<Found>> {
    let site = judge.site;
    let swaps = [
        ("native_decide", "decide"),
        ("native_decide", "decide +kernel"),
        ("+native", "+kernel"),
        ("bv_decide", "bv_omega"),
    ];
    let swapped = swaps
        .iter()
        .filter(|(old, _)| site.proof.contains(old))
        .map(|(old, new)| site.proof.replace(old, new));
    if let Some(found) = judge.first_of(swapped).await? {
        return Ok(Some(found));
    }
    match Box::pin(automation::prove(&site.hole, judge.settings.time_per_sorry.0, false)).await? {
        Outcome::Found(found) => judge.first_of([found.audited.candidate.proof]).await,
        _ => Ok(None),
    }
}
