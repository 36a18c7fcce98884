//! Every vector ever computed, by the hash of its text. An interrupted run loses nothing, and a new
//! revision of a library pays only for the declarations that changed.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OptionalExtension};

use super::model::{Model, Vector};
use crate::error::{AtPath, Result};
use crate::hash::hash;

/// Texts that are sorted by length together, and saved together.
const CHUNK: usize = 2048;
const BATCH: usize = 8;

fn open(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(60))?;
    connection.execute_batch(
        "PRAGMA synchronous = OFF;
         CREATE TABLE IF NOT EXISTS vectors (text INTEGER PRIMARY KEY, vector BLOB, checksum INTEGER)",
    )?;
    Ok(connection)
}

fn recall(connection: &Connection, text: &str) -> rusqlite::Result<Option<Vector>> {
    let mut select =
        connection.prepare_cached("SELECT vector, checksum FROM vectors WHERE text = ?")?;
    let row = select.query_row([hash(text) as i64], |row| {
        Ok((row.get::<_, Vec<u8>>(0).ok(), row.get::<_, u32>(1).ok()))
    });
    let intact = row.optional()?.and_then(|(bytes, checksum)| {
        bytes.filter(|bytes| Some(crc32fast::hash(bytes)) == checksum)
    });
    Ok(intact.and_then(|bytes| bytemuck::cast_slice(&bytes).try_into().ok()))
}

fn remember(connection: &mut Connection, entries: &[(&str, Vector)]) -> rusqlite::Result<()> {
    let transaction = connection.transaction()?;
    for (text, vector) in entries {
        let bytes: &[u8] = bytemuck::cast_slice(vector);
        transaction
            .prepare_cached("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)")?
            .execute((hash(text) as i64, bytes, crc32fast::hash(bytes)))?;
    }
    transaction.commit()
}

pub struct Memo<'a> {
    path: &'a Path,
    connection: Connection,
}

impl<'a> Memo<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let mut memo = Memo { path, connection: Connection::open_in_memory()? };
        memo.connection = memo.recovering(|_| open(path))?;
        Ok(memo)
    }

    /// Runs `action`, starting afresh if the database turns out to be damaged.
    fn recovering<T>(
        &mut self,
        action: impl Fn(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        match action(&mut self.connection) {
            Err(error)
                if matches!(
                    error.sqlite_error_code(),
                    Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
                ) =>
            {
                self.connection = Connection::open_in_memory()?;
                std::fs::remove_file(self.path).at(self.path)?;
                self.connection = open(self.path)?;
                Ok(action(&mut self.connection)?)
            }
            result => Ok(result?),
        }
    }

    /// The vector of each text, or zeros for an empty one. `report` gets the number done so far.
    pub fn embed(
        &mut self,
        model: &mut Model,
        texts: &[String],
        mut report: impl FnMut(usize) -> Result<()>,
    ) -> Result<Vec<Vector>> {
        let mut vectors = Vec::with_capacity(texts.len());
        for chunk in texts.chunks(CHUNK) {
            let mut missing = Vec::new();
            for text in chunk {
                let known = if text.is_empty() {
                    Some([0; _])
                } else {
                    self.recovering(|connection| recall(connection, text))?
                };
                if known.is_none() {
                    missing.push(vectors.len());
                }
                vectors.push(known.unwrap_or([0; _]));
            }
            missing.sort_by_cached_key(|&at| model.length(&texts[at]));
            for (number, batch) in missing.chunks(BATCH).enumerate() {
                report(vectors.len() - missing.len() + number * BATCH)?;
                let batch_texts: Vec<_> = batch.iter().map(|&at| texts[at].as_str()).collect();
                for (&at, vector) in batch.iter().zip(model.embed(&batch_texts)?) {
                    vectors[at] = vector;
                }
            }
            let fresh: Vec<_> =
                missing.iter().map(|&at| (texts[at].as_str(), vectors[at])).collect();
            self.recovering(|connection| remember(connection, &fresh))?;
            report(vectors.len())?;
        }
        Ok(vectors)
    }
}
