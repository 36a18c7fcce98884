//! A run's settings on disk, and taking a run up again.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use amends_lean::text::{digest, relocate};
use amends_lean::{Source, Span, cache_folder, read_text_file};
use amends_protocol::{RunState, Settings};
use amends_store::{CONFIG_FILE, RunFolder};
use toml::Table;

use crate::{Error, Result, Selection};

/// These choose where data and money go, so they count only in a run that this user started.
const OWN_KEYS: [&str; 10] = [
    "model",
    "planner_model",
    "worker_model",
    "provider_url",
    "isolation",
    "lean_project",
    "max_time",
    "max_tokens",
    "max_cost",
    "on_budget_out",
];
const PLAIN_KEYS: [&str; 11] = [
    "requests_per_minute",
    "effort",
    "conclude_after",
    "parallelism",
    "verifier",
    "planner",
    "repair_rounds",
    "history_budget",
    "on_rate_limited",
    "automation",
    "time_per_sorry",
];

/// Dollars or seconds; no real run comes near.
const MOST_SPENT: f64 = 1e9;

/// A run can arrive with a cloned project. This file, outside it, says that it was started here.
fn receipt(folder: &Path, config: &str) -> PathBuf {
    cache_folder().join("runs").join(digest(&format!("{folder:?}{config}")))
}

pub(super) fn save_settings(folder: &RunFolder, settings: &Settings) -> Result<()> {
    let mut table = Table::try_from(settings).map_err(|error| Error::Input(error.to_string()))?;
    table.retain(|key, _| OWN_KEYS.contains(&key) || PLAIN_KEYS.contains(&key));
    // An address can have a password or a key in it.
    table.retain(|key, url| key != "provider_url" || !url.to_string().contains(['@', '?']));
    let config = table.to_string();
    let receipt = receipt(folder.path(), &config);
    let _ = std::fs::create_dir_all(cache_folder().join("runs"))
        .and_then(|()| std::fs::write(receipt, ""));
    Ok(folder.write_config(&config)?)
}

/// A run that this process has taken over, to go on with.
#[derive(Debug)]
pub struct SavedRun {
    pub(super) folder: RunFolder,
    pub(crate) state: RunState,
    /// Its settings, which go between the project's and the flags.
    pub settings: Table,
    is_own: bool,
}

impl SavedRun {
    pub fn is_at(path: &Path) -> bool {
        RunFolder::is_run(path)
    }

    pub fn open(path: &Path) -> Result<SavedRun> {
        let path = &path.canonicalize().map_err(amends_lean::Error::at(path))?;
        let (folder, entries) = RunFolder::open(path)?;
        if entries.is_empty() {
            return Err(Error::Input(format!(
                "the run {} ended before it began; start a new one",
                path.display()
            )));
        }
        let mut state = RunState::default();
        entries.iter().for_each(|entry| state.apply(entry));
        if let Some(workflow) = &state.problem.workflow {
            return Err(Error::Input(format!(
                "a run of `{workflow}` cannot be resumed; ask again"
            )));
        }
        // A log can arrive with a cloned project, and what it has spent is taken from the budget.
        if !(0.0..=MOST_SPENT).contains(&state.spent.known_cost)
            || !(0.0..=MOST_SPENT).contains(&state.seconds)
        {
            let run = path.display();
            return Err(Error::Input(format!("the log of {run} is damaged; start a new run")));
        }
        let file = path.join(CONFIG_FILE);
        let config = read_text_file(&file)?;
        let is_own = receipt(path, &config).exists();
        let mut settings: Table =
            config.parse().map_err(|error| Error::Settings(file, format!("{error}")))?;
        settings.retain(|key, _| PLAIN_KEYS.contains(&key) || is_own && OWN_KEYS.contains(&key));
        Ok(SavedRun { folder, state, settings, is_own })
    }

    /// Raises its budget to what it has used, and this much more.
    pub fn extend(&mut self, cost: f64, tokens: u64, time: Duration) {
        let RunState { spent, seconds, .. } = &self.state;
        let tokens = i64::try_from(spent.output_tokens.saturating_add(tokens)).unwrap_or(i64::MAX);
        self.settings.insert("max_cost".into(), (spent.known_cost + cost).into());
        self.settings.insert("max_tokens".into(), tokens.into());
        self.settings.insert("max_time".into(), (seconds + time.as_secs_f64()).into());
    }

    pub fn project(&self) -> &Path {
        self.folder.path().ancestors().nth(3).unwrap_or(self.folder.path())
    }

    /// The run's hole in its file as that is now; none if the run has no Lean in it.
    pub fn selection(&self) -> Result<Option<Selection>> {
        let Some(hole) = &self.state.problem.hole else { return Ok(None) };
        let path = self.project().join(&hole.file);
        // A link can lead out of the project as well as `..` can.
        let is_inside = hole.file.components().all(|part| matches!(part, Component::Normal(_)))
            && !path.canonicalize().is_ok_and(|real| !real.starts_with(self.project()));
        let file = hole.file.display();
        if !is_inside && !self.is_own
            || path.extension().is_none_or(|extension| extension != "lean")
        {
            return Err(Error::Input(format!(
                "this run is about {file}, which is not a Lean file of its project"
            )));
        }
        let source = Source::read(&path)?;
        let was = Span::at(hole.offset, "sorry".len());
        let span =
            hole.text.get(was.range()).and_then(|_| relocate(&hole.text, was, source.text()));
        let gone = || {
            Error::Input(format!(
                "this run's `sorry` is no longer in {file}, so there is nothing to resume"
            ))
        };
        let places = vec![span.ok_or_else(gone)?];
        let path = path.canonicalize().map_err(amends_lean::Error::at(&path))?;
        Ok(Some(Selection {
            path,
            shown: hole.file.clone(),
            source,
            places,
            is_exact: true,
            is_found: false,
        }))
    }
}
