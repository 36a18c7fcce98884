//! Which environments are statements, proofs or hidden text, and the commands that declare them.

use std::collections::HashMap;

use super::cursor::{Cursor, items_of, line_of, value_in};
use super::tokens::{Kind, Token};
use crate::Role;
use crate::kinds::{is_proof, kind_of};

#[derive(Debug, Clone, PartialEq)]
pub enum Environment {
    Statement(Style),
    Proof,
    /// Comments and listings, which are not part of the mathematics.
    Hidden,
    Other,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Style {
    pub kind: String,
    /// None if its word is not one that we know.
    pub role: Option<Role>,
    /// A tcolorbox theorem takes `{title}{label}`, and puts this before the label.
    pub label_prefix: Option<String>,
}

pub const DECLARING: [&str; 8] = [
    "newtheorem",
    "newmdtheoremenv",
    "mdtheorem",
    "spnewtheorem",
    "newtcbtheorem",
    "NewTcbTheorem",
    "declaretheorem",
    "newshadetheorem",
];

#[derive(Default)]
pub struct Environments(HashMap<String, Environment>);

impl Style {
    pub fn new(name: &str, heading: &str) -> Style {
        let known = kind_of(heading).or_else(|| kind_of(name));
        let is_printable = !heading.is_empty() && heading.len() < 80 && !heading.contains('\\');
        let kind = if is_printable { heading } else { known.map_or(name, |(word, _)| word) };
        Style { kind: kind.to_owned(), role: known.map(|(_, role)| role), label_prefix: None }
    }
}

impl Environments {
    pub fn get(&self, name: &str) -> Environment {
        let plain = name.trim_end_matches('*');
        match self.0.get(name).or_else(|| self.0.get(plain)) {
            Some(declared) => declared.clone(),
            None if name == "comment" => Environment::Hidden,
            None if is_proof(name) => Environment::Proof,
            // The document's class may declare the usual ones.
            None if plain.chars().all(char::is_alphabetic) && kind_of(name).is_some() => {
                Environment::Statement(Style::new(name, ""))
            }
            None => Environment::Other,
        }
    }

    /// Reads the declaration that `command` starts, if it is one.
    pub fn declare(&mut self, command: &str, cursor: &mut Cursor) -> Option<()> {
        match command {
            _ if DECLARING.contains(&command) => self.declare_theorem(command, cursor),
            "newenvironment" | "renewenvironment" | "NewDocumentEnvironment" | "NewEnviron" => {
                cursor.skip("*");
                let name = cursor.name()?;
                while cursor.option().is_some() {}
                if command == "NewDocumentEnvironment" {
                    cursor.group();
                }
                let start = cursor.argument()?;
                if command != "NewEnviron" {
                    cursor.argument();
                }
                self.declare_wrapper(name, start)
            }
            "excludecomment" | "lstnewenvironment" | "DefineVerbatimEnvironment" => {
                self.insert(cursor.name()?, Environment::Hidden)
            }
            "includecomment" => self.insert(cursor.name()?, Environment::Other),
            _ => return None,
        }
        Some(())
    }

    fn insert(&mut self, name: String, environment: Environment) {
        self.0.insert(name, environment);
    }

    fn declare_theorem(&mut self, command: &str, cursor: &mut Cursor) {
        cursor.skip("*");
        let before = cursor.option().map(line_of).unwrap_or_default();
        let Some(names) = cursor.name() else { return };
        let after = cursor.option().map(line_of).unwrap_or_default();
        let heading = match command {
            "declaretheorem" => {
                value_in(&format!("{before},{after}"), &["name", "title", "heading"])
            }
            _ => cursor.name(),
        };
        cursor.option();
        let is_boxed = command.eq_ignore_ascii_case("newtcbtheorem");
        let last = (is_boxed || command == "spnewtheorem").then(|| {
            cursor.group();
            cursor.name().unwrap_or_default()
        });
        let heading = heading.unwrap_or_default();
        let label_prefix = last.filter(|prefix| is_boxed && prefix.len() < 80);
        let heading = &heading[..heading.floor_char_boundary(200)];
        for name in items_of(&names) {
            let style = Style { label_prefix: label_prefix.clone(), ..Style::new(&name, heading) };
            let is_proof = style.role.is_none() && (is_proof(&name) || is_proof(heading));
            self.insert(
                name,
                if is_proof { Environment::Proof } else { Environment::Statement(style) },
            );
        }
    }

    /// An environment of the document's own is what it opens, or else what it prints.
    fn declare_wrapper(&mut self, name: String, start: &[Token]) {
        let mut cursor = Cursor::new(start);
        let (mut opened, mut printed) = (None, None);
        while let Some(token) = cursor.advance() {
            let inner = match token.command() {
                Some("begin") => cursor.environment().map(|name| self.get(name)),
                Some(name) if self.0.contains_key(name) || ["comment", "proof"].contains(&name) => {
                    Some(self.get(name))
                }
                _ => None,
            };
            opened = opened.or(inner.filter(|inner| *inner != Environment::Other));
            let word = token.text.split(|c: char| !c.is_alphabetic()).find(|it| !it.is_empty());
            let word =
                word.filter(|it| token.kind == Kind::Text && it.starts_with(char::is_uppercase));
            printed =
                printed.or(word.map(|it| self.get(it)).filter(|it| *it != Environment::Other));
        }
        if let Some(environment) = opened.or(printed) {
            self.insert(name, environment);
        }
    }
}
