//! The first stage of a plain-language search: BM25F over every declaration.

use super::words::Word;
use crate::error::Result;
use crate::snapshot::Snapshot;
use crate::text::lexicon::distinct;
use crate::text::passages::{Part, runs};
use crate::text::{Class, Term};

/// Each part's weight, its usual length, and whether stand-ins are looked for in it.
const PARTS: [(Part, f32, f32, bool); 10] = [
    (Part::Name, 3.0, 3.0, true),
    (Part::Namespace, 1.5, 3.0, true),
    (Part::Signature, 1.0, 10.0, true),
    (Part::Body, 0.7, 20.0, true),
    (Part::Doc, 1.5, 20.0, false),
    (Part::Remarks, 1.5, 15.0, false),
    (Part::Variables, 0.2, 10.0, false),
    (Part::Topic, 0.4, 10.0, false),
    (Part::Heading, 0.3, 4.0, false),
    (Part::Gloss, 0.3, 20.0, false),
];
const MOST_RUNS: usize = 60;
const SATURATION: f32 = 1.2;
const LENGTH_EFFECT: f32 = 0.5;

/// A value for each declaration, of which few are not zero.
struct Sparse {
    values: Vec<f32>,
    touched: Vec<u32>,
}

impl Sparse {
    fn new(size: usize) -> Sparse {
        Sparse { values: vec![0.0; size], touched: Vec::new() }
    }

    /// The caller must make the value positive.
    fn slot(&mut self, id: usize) -> &mut f32 {
        if self.values[id] == 0.0 {
            self.touched.push(id as u32);
        }
        &mut self.values[id]
    }

    fn drain(&mut self, mut visit: impl FnMut(usize, f32)) {
        for id in self.touched.drain(..) {
            visit(id as usize, std::mem::take(&mut self.values[id as usize]));
        }
    }
}

/// A score from 0 to 1 for each declaration.
pub fn scores(snapshot: &Snapshot, words: &[Word]) -> Result<Vec<f32>> {
    let total: f32 = words.iter().map(|word| word.weight).sum();
    let mut scores = vec![0.0; snapshot.len()];
    let (mut counts, mut best) = (Sparse::new(snapshot.len()), Sparse::new(snapshot.len()));
    for word in words.iter().filter(|word| word.weight > 0.0) {
        for (term, strength) in word.forms() {
            let parts = PARTS.iter().filter(|(part, .., takes_stand_ins)| match word.class {
                Class::Letter => *part == Part::Name,
                _ => *takes_stand_ins || term == word.term || snapshot.frequency(word.term) == 0,
            });
            for &(part, weight, usual_length, _) in parts {
                for placed in &snapshot.layers {
                    let lengths = &placed.shard().catalog.lengths[part as usize];
                    placed.shard().keywords.with_term(part, term, |at, count| {
                        let length = 1.0 - LENGTH_EFFECT
                            + f32::from(lengths[at]) * (LENGTH_EFFECT / usual_length);
                        *counts.slot(placed.first + at) += weight * count as f32 / length;
                    })?;
                }
            }
            let worth =
                strength * word.weight.min((word.weight + snapshot.rarity(term)) / 2.0) / total;
            counts.drain(|id, count| {
                let best = best.slot(id);
                *best = best.max(worth * count / (count + SATURATION));
            });
        }
        best.drain(|id, score| scores[id] += score);
    }
    Ok(scores)
}

/// For each declaration, the share of a formula's runs of tokens that it has, rare ones counting most.
pub fn shape_scores(snapshot: &Snapshot, shape: &[Term]) -> Result<Vec<f32>> {
    let (mut scores, mut total) = (vec![0.0; snapshot.len()], 0.0);
    for run in distinct(&Vec::from_iter(runs(shape).take(MOST_RUNS))) {
        let mut having = Vec::new();
        for placed in &snapshot.layers {
            placed.shard().keywords.with_run(run, |at| having.push(placed.first + at))?;
        }
        let rarity = (snapshot.len() as f32 / (having.len() as f32 + 10.0)).ln_1p();
        total += rarity;
        having.into_iter().for_each(|id| scores[id] += rarity);
    }
    scores.iter_mut().for_each(|score| *score /= f32::max(total, 1.0));
    Ok(scores)
}
