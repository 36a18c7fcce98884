//! From what a user names to the files and places to look at.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use amends_lean::outline::{Header, possible_holes};
use amends_lean::text::{line_around, offset_of, position_of};
use amends_lean::{Document, Hole, Project, Source, Span, has_lakefile, lean_files, module_path};

use crate::{Error, Result};

/// `FILE.lean[:LINE[:COL]]` or a folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub column: Option<usize>,
}

impl Target {
    pub fn parse(text: &str) -> Target {
        let (mut path, mut numbers) = (text, Vec::new());
        // A colon may also be part of a file's name.
        while numbers.len() < 2
            && !Path::new(path).exists()
            && let Some((rest, last)) = path.rsplit_once(':')
            && let Ok(number) = last.parse()
        {
            numbers.insert(0, number);
            path = rest;
        }
        Target {
            path: path.into(),
            line: numbers.first().copied(),
            column: numbers.get(1).copied(),
        }
    }

    /// The project around the current folder.
    pub fn project() -> Result<Target> {
        let here = Path::new(".");
        let path = Project::root_of(&here.canonicalize().map_err(amends_lean::Error::at(here))?);
        if !has_lakefile(&path) {
            return Err(Error::Input(
                "this folder is in no Lake project; name a `.lean` file or a folder".to_owned(),
            ));
        }
        Ok(Target { path, line: None, column: None })
    }

    /// The one hole that this target must mean.
    pub fn only(&self, mut holes: Vec<Hole>) -> Result<Hole> {
        let places = holes
            .iter()
            .take(20)
            .map(|hole| format!("{}:{}", hole.position().0, hole.position().1));
        let places = places.collect::<Vec<_>>().join(", ");
        match holes.pop() {
            Some(hole) if holes.is_empty() => Ok(hole),
            Some(_) => Err(Error::Input(format!(
                "there are several holes at {self}; name one of {places}"
            ))),
            None => Err(Error::Input(format!("there is no `sorry` in {self}"))),
        }
    }

    fn places_in(&self, text: &str) -> Result<Vec<Span>> {
        let all = possible_holes(text);
        let Some(line) = self.line else { return Ok(all) };
        let offset = offset_of(text, line, self.column.unwrap_or(1));
        let mut chosen = all.clone();
        chosen.retain(|hole| match (offset, self.column) {
            (Some(offset), Some(_)) => hole.touches(offset),
            (Some(offset), None) => hole.overlaps(line_around(text, offset)),
            (None, _) => false,
        });
        if !chosen.is_empty() {
            return Ok(chosen);
        }
        let nearest = all
            .iter()
            .map(|hole| position_of(text, hole.start))
            .min_by_key(|it| it.0.abs_diff(line));
        let advice = match nearest {
            Some((line, column)) => format!("the nearest is at {line}:{column}"),
            None => "the file has none".to_owned(),
        };
        Err(Error::Input(format!("there is no `sorry` at {self}; {advice}")))
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}", self.path.display())?;
        self.line.iter().chain(&self.column).try_for_each(|number| write!(formatter, ":{number}"))
    }
}

/// One file, and where in it there may be holes to look at.
#[derive(Debug, Clone)]
pub struct Selection {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    /// As the user would write it.
    pub shown: PathBuf,
    pub source: Source,
    pub places: Vec<Span>,
    /// Whether the user gave a position, where Lean must then find a hole.
    pub is_exact: bool,
}

impl Selection {
    pub fn no_hole(&self) -> Error {
        let (line, column) = position_of(self.source.text(), self.places[0].start);
        let file = self.shown.display();
        Error::Input(format!(
            "Lean finds no goal at {file}:{line}:{column}, as the word is text there or is never \
             reached; `amends sorries` lists the holes"
        ))
    }

    /// The holes that Lean finds at these places of `document`.
    pub async fn holes(&self, document: &Document) -> Result<Vec<Hole>> {
        let (Some(first), Some(last)) = (self.places.first(), self.places.last()) else {
            return Ok(Vec::new());
        };
        let mut holes = document.holes(Span::new(first.start, last.stop)).await?;
        holes.retain(|hole| self.places.contains(&hole.span));
        if holes.is_empty() && self.is_exact { Err(self.no_hole()) } else { Ok(holes) }
    }
}

/// Reads the targets. Files that may have holes come back, each after those that it imports.
pub fn select(targets: &[Target]) -> Result<Vec<Selection>> {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let mut files: Vec<Selection> = Vec::new();
    let mut index_of = HashMap::new();
    for target in targets {
        let absolute = target.path.canonicalize().map_err(amends_lean::Error::at(&target.path))?;
        let is_lean = absolute.extension().is_some_and(|extension| extension == "lean");
        let named = match absolute.is_dir() {
            true if target.line.is_none() => lean_files(&target.path)?,
            false if is_lean => vec![target.path.clone()],
            _ => {
                return Err(Error::Input(format!(
                    "{target} is not a `.lean` file; name one, or a folder"
                )));
            }
        };
        for shown in named {
            let path = shown.canonicalize().map_err(amends_lean::Error::at(&shown))?;
            let shown =
                shown.strip_prefix(&here).or(shown.strip_prefix(".")).unwrap_or(&shown).to_owned();
            let source = Source::read(&shown)?;
            let places = target.places_in(source.text())?;
            let is_exact = target.line.is_some();
            let index = *index_of.entry(path.clone()).or_insert(files.len());
            match files.get_mut(index) {
                Some(file) => {
                    file.places.extend(places);
                    file.places.sort_by_key(|place| place.start);
                    file.places.dedup();
                }
                None => files.push(Selection { path, shown, source, places, is_exact }),
            }
        }
    }
    Ok(in_import_order(files).into_iter().filter(|file| !file.places.is_empty()).collect())
}

fn in_import_order(files: Vec<Selection>) -> Vec<Selection> {
    let mut by_name = HashMap::<_, Vec<usize>>::new();
    for (index, file) in files.iter().enumerate() {
        by_name.entry(file.path.file_name()).or_default().push(index);
    }
    let imports_of = |index: usize| -> Vec<usize> {
        let paths = Header::parse(files[index].source.text())
            .0
            .imports
            .into_iter()
            .map(|it| module_path(&it.module));
        let matches = |path: PathBuf| {
            let named = by_name.get(&path.file_name()).cloned().unwrap_or_default();
            named
                .into_iter()
                .filter(|&other| files[other].path.ends_with(&path))
                .collect::<Vec<_>>()
        };
        paths.flat_map(matches).collect()
    };
    // Depth first, on a stack of our own, because chains of imports can be long.
    let (mut rank, mut seen) = (HashMap::new(), HashSet::new());
    let mut stack = (0..files.len()).rev().map(|index| (index, false)).collect::<Vec<_>>();
    while let Some((index, is_done)) = stack.pop() {
        if is_done {
            rank.insert(files[index].path.clone(), rank.len());
        } else if seen.insert(index) {
            stack.push((index, true));
            stack.extend(imports_of(index).into_iter().map(|import| (import, false)));
        }
    }
    let mut files = files.clone();
    files.sort_by_key(|file| rank[&file.path]);
    files
}
