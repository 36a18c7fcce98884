//! Proof scripts as trees, and their text.

use std::fmt;

use amends_lean::layout::hang;

/// A tactic that takes a list of definitions and lemmas, which can be shortened afterwards.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Tactic {
    pub name: String,
    pub arguments: Vec<String>,
    /// What follows the list, such as `; omega`.
    pub rest: &'static str,
}

impl Tactic {
    pub fn plain(text: impl Into<String>) -> Tactic {
        Tactic { name: text.into(), arguments: Vec::new(), rest: "" }
    }

    pub fn with(name: &str, arguments: &[String], rest: &'static str) -> Tactic {
        Tactic { name: name.to_owned(), arguments: arguments.to_vec(), rest }
    }
}

impl fmt::Display for Tactic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.arguments.as_slice() {
            [] => write!(formatter, "{}{}", self.name, self.rest),
            arguments => write!(formatter, "{} [{}]{}", self.name, arguments.join(", "), self.rest),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Script {
    /// `text` closes a goal. It is what `tried` became, on the goal with this fingerprint.
    Close { text: String, tried: (u64, String) },
    /// A step, and a script for each goal that it leaves.
    Step(String, Vec<Script>),
    /// A script for each goal of a hole that has several.
    Each(Vec<Script>),
}

impl Script {
    /// With `compact`, steps in sequence share a line.
    pub fn text(&self, compact: bool) -> String {
        let texts =
            |scripts: &[Script]| scripts.iter().map(|it| it.text(compact)).collect::<Vec<_>>();
        let marked = |mark: &str, texts: &[String]| {
            texts.iter().map(|text| format!("\n{mark} {}", hang(text, 2))).collect::<String>()
        };
        match self {
            Script::Close { text, .. } if compact || text.contains('(') => text.clone(),
            Script::Close { text, .. } => text.replace("; ", "\n"),
            Script::Step(step, goals) => match texts(goals).as_slice() {
                [] => step.clone(),
                [only] if compact && !only.contains('\n') => format!("{step}; {only}"),
                [only] => format!("{step}\n{only}"),
                all @ [first, ..]
                    if all.iter().all(|it| it == first) && !first.contains(['\n', ';']) =>
                {
                    format!("{step} <;> {first}")
                }
                all => format!("{step}{}", marked("·", all)),
            },
            Script::Each(goals) => {
                let mut all = texts(goals);
                let mut seen = std::collections::HashSet::new();
                all.retain(|text| seen.insert(text.clone()));
                match all.as_slice() {
                    [only] => only.clone(),
                    _ if all.iter().any(|text| text.contains('\n')) => {
                        format!("solve{}", marked("|", &all))
                    }
                    _ => format!("solve | {}", all.join(" | ")),
                }
            }
        }
    }

    /// What was tried to close each goal.
    pub fn closings(&self) -> Vec<(u64, String)> {
        match self {
            Script::Close { tried, .. } => vec![tried.clone()],
            Script::Step(_, goals) | Script::Each(goals) => {
                goals.iter().flat_map(Script::closings).collect()
            }
        }
    }
}
