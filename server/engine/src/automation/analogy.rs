//! Replays the proofs of similar theorems, whole and step by step.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use amends_lean::scan::code_tokens;
use amends_lean::{Symbol, word_symbol};

use super::examples::{Examples, pieces};
use super::renaming::Renaming;
use super::step::{Source, Step, Steps, Tactic, mentions, rank_cost, words};
use super::theorems::{Theorems, best};

const SINGLE_STEPS: usize = 40;

/// The tactics of a script in the order written, out of their bullets, cases and combinators.
fn single_steps(script: &str) -> Vec<String> {
    let (mut steps, mut current, mut depth) = (Vec::new(), None::<(usize, usize)>, 0);
    let (mut previous, mut in_pattern) = ("", false);
    let mut finish = |current: Option<(usize, usize)>| {
        let Some((start, stop)) = current else { return };
        let margin = script[..start].rsplit('\n').next().unwrap_or_default().chars().count();
        steps.push(script[start..stop].replace(&format!("\n{:margin$}", ""), "\n"));
    };
    let column = |at: usize| script[..at].rsplit('\n').next().unwrap_or_default().chars().count();
    let mut skip_to = 0;
    for token in code_tokens(script) {
        let at = token.span.start;
        if at < skip_to {
            continue;
        }
        let starts_line = script[..at].trim_end_matches(' ').ends_with('\n');
        if depth == 0 && starts_line && current.is_some_and(|it| column(at) <= column(it.0)) {
            finish(current.take());
        }
        let keyword = current.and_then(|(start, _)| script[start..].split(' ').next());
        let is_block = matches!(keyword, Some("have" | "obtain" | "suffices" | "calc" | "exact"));
        let has_cases = matches!(keyword, Some("induction" | "cases" | "fun_induction"));
        let is_combinator = script[at..].starts_with("<;>");
        if in_pattern {
            in_pattern = !(token.text == "=>" || previous == "=" && token.text == ">");
        } else if depth == 0
            && (!is_block && (is_combinator || token.text == ";")
                || has_cases && token.text == "with")
        {
            skip_to = at + if is_combinator { 3 } else { 0 };
            finish(current.take());
        } else if current.is_none() && matches!(token.text, "|" | "case" | "next") {
            in_pattern = true;
        } else if current.is_some() || !matches!(token.text, "·" | "all_goals" | "try") {
            current = Some((current.map_or(at, |it| it.0), token.span.stop));
            depth += token.nesting();
        }
        previous = token.text;
    }
    finish(current);
    steps
}

/// A step of a proof, which the next steps of that proof are likely to follow.
fn replayed(steps: &Arc<[String]>, index: usize, cost: f32, descent: f32) -> Step {
    let step = Step::opening(Source::Analogy, Tactic::parse(&steps[index]), cost, descent);
    Step { sequel: Some((steps.clone(), index + 1)), ..step }
}

/// The steps that came after `step` where it was taken from.
pub fn sequels(step: &Step) -> Vec<Step> {
    let Some((steps, done)) = &step.sequel else { return Vec::new() };
    let next = (*done..steps.len()).take(4).enumerate();
    next.map(|(skipped, index)| {
        replayed(steps, index, 0.2 + rank_cost(skipped), 0.5 + rank_cost(skipped))
    })
    .collect()
}

/// Looser forms of a step, which survive more of a change in the goal.
fn loosened(tactic: &Tactic, cost: f32, steps: &mut Steps) {
    if let Some(term) = tactic.name.strip_prefix("exact ").filter(|it| !it.contains('\n')) {
        steps.open(format!("apply {term}"), cost + 0.3, cost - 0.5);
    }
    if let Some((before, _)) = tactic.to_string().split_once(" using ") {
        steps.open(before, cost + 0.3, cost - 0.5);
    }
    if !tactic.arguments.is_empty() && ["simp only", "rw"].contains(&&*tactic.name) {
        steps.open(format!("simp [{}]", tactic.arguments.join(", ")), cost + 0.3, cost);
    }
}

#[derive(Default)]
pub struct Analogies {
    /// Whole proofs, for the hole itself.
    pub scripts: Vec<Step>,
    /// Their parts, for any goal.
    pub steps: Vec<Step>,
    /// How much the proofs of similar theorems speak for each name, from 0 to 1.
    pub votes: HashMap<Symbol, f32>,
    /// What they hand to `simp` and `rw`, most likely first.
    pub listed: Vec<String>,
}

/// Adds to the score of `key`, keeping the order in which keys came.
fn tally<T: PartialEq>(scores: &mut Vec<(T, f32)>, key: T, score: f32) -> usize {
    let index = scores.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
        scores.push((key, 0.0));
        scores.len() - 1
    });
    scores[index].1 += score;
    index
}

/// The proofs of `examples` as they might read for our theorem, each with a weight from 0 to 1.
fn carried_over(examples: &Examples, theorems: &Theorems) -> Vec<(String, f32)> {
    let top = examples.similar.first().map_or(1.0, |(_, likeness)| *likeness).max(0.45);
    let mut scripts = Vec::new();
    for (index, (example, likeness)) in examples.similar.iter().enumerate() {
        let weight = (likeness / top).powi(4);
        let renaming = Renaming::new(example, &examples.own, theorems);
        let mut proofs = vec![(renaming.proof(), 1.0), (example.proof.clone(), 0.3)];
        if index < 12 {
            proofs.extend(renaming.proofs_by_other_lemmas(3).into_iter().zip([0.6, 0.3, 0.2]));
        }
        let is_recursive = words(&example.proof).any(|word| word == example.name);
        let mut seen = HashSet::new();
        for (proof, share) in proofs {
            // The theorem's own name is in scope, and would prove it in a circle.
            let is_circular = !is_recursive && words(&proof).any(|word| word == examples.own.name);
            if !is_circular && seen.insert(proof.clone()) {
                tally(&mut scripts, proof, weight * share);
            }
        }
    }
    best(scripts, usize::MAX)
}

/// Each of the file's own tactics that takes a list, with the entries that our statement names.
fn relisted(examples: &Examples, steps: &mut Steps) {
    let named = pieces(&examples.own.statement);
    let mut lists = Vec::<(String, Vec<String>)>::new();
    for example in examples.above.iter().rev().take(150) {
        let first = example.proof.lines().next().map(Tactic::parse).unwrap_or_default();
        for entry in first.arguments {
            if entry.len() > 2 && entry.rsplit('.').next().is_some_and(|it| named.contains(&it)) {
                match lists.iter_mut().find(|(name, _)| *name == first.name) {
                    Some((_, list)) if list.contains(&entry) => {}
                    Some((_, list)) => list.push(entry),
                    None => lists.push((first.name.clone(), vec![entry])),
                }
            }
        }
    }
    for (name, list) in lists.iter().take(4) {
        steps.open(format!("{name} [{}]", list.join(", ")), 2.0, 1.3);
    }
}

impl Analogies {
    pub fn new(examples: &Examples, theorems: &Theorems) -> Analogies {
        let mut found = Analogies::default();
        let (mut singles, mut origins, mut listed) = (Vec::new(), Vec::new(), Vec::new());
        for (rank, (script, weight)) in carried_over(examples, theorems).iter().enumerate() {
            let cost = 1.2 + 0.45 * rank_cost(rank);
            let whole = Step::opening(Source::Analogy, Tactic::parse(script), cost, cost - 0.2);
            found.scripts.push(Step { heartbeats: Step::HEARTBEATS * 4, ..whole });
            let steps = Arc::<[String]>::from(single_steps(script));
            let share = weight / (steps.len() as f32).sqrt();
            for (index, step) in steps.iter().enumerate() {
                if tally(&mut singles, step.clone(), share) == origins.len() {
                    origins.push((steps.clone(), index));
                }
                let entries = Tactic::parse(step).arguments.into_iter();
                for entry in entries.filter(|entry| !mentions(entry, &examples.own.name)) {
                    tally(&mut listed, entry, share);
                }
            }
            for name in words(script).flat_map(|word| word.split('.')).collect::<HashSet<_>>() {
                let vote = found.votes.entry(word_symbol(name)).or_default();
                *vote += (1.0 - *vote) * (0.6 * weight).min(0.9);
            }
        }
        let mut looser = Steps::new(Source::Analogy);
        let singles = origins.into_iter().zip(singles).map(|(origin, (_, score))| (origin, score));
        for (rank, ((steps, index), _)) in best(singles.collect(), SINGLE_STEPS).iter().enumerate()
        {
            let cost = 1.7 + 0.6 * rank_cost(rank);
            let step = replayed(steps, *index, cost, cost - 0.7);
            loosened(&step.tactic, cost, &mut looser);
            found.steps.push(step);
        }
        relisted(examples, &mut looser);
        found.steps.extend(looser.list);
        found.listed = best(listed, 24).into_iter().map(|(entry, _)| entry).collect();
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_falls_into_its_steps() {
        let script = "induction l with\n| nil => simp\n| cons a l ih =>\n  \
            rw [f,\n    g]; split <;> simp [(a, b)]\n  · have h : p := by\n      omega\n    exact h";
        let expected = [
            "induction l",
            "simp",
            "rw [f,\n  g]",
            "split",
            "simp [(a, b)]",
            "have h : p := by\n  omega",
            "exact h",
        ];
        assert_eq!(single_steps(script), expected);
    }
}
