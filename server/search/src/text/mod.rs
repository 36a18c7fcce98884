//! Turns names, Lean code, LaTeX and prose into one vocabulary of words.

pub mod abbreviations;
pub mod describe;
pub mod glossary;
pub mod lexicon;
pub mod notation;
pub mod passages;

use std::cell::RefCell;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

/// Stands for a stemmed word.
pub type Term = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    /// The reading of a symbol.
    Symbol,
    /// A lone letter, which is usually a variable.
    Letter,
}

/// Splits `isOpen_NNReal` into `is`, `Open`, `_`, `NN`, `Real`. Nothing is lost.
pub fn split_case(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        let mut previous = rest.chars().next()?;
        let end = rest.char_indices().skip(1).find(|&(at, c)| {
            let after = &rest[at + c.len_utf8()..];
            let is_operation =
                at == 1 && ["SMul", "VAdd"].iter().any(|word| rest.starts_with(word));
            let ends_acronym = after.starts_with(|c: char| c.is_ascii_lowercase()) && !is_operation;
            let is_boundary = !previous.is_alphanumeric()
                || !c.is_alphanumeric()
                || c.is_numeric() != previous.is_numeric()
                || c.is_uppercase() && (!previous.is_uppercase() || ends_acronym);
            previous = c;
            is_boundary
        });
        let (piece, after) = rest.split_at(end.map_or(rest.len(), |(at, _)| at));
        rest = after;
        Some(piece)
    })
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || !c.is_ascii()
            && c.is_alphabetic()
            && !matches!(c, 'ʰ'..='Ͽ' | 'ᴀ'..='ᶿ' | '⁰'..='⅏' | '𝐀'..='𝟿')
}

/// Calls `emit` with each word of `text`, in lower case and without accents.
pub fn scan(text: &str, mut emit: impl FnMut(&str, Class)) {
    let (mut rest, mut previous, mut word) = (text, ' ', String::new());
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        let is_hyphen =
            first == '-' && !previous.is_whitespace() && rest[1..].starts_with(char::is_alphabetic);
        let is_emphasis = first == '*'
            && (previous == '*'
                || rest[1..].starts_with(|c: char| c == '*' || c.is_alphabetic())
                || previous.is_alphabetic());
        if is_hyphen || is_emphasis {
        } else if let Some((spelling, words)) = notation::leading(rest) {
            length = spelling.len();
            words.split_whitespace().for_each(|word| emit(word, Class::Symbol));
        } else if is_word_char(first) {
            length = rest.find(|c| !is_word_char(c)).unwrap_or(rest.len());
            // The `p` of "p-group" is part of a name.
            let is_prefix = rest[length..].trim_start_matches(['$', '`']).starts_with('-');
            let is_possessive = previous == '\'' && &rest[..length] == "s";
            for piece in split_case(&rest[..length]).filter(|_| !is_possessive) {
                word.clear();
                match piece.is_ascii() {
                    true => word.push_str(piece),
                    false => word.extend(
                        piece.nfd().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase),
                    ),
                }
                word.make_ascii_lowercase();
                match word.as_str() {
                    "0" => emit("zero", Class::Symbol),
                    "1" => emit("one", Class::Symbol),
                    "2" => emit("two", Class::Symbol),
                    "3" => emit("three", Class::Symbol),
                    _ if word.len() == 1 && !is_prefix && piece.len() == length => {
                        emit(&word, Class::Letter)
                    }
                    _ => emit(&word, Class::Word),
                }
            }
        }
        previous = rest[..length].chars().next_back().unwrap_or(first);
        rest = &rest[length..];
    }
}

fn is_stop_word(word: &str) -> bool {
    matches!(
        word,
        "a" | "an"
            | "the"
            | "of"
            | "is"
            | "are"
            | "be"
            | "to"
            | "in"
            | "on"
            | "for"
            | "with"
            | "by"
            | "as"
            | "that"
            | "this"
            | "it"
            | "its"
            | "we"
            | "if"
            | "then"
            | "from"
            | "which"
            | "where"
            | "such"
            | "has"
            | "have"
            | "and"
            | "or"
            | "at"
            | "whose"
            | "when"
            | "given"
            | "also"
            | "can"
            | "into"
            | "type"
            | "fun"
            | "let"
            | "prop"
    )
}

fn stem(word: &str) -> Term {
    const MOST_REMEMBERED: usize = 200_000;
    thread_local!(static KNOWN: RefCell<FxHashMap<String, Term>> = RefCell::default());
    KNOWN.with_borrow_mut(|known| {
        if let Some(&term) = known.get(word) {
            return term;
        }
        if known.len() > MOST_REMEMBERED {
            known.clear();
        }
        let singular = match word {
            "matrices" => "matrix",
            "vertices" => "vertex",
            "indices" => "index",
            "bases" => "basis",
            "sheaves" => "sheaf",
            "presheaves" => "presheaf",
            "spectra" => "spectrum",
            "automata" => "automaton",
            "extrema" => "extremum",
            _ => word,
        };
        let american =
            singular.replace("isation", "ization").replace("ised", "ized").replace("bour", "bor");
        let hash = crate::hash::hash(&Stemmer::create(Algorithm::English).stem(&american));
        let term = (hash ^ hash >> 32) as Term;
        known.insert(word.to_owned(), term);
        term
    })
}

/// The term for a word, unless it is too common to mean anything.
pub fn term(word: &str, class: Class) -> Option<Term> {
    (class == Class::Symbol || !is_stop_word(word)).then(|| stem(word))
}

/// The terms of prose or code, without its variables.
pub fn terms(text: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    scan(text, |word, class| terms.extend(term(word, class).filter(|_| class != Class::Letter)));
    terms
}

/// The terms of a name, where even a lone letter counts.
pub fn name_terms(name: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    scan(name, |word, class| terms.extend(term(word, class)));
    terms
}
