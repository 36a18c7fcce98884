//! Keeps reading inside the project.

use std::path::{Component, Path, PathBuf};

use crate::Result;

/// All the text of one document. The longest chapter of the Stacks project is under 2 MB.
pub const MAX_MEGABYTES: usize = 8;

pub struct Boundary {
    root: PathBuf,
}

pub enum Lookup {
    Found(PathBuf),
    Missing,
    Forbidden,
}

impl Boundary {
    pub fn new(project: &Path) -> Result<Boundary> {
        Ok(Boundary { root: project.canonicalize().map_err(amends_lean::Error::at(project))? })
    }

    pub fn contains(&self, real: &Path) -> bool {
        real.starts_with(&self.root)
    }

    /// Hidden files hold a project's secrets, and a document's text may go to a model.
    fn may_read(&self, path: &Path, from: &Path) -> bool {
        let shared = path.iter().zip(from).take_while(|(a, b)| a == b).count();
        self.contains(path)
            && path.iter().skip(shared).all(|part| !part.to_string_lossy().starts_with('.'))
    }

    /// The first file that `name` with one of `endings` is in one of `folders`, with no links left.
    pub fn find(&self, folders: &[&Path], name: &str, endings: &[&str]) -> Lookup {
        let mut is_allowed = false;
        for (folder, ending) in folders.iter().flat_map(|it| endings.iter().map(move |e| (it, e))) {
            let path = folder.join(format!("{name}{ending}"));
            match path.canonicalize() {
                Ok(real) if !self.may_read(&real, folders[0]) => return Lookup::Forbidden,
                Ok(real) if real.is_file() => return Lookup::Found(real),
                _ => is_allowed |= self.may_read(&without_dots(&path), folders[0]),
            }
        }
        if is_allowed { Lookup::Missing } else { Lookup::Forbidden }
    }

    pub fn shown(&self, path: &Path) -> String {
        let parts = path.strip_prefix(&self.root).unwrap_or(path).iter();
        let shown = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        if shown.is_empty() { ".".to_owned() } else { shown }
    }
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, part| {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
        plain
    })
}
