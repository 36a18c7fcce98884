//! Plain language and LaTeX: candidates from keywords and vectors, ordered by a fitted ranker.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::features::Comparer;
use super::{Candidate, Found, FoundBy, best, keywords, rank, share, words};
use crate::declaration::Kind;
use crate::embedding::Meaning;
use crate::error::Result;
use crate::network::Network;
use crate::shard::Shard;
use crate::snapshot::Id;
use crate::view::View;

const PRIOR: f32 = 0.04;
const SHORTLIST: usize = 6000;
const VOTERS: usize = 40;
const SUBJECT_POOL: usize = 20;
const SHAPE_POOL: usize = 60;
const KEYWORD_POOL: usize = 150;
/// Definitions are outnumbered by the lemmas about them, so they get places of their own.
const DEFINITION_POOL: usize = 100;
const VECTOR_POOL: usize = 80;

static KEYWORD_RANKER: LazyLock<Network> =
    LazyLock::new(|| Network::built_in(include_str!("../../weights/keywords.json")));
static HYBRID_RANKER: LazyLock<Network> =
    LazyLock::new(|| Network::built_in(include_str!("../../weights/hybrid.json")));

/// How much the best matches speak of each definition. Many lemmas about martingales may match a
/// description of one better than the definition does.
fn subjects(view: &View, ranked: &[(Id, f32)]) -> FxHashMap<Id, f32> {
    let mut subjects = FxHashMap::<Id, f32>::default();
    let top = ranked.first().map_or(0.0, |first| first.1);
    for &(id, score) in ranked.iter().take(VOTERS) {
        for subject in view.snapshot.mentions(id) {
            let breadth = (view.mention_counts[subject] as f32 + 20.0).sqrt();
            *subjects.entry(subject).or_default() += share(score, top).powi(3) * 5.0 / breadth;
        }
    }
    subjects
}

/// The declarations on either side of one. A docstring often covers the variant that follows it.
fn neighbours(view: &View, id: Id) -> impl Iterator<Item = Id> {
    let module = &view.snapshot.modules[view.snapshot.module_of(id)];
    let is_near = |other: &Id| module.declarations.contains(other) && view.is_visible[*other];
    [id.wrapping_sub(1), id + 1].into_iter().filter(is_near)
}

/// The matches in order, with well-used declarations moved up.
fn with_prior(view: &View, matches: &[(Id, f32)]) -> Vec<(Id, f32)> {
    let scored = matches.iter().map(|&(id, score)| {
        let obscurity = if view.is_obscure(id) { 0.8 } else { 1.0 };
        (id, score * (1.0 + PRIOR * view.popularity(id)) * obscurity)
    });
    best(scored, usize::MAX)
}

fn keyword_pool(
    view: &View,
    ranked: &[(Id, f32)],
    subjects: &FxHashMap<Id, f32>,
    alike: &[(Id, f32)],
    limit: usize,
) -> Vec<Id> {
    let (head, tail) = ranked.split_at(ranked.len().min(KEYWORD_POOL.max(limit)));
    let definitions: Vec<_> = tail
        .iter()
        .filter(|(id, _)| view.snapshot.entry(*id).kind != Kind::Theorem)
        .copied()
        .collect();
    let definitions = with_prior(view, &definitions).into_iter().take(DEFINITION_POOL);
    let subjects = best(subjects.iter().map(|(&id, &votes)| (id, votes)), SUBJECT_POOL);
    let alike = with_prior(view, alike).into_iter().take(SHAPE_POOL);
    let beside = head.iter().take(5).flat_map(|&(id, _)| neighbours(view, id));
    let pool = head
        .iter()
        .copied()
        .chain(definitions)
        .chain(subjects)
        .chain(alike)
        .map(|(id, _)| id)
        .chain(beside);
    let mut seen = FxHashSet::default();
    pool.filter(|&id| view.offers(id) && seen.insert(id)).collect()
}

pub fn candidates(
    view: &View,
    query: &str,
    meaning: Option<&Meaning>,
    limit: usize,
) -> Result<Vec<Candidate>> {
    let words = words::words(view.snapshot, query);
    let scores = keywords::scores(view.snapshot, &words)?;
    let top_score = scores.iter().copied().fold(0.0, f32::max);
    let matches = scores.iter().copied().enumerate();
    let matches =
        best(matches.filter(|&(id, score)| score > 0.0 && view.is_visible[id]), SHORTLIST);
    let mut ranked = with_prior(view, &matches);
    let subjects = subjects(view, &ranked);
    ranked.retain(|&(id, _)| view.offers(id));
    let comparer = Comparer::new(view, query, &words);
    let shapes = keywords::shape_scores(view.snapshot, &comparer.shape)?;
    let alike =
        shapes.iter().enumerate().filter(|&(id, &share)| share > 0.1 && view.is_visible[id]);
    let alike = best(alike.map(|(id, share)| (id, share + scores[id])), SHORTLIST / 10);
    let pool = keyword_pool(view, &ranked, &subjects, &alike, limit).into_iter();
    let mut pool: Vec<_> = pool.map(|id| (id, vec![FoundBy::Keywords])).collect();
    for id in meaning.map(|meaning| meaning.nearest(view, VECTOR_POOL)).unwrap_or_default() {
        match pool.iter_mut().find(|(known, _)| *known == id) {
            Some((_, found_by)) => found_by.push(FoundBy::Embeddings),
            None => pool.push((id, vec![FoundBy::Embeddings])),
        }
    }

    let mut candidates = Vec::new();
    for (id, found_by) in pool {
        let mut features = comparer.features(id, &view.snapshot.read(id, Shard::passages)?);
        let highest = |ids: &mut dyn Iterator<Item = Id>| {
            share(ids.map(|id| scores[id]).fold(0.0, f32::max), top_score)
        };
        features.extend([
            scores[id],
            share(scores[id], top_score),
            shapes[id],
            subjects.get(&id).map_or(0.0, |votes| votes.ln_1p()),
            highest(&mut neighbours(view, id)),
            highest(&mut view.snapshot.mentions(id)),
            highest(&mut view.snapshot.uses(id)),
        ]);
        candidates.push(Candidate { id, found_by, features });
    }
    if let Some(meaning) = meaning {
        let cosines =
            meaning.cosines(view.snapshot, candidates.iter().map(|candidate| candidate.id))?;
        let top_cosine = cosines.iter().copied().fold(0.0, f32::max);
        for (candidate, cosine) in candidates.iter_mut().zip(cosines) {
            candidate.features.extend([cosine, cosine - top_cosine]);
        }
    }
    Ok(candidates)
}

pub fn search(
    view: &View,
    query: &str,
    meaning: Option<&Meaning>,
    limit: usize,
) -> Result<Vec<Found>> {
    let ranker = if meaning.is_some() { &HYBRID_RANKER } else { &KEYWORD_RANKER };
    Ok(rank(candidates(view, query, meaning, limit)?, ranker))
}
