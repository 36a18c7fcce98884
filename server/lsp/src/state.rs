//! The open buffers, and the holes that runs follow through them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock};

use amends_engine::{Context, Engine};
use amends_lean::Span;
use amends_lean::text::relocate;
use amends_protocol::Command;
use tokio::sync::watch;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{DidChangeTextDocumentParams, TextEdit, Uri};

use crate::buffer::Buffer;

pub type RunId = u64;

/// What we may rely on in this editor.
#[derive(Debug, Default)]
pub struct Editor {
    pub shows_progress: bool,
    /// It refuses an edit that was made for another version of the text.
    pub checks_versions: bool,
    pub is_neovim: bool,
}

/// A proof that waits for the user.
#[derive(Clone)]
pub struct Offer {
    pub title: String,
    /// The buffer version that it was verified on.
    pub version: i32,
    pub edits: Vec<TextEdit>,
}

pub struct Run {
    pub path: PathBuf,
    /// The hole in the buffer, or in `closed_text`; none once it was typed over.
    pub hole: Option<Span>,
    /// The declaration's statement when the run began.
    pub statement: String,
    /// The text that the file had when it was closed, while it is closed.
    pub closed_text: Option<String>,
    /// A run whose file was closed never edits it unasked.
    pub was_closed: bool,
    pub offer: Option<Offer>,
    pub context: Context,
    /// Ticks at every change to its file.
    pub changes: watch::Sender<()>,
}

impl Run {
    pub fn stop(&self) {
        self.context.command(Command::Stop);
    }
}

#[derive(Default)]
pub struct State {
    pub buffers: HashMap<PathBuf, Buffer>,
    pub runs: BTreeMap<RunId, Run>,
    pub last_run: RunId,
    /// The projects whose index has been asked for.
    pub indexed: HashSet<PathBuf>,
    /// The goals of hovered holes, each with its constants; none while Lean is at it.
    pub goals: HashMap<String, Option<(String, Vec<String>)>>,
}

pub struct Shared {
    pub client: Client,
    pub engine: Engine,
    pub editor: OnceLock<Editor>,
    pub state: Mutex<State>,
}

impl Shared {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("not poisoned")
    }

    pub fn editor(&self) -> &Editor {
        self.editor.get_or_init(Editor::default)
    }
}

/// The Lean file that `uri` names. Editors spell one URI in several ways, so paths are compared.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    let path = uri.to_file_path().filter(|_| uri.scheme().as_str() == "file")?;
    path.extension().is_some_and(|extension| extension == "lean").then(|| path.into_owned())
}

impl State {
    fn runs_in<'a>(&'a mut self, path: &'a Path) -> impl Iterator<Item = &'a mut Run> {
        self.runs.values_mut().filter(move |run| run.path == path)
    }

    pub fn open(&mut self, path: PathBuf, buffer: Buffer) {
        self.close(&path);
        for run in self.runs_in(&path) {
            let old = run.closed_text.take().unwrap_or_default();
            run.hole = run.hole.and_then(|hole| relocate(&old, hole, &buffer.text()));
            run.changes.send_replace(());
        }
        self.buffers.insert(path, buffer);
    }

    pub fn change(&mut self, path: &Path, params: DidChangeTextDocumentParams) {
        let Some(buffer) = self.buffers.get_mut(path) else { return };
        buffer.version = params.text_document.version;
        let changes =
            params.content_changes.into_iter().map(|it| buffer.apply(it)).collect::<Vec<_>>();
        for run in self.runs_in(path) {
            run.hole = changes.iter().fold(run.hole, |hole, change| change.follow(hole?));
            run.changes.send_replace(());
        }
    }

    pub fn close(&mut self, path: &Path) {
        let Some(buffer) = self.buffers.remove(path) else { return };
        for run in self.runs_in(path) {
            (run.closed_text, run.was_closed, run.offer) = (Some(buffer.text()), true, None);
            run.changes.send_replace(());
        }
    }
}
