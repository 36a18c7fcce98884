use std::path::PathBuf;

use crate::Place;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a document could not be read.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] amends_lean::Error),
    #[error("{0} is outside the project {1}; copy it into the project")]
    NotInProject(PathBuf, PathBuf),
    #[error("{0} is not a .tex file, a folder or a PDF")]
    UnknownType(PathBuf),
    #[error("{0} has no .tex file; if the paper is a PDF, name that")]
    NoTex(PathBuf),
    #[error("{} has more than one main file: {}; name the one that you mean", .0.display(), .1.join(", "))]
    Ambiguous(PathBuf, Vec<String>),
    #[error(
        "{0} is not valid UTF-8 (line {1}); save it as UTF-8, or convert it with a command such as \
         `iconv -f latin1 -t utf-8`"
    )]
    NotUtf8(PathBuf, usize),
    #[error(
        "{0}: `{1}` is outside the project or hidden, so it is not read; copy it beside the paper"
    )]
    Forbidden(Place, String),
    #[error("{0}: these files include each other: {chain}", chain = .1.join(" → "))]
    Cycle(Place, Vec<String>),
    #[error(
        "{0}: the document has more than {1} {2}, the most that Amends reads; name a part of it"
    )]
    TooMuch(Place, usize, &'static str),
    #[error(
        "reading a PDF needs `pdftotext`, which is not on PATH; install Poppler (`apt install \
         poppler-utils`, `brew install poppler` or `conda install poppler`)"
    )]
    NoPdftotext,
    #[error("`pdftotext` cannot read {0}: {1}")]
    Pdf(PathBuf, String),
}
