//! Plain language and LaTeX: candidates from keywords and vectors, ordered by a fitted ranker.

use std::sync::LazyLock;

use super::features::Comparer;
use super::{Candidate, Found, FoundBy, best, keywords, rank, share, words};
use crate::declaration::Kind;
use crate::embedding::Meaning;
use crate::error::Result;
use crate::network::Network;
use crate::shard::Shard;
use crate::snapshot::Id;
use crate::view::View;

const KEYWORD_POOL: usize = 150;
/// Definitions are outnumbered by the lemmas about them, so they get places of their own.
const DEFINITION_POOL: usize = 100;
const VECTOR_POOL: usize = 80;

static KEYWORD_RANKER: LazyLock<Network> =
    LazyLock::new(|| Network::built_in(include_str!("../../weights/keywords.json")));
static HYBRID_RANKER: LazyLock<Network> =
    LazyLock::new(|| Network::built_in(include_str!("../../weights/hybrid.json")));

fn keyword_pool(view: &View, scores: &[f32], limit: usize) -> Vec<Id> {
    let shortlist = best(
        scores
            .iter()
            .copied()
            .enumerate()
            .filter(|&(id, score)| score > 0.0 && view.is_visible[id]),
        6000.max(limit),
    );
    let with_prior = shortlist.into_iter().filter(|&(id, _)| view.offers(id)).map(|(id, score)| {
        let obscurity = if view.is_obscure(id) { 0.8 } else { 1.0 };
        (id, score * (1.0 + 0.04 * view.popularity(id)) * obscurity)
    });
    let ranked = best(with_prior, usize::MAX);
    let (head, tail) = ranked.split_at(ranked.len().min(KEYWORD_POOL.max(limit)));
    let definitions = tail.iter().filter(|(id, _)| view.snapshot.entry(*id).kind != Kind::Theorem);
    head.iter().chain(definitions.take(DEFINITION_POOL)).map(|&(id, _)| id).collect()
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
    let mut pool: Vec<_> = keyword_pool(view, &scores, limit)
        .into_iter()
        .map(|id| (id, vec![FoundBy::Keywords]))
        .collect();
    for id in meaning.map(|meaning| meaning.nearest(view, VECTOR_POOL)).unwrap_or_default() {
        match pool.iter_mut().find(|(known, _)| *known == id) {
            Some((_, found_by)) => found_by.push(FoundBy::Embeddings),
            None => pool.push((id, vec![FoundBy::Embeddings])),
        }
    }
    let comparer = Comparer::new(view, query, &words);
    let mut candidates = Vec::new();
    for (id, found_by) in pool {
        let mut features = comparer.features(id, &view.snapshot.read(id, Shard::passages)?);
        features.extend([scores[id], share(scores[id], top_score)]);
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
