//! Keeps a terminal and an editor, or two terminals, from paying for the same file's holes at once.
//!
//! No text depends on this: every write first checks that the file is as it was read.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use amends_lean::cache_folder;
use amends_lean::text::digest;

use crate::Context;

/// The system releases it however the process ends. Where files cannot be locked, it holds nothing.
pub struct FileLock(#[allow(dead_code, reason = "it is held, not read")] Option<File>);

impl FileLock {
    /// An editor's runs share a file. A terminal, which writes to it, has it alone.
    pub fn try_take(path: &Path, is_shared: bool) -> Option<FileLock> {
        let folder = cache_folder().join("locks");
        let name = folder.join(digest(&path.to_string_lossy()));
        let opened = std::fs::create_dir_all(folder)
            .and_then(|()| File::options().create(true).read(true).append(true).open(name));
        let Ok(file) = opened else { return Some(FileLock(None)) };
        match if is_shared { file.try_lock_shared() } else { file.try_lock() } {
            Err(TryLockError::WouldBlock) => None,
            _ => Some(FileLock(Some(file))),
        }
    }

    pub async fn take(context: &Context, path: &Path, is_shared: bool) -> FileLock {
        loop {
            if let Some(lock) = FileLock::try_take(path, is_shared) {
                return lock;
            }
            let name = path.file_name().unwrap_or_default().display();
            context.activity(format!("waiting for another Amends that is at work on {name}"));
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }
}
