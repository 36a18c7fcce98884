//! Tells what kind of query it has been given, and answers it.

mod features;
mod formula;
pub mod goal;
mod keywords;
pub mod name;
mod pattern;
pub mod premises;
pub mod text;
mod words;

use rustc_hash::FxHashSet;

use crate::declaration::Deprecation;
use crate::embedding::Meaning;
use crate::error::{Error, Result};
use crate::hash::hash;
use crate::network::Network;
use crate::request::{FoundBy, Hit, Mode, Query};
use crate::shard::Shard;
use crate::snapshot::Id;
use crate::source::lexer::tokenize;
use crate::text::Term;
use crate::view::View;

const LONGEST_QUERY: usize = 4000;
const LONGEST_NAME: usize = 300;
/// Goals come from Lean, and a long one is no mistake.
const LONGEST_GOAL: usize = 200_000;
const MOST_RESULTS: usize = 1000;

/// A declaration that a ranker is to judge.
pub struct Candidate {
    pub id: Id,
    pub found_by: Vec<FoundBy>,
    pub features: Vec<f32>,
}

pub struct Found {
    pub id: Id,
    score: f32,
    found_by: Vec<FoundBy>,
}

impl Found {
    fn all(scored: impl Iterator<Item = (Id, f32)>, found_by: FoundBy) -> Vec<Found> {
        best(scored, MOST_RESULTS)
            .into_iter()
            .map(|(id, score)| Found { id, score, found_by: vec![found_by] })
            .collect()
    }
}

/// The `count` highest scores, in order. Ties go to the earlier declaration.
pub fn best(scored: impl Iterator<Item = (Id, f32)>, count: usize) -> Vec<(Id, f32)> {
    let order = |a: &(Id, f32), b: &(Id, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    let (mut kept, mut floor) = (Vec::new(), f32::NEG_INFINITY);
    for item in scored {
        if item.1 >= floor {
            kept.push(item);
            if kept.len() > count.saturating_mul(2) {
                floor = kept.select_nth_unstable_by(count, order).1.1;
                kept.truncate(count);
            }
        }
    }
    kept.sort_unstable_by(order);
    kept.truncate(count);
    kept
}

fn rank(candidates: Vec<Candidate>, ranker: &Network) -> Vec<Found> {
    let scored = candidates.into_iter().map(|Candidate { id, found_by, features }| Found {
        id,
        score: ranker.score(&features),
        found_by,
    });
    let mut found: Vec<_> = scored.collect();
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    found
}

fn flag(holds: bool) -> f32 {
    f32::from(u8::from(holds))
}

fn share(part: f32, whole: f32) -> f32 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// The share of the runs of `length` tokens in `wanted` that `given` has too.
fn overlap(wanted: &[Term], given: &[Term], length: usize) -> f32 {
    let (wanted, given) =
        (&wanted[..wanted.len().min(60)], &given[given.len().saturating_sub(200)..]);
    let is_given =
        |run: &&[Term]| given.windows(length).any(|other| other[0] == run[0] && other == *run);
    share(
        wanted.windows(length).filter(is_given).count() as f32,
        wanted.windows(length).len() as f32,
    )
}

fn detect(view: &View, text: &str) -> Mode {
    let is_one_word =
        matches!(&tokenize(text.trim_matches('.'))[..], [only] if only.is_identifier());
    let is_camel_case =
        text.chars().skip(1).any(char::is_uppercase) && text.contains(char::is_lowercase);
    if text.lines().skip(1).any(|line| line.trim_start().starts_with('⊢')) {
        Mode::Goal
    } else if is_one_word
        && text.len() > 1
        && text.len() <= LONGEST_NAME
        && (text.contains(['.', '_']) || is_camel_case)
    {
        Mode::Name
    } else if text.len() <= LONGEST_QUERY && pattern::is_pattern(view.snapshot, text) {
        Mode::Pattern
    } else if text.contains('⊢') {
        Mode::Goal
    } else {
        Mode::Text
    }
}

fn check(text: &str, mode: Mode, limit: usize) -> Result<()> {
    let longest = match mode {
        Mode::Goal => LONGEST_GOAL,
        Mode::Name => LONGEST_NAME,
        _ => LONGEST_QUERY,
    };
    let length = text.chars().count();
    Err(Error::Query(match () {
        _ if text.is_empty() => "the query is empty".to_owned(),
        _ if length > longest => {
            format!("the query has {length} characters, and the limit is {longest}")
        }
        _ if !(1..=MOST_RESULTS).contains(&limit) => {
            format!("the number of results must be from 1 to {MOST_RESULTS}")
        }
        _ => return Ok(()),
    }))
}

fn describe(view: &View, Found { id, found_by, .. }: Found) -> Result<Hit> {
    let snapshot = view.snapshot;
    let (entry, layer) = (snapshot.entry(id), &snapshot.locate(id).0.layer);
    let details = snapshot.read(id, Shard::details)?;
    let module = snapshot.module_entry(snapshot.module_of(id)).name.clone();
    let available = view.position.map(|_| view.is_imported(id));
    Ok(Hit {
        name: snapshot.name(id).to_owned(),
        signature: details.signature,
        doc: details.doc,
        kind: entry.kind,
        library: layer.library.clone(),
        file: layer.files.get(&module).cloned().unwrap_or_default(),
        line: entry.line,
        origin: entry.origin,
        deprecated: entry.is_deprecated.then_some(Deprecation { replacement: details.replacement }),
        is_simp: entry.is_simp,
        has_sorry: entry.has_sorry,
        uses: view.mention_counts[id] + view.use_counts[id],
        available,
        import: (available == Some(false)).then(|| module.clone()),
        module,
        found_by,
    })
}

/// The results as hits, each deprecated one followed by its replacement.
fn hits(view: &View, found: Vec<Found>, limit: usize) -> Result<Vec<Hit>> {
    let (mut hits, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending: Vec<_> = found.into_iter().rev().collect();
    while let Some(found) = pending.pop().filter(|_| hits.len() < limit) {
        if seen.insert(found.id) {
            let hit = describe(view, found)?;
            let replacement = hit
                .deprecated
                .as_ref()
                .and_then(|mark| view.snapshot.find(hash(mark.replacement.as_ref()?)));
            pending.extend(replacement.filter(|&id| view.offers(id)).map(|id| Found {
                id,
                score: 0.0,
                found_by: vec![FoundBy::Replacement],
            }));
            hits.push(hit);
        }
    }
    Ok(hits)
}

/// `meaning` embeds a text, if embeddings are ready.
pub fn answer(
    view: &View,
    query: &Query,
    meaning: &dyn Fn(&str) -> Option<Meaning>,
) -> Result<(Mode, Vec<Hit>)> {
    let text = crate::source::normalize(&query.text);
    let (text, limit, is_auto) = (text.trim(), query.limit, query.mode == Mode::Auto);
    let mut mode = if is_auto { detect(view, text) } else { query.mode };
    check(text, mode, limit)?;
    let by_text = || match crate::text::name_terms(text).is_empty() {
        true => Ok(Vec::new()),
        false => text::search(view, text, meaning(text).as_ref(), limit),
    };
    let mut found = match mode {
        Mode::Goal => {
            premises::search(view, &goal::Goal::new(view, text, &query.constants), limit)?
        }
        Mode::Name => name::search(view, text),
        // What only looked like a pattern is still worth a search for its words.
        Mode::Pattern if is_auto => pattern::search(view, text, limit).unwrap_or_default(),
        Mode::Pattern => pattern::search(view, text, limit)?,
        Mode::Text | Mode::Auto => {
            let exact = view.snapshot.find(hash(text)).filter(|&id| is_auto && view.offers(id));
            let mut found = Found::all(exact.map(|id| (id, 0.0)).into_iter(), FoundBy::Name);
            found.extend(by_text()?);
            found
        }
    };
    if is_auto && found.is_empty() && matches!(mode, Mode::Pattern | Mode::Name) {
        (mode, found) = (Mode::Text, by_text()?);
    }
    if mode == Mode::Text && found.is_empty() && crate::text::name_terms(text).is_empty() {
        return Err(Error::Query(
            "the query has no word or mathematical symbol to search for".to_owned(),
        ));
    }
    Ok((mode, hits(view, found, limit)?))
}
