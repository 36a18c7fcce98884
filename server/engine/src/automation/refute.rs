//! Thinks of small counterexamples, which Lean's kernel then checks.

use amends_lean::{GoalPath, Hole, Local};

use crate::Result;

const MAX_CASES: usize = 160;
/// For a goal with a variable whose values we can only guess.
const GUESSED_CASES: usize = 12;
/// These are also tried with `simp`, which sees through some of what cannot be decided.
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
    let count = if known.contains(&None) { GUESSED_CASES } else { MAX_CASES };
    let guesses = || ["default", "0", "1"].map(String::from).into();
    let values = known.into_iter().map(|it| it.unwrap_or_else(guesses)).collect::<Vec<_>>();

    // Real numbers cannot be computed with, but Mathlib can compare numerals.
    let is_real = facts.constants.iter().any(|name| name == "Real");
    let mut disproofs = Vec::new();
    for (index, choice) in choices(&values).iter().take(count).enumerate() {
        let case = choice.iter().zip(&values).map(|(&at, all)| &*all[at]).collect::<Vec<_>>();
        let disproof = format!("intro claim; exact absurd (@claim {}) {DECIDE}", case.join(" "));
        let deciders = match is_real {
            true => &["(by norm_num)"][..],
            false if index < SIMPLIFIED_CASES => &[DECIDE, "(by simp)"],
            false => &[DECIDE],
        };
        let shown = describe(&facts.locals, &case);
        disproofs.extend(deciders.iter().map(|it| (disproof.replace(DECIDE, it), shown.clone())));
    }
    Ok(disproofs)
}
