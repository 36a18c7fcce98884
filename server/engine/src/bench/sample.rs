//! Chooses files and theorems by a seed, and hides their proofs.

use std::path::{Path, PathBuf};

use amends_lean::outline::{Declaration, declarations};
use amends_lean::scan::code_tokens;
use amends_lean::text::{apply_edits, digest, position_of};
use amends_lean::{Edit, Source, Span, lean_files};
use serde::{Deserialize, Serialize};

use super::Plan;
use super::mutate::{can_mutate, with_mutations};
use crate::Result;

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

#[derive(Debug, Clone)]
pub struct Theorem {
    pub name: String,
    pub line: usize,
    /// Where its docstring or modifiers begin.
    pub start: usize,
    pub statement: Span,
    /// From the end of the statement to the end of the proof.
    pub body: Span,
}

#[derive(Debug, Clone)]
pub struct Sample {
    pub path: PathBuf,
    pub text: String,
    /// In the file's order.
    pub theorems: Vec<Theorem>,
}

pub const HIDDEN: &str = " := by\n  sorry";

fn theorem(text: &str, declaration: &Declaration) -> Option<Theorem> {
    let body = Span::new(declaration.statement.stop, declaration.span.stop);
    let words = code_tokens(&text[body.range()]).map(|token| token.text);
    let words = words.filter(|it| ![":=", "by", "(", ")", "."].contains(it)).collect::<Vec<_>>();
    // A proof by `rfl` changes what the theorem does for `dsimp`, and hiding it measures nothing.
    let is_rfl = matches!(words[..], [word] if word == "rfl" || word.ends_with(".rfl"));
    let is_theorem = matches!(&text[declaration.keyword.range()], "theorem" | "lemma");
    let is_wanted = is_theorem && !is_rfl && !words.is_empty() && declaration.holes.is_empty();
    Some(Theorem {
        name: text[declaration.name.filter(|_| is_wanted)?.range()].to_owned(),
        line: position_of(text, declaration.keyword.start).0,
        start: declaration.span.start,
        statement: declaration.statement,
        body,
    })
}

impl Sample {
    fn of(path: &Path, plan: &Plan) -> Result<Option<Sample>> {
        let text = Source::read(path)?.text().to_string();
        if plan.part.is_some_and(|part| part != Part::of(&text)) {
            return Ok(None);
        }
        let all = declarations(&text);
        let mut theorems = all.iter().filter_map(|it| theorem(&text, it)).collect::<Vec<_>>();
        theorems.retain(|it| !plan.mutate || can_mutate(&text[it.statement.range()]));
        theorems.sort_by_cached_key(|it| digest(&format!("{} {} {}", plan.seed, it.name, it.line)));
        theorems.truncate(plan.holes);
        theorems.sort_by_key(|theorem| theorem.start);
        Ok((!theorems.is_empty()).then(|| Sample { path: path.to_owned(), text, theorems }))
    }

    /// The text with each theorem's body replaced and `prefix` before it, and where each now is.
    pub fn with_bodies(&self, bodies: &[String], prefix: &str) -> (String, Vec<Span>) {
        let (mut edits, mut places) = (Vec::new(), Vec::new());
        let (mut added, mut removed) = (0, 0);
        for (theorem, body) in self.theorems.iter().zip(bodies) {
            let start = theorem.start + added - removed;
            edits.push(Edit { span: Span::at(theorem.start, 0), text: prefix.to_owned() });
            edits.push(Edit { span: theorem.body, text: body.clone() });
            added += prefix.len() + body.len();
            removed += theorem.body.range().len();
            places.push(Span::new(start, theorem.body.stop + added - removed));
        }
        (apply_edits(&self.text, &edits), places)
    }

    pub fn body(&self, theorem: &Theorem) -> &str {
        &self.text[theorem.body.range()]
    }
}

pub fn samples(plan: &Plan) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for path in &plan.paths {
        for file in if path.is_dir() { lean_files(path)? } else { vec![path.clone()] } {
            samples.extend(Sample::of(&file, plan)?);
        }
    }
    samples.sort_by_cached_key(|sample| digest(&format!("{} {}", plan.seed, sample.text)));
    samples.dedup_by(|a, b| a.text == b.text);
    samples.truncate(plan.files.unwrap_or(usize::MAX));
    let mutate = |sample| if plan.mutate { with_mutations(sample, plan.seed) } else { sample };
    Ok(samples.into_iter().map(mutate).collect())
}
