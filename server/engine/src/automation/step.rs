//! One thing to try on a goal, and how soon.

use std::fmt;
use std::sync::Arc;

use amends_lean::Edit;
use amends_lean::scan::{Kind, code_tokens};
use amends_lean::text::apply_edits;
use serde::{Deserialize, Serialize};

/// Where a step comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Standard,
    Structure,
    Definitions,
    Premises,
    Analogy,
    Arithmetic,
    /// Lean's own searches.
    Library,
}

/// A tactic, with its list of definitions and lemmas apart so that it can be shortened afterwards.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tactic {
    pub name: String,
    pub arguments: Vec<String>,
    /// What follows the list, such as ` at h`.
    pub rest: String,
}

impl Tactic {
    pub fn with(name: &str, arguments: &[String], rest: &str) -> Tactic {
        Tactic { name: name.to_owned(), arguments: arguments.to_vec(), rest: rest.to_owned() }
    }

    /// Finds the list in a single tactic such as `simp only [a, b] at h`.
    pub fn parse(text: &str) -> Tactic {
        Tactic::with_list(text).unwrap_or_else(|| Tactic::with(text, &[], ""))
    }

    fn with_list(text: &str) -> Option<Tactic> {
        let (name, after) = text.split_once(" [")?;
        let is_option = |word: &str| word == "only" || word.starts_with(['+', '-']);
        if name.contains('\n') || name == "exact" || !name.split(' ').skip(1).all(is_option) {
            return None;
        }
        let (mut arguments, mut start, mut depth) = (Vec::new(), 0, 0);
        for token in code_tokens(after) {
            if depth == 0 && matches!(token.text, "," | "]") {
                let words = after[start..token.span.start].split_whitespace().collect::<Vec<_>>();
                arguments.extend((!words.is_empty()).then(|| words.join(" ")));
                start = token.span.stop;
                if token.text == "]" {
                    let rest = &after[start..];
                    return (!rest.contains('\n')).then(|| Tactic::with(name, &arguments, rest));
                }
            }
            depth += token.nesting();
        }
        None
    }

    pub fn keyword(&self) -> &str {
        self.name.split([' ', '\n']).next().unwrap_or_default()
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

/// The names and keywords in some Lean text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    code_tokens(text).filter(|token| token.kind == Kind::Word).map(|token| token.text)
}

/// Applies `change` to each part of each name in `text`.
pub fn map_parts(text: &str, change: impl Fn(&str) -> Option<String>) -> String {
    let words = code_tokens(text).filter(|token| token.kind == Kind::Word);
    let edits = words.map(|token| {
        let parts = token.text.split('.').map(|part| change(part).unwrap_or(part.to_owned()));
        Edit { span: token.span, text: parts.collect::<Vec<_>>().join(".") }
    });
    apply_edits(text, &edits.collect::<Vec<_>>())
}

/// Whether `name` is in `text`, alone or between dots.
pub fn mentions(text: &str, name: &str) -> bool {
    text.contains(name) && words(text).any(|word| word.split('.').any(|part| part == name))
}

/// Costs are logarithms: one more means a third of the chance, or three times the time.
#[derive(Debug, Clone)]
pub struct Step {
    pub tactic: Tactic,
    pub source: Source,
    /// Added to its goal's cost, this is its place in the queue.
    pub cost: f32,
    /// What the goals that it leaves cost beyond its own goal; none if it has to leave none.
    pub descent: Option<f32>,
    /// In thousands.
    pub heartbeats: u64,
    /// Whether it has run out of heartbeats before, and has more now.
    pub is_repeated: bool,
    /// The steps of the proof that it was taken from, and how many of them are done with it.
    pub sequel: Option<(Arc<[String]>, usize)>,
}

impl Step {
    /// Far below Lean's default, so that a loop ends soon and what is found compiles quickly.
    pub const HEARTBEATS: u64 = 1_500;

    pub fn closing(source: Source, tactic: Tactic, cost: f32) -> Step {
        let is_search = ["grind", "aesop", "exact?", "nlinarith"].contains(&tactic.keyword());
        let heartbeats = Step::HEARTBEATS * if is_search { 4 } else { 1 };
        Step { tactic, source, cost, descent: None, heartbeats, is_repeated: false, sequel: None }
    }

    pub fn opening(source: Source, tactic: Tactic, cost: f32, descent: f32) -> Step {
        Step { descent: Some(descent), ..Step::closing(source, tactic, cost) }
    }
}

/// Collects the steps of one source.
pub struct Steps {
    source: Source,
    pub list: Vec<Step>,
}

impl Steps {
    pub fn new(source: Source) -> Steps {
        Steps { source, list: Vec::new() }
    }

    /// A step that counts only if it closes the goal.
    pub fn close(&mut self, text: impl AsRef<str>, cost: f32) {
        self.list.push(Step::closing(self.source, Tactic::parse(text.as_ref()), cost));
    }

    /// A step that may leave goals.
    pub fn open(&mut self, text: impl AsRef<str>, cost: f32, descent: f32) {
        self.list.push(Step::opening(self.source, Tactic::parse(text.as_ref()), cost, descent));
    }
}

/// What it costs to be at `index` in a list that is sorted by promise.
pub fn rank_cost(index: usize) -> f32 {
    (index as f32).ln_1p()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_tactics_own_list_is_taken_apart() {
        let tactic = Tactic::parse("simp only [a, f [1, 2],\n  ← b (x, y)] at h");
        assert_eq!(tactic.arguments, ["a", "f [1, 2]", "← b (x, y)"]);
        assert_eq!(tactic.to_string(), "simp only [a, f [1, 2], ← b (x, y)] at h");
        for whole in ["exact f [a]", "exact [a]", "rw [a]\nsimp", "cases h <;> simp [a]"] {
            assert_eq!(Tactic::parse(whole), Tactic::with(whole, &[], ""));
        }
    }
}
