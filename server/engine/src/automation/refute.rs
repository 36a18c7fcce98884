//! Looks for a small counterexample, which Lean's kernel then checks.

use amends_lean::{Attempt, GoalPath, Hole, Local, cores};
use futures::{StreamExt, stream};

use super::search::run;
use crate::Result;

const MAX_CASES: usize = 64;

/// Small values for a variable, smallest first. A guess that does not type-check just fails.
fn values(local: &Local) -> Vec<String> {
    let listed: &[&str] = match local.head.as_str() {
        _ if local.is_proof => &["(by decide)"],
        _ if local.is_instance => &["inferInstance"],
        "Type" => &["Nat"],
        "Prop" => &["False", "True"],
        "Bool" => &["false", "true"],
        "List" => &["[]", "[0]", "[0, 1]", "[1, 0]", "[1]"],
        "Array" => &["#[]", "#[0]", "#[0, 1]", "#[1, 0]"],
        "Option" => &["none", "(some 0)", "(some 1)"],
        "String" => &["\"\"", "\"a\"", "\"b\""],
        "Int" | "Rat" | "Real" => &["0", "1", "(-1)", "2", "(-2)"],
        "∀" => &["(fun _ => 0)", "id", "(· + 1)"],
        _ if local.head != "Nat" && local.constructors.len() > 1 => {
            return local.constructors.iter().map(|name| format!("(.{name})")).collect();
        }
        _ => &["0", "1", "2", "3", "5", "10", "100"],
    };
    listed.iter().map(|value| value.to_string()).collect()
}

/// Ways to pick one value for each variable, those with small values first.
fn choices(values: &[Vec<String>]) -> Vec<Vec<usize>> {
    values.iter().fold(vec![Vec::new()], |choices, values| {
        let extend = |choice: &Vec<usize>| {
            (0..values.len()).map(|next| [&choice[..], &[next]].concat()).collect::<Vec<_>>()
        };
        let mut longer = choices.iter().flat_map(extend).collect::<Vec<_>>();
        longer.sort_by_key(|choice| choice.iter().sum::<usize>());
        longer.truncate(MAX_CASES);
        longer
    })
}

/// Says for which values the hole's goal is false, if it finds any.
pub async fn refute(hole: &Hole) -> Result<Option<String>> {
    if hole.goals.len() != 1 || !hole.document().keeps_goals() {
        return Ok(None);
    }
    // The goal's own binders are variables too.
    let mut facts = hole.facts(&GoalPath::root(), false).await?.swap_remove(0);
    if !facts.binders.is_empty() {
        let inside = GoalPath::root().then(&format!("intro {}", facts.binders.join(" ")), 0);
        facts = hole.facts(&inside, false).await?.swap_remove(0);
    }
    facts.locals.retain(|local| !local.is_let);
    let values = facts.locals.iter().map(values).collect::<Vec<_>>();
    let picked = |choice: &[usize]| {
        choice.iter().zip(&values).map(|(&at, all)| all[at].clone()).collect::<Vec<_>>()
    };
    let cases = choices(&values).iter().map(|choice| picked(choice)).collect::<Vec<_>>();

    // Real numbers cannot be computed with, but Mathlib can compare numerals.
    let is_real = facts.locals.iter().any(|local| local.head == "Real");
    let decide = if is_real { "norm_num" } else { "decide" };
    let mut attempts = stream::iter(cases)
        .map(|case| async move {
            let arguments = case.join(" ").replace("by decide", &format!("by {decide}"));
            let disproof = format!("intro claim; exact absurd (@claim {arguments}) (by {decide})");
            (run(hole, &GoalPath::negation(), &disproof).await, case)
        })
        .buffered(cores() * 2);
    while let Some((attempt, case)) = attempts.next().await {
        if matches!(attempt?, Some(Attempt::Ran(ran)) if ran.goals.is_empty() && ran.assumes.is_empty())
        {
            let shown = facts
                .locals
                .iter()
                .zip(case)
                .filter(|(local, _)| !local.is_proof && !local.is_instance);
            let shown = shown.map(|(local, value)| {
                let value =
                    value.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(&value);
                format!("{} = {value}", local.name.as_deref().unwrap_or("_"))
            });
            return Ok(Some(match shown.collect::<Vec<_>>().join(", ").as_str() {
                "" => "the goal is false".to_owned(),
                values => format!("the goal is false for {values}"),
            }));
        }
    }
    Ok(None)
}
