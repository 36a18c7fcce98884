//! Notices when what a run was asked about is no longer there.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;

use crate::extension::RunId;
use crate::state::Shared;

pub const GONE: &str = "the text that it was to replace is gone, so the search has stopped";
/// How long a half-typed bracket or comment may hide the statement before it counts as changed.
const STATEMENT_PATIENCE: Duration = Duration::from_secs(1);

/// Returns, with the reason, once there is no point in going on.
pub async fn watch_statement(
    shared: Arc<Shared>,
    id: RunId,
    mut changed: watch::Receiver<()>,
) -> &'static str {
    while changed.changed().await.is_ok() {
        if shared.statement_of(id) == Statement::Same {
            continue;
        }
        tokio::time::sleep(STATEMENT_PATIENCE).await;
        match shared.statement_of(id) {
            Statement::Changed => return "the statement changed, so the search has stopped",
            Statement::Gone => break,
            Statement::Same | Statement::Unreadable => {}
        }
    }
    GONE
}

#[derive(PartialEq)]
pub enum Statement {
    Same,
    Changed,
    Gone,
    /// The file is closed, or the place is inside a comment for now.
    Unreadable,
}

impl Shared {
    pub fn statement_of(&self, id: RunId) -> Statement {
        let state = self.state();
        let Some((run, place)) = state.runs.get(&id).and_then(|run| Some((run, run.place?))) else {
            return Statement::Gone;
        };
        let Some(was) = &run.statement else { return Statement::Same };
        let now = state.buffers.get(&run.path).and_then(|buffer| {
            let declaration = buffer.declaration_at(place.start);
            let declaration =
                declaration.filter(|it| !run.fills_hole() || it.holes.contains(&place));
            Some(buffer.statement_words(declaration?))
        });
        match now {
            Some(now) if now == *was => Statement::Same,
            Some(_) => Statement::Changed,
            None => Statement::Unreadable,
        }
    }
}
