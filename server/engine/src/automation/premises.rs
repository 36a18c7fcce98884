//! Ranks theorems for a goal, has Lean say which of them fit, and makes steps of those.

use std::collections::HashMap;

use amends_lean::{Facts, Fit, GoalPath, Hole, How, Symbol, Theorem, Use, Wanted, word_symbol};

use super::analogy::Analogies;
use super::examples::Examples;
use super::step::{Source, Step, Steps, rank_cost, words};
use super::structure::hypotheses;
use super::theorems::{SymbolSet, Theorems, best};
use crate::Result;

/// How many theorems are held against each goal.
const PROBED: usize = 120;
/// How many basic laws join them.
const BASIC: usize = 32;
/// How many of those may also unfold definitions.
const DEEP: usize = 30;

/// The file's theorems that share most with the goal, rare constants counting for more.
pub fn related_lemmas(facts: &Facts, allow_unproved: bool) -> Vec<String> {
    let users =
        |name: &String| facts.lemmas.iter().filter(|it| it.constants.contains(name)).count();
    let weights = facts
        .constants
        .iter()
        .map(|name| (name, 1.0 / users(name).max(1) as f64))
        .collect::<Vec<_>>();
    let usable = facts.lemmas.iter().filter(|lemma| allow_unproved || !lemma.is_unproved);
    let mut scored = usable
        .map(|lemma| {
            let shared = weights.iter().filter(|(name, _)| lemma.constants.contains(name));
            let (count, weight) = shared.fold((0.0, 0.0), |(n, sum), (_, it)| (n + 1.0, sum + it));
            (weight * count / lemma.constants.len() as f64, &lemma.name)
        })
        .collect::<Vec<_>>();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.into_iter().take(4).map(|(_, name)| name.clone()).collect()
}

/// For each theorem, what speaks for it whatever the goal is: its name, its place, and its use.
pub fn priors(theorems: &Theorems, examples: &Examples, analogies: &Analogies) -> Vec<f32> {
    let mut by_name = HashMap::<Symbol, f32>::new();
    for example in examples.above.iter().rev().take(200) {
        for name in words(&example.proof).flat_map(|word| word.split('.')) {
            let habit = by_name.entry(word_symbol(name)).or_default();
            *habit += (0.7 - *habit) * 0.4;
        }
    }
    for (distance, example) in examples.above.iter().rev().take(30).enumerate() {
        *by_name.entry(word_symbol(&example.name)).or_default() += 1.5 / (distance as f32 + 3.0);
    }
    analogies
        .votes
        .iter()
        .for_each(|(name, vote)| *by_name.entry(*name).or_default() += 1.2 * vote);
    let named = SymbolSet::of(by_name.keys().copied());
    let prior = |(index, theorem): (usize, &Theorem)| {
        let by_place = if theorems.is_above(index) { 0.4 } else { 0.0 };
        if named.has(theorem.last) { by_place + by_name[&theorem.last] } else { by_place }
    };
    let mut priors = theorems.all().enumerate().map(prior).collect::<Vec<_>>();
    theorems.namesakes.iter().for_each(|(index, likeness)| priors[*index] += 1.5 * likeness);
    priors
}

/// The theorems that are most likely to help, best first.
fn rank(theorems: &Theorems, priors: &[f32], facts: &Facts) -> Vec<(usize, f32)> {
    let in_goal = SymbolSet::of(facts.symbols.iter().copied());
    let in_target = SymbolSet::of(facts.target_symbols.iter().copied());
    let worth = |symbol| theorems.rarity(symbol) * if in_target.has(symbol) { 1.0 } else { 0.5 };
    let total = 1e-6 + facts.symbols.iter().map(|&symbol| worth(symbol)).sum::<f32>();
    let (table, mut scored, mut basic) = (in_goal.as_table(), Vec::new(), Vec::new());
    for (index, theorem) in theorems.all().enumerate() {
        let (mut present, mut missing) = (0, 0);
        for &(symbol, parts) in &theorem.constants {
            if table[symbol as usize] { present |= parts } else { missing |= parts }
        }
        // A side can match only if the goal has all of its constants.
        let whole = present & !missing;
        let sides = whole & (Theorem::LEFT | Theorem::RIGHT);
        if sides == 0 && missing != 0 && priors[index] < 0.3 {
            continue;
        }
        let (mut matched, mut shared, mut lacking) = (0.0, 0.0, 0.0);
        for &(symbol, parts) in &theorem.constants {
            if table[symbol as usize] {
                let worth = worth(symbol);
                shared += worth;
                matched += if parts & whole != 0 { worth } else { 0.0 };
            } else {
                lacking += theorems.rarity(symbol);
            }
        }
        let fit = match whole {
            _ if whole & Theorem::LEFT != 0 || missing == 0 => 0.8,
            0 => 0.0,
            _ => 0.3,
        };
        let cover = (shared + 1.0) / (shared + lacking + 2.0);
        scored.push((index, fit + (1.5 * matched + shared) / total + 1.2 * cover + priors[index]));
        let is_basic = theorem.words.len() <= 2 || theorem.constants.len() <= 3;
        if missing == 0 && is_basic && whole & Theorem::LEFT != 0 {
            basic.push((
                index,
                shared / total + priors[index] - 0.1 * theorem.constants.len() as f32,
            ));
        }
    }
    // Basic laws say too little about any one goal to rank high. Their names or statements are short.
    let mut ranked = best(scored, PROBED);
    let middling = ranked.get(PROBED / 8).map_or(0.0, |(_, score)| *score);
    for (index, _) in best(basic, BASIC) {
        match ranked.iter_mut().find(|(other, _)| *other == index) {
            Some((_, score)) => *score = score.max(middling),
            None => ranked.push((index, middling)),
        }
    }
    best(ranked, usize::MAX)
}

fn use_steps(fit: &Fit, way: &Use, chains: &[&str], late: f32, steps: &mut Steps) {
    let Use { how, term, place, conditions } = way;
    // A theorem whose hypotheses are at hand is seldom there by chance.
    let is_fed = *how != How::Have && words(term).count() > 1 && !term.starts_with('(');
    let late = late * if is_fed { 0.5 } else { 1.0 } + 0.5 * *conditions as f32;
    match (how, place) {
        (How::Apply, _) if *conditions == 0 => steps.close(format!("apply {term}"), 0.0),
        (How::Apply, _) => steps.open(format!("apply {term}"), 1.0 + late, 0.6 + late),
        (How::Have, _) => {
            steps.open(format!("have := {term}"), 2.3 + late, 2.0 + late);
            steps.open(format!("cases {term}"), 2.2 + late, 1.5 + late);
            steps.close(format!("simpa using {term}"), 2.2 + late);
            steps.open(format!("simp [{term}]"), 2.4 + late, 2.4 + late);
            if !fit.is_equation {
                steps.open(format!("grw [{term}]"), 2.6 + late, 1.9 + late);
                steps.open(format!("grw [← {term}]"), 2.6 + late, 1.9 + late);
            }
        }
        (How::Chain, _) => {}
        (How::FirstLink | How::LastLink, _) => {
            let link = if term.contains(' ') { format!("({term})") } else { term.clone() };
            let links =
                if *how == How::FirstLink { format!("{link} ?_") } else { format!("?_ {link}") };
            for (index, chain) in chains.iter().enumerate() {
                let late = 0.7 * late + rank_cost(index);
                steps.open(format!("refine {chain} {links}"), 1.4 + late, 1.0 + late);
            }
        }
        (How::Rewrite | How::RewriteBack, _) => {
            let is_back = *how == How::RewriteBack;
            let (arrow, late) = if is_back { ("← ", late + 0.5) } else { ("", late) };
            let at = place.as_ref().map(|name| format!(" at {name}")).unwrap_or_default();
            let late = late + if place.is_some() { 0.4 } else { 0.0 };
            steps.open(format!("rw [{arrow}{term}]{at}"), 1.7 + late, 1.5 + late);
            if is_back || !fit.is_simp || *term != fit.name {
                let simp = if place.is_some() { "simp_all" } else { "simp" };
                steps.open(format!("{simp} [{arrow}{term}]"), 1.8 + late, 1.5 + late);
            }
        }
    }
}

/// Steps that hand several theorems at once to a tactic that chooses among them.
fn list_steps(fits: &[(Fit, f32)], unfold: &[String], steps: &mut Steps) {
    let names = |keep: &dyn Fn(&Fit) -> bool, count: usize| {
        let kept = fits.iter().filter(|(fit, _)| keep(fit)).take(count);
        kept.map(|(fit, _)| fit.name.clone()).collect::<Vec<_>>()
    };
    let rewrites = |fit: &Fit| !fit.is_simp && fit.uses.iter().any(|it| it.how == How::Rewrite);
    for (list, cost) in [
        (names(&rewrites, 3), 2.0),
        (names(&|fit| fit.is_equation && !fit.is_simp, 5), 2.3),
        (names(&rewrites, 8), 3.3),
        (names(&|fit| !fit.is_simp, 14), 3.8),
        ([unfold, &names(&rewrites, 3)].concat(), 3.0),
    ] {
        if !list.is_empty() {
            steps.close(format!("simp [{}, *]", list.join(", ")), cost);
            steps.close(format!("simp_all [{}]", list.join(", ")), cost + 1.3);
        }
    }
    for (list, cost) in [
        (names(&|fit| !fit.uses.is_empty(), 4), 2.5),
        (names(&|_| true, 12), 2.9),
        ([unfold, &names(&|_| true, 6)].concat(), 3.5),
        (names(&|_| true, 36), 4.0),
    ] {
        // With `+lax`, a theorem that has no pattern does not spoil the list.
        steps.close(format!("grind +lax [{}]", list.join(", ")), cost);
    }
    steps.close(format!("show_term solve_by_elim [{}]", names(&|_| true, 10).join(", ")), 4.0);
    steps.close(format!("aesop (add simp [{}])", names(&rewrites, 4).join(", ")), 4.4);
}

/// `unfold` has the definitions that are most worth unfolding.
pub async fn steps(
    hole: &Hole,
    path: &GoalPath,
    facts: &Facts,
    (theorems, priors): (&Theorems, &[f32]),
    unfold: &[String],
    is_first: bool,
) -> Result<Vec<Step>> {
    let deep = if is_first { DEEP } else { DEEP / 3 };
    let mut ranked = rank(theorems, priors, facts);
    let namesakes = &theorems.namesakes[..theorems.namesakes.len().min(deep)];
    let lowest = ranked.last().map_or(0.0, |(_, score)| *score);
    for (index, _) in namesakes {
        if ranked.iter().all(|(other, _)| other != index) {
            ranked.push((*index, lowest));
        }
    }
    let top = ranked.first().map_or(0.0, |(_, score)| *score);
    let own = hypotheses(facts).into_iter().take(8);
    let own = own.map(|(name, _)| (Wanted { name: name.to_owned(), deep: true }, top));
    let others = ranked.iter().enumerate().map(|(rank, (index, score))| {
        let deep = rank < 6 || namesakes.iter().any(|(other, _)| other == index);
        (Wanted { name: theorems.get(*index).name.clone(), deep }, *score)
    });
    let (wanted, scores): (Vec<_>, Vec<_>) = own.chain(others).unzip();
    let fits = hole.probe(path, &wanted).await?.into_iter().zip(scores);
    let mut fits = fits.filter_map(|(fit, score)| Some((fit?, score))).collect::<Vec<_>>();

    let mut steps = Steps::new(Source::Premises);
    let fitting = || fits.iter().filter(|(fit, _)| !fit.uses.is_empty());
    let chains = fitting().flat_map(|(fit, _)| &fit.uses).filter(|way| way.how == How::Chain);
    let chains = chains.map(|way| way.term.as_str()).take(2).collect::<Vec<_>>();
    let top = fitting().next().map_or(0.0, |(_, score)| *score);
    for (index, (fit, score)) in fitting().enumerate() {
        let late = 0.55 * rank_cost(index) + 0.35 * (top - score);
        fit.uses.iter().for_each(|way| use_steps(fit, way, &chains, late, &mut steps));
    }
    let is_own = |fit: &Fit| hypotheses(facts).iter().any(|(name, _)| *name == fit.name);
    fits.retain(|(fit, _)| !is_own(fit));
    // What matches only under a binder, or after `simp`'s own steps, does not show as a use.
    let unmatched = fits.iter().filter(|(fit, _)| fit.uses.is_empty() && !fit.is_simp);
    for (index, (fit, _)) in unmatched.take(12).enumerate() {
        let late = 0.7 * rank_cost(index);
        steps.open(format!("simp [{}]", fit.name), 2.5 + late, 2.0 + late);
    }
    if !fits.is_empty() {
        list_steps(&fits, unfold, &mut steps);
    }
    Ok(steps.list)
}
