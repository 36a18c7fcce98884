//! Proof scripts as trees, and their text.

use std::collections::HashSet;

use amends_lean::layout::hang;
use amends_lean::{GoalPath, last_name};

use super::step::{Source, Tactic, mentions};

/// How a step and its cases are written. Only the last is sure to mean what the search ran.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// `step <;> tactic`, or the step names what it introduces.
    Joined,
    /// `rename_i` names just what is used.
    Sparing,
    Literal,
}

#[derive(Debug, Clone)]
pub struct Case {
    pub tag: String,
    /// What the search called the variables and hypotheses that the step left without a name.
    pub names: Vec<String>,
    pub script: Script,
}

/// A step, and a script for each goal that it leaves.
#[derive(Debug, Clone)]
pub struct Script {
    /// The goal that it proves.
    pub path: GoalPath,
    pub tactic: Tactic,
    pub sources: Vec<Source>,
    /// The declarations in the proof that a closing step makes.
    pub uses: Vec<String>,
    pub cases: Vec<Case>,
    pub style: Style,
}

/// A case as text.
struct Written<'a> {
    tag: &'a str,
    /// With a blank for each that is not used.
    names: Vec<&'a str>,
    text: String,
}

impl Written<'_> {
    fn uses_names(&self) -> bool {
        self.names.iter().any(|name| *name != "_")
    }

    fn renamed(&self) -> String {
        let names = self.names.iter().copied().skip_while(|name| *name == "_");
        match names.collect::<Vec<_>>().join(" ").as_str() {
            "" => self.text.clone(),
            names => format!("rename_i {names}\n{}", self.text),
        }
    }

    fn alternative(&self) -> String {
        let head = [&[self.tag], &self.names[..]].concat().join(" ");
        let gap = if self.text.contains('\n') { "\n" } else { " " };
        hang(&format!("| {head} =>{gap}{}", self.text), 2)
    }
}

fn marked(mark: &str, texts: impl IntoIterator<Item = String>) -> String {
    texts.into_iter().map(|text| format!("\n{mark} {}", hang(&text, 2))).collect()
}

/// One script for a hole that stands for several goals.
fn for_each_goal(cases: &[Written]) -> String {
    let mut seen = HashSet::new();
    let mut all = cases.iter().map(Written::renamed).collect::<Vec<_>>();
    all.retain(|text| seen.insert(text.clone()));
    match all.as_slice() {
        [only] => only.clone(),
        _ if all.iter().any(|text| text.contains('\n')) => format!("solve{}", marked("|", all)),
        _ => format!("solve | {}", all.join(" | ")),
    }
}

impl Script {
    fn joined(&self, cases: &[Written]) -> Option<String> {
        let (step, keyword) = (self.tactic.to_string(), self.tactic.keyword());
        let uses_names = cases.iter().any(Written::uses_names);
        let names = |case: &Written, separator| case.names.join(separator);
        Some(match cases {
            [only]
                if uses_names
                    && ["intro", "ext", "ext1", "funext", "by_contra"].contains(&&*step) =>
            {
                format!("{step} {}\n{}", names(only, " "), only.text)
            }
            [only] if step == "intro" => format!("intro _\n{}", only.text),
            [only] if uses_names && keyword == "cases" && !step.contains([':', ';']) => {
                format!(
                    "obtain ⟨{}⟩ :={}\n{}",
                    names(only, ", "),
                    &step[keyword.len()..],
                    only.text
                )
            }
            [first, _, ..]
                if !uses_names
                    && cases.iter().all(|case| case.text == first.text)
                    && !(step.clone() + &first.text).contains(['\n', ';']) =>
            {
                format!("{step} <;> {}", first.text)
            }
            _ if matches!(keyword, "induction" | "cases" | "fun_induction")
                && uses_names
                && !step.contains(';') =>
            {
                let alternatives = cases.iter().map(Written::alternative).collect::<Vec<_>>();
                format!("{step} with\n{}", alternatives.join("\n"))
            }
            _ => return None,
        })
    }

    pub fn text(&self) -> String {
        let write = |case| self.write(case);
        let cases = self.cases.iter().map(write).collect::<Vec<_>>();
        let step = self.tactic.to_string();
        if let Some(text) =
            self.joined(&cases).filter(|_| self.style == Style::Joined && !self.path.is_root())
        {
            return text;
        }
        match cases.as_slice() {
            [] => step,
            _ if self.path.is_root() => for_each_goal(&cases),
            [only] => format!("{step}\n{}", only.renamed()),
            _ => step + &marked("·", cases.iter().map(Written::renamed)),
        }
    }

    fn write<'a>(&self, case: &'a Case) -> Written<'a> {
        let text = case.script.text();
        let is_kept = |name: &str| self.style == Style::Literal || mentions(&text, name);
        let names = case.names.iter().map(|name| if is_kept(name) { name.as_str() } else { "_" });
        Written { tag: last_name(&case.tag), names: names.collect(), text }
    }

    /// Where its steps came from, each source once.
    pub fn all_sources(&self) -> Vec<Source> {
        let below = self.cases.iter().flat_map(|case| case.script.all_sources());
        let own =
            self.sources.iter().copied().filter(|_| !self.path.is_root() || self.cases.is_empty());
        let mut all = below.chain(own).collect::<Vec<_>>();
        all.sort();
        all.dedup();
        all
    }
}

/// Breaks the lines of `text` that have more than `width` columns, after a comma if it can.
pub fn wrapped(text: &str, width: usize) -> String {
    let mut lines = Vec::new();
    for line in text.lines() {
        let content = line.find(|c| !matches!(c, ' ' | '·')).unwrap_or(0);
        let margin = line[..content].chars().count() + 2;
        let mut rest = line.to_owned();
        if let Some((head, tactic)) = line.split_once(" => ")
            && line.chars().count() > width
            && line[content..].starts_with("| ")
        {
            lines.push(format!("{head} =>"));
            lines.push(wrapped(&format!("{:margin$}{tactic}", ""), width));
            continue;
        }
        while let Some((limit, _)) = rest.char_indices().nth(width) {
            let is_useful = |at: &usize| rest[..*at].chars().count() > margin + 8;
            let comma = rest[..limit].rfind(", ").map(|at| at + 1).filter(is_useful);
            let Some(at) = comma.or(rest[..limit].rfind(' ').filter(is_useful)) else { break };
            lines.push(rest[..at].to_owned());
            rest = format!("{:margin$}{}", "", &rest[at + 1..]);
        }
        lines.push(rest);
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lines_break_inside_their_tactic() {
        let text =
            "cases h with\n| inl h => simp [first, second, third]\n· exact lemma one two three";
        let expected = "cases h with\n| inl h =>\n  simp [first, second,\n    third]\n\
            · exact lemma one two\n    three";
        assert_eq!(wrapped(text, 24), expected);
    }
}
