//! Owns the checkers: one for each file in use, within a bound on their memory.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;

use crate::checker::Checker;
use crate::outline::Header;
use crate::plain::PlainChecker;
use crate::setup::Setup;
use crate::text::Text;
use crate::warm::{self, Process, WarmChecker};
use crate::{Document, Project, Result, Rules, platform};

const WATCH_INTERVAL: Duration = Duration::from_millis(250);

/// The ways to run Lean, fastest first. Each falls back to the next by itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Tier {
    #[default]
    Native,
    Interpreted,
    Plain,
}

#[derive(Debug, Clone)]
pub struct PoolOptions {
    /// Private memory of all checkers together, in bytes; half of the machine's if none.
    pub memory: Option<u64>,
    /// A checker that has had no work for this long is stopped. It restarts when needed.
    pub idle_time: Duration,
    pub tier: Tier,
}

impl Default for PoolOptions {
    fn default() -> PoolOptions {
        PoolOptions { memory: None, idle_time: Duration::from_secs(600), tier: Tier::Native }
    }
}

#[derive(Debug, Clone, Default)]
pub struct OpenOptions {
    pub rules: Rules,
    /// Lets Lake rebuild imports that are out of date; otherwise they are an error.
    pub build: bool,
    /// The project to take imports and options from, if not the one around the file.
    pub project: Option<PathBuf>,
}

struct Entry {
    checker: Arc<dyn Checker>,
    setup: Arc<Setup>,
    has_scratch: bool,
}

/// Locked while a file's checker is being set up, so that two runs share it.
type Slot = Arc<tokio::sync::Mutex<Option<Entry>>>;

struct Inner {
    options: PoolOptions,
    cores: Arc<Semaphore>,
    files: Mutex<HashMap<PathBuf, (Slot, Instant)>>,
    /// Includes those that were replaced but that a run still uses.
    warm: Mutex<Vec<Weak<WarmChecker>>>,
}

#[derive(Clone)]
pub struct Pool(Arc<Inner>);

/// Closes a file when it is dropped.
pub struct Visit<'a> {
    pool: &'a Pool,
    path: &'a Path,
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        self.pool.close(self.path);
    }
}

/// How many candidates run at once.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl Pool {
    pub fn new(options: PoolOptions) -> Pool {
        let cores = Arc::new(Semaphore::new(cores()));
        let inner =
            Arc::new(Inner { options, cores, files: Mutex::default(), warm: Mutex::default() });
        tokio::spawn(watch(Arc::downgrade(&inner)));
        Pool(inner)
    }

    /// Whether opening a file of `project` will first compile the checker.
    pub fn needs_build(&self, project: &Project) -> bool {
        self.0.options.tier != Tier::Plain && !warm::is_installed(&project.toolchain)
    }

    /// `text` as the content of the file at the absolute `path`, whatever is on disk there.
    pub async fn open(&self, path: &Path, text: &Text, options: &OpenOptions) -> Result<Document> {
        let OpenOptions { rules, build, project } = options;
        let slot = {
            let mut files = self.0.files.lock().expect("not poisoned");
            let file =
                files.entry(path.to_owned()).or_insert_with(|| (Slot::default(), Instant::now()));
            file.1 = Instant::now();
            file.0.clone()
        };
        let mut slot = slot.lock().await;
        let header = Header::parse(text).0;
        let has_scratch = rules.native || text.contains("bv_decide") || text.contains("bv_check");
        slot.take_if(|entry| {
            entry.setup.header != header
                || entry.has_scratch != has_scratch
                || !entry.setup.is_current()
        });
        let entry = match &*slot {
            Some(entry) => entry,
            None => {
                let setup = Arc::new(
                    Setup::load(
                        Project::find(project.as_deref().unwrap_or(path))?,
                        path,
                        header,
                        *build,
                    )
                    .await?,
                );
                let checker = self.start(&setup, text, has_scratch).await?;
                slot.insert(Entry { checker, setup, has_scratch })
            }
        };
        Ok(Document::new(
            entry.checker.clone(),
            entry.setup.clone(),
            text.clone(),
            rules.clone().into(),
        ))
    }

    async fn start(
        &self,
        setup: &Arc<Setup>,
        text: &Text,
        scratch: bool,
    ) -> Result<Arc<dyn Checker>> {
        let Inner { options, cores, warm, .. } = &*self.0;
        if options.tier != Tier::Plain {
            match warm::install(&setup.project.toolchain, options.tier == Tier::Native).await {
                Ok(program) => {
                    let checker =
                        WarmChecker::new(program, setup.clone(), text, scratch, cores.clone());
                    let checker = Arc::new(checker);
                    warm.lock().expect("not poisoned").push(Arc::downgrade(&checker));
                    return Ok(checker);
                }
                Err(error @ crate::Error::Build(..)) => {
                    tracing::warn!("using plain `lean`, which is slower, because {error}");
                }
                Err(error) => return Err(error),
            }
        }
        Ok(Arc::new(PlainChecker::new(setup.clone(), cores.clone())?))
    }

    pub fn has(&self, path: &Path) -> bool {
        self.0.files.lock().expect("not poisoned").contains_key(path)
    }

    /// The private memory of all checkers, in bytes.
    pub fn memory(&self) -> u64 {
        self.0.processes().iter().map(|(_, bytes)| bytes).sum()
    }

    /// For work that goes through `files` files, whose checkers must not pile up. One that was there
    /// before is someone else's, and that of a lone file is likely to be wanted again.
    pub fn visit<'a>(&'a self, path: &'a Path, files: usize) -> Option<Visit<'a>> {
        (files > 1 && !self.has(path)).then(|| Visit { pool: self, path })
    }

    /// Lets go of a file's checker. It ends once no run uses it.
    pub fn close(&self, path: &Path) {
        self.0.files.lock().expect("not poisoned").remove(path);
    }
}

impl Inner {
    fn processes(&self) -> Vec<(Arc<Process>, u64)> {
        let mut warm = self.warm.lock().expect("not poisoned");
        warm.retain(|checker| checker.strong_count() > 0);
        let processes = warm.iter().filter_map(|checker| checker.upgrade()?.process());
        processes
            .filter_map(|process| platform::private_memory(process.id).map(|it| (process, it)))
            .collect()
    }

    fn enforce(&self, memory: u64) {
        let idle_time = self.options.idle_time;
        self.files
            .lock()
            .expect("not poisoned")
            .retain(|_, (_, used)| used.elapsed() < idle_time * 6);
        let mut processes = self.processes();
        // The longest idle go first; of the busy ones, the largest.
        processes.sort_by_cached_key(|(process, bytes)| (process.idle_time(), *bytes));
        let mut total = processes.iter().map(|(_, bytes)| bytes).sum::<u64>();
        for (process, bytes) in processes.iter().rev() {
            if process.idle_time().is_some_and(|time| time >= idle_time) {
                process.kill("it was idle");
            } else if total > memory {
                process.kill(&format!(
                    "it needed more than {} MB of memory; raise `memory_mb` in your settings",
                    memory >> 20
                ));
            } else {
                break;
            }
            total -= bytes;
        }
    }
}

/// Lean aborts under a resource limit, so memory is watched instead.
async fn watch(pool: Weak<Inner>) {
    let mut memory = None;
    loop {
        tokio::time::sleep(WATCH_INTERVAL).await;
        let Some(pool) = pool.upgrade() else { return };
        let half = || platform::total_memory().map_or(u64::MAX, |total| total / 2);
        pool.enforce(*memory.get_or_insert_with(|| pool.options.memory.unwrap_or_else(half)));
    }
}
