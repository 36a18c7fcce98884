//! The files of a document, within limits on how much is read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use typed_arena::Arena;

use super::tokens::{Token, tokenize};
use crate::project::{Boundary, MAX_MEGABYTES};
use crate::{Error, Place, Result};

const MAX_READS: usize = 2000;

pub struct File<'a> {
    pub path: PathBuf,
    pub shown: String,
    pub text: &'a str,
    line_starts: Vec<u32>,
}

pub struct Files<'a> {
    pub boundary: &'a Boundary,
    pub all: Vec<File<'a>>,
    texts: &'a Arena<String>,
    indices: HashMap<PathBuf, usize>,
    /// A file counts each time that it is included.
    bytes: u64,
    reads: usize,
}

impl<'a> Files<'a> {
    pub fn new(boundary: &'a Boundary, texts: &'a Arena<String>) -> Self {
        Files { boundary, all: Vec::new(), texts, indices: HashMap::new(), bytes: 0, reads: 0 }
    }

    pub fn has_read(&self, path: &Path) -> bool {
        self.indices.contains_key(path)
    }

    /// The tokens of the file at `path`, which the document asks for at `from`.
    pub fn read(&mut self, path: &Path, from: Place) -> Result<Vec<Token<'a>>> {
        self.bytes += path.metadata().map_err(amends_lean::Error::at(path))?.len();
        self.reads += 1;
        if self.bytes > (MAX_MEGABYTES << 20) as u64 {
            return Err(Error::TooMuch(from, MAX_MEGABYTES, "MB of text"));
        }
        if self.reads > MAX_READS {
            return Err(Error::TooMuch(from, MAX_READS, "included files"));
        }
        let index = *self.indices.entry(path.to_owned()).or_insert(self.all.len());
        if index == self.all.len() {
            let shown = self.boundary.shown(path);
            let text = amends_lean::read_text_file(path).map_err(|error| match error {
                amends_lean::Error::NotUtf8(_, line) => Error::NotUtf8((&shown).into(), line),
                error => error.into(),
            })?;
            let text = self.texts.alloc(text).as_str();
            let ends =
                text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
            let line_starts = ends.map(|(at, _)| at as u32 + 1).collect();
            self.all.push(File { path: path.to_owned(), shown, text, line_starts });
        }
        Ok(tokenize(self.all[index].text, index as u32))
    }

    pub fn place(&self, token: &Token) -> Place {
        let file = &self.all[token.file as usize];
        let line = file.line_starts.partition_point(|&start| start <= token.offset) + 1;
        Place { file: file.shown.clone(), line: Some(line), page: None }
    }
}
