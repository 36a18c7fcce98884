//! Which tactics to try on a goal, cheapest and most readable first.

use amends_lean::{Facts, Local};

use super::script::Tactic;

/// Need nothing but the goal. Where Mathlib is not imported, its tactics do not parse and never run.
pub fn standard_closers() -> Vec<Tactic> {
    let tactics = [
        "rfl",
        "omega",
        "trivial",
        "simp",
        "simp_all",
        "ring",
        "linarith",
        "norm_num",
        "positivity",
        "grind",
    ];
    tactics.map(Tactic::plain).into()
}

/// Slower, and so tried on few goals.
pub fn heavy_closers() -> Vec<Tactic> {
    let tactics = [
        "ac_rfl",
        "tauto",
        "abel",
        "gcongr",
        "field_simp",
        "field_simp; ring",
        "nlinarith",
        "aesop",
    ];
    tactics.map(Tactic::plain).into()
}

fn definitions(facts: &Facts, nearby: bool) -> Vec<String> {
    let chosen = facts.definitions.iter().filter(|definition| definition.is_nearby == nearby);
    chosen.take(6).map(|definition| definition.name.clone()).collect()
}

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

/// Closers that are given the goal's own definitions and the theorems above it.
pub fn informed_closers(facts: &Facts, allow_unproved: bool, thorough: bool) -> Vec<Tactic> {
    let (own, lemmas) = (definitions(facts, true), related_lemmas(facts, allow_unproved));
    let mut lists = vec![own.clone(), [&own[..], &lemmas].concat()];
    if thorough {
        // One lemma that loops or has no pattern spoils a whole list.
        lists.extend(lemmas.iter().map(|lemma| [&own[..], std::slice::from_ref(lemma)].concat()));
        lists.push(lemmas);
        lists.push([own, definitions(facts, false)].concat());
    }
    let mut tactics = vec![Tactic::with("simp_all", &[], "; omega")];
    for list in lists.iter().filter(|list| !list.is_empty()) {
        let forms = [("simp", ""), ("simp_all", ""), ("grind", ""), ("simp_all", "; omega")];
        tactics.extend(forms.map(|(name, rest)| Tactic::with(name, list, rest)));
    }
    tactics
}

/// Steps that leave other goals.
pub fn splits(facts: &Facts) -> Vec<String> {
    if !facts.binders.is_empty() {
        return vec![format!("intro {}", facts.binders.join(" "))];
    }
    let named = facts.locals.iter().filter(|local| !local.is_instance && !local.is_let);
    let named = named.filter_map(|local| Some((local.name.as_deref()?, local))).collect::<Vec<_>>();
    let is_variable =
        |local: &Local| !local.is_proof && !matches!(&*local.head, "Type" | "Prop" | "∀");
    let variables = named.iter().filter(|(_, local)| is_variable(local)).collect::<Vec<_>>();

    let mut steps = Vec::new();
    match facts.head.as_str() {
        "And" | "Iff" => steps.push("constructor".to_owned()),
        "Not" | "Ne" => steps.push("intro h".to_owned()),
        "Exists" => {
            let witnesses = variables.iter().map(|(name, _)| *name).take(4).chain(["0", "1"]);
            steps.extend(witnesses.map(|witness| format!("refine ⟨{witness}, ?_⟩")));
        }
        _ => {}
    }
    let mut inductive = named.iter().filter(|(_, local)| local.is_recursive).collect::<Vec<_>>();
    inductive.sort_by_key(|(_, local)| !(local.is_proof || local.in_target));
    steps.extend(inductive.iter().take(3).map(|(name, _)| format!("induction {name}")));
    let own = facts.definitions.iter().filter(|definition| definition.is_nearby).take(3);
    steps.extend(own.map(|definition| match definition.is_recursive {
        true => format!("fun_induction {}", definition.name),
        false => format!("unfold {}", definition.name),
    }));
    steps.extend(["ext", "split"].map(String::from));
    let has_cases =
        |local: &Local| (1..=8).contains(&local.constructors.len()) && local.head != "Eq";
    let cases = named.iter().filter(|(_, local)| has_cases(local));
    steps.extend(cases.take(5).map(|(name, _)| format!("cases {name}")));
    for (name, _) in inductive.iter().take(3) {
        let others = variables.iter().filter(|(other, local)| other != name && local.in_target);
        let others = others.map(|(other, _)| *other).collect::<Vec<_>>();
        if !others.is_empty() {
            steps.push(format!("induction {name} generalizing {}", others.join(" ")));
        }
    }
    if !matches!(facts.head.as_str(), "And" | "Iff" | "Eq") {
        steps.push("constructor".to_owned());
    }
    steps
}
