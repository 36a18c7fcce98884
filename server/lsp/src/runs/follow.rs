//! Follows a run's place through edits, and hands over what it found only on the text that it fits.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use amends_engine::{Context, Error, FileLock, Result};
use amends_lean::layout::unhang;
use amends_lean::text::apply_edits;
use amends_lean::{Edit, Source, Span, Text, VerifiedProof};
use amends_protocol::{Drafted, Settings};
use tokio::sync::watch;

use super::statement::{GONE, Statement, watch_statement};
use super::{Ending, Offer};
use crate::buffer::Buffer;
use crate::deliver::push;
use crate::extension::RunId;
use crate::state::{Shared, real};

/// A text is checked again once typing has paused for this long.
const PAUSE: Duration = Duration::from_millis(150);
/// How long the editor has to show an edit that it was sent.
const ECHO_TIME: Duration = Duration::from_secs(3);

/// Why a run ended, as its user is told.
pub struct End(pub Ending, pub String);

/// The buffer at one moment, with the run's place in it.
pub struct Snapshot {
    /// With links resolved.
    pub path: PathBuf,
    buffer: Buffer,
    pub source: Source,
    /// In the source's text.
    pub place: Span,
}

pub struct Proposal {
    /// On the source's raw text.
    pub edits: Vec<Edit>,
    /// The Lean in them, for the user to read.
    pub shown: String,
    pub title: String,
    /// Whether it is just what the user asked for, and so may land by itself.
    pub is_plain: bool,
    pub assumes: Vec<String>,
    pub caveat: String,
    pub draft: Option<Drafted>,
}

impl Proposal {
    pub fn of(snapshot: &Snapshot, proof: &VerifiedProof, settings: &Settings) -> Proposal {
        let audited = proof.audited();
        let (helpers, assumed) = (&audited.candidate.helpers, audited.assumes.join(", "));
        Proposal {
            edits: snapshot.source.edits_for(proof).expect("the proof was judged on this text"),
            shown: format!("{helpers}\n\n{}", unhang(&audited.written)).trim().to_owned(),
            title: if assumed.is_empty() {
                "Apply verified proof".to_owned()
            } else {
                format!("Apply proof that assumes {assumed}")
            },
            is_plain: helpers.is_empty() && (assumed.is_empty() || settings.assume_sorries),
            assumes: audited.assumes.clone(),
            caveat: if assumed.is_empty() {
                assumed
            } else {
                format!("it rests on what is not proved: {assumed}")
            },
            draft: None,
        }
    }
}

pub enum Step {
    Propose(Box<Proposal>),
    /// Something changed outside the buffer. Ask again at once.
    Again,
    /// Ask again after the next edit; the text says what for.
    Wait(&'static str),
    End(End),
}

/// What a run does. It is asked again for each new text, and should then reuse what it found.
pub trait Work: Send + 'static {
    /// Comes first. Work that needs no buffer ends here.
    fn without_buffer(&mut self, _: &Context) -> impl Future<Output = Result<Option<End>>> + Send {
        async { Ok(None) }
    }
    fn propose(
        &mut self,
        context: &Context,
        snapshot: &Snapshot,
        settings: &Settings,
    ) -> impl Future<Output = Result<Step>> + Send;
}

pub struct Follower {
    shared: Arc<Shared>,
    id: RunId,
    context: Context,
    changed: watch::Receiver<()>,
    /// The text that the last proposal adds, and how often the buffer will have that once it is applied.
    /// Then the whole text, as it will be if nothing else is typed.
    expected: Option<(String, usize, Text)>,
}

impl Follower {
    pub fn new(
        shared: Arc<Shared>,
        id: RunId,
        context: Context,
        changed: watch::Receiver<()>,
    ) -> Self {
        Follower { shared, id, context, changed, expected: None }
    }

    pub async fn run(mut self, mut work: impl Work, settings: Result<Settings>) -> Result<End> {
        let (context, settings) = (self.context.clone(), settings?);
        if let Some(end) = context.unless_stopped(Box::pin(work.without_buffer(&context))).await?? {
            return Ok(end);
        }
        let watching = watch_statement(self.shared.clone(), self.id, self.changed.clone());
        let working = async {
            tokio::select! {
                biased;
                end = Box::pin(self.follow(work, &settings)) => end,
                note = watching => Ok(End(Ending::Moot, note.to_owned())),
            }
        };
        let end = context.unless_stopped(working).await?;
        if self.is_applied() { Ok(End(Ending::Applied, String::new())) } else { end }
    }

    /// What the editor answers is not to be trusted; only the text that it sends is.
    fn is_applied(&self) -> bool {
        let state = self.shared.state();
        let shows = |(added, count, after): &(String, usize, Text)| {
            let run = state.runs.get(&self.id)?;
            let source = Source::new(state.buffers.get(&run.path)?.text());
            let may_be_in = run.place.is_none() || run.statement.is_none();
            Some(
                source.text() == after
                    || may_be_in && source.text().matches(added).count() >= *count,
            )
        };
        self.expected.as_ref().and_then(shows) == Some(true)
    }

    /// The text as it is now, once the file is open; none if the place is gone from it.
    async fn snapshot(&mut self) -> Result<Option<Snapshot>> {
        loop {
            self.changed.mark_unchanged();
            let seen = {
                let state = &mut *self.shared.state();
                let run = state.runs.get_mut(&self.id).ok_or(Error::Stopped)?;
                let buffer = state.buffers.get(&run.path);
                run.is_parked = buffer.is_none();
                run.set_clock();
                self.shared.has_news.notify_one();
                buffer.map(|buffer| (buffer.clone(), run.path.clone(), run.place))
            };
            if let Some((buffer, path, place)) = seen {
                let source = Source::new(buffer.text());
                let place = place.map(|place| source.text_span(place));
                return Ok(place.map(|place| Snapshot {
                    path: real(&path),
                    buffer,
                    source,
                    place,
                }));
            }
            self.context.activity("it goes on when you open the file again");
            self.changed.changed().await.map_err(|_| Error::Stopped)?;
        }
    }

    async fn next_pause(&mut self) {
        let _ = self.changed.changed().await;
        while !self.is_applied()
            && self.shared.state().runs.get(&self.id).is_some_and(|run| !run.is_accepted)
            && let Ok(Ok(())) = tokio::time::timeout(PAUSE, self.changed.changed()).await
        {}
    }

    async fn follow(&mut self, mut work: impl Work, settings: &Settings) -> Result<End> {
        loop {
            let Some(snapshot) = self.snapshot().await?.filter(|_| !self.is_applied()) else {
                return Ok(End(Ending::Moot, GONE.to_owned()));
            };
            // Unless a change to the statement is undone at once, the watch on it ends the run.
            if self.shared.statement_of(self.id) != Statement::Changed {
                let lock = FileLock::take(&self.context, &snapshot.path, true).await;
                let step = work.propose(&self.context, &snapshot, settings).await?;
                drop(lock);
                match step {
                    Step::End(end) => return Ok(end),
                    Step::Again => continue,
                    Step::Wait(what_for) => self.context.activity(what_for),
                    Step::Propose(proposal) => {
                        if self.hand_over(&snapshot, *proposal, settings).await {
                            continue;
                        }
                    }
                }
            }
            self.next_pause().await;
        }
    }

    /// Sends the edits if they may land, or else offers them. Returns whether the buffer then changed.
    async fn hand_over(
        &mut self,
        snapshot: &Snapshot,
        proposal: Proposal,
        settings: &Settings,
    ) -> bool {
        let Proposal { edits, shown, title, is_plain, assumes, caveat, draft } = proposal;
        let editor = self.shared.editor();
        let may_push = self.shared.update(self.id, |run| {
            run.take_proposal(shown, assumes);
            draft.iter().for_each(|draft| run.title.clone_from(&draft.name));
            run.draft = draft;
            let is_safe = !run.was_closed && (editor.checks_versions || editor.is_extended);
            run.is_accepted || is_plain && settings.auto_apply && is_safe
        });
        if self.changed.has_changed().unwrap_or(false) {
            self.context.activity("checking it on the edited text");
            return false;
        }
        let added =
            edits.last().map(|edit| edit.text.trim().replace("\r\n", "\n")).unwrap_or_default();
        let after = Source::new(apply_edits(snapshot.source.raw(), &edits));
        // A shorter proof may be part of the old one, and then says nothing by being there.
        let count = |source: &Source| source.text().matches(&added).count();
        let count = count(&after).max(count(&snapshot.source) + 1);
        self.expected = Some((added, count, after.text().clone()));
        if may_push == Some(true) {
            push(&self.shared, &snapshot.buffer, snapshot.buffer.text_edits(&edits)).await;
            if tokio::time::timeout(ECHO_TIME, self.changed.changed()).await.is_ok() {
                return true;
            }
        }
        let offer = Offer { title, version: snapshot.buffer.version, edits };
        self.shared.update(self.id, |run| {
            // A file that was closed and opened again can have the same version with another text.
            if !self.changed.has_changed().unwrap_or(true) {
                (run.offer, run.is_accepted) = (Some(offer), false);
                run.set_clock();
            }
        });
        self.context.activity(caveat);
        false
    }
}
