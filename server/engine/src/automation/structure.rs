//! Steps that need nothing but the goal: Lean's closing tactics, and taking the goal apart.

use amends_lean::{Definition, Facts, Local};

use super::step::{Source, Step, Steps, rank_cost};

/// One that the file does not import fails to parse, and is not tried again.
pub fn standard() -> Vec<Step> {
    let mut steps = Steps::new(Source::Standard);
    for (tactic, cost) in [
        ("rfl", 0.0),
        ("omega", 0.1),
        ("assumption", 0.2),
        ("trivial", 0.8),
        ("grind", 1.6),
        ("simp [*]", 2.2),
        ("simp +arith", 3.2),
        ("simp +contextual", 3.2),
        ("infer_instance", 3.0),
        ("ac_rfl", 3.4),
        ("tauto", 3.6),
        ("aesop", 3.4),
    ] {
        steps.close(tactic, cost);
    }
    steps.open("simp", 0.3, 1.0);
    steps.open("simp_all", 0.6, 1.4);
    steps.list
}

fn named(facts: &Facts) -> impl DoubleEndedIterator<Item = (&str, &Local)> {
    let locals = facts.locals.iter().filter(|local| !local.is_instance && !local.is_let);
    locals.filter_map(|local| Some((local.name.as_deref()?, local)))
}

pub fn variables(facts: &Facts) -> Vec<(&str, &Local)> {
    let is_value = |it: &Local| !it.is_proof && !matches!(&*it.head, "Type" | "Prop" | "∀");
    named(facts).filter(|(_, local)| is_value(local)).collect()
}

/// The newest first.
pub fn hypotheses(facts: &Facts) -> Vec<(&str, &Local)> {
    named(facts).rev().filter(|(_, local)| local.is_proof).collect()
}

fn on_target(facts: &Facts, steps: &mut Steps) {
    match facts.head.as_str() {
        "And" => steps.open("constructor", 1.0, 0.4),
        "Iff" => steps.open("constructor", 1.6, 0.8),
        "Not" | "Ne" => steps.open("intro", 1.2, 0.6),
        "Or" => ["left", "right"].iter().for_each(|side| steps.open(side, 2.2, 1.5)),
        "Exists" => {
            steps.close("exact ⟨_, rfl⟩", 1.2);
            steps.close("exact ⟨_, by assumption⟩", 1.2);
            steps.open("refine ⟨_, by assumption, ?_⟩", 1.8, 1.2);
            steps.open("refine ⟨_, ?_, by assumption⟩", 1.8, 1.2);
            steps.open("refine ⟨_, ?_, rfl⟩", 1.8, 1.2);
            let variables = variables(facts).into_iter().rev().map(|(name, _)| name).take(6);
            let terms = facts.terms.witnesses.iter().map(String::as_str);
            for witness in variables.chain(terms).chain(["0", "1"]) {
                steps.open(format!("refine ⟨{witness}, ?_⟩"), 2.0, 1.6);
            }
        }
        "Eq" => {
            steps.open("ext", 1.9, 1.1);
            steps.open("funext", 2.0, 1.1);
            steps.open("ext1", 2.4, 1.6);
            steps.open("congr 1", 2.6, 1.9);
            steps.open("congr", 2.8, 2.1);
        }
        _ => {
            steps.open("constructor", 1.8, 1.1);
            steps.open("intro", 1.8, 0.9);
        }
    }
    steps.open("split", 1.5, 0.8);
    steps.open("dsimp only", 3.0, 1.8);
    steps.open("by_contra", 3.8, 3.0);
    let is_free = |name: &&str| named(facts).all(|(taken, _)| taken != *name);
    let name = ["h", "h'", "hc", "hc'"].into_iter().find(is_free).unwrap_or("this");
    for (index, condition) in facts.terms.conditions.iter().enumerate() {
        steps.open(format!("by_cases {name} : {condition}"), 2.2, 1.5 + rank_cost(index));
    }
    for (index, value) in facts.terms.values.iter().enumerate() {
        steps.open(format!("cases {name} : {value}"), 2.8, 2.1 + rank_cost(index));
    }
}

fn on_hypotheses(facts: &Facts, steps: &mut Steps) {
    for (index, (name, local)) in hypotheses(facts).into_iter().take(8).enumerate() {
        let late = 0.5 * rank_cost(index);
        let cases = format!("cases {name}");
        match local.head.as_str() {
            "And" | "Exists" => steps.open(cases, 1.5 + late, 0.6 + late),
            "Or" => steps.open(cases, 1.7 + late, 1.0 + late),
            "Eq" => steps.open(format!("subst {name}"), 1.6 + late, 0.7 + late),
            _ if local.constructors.len() > 8 => {}
            _ if local.constructors.is_empty() => steps.open(cases, 3.0 + late, 1.8 + late),
            _ => steps.open(cases, 2.3 + late, 1.6 + late),
        }
        // Hypotheses of one kind are mostly taken apart together.
        let twin =
            hypotheses(facts).into_iter().skip(index + 1).find(|(_, it)| it.head == local.head);
        if let Some((twin, _)) = twin.filter(|_| (2..=4).contains(&local.constructors.len())) {
            steps.open(format!("cases {twin} <;> cases {name}"), 2.3 + late, 1.2 + late);
        }
        if local.is_recursive {
            steps.open(format!("induction {name}"), 2.1 + late, 1.4 + late);
        }
        steps.close(format!("simpa using {name}"), 2.4 + late);
        steps.open(format!("simp at {name}"), 2.8 + late, 2.0 + late);
    }
}

fn on_variables(facts: &Facts, steps: &mut Steps) {
    let mut variables = variables(facts);
    variables.sort_by_key(|(_, local)| !local.in_target);
    let is_wrapped = |local: &Local| !local.head.is_empty() && local.constructors.len() <= 1;
    let mut wrapped = variables.iter().filter(|(_, local)| is_wrapped(local)).peekable();
    if let Some((_, first)) = wrapped.peek().copied() {
        let alike = wrapped.filter(|(_, local)| local.head == first.head);
        let alike = alike.map(|(name, _)| format!("obtain ⟨{name}⟩ := {name}"));
        steps.open(alike.collect::<Vec<_>>().join("\n"), 2.1, 1.4);
    }
    // A variable of an unknown type has no cases.
    let concrete = variables.iter().filter(|(_, local)| !local.head.is_empty());
    for (index, (name, local)) in concrete.take(6).enumerate() {
        let late = 0.5 * rank_cost(index) + if local.in_target { 0.0 } else { 0.6 };
        if local.is_recursive {
            steps.open(format!("induction {name}"), 2.0 + late, 1.3 + late);
            let others = variables.iter().filter(|(other, local)| other != name && local.in_target);
            let others = others.map(|(other, _)| *other).collect::<Vec<_>>().join(" ");
            if !others.is_empty() {
                let step = format!("induction {name} generalizing {others}");
                steps.open(step, 2.6 + late, 1.9 + late);
            }
        }
        match local.constructors.len() {
            0 => steps.open(format!("induction {name}"), 2.4 + late, 1.7 + late),
            1..=12 => steps.open(format!("cases {name}"), 2.3 + late, 1.7 + late),
            _ => {}
        }
    }
}

pub fn splits(facts: &Facts) -> Vec<Step> {
    let mut steps = Steps::new(Source::Structure);
    if facts.binders.is_empty() {
        on_target(facts, &mut steps);
        on_hypotheses(facts, &mut steps);
        on_variables(facts, &mut steps);
    } else {
        steps.open(format!("intro {}", facts.binders.join(" ")), 0.0, 0.1);
    }
    steps.list
}

/// Unfolds `definitions`, of which the first are the most promising.
pub fn unfoldings(facts: &Facts, definitions: &[&Definition], late: f32) -> Vec<Step> {
    let mut steps = Steps::new(Source::Definitions);
    let names = definitions.iter().map(|it| it.name.as_str()).collect::<Vec<_>>();
    let has_hypotheses = !hypotheses(facts).is_empty();
    for length in [names.len().min(6), names.len().min(3)].into_iter().filter(|&it| it > 0) {
        let list = names[..length].join(", ");
        steps.open(format!("simp [{list}]"), 0.9 + late, 1.5 + late);
        if has_hypotheses {
            steps.open(format!("simp_all [{list}]"), 1.7 + late, 2.0 + late);
        }
        steps.close(format!("grind [{list}]"), 1.9 + late);
    }
    let mentioned = definitions.iter().filter(|it| it.is_mentioned).take(6);
    for (index, Definition { name, is_recursive, in_target, .. }) in mentioned.copied().enumerate()
    {
        let late = late + 0.6 * rank_cost(index);
        if *in_target {
            steps.open(format!("simp [{name}]"), 1.4 + late, 1.3 + late);
            steps.open(format!("unfold {name}"), 2.0 + late, 1.5 + late);
            steps.open(format!("rw [{name}]"), 2.6 + late, 2.0 + late);
        }
        if has_hypotheses {
            steps.open(format!("simp_all [{name}]"), 2.0 + late, 1.8 + late);
            steps.open(format!("simp only [{name}] at *"), 2.6 + late, 2.0 + late);
        }
        steps.close(format!("grind [{name}]"), 3.0 + late);
        match is_recursive {
            true => steps.open(format!("fun_induction {name}"), 2.0 + late, 1.2 + late),
            false => steps.open(format!("fun_cases {name}"), 3.0 + late, 2.2 + late),
        }
    }
    steps.list
}
