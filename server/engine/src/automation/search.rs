//! Closes goals depth first, remembering what failed so that a deeper pass repeats nothing.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use amends_lean::layout::with_suggestions;
use amends_lean::{Attempt, Error, Facts, GoalPath, Hole, Limits, Ran, cores};
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, stream};

use super::script::{Script, Tactic};
use super::steps;
use crate::Result;

/// A fifth of Lean's default, so that what is found also compiles quickly.
const STEP: Limits = Limits { time: Duration::from_secs(5), heartbeats: 40_000, explain: false };
/// Without the warm checker, every step also pays for the whole file.
const COLD_STEP_TIME: Duration = Duration::from_secs(120);
const MAX_CASES: usize = 12;

/// How hard one pass tries.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    /// How many splits may come before a closing tactic.
    pub depth: usize,
    /// Also try the slower closers and more lists of lemmas.
    pub thorough: bool,
    /// Also try `exact?`.
    pub library: bool,
    /// Accept proofs that lean on unproved declarations.
    pub conditional: bool,
}

#[derive(Debug, Clone)]
pub struct Goal {
    pub path: GoalPath,
    pub fingerprint: u64,
}

pub struct Search<'a> {
    hole: &'a Hole,
    /// Tactics that do not close the goal with this fingerprint.
    failed: HashSet<(u64, String)>,
    /// Those that close it only by leaning on something unproved.
    leaning: HashSet<(u64, String)>,
    unparsed: HashSet<String>,
    closed: HashMap<u64, Script>,
    facts: HashMap<u64, Arc<Facts>>,
    splits: HashMap<(u64, String), Option<Ran>>,
    pub attempts: usize,
    pub timeouts: usize,
}

/// Runs one tactic. One that runs out of time, stack or memory gives none.
pub async fn run(hole: &Hole, path: &GoalPath, tactic: &str) -> Result<Option<Attempt>> {
    let limits =
        if hole.document().keeps_goals() { STEP } else { Limits { time: COLD_STEP_TIME, ..STEP } };
    match hole.attempt(path, tactic, limits).await {
        Ok(attempt) => Ok(Some(attempt)),
        Err(Error::Timeout(_) | Error::Crashed(_)) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

impl<'a> Search<'a> {
    pub fn new(hole: &'a Hole) -> Search<'a> {
        Search {
            hole,
            failed: HashSet::new(),
            leaning: HashSet::new(),
            unparsed: HashSet::new(),
            closed: HashMap::new(),
            facts: HashMap::new(),
            splits: HashMap::new(),
            attempts: 0,
            timeouts: 0,
        }
    }

    /// Whether a pass that may lean on unproved declarations could find anything new.
    pub fn could_lean(&self) -> bool {
        let has_unproved = |facts: &Arc<Facts>| facts.lemmas.iter().any(|lemma| lemma.is_unproved);
        !self.leaning.is_empty() || self.facts.values().any(has_unproved)
    }

    /// The gate refused `script`, so no later pass may offer it again.
    pub fn refuse(&mut self, script: &Script) {
        self.failed.extend(script.closings());
        self.closed.clear();
    }

    /// The gate found `script` conditional, so only a conditional pass may offer it again.
    pub fn lean_on(&mut self, script: &Script) {
        self.leaning.extend(script.closings());
        self.closed.clear();
    }

    /// A script for the whole hole.
    pub async fn close_hole(&mut self, effort: Effort) -> Result<Option<Script>> {
        let root = Goal { path: GoalPath::root(), fingerprint: 0 };
        if self.hole.goals.len() == 1 || !self.hole.document().keeps_goals() {
            return self.close(&root, effort).await;
        }
        if let Some(script) =
            self.close(&root, Effort { depth: 0, library: false, ..effort }).await?
        {
            return Ok(Some(script));
        }
        Ok(self.close_after(&root, "skip", effort).await?.map(Script::Each))
    }

    fn close<'s>(
        &'s mut self,
        goal: &'s Goal,
        effort: Effort,
    ) -> BoxFuture<'s, Result<Option<Script>>> {
        async move {
            if let Some(script) = self.closed.get(&goal.fingerprint) {
                return Ok(Some(script.clone()));
            }
            let mut script = self.close_at_once(goal, effort).await?;
            if script.is_none() && effort.depth > 0 {
                script = self.close_by_splitting(goal, effort).await?;
            }
            self.closed.extend(script.clone().map(|script| (goal.fingerprint, script)));
            Ok(script)
        }
        .boxed()
    }

    async fn facts(&mut self, goal: &Goal) -> Result<Arc<Facts>> {
        if !self.facts.contains_key(&goal.fingerprint) {
            let facts = self.hole.facts(&goal.path, false).await?.into_iter().next();
            self.facts.insert(goal.fingerprint, facts.unwrap_or_default().into());
        }
        Ok(self.facts[&goal.fingerprint].clone())
    }

    async fn close_at_once(&mut self, goal: &Goal, effort: Effort) -> Result<Option<Script>> {
        if let Some(script) = self.first_closer(goal, steps::standard_closers(), effort).await? {
            return Ok(Some(script));
        }
        let facts = self.facts(goal).await?;
        let mut tactics = steps::informed_closers(&facts, effort.conditional, effort.thorough);
        tactics.extend(effort.library.then(|| Tactic::plain("exact?")));
        tactics.extend(effort.thorough.then(steps::heavy_closers).unwrap_or_default());
        self.first_closer(goal, tactics, effort).await
    }

    /// Tries `tactics` in parallel, and takes the earliest in the list that closes the goal.
    async fn first_closer(
        &mut self,
        goal: &Goal,
        mut tactics: Vec<Tactic>,
        effort: Effort,
    ) -> Result<Option<Script>> {
        let mut listed = HashSet::new();
        tactics.retain(|tactic| {
            let key = (goal.fingerprint, tactic.to_string());
            let is_known =
                self.failed.contains(&key) || !effort.conditional && self.leaning.contains(&key);
            !is_known && !self.unparsed.contains(&key.1) && listed.insert(key)
        });
        let hole = self.hole;
        let mut attempts = stream::iter(tactics)
            .map(|tactic| async move { (run(hole, &goal.path, &tactic.to_string()).await, tactic) })
            .buffered(cores() * 4);
        while let Some((attempt, tactic)) = attempts.next().await {
            let tried = (goal.fingerprint, tactic.to_string());
            self.attempts += 1;
            match attempt? {
                Some(Attempt::Ran(ran)) if ran.goals.is_empty() => {
                    if !effort.conditional && !ran.assumes.is_empty() {
                        self.leaning.insert(tried);
                        continue;
                    }
                    drop(attempts);
                    let shortest = self.shorten(goal, tactic, ran.assumes.len()).await?.to_string();
                    let text = with_suggestions(&shortest, &ran.suggestions).swap_remove(0);
                    return Ok(Some(Script::Close { text, tried }));
                }
                Some(Attempt::Unparsed { .. }) => drop(self.unparsed.insert(tried.1.clone())),
                None => self.timeouts += 1,
                Some(_) => {}
            }
            self.failed.insert(tried);
        }
        Ok(None)
    }

    /// Drops the arguments that `tactic` does not need.
    async fn shorten(&self, goal: &Goal, mut tactic: Tactic, assumed: usize) -> Result<Tactic> {
        for index in (0..tactic.arguments.len()).rev() {
            let mut shorter = tactic.clone();
            shorter.arguments.remove(index);
            if !self.failed.contains(&(goal.fingerprint, shorter.to_string()))
                && let Some(Attempt::Ran(ran)) =
                    run(self.hole, &goal.path, &shorter.to_string()).await?
                && ran.goals.is_empty()
                && ran.assumes.len() <= assumed
            {
                tactic = shorter;
            }
        }
        Ok(tactic)
    }

    async fn close_by_splitting(&mut self, goal: &Goal, effort: Effort) -> Result<Option<Script>> {
        let facts = self.facts(goal).await?;
        let splits = steps::splits(&facts);
        if !self.hole.document().keeps_goals() {
            let closers = steps::informed_closers(&facts, effort.conditional, false);
            let closer = closers
                .iter()
                .rfind(|it| it.name == "grind")
                .map_or("grind".to_owned(), Tactic::to_string);
            let whole = splits.iter().map(|step| Tactic::plain(format!("{step} <;> {closer}")));
            return self.first_closer(goal, whole.collect(), effort).await;
        }
        for step in splits {
            // Introducing makes no choice, so it costs no depth.
            let depth = effort.depth - usize::from(facts.binders.is_empty());
            if let Some(scripts) = self.close_after(goal, &step, Effort { depth, ..effort }).await?
            {
                let scripts = self.make_uniform(goal, &step, scripts).await?;
                return Ok(Some(Script::Step(step, scripts)));
            }
        }
        Ok(None)
    }

    /// Scripts for all the goals that `step` leaves.
    async fn close_after(
        &mut self,
        goal: &Goal,
        step: &str,
        effort: Effort,
    ) -> Result<Option<Vec<Script>>> {
        let key = (goal.fingerprint, step.to_owned());
        if !self.splits.contains_key(&key) {
            self.attempts += 1;
            let ran = match run(self.hole, &goal.path, step).await? {
                Some(Attempt::Ran(ran)) => Some(ran),
                _ => None,
            };
            self.splits.insert(key.clone(), ran);
        }
        let Some(Ran { goals, .. }) = self.splits[&key].clone() else { return Ok(None) };
        let is_stuck =
            goals.iter().any(|left| left.entangled || left.fingerprint == goal.fingerprint);
        if is_stuck || self.failed.contains(&key) || goals.len() > MAX_CASES && step != "skip" {
            return Ok(None);
        }
        if goals.is_empty() {
            // It has no closing tactic that a refusal could be charged to, so it is offered once.
            self.failed.insert(key);
        }
        // The last case is usually the hard one, so a hopeless split is given up sooner.
        let mut scripts = Vec::new();
        for (index, left) in goals.iter().enumerate().rev() {
            let next = Goal { path: goal.path.then(step, index), fingerprint: left.fingerprint };
            let Some(script) = self.close(&next, effort).await? else { return Ok(None) };
            scripts.insert(0, script);
        }
        Ok(Some(scripts))
    }

    /// Where one case's tactic closes them all, `step <;> tactic` is the shorter proof.
    async fn make_uniform(
        &self,
        goal: &Goal,
        step: &str,
        scripts: Vec<Script>,
    ) -> Result<Vec<Script>> {
        for script in scripts.iter().rev().filter(|_| scripts.len() > 1) {
            if let Script::Close { text, .. } = script
                && !text.contains([';', '\n'])
                && let Some(Attempt::Ran(ran)) =
                    run(self.hole, &goal.path, &format!("{step} <;> {text}")).await?
                && ran.goals.is_empty()
                && ran.assumes.is_empty()
            {
                return Ok(vec![script.clone(); scripts.len()]);
            }
        }
        Ok(scripts)
    }
}
