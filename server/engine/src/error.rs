use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not be done.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Lean(#[from] amends_lean::Error),
    #[error(transparent)]
    Provider(#[from] amends_llm::Error),
    #[error(transparent)]
    Store(#[from] amends_store::Error),
    #[error("the {0} budget ran out")]
    Exhausted(#[from] crate::Exhausted),
    /// The models cannot go on, through no fault of the set-up.
    #[error("{0}")]
    Stuck(String),
    #[error("{0}: {1}")]
    Settings(PathBuf, String),
    /// A request that makes no sense as it stands. The message gives the remedy.
    #[error("{0}")]
    Input(String),
    #[error("stopped on request")]
    Stopped,
}
