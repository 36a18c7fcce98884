//! Reads a document as TeX would: includes in place, and no definitions or hidden text left.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::conditionals::{Conditionals, Step};
use super::cursor::{Cursor, items_of};
use super::environments::{Environment, Environments};
use super::files::Files;
use super::macros::Macros;
use super::tokens::{Kind, Token};
use crate::project::Lookup;
use crate::{Error, Place, Result};

/// TeX itself opens at most 15 files at once.
const MAX_DEPTH: usize = 16;
/// In bytes of what macros expand to.
const MAX_EXPANSION: usize = 2_000_000;
/// Each folder of `\graphicspath` is joined to the name of each figure.
const MAX_FOLDER_BYTES: usize = 1024;
pub const INCLUDING: [&str; 8] = [
    "input",
    "include",
    "subfile",
    "InputIfFileExists",
    "import",
    "subimport",
    "inputfrom",
    "includefrom",
];

pub struct Reader<'a> {
    pub files: Files<'a>,
    pub environments: Environments,
    pub macros: Macros<'a>,
    pub output: Vec<Token<'a>>,
    pub assets: BTreeSet<String>,
    pub warnings: Vec<String>,
    pub loads_blueprint: bool,
    conditionals: Conditionals,
    /// The files that are open, the main one first.
    open: Vec<PathBuf>,
    expanding: Vec<&'a str>,
    expanded: usize,
    /// The folders that `\import` and `\graphicspath` have named.
    imports: Vec<PathBuf>,
    graphics: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(files: Files<'a>) -> Self {
        Reader {
            files,
            environments: Environments::default(),
            macros: Macros::default(),
            output: Vec::new(),
            assets: BTreeSet::new(),
            warnings: Vec::new(),
            loads_blueprint: false,
            conditionals: Conditionals::default(),
            open: Vec::new(),
            expanding: Vec::new(),
            expanded: 0,
            imports: Vec::new(),
            graphics: Vec::new(),
        }
    }

    pub fn read_file(&mut self, path: PathBuf, from: Place) -> Result<()> {
        if let Some(first) = self.open.iter().position(|open| *open == path) {
            let chain = self.open[first..].iter().chain([&path]);
            return Err(Error::Cycle(
                from,
                chain.map(|it| self.files.boundary.shown(it)).collect(),
            ));
        }
        if self.open.len() > MAX_DEPTH {
            return Err(Error::TooMuch(from, MAX_DEPTH, "levels of includes"));
        }
        let tokens = self.files.read(&path, from)?;
        let depth = self.conditionals.depth();
        self.open.push(path);
        self.read(&tokens)?;
        self.open.pop();
        self.conditionals.close_to(depth);
        Ok(())
    }

    fn read(&mut self, tokens: &[Token<'a>]) -> Result<()> {
        let cursor = &mut Cursor::new(tokens);
        while let Some(token) = cursor.advance() {
            let Some(name) = token.command() else {
                self.output.push(token);
                continue;
            };
            let (start, is_certain) = (cursor.at, self.conditionals.is_certain());
            match self.conditionals.follow(name, cursor) {
                Step::NotConditional => {}
                Step::Done => continue,
                Step::NeverClosed => {
                    self.warn(
                        &token,
                        &format!("`\\{name}` has no `\\fi`, so it hides the rest of the file"),
                    );
                    continue;
                }
            }
            // What a broken definition has taken stays taken, so nothing is read twice.
            self.environments.declare(name, cursor);
            self.macros.define(name, cursor, is_certain);
            if cursor.at > start {
                continue;
            }
            match name {
                "endinput" | "bye" | "enddocument" if is_certain => break,
                "let" => self.read_let(cursor),
                "begin" | "end" => match cursor.environment() {
                    Some("document") if name == "end" && is_certain => break,
                    Some(inner)
                        if name == "begin"
                            && self.environments.get(inner) == Environment::Hidden =>
                    {
                        self.skip_environment(&token, inner, cursor);
                    }
                    _ => self.output.extend(&tokens[start - 1..cursor.at]),
                },
                "usepackage" | "RequirePackage" => self.load(&token, cursor, ".sty")?,
                "documentclass" | "LoadClass" => self.load(&token, cursor, ".cls")?,
                "bibliography" | "addbibresource" | "includegraphics" | "graphicspath" => {
                    self.note_assets(&token, name, cursor);
                }
                _ if INCLUDING.contains(&name) => self.include(&token, name, cursor)?,
                _ => self.expand(token, name, cursor)?,
            }
        }
        Ok(())
    }

    fn warn(&mut self, at: &Token, message: &str) {
        self.warnings.push(format!("{}: {message}", self.files.place(at)));
    }

    /// In `\let\ifdraft\iffalse` neither command is obeyed.
    fn read_let(&mut self, cursor: &mut Cursor) {
        let name = cursor.take_if(|it| it.kind == Kind::Command).and_then(Token::command);
        cursor.skip("=");
        let meaning = cursor.take_if(|it| it.kind == Kind::Command).and_then(Token::command);
        if let (Some(switch), Some(value @ ("iftrue" | "iffalse"))) =
            (name.and_then(|name| name.strip_prefix("if")), meaning)
        {
            self.conditionals.set(switch, value == "iftrue");
        }
    }

    fn skip_environment(&mut self, begin: &Token, name: &str, cursor: &mut Cursor) {
        while let Some(token) = cursor.advance() {
            if token.command() == Some("end") && cursor.environment() == Some(name) {
                return;
            }
        }
        self.warn(begin, &format!("`{name}` never ends, so it hides the rest of the file"));
    }

    fn expand(
        &mut self,
        call: Token<'a>,
        name: &'a str,
        cursor: &mut Cursor<'_, 'a>,
    ) -> Result<()> {
        let is_too_deep = self.expanding.len() > MAX_DEPTH || self.expanding.contains(&name);
        let found = self.macros.structural(name, &self.environments).filter(|_| !is_too_deep);
        let Some((found, arguments)) =
            found.and_then(|it| it.arguments(cursor).map(|all| (it, all)))
        else {
            self.output.push(call);
            return Ok(());
        };
        self.expanded += found.length();
        let mut tokens = Vec::new();
        for token in found.expand(call, &arguments) {
            self.expanded += token.text.len();
            tokens.push(token);
            if self.expanded > MAX_EXPANSION {
                break;
            }
        }
        if self.expanded > MAX_EXPANSION {
            let place = self.files.place(&call);
            return Err(Error::TooMuch(place, MAX_EXPANSION, "bytes of text made by macros"));
        }
        self.expanding.push(name);
        self.read(&tokens)?;
        self.expanding.pop();
        Ok(())
    }

    /// TeX looks beside the main file. Beside the including file helps when a part is read alone.
    fn find(&self, name: &str, endings: &[&str]) -> Lookup {
        let beside = [self.open.first(), self.open.last()].into_iter().flatten();
        let beside = beside.filter_map(|file| file.parent());
        let folders = self.imports.last().map(PathBuf::as_path).into_iter().chain(beside);
        self.files.boundary.find(&folders.collect::<Vec<_>>(), name, endings)
    }

    fn include(&mut self, at: &Token, command: &str, cursor: &mut Cursor<'_, 'a>) -> Result<()> {
        let is_import = command.ends_with("import") || command.ends_with("from");
        cursor.skip("*");
        let folder = if is_import { cursor.name() } else { None };
        let mut rest = None;
        let name = cursor.name().or_else(|| {
            // `\input name` has no braces, and ends at a space.
            let token = cursor.take_if(|token| command == "input" && token.kind == Kind::Text)?;
            let text = token.text.trim_start();
            let (name, text) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
            let passed = if token.is_copied { 0 } else { token.text.len() - text.len() };
            rest = Some(Token { text, offset: token.offset + passed as u32, ..*token });
            Some(name.to_owned())
        });
        let Some(name) = name else { return Ok(()) };
        let name = Path::new(&folder.unwrap_or_default()).join(name.replace('"', ""));
        let name = name.to_string_lossy();
        match self.find(&name, &[".tex", ""]) {
            Lookup::Found(path) => {
                let imports = self.imports.len();
                self.imports.extend(path.parent().filter(|_| is_import).map(Path::to_owned));
                self.read_file(path, self.files.place(at))?;
                self.imports.truncate(imports);
            }
            Lookup::Forbidden => return Err(Error::Forbidden(self.files.place(at), name.into())),
            Lookup::Missing if command == "InputIfFileExists" => {}
            Lookup::Missing => {
                self.warn(at, &format!("`{name}` was not found, so its text is missing"))
            }
        }
        self.output.extend(rest);
        Ok(())
    }

    /// A class or package that lies beside the document is read for what it declares.
    fn load(&mut self, at: &Token, cursor: &mut Cursor, ending: &str) -> Result<()> {
        cursor.option();
        for name in items_of(&cursor.name().unwrap_or_default()) {
            self.loads_blueprint |= name == "blueprint";
            match self.find(&name, &[ending]) {
                Lookup::Found(path) if !self.files.has_read(&path) => {
                    let length = self.output.len();
                    self.read_file(path, self.files.place(at))?;
                    self.output.truncate(length);
                }
                Lookup::Forbidden => return Err(Error::Forbidden(self.files.place(at), name)),
                _ => {}
            }
        }
        Ok(())
    }

    fn note_assets(&mut self, at: &Token, command: &str, cursor: &mut Cursor) {
        cursor.skip("*");
        cursor.option();
        let names = cursor.name().unwrap_or_default();
        if command == "graphicspath" {
            let folders = names.split(['{', '}', ',', ' ']);
            let folders = folders.filter(|it| (1..=MAX_FOLDER_BYTES).contains(&it.len()));
            self.graphics = folders.take(MAX_DEPTH).map(str::to_owned).collect();
            return;
        }
        let endings: &[&str] = match command {
            "includegraphics" => &["", ".pdf", ".png", ".jpg", ".jpeg", ".eps", ".svg"],
            _ => &[".bib", ""],
        };
        for name in items_of(&names) {
            let folders = [""].into_iter().chain(self.graphics.iter().map(String::as_str));
            let found = folders
                .map(|folder| self.find(&format!("{folder}{name}"), endings))
                .find(|found| matches!(found, Lookup::Found(_)));
            match found {
                Some(Lookup::Found(path)) => {
                    self.assets.insert(self.files.boundary.shown(&path));
                }
                _ => self.warn(at, &format!("`{name}` is not in the project")),
            }
        }
    }
}
