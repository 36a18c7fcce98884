//! What a caller asks, and what it gets back.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::declaration::{Deprecation, Kind, Origin};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Tell from the query.
    #[default]
    Auto,
    /// Plain language, LaTeX or loosely written Lean.
    Text,
    /// A whole, partial or misspelt name.
    Name,
    /// Constants and type patterns, as in Loogle.
    Pattern,
    /// A goal as Lean prints it. The results are lemmas that may help to prove it.
    Goal,
}

/// Where the results are to be used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: PathBuf,
    /// The file's text as it is now, saved or not.
    pub text: String,
    /// A byte offset in `text`.
    pub offset: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Query {
    pub text: String,
    pub mode: Mode,
    /// The most results to return.
    pub limit: usize,
    /// Nothing at or after this place, nor in a module that imports its file, is offered.
    pub place: Option<Place>,
    /// Leave out what would need another import at `place`.
    pub imported_only: bool,
    /// For a goal: the constants in it and its hypotheses. If empty, they are guessed from `text`.
    pub constants: Vec<String>,
}

impl Query {
    pub fn new(text: impl Into<String>) -> Query {
        Query {
            text: text.into(),
            mode: Mode::Auto,
            limit: 10,
            place: None,
            imported_only: false,
            constants: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FoundBy {
    Keywords,
    Embeddings,
    Name,
    Pattern,
    /// Its statement shares constants with the goal.
    SharedConstants,
    /// Proofs of statements like the goal use it.
    SimilarProofs,
    /// It is declared or used just above.
    Nearby,
    /// It replaces a deprecated result.
    Replacement,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hit {
    pub name: String,
    /// The binders and type that follow the name, on one line.
    pub signature: String,
    pub module: String,
    /// Empty if it has no docstring.
    pub doc: String,
    pub kind: Kind,
    pub library: String,
    pub file: PathBuf,
    /// Counts from 1.
    pub line: u32,
    pub origin: Origin,
    pub deprecated: Option<Deprecation>,
    pub is_simp: bool,
    /// Its own proof or value has a `sorry`.
    pub has_sorry: bool,
    /// How many statements and proofs refer to it.
    pub uses: u32,
    /// Whether it can be used at the query's place as it is. None without a place.
    pub available: Option<bool>,
    /// The module to import, if it is not available.
    pub import: Option<String>,
    pub found_by: Vec<FoundBy>,
}

/// Whether plain-language search has the help of embeddings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Embeddings {
    Ready,
    NotSetUp,
    /// Set up, but some library has no vectors yet.
    NotComputed,
    Broken(String),
}

impl Embeddings {
    /// What to tell the user, unless all is well.
    pub fn advice(&self) -> Option<String> {
        let remedy = match self {
            Embeddings::Ready => return None,
            Embeddings::NotSetUp => "`amends setup search` adds them".to_owned(),
            Embeddings::NotComputed => "`amends index` computes them".to_owned(),
            Embeddings::Broken(cause) => format!("{cause}; `amends setup search` repairs that"),
        };
        Some(format!("Search is working without embeddings: {remedy}."))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    /// How the query was read. Never `Auto`.
    pub mode: Mode,
    /// The best first.
    pub results: Vec<Hit>,
    pub embeddings: Embeddings,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LibraryStatus {
    pub name: String,
    pub modules: usize,
    pub declarations: usize,
    /// How many of the declarations come from compiled modules.
    pub compiled: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    pub libraries: Vec<LibraryStatus>,
    pub embeddings: Embeddings,
    /// What went wrong without stopping this update.
    pub warnings: Vec<String>,
}
