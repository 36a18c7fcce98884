//! A project run's live status and its activity log, for other programs to read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use amends_protocol::HoleReport;
use amends_store::{append_working_file, write_working_file};
use serde::Serialize;
use serde_json::{Value, json};

const STATUS_FILE: &str = ".amends/status.json";
const ACTIVITY_FILE: &str = ".amends/activity.jsonl";
/// The log has the whole order.
const FILES_SHOWN: usize = 50;
/// Only what was remembered comes faster than this.
const INTERVAL: Duration = Duration::from_millis(20);

#[derive(Default, Serialize)]
struct Status {
    state: &'static str,
    active: BTreeSet<PathBuf>,
    files: usize,
    files_done: usize,
    /// By status.
    holes: BTreeMap<String, usize>,
}

pub struct Monitor {
    root: PathBuf,
    workflow: &'static str,
    status: Status,
    queue: BTreeMap<usize, PathBuf>,
    ranks: BTreeMap<PathBuf, usize>,
    written: Option<Instant>,
}

fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}

impl Monitor {
    pub fn new(root: &Path, workflow: &'static str) -> Monitor {
        let (status, queue, ranks) =
            (Status { state: "running", ..Status::default() }, BTreeMap::new(), BTreeMap::new());
        Monitor { root: root.to_owned(), workflow, status, queue, ranks, written: None }
    }

    /// The proofs matter more than the record of them, so a failure here stops nothing.
    pub fn log(&mut self, event: &str, mut fields: Value) {
        (fields["event"], fields["time"]) = (event.into(), now().into());
        let mut result = append_working_file(&self.root, ACTIVITY_FILE, &format!("{fields}\n"));
        if event != "hole_finished" && event != "file_finished"
            || self.written.is_none_or(|it| it.elapsed() >= INTERVAL)
        {
            let mut status = json!(self.status);
            status["queue"] = json!(self.queue.values().take(FILES_SHOWN).collect::<Vec<_>>());
            (status["format"], status["workflow"]) = (1.into(), self.workflow.into());
            (status["process"], status["time"]) = (std::process::id().into(), now().into());
            result =
                result.and(write_working_file(&self.root, STATUS_FILE, &format!("{status:#}\n")));
            self.written = Some(Instant::now());
        }
        if let Err(error) = result {
            tracing::info!("{error}");
        }
    }

    pub fn planned(&mut self, order: Vec<&super::Measures>, by: &str) {
        self.status.files += order.len();
        self.queue = order.iter().map(|it| it.file.clone()).enumerate().collect();
        self.ranks = self.queue.iter().map(|(rank, file)| (file.clone(), *rank)).collect();
        self.log("planned", json!({ "workflow": self.workflow, "by": by, "files": order }));
    }

    pub fn assigned(&mut self, file: &Path) {
        self.ranks.get(file).and_then(|rank| self.queue.remove(rank));
        self.status.active.insert(file.to_owned());
        self.log("file_assigned", json!({ "file": file }));
    }

    pub fn hole_finished(&mut self, report: &HoleReport) {
        *self.status.holes.entry(report.status.to_string()).or_default() += 1;
        self.log("hole_finished", json!(report));
    }

    pub fn file_finished(&mut self, file: &Path, error: Option<String>) {
        self.status.active.remove(file);
        self.status.files_done += 1;
        self.log("file_finished", json!({ "file": file, "error": error }));
    }

    pub fn finished(&mut self, state: &'static str) {
        self.status.state = state;
        self.log("finished", json!({ "state": state, "holes": self.status.holes }));
    }
}
