//! What the readers produce and the index stores.

use serde::{Deserialize, Serialize};

use crate::hash::NameHash;

/// The command that made a declaration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Theorem,
    Definition,
    Instance,
    Structure,
    Class,
    Inductive,
    Constructor,
    Field,
    Axiom,
}

impl Kind {
    pub(crate) fn is_type(self) -> bool {
        matches!(self, Kind::Structure | Kind::Class | Kind::Inductive)
    }
}

/// Where the index learnt of a declaration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Lean compiled it.
    Compiled,
    /// It is written out in source text that is not built.
    #[default]
    Source,
    /// Unbuilt source text will generate it. Its name and statement follow Lean's conventions,
    /// but may differ from what Lean makes.
    Guessed,
}

/// A mark that a declaration should no longer be used.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deprecation {
    /// What to use instead, if the library says.
    pub replacement: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Declaration {
    pub name: String,
    pub kind: Kind,
    pub origin: Origin,
    /// Binders that `variable` commands contribute.
    pub variables: String,
    /// The binders and type that follow the name.
    pub signature: String,
    pub doc: String,
    /// The start of a definition's value, or a type's fields or constructors.
    pub body: String,
    /// What module documentation says about this declaration.
    pub remarks: String,
    /// The nearest heading above it.
    pub heading: String,
    /// The first and last lines of the command, from 1.
    pub line: u32,
    pub end_line: u32,
    pub deprecation: Option<Deprecation>,
    pub is_simp: bool,
    pub is_private: bool,
    /// Its own text contains `sorry`.
    pub has_sorry: bool,
    /// The constants in its statement.
    pub mentions: Vec<NameHash>,
    /// The constants in its proof or value.
    pub uses: Vec<NameHash>,
    /// Names as written, until every declaration is known and they can be resolved.
    pub written: Option<Written>,
}

/// The unresolved names in a declaration's source text.
#[derive(Clone, Debug, Default)]
pub struct Written {
    /// The namespaces to look in, innermost first.
    pub namespaces: std::sync::Arc<[String]>,
    /// The identifiers in the proof or value, separated by spaces.
    pub in_value: String,
    /// The declaration that this one is another name for.
    pub alias_of: Option<String>,
    /// For one direction of an aliased `↔`, whether it is the backward one.
    pub is_backward: Option<bool>,
}

impl Declaration {
    /// The signature with its section variables.
    pub fn full_signature(&self) -> String {
        format!("{} {}", self.variables, self.signature).trim().to_owned()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    pub module: String,
    /// Whether a `module` that imports this file sees the import too.
    pub is_public: bool,
}

/// The start of a Lean file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The file begins with `module`, so it sees only what its imports make public.
    pub is_module: bool,
    pub imports: Vec<Import>,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub name: String,
    pub header: Header,
    /// Tells whether an editor's text is the text that was indexed.
    pub text_hash: u64,
    /// The title and tags of its documentation.
    pub title: String,
    pub declarations: Vec<Declaration>,
}

/// Splits `A.B.c` into `A.B` and `c`.
pub fn split_name(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or(("", name))
}

/// Joins a namespace, which may be the root, and a name.
pub fn qualify(namespace: &str, name: &str) -> String {
    match name.strip_prefix("_root_.") {
        Some(name) => name.to_owned(),
        None if namespace.is_empty() => name.to_owned(),
        None => format!("{namespace}.{name}"),
    }
}

/// Whether `name` is `suffix`, or `suffix` in some namespace.
pub fn has_suffix(name: &str, suffix: &str) -> bool {
    name.strip_suffix(suffix).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}
