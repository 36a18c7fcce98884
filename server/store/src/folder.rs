//! One run's folder, owned by one process at a time.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use amends_protocol::{Entry, RUN_FORMAT, RunEvent};
use serde_json::Value;

use crate::files::{call_path, files_of};
use crate::journal::{append_line, take_lock, whole_lines};
use crate::working::{ignore_working_folder, make_folders, refuse_link, write_atomically};
use crate::{Error, Result};

const LOG_FILE: &str = "events.jsonl";
const LOCK_FILE: &str = "lock";
const DISMISSED_FILE: &str = "dismissed";
pub const RUNS_FOLDER: &str = ".amends/runs";
pub const CONFIG_FILE: &str = "run_config.toml";

#[derive(Debug)]
pub struct RunFolder {
    path: PathBuf,
    log: File,
    /// Where the last whole entry ends.
    length: u64,
    /// The system releases this however the process ends.
    _lock: File,
}

impl RunFolder {
    pub fn is_run(path: &Path) -> bool {
        path.join(LOG_FILE).is_file()
    }

    /// A new, empty run under `.amends/runs` in `project`, named after `title` and the time.
    pub fn create(project: &Path, title: &str) -> Result<RunFolder> {
        let runs = make_folders(project, Path::new(RUNS_FOLDER))?;
        ignore_working_folder(project)?;
        let words =
            title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let slug =
            words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(40).collect::<String>();
        let slug = if slug.is_empty() { "theorem" } else { slug.trim_end_matches('-') };
        let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let name = format!("{slug}-{}", now.replace(['-', ':', 'Z'], "").replace('T', "-"));
        let mut path = runs.join(&name);
        for copy in 2.. {
            match fs::create_dir(&path) {
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
                    path = runs.join(format!("{name}-{copy}"));
                }
                created => {
                    created.map_err(Error::at(&path))?;
                    break;
                }
            }
        }
        Ok(RunFolder::open(&path)?.0)
    }

    /// Takes over a run, with its entries. Mends what a kill can leave: a torn line, missing files.
    pub fn open(path: &Path) -> Result<(RunFolder, Vec<Entry>)> {
        let open = |name: &str| {
            let file = refuse_link(path.join(name))?;
            OpenOptions::new()
                .create(true)
                .read(true)
                .append(true)
                .open(&file)
                .map_err(Error::at(&file))
        };
        let lock = open(LOCK_FILE)?;
        take_lock(&lock).map_err(|error| match error {
            TryLockError::WouldBlock => Error::Busy(path.to_owned()),
            TryLockError::Error(error) => Error::at(path)(error),
        })?;
        let (mut log, log_path, mut bytes) = (open(LOG_FILE)?, path.join(LOG_FILE), Vec::new());
        log.read_to_end(&mut bytes).map_err(Error::at(&log_path))?;
        let whole = whole_lines(&bytes);
        let entries = parse(whole, &log_path)?;

        let folder =
            RunFolder { path: path.to_owned(), log, length: whole.len() as u64, _lock: lock };
        let latest =
            entries.iter().flat_map(|entry| files_of(&entry.event)).collect::<BTreeMap<_, _>>();
        folder.write_files(latest)?;
        Ok((folder, entries))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Once this returns, the entry survives a crash of the process or the machine. If it fails,
    /// the next entry takes its place and its number.
    pub fn append(&mut self, entry: &Entry) -> Result<()> {
        let mut length = self.length;
        append_line(&mut self.log, &mut length, entry)
            .map_err(Error::at(&self.path.join(LOG_FILE)))?;
        self.write_files(files_of(&entry.event))?;
        self.length = length;
        Ok(())
    }

    fn write_files(&self, files: impl IntoIterator<Item = (String, Option<String>)>) -> Result<()> {
        for (name, text) in files {
            match text {
                Some(text) => write_atomically(&self.path, &name, &text)?,
                None => {
                    make_folders(&self.path, Path::new(&name).parent().unwrap_or(Path::new("")))?;
                    let _ = fs::remove_file(self.path.join(name));
                }
            }
        }
        Ok(())
    }

    pub fn write_config(&self, text: &str) -> Result<()> {
        write_atomically(&self.path, CONFIG_FILE, text)
    }

    pub fn has_call(&self, call: &str) -> bool {
        self.path.join(call_path(call)).exists()
    }

    /// Keeps the whole of a call, with its prompt, for people to read.
    pub fn write_call(&self, call: &str, record: &Value) -> Result<()> {
        write_atomically(&self.path, &call_path(call), &format!("{record:#}\n"))
    }
}

/// Looking at runs without taking them over.
impl RunFolder {
    /// The runs of `project`, the last to change first.
    pub fn list(project: &Path) -> Vec<PathBuf> {
        let folders = fs::read_dir(project.join(RUNS_FOLDER)).into_iter().flatten().flatten();
        let dated = |path: PathBuf| Some((RunFolder::changed(&path)?, path));
        let mut runs = folders.filter_map(|entry| dated(entry.path())).collect::<Vec<_>>();
        runs.sort();
        runs.into_iter().rev().map(|(_, path)| path).collect()
    }

    pub fn read(path: &Path) -> Result<Vec<Entry>> {
        // A link to a device would be read without end.
        let log = refuse_link(path.join(LOG_FILE))?;
        parse(whole_lines(&fs::read(&log).map_err(Error::at(&log))?), &log)
    }

    /// The size of its log, which grows with each entry.
    pub fn size(path: &Path) -> u64 {
        path.join(LOG_FILE).metadata().map_or(0, |it| it.len())
    }

    /// When its log last changed.
    pub fn changed(path: &Path) -> Option<SystemTime> {
        path.join(LOG_FILE).metadata().ok()?.modified().ok()
    }

    /// The record of a call, with its prompt. If it never succeeded, that of a failed attempt.
    pub fn read_call(path: &Path, call: &str) -> Option<Value> {
        let failed = || {
            let pattern = path.join(call_path(&format!("{call}/failed-")));
            let start = pattern.file_stem()?.to_str()?;
            let files = fs::read_dir(pattern.parent()?).ok()?.flatten();
            let files = files.filter(|it| it.file_name().to_string_lossy().starts_with(start));
            files.map(|it| it.path()).max()
        };
        let file = Some(path.join(call_path(call))).filter(|it| it.exists()).or_else(failed)?;
        serde_json::from_slice(&fs::read(Some(file).filter(|it| it.is_file())?).ok()?).ok()
    }

    /// Whether a process is at work in it.
    pub fn is_live(path: &Path) -> bool {
        crate::Journal::is_in_use(&path.join(LOCK_FILE))
    }

    /// Notes that the user does not want to be offered it again.
    pub fn dismiss(path: &Path) -> Result<()> {
        write_atomically(path, DISMISSED_FILE, "")
    }

    pub fn is_dismissed(path: &Path) -> bool {
        path.join(DISMISSED_FILE).exists()
    }
}

/// A log can come with a cloned project, and what it has used is taken off the user's budget.
fn is_plausible(entry: &Entry) -> bool {
    let is_refund =
        matches!(&entry.event, RunEvent::CallFinished { spent, .. } if spent.known_cost < 0.0);
    (0.0..1e10).contains(&entry.seconds) && !is_refund
}

fn parse(lines: &[u8], path: &Path) -> Result<Vec<Entry>> {
    let parse_line = |(index, line): (usize, &[u8])| {
        let damaged = |reason: String| Error::Damaged(path.to_owned(), index + 1, reason);
        let value: Value =
            serde_json::from_slice(line).map_err(|error| damaged(error.to_string()))?;
        if let Some(format) = value["format"].as_u64().filter(|&format| format > RUN_FORMAT.into())
        {
            return Err(Error::Newer(path.to_owned(), format));
        }
        let entry: Entry =
            serde_json::from_value(value).map_err(|error| damaged(error.to_string()))?;
        if entry.number != index as u64 + 1 {
            Err(damaged("it is out of order".into()))
        } else if !is_plausible(&entry) {
            Err(damaged("its time or cost is impossible".into()))
        } else {
            Ok(entry)
        }
    };
    lines.split_inclusive(|&byte| byte == b'\n').enumerate().map(parse_line).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn whiteboard(number: usize, text: &str) -> Entry {
        Entry {
            number: number as u64,
            seconds: 0.5,
            event: RunEvent::WhiteboardWritten { text: text.into() },
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]

        #[test]
        fn a_log_cut_anywhere_opens_and_goes_on(
            texts in prop::collection::vec("(a|𝕜|\n|\"){0,9}", 1..5),
            cut in any::<prop::sample::Index>(),
        ) {
            let project = tempfile::tempdir().unwrap();
            let mut folder = RunFolder::create(project.path(), "t").unwrap();
            let all = texts.iter().enumerate().map(|(index, text)| whiteboard(index + 1, text));
            let mut all = all.collect::<Vec<_>>();
            all.iter().for_each(|entry| folder.append(entry).unwrap());
            let path = folder.path().to_owned();
            drop(folder);
            let bytes = fs::read(path.join(LOG_FILE)).unwrap();
            let kept = &bytes[..cut.index(bytes.len() + 1)];
            fs::write(path.join(LOG_FILE), kept).unwrap();

            all.truncate(kept.iter().filter(|&&byte| byte == b'\n').count());
            let (mut folder, entries) = RunFolder::open(&path).unwrap();
            prop_assert_eq!(&entries, &all);
            all.push(whiteboard(all.len() + 1, "next"));
            folder.append(all.last().unwrap()).unwrap();
            drop(folder);
            prop_assert_eq!(RunFolder::open(&path).unwrap().1, all);
        }
    }

    #[test]
    fn an_entry_whose_files_cannot_be_written_gives_way_to_the_next() {
        let project = tempfile::tempdir().unwrap();
        let mut folder = RunFolder::create(project.path(), "t").unwrap();
        let obstacle = folder.path().join("WHITEBOARD.md");
        fs::create_dir(&obstacle).unwrap();
        assert!(folder.append(&whiteboard(1, "lost")).is_err());
        fs::remove_dir(obstacle).unwrap();
        folder.append(&whiteboard(1, "kept")).unwrap();
        assert_eq!(RunFolder::read(folder.path()).unwrap(), [whiteboard(1, "kept")]);
    }

    #[test]
    fn one_process_owns_a_run() {
        let project = tempfile::tempdir().unwrap();
        let folder = RunFolder::create(project.path(), "Nat.add_comm").unwrap();
        assert!(folder.path().file_name().unwrap().to_str().unwrap().starts_with("nat-add-comm-2"));
        std::assert_matches!(RunFolder::open(folder.path()), Err(Error::Busy(_)));
        assert_ne!(
            RunFolder::create(project.path(), "Nat.add_comm").unwrap().path(),
            folder.path()
        );
    }

    #[test]
    fn a_newer_format_is_named_as_such() {
        let line = b"{\"number\":1,\"event\":\"started\",\"format\":2}\n";
        std::assert_matches!(parse(line, Path::new("log")), Err(Error::Newer(_, 2)));
    }

    #[cfg(unix)]
    #[test]
    fn nothing_is_written_through_a_link() {
        let (project, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        std::os::unix::fs::symlink(elsewhere.path(), project.path().join(".amends")).unwrap();
        std::assert_matches!(RunFolder::create(project.path(), "t"), Err(Error::Link(_)));
        assert_eq!(fs::read_dir(elsewhere.path()).unwrap().count(), 0);
    }

    #[test]
    fn a_log_cannot_add_to_a_budget() {
        let spent = amends_protocol::Spent { known_cost: -9.0, ..Default::default() };
        let refund =
            RunEvent::CallFinished { call: "c".into(), spent, duration: 0.0, reply: Value::Null };
        for entry in [
            Entry { seconds: -1.0, ..whiteboard(1, "") },
            Entry { event: refund, ..whiteboard(1, "") },
        ] {
            let line = serde_json::to_string(&entry).unwrap() + "\n";
            std::assert_matches!(parse(line.as_bytes(), Path::new("log")), Err(Error::Damaged(..)));
        }
    }

    #[cfg(unix)]
    #[test]
    fn no_log_is_read_through_a_link() {
        let run = tempfile::tempdir().unwrap();
        fs::write(run.path().join("other"), "").unwrap();
        std::os::unix::fs::symlink("other", run.path().join(LOG_FILE)).unwrap();
        std::assert_matches!(RunFolder::read(run.path()), Err(Error::Link(_)));
    }
}
