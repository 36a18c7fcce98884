//! Thinks of small counterexamples, which Lean's kernel then checks.

use std::time::Duration;

use amends_lean::{Attempt, Error, GoalPath, Hole, Limits, Local};

use super::step::Step;
use crate::Result;

const MAX_CASES: usize = 160;
/// Where nothing can be decided, `simp` may still see through a few cases.
const SIMPLIFIED_CASES: usize = 10;
const DECIDE: &str = "(by decide +kernel)";
const NUMBERS: [&str; 8] = ["0", "1", "2", "3", "4", "7", "10", "100"];

/// Small values for a variable, smallest first, if its type is known. A value that does not
/// type-check just fails.
fn values(local: &Local) -> Option<Vec<String>> {
    let listed: &[&str] = match local.head.as_str() {
        _ if local.is_instance => &["inferInstance"],
        _ if local.is_proof => &[DECIDE],
        "Type" => &["Nat", "Int"],
        "Prop" => &["False", "True"],
        "Bool" => &["false", "true"],
        "List" => &["[]", "[0]", "[0, 1]", "[1]", "[1, 0]", "[0, 0]", "[2, 0, 1]"],
        "Array" => &["#[]", "#[0]", "#[0, 1]", "#[1]", "#[1, 0]", "#[2, 0, 1]"],
        "Option" => &["none", "(some 0)", "(some 1)"],
        "Prod" => &["(0, 0)", "(0, 1)", "(1, 0)"],
        "Char" => &["'a'", "'A'", "'0'"],
        "String" => &["\"\"", "\"a\"", "\"b\"", "\"ab\""],
        "Int" | "Rat" | "Real" => &["0", "1", "(-1)", "2", "(-2)", "3", "(-3)", "(1 / 2)"],
        "Nat" | "Fin" | "BitVec" | "" => &NUMBERS,
        head if head.contains("Int") => &["0", "1", "2", "(0 - 1)", "127", "128"],
        "∀" => match local.result.as_str() {
            "Bool" => &["(fun _ => true)", "(fun _ => false)", "(· == 0)", "(· == ·)", "(· ≤ ·)"],
            "Prop" => &["(fun _ => True)", "(fun _ => False)", "(· = 0)", "(· = ·)", "(· < ·)"],
            "Option" => &["some", "(fun _ => none)"],
            "List" => &["(fun x => [x])", "(fun _ => [])", "(fun x => [x, 0])"],
            _ => &["(fun _ => 0)", "id", "(· + 1)", "(· + ·)", "(· - ·)"],
        },
        _ if local.constructors.len() > 1 => {
            return Some(local.constructors.iter().map(|name| format!("(.{name})")).collect());
        }
        _ => return None,
    };
    Some(listed.iter().map(|value| value.to_string()).collect())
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

fn describe(locals: &[Local], case: &[&str]) -> String {
    let shown = locals.iter().zip(case).filter(|(local, _)| !local.is_proof && !local.is_instance);
    let shown = shown.map(|(local, value)| {
        let bare = value.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
        let value = bare.filter(|it| !it.contains([',', '·'])).unwrap_or(value);
        format!("{} = {value}", local.name.as_deref().unwrap_or("_"))
    });
    match shown.collect::<Vec<_>>().join(", ").as_str() {
        "" => "the goal is false".to_owned(),
        values => format!("the goal is false for {values}"),
    }
}

/// Tactics that may prove the negation of the hole's goal, which is at `path`, each with what it
/// would show. The likeliest come first.
pub async fn disproofs(hole: &Hole, path: &GoalPath) -> Result<Vec<(String, String)>> {
    // The goal's own binders are variables too.
    let mut facts = hole.outlook(path).await?.swap_remove(0);
    if !facts.binders.is_empty() {
        let inside = path.then(&format!("intro {}", facts.binders.join(" ")), 0);
        facts = hole.outlook(&inside).await?.swap_remove(0);
    }
    facts.locals.retain(|local| !local.is_let);
    let known = facts.locals.iter().map(values).collect::<Vec<_>>();

    let guesses = || ["default", "0", "1"].map(String::from).into();
    let values = known.into_iter().map(|it| it.unwrap_or_else(guesses)).collect::<Vec<_>>();

    let pick =
        |choice: &Vec<usize>| choice.iter().zip(&values).map(|(&at, all)| &*all[at]).collect();
    let mut cases = choices(&values).iter().map(pick).collect::<Vec<Vec<_>>>();

    // Real numbers cannot be computed with, but Mathlib can compare numerals.
    let is_real = facts.constants.iter().any(|name| name == "Real");
    let computes = !is_real && can_decide(hole, &cases).await?;
    cases.truncate(if computes {
        MAX_CASES
    } else if is_real {
        MAX_CASES / 3
    } else {
        SIMPLIFIED_CASES
    });
    let decider = if computes {
        DECIDE
    } else if is_real {
        "(by norm_num)"
    } else {
        "(by simp)"
    };
    let written =
        |case: &Vec<&str>| (disproof(case).replace(DECIDE, decider), describe(&facts.locals, case));
    Ok(cases.iter().map(written).collect())
}

fn disproof(case: &[&str]) -> String {
    format!("intro claim; exact absurd (@claim {}) {DECIDE}", case.join(" "))
}

/// Whether Lean gets as far as a verdict in one of a few cases. If not, the rest is wasted time.
async fn can_decide(hole: &Hole, cases: &[Vec<&str>]) -> Result<bool> {
    let limits =
        Limits { time: Duration::from_secs(5), heartbeats: Step::HEARTBEATS, explain: true };
    for case in cases.iter().step_by(cases.len().div_ceil(3)) {
        match hole.attempt(&GoalPath::negation(), &disproof(case), limits).await {
            Ok(Attempt::Ran(_)) => return Ok(true),
            Ok(Attempt::Failed { message }) if message.contains("is false") => return Ok(true),
            Ok(_) | Err(Error::Timeout(_) | Error::Crashed(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(false)
}
