//! The project's Lean declarations that belong to a paper, found without running Lean.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use amends_lean::outline::declarations;
use amends_lean::scan::{Kind, code_tokens, without_comments};
use amends_lean::text::{digest, line_around};
use amends_lean::{Source, Span, has_lakefile, lean_files};
use amends_paper::{Paper, Statement};

use crate::Result;
use crate::draft::docstring;

const POINTER: &str = "Source: `";

#[derive(Debug, Clone)]
pub struct Declaration {
    pub path: PathBuf,
    /// With its namespaces.
    pub name: String,
    pub span: Span,
    pub has_hole: bool,
    pub is_theorem: bool,
    pub is_private: bool,
    /// What it says, without comments: a theorem's statement, or all of a definition.
    pub claim: String,
    pub proof: String,
    /// The id and the place in its docstring.
    pointer: Option<(String, String)>,
}

impl Declaration {
    /// Changes with its words, not with their layout.
    pub fn fingerprint(&self) -> String {
        digest(&code_tokens(&self.claim).map(|it| it.text).collect::<Vec<_>>().join(" "))
    }
}

/// The last line of a statement's docstring.
pub fn pointer_to(statement: &Statement) -> String {
    format!("{POINTER}{}` in `{}`", statement.id, statement.body.place)
}

/// `text` as it reads once it is in a docstring.
pub fn as_written(text: &str) -> String {
    let written = docstring(text);
    written["/-- ".len()..written.len() - " -/".len()].to_owned()
}

fn pointer_in(docstring: &str) -> Option<(String, String)> {
    let line = docstring.lines().rev().find_map(|line| line.trim_start().strip_prefix(POINTER))?;
    let (id, place) = line.rsplit_once("` in `")?;
    Some((id.to_owned(), place.to_owned()))
}

/// Each offset from which on another namespace is open, with its name and a dot.
fn namespaces(text: &str) -> Vec<(usize, String)> {
    let (mut changes, mut open) = (Vec::new(), Vec::new());
    let mut tokens = code_tokens(text).peekable();
    while let Some(token) = tokens.next() {
        if !matches!(token.text, "namespace" | "section" | "mutual" | "end") {
            continue;
        }
        let line_end = line_around(text, token.span.start).stop;
        let name = tokens.next_if(|it| token.text != "mutual" && it.span.start < line_end);
        for part in name.map_or("", |name| name.text).split('.') {
            match token.text {
                "namespace" => open.push(format!("{part}.")),
                "end" => drop(open.pop()),
                _ => open.push(String::new()),
            }
        }
        changes.push((token.span.stop, open.concat()));
    }
    changes
}

pub fn in_text(path: &Path, text: &str) -> Vec<Declaration> {
    let namespaces = namespaces(text);
    let describe = |found: amends_lean::outline::Declaration| {
        let written = &text[found.name?.range()];
        let above = &namespaces[..namespaces.partition_point(|(at, _)| *at <= found.keyword.start)];
        let namespace = above.last().map_or("", |(_, name)| name);
        let is_theorem = matches!(&text[found.keyword.range()], "theorem" | "lemma");
        let claim_end = if is_theorem { found.statement.stop } else { found.span.stop };
        let first = code_tokens(&text[found.span.range()]).next();
        Some(Declaration {
            path: path.to_owned(),
            name: written
                .strip_prefix("_root_.")
                .map_or(format!("{namespace}{written}"), Into::into),
            span: found.span,
            has_hole: !found.holes.is_empty(),
            is_theorem,
            is_private: code_tokens(&text[found.span.start..found.keyword.start])
                .any(|it| it.text == "private"),
            claim: without_comments(&text[found.keyword.start..claim_end]),
            proof: text[claim_end..found.span.stop].to_owned(),
            pointer: first
                .filter(|it| it.kind == Kind::Docstring)
                .and_then(|it| pointer_in(it.text)),
        })
    };
    declarations(text).into_iter().filter_map(describe).collect()
}

/// The line of a module's docstring that says which paper it is for.
pub fn heading_for(main: &str) -> String {
    format!("Formalizes `{main}`.")
}

pub fn papers_named_in(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| Some(line.strip_prefix("Formalizes `")?.split_once("`.")?.0))
}

#[derive(Default)]
pub struct Declared {
    /// The files that have any of the declarations, or that name the paper.
    pub files: HashMap<PathBuf, Source>,
    by_name: HashMap<String, Declaration>,
    by_id: HashMap<String, Declaration>,
}

impl Declared {
    pub fn in_project(root: &Path, paper: &Paper) -> Result<Declared> {
        // The folder of a lone paper may be a home folder.
        let mut paths = match has_lakefile(root) {
            true => lean_files(root)?,
            false => std::fs::read_dir(root)
                .into_iter()
                .flatten()
                .flatten()
                .map(|it| it.path())
                .collect(),
        };
        paths.retain(|path| path.extension().is_some_and(|it| it == "lean") && path.is_file());
        paths.sort();
        let mut declared = Declared::default();
        for path in paths {
            // A file that Lean could not read declares nothing.
            if let Ok(source) = Source::read(&path) {
                declared.put(&path, &source, paper);
            }
        }
        Ok(declared)
    }

    /// Takes in a file, or a new version of one.
    pub fn put(&mut self, path: &Path, source: &Source, paper: &Paper) {
        if self.files.remove(path).is_some() {
            self.by_name.retain(|_, it| it.path != path);
            self.by_id.retain(|_, it| it.path != path);
        }
        let text = source.text();
        let names = paper.statements.iter().flat_map(|it| &it.lean).collect::<HashSet<_>>();
        let named = papers_named_in(text).collect::<Vec<_>>();
        let mut matters = named.contains(&&*as_written(&paper.main));
        // Then a pointer holds even after the TeX file that it names has been renamed.
        let is_sole_paper = matters && named.len() == 1;
        let may_matter = !names.is_empty() || text.contains(POINTER);
        for found in if may_matter { in_text(path, text) } else { Vec::new() } {
            let is_in_paper = |place: &str| {
                is_sole_paper || paper.files.iter().any(|it| place.starts_with(&as_written(it)))
            };
            if let Some((id, _)) = found.pointer.as_ref().filter(|(_, place)| is_in_paper(place)) {
                self.by_id.insert(id.clone(), found.clone());
            } else if !names.contains(&found.name) {
                continue;
            }
            self.by_name.insert(found.name.clone(), found);
            matters = true;
        }
        if matters {
            self.files.insert(path.to_owned(), source.clone());
        }
    }

    /// A warning for each declaration whose statement is no longer in the paper.
    pub fn orphans(&self, paper: &Paper) -> Vec<String> {
        let ids = paper.statements.iter().map(|it| as_written(&it.id)).collect::<HashSet<_>>();
        let orphans = self.by_id.iter().filter(|(id, _)| !ids.contains(*id));
        let warn = |(id, it): (_, &Declaration)| {
            format!("`{}` points to `{id}`, which the paper no longer has", it.name)
        };
        let mut warnings = orphans.map(warn).collect::<Vec<_>>();
        warnings.sort();
        warnings
    }

    pub fn pointing_to(&self, statement: &Statement) -> Option<&Declaration> {
        self.by_id.get(&as_written(&statement.id))
    }

    /// Those of its declarations that are in the project.
    pub fn known(&self, statement: &Statement) -> Vec<&Declaration> {
        let named = statement.lean.iter().filter_map(|name| self.by_name.get(name));
        let own = self.pointing_to(statement).filter(|own| !statement.lean.contains(&own.name));
        named.chain(own).collect()
    }

    /// Its declarations, if it has some and all are in the project.
    pub fn of(&self, statement: &Statement) -> Option<Vec<&Declaration>> {
        let is_whole = statement.lean.iter().all(|name| self.by_name.contains_key(name));
        Some(self.known(statement)).filter(|all| is_whole && !all.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_full_and_only_the_last_pointer_counts() {
        let text = "namespace A.B\nsection S\nmutual\ndef f := 1\nend\nend S\nend B\n\
            /-- Text\nSource: `false` in `x`\nSource: `t` in `a.tex:1` -/\ntheorem t : P := sorry\n\
            def _root_.g := 1\nend A\ndef h := 1";
        let found = in_text(Path::new("A.lean"), text);
        assert_eq!(
            found.iter().map(|it| &*it.name).collect::<Vec<_>>(),
            ["A.B.f", "A.t", "g", "h"]
        );
        assert_eq!(found[1].pointer.as_ref().unwrap().0, "t");
    }
}
