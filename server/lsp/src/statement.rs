//! Notices when what a run was asked to prove is no longer there.

use std::sync::Arc;
use std::time::Duration;

use amends_lean::Span;
use amends_lean::outline::declaration_at;
use tokio::sync::watch;

use crate::state::{RunId, Shared};

pub const HOLE_GONE: &str = "the `sorry` is gone, so the search has stopped";
/// How long a half-typed bracket or comment may hide the statement before it counts as changed.
const STATEMENT_PATIENCE: Duration = Duration::from_secs(1);

fn statement_at(text: &str, hole: Span) -> Option<String> {
    let declaration = declaration_at(text, hole.start).filter(|it| it.holes.contains(&hole))?;
    Some(declaration.statement_words(text))
}

/// Returns, with the reason, once there is no point in going on.
pub async fn watch_statement(
    shared: Arc<Shared>,
    id: RunId,
    mut changed: watch::Receiver<()>,
) -> &'static str {
    loop {
        let _ = changed.changed().await;
        if shared.statement_of(id) == Statement::Same {
            continue;
        }
        tokio::time::sleep(STATEMENT_PATIENCE).await;
        match shared.statement_of(id) {
            Statement::Changed => return "the statement changed, so the search has stopped",
            Statement::HoleGone => return HOLE_GONE,
            Statement::Same | Statement::Unreadable => {}
        }
    }
}

#[derive(PartialEq)]
pub enum Statement {
    Same,
    Changed,
    HoleGone,
    /// The file is closed, or the hole is inside a comment for now.
    Unreadable,
}

impl Shared {
    pub fn statement_of(&self, id: RunId) -> Statement {
        let state = self.state();
        let run = &state.runs[&id];
        let Some(hole) = run.hole else { return Statement::HoleGone };
        match state.buffers.get(&run.path).and_then(|buffer| statement_at(&buffer.text(), hole)) {
            Some(statement) if statement == run.statement => Statement::Same,
            Some(_) => Statement::Changed,
            None => Statement::Unreadable,
        }
    }
}
