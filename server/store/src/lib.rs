//! Run folders: an append-only event log, with readable files derived from it.

mod files;
mod folder;
mod journal;
mod working;

use std::io;
use std::path::{Path, PathBuf};

pub use files::NOT_CHECKED;
pub use folder::{CONFIG_FILE, RUNS_FOLDER, RunFolder};
pub use journal::Journal;
pub use working::{append_working_file, write_working_file};

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("{0}: {1}")]
    Io(PathBuf, String),
    #[error("{0} is in use by another process; stop that one first")]
    Busy(PathBuf),
    #[error("{0}, line {1}, is damaged: {2}")]
    Damaged(PathBuf, usize, String),
    #[error("the run {0} has format {1}, from a newer Amends; update Amends to open it")]
    Newer(PathBuf, u64),
    #[error("{0} is a symbolic link, and Amends follows none among its own files; remove it")]
    Link(PathBuf),
}

impl Error {
    fn at(path: &Path) -> impl FnOnce(io::Error) -> Error + '_ {
        move |error| Error::Io(path.to_owned(), error.to_string())
    }
}

pub type Result<T> = std::result::Result<T, Error>;
