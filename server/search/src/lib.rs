//! Local search over a Lean project and everything that it can import.
//!
//! Make an [`Index`], [`update`](Index::update) it, and [`search`](Index::search) it.
//!
//! `source` and `compiled` read a `library` into declarations. A `shelf` keeps them in the `cache`
//! as immutable `shard`s. A `snapshot` joins the shards, a `view` hides what a place must not see,
//! and `query` answers on a view, with help from `embedding` when that is set up.

mod cache;
mod compiled;
mod declaration;
mod embedding;
mod error;
mod hash;
mod index;
#[doc(hidden)]
pub mod lab;
mod library;
mod network;
mod progress;
mod query;
mod request;
mod resolve;
mod shard;
mod shelf;
mod snapshot;
mod source;
mod text;
mod view;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use declaration::{Deprecation, Kind, Origin};
pub use embedding::setup::{Installed, Setup, SetupOptions};
pub use error::{Error, Result};
pub use index::{Depth, Index};
pub use library::Scope;
pub use progress::{OnProgress, Progress, Stage};
pub use request::{Answer, Embeddings, FoundBy, Hit, LibraryStatus, Mode, Place, Query, Status};

fn default_cache() -> std::path::PathBuf {
    amends_lean::cache_folder().join("search")
}

/// No lock here guards anything that a panic could leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Up to `most` of the `pieces`, which have `~` between them, glued together.
#[cfg(test)]
fn soup(pieces: &'static str, most: usize) -> impl proptest::strategy::Strategy<Value = String> {
    use proptest::strategy::Strategy;

    let piece = proptest::sample::select(pieces.split('~').collect::<Vec<_>>());
    proptest::collection::vec(piece, 0..most).prop_map(|pieces| pieces.concat())
}
