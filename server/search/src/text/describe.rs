//! Puts declarations and queries into plain words, for a model that was trained on English.

use super::{Class, abbreviations, scan};
use crate::declaration::{Declaration, Kind};
use crate::source::lexer::{Token, join, split_outermost, tokenize};
use crate::source::scope::split_binders;

/// Embedding time grows with length, and the start of a text says the most.
const DOCUMENTED_WORDS: usize = 48;
const UNDOCUMENTED_WORDS: usize = 22;

/// Prose with its symbols and LaTeX spelt out.
pub fn prose(text: &str) -> String {
    let mut words = Vec::new();
    scan(text, |word, class| match class {
        Class::Symbol => words.push(abbreviations::expand(word).to_owned()),
        Class::Letter if word != "a" => {}
        _ => words.push(word.to_owned()),
    });
    words.join(" ")
}

/// Adds the words of some code that have not been said yet.
fn add_new_words(code: &str, words: &mut Vec<String>) {
    scan(code, |word, class| {
        let word = abbreviations::expand(word);
        if class != Class::Letter
            && !matches!(word, "type" | "function" | "prop" | "sort")
            && !words.iter().any(|said| said == word)
        {
            words.push(word.to_owned());
        }
    });
}

/// The conclusion and then the hypotheses, without the names of variables.
fn statement(signature: &str) -> String {
    let tokens = tokenize(signature);
    let (binders, conclusion) = split_binders(&tokens);
    let types = binders.iter().rev().map(|binder| binder.type_);
    let parts =
        std::iter::once(conclusion).chain(types.map(|type_| split_outermost(type_, ":=")[0]));
    let is_bound = |name: &str| binders.iter().any(|binder| binder.names.contains(&name));
    let tokens: Vec<_> = parts
        .flatten()
        .filter(|token| !is_bound(token.text))
        .map(|&token| Token { after_space: true, ..token })
        .collect();
    join(&tokens)
}

/// The text that a declaration's vector is made from.
pub fn declaration(declaration: &Declaration) -> String {
    let mut words = Vec::new();
    scan(&declaration.name, |word, _| words.push(abbreviations::expand(word).to_owned()));
    words.dedup();
    let name = words.join(" ");
    let doc = if declaration.doc.is_empty() { &declaration.remarks } else { &declaration.doc };
    let (details, limit) = if doc.is_empty() {
        let said = words.len();
        add_new_words(&statement(&declaration.signature), &mut words);
        if declaration.kind != Kind::Instance {
            add_new_words(&declaration.body, &mut words);
        }
        (words[said..].join(" "), UNDOCUMENTED_WORDS)
    } else {
        (prose(doc), DOCUMENTED_WORDS)
    };
    format!("{name}: {details}").split_whitespace().take(limit).collect::<Vec<_>>().join(" ")
}
