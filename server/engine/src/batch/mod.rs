//! Work frozen into shards, which run anywhere and in any order, and are merged afterwards.

mod merge;
mod plan;
mod shard;

use std::path::{Component, Path, PathBuf};

use amends_lean::text::digest;
use amends_lean::{Span, cache_folder, read_text_file};
use amends_protocol::{HoleReport, Settings, Spent};
use amends_store::Journal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Table;

pub use self::merge::{Merge, Progress};
pub use self::plan::{MOST_SHARDS, Spread};
pub use self::shard::Shard;
use crate::bench::{Contest, Row, Sample};
use crate::{Error, Result};

const FORMAT: u32 = 1;
const MANIFEST: &str = "manifest.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    /// The flags that were given, without the budgets that shards divide.
    pub settings: Table,
    /// Set for a benchmark.
    pub contest: Option<Contest>,
    /// How many shards may run at the same time.
    pub at_once: usize,
    pub requests_per_minute: Option<f64>,
    pub shards: Vec<Share>,
}

/// One shard's part of the work and of the budget.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Share {
    pub files: usize,
    pub holes: usize,
    max_tokens: u64,
    max_cost: f64,
}

/// A file as it was when the batch was planned.
#[derive(Serialize, Deserialize)]
struct Frozen {
    path: PathBuf,
    text: String,
    holes: Vec<Span>,
}

/// What a shard works on.
#[derive(Default, Serialize, Deserialize)]
struct Load {
    files: Vec<Frozen>,
    samples: Vec<Sample>,
}

/// One line of a shard's results.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    /// With the indices of its file in the shard and of the hole in that.
    Hole {
        at: (usize, usize),
        report: Box<HoleReport>,
        script: Option<String>,
    },
    Row(Box<Row>),
    /// One call to a model, so that a shard that starts again has only what is left.
    Spent(Spent),
    /// Why the shard could not do all of its work.
    Failed(String),
    Finished {},
}

/// A planned batch. Its paths are relative to the current folder.
pub struct Batch {
    pub folder: PathBuf,
    pub manifest: Manifest,
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = std::fs::read(path).map_err(amends_lean::Error::at(path))?;
    serde_json::from_slice(&bytes)
        .map_err(|error| Error::Input(format!("{} is damaged: {error}", path.display())))
}

fn is_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

impl Batch {
    pub fn open(folder: &Path) -> Result<Batch> {
        let path = folder.join(MANIFEST);
        if !path.exists() {
            let folder = folder.display();
            return Err(Error::Input(format!(
                "{folder} holds no batch; `amends batch plan` makes one"
            )));
        }
        if read_json::<serde_json::Value>(&path)?["format"].as_u64() > Some(FORMAT.into()) {
            return Err(Error::Input(format!("{} is from a newer Amends", path.display())));
        }
        Ok(Batch { folder: folder.to_owned(), manifest: read_json(&path)? })
    }

    /// A batch can arrive with a cloned project. This file, outside it, says that the user planned it.
    fn receipt(&self) -> Result<PathBuf> {
        let folder = self.folder.canonicalize().map_err(amends_lean::Error::at(&self.folder))?;
        let manifest = read_text_file(&folder.join(MANIFEST))?;
        Ok(cache_folder().join("batches").join(digest(&format!("{folder:?}{manifest}"))))
    }

    /// Fails unless this user planned it, since it chooses models, addresses and budgets.
    pub fn check_own(&self) -> Result<()> {
        if self.receipt()?.exists() {
            return Ok(());
        }
        let manifest = self.folder.join(MANIFEST);
        Err(Error::Input(format!(
            "this batch was not planned on this account; if you agree with the settings in {}, add --trust",
            manifest.display()
        )))
    }

    /// The settings that any project may choose, which are all that merging needs.
    pub fn harmless_settings(&self) -> Table {
        let mut settings = self.manifest.settings.clone();
        settings.retain(|key, _| Settings::PROJECT_KEYS.contains(&key));
        settings
    }

    fn load_path(&self, shard: usize) -> PathBuf {
        self.folder.join(format!("shard-{shard}.json"))
    }

    fn results_path(&self, shard: usize) -> PathBuf {
        self.folder.join(format!("results-{shard}.jsonl"))
    }

    fn load(&self, shard: usize) -> Result<Load> {
        let path = self.load_path(shard);
        let load: Load = read_json(&path)?;
        let is_sound = |file: &Frozen| {
            is_inside(&file.path)
                && file.path.extension().is_some_and(|it| it == "lean")
                && file.holes.iter().all(|hole| file.text.get(hole.range()).is_some())
        };
        match load.files.iter().all(is_sound) && load.samples.iter().all(Sample::is_sound) {
            true => Ok(load),
            false => Err(Error::Input(format!("{} is damaged", path.display()))),
        }
    }

    fn lines(&self, shard: usize) -> Result<Vec<Line>> {
        Ok(Journal::read(&self.results_path(shard))?)
    }
}

fn spent_in(lines: &[Line]) -> Spent {
    let mut all = Spent::default();
    for line in lines {
        if let Line::Spent(spent) = line {
            all += *spent;
        }
    }
    all
}

fn rows_in(lines: &[Line]) -> Vec<Row> {
    let row = |line: &Line| if let Line::Row(row) = line { Some((**row).clone()) } else { None };
    lines.iter().filter_map(row).collect()
}
