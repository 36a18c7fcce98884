//! What the engine needs from search. The binary plugs the real index in, so that we need not link it.

use std::path::{Path, PathBuf};

use amends_lean::Text;
use amends_protocol::{SearchAnswer, SearchMode};
use futures::future::BoxFuture;
use tokio::sync::watch;

#[derive(Debug, Clone)]
pub struct Question {
    /// A file or folder of the project to search.
    pub near: PathBuf,
    pub query: String,
    pub mode: SearchMode,
    pub limit: usize,
    /// The text of the file `near`, and the offset in it at which the results are to be used.
    pub place: Option<(Text, usize)>,
    /// Leave out what would need another import there.
    pub imported_only: bool,
    /// For a goal, the constants in it, if they are known.
    pub constants: Vec<String>,
}

impl Question {
    pub fn new(near: &Path, query: &str, mode: SearchMode, limit: usize) -> Question {
        let (near, query) = (near.to_owned(), query.to_owned());
        Question {
            near,
            query,
            mode,
            limit,
            place: None,
            imported_only: false,
            constants: Vec::new(),
        }
    }
}

/// How far a project's index is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct IndexState {
    pub is_ready: bool,
    /// What is being done to it now, if anything.
    pub activity: Option<String>,
    pub error: Option<String>,
}

pub trait Library: Send + Sync {
    /// Starts, in the background, to open or build the index of the project around `near`.
    fn prepare(&self, near: &Path) -> watch::Receiver<IndexState>;

    /// Brings an index that is in use up to date with the disk, in the background.
    fn refresh(&self, near: &Path);

    /// Answers from the index as it is; an error if that is not ready.
    fn search(&self, question: Question) -> BoxFuture<'static, Result<SearchAnswer, String>>;

    /// True once ever, and only if embeddings are not set up.
    fn take_embeddings_offer(&self) -> bool;

    /// Downloads and installs what embeddings need. Call this only when the user has agreed.
    fn set_up_embeddings(&self, near: &Path) -> BoxFuture<'static, Result<(), String>>;
}

impl dyn Library {
    /// Waits for the index first, which takes a minute or two the first time.
    pub async fn search_when_ready(&self, question: Question) -> Result<SearchAnswer, String> {
        let mut state = self.prepare(&question.near);
        let settled =
            state.wait_for(|it| it.is_ready || it.error.is_some()).await.map(|it| it.clone());
        match settled {
            Ok(IndexState { is_ready: false, error: Some(error), .. }) => Err(error),
            _ => self.search(question).await,
        }
    }
}
