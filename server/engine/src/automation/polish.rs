//! Turns what the search found into what a reviewer would merge. Lean checks every change.

use amends_lean::layout::with_suggestions;
use amends_lean::{Attempt, Hole, Ran, last_name};
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::time::{Instant, timeout_at};

use super::script::{Script, Style};
use super::search::run;
use super::step::{Step, Tactic, words};
use crate::Result;

/// Tactics that cope when `simp` comes to leave them another goal.
const FLEXIBLE: [&str; 9] =
    ["simp", "simp_all", "simpa", "omega", "grind", "aesop", "linarith", "ring", "norm_num"];
/// A longer `simp only` reads worse than the `simp` that it replaces.
const LONGEST_SIMP_ONLY: usize = 180;

pub struct Polisher<'a> {
    pub hole: &'a Hole,
    /// After this, no further change is tried.
    pub end: Instant,
}

impl Polisher<'_> {
    async fn run(&self, script: &Script, text: &str, patience: u64) -> Result<Option<Ran>> {
        let running = run(self.hole, &script.path, text, Step::HEARTBEATS * patience);
        Ok(match timeout_at(self.end, running).await.unwrap_or(Ok(None))? {
            Some(Attempt::Ran(ran)) => Some(ran),
            _ => None,
        })
    }

    /// Puts `other` in the place of `script` if it proves the same goal.
    async fn prefer(&self, script: &mut Script, other: Script) -> Result<bool> {
        let patience = if other.cases.is_empty() { 10 } else { 30 };
        let ran = self.run(&other, &other.text(), patience).await?;
        let Some(ran) = ran.filter(|ran| ran.goals.is_empty()) else { return Ok(false) };
        *script = Script { uses: ran.uses, ..other };
        Ok(true)
    }

    async fn prefer_tactic(&self, script: &mut Script, tactic: Tactic) -> Result<bool> {
        Ok(tactic != script.tactic
            && self.prefer(script, Script { tactic, ..script.clone() }).await?)
    }

    /// Leaves first, because a script's goal is named by the steps that the search took to it.
    pub fn polish<'s>(&'s self, script: &'s mut Script) -> BoxFuture<'s, Result<()>> {
        async move {
            for case in &mut script.cases {
                self.polish(&mut case.script).await?;
            }
            if !script.path.is_root() {
                self.fold(script).await?;
            }
            self.make_uniform(script).await?;
            self.restyle(script).await?;
            self.drop_lines(script).await?;
            self.shorten(script).await?;
            self.make_firm(script).await
        }
        .boxed()
    }

    /// Drops a step that the next one does not need, or makes one step of the two.
    async fn fold(&self, script: &mut Script) -> Result<()> {
        let [case] = &script.cases[..] else { return Ok(()) };
        let (first, mut next) = (script.tactic.clone(), case.script.clone());
        next.path = script.path.clone();
        if self.prefer(script, next.clone()).await? {
            return Ok(());
        }
        if first.name.starts_with("intro ") && next.tactic.name.starts_with("intro ") {
            next.tactic.name = first.name + &next.tactic.name["intro".len()..];
            return self.prefer(script, next).await.map(drop);
        }
        let is_rewriting = |it: &Tactic| matches!(it.keyword(), "simp" | "simp_all" | "rw");
        let entries =
            match first.name.strip_prefix("unfold ").or(first.name.strip_prefix("have := ")) {
                Some(name) => vec![name.to_owned()],
                None if is_rewriting(&first) => first.arguments.clone(),
                None => return Ok(()),
            };
        next.sources.extend(script.sources.clone());
        let is_chain = next.tactic.name == "rw";
        let added =
            entries.into_iter().filter(|it| is_chain || !next.tactic.arguments.contains(it));
        next.tactic.arguments.splice(..0, added.collect::<Vec<_>>());
        if is_rewriting(&next.tactic) || matches!(&*next.tactic.name, "grind" | "linarith") {
            self.prefer(script, next).await?;
        }
        Ok(())
    }

    /// Where one case's tactic closes them all, `step <;> tactic` is the shorter proof.
    async fn make_uniform(&self, script: &mut Script) -> Result<()> {
        let mut closers = script.cases.iter().map(|case| case.script.clone()).collect::<Vec<_>>();
        closers.retain(|closer| closer.cases.is_empty() && script.cases.len() > 1);
        closers.dedup_by(|a, b| a.tactic == b.tactic);
        for closer in closers.into_iter().rev().take(3) {
            let mut uniform = Script { style: Style::Joined, ..script.clone() };
            uniform.cases.iter_mut().for_each(|case| case.script = closer.clone());
            if !uniform.text().contains('\n') && self.prefer(script, uniform).await? {
                break;
            }
        }
        Ok(())
    }

    async fn restyle(&self, script: &mut Script) -> Result<()> {
        for style in [Style::Joined, Style::Sparing] {
            let restyled = Script { style, ..script.clone() };
            if restyled.text() == script.text() || self.prefer(script, restyled).await? {
                break;
            }
        }
        Ok(())
    }

    /// A borrowed step may do more than this goal needs.
    async fn drop_lines(&self, script: &mut Script) -> Result<()> {
        for index in (0..script.tactic.name.lines().count())
            .rev()
            .filter(|_| script.tactic.name.contains('\n'))
            .collect::<Vec<_>>()
        {
            let lines = script.tactic.name.lines().enumerate().filter(|(at, _)| *at != index);
            let rest = lines.map(|(_, line)| line).collect::<Vec<_>>().join("\n");
            if !rest.is_empty() && !rest.starts_with([' ', '·']) {
                self.prefer_tactic(script, Tactic::parse(&rest)).await?;
            }
        }
        let text = script.tactic.to_string();
        if let Some((list, _)) = text.strip_prefix("simpa").and_then(|it| it.split_once(" using "))
        {
            self.prefer_tactic(script, Tactic::parse(&format!("simp{list}"))).await?;
        }
        Ok(())
    }

    /// Drops the entries of a step's list that it does not need.
    async fn shorten(&self, script: &mut Script) -> Result<()> {
        if script.cases.is_empty() && script.tactic.arguments.len() > 2 {
            let is_used =
                |name: &str| script.uses.iter().any(|it| it.split('.').any(|part| part == name));
            let mut used = script.tactic.clone();
            used.arguments.retain(|it| words(it).next().is_none_or(|it| is_used(last_name(it))));
            self.prefer_tactic(script, used).await?;
        }
        // Halves, then quarters, and so on: most of a long list is not needed.
        let mut size = script.tactic.arguments.len().div_ceil(2);
        while size > 0 {
            size = if script.tactic.arguments.len() > 5 { size } else { 1 };
            for start in (0..script.tactic.arguments.len()).step_by(size).rev() {
                let mut shorter = script.tactic.clone();
                shorter.arguments.drain(start..shorter.arguments.len().min(start + size));
                self.prefer_tactic(script, shorter).await?;
            }
            size /= 2;
        }
        let name = script.tactic.name.replace(" +lax", "");
        self.prefer_tactic(script, Tactic { name, ..script.tactic.clone() }).await.map(drop)
    }

    /// Says `exact` where a step closes its goal, and `simp only` where the next needs just that goal.
    async fn make_firm(&self, script: &mut Script) -> Result<()> {
        let Tactic { name, .. } = script.tactic.clone();
        if let Some(term) = name.strip_prefix("apply ").filter(|_| script.cases.is_empty()) {
            let _ = self.prefer_tactic(script, Tactic::parse(&format!("exact {term}"))).await?
                || self.prefer_tactic(script, Tactic::parse(&format!("exact {term} .."))).await?;
        }
        let is_rigid = |script: &Script| !FLEXIBLE.contains(&script.tactic.keyword());
        if matches!(&*name, "simp" | "simp_all")
            && script.cases.iter().any(|it| is_rigid(&it.script))
        {
            let asking = Tactic { name: name + "?", ..script.tactic.clone() }.to_string();
            if let Some(ran) = self.run(script, &asking, 4).await? {
                let only = Tactic::parse(&with_suggestions(&asking, &ran.suggestions)[0]);
                if only.name.ends_with(" only") && only.to_string().len() <= LONGEST_SIMP_ONLY {
                    self.prefer_tactic(script, only).await?;
                }
            }
        }
        Ok(())
    }
}
