use std::convert::Infallible;
use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The query cannot be answered as written. The text says why.
    #[error("{0}")]
    Query(String),
    #[error("the search index is not built yet")]
    NotReady,
    #[error("indexing was cancelled")]
    Cancelled,
    #[error("{} has no Lean files", .0.display())]
    NoSources(PathBuf),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("the search index is unusable: {0}")]
    Storage(String),
    #[error(transparent)]
    Lean(#[from] amends_lean::Error),
    #[error("{0}")]
    Embeddings(String),
}

/// Names the file in an I/O error.
pub(crate) trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::File { path: path.to_owned(), cause })
    }
}

macro_rules! storage_errors {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Error::Storage(error.to_string())
            }
        }
    )*};
}

storage_errors!(
    rusqlite::Error,
    tantivy::TantivyError,
    tantivy::directory::error::OpenDirectoryError,
    postcard::SerializerError<Infallible, Infallible>,
    postcard::DeserializerError<postcard::UnexpectedEnd, Infallible>
);
