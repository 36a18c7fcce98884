//! The Lean file that a paper's statements go into. It is only ever added to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use amends_lean::scan::code_tokens;
use amends_lean::text::apply_edits;
use amends_lean::{Source, Span, check_writable, is_dependency, read_text_file};
use amends_paper::{Paper, Statement};

use super::Formalization;
use super::declared::{as_written, heading_for, papers_named_in};
use crate::draft::{Placement, end_of_file};
use crate::{Error, Result};

pub struct Skeleton {
    pub path: PathBuf,
    pub shown: String,
    /// What is on disk; in a dry run, what would be.
    pub source: Source,
    pub is_there: bool,
    /// As this run found it.
    pub before: Source,
}

fn module_docstring(text: &str) -> String {
    format!("/-! {} -/", as_written(text))
}

/// `SumsOfSquares` for `sums-of-squares.tex`, or for `sums of squares/src/main.tex`.
fn module_name(main: &str) -> String {
    const SAYS_NOTHING: [&str; 10] =
        ["main", "print", "web", "content", "src", "tex", "prop", "type", "sort", "lean"];
    let parts = main.rsplit_once('.').map_or(main, |(stem, _)| stem).rsplit('/');
    let mut names = parts.filter(|part| !SAYS_NOTHING.contains(&&*part.to_lowercase()));
    let words = names.next().unwrap_or_default().split(|c: char| !c.is_ascii_alphanumeric());
    let capitalized = |word: &str| word[..1].to_uppercase() + &word[1..];
    let name = words.filter(|word| !word.is_empty()).map(capitalized).collect::<String>();
    if name.starts_with(char::is_alphabetic) { name } else { format!("Paper{name}") }
}

/// The source folder and the name of the project's first library.
fn first_library(root: &Path) -> Option<(PathBuf, String)> {
    if let Ok(text) = read_text_file(&root.join("lakefile.lean")) {
        let name = code_tokens(&text).skip_while(|token| token.text != "lean_lib").nth(1)?;
        return Some((root.to_owned(), name.text.replace(['«', '»', '"'], "")));
    }
    let source = Source::read(&root.join("lakefile.toml")).ok()?;
    let package = source.text().parse::<toml::Table>().ok()?;
    let library = package.get("lean_lib")?.get(0)?.as_table()?;
    let folders = [&package, library].into_iter().filter_map(|it| it.get("srcDir")?.as_str());
    Some((
        folders.fold(root.to_owned(), |path, it| path.join(it)),
        library.get("name")?.as_str()?.to_owned(),
    ))
}

/// Mathlib if the project has it, and the modules that hold what the new statements refer to.
fn imports(work: &Formalization, sources: &Path, wanted: &[usize]) -> BTreeSet<String> {
    let manifest = read_text_file(&work.root.join("lake-manifest.json")).unwrap_or_default();
    let mathlib = manifest.contains("\"mathlib\"").then(|| "Mathlib".to_owned());
    let needed = wanted.iter().flat_map(|&index| work.paper.statements[index].needs());
    let found =
        needed.filter_map(|id| work.paper.statement(id)).flat_map(|it| work.declared.known(it));
    let module = |path: &Path| {
        let parts = path.strip_prefix(sources).ok()?.with_extension("");
        let parts = parts.iter().map(|part| part.to_str()).collect::<Option<Vec<_>>>()?;
        let is_plain = |part: &&str| part.chars().all(|c| c.is_alphanumeric() || c == '_');
        parts.iter().all(is_plain).then(|| parts.join("."))
    };
    let modules =
        found.filter(|_| amends_lean::has_lakefile(&work.root)).filter_map(|it| module(&it.path));
    modules.chain(mathlib).collect()
}

fn outline(paper: &Paper, imports: BTreeSet<String>) -> String {
    let imports = imports.iter().map(|module| format!("import {module}\n")).collect::<String>();
    let name = module_name(&paper.main);
    let title = paper.title.as_ref().unwrap_or(&name);
    let about = module_docstring(&format!("# {title}\n\n{}", heading_for(&paper.main)));
    let text = format!(
        "{imports}\n{about}\n\nset_option autoImplicit false\n\nnamespace {name}\n\nend {name}\n"
    );
    text.trim_start().to_owned()
}

/// `path` with the links resolved in the part of it that exists.
fn resolved(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).map_err(amends_lean::Error::at(path))?;
    let there = path.ancestors().find(|it| it.symlink_metadata().is_ok()).unwrap_or(&path);
    let real = there.canonicalize().map_err(amends_lean::Error::at(there))?;
    Ok(real.components().chain(path.components().skip(there.components().count())).collect())
}

impl Skeleton {
    /// The file that the user named, else the one that says it is for this paper, else a new one.
    pub fn find(work: &Formalization, into: Option<&Path>, wanted: &[usize]) -> Result<Skeleton> {
        let Formalization { root, paper, declared, .. } = work;
        let own = declared.files.iter().filter(|(_, source)| is_for(paper, source));
        let own = own.map(|(path, _)| path.as_path()).min();
        let (sources, library) = first_library(root).unwrap_or((root.clone(), String::new()));
        let new = sources.join(library.replace('.', "/")).join(module_name(&paper.main) + ".lean");
        let path = resolved(into.or(own).unwrap_or(&new))?;
        let inside = path.strip_prefix(root).ok().filter(|it| {
            !is_dependency(it)
                && it.iter().all(|part| part != "..")
                && !it.ends_with("lakefile.lean")
        });
        let Some(inside) = inside.filter(|it| it.extension().is_some_and(|it| it == "lean")) else {
            let path = path.display();
            return Err(Error::Input(format!(
                "{path} is not a `.lean` file of the project's own; name one with --into"
            )));
        };
        let shown = inside.iter().map(|it| it.to_string_lossy()).collect::<Vec<_>>().join("/");
        let before = if path.exists() { Source::read(&path)? } else { Source::new(String::new()) };
        let is_blank = before.text().trim().is_empty();
        let is_foreign = into.or(own).is_none() && !is_blank;
        if is_foreign && !wanted.is_empty() {
            return Err(Error::Input(format!(
                "{shown} exists and is not about this paper; name the Lean file with --into, which only adds to it"
            )));
        }
        if path.exists() && !wanted.is_empty() && !work.dry_run {
            check_writable(&path)?;
        }
        let source = match is_blank {
            true => Source::new(outline(paper, imports(work, &sources, wanted))),
            false => before.clone(),
        };
        Ok(Skeleton { path, shown, source, is_there: !is_blank && !is_foreign, before })
    }

    pub fn create(&mut self, change: &crate::Change, dry_run: bool) -> Result<()> {
        if std::mem::replace(&mut self.is_there, true) || dry_run {
            return Ok(());
        }
        let folder = self.path.parent().unwrap_or(&self.path);
        std::fs::create_dir_all(folder).map_err(amends_lean::Error::at(folder))?;
        let opened = std::fs::File::options().append(true).create(true).open(&self.path);
        opened.map_err(amends_lean::Error::at(&self.path))?;
        if !change.replace(&self.path, &self.before, &self.source)? {
            self.reread(dry_run)?;
        }
        Ok(())
    }

    /// Takes in what the user has changed meanwhile.
    pub fn reread(&mut self, dry_run: bool) -> Result<()> {
        if !dry_run {
            self.source = Source::read(&self.path)?;
        }
        Ok(())
    }

    pub fn end(&self) -> usize {
        end_of_file(self.source.text())
    }

    /// The file with `code` at its end, under the heading of the statement's section.
    pub fn with(&self, paper: &Paper, statement: &Statement, code: &str) -> Source {
        let text = self.source.text();
        let about = (!is_for(paper, &self.source))
            .then(|| format!("/-!\n{}\n-/", as_written(&heading_for(&paper.main))));
        let last = text.lines().rfind(|line| line.starts_with("/-! ## "));
        let heading = statement.section.map(|index| &paper.sections[index].title);
        let heading = heading.map(|title| module_docstring(&format!("## {title}")));
        let parts = [about, heading.filter(|it| Some(&**it) != last), Some(code.to_owned())];
        let code = parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
        let place = Placement { prose: String::new(), span: Span::at(self.end(), 0) };
        Source::new(apply_edits(
            self.source.raw(),
            &[self.source.raw_edit(&place.edit(text, &code))],
        ))
    }
}

fn is_for(paper: &Paper, source: &Source) -> bool {
    papers_named_in(source.text()).any(|main| main == as_written(&paper.main))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_is_named_after_what_tells_papers_apart() {
        let mains =
            ["docs/sums of_squares.tex", "blueprint/src/print.tex", "2311.05762v2.pdf", "main.tex"];
        assert_eq!(
            mains.map(module_name),
            ["SumsOfSquares", "Blueprint", "Paper231105762v2", "Paper"]
        );
    }
}
