//! Files under `.amends`, which a cloned project may have filled with links.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

const IGNORE_FILE: &str = ".amends/.gitignore";

/// Creates the folders of `relative` under `base`. A cloned project may have put links there.
pub(crate) fn make_folders(base: &Path, relative: &Path) -> Result<PathBuf> {
    relative.components().try_fold(base.to_owned(), |above, part| {
        let folder = refuse_link(above.join(part))?;
        fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        Ok(folder)
    })
}

pub(crate) fn refuse_link(path: PathBuf) -> Result<PathBuf> {
    if path.is_symlink() { Err(Error::Link(path)) } else { Ok(path) }
}

pub(crate) fn write_atomically(base: &Path, relative: &str, text: &str) -> Result<()> {
    let folder = make_folders(base, Path::new(relative).parent().unwrap_or(Path::new("")))?;
    let path = base.join(relative);
    let write = || {
        let mut staged = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        staged.write_all(text.as_bytes())?;
        Ok(staged.persist(&path).map(drop)?)
    };
    write().map_err(Error::at(&path))
}

pub(crate) fn ignore_working_folder(project: &Path) -> Result<()> {
    write_atomically(project, IGNORE_FILE, "*\n")
}

/// Writes a file under `.amends` in `project`, and makes that folder ignore itself.
pub fn write_working_file(project: &Path, relative: &str, text: &str) -> Result<()> {
    ignore_working_folder(project)?;
    write_atomically(project, relative, text)
}

/// Adds to a log under `.amends` in `project`. Past a few megabytes, the old part moves aside.
pub fn append_working_file(project: &Path, relative: &str, text: &str) -> Result<()> {
    make_folders(project, Path::new(relative).parent().unwrap_or(Path::new("")))?;
    let path = refuse_link(project.join(relative))?;
    if !project.join(IGNORE_FILE).exists() {
        ignore_working_folder(project)?;
    }
    let append = || {
        if path.metadata().is_ok_and(|it| it.len() > 8 << 20) {
            fs::rename(&path, path.with_extension("old"))?;
        }
        File::options().create(true).append(true).open(&path)?.write_all(text.as_bytes())
    };
    append().map_err(Error::at(&path))
}
