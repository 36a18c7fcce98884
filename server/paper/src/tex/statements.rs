//! Finds the sections, statements and proofs in a document's tokens.

use std::collections::HashMap;

use super::cursor::{Cursor, line_of, value_in};
use super::environments::{DECLARING, Environment, Environments, Style};
use super::files::Files;
use super::passage::{self, MARKS, Parsed, is_reference};
use super::reader::INCLUDING;
use super::tokens::{Token, text_of};
use crate::kinds::kind_of;
use crate::paper::lead_of;
use crate::{Paper, Passage, Role, Section, Statement};

const SECTIONS: [&str; 5] = ["part", "chapter", "section", "subsection", "subsubsection"];
/// Plain TeX's and AMS-TeX's blocks, each closed by `\end` joined to its name.
const PLAIN_BLOCKS: [&str; 4] = ["profess", "proclaim", "proof", "demo"];
/// Deeper than this, an environment above was never closed.
const MAX_NESTING: usize = 8;

/// Whether we read the command ourselves, whatever the document defines it as.
pub fn has_meaning(command: &str) -> bool {
    let lists: [&[&str]; 5] =
        [&SECTIONS, &MARKS, &INCLUDING, &DECLARING, &["begin", "end", "title"]];
    lists.iter().any(|list| list.contains(&command))
        || is_reference(command)
        || PLAIN_BLOCKS.contains(&command.strip_prefix("end").unwrap_or(command))
}

/// An environment that has begun.
struct Open<'a> {
    name: &'a str,
    begin: Token<'a>,
    head: Token<'a>,
    /// Where its own text goes on, and what it had before an inner statement or proof.
    resume: usize,
    tokens: Vec<Token<'a>>,
    content: Content,
    /// Where a proof would belong that comes next, once this has ended.
    awaiting: Option<usize>,
}

enum Content {
    /// An index into the paper's statements.
    Statement(usize),
    /// With the label that its heading refers to.
    Proof(Option<String>),
}

pub struct Finder<'p, 'a> {
    paper: &'p mut Paper,
    files: &'p Files<'a>,
    environments: &'p Environments,
    open: Vec<Open<'a>>,
    /// The statement that the next proof is for.
    awaiting: Option<usize>,
    /// Proofs that name their statement, which may come later; each with where it is otherwise for.
    named: Vec<(String, Option<usize>, Passage)>,
    /// Statements whose word we do not know. Those with a proof are results.
    unknown: Vec<usize>,
    prose_start: usize,
}

pub fn find<'a>(
    tokens: &[Token<'a>],
    files: &Files<'a>,
    environments: &Environments,
    paper: &mut Paper,
) {
    let (open, named, unknown) = (Vec::new(), Vec::new(), Vec::new());
    let mut finder =
        Finder { paper, files, environments, open, awaiting: None, named, unknown, prose_start: 0 };
    let cursor = &mut Cursor::new(tokens);
    let mut body_start = None;
    while let Some(token) = cursor.advance() {
        let start = cursor.at - 1;
        match token.command().unwrap_or_default() {
            "begin" => match cursor.environment() {
                Some("document") => {
                    body_start.get_or_insert(cursor.at);
                    finder.prose_start = cursor.at;
                }
                Some(name) => finder.begin(name, start, cursor),
                None => {}
            },
            "end" => {
                cursor.environment().into_iter().for_each(|name| finder.end(name, start, cursor))
            }
            "title" => {
                cursor.option();
                finder.paper.title = finder.paper.title.take().or(cursor.name());
            }
            name if SECTIONS.contains(&name) => finder.section(&token, cursor),
            name if PLAIN_BLOCKS.contains(&name) => finder.begin_plain(name, start, cursor),
            "qed"
                if finder.open.last().is_some_and(|open| open.begin.command() == Some("proof")) =>
            {
                finder.end("proof", start, cursor);
            }
            name => {
                let block = name.strip_prefix("end").filter(|name| PLAIN_BLOCKS.contains(name));
                block.into_iter().for_each(|name| finder.end(name, start, cursor));
            }
        }
    }
    finder.finish();
    paper.text = crate::paper::tidy(&text_of(&tokens[body_start.unwrap_or(0)..]));
}

impl<'a> Finder<'_, 'a> {
    fn section(&mut self, at: &Token, cursor: &mut Cursor) {
        cursor.skip("*");
        cursor.option();
        if let Some(title) = cursor.group() {
            let place = self.files.place(at);
            let title =
                crate::paper::one_line(&passage::parse(place.clone(), at, title).passage.text);
            self.paper.sections.push(Section { title, place });
            (self.awaiting, self.prose_start) = (None, cursor.at);
        }
    }

    fn begin(&mut self, name: &'a str, start: usize, cursor: &mut Cursor<'_, 'a>) {
        let is_restatable = name.trim_end_matches('*') == "restatable";
        let mut environment = self.environments.get(name);
        if !is_restatable && matches!(environment, Environment::Other | Environment::Hidden) {
            return;
        }
        let option = cursor.option();
        if is_restatable {
            environment = self.environments.get(cursor.environment().unwrap_or("theorem"));
            cursor.group();
        }
        let content = match environment {
            Environment::Statement(style) => {
                let option = option.map(line_of).unwrap_or_default();
                let (mut title, mut label) =
                    (value_in(&option, &["name", "title", "note"]), value_in(&option, &["label"]));
                if let Some(prefix) = &style.label_prefix {
                    title = cursor.name();
                    let own = if name.ends_with('*') { None } else { cursor.name() };
                    let joint = if prefix.is_empty() { "" } else { ":" };
                    label = label.or(own
                        .filter(|it| !it.is_empty())
                        .map(|it| format!("{prefix}{joint}{it}")));
                } else if title.is_none() && label.is_none() {
                    title = Some(option);
                }
                self.add_statement(style, title, label, &cursor.tokens[..start])
            }
            _ => {
                let heading = passage::parse(
                    Default::default(),
                    &cursor.tokens[start],
                    option.unwrap_or_default(),
                );
                Content::Proof(heading.passage.references.into_iter().next())
            }
        };
        self.push(name, content, start, cursor);
    }

    fn begin_plain(&mut self, name: &'a str, start: usize, cursor: &mut Cursor<'_, 'a>) {
        let heading = if name == "proof" { None } else { cursor.name() };
        let content = match (name, heading) {
            ("proof" | "demo", _) => Content::Proof(None),
            (_, Some(heading)) => {
                let heading = heading.trim_end_matches(['.', ':']);
                let word = kind_of(heading).map_or(heading, |(word, _)| word);
                let title = (word != heading).then(|| heading.to_owned());
                self.add_statement(Style::new(name, word), title, None, &cursor.tokens[..start])
            }
            (_, None) => return,
        };
        self.push(name, content, start, cursor);
    }

    fn add_statement(
        &mut self,
        style: Style,
        title: Option<String>,
        label: Option<String>,
        above: &[Token],
    ) -> Content {
        let index = self.paper.statements.len();
        self.unknown.extend(style.role.is_none().then_some(index));
        self.paper.statements.push(Statement {
            id: String::new(),
            kind: style.kind,
            role: style.role.unwrap_or(Role::Result),
            label,
            title: title.filter(|title| !title.is_empty()),
            section: self.paper.sections.len().checked_sub(1),
            lean: Vec::new(),
            body: Passage::default(),
            proof: None,
            lead: lead_of(&text_of(&above[self.prose_start..])),
        });
        Content::Statement(index)
    }

    fn push(&mut self, name: &'a str, content: Content, start: usize, cursor: &Cursor<'_, 'a>) {
        if self.open.len() == MAX_NESTING {
            let outermost = self.open.remove(0);
            self.abandon(outermost);
        }
        let mut awaiting = self.awaiting.take();
        if let Some(outer) = self.open.last_mut() {
            outer.tokens.extend(&cursor.tokens[outer.resume..start]);
            if let (Content::Statement(index), Content::Proof(_)) = (&outer.content, &content) {
                awaiting = awaiting.or(Some(*index));
            }
        }
        let (begin, head) = (cursor.tokens[start], cursor.tokens[cursor.at - 1]);
        self.open.push(Open {
            name,
            begin,
            head,
            resume: cursor.at,
            tokens: Vec::new(),
            content,
            awaiting,
        });
        self.prose_start = cursor.at;
    }

    fn abandon(&mut self, open: Open) {
        let place = self.files.place(&open.begin);
        self.paper.warnings.push(format!("{place}: `{}` never ends, so it is left out", open.name));
    }

    fn end(&mut self, name: &str, start: usize, cursor: &Cursor<'_, 'a>) {
        let Some(depth) = self.open.iter().rposition(|open| open.name == name) else { return };
        let inner = self.open.split_off(depth + 1);
        let Some(mut open) = self.open.pop() else { return };
        if inner.is_empty() {
            open.tokens.extend(&cursor.tokens[open.resume..start]);
        }
        inner.into_iter().for_each(|inner| self.abandon(inner));
        self.open.last_mut().into_iter().for_each(|outer| outer.resume = cursor.at);
        self.prose_start = cursor.at;
        let place = self.files.place(&open.begin);
        let Parsed { passage, label, lean, proves } =
            passage::parse(place, &open.head, &open.tokens);
        self.paper.is_leanblueprint |= passage.leanok || !lean.is_empty();
        self.awaiting = match open.content {
            Content::Statement(index) => {
                let statement = &mut self.paper.statements[index];
                (statement.body, statement.lean) = (passage, lean);
                statement.label = statement.label.take().or(label);
                // A remark or a definition may stand between a result and its proof.
                let is_result = statement.role == Role::Result;
                let is_waiting = |&it: &usize| self.paper.statements[it].role == Role::Result;
                open.awaiting.filter(|it| !is_result && is_waiting(it)).or(Some(index))
            }
            Content::Proof(heading) => {
                match proves.or(heading) {
                    Some(label) => self.named.push((label, open.awaiting, passage)),
                    None => self.attach(open.awaiting, passage),
                }
                None
            }
        };
    }

    /// The first proof of a statement is the one that is kept.
    fn attach(&mut self, index: Option<usize>, proof: Passage) {
        if let Some(index) = index {
            self.paper.statements[index].proof.get_or_insert(proof);
        }
    }

    fn finish(mut self) {
        std::mem::take(&mut self.open).into_iter().for_each(|open| self.abandon(open));
        let labelled = self.paper.statements.iter().enumerate().rev();
        let indices = labelled.filter_map(|(index, it)| Some((it.label.clone()?, index)));
        let indices = indices.collect::<HashMap<_, _>>();
        for (label, adjacent, proof) in std::mem::take(&mut self.named) {
            match indices.get(&label) {
                // It is the proof, where the one beside the statement may only point to it.
                Some(&index) => self.paper.statements[index].proof = Some(proof),
                None => self.attach(adjacent, proof),
            }
        }
        for index in self.unknown {
            let statement = &mut self.paper.statements[index];
            statement.role = if statement.proof.is_some() { Role::Result } else { Role::Aside };
        }
        self.paper.statements.retain(|statement| statement.body.place.line.is_some());
    }
}
