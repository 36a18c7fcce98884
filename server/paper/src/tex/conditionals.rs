//! `\iffalse` and a document's own switches. Where only TeX could decide, both branches are read.

use std::collections::HashMap;

use super::cursor::Cursor;
use super::tokens::{Kind, Token};

#[derive(Default)]
pub struct Conditionals {
    /// By the name after `if`, with its value if that is certain.
    switches: HashMap<String, Option<bool>>,
    /// For each conditional that is open, whether it was decided.
    open: Vec<bool>,
    undecided: usize,
}

pub enum Step {
    NotConditional,
    Done,
    NeverClosed,
}

impl Conditionals {
    pub fn is_certain(&self) -> bool {
        self.undecided == 0
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Forgets those that a file left open.
    pub fn close_to(&mut self, depth: usize) {
        while self.open.len() > depth {
            self.close();
        }
    }

    fn close(&mut self) {
        self.undecided -= usize::from(self.open.pop() == Some(false));
    }

    pub fn set(&mut self, switch: &str, value: bool) {
        self.switches.insert(switch.to_owned(), self.is_certain().then_some(value));
    }

    /// `\iff` is an arrow, and `\ifthenelse{…}`, `\ifdef` and their like have no `\fi`.
    fn opens(&self, name: &str, cursor: &Cursor) -> bool {
        let is_macro = |switch: &str| {
            ["f", "undef"].contains(&switch) || switch.starts_with("def") && switch != "defined"
        };
        name.strip_prefix("if").is_some_and(|switch| {
            ["false", "true"].contains(&switch)
                || self.switches.contains_key(switch)
                || !is_macro(switch) && cursor.peek().is_none_or(|next| next.kind != Kind::Open)
        })
    }

    pub fn follow(&mut self, name: &str, cursor: &mut Cursor) -> Step {
        let setting = [("true", true), ("false", false)].into_iter().find_map(|(word, value)| {
            name.strip_suffix(word).filter(|it| self.switches.contains_key(*it)).zip(Some(value))
        });
        match (name, setting) {
            (_, Some((switch, value))) => self.set(switch, value),
            ("newif", _) => {
                let declared = cursor.argument().and_then(|it| it.first()?.command());
                if let Some(switch) = declared.and_then(|name| name.strip_prefix("if")) {
                    self.set(switch, false);
                }
            }
            ("fi", _) => self.close(),
            ("else", _) if self.open.last() == Some(&true) => {
                self.close();
                return self.skip_branch(cursor);
            }
            _ if self.opens(name, cursor) => {
                // `\if0` compares 0 with the space after it, and is a common way to hide text.
                let is_zero = |next: &Token| {
                    let rest = next.text.trim_start().strip_prefix('0');
                    rest.is_some_and(|rest| rest.starts_with(char::is_whitespace))
                };
                let value = match &name[2..] {
                    "true" => Some(true),
                    "false" => Some(false),
                    "" if cursor.peek().is_some_and(is_zero) => Some(false),
                    switch => self.switches.get(switch).copied().flatten(),
                };
                if value == Some(false) {
                    return self.skip_branch(cursor);
                }
                self.open.push(value.is_some());
                self.undecided += usize::from(value.is_none());
            }
            _ => return Step::NotConditional,
        }
        Step::Done
    }

    fn skip_branch(&mut self, cursor: &mut Cursor) -> Step {
        let mut depth = 0;
        while let Some(token) = cursor.advance() {
            match token.command() {
                Some("fi") if depth == 0 => return Step::Done,
                Some("else") if depth == 0 => {
                    self.open.push(true);
                    return Step::Done;
                }
                Some("fi") => depth -= 1,
                Some("newif") => drop(cursor.argument()),
                Some(name) if self.opens(name, cursor) => depth += 1,
                _ => {}
            }
        }
        Step::NeverClosed
    }
}
