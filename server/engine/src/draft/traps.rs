//! The usual ways in which a statement compiles and yet says something else.

use std::time::Duration;

use amends_lean::scan::{Kind, code_tokens};
use amends_lean::{Attempt, Draft, GoalPath, Hole, Limits, Note, Severity, Source, Span};

use super::statement::Statement;
use crate::reply::is_plain_name;
use crate::run::Run;
use crate::{Outcome, Result, automation};

const QUICK: Duration = Duration::from_secs(2);
/// Prints every operator with its types. The option is ours, so the code's own rules do not apply.
const EXPLICIT: &str = "set_option pp.explicit true in set_option pp.deepTerms true in \
    set_option pp.maxSteps 1000000 in #print";
/// What explicit printing shows, and what that may hide.
const OPERATORS: [(&[&str], &str); 5] = [
    (
        &["@HSub.hSub Nat Nat Nat", "Nat.sub ", "Nat.pred "],
        "Natural subtraction: `a - b` is 0 whenever `a ≤ b`.",
    ),
    (
        &["@HDiv.hDiv Nat Nat Nat", "@HDiv.hDiv Int Int Int"],
        "Integer division: `a / b` is rounded, so `1 / 2` is 0.",
    ),
    (
        &["@Nat.cast ", "@Int.cast ", "@Rat.cast ", "Int.toNat ", "@Fin.val "],
        "Coercion: numbers of different types meet. Check in which type each operation is done.",
    ),
    (
        &["Real.sqrt ", "Real.log "],
        "`Real.sqrt` and `Real.log` have values on negative numbers too.",
    ),
    (
        &["@tsum ", "@deriv ", "@MeasureTheory.integral "],
        "A sum, derivative or integral that does not exist is 0.",
    ),
];

/// `draft` is the statement as it passed [`super::compile`].
pub async fn find(
    run: &Run,
    anchor: &Hole,
    draft: &Draft,
    statement: &Statement,
    goal: Option<&Hole>,
) -> Result<Vec<String>> {
    // The probes run with no rules, so they take the very text that the rules have seen.
    let code = &draft.document.text()[draft.helpers.range()];
    let names = statement.names.iter().filter(|name| is_plain_name(name));
    let queries = names.map(|name| format!("\n{EXPLICIT} {name}"));
    let printed = notes_on(run, anchor, &(code.to_owned() + &queries.collect::<String>())).await?;
    let printed = printed.iter().flat_map(|note| note.text.split_whitespace()).collect::<Vec<_>>();
    let printed = printed.join(" ");
    let shown = OPERATORS.iter().filter(|(signs, _)| signs.iter().any(|it| printed.contains(it)));
    let mut warnings = shown.map(|(_, warning)| warning.to_string()).collect::<Vec<_>>();
    let divides = ["@HDiv.hDiv", "@HMod.hMod", "@Inv.inv"].iter().any(|it| printed.contains(it));
    if divides && has_unknown_divisor(&statement.code()) {
        warnings.push(
            "Division by zero: `x / 0` is 0 and `x % 0` is `x`, so neither is excluded by itself."
                .to_owned(),
        );
    }

    let strict = notes_on(run, anchor, &format!("set_option autoImplicit false\n{code}")).await?;
    let errors = strict.iter().filter(|note| note.severity == Severity::Error);
    let mut unbound = errors
        .filter(|note| note.text.to_lowercase().starts_with("unknown"))
        .filter_map(|note| Some(format!("`{}`", note.text.split('`').nth(1)?)))
        .collect::<Vec<_>>();
    unbound.sort();
    unbound.dedup();
    if !unbound.is_empty() {
        warnings.push(format!(
            "Auto-bound: nothing declares {}, so Lean made it a variable of a type that it guessed.",
            unbound.join(", ")
        ));
    }

    let Some(goal) = goal.filter(|it| it.obstacle().is_none()) else { return Ok(warnings) };
    if has_contradiction(goal).await? {
        warnings.push(
            "Contradictory hypotheses: Lean proves `False` from them, so this says nothing."
                .to_owned(),
        );
    } else if let Ok(Outcome::Refuted(why)) =
        Box::pin(automation::prove(goal, QUICK * 2, false)).await
    {
        warnings.push(format!("Counterexample: {why}."));
    }
    Ok(warnings)
}

/// Lean's messages on `code`, which must have passed [`super::compile`] but for what we added.
async fn notes_on(run: &Run, anchor: &Hole, code: &str) -> Result<Vec<Note>> {
    let document = anchor.document();
    let source = Source::new(format!("{}{code}\n", &document.text()[..anchor.command.start]));
    let probe = run.context.engine.open(document.path(), source.text(), &run.settings).await?;
    Ok(probe.notes(Span::new(anchor.command.start, source.text().len())).await?)
}

/// Whether anything divides by more than a positive numeral.
fn has_unknown_divisor(code: &str) -> bool {
    let tokens = code_tokens(code).collect::<Vec<_>>();
    code.contains("⁻¹")
        || tokens.windows(2).any(|pair| {
            let is_positive =
                pair[1].kind == Kind::Word && pair[1].text.parse().is_ok_and(|n: u64| n > 0);
            matches!(pair[0].text, "/" | "%") && !is_positive
        })
}

async fn has_contradiction(goal: &Hole) -> Result<bool> {
    // A theorem that concludes `False` is meant to have such hypotheses.
    let is_negation = goal
        .goal()
        .trim_end()
        .rsplit(['⊢', '→', ','])
        .next()
        .is_some_and(|it| it.trim() == "False");
    let limits = Limits { time: QUICK, heartbeats: 0, explain: false };
    for closer in
        ["contradiction", "omega", "simp_all", "grind", "linarith"].iter().filter(|_| !is_negation)
    {
        let tactics = format!("intros; exfalso; {closer}");
        if let Ok(Attempt::Ran(ran)) = goal.attempt(&GoalPath::root(), &tactics, limits).await
            && ran.goals.is_empty()
            && ran.assumes.is_empty()
        {
            return Ok(true);
        }
    }
    Ok(false)
}
