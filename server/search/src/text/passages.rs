//! A declaration as terms, part by part.

use serde::{Deserialize, Serialize};

use super::glossary::Glossary;
use super::{Term, name_terms, notation, terms};
use crate::declaration::{Declaration, Kind, Module, split_name};
use crate::source::lexer::{Token, TokenKind, join, tokenize};
use crate::source::scope::split_binders;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Name,
    Namespace,
    Signature,
    Body,
    Doc,
    Remarks,
    Variables,
    /// The module's path and title.
    Topic,
    Heading,
    /// How the docstrings of the statement's rarest constants begin.
    Gloss,
    /// The docstring's first sentence.
    Lead,
    /// The docstring's bold phrases, which name theorems and concepts.
    Bold,
    Conclusion,
    File,
    /// The tokens of the conclusion, with variables blanked.
    ConclusionShape,
    /// The same for the hypotheses and the body.
    OtherShape,
}

/// The parts before this one are in the keyword index. The rest only help to rank.
pub const INDEXED_PARTS: usize = Part::Lead as usize;
const PARTS: usize = Part::OtherShape as usize + 1;
const LONGEST_PART: usize = 200;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Passages(pub [Vec<Term>; PARTS]);

impl std::ops::Index<Part> for Passages {
    type Output = [Term];

    fn index(&self, part: Part) -> &[Term] {
        &self.0[part as usize]
    }
}

/// What a formula looks like, whatever its variables are called and however it is bracketed.
pub fn shape(tokens: &[Token]) -> Vec<Term> {
    let mut shape = Vec::new();
    let mut push = |text: &str| shape.push(crate::hash::hash(text) as Term);
    for token in tokens {
        match token.kind {
            TokenKind::Identifier if notation::constant(token.text).is_none() => {
                let (before, last) = split_name(token.text);
                if !before.is_empty() && is_variable(before) {
                    push("_");
                }
                push(if is_variable(last) { "_" } else { last });
            }
            _ if matches!(
                token.text,
                "(" | ")" | "." | "`" | "$" | "↑" | "@" | ":" | "," | "'"
            ) => {}
            _ => push(token.text),
        }
    }
    shape
}

/// A key for each run of a few tokens in a shape.
pub fn runs(shape: &[Term]) -> impl Iterator<Item = Term> {
    shape.windows(4).map(|run| {
        run.iter().fold(0, |key: Term, &token| key.rotate_left(7).wrapping_mul(31) ^ token)
    })
}

/// Whether a name is one letter, perhaps with primes or a subscript.
pub fn is_variable(name: &str) -> bool {
    name.chars().skip(1).all(|c| c.is_numeric() || c == '\'') && notation::constant(name).is_none()
}

pub fn first_sentence(doc: &str) -> &str {
    let ends = [". ", ".\n", "\n\n"].into_iter().filter_map(|end| doc.find(end));
    &doc[..ends.min().unwrap_or(doc.len())]
}

impl Passages {
    /// The parts that a statement alone has.
    pub fn of_signature(signature: &str) -> Passages {
        let tokens = tokenize(signature);
        let (binders, conclusion) = split_binders(&tokens);
        let mut passages = Passages::default();
        for binder in &binders {
            passages.0[Part::Signature as usize].extend(terms(&join(binder.type_)));
            passages.0[Part::OtherShape as usize].extend(shape(binder.type_));
        }
        let conclusion_terms = terms(&join(conclusion));
        passages.0[Part::Signature as usize].extend(&conclusion_terms);
        passages.0[Part::Conclusion as usize] = conclusion_terms;
        passages.0[Part::ConclusionShape as usize] = shape(conclusion);
        passages
    }

    /// The passages of each declaration in a module.
    pub fn of_module(module: &Module, glossary: &Glossary) -> impl Iterator<Item = Passages> {
        let path = module.name.split_once('.').map_or(module.name.as_str(), |(_, path)| path);
        let topic = terms(&format!("{path} {}", module.title));
        let mut files = module.name.rsplit('.');
        let file = name_terms(
            files
                .find(|&name| !matches!(name, "Basic" | "Defs" | "Def" | "Lemmas"))
                .unwrap_or_default(),
        );
        module.declarations.iter().enumerate().map(move |(at, declaration)| {
            let mut passages =
                Passages::of_declaration(declaration, &module.declarations[at + 1..]);
            passages.0[Part::Gloss as usize] = glossary.explain(declaration);
            passages.0[Part::Topic as usize].clone_from(&topic);
            passages.0[Part::File as usize].clone_from(&file);
            passages.0.iter_mut().for_each(|part| part.truncate(LONGEST_PART));
            passages
        })
    }

    fn of_declaration(declaration: &Declaration, following: &[Declaration]) -> Passages {
        let mut passages = Passages::of_signature(&declaration.signature);
        let mut add = |part: Part, terms: Vec<Term>| passages.0[part as usize].extend(terms);
        let (namespace, name) = split_name(&declaration.name);
        add(Part::Name, name_terms(name));
        add(Part::Namespace, name_terms(namespace));
        add(Part::Body, terms(&declaration.body));
        add(Part::OtherShape, shape(&tokenize(&declaration.body)));
        add(Part::Doc, terms(&declaration.doc));
        add(Part::Remarks, terms(&declaration.remarks));
        add(Part::Variables, terms(&declaration.variables));
        add(Part::Heading, terms(&declaration.heading));
        let described =
            if declaration.doc.is_empty() { &declaration.remarks } else { &declaration.doc };
        add(Part::Lead, terms(first_sentence(described)));
        for text in [&declaration.doc, &declaration.remarks] {
            for phrase in text.replace("**", "*").split('*').skip(1).step_by(2) {
                if phrase.starts_with(char::is_alphabetic)
                    && !phrase.ends_with(' ')
                    && phrase.len() < 80
                {
                    add(Part::Bold, terms(phrase));
                }
            }
        }
        // What a structure's fields say, they say of the structure.
        if declaration.kind.is_type() {
            for member in following
                .iter()
                .take_while(|member| matches!(member.kind, Kind::Field | Kind::Constructor))
            {
                add(Part::Body, terms(first_sentence(&member.doc)));
            }
        }
        passages
    }
}
