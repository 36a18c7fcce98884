use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum SearchMode {
    #[default]
    Auto,
    Text,
    Name,
    Pattern,
    Goal,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct SearchAnswer {
    /// How the query was read.
    pub mode: SearchMode,
    pub results: Vec<SearchHit>,
    /// What the user could do to get better results.
    #[serde(default)]
    pub advice: Option<String>,
}

/// The fields that the engine and the editor read. `amends search --json` shows the rest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct SearchHit {
    pub name: String,
    pub signature: String,
    pub module: String,
    pub doc: String,
    /// The module to import, if it is not available where it is wanted.
    pub import: Option<String>,
    pub has_sorry: bool,
    #[serde(flatten)]
    #[ts(skip)]
    pub rest: Map<String, Value>,
}

impl SearchHit {
    /// What a user must know before relying on it.
    pub fn cautions(&self) -> Vec<String> {
        let deprecation = self.rest.get("deprecated").filter(|mark| !mark.is_null()).map(|mark| {
            mark["replacement"]
                .as_str()
                .map_or("deprecated".to_owned(), |it| format!("deprecated: use {it}"))
        });
        let import = self.import.as_ref().map(|module| format!("needs import {module}"));
        [import, deprecation, self.has_sorry.then(|| "has a sorry".to_owned())]
            .into_iter()
            .flatten()
            .collect()
    }

    /// One line of Lean, with any cautions as a comment.
    pub fn line(&self) -> String {
        let comment = self.cautions().iter().map(|it| format!(" -- {it}")).collect::<String>();
        format!("{} {}{comment}", self.name, self.signature)
    }

    /// That line, under the first paragraph of its docstring.
    pub fn describe(&self) -> String {
        match self.doc.split("\n\n").next().unwrap_or_default().trim() {
            "" => self.line(),
            summary => format!("/-- {summary} -/\n{}", self.line()),
        }
    }
}
