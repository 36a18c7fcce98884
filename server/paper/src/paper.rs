//! What a document says, whatever it was read from.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use amends_lean::Source;
use serde::Serialize;

use crate::Role;
use crate::leanblueprint::Anchors;

/// Paths are relative to the project, with `/` on every system.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Paper {
    pub main: String,
    pub title: Option<String>,
    /// What was read, in order.
    pub files: Vec<String>,
    /// Bibliographies and figures, which are not read.
    pub assets: Vec<String>,
    pub is_leanblueprint: bool,
    /// Set if a PDF's text cannot be relied on; says why.
    pub poor_extraction: Option<String>,
    pub warnings: Vec<String>,
    pub sections: Vec<Section>,
    pub statements: Vec<Statement>,
    /// The whole text, with includes in place and without comments.
    #[serde(skip)]
    pub text: String,
    /// The definition of each of the document's own commands.
    #[serde(skip)]
    pub(crate) macros: BTreeMap<String, String>,
    /// Each file as it was read, which the anchors refer to.
    #[serde(skip)]
    pub(crate) sources: Vec<(PathBuf, Source)>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Place {
    pub file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, self.page) {
            (Some(line), _) => write!(formatter, "{}:{line}", self.file),
            (_, Some(page)) => write!(formatter, "{}, page {page}", self.file),
            _ => formatter.write_str(&self.file),
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Section {
    pub title: String,
    #[serde(flatten)]
    pub place: Place,
}

/// The text of a statement or of a proof.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Passage {
    #[serde(flatten)]
    pub place: Place,
    pub text: String,
    /// Every label that it refers to, with `\ref` and its like or with `\uses`.
    pub references: Vec<String>,
    /// The ids of the statements that those labels belong to.
    pub uses: Vec<String>,
    pub citations: Vec<String>,
    pub leanok: bool,
    /// Its own, and those of its equations and items.
    #[serde(skip)]
    pub(crate) labels: Vec<String>,
    #[serde(skip)]
    pub(crate) anchors: Anchors,
}

#[derive(Debug, Clone, Serialize)]
pub struct Statement {
    /// Unique in the paper: the label, or else the kind and a hash of the text.
    pub id: String,
    /// As the document prints it, such as `Lemma`.
    pub kind: String,
    pub role: Role,
    pub label: Option<String>,
    pub title: Option<String>,
    /// An index into [`Paper::sections`].
    pub section: Option<usize>,
    /// The names in its `\lean`.
    pub lean: Vec<String>,
    #[serde(flatten)]
    pub body: Passage,
    pub proof: Option<Passage>,
    /// The prose just above it, where a paper fixes its notation and standing assumptions.
    #[serde(skip)]
    pub lead: String,
}

impl Statement {
    /// `Lemma (Jensen bound)`.
    pub fn heading(&self) -> String {
        let title = self.title.as_ref().map(|title| format!(" ({title})"));
        format!("{}{}", self.kind, title.unwrap_or_default())
    }

    /// The ids of the statements that it or its proof refers to.
    pub fn needs(&self) -> impl Iterator<Item = &String> {
        self.body.uses.iter().chain(self.proof.iter().flat_map(|proof| &proof.uses))
    }
}

impl Paper {
    pub fn statement(&self, id: &str) -> Option<&Statement> {
        self.statements.iter().find(|statement| statement.id == id)
    }

    /// The definitions of the document's own commands that `text` needs.
    pub fn macros_in<'a>(&'a self, text: &'a str) -> Vec<&'a str> {
        let (mut seen, mut texts, mut found) = (BTreeSet::new(), vec![text], Vec::new());
        while let Some(text) = texts.pop() {
            for name in crate::tex::commands_in(text) {
                if let Some(definition) = self.macros.get(name).filter(|_| seen.insert(name)) {
                    texts.push(definition);
                    found.push(definition.as_str());
                }
            }
        }
        found
    }
}

/// `text` with `\n` line ends, no space at them, and at most one empty line in a row.
pub(crate) fn tidy(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let mut lines = text.split(['\n', '\r']).map(str::trim).collect::<Vec<_>>();
    lines.dedup_by(|line, above| line.is_empty() && above.is_empty());
    lines.join("\n").trim().to_owned()
}

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The last part of the prose above a statement.
pub(crate) fn lead_of(prose: &str) -> String {
    const BYTES: usize = 2000;
    let prose = tidy(prose);
    prose[prose.ceil_char_boundary(prose.len().saturating_sub(BYTES))..].to_owned()
}
