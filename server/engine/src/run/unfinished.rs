//! Finds the runs on a file that are worth taking up again.

use std::path::{Path, PathBuf};

use amends_lean::outline::{HOLE_WORDS, declaration_at};
use amends_lean::text::relocate;
use amends_lean::{Project, Span};
use amends_protocol::{Entry, ProblemHole, RunEvent};
use amends_store::RunFolder;

use crate::Result;

/// Older runs can still be resumed by their folder.
const LOOKED_AT: usize = 64;

pub struct Unfinished {
    pub folder: PathBuf,
    pub entries: Vec<Entry>,
    /// In the text that was asked about.
    pub hole: Span,
    /// Another process is still at work in it.
    pub is_live: bool,
}

fn hole_in(text: &str, was: &ProblemHole) -> Option<Span> {
    let span = Span::at(was.offset, "sorry".len());
    was.text.get(span.range()).filter(|word| HOLE_WORDS.contains(word))?;
    let hole = relocate(&was.text, span, text)?;
    let statement = |text, at| declaration_at(text, at).map(|it| it.statement_words(text));
    (statement(text, hole.start)? == statement(&was.text, was.offset)?).then_some(hole)
}

impl Unfinished {
    /// For each hole of `text`, its latest run, if that was cut short or its proof never applied.
    pub fn in_file(path: &Path, text: &str) -> Vec<Unfinished> {
        let root = Project::root_of(path);
        let (mut seen, mut found) = (Vec::new(), Vec::new());
        for folder in RunFolder::list(&root).into_iter().take(LOOKED_AT) {
            let entries = RunFolder::read(&folder).unwrap_or_default();
            let Some(RunEvent::Started { problem, .. }) = entries.first().map(|it| &it.event)
            else {
                continue;
            };
            let was = problem
                .hole
                .as_ref()
                .filter(|hole| problem.workflow.is_none() && root.join(&hole.file) == path);
            let Some(hole) = was.and_then(|was| hole_in(text, was)).filter(|it| !seen.contains(it))
            else {
                continue;
            };
            seen.push(hole);
            let has_proof =
                entries.iter().any(|it| matches!(it.event, RunEvent::LeanProofFound { .. }));
            let was_cut = entries.last().is_some_and(|last| match &last.event {
                RunEvent::Finished { message, .. } => {
                    *message == Some(crate::Error::Stopped.to_string())
                }
                _ => true,
            });
            if (has_proof || was_cut) && !RunFolder::is_dismissed(&folder) {
                found.push(Unfinished {
                    is_live: RunFolder::is_live(&folder),
                    folder,
                    entries,
                    hole,
                });
            }
        }
        found
    }

    pub async fn until_released(&self) {
        while RunFolder::is_live(&self.folder) {
            tokio::time::sleep(std::time::Duration::from_millis(500)).await;
        }
    }

    /// Keeps the run in `folder` from being offered again.
    pub fn dismiss(folder: &Path) -> Result<()> {
        Ok(RunFolder::dismiss(folder)?)
    }
}
