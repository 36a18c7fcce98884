//! Premise selection. A lemma is likely to help if it speaks of what the goal speaks of, if the
//! proofs of similar statements use it, or if the proofs just above do.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::goal::Goal;
use super::{Candidate, Found, FoundBy, best, flag, overlap, rank, share};
use crate::declaration::{Kind, split_name};
use crate::error::Result;
use crate::hash::hash;
use crate::network::Network;
use crate::shard::Shard;
use crate::snapshot::{Id, Snapshot};
use crate::text::Term;
use crate::text::lexicon::distinct;
use crate::text::passages::{Part, Passages};
use crate::view::View;

const ROUGH_NEIGHBOURS: usize = 1500;
const NEIGHBOURS: usize = 250;
const VOTED_POOL: usize = 300;
const GENERAL_POOL: usize = 150;
/// How many of the declarations above the goal have a say.
const RECENT: usize = 60;

static RANKER: LazyLock<Network> =
    LazyLock::new(|| Network::built_in(include_str!("../../weights/premises.json")));

/// Whether a declaration is a lemma worth naming. Those that tactics put into every proof, such
/// as `Eq.trans` and `eq_self`, are not.
pub fn is_premise(snapshot: &Snapshot, id: Id) -> bool {
    let (entry, module) = (snapshot.entry(id), snapshot.module_of(id));
    let name = snapshot.module_entry(module).name.as_str();
    let is_plumbing = matches!(name, "Init.Prelude" | "Init.Core" | "Init.SimpLemmas")
        || ["Init.Grind", "Init.Omega", "Lean.", "Std.Tactic.", "Mathlib.Tactic."]
            .iter()
            .any(|prefix| name.starts_with(prefix))
        || ["Lean.", "Nat.Linear.", "Int.Linear.", "Nat.Internal.", "Int.Internal.", "Mathlib."]
            .iter()
            .any(|prefix| snapshot.name(id).starts_with(prefix));
    matches!(entry.kind, Kind::Theorem | Kind::Axiom) && !entry.is_deprecated && !is_plumbing
}

/// The evidence for one lemma from other proofs.
#[derive(Clone, Copy, Default)]
struct Votes {
    /// Summed over similar statements, with the closest counting far more.
    sharp: f32,
    broad: f32,
    closest: f32,
    recent: f32,
    /// How like the goal its own statement is.
    own: f32,
}

struct Selector<'a> {
    view: &'a View<'a>,
    goal: &'a Goal,
    /// The constants in the definitions of the goal's constants.
    unfolded: FxHashSet<Id>,
    terms: Vec<Term>,
    shape: Vec<Term>,
    total_rarity: f32,
}

impl Selector<'_> {
    fn rarity(&self, constant: Id) -> f32 {
        (1.0 + 300_000.0 / (self.view.mention_counts[constant] as f32 + 2.0)).ln()
    }

    fn has(&self, constant: Id) -> bool {
        self.goal.constants.binary_search(&constant).is_ok()
    }

    /// The rarity of a statement's constants that the goal shares, and of those that it lacks.
    fn split_rarity(&self, id: Id) -> (f32, f32) {
        self.view.snapshot.mentions(id).fold((0.0, 0.0), |(shared, extra), constant| {
            match self.has(constant) {
                true => (shared + self.rarity(constant), extra),
                false => (shared, extra + self.rarity(constant)),
            }
        })
    }

    /// Statements that share constants with the goal, with the share of the goal that they cover.
    fn related(&self) -> Result<Vec<(Id, f32)>> {
        let snapshot = self.view.snapshot;
        let mut shared = vec![0.0; snapshot.len()];
        for &constant in &self.goal.constants {
            let (name, rarity) = (hash(snapshot.name(constant)), self.rarity(constant));
            for placed in &snapshot.layers {
                placed
                    .shard()
                    .keywords
                    .mentioning(name, |at| shared[placed.first + at] += rarity)?;
            }
        }
        let visible = shared
            .into_iter()
            .enumerate()
            .filter(|&(id, shared)| shared > 0.0 && self.view.is_visible[id]);
        Ok(visible.collect())
    }

    fn similarity(&self, id: Id, passages: &Passages) -> f32 {
        let (shared, extra) = self.split_rarity(id);
        let (own, wanted) =
            (&passages[Part::ConclusionShape], &self.goal.passages[Part::ConclusionShape]);
        0.7 * share(shared, self.total_rarity + extra)
            + 0.15 * (overlap(own, wanted, 2) + overlap(wanted, own, 2))
    }

    fn neighbours(&self, related: &[(Id, f32)]) -> Result<Vec<(Id, f32)>> {
        let snapshot = self.view.snapshot;
        let size = |id| snapshot.read(id, |shard, at| shard.catalog.mentions.get(at).len()) as f32;
        let rough = best(
            related.iter().map(|&(id, shared)| (id, shared / (size(id) + 4.0).sqrt())),
            ROUGH_NEIGHBOURS,
        );
        let exact = rough.into_iter().map(|(id, _)| {
            let (shared, extra) = self.split_rarity(id);
            (id, shared / (self.total_rarity + extra))
        });
        let closest = best(exact, NEIGHBOURS).into_iter();
        closest
            .map(|(id, _)| Ok((id, self.similarity(id, &snapshot.read(id, Shard::passages)?))))
            .collect()
    }

    fn votes(&self, related: &[(Id, f32)]) -> Result<FxHashMap<Id, Votes>> {
        let snapshot = self.view.snapshot;
        let mut votes = FxHashMap::<Id, Votes>::default();
        let neighbours = self.neighbours(related)?;
        let top = neighbours.iter().map(|neighbour| neighbour.1).fold(0.0, f32::max);
        for (id, similarity) in neighbours {
            votes.entry(id).or_default().own = similarity;
            let closeness = share(similarity, top);
            let dilution = (snapshot.uses(id).count() as f32 + 4.0).sqrt();
            for used in snapshot.uses(id) {
                let votes = votes.entry(used).or_default();
                votes.sharp += closeness.powi(8);
                votes.broad += closeness.powi(2) / dilution;
                votes.closest = votes.closest.max(similarity);
            }
        }
        let above = self
            .view
            .position
            .into_iter()
            .flat_map(|position| snapshot.modules[position.module].declarations.clone());
        for (distance, id) in
            above.rev().filter(|&id| self.view.is_visible[id]).take(RECENT).enumerate()
        {
            votes.entry(id).or_default();
            snapshot.uses(id).for_each(|used| {
                votes.entry(used).or_default().recent += 4.0 / (distance as f32 + 4.0)
            });
        }
        Ok(votes)
    }

    fn pool(&self, related: &[(Id, f32)], votes: &FxHashMap<Id, Votes>, limit: usize) -> Vec<Id> {
        let is_wanted = |id: Id| self.view.offers(id) && is_premise(self.view.snapshot, id);
        let voted = votes.iter().filter(|(id, _)| is_wanted(**id)).map(|(&id, votes)| {
            (
                id,
                votes.sharp
                    + votes.broad
                    + votes.recent
                    + 1.5 * votes.own
                    + 0.7 * flag(self.view.is_in_this_file(id)),
            )
        });
        // Well-used lemmas that say nothing beyond what the goal does.
        let used = related.iter().filter(|&&(id, _)| self.view.use_counts[id] > 0);
        let used = best(
            used.map(|&(id, shared)| {
                (id, shared.sqrt() * (self.view.use_counts[id] as f32).ln_1p())
            }),
            2 * ROUGH_NEIGHBOURS,
        );
        let general = used
            .into_iter()
            .filter(|&(id, _)| is_wanted(id))
            .map(|(id, score)| (id, score / (3.0 + self.split_rarity(id).1)));
        let mut pool: Vec<_> = best(voted, VOTED_POOL.max(limit))
            .into_iter()
            .chain(best(general, GENERAL_POOL))
            .map(|(id, _)| id)
            .collect();
        pool.sort_unstable();
        pool.dedup();
        pool
    }

    fn features(&self, id: Id, votes: Votes) -> Result<Vec<f32>> {
        let (view, snapshot) = (self.view, self.view.snapshot);
        let passages = snapshot.read(id, Shard::passages)?;
        let (shared, extra) = self.split_rarity(id);
        let lacking = || snapshot.mentions(id).filter(|&constant| !self.has(constant));
        let rarest = |constants: &mut dyn Iterator<Item = Id>| {
            constants.map(|constant| self.rarity(constant)).fold(0.0, f32::max)
        };
        let in_goal = |part: Part, terms: &[Term]| {
            share(
                passages[part].iter().filter(|term| terms.contains(term)).count() as f32,
                passages[part].len() as f32,
            )
        };
        let (own, target) =
            (&passages[Part::ConclusionShape], &self.goal.passages[Part::ConclusionShape]);
        // What an equation rewrites is on its left.
        let left = own
            .split(|&token| token == hash("=") as Term || token == hash("↔") as Term)
            .next()
            .unwrap_or_default();
        let distance = view
            .position
            .filter(|_| view.is_in_this_file(id))
            .map(|position| position.line - snapshot.entry(id).line.min(position.line));
        let imports =
            view.position.map_or(&[][..], |position| &snapshot.modules[position.module].imports);
        let namespace = snapshot.find(hash(split_name(snapshot.name(id)).0));
        Ok(vec![
            votes.sharp.ln_1p(),
            votes.sharp.min(0.2),
            votes.broad.ln_1p(),
            votes.closest,
            votes.recent.ln_1p(),
            self.similarity(id, &passages),
            share(shared, shared + extra),
            share(shared, self.total_rarity),
            extra.ln_1p(),
            rarest(&mut lacking()),
            rarest(&mut lacking().filter(|constant| !self.unfolded.contains(constant))),
            rarest(&mut snapshot.mentions(id).filter(|&constant| self.has(constant))),
            in_goal(Part::Name, &self.terms),
            in_goal(Part::Name, &self.goal.passages[Part::Conclusion]),
            in_goal(Part::Conclusion, &self.terms),
            overlap(own, &self.shape, 1),
            overlap(own, target, 2),
            overlap(target, own, 3),
            overlap(left, target, 1),
            overlap(left, &self.shape, 3),
            (own.len() as f32).ln_1p(),
            (view.use_counts[id] as f32).ln_1p(),
            flag(view.use_counts[id] == 0),
            flag(snapshot.entry(id).is_simp),
            flag(namespace.is_some_and(|namespace| self.has(namespace))),
            flag(distance.is_some()),
            distance.map_or(0.0, |lines| 7.0 - (lines as f32).ln_1p()),
            flag(imports.iter().any(|&(import, _)| import == snapshot.module_of(id))),
            self.total_rarity.ln_1p(),
            flag(self.goal.is_elaborated),
        ])
    }
}

pub fn candidates(view: &View, goal: &Goal, limit: usize) -> Result<Vec<Candidate>> {
    let snapshot = view.snapshot;
    let unfolded = goal
        .constants
        .iter()
        .flat_map(|&constant| snapshot.uses(constant).chain(snapshot.mentions(constant)));
    let mut selector = Selector {
        view,
        goal,
        unfolded: unfolded.collect(),
        terms: distinct(&goal.passages[Part::Signature]),
        shape: [&goal.passages[Part::OtherShape], &goal.passages[Part::ConclusionShape]].concat(),
        total_rarity: 0.0,
    };
    selector.total_rarity = goal.constants.iter().map(|&constant| selector.rarity(constant)).sum();
    let related = selector.related()?;
    let votes = selector.votes(&related)?;
    let candidates = selector.pool(&related, &votes, limit).into_iter().map(|id| {
        let votes = votes.get(&id).copied().unwrap_or_default();
        let evidence = [
            (FoundBy::SharedConstants, selector.split_rarity(id).0 > 0.0),
            (FoundBy::SimilarProofs, votes.broad > 0.0),
            (FoundBy::Nearby, votes.recent > 0.0 || view.is_in_this_file(id)),
        ];
        let found_by =
            evidence.into_iter().filter_map(|(reason, holds)| holds.then_some(reason)).collect();
        Ok(Candidate { id, found_by, features: selector.features(id, votes)? })
    });
    candidates.collect()
}

pub fn search(view: &View, goal: &Goal, limit: usize) -> Result<Vec<Found>> {
    let mut found = rank(candidates(view, goal, limit)?, &RANKER);
    // If no lemma speaks of what the goal is about, the best are only the most popular.
    let mut subjects = goal.constants.clone();
    subjects.retain(|&constant| !matches!(view.snapshot.name(constant), "Eq" | "Iff"));
    let is_related = |it: &Found| view.snapshot.mentions(it.id).any(|id| subjects.contains(&id));
    if !subjects.is_empty() && !found.iter().any(is_related) {
        return Ok(Vec::new());
    }
    // A lemma that is not imported costs the user more than one that is.
    if view.position.is_some() {
        found
            .iter_mut()
            .filter(|found| !view.is_imported(found.id))
            .for_each(|found| found.score -= 1.5);
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
    }
    Ok(found)
}
