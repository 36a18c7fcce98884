//! Removes what Amends can make again by itself, and runs only on request.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use amends_lean::{Toolchain, cache_folder, checker_folder};
use amends_store::RunFolder;
use indicatif::HumanBytes;
use walkdir::WalkDir;

use super::Finding;
use crate::terminal::counted;

/// A younger scratch file may belong to a check that is still running.
const SCRATCH_AGE: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Copy)]
pub struct Removal {
    /// Otherwise it is only reported.
    pub is_real: bool,
    pub runs: bool,
}

pub fn check(root: &Path, removal: Removal) -> Vec<Finding> {
    let cache = cache_folder();
    // An open editor starts this one again whenever it needs to.
    let current = Toolchain::find(root).ok().map(|it| checker_folder(&it));
    let current = current.filter(|folder| folder.join("native-passed").exists());
    let is_old = |path: &PathBuf| {
        let age = path.symlink_metadata().and_then(|it| it.modified()).map(|it| it.elapsed());
        matches!(age, Ok(Ok(age)) if age > SCRATCH_AGE)
    };
    let groups = [
        ("indexes", children(&cache, "search/libraries")),
        ("outcomes", children(&cache, "outcomes")),
        (
            "programs",
            children(&cache, "programs")
                .into_iter()
                .filter(|it| Some(it) != current.as_ref())
                .collect(),
        ),
        ("scratch", children(&cache, "scratch").into_iter().filter(is_old).collect()),
    ];
    let caches = groups
        .into_iter()
        .map(|(name, paths)| remove(name, paths, removal.is_real, "amends doctor cleanup"));
    let mut runs = children(root, ".amends/runs");
    runs.retain(|run| RunFolder::is_run(run));
    caches
        .chain([remove(
            "runs",
            runs,
            removal.is_real && removal.runs,
            "amends doctor cleanup --runs",
        )])
        .collect()
}

/// Nothing, if a link leads the folder out of `base`.
fn children(base: &Path, folder: &str) -> Vec<PathBuf> {
    let is_inside = base
        .canonicalize()
        .is_ok_and(|base| base.join(folder).canonicalize().is_ok_and(|it| it == base.join(folder)));
    let entries = fs::read_dir(base.join(folder)).into_iter().flatten().flatten();
    entries.filter(|_| is_inside).map(|entry| entry.path()).collect()
}

fn size(path: &Path) -> u64 {
    let entries = WalkDir::new(path).follow_root_links(false).into_iter().flatten();
    entries
        .filter_map(|entry| entry.metadata().ok())
        .filter(|it| it.is_file())
        .map(|it| it.len())
        .sum()
}

fn remove(name: &str, paths: Vec<PathBuf>, is_real: bool, command: &str) -> Finding {
    let (mut count, mut bytes, mut busy, mut failure) = (0, 0, 0, None);
    for path in paths {
        // Whoever writes in one of these folders holds its lock. Holding it keeps them out meanwhile.
        let lock =
            Some(path.join("lock")).filter(|it| it.is_file()).and_then(|it| File::open(it).ok());
        if is_real
            && lock
                .as_ref()
                .is_some_and(|it| matches!(it.try_lock(), Err(TryLockError::WouldBlock)))
        {
            busy += 1;
            continue;
        }
        let size = size(&path);
        let removed = match is_real {
            false => Ok(()),
            true if path.is_dir() => fs::remove_dir_all(&path),
            true => fs::remove_file(&path),
        };
        match removed {
            Ok(()) => (count, bytes) = (count + 1, bytes + size),
            Err(error) => failure = Some(format!("{} cannot be removed: {error}", path.display())),
        }
    }
    let amount = format!("{} in {}", HumanBytes(bytes), counted(count, "item"));
    match failure {
        Some(failure) => Finding::degraded(name, format!("removed {amount}, but {failure}")),
        None if busy > 0 => Finding::ok(name, format!("removed {amount}, and kept {busy} in use")),
        None if count == 0 => Finding::ok(name, "nothing to remove"),
        None if is_real => Finding::ok(name, format!("removed {amount}")),
        None => Finding::ok(name, format!("{amount}, which `{command}` removes")),
    }
}
