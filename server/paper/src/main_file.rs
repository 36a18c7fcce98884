//! Chooses the file that a TeX folder is built from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::project::{Boundary, MAX_MEGABYTES};
use crate::tex::Glance;
use crate::{Error, Result, has_extension};

pub fn choose(boundary: &Boundary, folder: &Path) -> Result<PathBuf> {
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    });
    let mut files = Vec::new();
    for entry in walk.flatten().filter(|entry| has_extension(entry.path(), "tex")) {
        let is_readable = |real: &PathBuf| boundary.contains(real) && real.is_file();
        let Some(path) = entry.path().canonicalize().ok().filter(is_readable) else { continue };
        let size = path.metadata().map_err(amends_lean::Error::at(&path))?.len();
        // A file that is too large or not UTF-8 is an error only if the document needs it.
        let bytes = match size > (MAX_MEGABYTES << 20) as u64 {
            true => Vec::new(),
            false => std::fs::read(&path).map_err(amends_lean::Error::at(&path))?,
        };
        files.push((path, Glance::at(&String::from_utf8_lossy(&bytes))));
    }
    let included = files.iter().flat_map(|(_, glance)| &glance.includes).collect::<BTreeSet<_>>();
    let has_document = files.iter().any(|(_, glance)| glance.is_document);
    let is_root = |(path, glance): &&(PathBuf, Glance)| match has_document {
        true => glance.is_document,
        false => path.file_stem().is_some_and(|stem| !included.contains(&stem.to_owned())),
    };
    let all = files.iter().filter(is_root).map(|(path, _)| path).collect::<BTreeSet<_>>();
    // A leanblueprint builds the same content twice.
    let is_twin =
        |path: &Path| path.ends_with("web.tex") && all.contains(&path.with_file_name("print.tex"));
    let mut roots = all.iter().copied().filter(|path| !is_twin(path)).collect::<Vec<_>>();
    if roots.is_empty() {
        roots = files.iter().map(|(path, _)| path).collect();
    }
    let main = folder.join("main.tex");
    match roots[..] {
        [] => Err(Error::NoTex(boundary.shown(folder).into())),
        [only] => Ok(only.clone()),
        _ if roots.contains(&&main) => Ok(main),
        _ => Err(Error::Ambiguous(
            boundary.shown(folder).into(),
            roots.iter().map(|path| boundary.shown(path)).collect(),
        )),
    }
}
