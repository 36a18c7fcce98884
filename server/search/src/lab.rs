//! What the benchmarks need beyond the public interface: the rankers' inputs, and the vectors.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::embedding;
pub use crate::embedding::Vector;
use crate::error::{Error, Result};
use crate::hash::hash;
pub use crate::network::{Network, dot};
use crate::progress::Reporter;
use crate::query::goal::Goal;
use crate::query::{self, premises, text};
use crate::snapshot::Snapshot;
use crate::view::View;
use crate::{Embeddings, Index, Kind, Mode, Origin, Query};

/// The name and features of each declaration that the ranker would see. Embeddings must be ready
/// if they are asked for.
pub fn candidates(
    index: &Index,
    query: &Query,
    with_embeddings: bool,
) -> Result<Vec<(String, Vec<f32>)>> {
    let (snapshot, position) = index.look_from(query.place.as_ref())?;
    let view = View::new(&snapshot, position, query.imported_only);
    if with_embeddings && let Some(advice) = Embeddings::advice(&index.embeddings(&snapshot)) {
        return Err(Error::Embeddings(advice));
    }
    let meaning = with_embeddings.then(|| index.embedder.meaning(&query.text)).transpose()?;
    let candidates = match query.mode {
        Mode::Goal => premises::candidates(
            &view,
            &Goal::new(&view, &query.text, &query.constants),
            query.limit,
        )?,
        _ => text::candidates(&view, &query.text, meaning.as_ref(), query.limit)?,
    };
    Ok(candidates
        .into_iter()
        .map(|query::Candidate { id, features, .. }| (snapshot.name(id).to_owned(), features))
        .collect())
}

pub struct Theorem {
    pub name: String,
    pub module: String,
    pub file: PathBuf,
    pub line: u32,
    /// The lemmas that its proof uses.
    pub premises: Vec<String>,
}

pub struct Lab(Arc<Snapshot>);

impl Lab {
    pub fn new(index: &Index) -> Result<Lab> {
        Ok(Lab(index.look_from(None)?.0))
    }

    pub fn is_premise(&self, name: &str) -> bool {
        self.0.find(hash(name)).is_some_and(|id| premises::is_premise(&self.0, id))
    }

    /// The compiled theorems whose proofs use a lemma from before their own command.
    pub fn theorems(&self) -> Vec<Theorem> {
        let snapshot = &*self.0;
        let theorems = (0..snapshot.len()).filter_map(|id| {
            let (entry, module) = (snapshot.entry(id), snapshot.module_of(id));
            let is_wanted = entry.origin == Origin::Compiled
                && entry.kind == Kind::Theorem
                && !entry.is_private;
            let name = &snapshot.module_entry(module).name;
            let file = snapshot
                .locate(id)
                .0
                .layer
                .files
                .get(name)
                .filter(|_| is_wanted && premises::is_premise(snapshot, id))?;
            let is_earlier = |used| {
                snapshot.module_of(used) != module || snapshot.entry(used).end_line < entry.line
            };
            let used = snapshot
                .uses(id)
                .filter(|&used| premises::is_premise(snapshot, used) && is_earlier(used));
            let premises: Vec<_> = used.map(|used| snapshot.name(used).to_owned()).collect();
            (!premises.is_empty()).then(|| Theorem {
                name: snapshot.name(id).to_owned(),
                module: name.clone(),
                file: file.clone(),
                line: entry.line,
                premises,
            })
        });
        theorems.collect()
    }

    fn largest(&self) -> Result<&crate::snapshot::Layer> {
        let embedded = self
            .0
            .layers
            .iter()
            .map(|placed| &placed.layer)
            .filter(|layer| layer.shard.vectors.get().is_some());
        embedded
            .max_by_key(|layer| layer.shard.len())
            .ok_or_else(|| Error::Embeddings("no library has vectors".to_owned()))
    }

    /// Builds or loads the graph of the largest library, pinned or not.
    pub fn link(&self) -> Result<()> {
        embedding::link(
            self.largest()?,
            Reporter { on_progress: &|_| {}, is_stopped: &AtomicBool::new(false), subject: "" },
        )
    }

    /// The nearest vectors of the largest library: by its graph after `link`, before it by a scan.
    pub fn nearest(&self, vector: &Vector, count: usize) -> Result<Vec<usize>> {
        let nearest =
            self.largest()?.shard.vectors.get().map(|vectors| vectors.nearest(vector, count));
        Ok(nearest.into_iter().flatten().map(|(at, _)| at).collect())
    }
}

pub fn embed(index: &Index, text: &str) -> Result<Vector> {
    Ok(index.embedder.meaning(text)?.vector)
}
