//! Folders that appear whole or not at all, and that show whether they are still intact.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{AtPath, Result};
use crate::progress::{Reporter, Stage};

const SEAL: &str = "checksums.json";
const LOCK: &str = "lock";
const LAST_USE: &str = "used";
const UNUSED_FOR: Duration = Duration::from_secs(60 * 24 * 60 * 60);

fn checksum(path: &Path) -> io::Result<u32> {
    let (mut file, mut hasher, mut buffer) =
        (File::open(path)?, crc32fast::Hasher::new(), vec![0; 1 << 18]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.finalize()),
            length => hasher.update(&buffer[..length]),
        }
    }
}

pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Has `fill` write the files, and only then gives the folder its name. The caller holds the lock.
pub fn create(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let draft = folder.with_extension("draft");
    remove(&draft);
    fs::create_dir_all(&draft).at(&draft)?;
    let sealed = fill(&draft).and_then(|()| {
        let mut checksums = BTreeMap::new();
        for path in children(&draft) {
            checksums.insert(
                path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                checksum(&path).at(&path)?,
            );
        }
        fs::write(draft.join(SEAL), serde_json::json!(checksums).to_string()).at(&draft)?;
        remove(folder);
        fs::rename(&draft, folder).at(folder)
    });
    remove(&draft);
    sealed
}

pub fn is_intact(folder: &Path) -> bool {
    let seal = fs::read(folder.join(SEAL)).ok();
    let checksums =
        seal.and_then(|seal| serde_json::from_slice::<BTreeMap<String, u32>>(&seal).ok());
    checksums.is_some_and(|checksums| {
        !checksums.is_empty()
            && checksums
                .iter()
                .all(|(name, &expected)| checksum(&folder.join(name)).ok() == Some(expected))
    })
}

/// A process that has the files open keeps them. What cannot be removed is tried again later.
pub fn remove(folder: &Path) {
    let _ = fs::remove_dir_all(folder);
}

/// Waits for the sole right to write in `folder`, which lasts until the result is dropped.
pub fn lock(folder: &Path, reporter: Reporter) -> Result<File> {
    fs::create_dir_all(folder).at(folder)?;
    let path = folder.join(LOCK);
    let file = File::create(&path).at(&path)?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => reporter.report(Stage::Waiting, 0, 0)?,
            Err(TryLockError::Error(error)) => return Err(error).at(&path),
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// Keeps `folder` from `remove_unused`. A read-only cache needs no such protection.
pub fn mark_used(folder: &Path) {
    let _ = fs::write(folder.join(LAST_USE), "");
}

pub fn remove_unused(parent: &Path) {
    let idle =
        |folder: &Path| folder.join(LAST_USE).metadata().ok()?.modified().ok()?.elapsed().ok();
    children(parent)
        .filter(|folder| idle(folder).is_some_and(|idle| idle > UNUSED_FOR))
        .for_each(|folder| remove(&folder));
}
