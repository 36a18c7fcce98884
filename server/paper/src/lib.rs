//! Reads a TeX document or a PDF into its statements, and edits a leanblueprint's marks.
//! It needs no model, and runs neither TeX nor Lean.

mod error;
mod kinds;
mod leanblueprint;
mod links;
mod main_file;
mod paper;
mod pdf;
mod project;
mod tex;

use std::path::Path;

pub use crate::error::{Error, Result};
pub use crate::kinds::Role;
pub use crate::leanblueprint::{Change, Marks};
pub use crate::paper::{Paper, Passage, Place, Section, Statement};
pub use crate::pdf::pdftotext_version;
use crate::project::Boundary;

impl Paper {
    /// Reads the `.tex` file, TeX folder or PDF at `source`, and nothing outside `project`.
    pub fn read(project: &Path, source: &Path) -> Result<Paper> {
        let boundary = Boundary::new(project)?;
        let path = source.canonicalize().map_err(amends_lean::Error::at(source))?;
        if !boundary.contains(&path) {
            return Err(Error::NotInProject(source.to_owned(), project.to_owned()));
        }
        let mut paper = if path.is_dir() {
            tex::read(&boundary, &main_file::choose(&boundary, &path)?)?
        } else if path.is_file() && has_extension(&path, "tex") {
            tex::read(&boundary, &path)?
        } else if path.is_file() && has_extension(&path, "pdf") {
            pdf::read(&boundary, &path)?
        } else {
            return Err(Error::UnknownType(source.to_owned()));
        };
        links::connect(&mut paper);
        Ok(paper)
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}
