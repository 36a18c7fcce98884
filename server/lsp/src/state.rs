//! The open buffers, and the runs that follow places through them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock};

use amends_engine::Engine;
use amends_lean::{Project, is_dependency};
use tokio::sync::{Notify, watch};
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{DidChangeTextDocumentParams, Uri};

use crate::buffer::{Buffer, relocate};
use crate::extension::RunId;
use crate::hover::Hovers;
use crate::publish::Outgoing;
use crate::runs::Run;

/// What we may rely on in this editor.
#[derive(Debug, Default)]
pub struct Editor {
    pub shows_progress: bool,
    pub shows_documents: bool,
    pub refreshes_lenses: bool,
    /// It refuses an edit that was made for another version of the text.
    pub checks_versions: bool,
    pub is_neovim: bool,
    /// It is one of our plugins, or does as they do.
    pub is_extended: bool,
}

#[derive(Default)]
pub struct State {
    pub buffers: HashMap<PathBuf, Buffer>,
    pub runs: BTreeMap<RunId, Run>,
    pub last_run: RunId,
    /// What the runs that are no longer kept have spent.
    pub forgotten: amends_protocol::Spent,
    /// What waits to be sent to the editor, beside the runs' own changes.
    pub outgoing: Vec<Outgoing>,
    /// The projects whose index has been asked for.
    pub indexed: HashSet<PathBuf>,
    pub hovers: Hovers,
    /// Replacing this ends the search for the goal that was hovered before.
    pub hovered_goal: Option<tokio_util::sync::DropGuard>,
    /// Counts what the user does in Lean buffers, to tell which was used last.
    pub clock: u64,
    pub has_offered_model: bool,
    /// The editor is leaving or gone, so nothing more is sent to it.
    pub is_shutting_down: bool,
}

pub struct Shared {
    pub client: Client,
    pub engine: Mutex<Engine>,
    pub editor: OnceLock<Editor>,
    pub state: Mutex<State>,
    /// Wakes the task that tells the editor of changes.
    pub has_news: Notify,
    /// Ticks whenever a Lean buffer is opened, changed or closed.
    pub typing: watch::Sender<()>,
}

impl Shared {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("not poisoned")
    }

    /// With the editor's settings as they are now.
    pub fn engine(&self) -> Engine {
        self.engine.lock().expect("not poisoned").clone()
    }

    pub fn editor(&self) -> &Editor {
        self.editor.get_or_init(Editor::default)
    }

    /// Changes a run, if it is still there, and has the editor told.
    pub fn update<T>(&self, id: RunId, change: impl FnOnce(&mut Run) -> T) -> Option<T> {
        let result = self.state().runs.get_mut(&id).map(change);
        self.has_news.notify_one();
        result
    }
}

/// The file that `uri` names. Editors spell one URI in several ways, so paths are compared.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    Some(uri.to_file_path().filter(|_| uri.scheme().as_str() == "file")?.into_owned())
}

pub fn is_lean(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "lean")
}

/// Lake and the index know a file by its real path.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or(path.to_owned())
}

impl State {
    /// An open Lean file that the user may edit.
    pub fn own_lean(&self, path: &Path) -> Option<&Buffer> {
        self.buffers.get(path).filter(|buffer| is_lean(path) && !buffer.is_dependency)
    }

    /// The one that was used last, from the project around `near` if that has any open.
    pub fn last_lean(&self, near: Option<&Path>) -> Option<(&PathBuf, &Buffer)> {
        let root = near.map(Project::root_of);
        let own = self.buffers.iter().filter(|(path, _)| self.own_lean(path).is_some());
        own.max_by_key(|(path, buffer)| {
            (root.as_ref().is_some_and(|root| path.starts_with(root)), buffer.used)
        })
    }

    /// Notes that the user is at `offset` of this buffer.
    pub fn focus(&mut self, path: &Path, offset: usize) {
        self.clock += 1;
        if let Some(buffer) = self.buffers.get_mut(path) {
            (buffer.used, buffer.cursor) = (self.clock, offset);
        }
    }

    fn runs_in<'a>(&'a mut self, path: &'a Path) -> impl Iterator<Item = &'a mut Run> {
        self.runs.values_mut().filter(move |run| run.path == path)
    }

    pub fn open(&mut self, path: PathBuf, mut buffer: Buffer) {
        self.close(&path);
        buffer.is_dependency = is_dependency(&path) || is_dependency(&real(&path));
        let text = buffer.text();
        for run in self.runs_in(&path) {
            let old = run.closed_text.take().unwrap_or_default();
            run.place = run.place.and_then(|place| relocate(&old, place, &text));
            run.changes.send_replace(());
        }
        self.buffers.insert(path.clone(), buffer);
        self.focus(&path, 0);
    }

    pub fn change(&mut self, path: &Path, params: DidChangeTextDocumentParams) {
        let Some(buffer) = self.buffers.get_mut(path) else { return };
        buffer.version = params.text_document.version;
        let changes =
            params.content_changes.into_iter().map(|it| buffer.apply(it)).collect::<Vec<_>>();
        for run in self.runs_in(path) {
            run.place = changes.iter().fold(run.place, |place, change| change.follow(place?));
            run.changes.send_replace(());
        }
        self.focus(path, changes.last().map_or(0, |change| change.start));
    }

    pub fn close(&mut self, path: &Path) {
        let Some(buffer) = self.buffers.remove(path) else { return };
        let text = std::sync::Arc::<str>::from(buffer.text());
        for run in self.runs_in(path) {
            (run.closed_text, run.offer) = (Some(text.clone()), None);
            (run.was_closed, run.is_accepted) = (true, false);
            run.changes.send_replace(());
        }
    }
}
