//! What the user does to a run once it is there.

use std::time::Duration;

use amends_engine::Unfinished;
use amends_lean::Source;
use amends_lean::text::apply_edits;
use amends_protocol::Command;
use tower_lsp_server::jsonrpc::Result;

use super::{Ending, Run};
use crate::deliver::{remove_views, show_text};
use crate::extension::{Diff, Hint, RunId, ShowDiff};
use crate::requests::{no_such_run, refuse};
use crate::state::Shared;

impl Run {
    fn stop(&mut self) {
        match &self.context {
            Some(context) => context.command(Command::Stop),
            None => self.ending = self.ending.or(Some(Ending::Stopped)),
        }
    }

    /// Its folder stays, but is not offered after a reload.
    pub(super) fn dismiss(&self) {
        if let Some(Err(error)) = self.folder.as_deref().map(Unfinished::dismiss) {
            tracing::warn!("{error}");
        }
    }
}

/// Stopping the hole in hand also drops those that wait behind it, or the spending would go on.
pub fn stop(shared: &Shared, id: RunId) {
    let mut state = shared.state();
    let Some(run) = state.runs.get_mut(&id) else { return };
    let request = (run.context.is_some() && run.offer.is_none()).then_some(run.request);
    run.stop();
    state
        .runs
        .retain(|_, it| Some(it.request) != request || !it.is_active() || it.context.is_some());
    shared.has_news.notify_one();
}

pub fn steer(shared: &Shared, id: RunId, command: Command) -> Result<()> {
    if command == Command::Stop {
        stop(shared, id);
        return Ok(());
    }
    let steering = |run: &mut Run| {
        let context = run.context.as_ref().filter(|_| run.is_steerable());
        let context = context.ok_or_else(|| refuse("no model is at work in this run"))?;
        if let Command::Hint { text } = &command {
            run.hints.push(Hint { text: text.clone(), is_read: false });
        }
        context.command(command);
        Ok(())
    };
    shared.update(id, steering).ok_or_else(no_such_run)?
}

/// The run applies its edit once that is verified on the text as it is now.
pub fn accept(shared: &Shared, id: RunId) -> Result<()> {
    let accepting = |run: &mut Run| {
        run.is_accepted = run.offer.is_some();
        run.changes.send_replace(());
        run.is_accepted
    };
    shared
        .update(id, accepting)
        .ok_or_else(no_such_run)?
        .then_some(())
        .ok_or_else(|| refuse("this run has nothing to apply"))
}

pub fn discard(shared: &Shared, id: RunId) {
    stop(shared, id);
    shared.update(id, |run| run.dismiss());
    shared.state().forget(id);
}

pub async fn show_diff(shared: &Shared, id: RunId) -> Result<()> {
    let (path, before, diff) = {
        let state = shared.state();
        let run = state.runs.get(&id).ok_or_else(no_such_run)?;
        let buffer = state.buffers.get(&run.path);
        let (buffer, offer) =
            buffer.and_then(|it| Some((it, run.current_offer(it)?))).ok_or_else(|| {
                refuse("it is being checked on the edited text; try again in a moment")
            })?;
        let (before, title) = (buffer.text(), format!("{}: {}", run.title, run.noun()));
        let after = apply_edits(&before, &offer.edits);
        (run.path.clone(), before, Diff { run: id, title, uri: run.uri.clone(), after })
    };
    if shared.editor().is_extended {
        shared.client.send_notification::<ShowDiff>(diff).await;
        return Ok(());
    }
    let name = std::path::Path::new(path.file_name().unwrap_or_default());
    let text = Source::new(before).diff(name, &Source::new(diff.after));
    show_text(shared, &format!("run-{id}.diff"), &text).await.map_err(refuse)
}

/// Ends every run so that the next server can resume it, and waits for their calls to be logged.
pub async fn suspend_all(shared: &Shared) {
    {
        let mut state = shared.state();
        state.is_shutting_down = true;
        state.runs.values_mut().for_each(Run::stop);
    }
    let ending = async {
        while shared.state().runs.values().any(|run| run.context.is_some()) {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    let _ = tokio::time::timeout(Duration::from_secs(1), ending).await;
    remove_views();
}
