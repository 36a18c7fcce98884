//! One module a command.

pub mod batch;
pub mod bench;
pub mod doctor;
pub mod draft;
pub mod formalize;
pub mod index;
pub mod inspect;
pub mod lsp;
pub mod mcp;
pub mod prove;
pub mod runs;
pub mod search;
pub mod setup;
pub mod sorries;
pub mod try_candidates;
pub mod workflow;

use std::io::Read;
use std::path::{Path, PathBuf};

use amends_engine::{Engine, Selection, Target, Task, select};
use amends_lean::{Hole, read_text_file};
use amends_protocol::HolePlace;
use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;

use crate::report::View;
use crate::terminal::inert;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done = 0,
    SomethingLeft = 1,
    Failed = 2,
}

/// What the command line names; with no target, the project.
fn targets_of(targets: &[String]) -> Result<Vec<Target>> {
    let mut targets = targets.iter().map(|target| Target::parse(target)).collect::<Vec<_>>();
    if targets.is_empty() {
        targets.push(Target::project()?);
    }
    Ok(targets)
}

fn selection(targets: &[String]) -> Result<Vec<Selection>> {
    Ok(select(&targets_of(targets)?)?)
}

async fn holes_of(
    engine: &Engine,
    file: &Selection,
    progress: &ProgressBar,
) -> amends_engine::Result<Vec<Hole>> {
    progress.set_prefix(inert(&file.shown.to_string_lossy()));
    progress.set_message(engine.opening_activity(&file.path));
    let settings = engine.config.settings(&file.path)?;
    file.holes(&engine.open(&file.path, file.source.text(), &settings).await?).await
}

/// The first signal lets what was found so far be written; the second does not wait.
fn stop_on_signal(context: amends_engine::Context) {
    tokio::spawn(async move {
        amends_lean::platform::stop_signal().await;
        context.command(amends_protocol::Command::Stop);
        amends_lean::platform::stop_signal().await;
        crate::tui::restore();
        amends_lean::platform::exit_now(Exit::Failed as i32);
    });
}

/// Shows the events of a task that needs no steering, and gives its result.
async fn follow<T: Send + 'static>(mut task: Task<T>, view: &mut View) -> T {
    stop_on_signal(task.context());
    while let Some(event) = task.next_event().await {
        view.show(event);
    }
    view.hide_progress();
    view.show_spend();
    task.finish().await
}

/// Refuses a name for output that may be a slip for one of the user's own files.
fn check_ending(path: PathBuf, ending: &str) -> Result<PathBuf> {
    let has_ending = path.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending));
    ensure!(has_ending, "{} would be overwritten; name a `.{ending}` file", path.display());
    Ok(path)
}

pub fn heading(place: &HolePlace) -> String {
    inert(&place.to_string())
}

/// The string `field` of each JSON line in the file at `path`; `-` is standard input.
pub fn read_json_lines(path: &Path, field: &str) -> Result<Vec<String>> {
    let mut text = String::new();
    match path == Path::new("-") {
        true => drop(std::io::stdin().read_to_string(&mut text).context("standard input")?),
        false => text = read_text_file(path)?,
    }
    let lines = text.trim_start_matches('\u{feff}').lines().enumerate();
    let lines = lines.filter(|(_, line)| !line.trim().is_empty()).map(|(index, line)| {
        let place = || {
            format!(
                "{}:{}: expected a JSON object with the string `{field}`",
                path.display(),
                index + 1
            )
        };
        let object = serde_json::from_str::<serde_json::Value>(line).with_context(place)?;
        object[field].as_str().map(str::to_owned).with_context(place)
    });
    lines.collect()
}
