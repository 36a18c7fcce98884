//! Chooses files and holes by a seed.

use std::path::{Path, PathBuf};

use amends_lean::outline::{Declaration, declarations};
use amends_lean::scan::code_tokens;
use amends_lean::text::{apply_edits, digest, position_of};
use amends_lean::{Edit, Source, Span, lean_files};
use serde::{Deserialize, Serialize};

use super::mutate::{can_mutate, with_mutations};
use super::sorries;
use crate::{Error, Result};

pub const HIDDEN: &str = " := by\n  sorry";
const HIDDEN_IN_A_FILE: usize = 6;

/// Every file belongs to one half, whatever the seed, so that tuning cannot touch what is reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Tuning,
    Reporting,
}

impl Part {
    fn of(text: &str) -> Part {
        if digest(text).as_str() < "8" { Part::Tuning } else { Part::Reporting }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Proofs that we take out.
    Hidden,
    /// Holes that the file already has.
    Open,
}

#[derive(Debug, Clone)]
pub struct Choice {
    /// Files, folders, and SorryDB lists.
    pub paths: Vec<PathBuf>,
    pub kind: Kind,
    /// Where the repositories of a SorryDB list are.
    pub checkouts: PathBuf,
    pub seed: u64,
    pub part: Option<Part>,
    /// How many of the files to use.
    pub files: Option<usize>,
    /// How many holes to take from each.
    pub holes: Option<usize>,
    /// Instead of hiding a theorem's proof, change one symbol of its statement.
    pub mutate: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Problem {
    pub name: String,
    pub line: usize,
    pub column: usize,
    /// Where its docstring or modifiers begin.
    pub start: usize,
    pub statement: Span,
    /// A hidden proof with its `:=`, or an open hole.
    pub body: Span,
    /// Whether its declaration has other holes.
    pub has_siblings: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sample {
    pub path: PathBuf,
    pub text: String,
    pub kind: Kind,
    /// In the file's order.
    pub problems: Vec<Problem>,
}

pub(super) fn is_theorem(text: &str, declaration: &Declaration) -> bool {
    matches!(&text[declaration.keyword.range()], "theorem" | "lemma")
}

impl Problem {
    pub(super) fn new(text: &str, declaration: &Declaration, body: Span, at: usize) -> Problem {
        let (line, column) = position_of(text, at);
        Problem {
            name: text[declaration.name.unwrap_or(declaration.keyword).range()].to_owned(),
            line,
            column,
            start: declaration.span.start,
            statement: declaration.statement,
            body,
            has_siblings: declaration.holes.len() > 1,
        }
    }

    fn hiding(text: &str, declaration: &Declaration) -> Option<Problem> {
        let body = Span::new(declaration.statement.stop, declaration.span.stop);
        let words = code_tokens(&text[body.range()]).map(|token| token.text);
        let words =
            words.filter(|it| ![":=", "by", "(", ")", "."].contains(it)).collect::<Vec<_>>();
        // A proof by `rfl` changes what the theorem does for `dsimp`, and hiding it measures nothing.
        let is_rfl = matches!(words[..], [word] if word == "rfl" || word.ends_with(".rfl"));
        let is_wanted = is_theorem(text, declaration) && !is_rfl && !words.is_empty();
        (is_wanted && declaration.holes.is_empty() && declaration.name.is_some())
            .then(|| Problem::new(text, declaration, body, declaration.keyword.start))
    }
}

impl Sample {
    fn of(path: &Path, kind: Kind) -> Result<Sample> {
        let text = Source::read(path)?.text().to_string();
        if kind == Kind::Open {
            return Ok(sorries::statements(path, &text));
        }
        let problems =
            declarations(&text).iter().filter_map(|it| Problem::hiding(&text, it)).collect();
        Ok(Sample { path: path.to_owned(), text, kind, problems })
    }

    /// Whether its places are in order and in its text, as those read from a file may not be.
    pub(crate) fn is_sound(&self) -> bool {
        let is_inside = |it: &Problem| {
            [Span::new(it.start, it.body.start), it.body]
                .iter()
                .all(|it| self.text.get(it.range()).is_some())
        };
        let is_apart = |a: &Problem, b: &Problem| self.kind == Kind::Open || a.body.stop <= b.start;
        self.problems.iter().all(is_inside) && self.problems.is_sorted_by(is_apart)
    }

    /// The text that strategies see, and where in it to look for each hole.
    pub(super) fn shown(&self) -> (String, Vec<Span>) {
        match self.kind {
            Kind::Hidden => self.with_bodies(&vec![HIDDEN; self.problems.len()], ""),
            Kind::Open => (self.text.clone(), self.problems.iter().map(|it| it.body).collect()),
        }
    }

    /// In the text that strategies see: where a problem's declaration begins, and where its proof will.
    pub(super) fn shown_starts(&self, index: usize, hole: Span) -> (usize, usize) {
        let problem = &self.problems[index];
        match self.kind {
            Kind::Hidden => {
                let body = hole.stop - HIDDEN.len();
                (body - (problem.body.start - problem.start), body)
            }
            Kind::Open => (problem.start, self.text[..hole.start].trim_end_matches(' ').len()),
        }
    }

    /// The text with each hidden proof replaced and `prefix` before its theorem, and where each now is.
    pub(super) fn with_bodies(&self, bodies: &[&str], prefix: &str) -> (String, Vec<Span>) {
        let (mut edits, mut places) = (Vec::new(), Vec::new());
        let (mut added, mut removed) = (0, 0);
        for (problem, &body) in self.problems.iter().zip(bodies) {
            let start = problem.start + added - removed;
            edits.push(Edit { span: Span::at(problem.start, 0), text: prefix.to_owned() });
            edits.push(Edit { span: problem.body, text: body.to_owned() });
            added += prefix.len() + body.len();
            removed += problem.body.range().len();
            places.push(Span::new(start, problem.body.stop + added - removed));
        }
        (apply_edits(&self.text, &edits), places)
    }
}

impl Choice {
    fn narrow(&self, sample: &mut Sample) {
        let Sample { text, problems, kind, .. } = sample;
        let usual = if *kind == Kind::Hidden { HIDDEN_IN_A_FILE } else { usize::MAX };
        problems.retain(|it| !self.mutate || can_mutate(&text[it.statement.range()]));
        problems.sort_by_cached_key(|it| digest(&format!("{} {} {}", self.seed, it.name, it.line)));
        problems.truncate(self.holes.unwrap_or(usual));
        problems.sort_by_key(|problem| problem.body.start);
    }

    /// Also says which entries of a SorryDB list were left out, and why.
    pub fn samples(&self) -> Result<(Vec<Sample>, Vec<String>)> {
        let (mut samples, mut left_out) = (Vec::new(), Vec::new());
        for path in &self.paths {
            if path.extension().is_some_and(|it| it == "json") {
                samples.extend(sorries::listed(path, &self.checkouts, &mut left_out)?);
                continue;
            }
            for file in if path.is_dir() { lean_files(path)? } else { vec![path.clone()] } {
                samples.push(Sample::of(&file, self.kind)?);
            }
        }
        samples.retain(|sample| self.part.is_none_or(|part| part == Part::of(&sample.text)));
        samples.iter_mut().for_each(|sample| self.narrow(sample));
        samples.retain(|sample| !sample.problems.is_empty());
        samples.sort_by_cached_key(|sample| digest(&format!("{} {}", self.seed, sample.text)));
        samples.dedup_by(|a, b| a.text == b.text);
        samples.truncate(self.files.unwrap_or(usize::MAX));
        if samples.is_empty() {
            return Err(Error::Input(match (left_out.first(), self.kind) {
                (Some(why), _) => format!("no entry of the list can be used. The first: {why}"),
                (None, Kind::Open) => "these files have no theorems that are `sorry`".to_owned(),
                (None, Kind::Hidden) => {
                    "these files have no proofs to hide; for statements that are `sorry`, add --statements".to_owned()
                }
            }));
        }
        let mutate = |it: Sample| match self.mutate && it.kind == Kind::Hidden {
            true => with_mutations(it, self.seed),
            false => it,
        };
        Ok((samples.into_iter().map(mutate).collect(), left_out))
    }
}
