//! What the name of an environment, or the word that it prints, says about it.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Claimed to be true: a theorem, a lemma and so on.
    Result,
    Definition,
    /// Not claimed: a conjecture, a question or an assumption.
    Open,
    /// A remark, an example or an exercise.
    Aside,
}

/// The printed word, then the usual names of its environment and its word in other languages.
const KINDS: [(Role, &str); 21] = [
    (Role::Result, "Theorem thm theo théorème theoreme satz teorema"),
    (Role::Result, "Lemma lem lemme lema sublemma"),
    (Role::Result, "Proposition prop proposizione proposición"),
    (Role::Result, "Corollary cor coro corol corollaire korollar corolario corollario"),
    (Role::Result, "Claim clm behauptung"),
    (Role::Result, "Fact"),
    (Role::Result, "Observation obs"),
    (Role::Definition, "Definition def defn defi dfn définition definición definizione"),
    (Role::Open, "Conjecture conj vermutung"),
    (Role::Open, "Question"),
    (Role::Open, "Problem"),
    (Role::Open, "Axiom"),
    (Role::Open, "Assumption"),
    (Role::Open, "Hypothesis"),
    (Role::Aside, "Remark remarks rem rmk remarque bemerkung"),
    (Role::Aside, "Example examples exemple beispiel ejemplo"),
    (Role::Aside, "Exercise exercice"),
    (Role::Aside, "Notation"),
    (Role::Aside, "Convention"),
    (Role::Aside, "Construction"),
    (Role::Aside, "Situation"),
];

/// The usual word and the role for a name such as `thm*`, or a heading such as `Main Theorem`.
pub fn kind_of(name: &str) -> Option<(&'static str, Role)> {
    name.to_lowercase().split(|c: char| !c.is_alphabetic()).find_map(|word| {
        // Babel's and LyX's headings are commands such as `\theoremname`.
        let word = word.strip_suffix("name").unwrap_or(word);
        KINDS.iter().find_map(|&(role, names)| {
            let mut all = names.split(' ');
            let printed = all.clone().next()?;
            all.any(|name| name.eq_ignore_ascii_case(word)).then_some((printed, role))
        })
    })
}

pub fn is_proof(name: &str) -> bool {
    let name = name.trim_end_matches('*').to_lowercase();
    name.contains("proof") && !name.contains("tree")
        || ["pf", "prf", "preuve", "beweis", "demo"].contains(&&*name)
}
