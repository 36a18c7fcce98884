use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why Lean could not be asked. A wrong proof is an answer, not one of these.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error(
        "Lean was not found on PATH or under elan; install it from https://lean-lang.org/install"
    )]
    NoLean,
    #[error("`{0}` does not run: {1}")]
    BrokenToolchain(PathBuf, String),
    #[error("{0}: no such file or folder; check the path")]
    Missing(PathBuf),
    #[error("{0} is not valid UTF-8 (line {1}); save it as UTF-8, which Lean requires")]
    NotUtf8(PathBuf, usize),
    #[error("{0} ends its lines with CR alone, which Lean does not read; save it with LF or CRLF")]
    OldMacLines(PathBuf),
    #[error("{0} is larger than {1} MB, the most that Amends reads; split the file")]
    TooLarge(PathBuf, u64),
    #[error("{0} is read-only; make it writable, or see the proofs with --dry-run")]
    ReadOnly(PathBuf),
    #[error("{0}: {1}")]
    Io(PathBuf, String),
    #[error("Lake cannot set up {0}; mend this, then check with `lake build`:\n{1}")]
    Lake(PathBuf, String),
    #[error(
        "{0} has dependencies that Lake must fetch; run `lake build` first, or pass --build. \
         If Mathlib is among them, run `lake exe cache get` before that"
    )]
    Unfetched(PathBuf),
    #[error(
        "the imports of {0} are out of date ({names}); run `lake build` first, or pass --build. \
         If Mathlib is among them, run `lake exe cache get` before that",
        names = .1.iter().take(5).cloned().collect::<Vec<_>>().join(", ")
    )]
    StaleImports(PathBuf, Vec<String>),
    #[error("the imports of {0} do not load; correct them or run `lake build`:\n{1}")]
    Imports(PathBuf, String),
    #[error("{0} could not be compiled with this Lean:\n{1}")]
    Build(&'static str, String),
    #[error("Lean did not answer within {0:.0?}")]
    Timeout(std::time::Duration),
    #[error("Lean stopped unexpectedly: {0}")]
    Crashed(String),
    #[error("the checker reports: {0}")]
    Checker(String),
    #[error("{0} needs the compiled checker, which could not be built with this Lean")]
    NeedsChecker(&'static str),
}

impl Error {
    pub(crate) fn of_lake(subject: &Path, log: &str) -> Error {
        let from_error = log.find("error:").map_or(log, |start| &log[start..]);
        let lines = from_error.trim().lines().take(12).collect::<Vec<_>>();
        Error::Lake(subject.to_owned(), lines.join("\n"))
    }

    /// For `map_err`: names the file that an operation failed on.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Error + '_ {
        move |error| match error.kind() {
            io::ErrorKind::NotFound => Error::Missing(path.to_owned()),
            _ => Error::Io(path.to_owned(), error.to_string()),
        }
    }
}
