//! Search by meaning, with a small sentence model that runs locally.

mod memo;
mod model;
pub mod setup;
pub mod vectors;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use memo::Memo;
use model::Model;
pub use model::Vector;
use setup::Setup;
use vectors::{Vectors, cosine};

use crate::error::Result;
use crate::progress::{Reporter, Stage};
use crate::query::best;
use crate::shard::Shard;
use crate::snapshot::{Id, Layer, Snapshot, is_peripheral};
use crate::text::describe;
use crate::text::passages::Part;
use crate::view::View;
use crate::{cache, lock};

/// A shard up to this size is embedded in a second or two, and search can do without its vectors.
pub const SMALL_SHARD: usize = 2000;
/// Below this, a scan is as quick as a graph.
const LEAST_FOR_GRAPH: usize = 20_000;
/// How many candidates without a stored vector one query may embed.
const MOST_ON_DEMAND: usize = 16;

const BREADTH: usize = 8;

/// Holds the model for queries. Indexing loads its own, so that no query waits for it.
pub struct Embedder {
    cache: PathBuf,
    model: Mutex<Option<Arc<Mutex<Model>>>>,
}

fn vectors_folder(shard: &Shard) -> Option<PathBuf> {
    Some(shard.folder.as_ref()?.join("vectors"))
}

/// Gives a shard the vectors that are on disk, if any. Returns whether it has them.
pub fn attach(shard: &Shard) -> bool {
    if shard.vectors.get().is_none()
        && let Some(vectors) = vectors_folder(shard).and_then(|folder| Vectors::open(&folder))
    {
        let _ = shard.vectors.set(vectors);
    }
    shard.vectors.get().is_some()
}

/// The text of each declaration, or none where the time would be wasted.
fn texts(shard: &Shard) -> Result<Vec<String>> {
    let catalog = &shard.catalog;
    let texts = catalog.entries.iter().enumerate().map(|(at, entry)| {
        let is_unexplained = catalog.lengths[Part::Doc as usize][at] == 0
            && is_peripheral(&catalog.modules[entry.module as usize].name);
        if entry.is_deprecated || entry.is_private || is_unexplained {
            Ok(String::new())
        } else {
            shard.description(at)
        }
    });
    texts.collect()
}

impl Embedder {
    pub fn new(cache: &Path) -> Embedder {
        Embedder { cache: cache.to_owned(), model: Mutex::new(None) }
    }

    /// Loads the model on first use. A failure is not remembered, since set-up may follow.
    pub fn model(&self) -> Result<Arc<Mutex<Model>>> {
        let mut model = lock(&self.model);
        if let Some(model) = &*model {
            return Ok(model.clone());
        }
        Ok(model.insert(Arc::new(Mutex::new(Setup::within(&self.cache).load()?))).clone())
    }

    /// Computes a layer's vectors if it has none.
    pub fn embed(&self, layer: &Layer, reporter: Reporter) -> Result<()> {
        let shard = &*layer.shard;
        let Some((home, folder)) =
            shard.folder.as_ref().zip(vectors_folder(shard)).filter(|_| !attach(shard))
        else {
            return Ok(());
        };
        let _lock = cache::lock(home, reporter)?;
        if !attach(shard) {
            let mut model = Setup::within(&self.cache).load()?;
            let report = |done| reporter.report(Stage::Embedding, done, shard.len());
            let vectors = Memo::open(&self.cache.join("vectors.db"))?.embed(
                &mut model,
                &texts(shard)?,
                report,
            )?;
            Vectors::write(&folder, &vectors)?;
            attach(shard);
        }
        Ok(())
    }

    pub fn meaning(&self, query: &str) -> Result<Meaning> {
        let model = self.model()?;
        let vector = lock(&model).embed(&[&describe::prose(query)])?[0];
        Ok(Meaning { vector, model })
    }
}

/// Builds or loads the graph of a large layer. `hnsw_rs` cannot delete, so it suits pinned ones.
pub fn link(layer: &Layer, reporter: Reporter) -> Result<()> {
    let shard = &*layer.shard;
    let vectors = shard
        .vectors
        .get()
        .filter(|vectors| shard.len() >= LEAST_FOR_GRAPH && !vectors.has_graph());
    let Some((vectors, folder)) = vectors.zip(vectors_folder(shard)) else { return Ok(()) };
    let _lock = cache::lock(&folder, reporter)?;
    vectors.link(&folder, |done| reporter.report(Stage::Linking, done, shard.len()))
}

/// A query's vector.
pub struct Meaning {
    pub vector: Vector,
    model: Arc<Mutex<Model>>,
}

impl Meaning {
    pub fn nearest(&self, view: &View, count: usize) -> Vec<Id> {
        let found = view.snapshot.layers.iter().flat_map(|placed| {
            // Some will be hidden, and the well-used get a start on the rest.
            let nearest = placed
                .shard()
                .vectors
                .get()
                .map(|vectors| vectors.nearest(&self.vector, BREADTH * count));
            nearest.into_iter().flatten().map(|(at, cosine)| {
                (placed.first + at, cosine + 0.015 * view.popularity(placed.first + at))
            })
        });
        best(found.filter(|&(id, cosine)| cosine > 0.0 && view.offers(id)), count)
            .into_iter()
            .map(|(id, _)| id)
            .collect()
    }

    /// A declaration without a vector gets the median, so that it neither gains nor loses.
    pub fn cosines(&self, snapshot: &Snapshot, ids: impl Iterator<Item = Id>) -> Result<Vec<f32>> {
        let (mut cosines, mut embedded) = (Vec::new(), 0);
        for id in ids {
            let (placed, at) = snapshot.locate(id);
            let vector = match placed.shard().vectors.get() {
                Some(vectors) => vectors.get(at).copied(),
                None if embedded < MOST_ON_DEMAND => {
                    embedded += 1;
                    lock(&self.model).embed(&[&placed.shard().description(at)?])?.pop()
                }
                None => None,
            };
            cosines.push(vector.map(|vector| cosine(&vector, &self.vector)));
        }
        let mut known: Vec<_> = cosines.iter().flatten().copied().collect();
        known.sort_by(f32::total_cmp);
        let median = known.get(known.len() / 2).copied().unwrap_or(0.0);
        Ok(cosines.into_iter().map(|cosine| cosine.unwrap_or(median)).collect())
    }
}
