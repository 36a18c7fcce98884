//! The index of one project: the crate's entry point.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::compiled::Reader;
use crate::declaration::Origin;
use crate::embedding::setup::Setup;
use crate::embedding::{self, Embedder, SMALL_SHARD};
use crate::error::{Error, Result};
use crate::hash::hash;
use crate::library::{Libraries, Library, Scope};
use crate::progress::{OnProgress, Reporter};
use crate::request::{Answer, Embeddings, LibraryStatus, Place, Query, Status};
use crate::shard::Shard;
use crate::shelf::{Shelf, open_largest};
use crate::snapshot::{Layer, Snapshot};
use crate::view::{Position, View};
use crate::{cache, lock, query, resolve, source};

/// Raise this when the format of shards changes, or what goes into them.
const FORMAT: u32 = 2;
/// How many unsaved texts stay indexed.
const DRAFTS: usize = 4;

/// How much an update does. Each depth includes those before it, and takes longer the first time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Read changed source text, and keep whatever deeper updates have left.
    Source,
    /// Read compiled modules too.
    Compiled,
    /// Compute every vector, if embeddings are set up, and load the graphs.
    Embedded,
}

/// What searches run on. An update replaces it whole.
struct State {
    libraries: Arc<Libraries>,
    snapshot: Arc<Snapshot>,
    /// The snapshot with one file's unsaved text laid over it, by the hash of module and text.
    drafts: Mutex<Vec<(u64, Arc<Snapshot>)>>,
}

/// Every method blocks, and may be called from any thread at any time.
pub struct Index {
    scope: Scope,
    cache: PathBuf,
    state: Mutex<Option<Arc<State>>>,
    /// Held while shards are updated, but not while they are embedded.
    updating: Mutex<()>,
    pub(crate) embedder: Embedder,
    is_stopped: AtomicBool,
}

impl Index {
    /// Does no work: `search` says `NotReady` until the first `update`.
    pub fn new(scope: Scope) -> Index {
        Index::with_cache(scope, &crate::default_cache())
    }

    pub fn with_cache(scope: Scope, cache: &Path) -> Index {
        Index {
            scope,
            cache: cache.to_owned(),
            state: Mutex::new(None),
            updating: Mutex::new(()),
            embedder: Embedder::new(cache),
            is_stopped: AtomicBool::new(false),
        }
    }

    /// Brings the index up to date with the disk, at low priority. This both opens it and follows
    /// a save: only what has changed, or is damaged, is built. Searches go on meanwhile.
    pub fn update(&self, depth: Depth, on_progress: OnProgress) -> Result<Status> {
        let reporter = Reporter { on_progress, is_stopped: &self.is_stopped, subject: "" };
        amends_platform::at_low_priority(|| {
            let (snapshot, mut warnings) = self.update_shards(depth, reporter)?;
            match self.update_vectors(&snapshot, depth, reporter) {
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                outcome => warnings.extend(outcome.err().map(|error| error.to_string())),
            }
            Ok(Status {
                libraries: summarize(&snapshot),
                embeddings: self.embeddings(&snapshot),
                warnings,
            })
        })
    }

    /// Makes running and later updates fail with `Cancelled`. What they had finished is kept.
    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    pub fn is_ready(&self) -> bool {
        lock(&self.state).is_some()
    }

    /// Never waits for an update, for Lean or for the network.
    pub fn search(&self, query: &Query) -> Result<Answer> {
        let (snapshot, position) = self.look_from(query.place.as_ref())?;
        let view = View::new(&snapshot, position, query.imported_only);
        let embeddings = RefCell::new(self.embeddings(&snapshot));
        let meaning = |text: &str| {
            let is_ready = *embeddings.borrow() == Embeddings::Ready;
            let meaning = is_ready.then(|| self.embedder.meaning(text))?;
            meaning.map_err(|error| embeddings.replace(Embeddings::Broken(error.to_string()))).ok()
        };
        let (mode, results) = query::answer(&view, query, &meaning)?;
        Ok(Answer { mode, results, embeddings: embeddings.into_inner() })
    }

    fn update_shards(
        &self,
        depth: Depth,
        reporter: Reporter,
    ) -> Result<(Arc<Snapshot>, Vec<String>)> {
        let shelves = self.cache.join("libraries");
        let _turn = lock(&self.updating);
        let libraries = Arc::new(self.scope.libraries(&shelves)?);
        let before = lock(&self.state).clone();
        let old: Vec<_> = before
            .iter()
            .flat_map(|state| &state.snapshot.layers)
            .map(|placed| &placed.layer)
            .collect();
        let toolchain = libraries.toolchain.as_ref().filter(|_| depth >= Depth::Compiled);
        let reader = toolchain.map(|toolchain| Reader::new(toolchain, &libraries.compiled));
        let folder = |library: &Library| shelves.join(format!("{}-{FORMAT}", library.key));
        let mut open: Vec<_> = old.iter().map(|layer| layer.shard.clone()).collect();
        // A cold search is mostly this: looking at every source, and opening the large shards.
        let files: Vec<_> = std::thread::scope(|scope| {
            let cold = libraries.all.iter().filter(|_| old.is_empty()).map(folder);
            let opening: Vec<_> = cold.map(|it| scope.spawn(move || open_largest(&it))).collect();
            let files = libraries.all.iter().map(|it| it.files(&libraries.compiled)).collect();
            open.extend(opening.into_iter().filter_map(|thread| thread.join().ok()?));
            files
        });
        let mut layers = Vec::new();
        for (library, files) in libraries.all.iter().zip(files) {
            let shelf = Shelf {
                folder: folder(library),
                library,
                files,
                reader: reader.as_ref(),
                open: RefCell::new(open.clone()),
                reporter: Reporter { subject: &library.name, ..reporter },
            };
            layers.extend(shelf.layers(&layers)?);
        }
        cache::remove_unused(&shelves);
        let warnings = reader.map(|reader| reader.warnings.into_inner()).unwrap_or_default();
        let is_same = |(new, old): (&Layer, &&Layer)| {
            Arc::ptr_eq(&new.shard, &old.shard) && new.files == old.files
        };
        if let Some(state) = before
            .as_ref()
            .filter(|_| layers.len() == old.len() && layers.iter().zip(&old).all(is_same))
        {
            return Ok((state.snapshot.clone(), warnings));
        }
        let snapshot = Arc::new(Snapshot::new(layers));
        *lock(&self.state) = Some(Arc::new(State {
            libraries,
            snapshot: snapshot.clone(),
            drafts: Mutex::default(),
        }));
        Ok((snapshot, warnings))
    }

    fn update_vectors(&self, snapshot: &Snapshot, depth: Depth, reporter: Reporter) -> Result<()> {
        if !Setup::within(&self.cache).is_done() {
            return Ok(());
        }
        let layers = || {
            snapshot.layers.iter().map(|placed| {
                (&placed.layer, Reporter { subject: &placed.layer.library, ..reporter })
            })
        };
        let lacking: Vec<_> =
            layers().filter(|(layer, _)| !embedding::attach(&layer.shard)).collect();
        for (layer, reporter) in lacking {
            if depth == Depth::Embedded
                || depth == Depth::Compiled && layer.shard.len() <= SMALL_SHARD
            {
                self.embedder.embed(layer, reporter)?;
            }
        }
        let pinned = layers().filter(|(layer, _)| layer.is_pinned && depth == Depth::Embedded);
        { pinned }.try_for_each(|(layer, reporter)| embedding::link(layer, reporter))
    }

    pub(crate) fn embeddings(&self, snapshot: &Snapshot) -> Embeddings {
        let mut shards = snapshot.layers.iter().map(|placed| placed.shard());
        if !Setup::within(&self.cache).is_done() {
            Embeddings::NotSetUp
        } else if shards.all(|shard| shard.vectors.get().is_some() || shard.len() <= SMALL_SHARD) {
            Embeddings::Ready
        } else {
            Embeddings::NotComputed
        }
    }

    /// A snapshot that has the place's text as it is now, and the place's position in it.
    pub(crate) fn look_from(
        &self,
        place: Option<&Place>,
    ) -> Result<(Arc<Snapshot>, Option<Position>)> {
        let state = lock(&self.state).clone().ok_or(Error::NotReady)?;
        let Some(Place { file, text, offset }) = place else {
            return Ok((state.snapshot.clone(), None));
        };
        let before = text.as_bytes().get(..*offset).ok_or_else(|| {
            Error::Query(format!("the position is past the end of {}", file.display()))
        })?;
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count() as u32;
        let file = real_path(file);
        let owner = state
            .libraries
            .all
            .iter()
            .rev()
            .find_map(|library| Some((library.name.clone(), library.module_name(&file)?)));
        let (library, name) = owner.unwrap_or_else(|| (String::new(), file.display().to_string()));
        let text_hash = hash(&source::normalize(text));
        let indexed = state
            .snapshot
            .find_module(&name)
            .filter(|&module| state.snapshot.module_entry(module).text_hash == text_hash);
        let snapshot = match indexed {
            Some(_) => state.snapshot.clone(),
            None => state.with_draft(library, &name, file, text)?,
        };
        let position = snapshot.find_module(&name).map(|module| Position { module, line });
        Ok((snapshot, position))
    }
}

/// The path without links, even if the file has never been saved.
fn real_path(file: &Path) -> PathBuf {
    let in_folder = || Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?));
    in_folder().or_else(|| file.canonicalize().ok()).unwrap_or_else(|| file.to_owned())
}

impl State {
    fn with_draft(
        &self,
        library: String,
        name: &str,
        file: PathBuf,
        text: &str,
    ) -> Result<Arc<Snapshot>> {
        let key = crate::hash::extend(hash(name), text);
        if let Some((_, snapshot)) = lock(&self.drafts).iter().find(|(known, _)| *known == key) {
            return Ok(snapshot.clone());
        }
        let saved = &self.snapshot;
        let mut modules = [source::read_module(name, text)];
        resolve::resolve(&mut modules, &|other| {
            saved.find(other).is_some_and(|id| saved.module_entry(saved.module_of(id)).name != name)
        });
        let shard = Arc::new(Shard::write(None, &modules, |_| Ok(()))?);
        let draft = Layer {
            shard,
            library,
            is_pinned: false,
            files: Arc::new(FxHashMap::from_iter([(name.to_owned(), file)])),
        };
        let snapshot = Arc::new(Snapshot::new(
            saved.layers.iter().map(|placed| placed.layer.clone()).chain([draft]).collect(),
        ));
        let mut drafts = lock(&self.drafts);
        drafts.insert(0, (key, snapshot.clone()));
        drafts.truncate(DRAFTS);
        Ok(snapshot)
    }
}

fn summarize(snapshot: &Snapshot) -> Vec<LibraryStatus> {
    let libraries =
        snapshot.layers.chunk_by(|a, b| a.layer.library == b.layer.library).map(|layers| {
            let modules = || {
                layers
                    .iter()
                    .flat_map(|placed| placed.layer.files.keys())
                    .filter_map(|name| snapshot.find_module(name))
            };
            let declarations =
                || modules().flat_map(|module| snapshot.modules[module].declarations.clone());
            LibraryStatus {
                name: layers[0].layer.library.clone(),
                modules: modules().count(),
                declarations: declarations().count(),
                compiled: declarations()
                    .filter(|&id| snapshot.entry(id).origin == Origin::Compiled)
                    .count(),
            }
        });
    libraries.collect()
}
