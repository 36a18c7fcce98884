//! The search indexes of the projects in use, kept up to date in the background.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, OnceLock};

use amends_engine::{IndexState, Library, Question};
use amends_lean::{Project, cache_folder};
use amends_protocol::{SearchAnswer, SearchMode};
use amends_search::{Depth, Index, Place, Progress, Query, Scope, Setup, SetupOptions};
use futures::FutureExt;
use futures::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;

struct Entry {
    index: OnceLock<Index>,
    state: watch::Sender<IndexState>,
    /// Holds one request, so that a burst of saves costs one update.
    updates: SyncSender<()>,
}

pub struct Indexes {
    depth: Depth,
    projects: Mutex<HashMap<PathBuf, Arc<Entry>>>,
}

impl Indexes {
    /// Leaves out embedding, which a short command would start and never finish.
    pub fn for_one_command() -> Indexes {
        Indexes { depth: Depth::Compiled, projects: Mutex::default() }
    }

    pub fn for_a_server() -> Indexes {
        Indexes { depth: Depth::Embedded, projects: Mutex::default() }
    }

    fn existing(&self, near: &Path) -> Option<Arc<Entry>> {
        self.projects.lock().expect("not poisoned").get(&Project::root_of(near)).cloned()
    }

    fn entry(&self, near: &Path) -> Arc<Entry> {
        let root = Project::root_of(near);
        let mut projects = self.projects.lock().expect("not poisoned");
        let start = || {
            let (updates, requests) = mpsc::sync_channel(1);
            let entry = Arc::new(Entry {
                index: OnceLock::new(),
                state: watch::Sender::default(),
                updates,
            });
            let (shared, depth, root) = (entry.clone(), self.depth, root.clone());
            std::thread::spawn(move || shared.keep_up(&root, depth, &requests));
            entry
        };
        projects.entry(root.clone()).or_insert_with(start).clone()
    }
}

impl Entry {
    fn show(&self, progress: &Progress) {
        let activity = Some(match (progress.done * 100).checked_div(progress.total) {
            Some(percent) => format!("{progress}, {percent}%"),
            None => progress.to_string(),
        });
        self.state.send_if_modified(|state| {
            std::mem::replace(&mut state.activity, activity.clone()) != activity
        });
    }

    fn keep_up(&self, root: &Path, deepest: Depth, requests: &Receiver<()>) {
        loop {
            let error = self.update(root, deepest).err().map(|error| error.to_string());
            self.state.send_modify(|state| (state.activity, state.error) = (None, error));
            if requests.recv().is_err() {
                return;
            }
        }
    }

    /// Shallow first, so that there are answers while the slower depths are built.
    fn update(&self, root: &Path, deepest: Depth) -> anyhow::Result<()> {
        let project = Project::find(root)?;
        let index = self.index.get_or_init(|| Index::new(Scope::Project(project)));
        for depth in [Depth::Source, Depth::Compiled, Depth::Embedded]
            .into_iter()
            .filter(|&it| it <= deepest)
        {
            let status = index.update(depth, &|progress| self.show(progress))?;
            status.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
            self.state.send_modify(|state| state.is_ready = true);
        }
        Ok(())
    }

    fn search(&self, question: Question) -> anyhow::Result<SearchAnswer> {
        let Question { near, query, mode, limit, place, imported_only, constants } = question;
        let place =
            place.map(|(text, offset)| Place { file: near, text: text.to_string(), offset });
        let query =
            Query { text: query, mode: convert(&mode)?, limit, place, imported_only, constants };
        let found = self.index.get().ok_or(amends_search::Error::NotReady)?.search(&query)?;
        let answer: SearchAnswer = convert(&found)?;
        Ok(SearchAnswer {
            advice: found.embeddings.advice().filter(|_| answer.mode == SearchMode::Text),
            ..answer
        })
    }
}

/// The engine's types mirror those of the search crate, which it does not link.
fn convert<T: DeserializeOwned>(value: &impl Serialize) -> serde_json::Result<T> {
    serde_json::from_value(serde_json::to_value(value)?)
}

fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> BoxFuture<'static, Result<T, String>> {
    let result = async move { tokio::task::spawn_blocking(work).await? };
    result.map(|result| result.map_err(|error| format!("{error:#}"))).boxed()
}

impl Library for Indexes {
    fn prepare(&self, near: &Path) -> watch::Receiver<IndexState> {
        let entry = self.entry(near);
        // What failed before may have been mended since.
        if entry.state.send_if_modified(|state| !state.is_ready && state.error.take().is_some()) {
            let _ = entry.updates.try_send(());
        }
        entry.state.subscribe()
    }

    fn refresh(&self, near: &Path) {
        let _ = self.existing(near).map(|entry| entry.updates.try_send(()));
    }

    fn search(&self, question: Question) -> BoxFuture<'static, Result<SearchAnswer, String>> {
        let entry = self.entry(&question.near);
        in_background(move || entry.search(question))
    }

    fn take_embeddings_offer(&self) -> bool {
        let record = || std::fs::File::create_new(cache_folder().join("embeddings-offered"));
        !Setup::default().is_done() && record().is_ok()
    }

    fn set_up_embeddings(&self, near: &Path) -> BoxFuture<'static, Result<(), String>> {
        let entry = self.entry(near);
        in_background(move || {
            let installed = Setup::default()
                .install(&SetupOptions::default(), &|progress| entry.show(progress));
            let _ = entry.updates.try_send(());
            Ok(installed.map(drop)?)
        })
    }
}
