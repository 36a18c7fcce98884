//! From what a user names to the files and places to look at.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use amends_lean::outline::{declaration_at, possible_holes};
use amends_lean::text::{line_around, offset_of, position_of, relocate_all};
use amends_lean::{Document, Hole, Project, Source, Span, has_lakefile};

use crate::queue::{Graph, own_files};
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

    fn places_in(&self, text: &str, seek: Seek) -> Result<Vec<Span>> {
        let mut all = seek.places(text);
        let Some(line) = self.line else { return Ok(all) };
        let offset = offset_of(text, line, self.column.unwrap_or(1));
        if seek == Seek::Proofs {
            let end = offset.map(|offset| line_around(text, offset).stop);
            let declaration = offset.into_iter().chain(end).find_map(|it| declaration_at(text, it));
            all.retain(|proof| declaration.as_ref().is_some_and(|it| it.span.overlaps(*proof)));
            return if all.is_empty() {
                Err(Error::Input(format!("there is no proof at {self}")))
            } else {
                Ok(all)
            };
        }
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

/// Which places of a file are wanted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Seek {
    Holes,
    Proofs,
}

impl Seek {
    fn places(self, text: &str) -> Vec<Span> {
        match self {
            Seek::Holes => possible_holes(text),
            Seek::Proofs => crate::rework::proofs(text),
        }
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
    /// Whether it was found in a folder, and not named.
    pub is_found: bool,
}

impl Selection {
    /// The same selection in the file as it is now.
    pub(crate) fn refreshed(&self, seek: Seek) -> Result<Selection> {
        let source = Source::read(&self.path)?;
        let (old, new) = (self.source.text(), source.text());
        let places = match self.is_exact {
            _ if old == new => self.places.clone(),
            true => relocate_all(old, &self.places, new).into_iter().flatten().collect(),
            false => seek.places(new),
        };
        if self.is_exact && places.is_empty() {
            return Err(Error::Input(format!(
                "that place in {} was edited meanwhile",
                self.shown.display()
            )));
        }
        Ok(Selection { source, places, ..self.clone() })
    }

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
        let places = self.places.iter().collect::<HashSet<_>>();
        holes.retain(|hole| places.contains(&hole.span));
        if holes.is_empty() && self.is_exact { Err(self.no_hole()) } else { Ok(holes) }
    }
}

/// Reads the targets. Files that may have holes come back, each after those that it imports.
pub fn select(targets: &[Target]) -> Result<Vec<Selection>> {
    Ok(in_import_order(select_for(targets, Seek::Holes)?))
}

pub(crate) fn in_import_order(files: Vec<Selection>) -> Vec<Selection> {
    if files.len() < 2 {
        return files;
    }
    let order = Graph::of(&files.iter().map(|file| file.path.clone()).collect::<Vec<_>>()).order();
    let mut files = files.into_iter().map(Some).collect::<Vec<_>>();
    order.into_iter().filter_map(|index| files.get_mut(index)?.take()).collect()
}

/// Whether a file that was found in `folder` is really there, or elsewhere in the project.
fn is_within(real: &Path, folder: &Path, root: &Path) -> bool {
    real.is_file()
        && real.extension().is_some_and(|it| it == "lean")
        && (real.starts_with(folder) || real.starts_with(root))
}

pub(crate) fn select_for(targets: &[Target], seek: Seek) -> Result<Vec<Selection>> {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let mut files: Vec<Selection> = Vec::new();
    let mut index_of = HashMap::new();
    for target in targets {
        let absolute = target.path.canonicalize().map_err(amends_lean::Error::at(&target.path))?;
        let is_lean = absolute.extension().is_some_and(|extension| extension == "lean");
        let named = match absolute.is_dir() {
            true if target.line.is_none() => own_files(&target.path)?,
            false if is_lean => vec![target.path.clone()],
            _ => {
                return Err(Error::Input(format!(
                    "{target} is not a `.lean` file; name one, or a folder"
                )));
            }
        };
        let root = Project::root_of(&absolute);
        for shown in named {
            let path = shown.canonicalize().map_err(amends_lean::Error::at(&shown))?;
            if absolute.is_dir() && !is_within(&path, &absolute, &root) {
                tracing::warn!("{shown:?} is left out, as it is no Lean file of this project");
                continue;
            }
            let shown =
                shown.strip_prefix(&here).or(shown.strip_prefix(".")).unwrap_or(&shown).to_owned();
            let source = Source::read(&shown)?;
            let places = target.places_in(source.text(), seek)?;
            let (is_exact, is_found) = (target.line.is_some(), absolute.is_dir());
            let index = *index_of.entry(path.clone()).or_insert(files.len());
            match files.get_mut(index) {
                Some(file) => {
                    file.places.extend(places);
                    file.places.sort_by_key(|place| place.start);
                    file.places.dedup();
                    (file.is_exact, file.is_found) =
                        (file.is_exact && is_exact, file.is_found && is_found);
                }
                None => files.push(Selection { path, shown, source, places, is_exact, is_found }),
            }
        }
    }
    files.retain(|file| seek != Seek::Holes || !file.places.is_empty());
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn a_link_out_of_a_folder_is_followed_only_if_it_is_named() {
        let scratch = tempfile::tempdir().unwrap();
        let (outside, folder) = (scratch.path().join("Other.lean"), scratch.path().join("clone"));
        std::fs::create_dir_all(folder.join("Folder.lean")).unwrap();
        std::fs::write(&outside, "example : True := sorry").unwrap();
        std::os::unix::fs::symlink(&outside, folder.join("A.lean")).unwrap();
        let count = |path| select(&[Target { path, line: None, column: None }]).unwrap().len();
        assert_eq!(count(folder.join("A.lean")), 1);
        assert_eq!(count(folder), 0);
    }
}
