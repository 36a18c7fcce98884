use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A Lean statement made from prose. That it compiles does not show that it says the same.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Drafted {
    pub prose: String,
    /// What would be written: any definitions, then the statement under the prose as its docstring.
    pub code: String,
    /// The same without that docstring.
    pub statement: String,
    /// The last declaration's name.
    pub name: String,
    /// What a model that never saw the prose reads in the statement.
    pub back_translation: String,
    /// The usual traps that Lean shows in it.
    pub warnings: Vec<String>,
}
