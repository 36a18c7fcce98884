//! A shard's vectors: a flat file that is scanned exactly and, for a large pinned library, an
//! `hnsw_rs` graph that takes over once it is loaded.

use std::fs::File;
use std::path::Path;
use std::sync::OnceLock;

use hnsw_rs::prelude::{AnnT, Distance, Hnsw, HnswIo};
use memmap2::Mmap;

use super::model::{DIMENSIONS, SCALE, Vector};
use crate::cache;
use crate::error::{AtPath, Error, Result};
use crate::query::best;

const VECTORS: &str = "vectors.bin";
const GRAPH: &str = "graph";
const LINKS: usize = 16;
/// `hnsw_rs` saves a graph only if it has exactly this many layers.
const LAYERS: usize = 16;
const BUILD_WIDTH: usize = 64;

fn plain_dot(a: &[i8], b: &[i8]) -> i32 {
    a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn wide_dot(a: &[i8], b: &[i8]) -> i32 {
    use std::arch::x86_64::{
        _mm256_add_epi32, _mm256_cvtepi8_epi16, _mm256_madd_epi16, _mm256_setzero_si256,
    };

    let mut sums = _mm256_setzero_si256();
    for (&a, &b) in a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0) {
        let (a, b) =
            (_mm256_cvtepi8_epi16(bytemuck::cast(a)), _mm256_cvtepi8_epi16(bytemuck::cast(b)));
        sums = _mm256_add_epi32(sums, _mm256_madd_epi16(a, b));
    }
    bytemuck::cast::<_, [i32; 8]>(sums).iter().sum()
}

pub fn cosine(a: &[i8], b: &[i8]) -> f32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        return unsafe { wide_dot(a, b) } as f32 / (SCALE * SCALE);
    }
    plain_dot(a, b) as f32 / (SCALE * SCALE)
}

#[derive(Default)]
struct Angle;

impl Distance<i8> for Angle {
    fn eval(&self, a: &[i8], b: &[i8]) -> f32 {
        // Rounding can take a cosine past 1, and `hnsw_rs` panics at a negative distance.
        (1.1 - cosine(a, b)).max(0.0)
    }
}

pub struct Vectors {
    map: Mmap,
    graph: OnceLock<Hnsw<'static, i8, Angle>>,
}

impl Vectors {
    pub fn write(folder: &Path, vectors: &[Vector]) -> Result<()> {
        cache::create(folder, |draft| {
            std::fs::write(draft.join(VECTORS), bytemuck::cast_slice(vectors.as_flattened()))
                .at(draft)
        })
    }

    /// None if they are missing or damaged.
    pub fn open(folder: &Path) -> Option<Vectors> {
        let file = File::open(folder.join(VECTORS)).ok().filter(|_| cache::is_intact(folder))?;
        // SAFETY: the file is never written again; a new one is renamed into its place.
        let map = unsafe { Mmap::map(&file) }.ok()?;
        Some(Vectors { map, graph: OnceLock::new() })
    }

    fn all(&self) -> &[Vector] {
        bytemuck::cast_slice::<u8, i8>(&self.map).as_chunks::<DIMENSIONS>().0
    }

    /// None for a declaration that was not worth embedding.
    pub fn get(&self, at: usize) -> Option<&Vector> {
        self.all().get(at).filter(|vector| vector.iter().any(|&component| component != 0))
    }

    pub fn scan(&self, query: &Vector, count: usize) -> Vec<(usize, f32)> {
        best(self.all().iter().map(|vector| cosine(vector, query)).enumerate(), count)
    }

    pub fn has_graph(&self) -> bool {
        self.graph.get().is_some()
    }

    /// The positions and cosines of about the `count` nearest vectors.
    pub fn nearest(&self, query: &Vector, count: usize) -> Vec<(usize, f32)> {
        let Some(graph) = self.graph.get() else { return self.scan(query, count) };
        let found = graph.search(query, count, count.max(BUILD_WIDTH)).into_iter();
        found
            .map(|neighbour| (neighbour.d_id, cosine(&self.all()[neighbour.d_id], query)))
            .collect()
    }

    /// Loads the graph, first building it if need be. The caller holds the lock.
    pub fn link(&self, folder: &Path, mut report: impl FnMut(usize) -> Result<()>) -> Result<()> {
        let folder = folder.join(GRAPH);
        let failed = |error| Error::Storage(format!("{}: {error}", folder.display()));
        // `hnsw_rs` prints, panics or exits on a bad file, so it sees only checked ones.
        let graph = if cache::is_intact(&folder) {
            // The graph borrows its loader, which is a few words long.
            Box::leak(Box::new(HnswIo::new(&folder, GRAPH))).load_hnsw().map_err(failed)?
        } else {
            let graph = Hnsw::new(LINKS, self.all().len(), LAYERS, BUILD_WIDTH, Angle);
            for (at, vector) in (0..self.all().len()).filter_map(|at| Some((at, self.get(at)?))) {
                if at % 256 == 0 {
                    report(at)?;
                }
                graph.insert_slice((vector, at));
            }
            cache::create(&folder, |draft| {
                graph.file_dump(draft, GRAPH).map(drop).map_err(failed)
            })?;
            graph
        };
        let _ = self.graph.set(graph);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::hash;

    /// Roughly a unit vector, in a direction of its own.
    fn scattered(seed: usize) -> Vector {
        std::array::from_fn(|at| {
            if hash(&format!("{seed} {at} {seed}")).count_ones().is_multiple_of(2) {
                25
            } else {
                -25
            }
        })
    }

    #[test]
    fn the_graph_agrees_with_the_scan_when_built_loaded_or_repaired() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("vectors");
        let all: Vec<_> = (0..300).map(scattered).collect();
        Vectors::write(&folder, &all).unwrap();
        let was_built = || {
            let (vectors, mut was_built) = (Vectors::open(&folder).unwrap(), false);
            let report = |_| {
                was_built = true;
                Ok(())
            };
            vectors.link(&folder, report).unwrap();
            // The graph is approximate and its layers are random.
            let agrees = |vector: &&Vector| vectors.nearest(vector, 1) == vectors.scan(vector, 1);
            assert!(vectors.has_graph() && all.iter().filter(agrees).count() >= 270);
            was_built
        };
        assert_eq!([was_built(), was_built()], [true, false]);
        std::fs::write(folder.join("graph/graph.hnsw.data"), "damaged").unwrap();
        assert!(was_built());
        std::fs::write(folder.join(VECTORS), "damaged").unwrap();
        assert!(Vectors::open(&folder).is_none());
    }

    #[test]
    fn vector_instructions_give_the_plain_answer() {
        let (a, b) = (scattered(1), [i8::MIN; DIMENSIONS]);
        for (a, b) in [(&a, &b), (&a, &a), (&b, &b)] {
            assert_eq!(cosine(a, b), plain_dot(a, b) as f32 / (SCALE * SCALE));
        }
    }
}
