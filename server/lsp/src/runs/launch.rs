//! Starts a run's task, and takes its events to the editor.

use std::sync::Arc;
use std::time::Duration;

use amends_engine::{Engine, Error, Job, Task};
use amends_protocol::{Command, Event, Spent, StreamKind};

use tokio::sync::oneshot;
use tower_lsp_server::ls_types::MessageType;

use super::follow::{End, Follower, Work};
use super::{Ending, Run, show_whiteboard};
use crate::commands::{self, Place};
use crate::extension::{NodeChange, Piece, RunId};
use crate::progress::{Progress, confirm, notify};
use crate::publish::Outgoing;
use crate::state::{Shared, real};

/// What the earlier holes of a request have used.
pub type Account = (Spent, Duration);

/// A run's place among those of its request.
#[derive(Default)]
pub struct Turn {
    pub after: Option<oneshot::Receiver<Account>>,
    pub next: Option<oneshot::Sender<Account>>,
}

/// Starts a run that is a request of its own.
pub fn launch_alone(shared: &Arc<Shared>, id: RunId, work: impl Work) {
    tokio::spawn(launch(
        shared.clone(),
        id,
        shared.engine(),
        Job::default(),
        Turn::default(),
        work,
    ));
}

pub async fn launch(
    shared: Arc<Shared>,
    id: RunId,
    engine: Engine,
    mut job: Job,
    turn: Turn,
    work: impl Work,
) {
    let Turn { after, mut next } = turn;
    let is_alone = after.is_none() && next.is_none();
    if let Some(after) = after {
        (job.spent, job.time) = after.await.unwrap_or_default();
    }
    let (mut spent, mut time) = (job.spent, job.time);
    let mut pass_turn = |run: Option<&Run>| {
        if let Some(run) = run {
            spent += run.log.spent;
            time += Duration::from_secs_f64(run.log.seconds);
        }
        next.take().map(|next| next.send((spent, time)));
    };
    let start = |run: &mut Run| {
        run.is_active().then_some(())?;
        let settings = engine.config.settings(&real(&run.path));
        run.has_model = settings.as_ref().is_ok_and(|it| it.names_model());
        job.asks_approval = settings.as_ref().is_ok_and(|it| it.approve_steps);
        (run.is_autonomous, run.is_paused) = (!job.asks_approval, false);
        let changed = run.changes.subscribe();
        let task = Task::start(&engine, job, |context| {
            let follower = Follower::new(shared.clone(), id, context, changed);
            // A panic must end the run and pass on its account, as any failure does.
            let following = tokio::spawn(follower.run(work, settings));
            async { following.await.unwrap_or_else(|it| Ok(End(Ending::Failed, it.to_string()))) }
        });
        for hint in run.hints.iter().filter(|hint| !run.log.hints.contains(&hint.text)) {
            task.context().command(Command::Hint { text: hint.text.clone() });
        }
        run.context = Some(task.context());
        run.set_clock();
        Some((task, format!("{} {}", run.doing(), run.title), run.title.clone()))
    };
    let Some((mut task, heading, title)) = shared.update(id, start).flatten() else {
        return pass_turn(None);
    };

    let mut progress = Progress::begin(&shared, Some(id), &heading).await;
    let mut is_announced = false;
    while let Some(event) = task.next_event().await {
        if !shared.state().is_shutting_down {
            progress.show(&event).await;
        }
        take_in(&shared, id, event);
        let ready = shared.update(id, |run| {
            run.offer.as_ref().filter(|_| !is_announced)?;
            pass_turn(Some(run));
            Some((run.noun(), run.message.clone()))
        });
        if let Some((noun, caveat)) = ready.flatten() {
            is_announced = true;
            progress.end(&format!("{noun} ready")).await;
            announce(&shared, id, &title, noun, &caveat).await;
        }
    }
    let End(ending, message) = task.finish().await.unwrap_or_else(|error| match error {
        Error::Stopped => End(Ending::Stopped, String::new()),
        error => End(Ending::Failed, error.to_string()),
    });
    let is_shutting_down = shared.state().is_shutting_down;
    let lacks_model = shared.update(id, |run| {
        run.is_out_of_budget =
            run.context.take().is_some_and(|it| it.update_job(|job| job.exhausted.is_some()));
        (run.ending, run.offer, run.approval) = (Some(ending), None, None);
        run.message.clone_from(&message);
        run.revision += 1;
        run.set_clock();
        run.update_page();
        if ending == Ending::Stopped && !is_shutting_down {
            run.dismiss();
        }
        pass_turn(Some(run));
        ending == Ending::Unproved && !run.has_model
    });
    pass_turn(None);
    if is_shutting_down {
        return;
    }
    end_nodes(&shared, id);
    let summary = match ending {
        _ if shared.update(id, |run| run.has_proved()) == Some(true) => "proved",
        Ending::Applied => "applied",
        Ending::Reported(true) => "done",
        Ending::Reported(false) => "something is left",
        Ending::Stopped => "stopped",
        Ending::Failed => "failed",
        _ => "not proved",
    };
    progress.end(summary).await;

    // Our plugins show the rest in the lens and the panel, with no pop-up.
    let (editor, note) = (shared.editor(), format!("{title}: {message}"));
    match ending {
        Ending::Applied | Ending::Stopped => {}
        Ending::Reported(_) => drop(show_whiteboard(&shared, id).await),
        Ending::Failed => notify(&shared, MessageType::ERROR, &note).await,
        Ending::Moot => notify(&shared, MessageType::INFO, &note).await,
        _ if !editor.is_extended => notify(&shared, MessageType::INFO, &note).await,
        // Neovim would stop everything to ask.
        _ if lacks_model == Some(true) && is_alone && !editor.is_neovim => {
            offer_model(&shared, id, &title).await
        }
        _ => {}
    }
}

fn take_in(shared: &Shared, id: RunId, event: Event) {
    let state = &mut *shared.state();
    let Some(run) = state.runs.get_mut(&id) else { return };
    match event {
        Event::Activity { text } => run.message = text,
        Event::Budgeted { cost, tokens } => run.budget = Some((cost, tokens)),
        Event::HoleStarted { place } => {
            (run.goal, run.revision) = (Some(place.goal), run.revision + 1)
        }
        Event::Run { folder, entry } => {
            run.folder = Some(folder);
            let nodes = run.apply(&entry).into_iter();
            state.outgoing.extend(nodes.map(|node| Outgoing::Node(NodeChange { run: id, node })));
            run.update_page();
        }
        Event::Streamed { kind: StreamKind::Notice | StreamKind::Retry, text, .. } => {
            run.message = text
        }
        Event::Streamed { call, kind, text } if run.tree.stream(&call, kind, &text) => {
            state.send_piece(Piece {
                run: id,
                node: call,
                is_reasoning: kind == StreamKind::Reasoning,
                text,
            });
        }
        _ => {}
    }
}

/// A run that was cut short logs no end, which would leave its agents shown as running.
fn end_nodes(shared: &Shared, id: RunId) {
    let state = &mut *shared.state();
    let nodes = state.runs.get_mut(&id).into_iter().flat_map(|run| run.tree.end()).cloned();
    state.outgoing.extend(nodes.map(|node| Outgoing::Node(NodeChange { run: id, node })));
    shared.has_news.notify_one();
}

async fn announce(shared: &Arc<Shared>, id: RunId, title: &str, noun: &str, caveat: &str) {
    if !shared.editor().is_extended {
        let caveat = if caveat.is_empty() { String::new() } else { format!(", but {caveat}") };
        let message =
            format!("a {noun} for {title} is ready{caveat}. Apply it from the code actions.");
        notify(shared, MessageType::INFO, &message).await;
    }
    if noun == "statement" {
        let shared = shared.clone();
        tokio::spawn(async move { show_whiteboard(&shared, id).await });
    }
}

/// Once, the first time that automation is not enough.
async fn offer_model(shared: &Arc<Shared>, id: RunId, title: &str) {
    let question = format!(
        "automation did not prove {title}. A language model may; it would be sent this file."
    );
    if std::mem::replace(&mut shared.state().has_offered_model, true)
        || !confirm(shared, MessageType::INFO, &question, "Choose a model…").await
    {
        return;
    }
    let place = {
        let state = shared.state();
        let run = state.runs.get(&id);
        run.and_then(|run| {
            Some(Place::new(run.uri.clone(), state.buffers.get(&run.path)?.range(run.place?)))
        })
    };
    if let Some(place) = place
        && let Err(error) = commands::prove(shared, commands::PROVE_WITH_MODEL, place).await
    {
        notify(shared, MessageType::ERROR, &error.message).await;
    }
}
