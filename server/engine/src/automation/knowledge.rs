//! What is learnt once for a hole from its file and its imports, and the steps that follow from it.

use amends_lean::{Facts, GoalPath, Hole, Wanted};

use super::analogy::Analogies;
use super::examples::examples;
use super::step::{Source, Step, Steps, rank_cost, words};
use super::theorems::Theorems;
use super::{premises, structure};
use crate::Result;

pub struct Knowledge {
    theorems: Theorems,
    priors: Vec<f32>,
    analogies: Analogies,
    /// What similar proofs hand to `simp`, as far as it means something here.
    listed: Vec<String>,
    /// The entries that have arguments. One that means nothing here would spoil a whole list.
    applied: Vec<String>,
}

impl Knowledge {
    /// `facts` are those of the hole's own goal, which is at `path`.
    pub async fn gather(
        hole: &Hole,
        path: &GoalPath,
        facts: &Facts,
        without: &[Source],
    ) -> Result<Knowledge> {
        let theorems = Theorems::at(hole).await?;
        let mut examples = examples(hole, facts, &theorems);
        if without.contains(&Source::Analogy) {
            (examples.similar, examples.above) = Default::default();
        }
        let analogies = Analogies::new(&examples, &theorems);
        let priors = premises::priors(&theorems, &examples, &analogies);

        let head = |entry: &String| {
            let name = words(entry).next().unwrap_or_default();
            // In `h.le`, only `h` is a name.
            let is_local =
                |it: &&str| facts.locals.iter().any(|local| local.name.as_deref() == Some(it));
            let name = name.split('.').next().filter(is_local).unwrap_or(name);
            Wanted { name: name.to_owned(), deep: false }
        };
        let is_simple = |entry: &&String| words(entry).count() == 1;
        let listed = analogies.listed.iter().filter(is_simple).cloned().collect::<Vec<_>>();
        let fits = hole.probe(path, &listed.iter().map(head).collect::<Vec<_>>()).await?;
        let listed = listed.into_iter().zip(fits).filter(|(_, fit)| fit.is_some());
        let listed = listed.map(|(entry, _)| entry).collect();
        let applied =
            analogies.listed.iter().filter(|it| !is_simple(it)).take(4).cloned().collect();
        Ok(Knowledge { theorems, priors, analogies, listed, applied })
    }

    fn by_analogy(&self, is_first: bool, unfold: &[String]) -> Vec<Step> {
        let Analogies { scripts, steps: singles, .. } = &self.analogies;
        let mut steps = Steps::new(Source::Analogy);
        let (count, late) = if is_first { (scripts.len(), 0.0) } else { (8, 1.2) };
        let later = |step: &Step| Step {
            cost: step.cost + late,
            descent: step.descent.map(|descent| descent + late),
            ..step.clone()
        };
        steps.list.extend(scripts.iter().take(count).map(later).chain(singles.iter().cloned()));
        for (count, cost) in [(3, 2.0), (6, 2.7), (14, 3.6)] {
            let list = &self.listed[..self.listed.len().min(count)];
            if !list.is_empty() {
                steps.open(format!("simp [{}]", list.join(", ")), cost, cost - 0.3);
                let list = [list, unfold].concat().join(", ");
                steps.open(format!("simp [{list}, *]"), cost + 0.4, cost + 0.3);
            }
        }
        for (index, entry) in self.applied.iter().enumerate() {
            let (list, late) =
                ([unfold, std::slice::from_ref(entry)].concat(), late + 0.6 * rank_cost(index));
            steps.open(format!("simp [{}]", list.join(", ")), 2.8 + late, 2.2 + late);
        }
        steps.list
    }

    /// `is_first` is set for the hole's own goal.
    pub async fn steps(
        &self,
        hole: &Hole,
        path: &GoalPath,
        facts: &Facts,
        is_first: bool,
    ) -> Result<Vec<Step>> {
        // The fewer theorems speak of a definition, the likelier that it has to be unfolded.
        let mut definitions = facts.definitions.iter().chain(&facts.operations).collect::<Vec<_>>();
        let count = |symbol| self.theorems.count(symbol);
        definitions.retain(|it| it.is_nearby || it.is_mentioned && count(it.symbol) < 600);
        definitions.sort_by_key(|it| (!it.is_mentioned, count(it.symbol)));
        let unfold = definitions.iter().take(2).map(|it| it.name.clone()).collect::<Vec<_>>();
        let known = (&self.theorems, &self.priors[..]);
        let mut steps = self.by_analogy(is_first, &unfold);
        steps.extend(premises::steps(hole, path, facts, known, &unfold, is_first).await?);
        steps.extend(structure::unfoldings(facts, &definitions, 0.4));
        Ok(steps)
    }
}
