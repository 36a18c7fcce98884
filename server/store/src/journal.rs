//! Results as JSON lines, which one process adds to and which survive its being killed.

use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::working::refuse_link;
use crate::{Error, Result};

pub struct Journal {
    path: PathBuf,
    file: File,
    /// Where the last whole line ends.
    length: u64,
}

/// Waits out those who only ask whether it is in use, as they hold the lock for an instant.
pub(crate) fn take_lock(file: &File) -> std::result::Result<(), TryLockError> {
    for _ in 0..5 {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
            taken => return taken,
        }
    }
    file.try_lock()
}

/// Adds `entry` after the `length` bytes that are whole. Once this returns, it survives a crash.
pub(crate) fn append_line(
    file: &mut File,
    length: &mut u64,
    entry: &impl Serialize,
) -> std::io::Result<()> {
    let line = serde_json::to_string(entry)? + "\n";
    // A kill or a full disk may have left half a line.
    file.set_len(*length)?;
    file.write_all(line.as_bytes())?;
    file.sync_data()?;
    *length += line.len() as u64;
    Ok(())
}

pub(crate) fn whole_lines(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1)]
}

fn parse<T: DeserializeOwned>(bytes: &[u8], path: &Path) -> Result<Vec<T>> {
    let entry = |(index, line): (usize, &[u8])| {
        serde_json::from_slice(line)
            .map_err(|error| Error::Damaged(path.to_owned(), index + 1, error.to_string()))
    };
    whole_lines(bytes).split_inclusive(|&byte| byte == b'\n').enumerate().map(entry).collect()
}

impl Journal {
    /// Takes over the file at `path`, with the entries that it has.
    pub fn open<T: DeserializeOwned>(path: &Path) -> Result<(Journal, Vec<T>)> {
        let path = refuse_link(path.to_owned())?;
        let opened = File::options().create(true).read(true).append(true).open(&path);
        let (mut file, mut bytes) = (opened.map_err(Error::at(&path))?, Vec::new());
        // Some of a cluster's file systems have no locks.
        if let Err(TryLockError::WouldBlock) = take_lock(&file) {
            return Err(Error::Busy(path));
        }
        file.read_to_end(&mut bytes).map_err(Error::at(&path))?;
        let (entries, length) = (parse(&bytes, &path)?, whole_lines(&bytes).len());
        // A torn line will be cut off, so it must not be somebody's text.
        let rest = &bytes[length..];
        let is_other_json = serde_json::from_slice::<IgnoredAny>(rest).is_ok()
            && serde_json::from_slice::<T>(rest).is_err();
        if is_other_json || rest.first().is_some_and(|byte| !b"{\0".contains(byte)) {
            return Err(Error::Damaged(path, entries.len() + 1, "it is not a result".to_owned()));
        }
        Ok((Journal { path, file, length: length as u64 }, entries))
    }

    /// The entries so far; none if there is no file yet.
    pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
        match std::fs::read(refuse_link(path.to_owned())?) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Vec::new()),
            bytes => parse(&bytes.map_err(Error::at(path))?, path),
        }
    }

    pub fn is_in_use(path: &Path) -> bool {
        path.is_file()
            && File::open(path)
                .is_ok_and(|it| matches!(it.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn append(&mut self, entry: &impl Serialize) -> Result<()> {
        append_line(&mut self.file, &mut self.length, entry).map_err(Error::at(&self.path))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn only_a_torn_result_is_cut_off() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("results");
        for (text, opens) in [(r#"{"a":"#, true), (r#"{"a":"mine"}"#, false), ("mine", false)] {
            std::fs::write(&path, text).unwrap();
            assert_eq!(Journal::open::<BTreeMap<String, u32>>(&path).is_ok(), opens, "{text}");
        }
    }
}
