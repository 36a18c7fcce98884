//! TeX: tokens, then a reader that follows includes, then the statements in what it has read.

mod conditionals;
mod cursor;
mod environments;
mod files;
mod macros;
mod passage;
mod reader;
mod statements;
mod tokens;

use std::ffi::OsString;
use std::path::Path;

use amends_lean::Source;
use typed_arena::Arena;

use self::cursor::Cursor;
use self::files::Files;
use self::reader::{INCLUDING, Reader};
use self::tokens::tokenize;
use crate::project::Boundary;
use crate::{Paper, Place, Result};

pub fn read(boundary: &Boundary, main: &Path) -> Result<Paper> {
    let texts = Arena::new();
    let mut reader = Reader::new(Files::new(boundary, &texts));
    let shown = boundary.shown(main);
    reader.read_file(main.to_owned(), Place { file: shown.clone(), ..Place::default() })?;
    let files = &reader.files.all;
    let mut paper = Paper {
        main: shown,
        files: files.iter().map(|file| file.shown.clone()).collect(),
        sources: files
            .iter()
            .map(|it| (it.path.clone(), Source::new(it.text.to_owned())))
            .collect(),
        assets: reader.assets.into_iter().collect(),
        is_leanblueprint: reader.loads_blueprint || reader.macros.defines_leanok,
        warnings: reader.warnings,
        macros: reader.macros.definitions,
        ..Paper::default()
    };
    statements::find(&reader.output, &reader.files, &reader.environments, &mut paper);
    Ok(paper)
}

pub fn commands_in(text: &str) -> impl Iterator<Item = &str> {
    tokenize(text, 0).into_iter().filter_map(|token| token.command())
}

/// What one file shows of its place in a folder.
#[derive(Default)]
pub struct Glance {
    /// TeX can build it, and it is not a chapter or a figure of another.
    pub is_document: bool,
    /// The names of the files that it includes, without folders or endings.
    pub includes: Vec<OsString>,
}

impl Glance {
    pub fn at(text: &str) -> Glance {
        let (tokens, mut glance, mut is_part) = (tokenize(text, 0), Glance::default(), false);
        let mut cursor = Cursor::new(&tokens);
        while let Some(token) = cursor.advance() {
            match token.command().unwrap_or_default() {
                "begin" => glance.is_document |= cursor.environment() == Some("document"),
                "bye" | "enddocument" => glance.is_document = true,
                "documentclass" => {
                    cursor.option();
                    is_part |= matches!(cursor.environment(), Some("subfiles" | "standalone"));
                }
                name if INCLUDING.contains(&name) => {
                    let name = cursor.name().unwrap_or_default();
                    glance.includes.extend(Path::new(&name).file_stem().map(OsString::from));
                }
                _ => {}
            }
        }
        glance.is_document &= !is_part;
        glance
    }
}
