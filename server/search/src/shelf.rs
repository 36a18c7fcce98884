//! Keeps one library's shards in the cache. A change adds a small shard for the changed modules,
//! so a save never costs a whole library.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::compiled::Reader;
use crate::error::{AtPath, Result};
use crate::hash::hash;
use crate::library::{Library, SourceFile, Stamp};
use crate::progress::{Reporter, Stage};
use crate::shard::Shard;
use crate::snapshot::{Layer, Snapshot};
use crate::{cache, resolve, source};

const STAMPS: &str = "modules.json";
/// With more than this, all but the largest are merged.
const MOST_SHARDS: usize = 6;
/// A shard with this many replaced modules, and fewer current ones, is not worth loading.
const MOST_WASTE: usize = 200;

type Stamps = BTreeMap<String, Stamp>;

pub struct Shelf<'a> {
    pub folder: PathBuf,
    pub library: &'a Library,
    pub files: BTreeMap<String, SourceFile>,
    /// None if source text will do.
    pub reader: Option<&'a Reader<'a>>,
    /// Shards that are open already.
    pub open: RefCell<Vec<Arc<Shard>>>,
    pub reporter: Reporter<'a>,
}

/// Shards with the modules taken from each, and the modules that none has.
struct Cover<'a> {
    layers: Vec<Layer>,
    missing: Vec<&'a String>,
}

/// The shards in `folder`, the largest first.
fn stored(folder: &Path) -> Vec<(PathBuf, Stamps)> {
    let folders = cache::children(folder).filter(|folder| folder.extension().is_none());
    let mut stored: Vec<(PathBuf, Stamps)> = folders
        .filter_map(|folder| {
            let stamps = serde_json::from_slice(&std::fs::read(folder.join(STAMPS)).ok()?).ok()?;
            Some((folder, stamps))
        })
        .collect();
    stored.sort_by(|a, b| b.1.len().cmp(&a.1.len()).then(a.0.cmp(&b.0)));
    stored
}

fn open_intact(folder: &Path) -> Option<Arc<Shard>> {
    cache::is_intact(folder).then(|| Shard::open(folder).ok().map(Arc::new))?
}

/// The shard in `folder` that is all but sure to be needed.
pub fn open_largest(folder: &Path) -> Option<Arc<Shard>> {
    open_intact(&stored(folder).first()?.0)
}

impl Shelf<'_> {
    fn open(&self, folder: &Path) -> Option<Arc<Shard>> {
        let mut open = self.open.borrow_mut();
        if let Some(shard) = open.iter().find(|shard| shard.folder.as_deref() == Some(folder)) {
            return Some(shard.clone());
        }
        open.push(open_intact(folder)?);
        open.last().cloned()
    }

    fn layer(&self, shard: Arc<Shard>, modules: &[&String]) -> Layer {
        let files = modules.iter().map(|&module| (module.clone(), self.files[module].path.clone()));
        Layer {
            shard,
            library: self.library.name.clone(),
            is_pinned: self.library.is_pinned,
            files: Arc::new(files.collect()),
        }
    }

    /// Takes each module from the largest shard that has it compiled, else from the largest that
    /// has its text. Fails with the position of a shard that should not be used.
    fn cover_from(&self, stored: &[(PathBuf, Stamps)]) -> Result<Cover<'_>, usize> {
        let mut cover = Cover { layers: Vec::new(), missing: Vec::new() };
        let mut taken = vec![Vec::new(); stored.len()];
        for (module, SourceFile { stamp: wanted, .. }) in &self.files {
            let having = |fits: &dyn Fn(&Stamp) -> bool| {
                stored.iter().position(|(_, stamps)| stamps.get(module).is_some_and(fits))
            };
            let needs_compiled = wanted.compiled.is_some() && self.reader.is_some();
            let best = having(&|stamp| stamp == wanted && stamp.compiled.is_some());
            match best.or_else(|| having(&|stamp| stamp.source == wanted.source && !needs_compiled))
            {
                Some(at) => taken[at].push(module),
                None => cover.missing.push(module),
            }
        }
        for (at, taken) in taken.iter().enumerate().filter(|(_, taken)| !taken.is_empty()) {
            let (folder, stamps) = &stored[at];
            if stamps.len() - taken.len() > MOST_WASTE.max(taken.len()) {
                return Err(at);
            }
            cover.layers.push(self.layer(self.open(folder).ok_or(at)?, taken));
        }
        Ok(cover)
    }

    fn cover(&self) -> Cover<'_> {
        let mut stored = stored(&self.folder);
        loop {
            match self.cover_from(&stored) {
                Ok(cover) => return cover,
                Err(unusable) => stored.remove(unusable),
            };
        }
    }

    fn build(&self, names: &[&String], upstream: Vec<Layer>) -> Result<Layer> {
        let (mut modules, mut stamps) = (Vec::new(), Stamps::new());
        for &name in names {
            self.reporter.report(Stage::ReadingSources, modules.len(), names.len())?;
            let SourceFile { path, stamp } = &self.files[name];
            // A file that is gone, unreadable or too large costs only its own declarations.
            let bytes = amends_lean::read_file(path).inspect_err(|error| tracing::warn!("{error}"));
            modules.push(source::read_module(
                name,
                &String::from_utf8_lossy(&bytes.unwrap_or_default()),
            ));
            stamps.insert(
                name.clone(),
                Stamp { compiled: stamp.compiled.filter(|_| self.reader.is_some()), ..*stamp },
            );
        }
        let upstream = Snapshot::new(upstream);
        resolve::resolve(&mut modules, &|name| upstream.find(name).is_some());
        if let Some(reader) = self.reader {
            let built = modules.iter_mut().filter(|module| stamps[&module.name].compiled.is_some());
            reader.complete(built.collect(), self.reporter)?;
        }
        let stamps = serde_json::json!(stamps).to_string();
        let folder = self.folder.join(format!("{:016x}", hash(&stamps)));
        cache::create(&folder, |draft| {
            Shard::write(Some(draft), &modules, |done| {
                self.reporter.report(Stage::Indexing, done, names.len())
            })?;
            std::fs::write(draft.join(STAMPS), &stamps).at(draft)
        })?;
        drop(modules);
        Ok(self.layer(Arc::new(Shard::open(&folder)?), names))
    }

    /// Another project may have built other modules of a pinned library, so those shards stay.
    fn tidy(&self, layers: &[Layer]) {
        let stored = stored(&self.folder);
        for folder in cache::children(&self.folder).filter(|folder| folder.is_dir()) {
            let is_used = layers.iter().any(|layer| layer.shard.folder.as_ref() == Some(&folder));
            let has_compiled = stored.iter().any(|(other, stamps)| {
                *other == folder && stamps.values().any(|stamp| stamp.compiled.is_some())
            });
            if !(is_used || self.library.is_pinned && has_compiled && cache::is_intact(&folder)) {
                cache::remove(&folder);
            }
        }
    }

    /// The layers that hold the library as it is now, built where they are missing or damaged.
    pub fn layers(&self, upstream: &[Layer]) -> Result<Vec<Layer>> {
        cache::mark_used(&self.folder);
        let cover = self.cover();
        if cover.missing.is_empty() {
            return Ok(cover.layers);
        }
        let _lock = cache::lock(&self.folder, self.reporter)?;
        cache::mark_used(&self.folder);
        // Whoever held the lock may have done the work.
        let Cover { mut layers, mut missing } = self.cover();
        if !missing.is_empty() {
            if layers.len() >= MOST_SHARDS {
                layers.truncate(1);
                missing = self
                    .files
                    .keys()
                    .filter(|module| !layers[0].files.contains_key(*module))
                    .collect();
            }
            layers.push(self.build(&missing, [upstream, &layers].concat())?);
            self.tidy(&layers);
        }
        Ok(layers)
    }
}
