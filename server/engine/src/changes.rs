//! Every write to a user's file goes through here, so that `undo` can take it back.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use amends_lean::text::digest;
use amends_lean::{Project, Source, is_dependency};
use amends_store::write_working_file;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const FOLDER: &str = ".amends/undo";
const FORMAT: u32 = 1;
const KEPT: usize = 20;

/// What one change did to one file.
#[derive(Clone, Serialize, Deserialize)]
struct Record {
    format: u32,
    /// Relative to the project.
    file: PathBuf,
    before: String,
    /// Digests of the last two texts that we wrote, as a kill can fall between record and write.
    after: Vec<String>,
}

/// All that one command writes.
#[derive(Default)]
pub struct Change(Mutex<(Option<String>, HashMap<PathBuf, Record>)>);

/// The changes of the project at `root`, oldest first.
fn changes(root: &Path) -> Vec<PathBuf> {
    let folder = root.join(FOLDER);
    let is_own = folder.canonicalize().is_ok_and(|real| real == folder);
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().filter(|_| is_own);
    let folders = entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut folders = folders.map(|entry| entry.path()).collect::<Vec<_>>();
    folders.sort();
    folders
}

impl Change {
    /// Replaces the file atomically if it still holds `old`; returns whether it did.
    pub fn replace(&self, path: &Path, old: &Source, new: &Source) -> Result<bool> {
        let path = &path.canonicalize().map_err(amends_lean::Error::at(path))?;
        if Source::read(path)?.raw() != old.raw() {
            return Ok(false);
        }
        let (root, was) = (Project::root_of(path), digest(old.raw()));
        let (name, records) = &mut *self.0.lock().expect("not poisoned");
        // Going back past an edit that the user made in between would lose it.
        if records.get(path).is_some_and(|record| !record.after.contains(&was)) {
            (*name, *records) = Default::default();
        }
        let name = name.get_or_insert_with(|| {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            format!("{:020}-{}", now.as_micros(), std::process::id())
        });
        let is_first = !records.contains_key(path);
        let record = records.entry(path.clone()).or_insert_with(|| Record {
            format: FORMAT,
            file: path.strip_prefix(&root).unwrap_or(path).to_owned(),
            before: old.raw().to_owned(),
            after: Vec::new(),
        });
        record.after = vec![was, digest(new.raw())];
        let place = format!("{FOLDER}/{name}/{}.json", digest(&record.file.to_string_lossy()));
        write_working_file(&root, &place, &serde_json::json!(record).to_string())?;
        // Ours need not sort last: clocks differ, and records can arrive with a cloned project.
        for old in changes(&root).iter().rev().filter(|it| !it.ends_with(&*name)).skip(KEPT - 1) {
            let _ = std::fs::remove_dir_all(old);
        }
        let replaced = old.replace_on_disk(path, new);
        // A record of a write that never was would stand in the way of every later `undo`.
        if is_first && !matches!(replaced, Ok(true)) {
            records.remove(path);
            let _ = std::fs::remove_file(root.join(place));
        }
        Ok(replaced?)
    }
}

fn read(root: &Path, record: &Path) -> Result<(PathBuf, Record)> {
    let refuse = |why: &str| Error::Input(format!("{} {why}", record.display()));
    let text = std::fs::read(record).map_err(amends_lean::Error::at(record))?;
    let record: Record = serde_json::from_slice(&text).map_err(|_| refuse("is damaged"))?;
    if record.format > FORMAT {
        return Err(refuse("is from a newer Amends"));
    }
    // A record can arrive with a cloned project.
    let path = root.join(&record.file);
    let is_own = record.file.components().all(|part| matches!(part, Component::Normal(_)))
        && !is_dependency(&record.file)
        && path.extension().is_some_and(|it| it == "lean" || it == "tex")
        && path.canonicalize().is_ok_and(|real| real == path);
    if is_own {
        Ok((path, record))
    } else {
        Err(refuse(&format!(
            "is about {}, which is not a file of this project",
            record.file.display()
        )))
    }
}

/// Reverts the last change in the project at `root`, wholly or not at all. Gives each file's diff.
pub fn undo(root: &Path, dry_run: bool) -> Result<Vec<(PathBuf, String)>> {
    for change in changes(root).iter().rev() {
        let entries = std::fs::read_dir(change).map_err(amends_lean::Error::at(change))?;
        let mut reverts = Vec::new();
        for entry in
            entries.flatten().filter(|it| it.path().extension().is_some_and(|it| it == "json"))
        {
            let (path, Record { file, before, after, .. }) = read(root, &entry.path())?;
            let now = Source::read(&path)?;
            if now.raw() == before {
                continue;
            }
            if !after.contains(&digest(now.raw())) {
                return Err(Error::Input(format!(
                    "{} was edited after Amends changed it, so nothing was undone; its earlier text is in {}",
                    file.display(),
                    entry.path().display()
                )));
            }
            amends_lean::check_writable(&path)?;
            reverts.push((file, path, now, Source::new(before)));
        }
        reverts.sort_by(|a, b| a.0.cmp(&b.0));
        for (file, path, now, before) in reverts.iter().filter(|_| !dry_run) {
            if !now.replace_on_disk(path, before)? {
                return Err(Error::Input(format!("{} is being edited; try again", file.display())));
            }
        }
        if !dry_run {
            std::fs::remove_dir_all(change).map_err(amends_lean::Error::at(change))?;
        }
        // One that the user has taken back by other means is passed over.
        if !reverts.is_empty() {
            return Ok(reverts
                .into_iter()
                .map(|(file, _, now, before)| (file.clone(), now.diff(&file, &before)))
                .collect());
        }
    }
    Err(Error::Input(format!("Amends has made no change in {} that it could undo", root.display())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_can_be_undone_among_records_with_later_names() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        for index in 0..KEPT {
            std::fs::create_dir_all(root.join(FOLDER).join(format!("z{index}"))).unwrap();
        }
        let path = root.join("A.lean");
        std::fs::write(&path, "old").unwrap();
        let (old, new) = (Source::new("old".into()), Source::new("new".into()));
        assert!(Change::default().replace(&path, &old, &new).unwrap());
        undo(&root, false).unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
    }
}
