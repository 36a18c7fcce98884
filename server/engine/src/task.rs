//! A job in the background, and the two channels to it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use amends_protocol::{Command, Event, RunSummary, Spent};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::run::Limits;
use crate::{Change, Engine, Error, Result, SavedRun};

/// What the holes of one task share.
#[derive(Default)]
pub struct Job {
    /// The statement in prose, and a proof of it to formalize.
    pub theorem: Option<String>,
    pub proof: Option<String>,
    /// The run that the first hole resumes.
    pub saved: Option<SavedRun>,
    /// Set if its runs are not about a file of the user's, and so cannot be resumed.
    pub workflow: Option<String>,
    /// Whether each step of the planner waits for the user.
    pub asks_approval: bool,
    /// With the one in hand.
    pub holes_left: usize,
    /// What its finished runs have used.
    pub spent: Spent,
    pub time: Duration,
    /// The budget that ended its last run, if one did.
    pub exhausted: Option<crate::Exhausted>,
    /// The run that an error has just ended, for the report on its hole.
    pub broken_run: Option<RunSummary>,
    /// What its unfinished runs may still use, when several agents work at once.
    pub held: Spent,
}

impl Job {
    pub(crate) fn hold(&mut self, limits: Limits, is_taken: bool) {
        let Spent { output_tokens: tokens, known_cost: cost, .. } = &mut self.held;
        (*tokens, *cost) = match is_taken {
            true => (tokens.saturating_add(limits.tokens), *cost + limits.cost),
            false => (tokens.saturating_sub(limits.tokens), (*cost - limits.cost).max(0.0)),
        };
    }
}

/// The job's end of the channels.
#[derive(Clone)]
pub struct Context {
    pub engine: Engine,
    /// What it has written to disk.
    pub change: Arc<Change>,
    job: Arc<Mutex<Job>>,
    events: mpsc::UnboundedSender<Event>,
    /// Commands wait here for a model run to take them.
    commands: mpsc::UnboundedSender<Command>,
    next_command: Arc<tokio::sync::Mutex<mpsc::UnboundedReceiver<Command>>>,
    stop: CancellationToken,
}

impl Context {
    pub fn emit(&self, event: Event) {
        // A front end that has gone away has no use for events.
        let _ = self.events.send(event);
    }

    pub fn activity(&self, text: impl Into<String>) {
        self.emit(Event::Activity { text: text.into() });
    }

    /// Passes on a command from the front end.
    pub fn command(&self, command: Command) {
        match command {
            Command::Stop => self.stop.cancel(),
            command => drop(self.commands.send(command)),
        }
    }

    pub(crate) async fn next_command(&self) -> Command {
        self.next_command.lock().await.recv().await.expect("we hold a sender")
    }

    pub fn update_job<T>(&self, change: impl FnOnce(&mut Job) -> T) -> T {
        change(&mut self.job.lock().expect("not poisoned"))
    }

    pub fn stop_on_drop(&self) -> impl Drop + use<> {
        self.stop.clone().drop_guard()
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.is_cancelled()
    }

    /// Runs `work`, dropping it when the task is told to stop.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.stop.run_until_cancelled(work).await.ok_or(Error::Stopped)
    }
}

/// The front end's end of the channels.
pub struct Task<T> {
    context: Context,
    events: mpsc::UnboundedReceiver<Event>,
    job: JoinHandle<T>,
    result: Option<T>,
}

impl<T: Send + 'static> Task<T> {
    pub fn start<F>(engine: &Engine, job: Job, work: impl FnOnce(Context) -> F) -> Task<T>
    where
        F: Future<Output = T> + Send + 'static,
    {
        let ((sender, events), (commands, next_command)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let context = Context {
            engine: engine.clone(),
            change: Arc::default(),
            job: Arc::new(job.into()),
            events: sender,
            commands,
            next_command: Arc::new(next_command.into()),
            stop: CancellationToken::new(),
        };
        Task { job: tokio::spawn(work(context.clone())), context, events, result: None }
    }

    /// For sending commands.
    pub fn context(&self) -> Context {
        self.context.clone()
    }

    /// The next event; none once the job has ended and all were taken.
    pub async fn next_event(&mut self) -> Option<Event> {
        if self.result.is_none() {
            tokio::select! {
                biased;
                event = self.events.recv() => return event,
                ended = &mut self.job => match ended {
                    Ok(result) => self.result = Some(result),
                    Err(error) => std::panic::resume_unwind(error.into_panic()),
                },
            }
        }
        self.events.try_recv().ok()
    }

    /// Waits for the end, passing over any events that are left.
    pub async fn finish(mut self) -> T {
        while self.next_event().await.is_some() {}
        self.result.expect("the job has ended")
    }
}
