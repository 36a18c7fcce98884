//! An index of some modules, which never changes once it is written.

pub mod catalog;
mod keywords;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use rusqlite::{Connection, OpenFlags};
use rustc_hash::FxHashMap;
use tantivy::directory::{MmapDirectory, RamDirectory};

use crate::declaration::Module;
use crate::embedding::vectors::Vectors;
use crate::error::{AtPath, Result};
use crate::hash::NameHash;
use crate::lock;
use crate::query::name::Fingerprint;
use crate::text::describe;
use crate::text::glossary::Glossary;
use crate::text::lexicon::LexiconBuilder;
use crate::text::passages::Passages;
use catalog::Catalog;
use keywords::{KeywordWriter, Keywords};

const CATALOG: &str = "catalog.bin";
const DATABASE: &str = "declarations.db";

/// The text of a declaration, which stays on disk until a result needs it.
pub struct Details {
    pub signature: String,
    pub doc: String,
    pub replacement: Option<String>,
}

pub struct Shard {
    /// None for unsaved text, which is indexed in memory.
    pub folder: Option<PathBuf>,
    pub catalog: Catalog,
    pub keywords: Keywords,
    pub positions: FxHashMap<NameHash, u32>,
    /// For each symbol, how many of these statements and proofs refer to it.
    pub mention_counts: Vec<u32>,
    pub use_counts: Vec<u32>,
    pub vectors: OnceLock<Vectors>,
    pub fingerprints: OnceLock<Vec<Fingerprint>>,
    database: Mutex<Connection>,
}

impl Shard {
    /// Indexes resolved modules. `report` gets the number of modules done.
    pub fn write(
        folder: Option<&Path>,
        modules: &[Module],
        mut report: impl FnMut(usize) -> Result<()>,
    ) -> Result<Shard> {
        let (mut database, mut keywords) = match folder {
            Some(folder) => (
                Connection::open(folder.join(DATABASE))?,
                KeywordWriter::new(Box::new(MmapDirectory::open(folder)?))?,
            ),
            None => (
                Connection::open_in_memory()?,
                KeywordWriter::new(Box::new(RamDirectory::create()))?,
            ),
        };
        // Checksums catch a torn write, so the database needs no journal.
        database.execute_batch(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
             CREATE TABLE declarations (id INTEGER PRIMARY KEY, passages BLOB, signature TEXT,
                                        doc TEXT, replacement TEXT, description TEXT)",
        )?;
        let transaction = database.transaction()?;
        let mut catalog = Catalog::new(modules);
        let glossary = Glossary::new(modules);
        let mut lexicon = LexiconBuilder::default();
        for (done, module) in modules.iter().enumerate() {
            report(done)?;
            let mut insert =
                transaction.prepare_cached("INSERT INTO declarations VALUES (?, ?, ?, ?, ?, ?)")?;
            for (declaration, passages) in
                module.declarations.iter().zip(Passages::of_module(module, &glossary))
            {
                let replacement =
                    declaration.deprecation.as_ref().and_then(|mark| mark.replacement.as_ref());
                insert.execute((
                    catalog.lengths[0].len() as u32,
                    postcard::to_vec(&passages)?,
                    declaration.full_signature(),
                    &declaration.doc,
                    replacement,
                    describe::declaration(declaration),
                ))?;
                keywords.add(&passages, &declaration.mentions)?;
                lexicon.add(declaration, &passages);
                for (lengths, terms) in catalog.lengths.iter_mut().zip(&passages.0) {
                    lengths.push(terms.len() as u8);
                }
            }
        }
        transaction.commit()?;
        let keywords = keywords.finish()?;
        catalog.lexicon = lexicon.finish();
        if let Some(path) = folder.map(|folder| folder.join(CATALOG)) {
            std::fs::write(&path, postcard::to_vec(&catalog)?).at(&path)?;
        }
        report(modules.len())?;
        Ok(Shard::new(folder, catalog, keywords, database))
    }

    pub fn open(folder: &Path) -> Result<Shard> {
        let path = folder.join(CATALOG);
        let catalog = postcard::from_bytes(&std::fs::read(&path).at(&path)?)?;
        let keywords = Keywords::new(&tantivy::Index::open_in_dir(folder)?)?;
        let database =
            Connection::open_with_flags(folder.join(DATABASE), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        Ok(Shard::new(Some(folder), catalog, keywords, database))
    }

    fn new(
        folder: Option<&Path>,
        catalog: Catalog,
        keywords: Keywords,
        database: Connection,
    ) -> Shard {
        let symbols = catalog.entries.len() + catalog.foreign.len();
        Shard {
            folder: folder.map(Path::to_owned),
            positions: catalog.positions(),
            mention_counts: catalog.mentions.counts(symbols),
            use_counts: catalog.uses.counts(symbols),
            catalog,
            keywords,
            vectors: OnceLock::new(),
            fingerprints: OnceLock::new(),
            database: Mutex::new(database),
        }
    }

    pub fn len(&self) -> usize {
        self.catalog.entries.len()
    }

    fn select<T>(
        &self,
        sql: &str,
        at: usize,
        read: impl FnOnce(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<T> {
        Ok(lock(&self.database).prepare_cached(sql)?.query_row([at as u32], read)?)
    }

    pub fn passages(&self, at: usize) -> Result<Passages> {
        let bytes: Vec<u8> =
            self.select("SELECT passages FROM declarations WHERE id = ?", at, |row| row.get(0))?;
        Ok(postcard::from_bytes(&bytes)?)
    }

    pub fn details(&self, at: usize) -> Result<Details> {
        self.select(
            "SELECT signature, doc, replacement FROM declarations WHERE id = ?",
            at,
            |row| {
                Ok(Details { signature: row.get(0)?, doc: row.get(1)?, replacement: row.get(2)? })
            },
        )
    }

    /// The text to embed.
    pub fn description(&self, at: usize) -> Result<String> {
        self.select("SELECT description FROM declarations WHERE id = ?", at, |row| row.get(0))
    }
}
