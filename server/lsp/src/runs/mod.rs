//! Runs as the editor knows them: work at a place of a buffer, from the request to the edit.

mod control;
mod follow;
mod formalize;
mod launch;
mod prove;
mod statement;
mod view;
mod whiteboard;
mod workflow;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use amends_engine::Context;
use amends_lean::outline::Declaration;
use amends_lean::{Edit, Span};
use amends_protocol::{Drafted, Entry, Node, RunEvent, RunState, RunTree, asking};
use tokio::sync::watch;
use tower_lsp_server::ls_types::Uri;

pub use self::control::{accept, discard, show_diff, steer, stop, suspend_all};
pub use self::formalize::{comment_in, formalize};
pub use self::prove::{find_unfinished, prove, resume};
pub use self::view::Choice;
pub use self::whiteboard::show_whiteboard;
pub use self::workflow::{choices, workflow};
use crate::buffer::Buffer;
use crate::extension::{Hint, RunId, RunPhase, Section};
use crate::state::State;

/// Of the runs that have ended. Their folders stay.
const KEPT: usize = 30;

/// Edits that wait for the user.
#[derive(Clone)]
pub struct Offer {
    /// The title of the code action that applies it.
    pub title: String,
    /// The buffer version that it was verified on.
    pub version: i32,
    pub edits: Vec<Edit>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Applied,
    /// With whether nothing is left to do.
    Reported(bool),
    Unproved,
    Refuted,
    Stopped,
    /// What it was about is no longer there, or there was nothing to do.
    Moot,
    Failed,
    /// An earlier server left it unfinished.
    Interrupted,
}

pub struct Run {
    pub id: RunId,
    /// The first run of the same request. They share one budget, and take turns.
    pub request: RunId,
    pub workflow: &'static str,
    pub title: String,
    pub path: PathBuf,
    pub uri: Uri,
    /// In the buffer, or in `closed_text`; none once it was typed over.
    pub place: Option<Span>,
    /// The declaration's statement when the run began, if it is about one.
    pub statement: Option<String>,
    /// The text that the file had when it was closed, while it is closed.
    pub closed_text: Option<Arc<str>>,
    /// A run whose file was closed never edits it unasked.
    pub was_closed: bool,
    /// It works on saved files, and so has no place in a buffer.
    pub is_on_disk: bool,
    /// It can do no more until its file is opened again.
    pub is_parked: bool,
    /// The user chose Apply, so the next offer goes into the buffer.
    pub is_accepted: bool,
    pub offer: Option<Offer>,
    /// Ticks at every change to its file, and at Apply.
    pub changes: watch::Sender<()>,
    /// From its turn to its end.
    pub context: Option<Context>,
    pub ending: Option<Ending>,
    pub message: String,

    /// The time used before the clock last started, and when that was unless it is stopped.
    pub time: (Duration, Option<Instant>),
    pub has_model: bool,
    pub is_out_of_budget: bool,
    pub is_autonomous: bool,
    pub is_paused: bool,
    /// The step that waits for the user.
    pub approval: Option<usize>,
    pub hints: Vec<Hint>,
    /// US dollars and output tokens.
    pub budget: Option<(f64, u64)>,
    pub folder: Option<PathBuf>,
    pub log: RunState,
    pub tree: RunTree,
    pub goal: Option<String>,
    pub discussion: Option<String>,
    pub proposal: Option<String>,
    /// The unproved declarations that the proposal rests on.
    pub assumes: Vec<String>,
    pub draft: Option<Drafted>,
    pub report: Vec<Section>,
    pub revision: u32,
    /// An editor without our plugin has its whiteboard open as a file.
    pub is_watched: bool,
}

impl State {
    /// Adds a run that waits for its turn, and forgets the oldest that have ended.
    pub fn add_run(
        &mut self,
        workflow: &'static str,
        path: &Path,
        place: Span,
    ) -> Option<&mut Run> {
        let buffer = self.buffers.get(path)?;
        let declaration = buffer.declaration_at(place.start).filter(|_| workflow != "draft");
        self.last_run += 1;
        let run = Run {
            id: self.last_run,
            request: self.last_run,
            workflow,
            title: declaration
                .map(|it| buffer.slice(it.name.unwrap_or(it.keyword)))
                .unwrap_or_default(),
            path: path.to_owned(),
            uri: buffer.uri.clone(),
            place: Some(place),
            statement: declaration.map(|it| buffer.statement_words(it)),
            closed_text: None,
            was_closed: false,
            is_on_disk: false,
            is_parked: false,
            is_accepted: false,
            offer: None,
            changes: watch::Sender::default(),
            context: None,
            ending: None,
            message: String::new(),
            time: (Duration::ZERO, None),
            has_model: false,
            is_out_of_budget: false,
            is_autonomous: true,
            is_paused: false,
            approval: None,
            hints: Vec::new(),
            budget: None,
            folder: None,
            log: RunState::default(),
            tree: RunTree::default(),
            goal: None,
            discussion: None,
            proposal: None,
            assumes: Vec::new(),
            draft: None,
            report: Vec::new(),
            revision: 0,
            is_watched: false,
        };
        let ended = self.runs.values().rev().filter(|it| !it.is_active());
        for id in ended.skip(KEPT).map(|it| it.id).collect::<Vec<_>>() {
            self.forget(id);
        }
        Some(self.runs.entry(run.id).or_insert(run))
    }

    pub fn forget(&mut self, id: RunId) {
        if let Some(run) = self.runs.remove(&id).filter(|it| it.ending != Some(Ending::Interrupted))
        {
            self.forgotten += run.log.spent;
        }
    }
}

impl Run {
    pub fn fills_hole(&self) -> bool {
        matches!(self.workflow, "prove" | "deep") && !self.is_on_disk
    }

    /// Whether what it wrote is a proof of its hole that rests on no `sorry`.
    pub fn has_proved(&self) -> bool {
        self.ending == Some(Ending::Applied) && self.fills_hole() && self.assumes.is_empty()
    }

    /// Apply holds for the proposal that the user saw, however that is laid out, and for no other.
    fn take_proposal(&mut self, shown: String, assumes: Vec<String>) {
        // It loses a helper when the user puts that into the file.
        let was_seen = |part: &str| {
            let mut seen = self.proposal.iter().flat_map(|old| old.split("\n\n"));
            seen.any(|old| old.split_whitespace().eq(part.split_whitespace()))
        };
        self.is_accepted &= shown.split("\n\n").all(was_seen) && self.assumes == assumes;
        self.revision += u32::from(self.proposal.as_ref() != Some(&shown));
        (self.proposal, self.assumes) = (Some(shown), assumes);
    }

    pub fn is_active(&self) -> bool {
        self.ending.is_none()
    }

    pub fn current_offer(&self, buffer: &Buffer) -> Option<&Offer> {
        self.offer.as_ref().filter(|offer| offer.version == buffer.version)
    }

    /// By its place, or by its statement once its edit has replaced that.
    pub fn declaration_in<'a>(&self, buffer: &'a Buffer) -> Option<&'a Declaration> {
        let is_same = |it: &&Declaration| Some(buffer.statement_words(it)) == self.statement;
        let by_place = self.place.and_then(|place| buffer.declaration_at(place.start));
        by_place.or_else(|| buffer.declarations().iter().find(is_same))
    }

    pub fn elapsed(&self) -> Duration {
        self.time.0 + self.time.1.map_or(Duration::ZERO, |since| since.elapsed())
    }

    /// Time in which it waits for the user does not count.
    pub fn set_clock(&mut self) {
        let is_working = self.phase() == RunPhase::Running;
        self.time = (self.elapsed(), is_working.then(Instant::now));
    }

    /// Takes in an entry of the run's log. Gives the nodes that it changed.
    pub fn apply(&mut self, entry: &Entry) -> Vec<Node> {
        use RunEvent::*;
        if let CallStarted { call, model } = &entry.event {
            self.message = asking(call, model);
        }
        match &entry.event {
            // A second search, after the text changed under the first one's proof.
            Started { .. } => {
                let spent = self.log.spent;
                (self.log, self.tree) =
                    (RunState { spent, ..RunState::default() }, RunTree::default());
            }
            ApprovalRequested { step } => {
                (self.approval, self.message) = (Some(*step), format!("step {step} waits for you"));
            }
            StepDecided { .. } | Finished { .. } | Resumed => self.approval = None,
            Paused { on } => self.is_paused = *on,
            Autonomous { on } => self.is_autonomous = *on,
            Discussed { text } => self.discussion = Some(text.clone()),
            HintGiven { text } if self.hints.iter().all(|hint| hint.text != *text) => {
                self.hints.push(Hint { text: text.clone(), is_read: false });
            }
            // A worker's later turns go on with its first prompt.
            CallStarted { call, .. } if !call.contains("/call-") || call.ends_with("/call-1") => {
                self.hints
                    .iter_mut()
                    .for_each(|it| it.is_read |= self.log.hints.contains(&it.text));
            }
            _ => {}
        }
        if matches!(
            entry.event,
            Started { .. }
                | WhiteboardWritten { .. }
                | ItemWritten { .. }
                | ItemDeleted { .. }
                | AttemptFailed { .. }
                | SkeletonFound { .. }
                | InformalProofAccepted { .. }
                | Discussed { .. }
        ) {
            self.revision += 1;
        }
        self.log.apply(entry);
        self.log.forget_bulk();
        self.set_clock();
        self.tree.apply(&entry.event).into_iter().cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(workflow: &'static str) -> Run {
        let (mut state, path) = (State::default(), Path::new("/A.lean"));
        let text = "theorem t : True := sorry";
        state.open(path.to_owned(), Buffer::new("file:///A.lean".parse().unwrap(), 0, text));
        let id = state.add_run(workflow, path, Span::at(20, 5)).unwrap().id;
        state.runs.remove(&id).unwrap()
    }

    #[test]
    fn only_a_whole_proof_is_called_proved() {
        let status = |workflow, assumes: &[&str]| {
            let mut run = run(workflow);
            run.take_proposal("p".into(), assumes.iter().map(|it| it.to_string()).collect());
            run.ending = Some(Ending::Applied);
            run.status()
        };
        assert_eq!(status("prove", &[]), "Proved");
        assert_eq!(status("prove", &["a"]), "Conditional");
        assert_eq!(status("draft", &[]), "Applied");
    }

    #[test]
    fn apply_holds_only_for_what_the_user_saw() {
        let is_still_accepted = |shown: &str, assumes| {
            let mut run = run("prove");
            run.take_proposal("theorem a : A := b\n\nby\n  simp".into(), Vec::new());
            run.is_accepted = true;
            run.take_proposal(shown.into(), assumes);
            run.is_accepted
        };
        assert!(is_still_accepted("by simp", Vec::new()));
        assert!(!is_still_accepted("by omega", Vec::new()));
        assert!(!is_still_accepted("by simp", vec!["a".into()]));
    }
}
