//! The tools, defined once for workers and for MCP. The doc comments are what a model reads.

use amends_protocol::SearchMode;
use schemars::JsonSchema;
use serde::Deserialize;

pub const TAG: &str = "tool";
/// A worker has its hole and can name no other, so it can read no other file.
pub const PLACE_FIELDS: [&str; 4] = ["file", "line", "column", "scope"];

/// Which hole a tool is about.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
pub struct At {
    /// A `.lean` file: absolute, or relative to the folder that the server runs in.
    pub file: Option<String>,
    /// The line of the `sorry`, from 1. Not needed if the file has just one.
    pub line: Option<usize>,
    /// Its column, from 1, if the line has several.
    pub column: Option<usize>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    #[default]
    File,
    Module,
    Project,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(tag = "tool", rename_all = "snake_case")]
pub enum Tool {
    /// Have Lean check code, a proof of the hole, or both, in the hole's own context. Nothing is
    /// written. Only the verdict `proved` means that it is verified.
    LeanVerify {
        #[serde(flatten)]
        at: At,
        /// Commands to put above the declaration: `theorem`, `example`, `def`, `#check`, `#print`.
        #[serde(default)]
        code: String,
        /// The tactics or the term to put in place of the `sorry`.
        #[serde(default)]
        proof: String,
        /// With no code and no proof: check the `file` as it is on disk, or have Lake build its
        /// `module` or the whole `project`.
        #[serde(default)]
        scope: Scope,
    },
    /// Verify theorems and keep them. Later code and proofs can then use them by name.
    LeanStore {
        #[serde(flatten)]
        at: At,
        /// One or more complete theorems.
        code: String,
    },
    /// Search Lean's library, the dependencies and the project, offline. A query is words, LaTeX,
    /// part of a name, a pattern such as `_ ++ [] = _`, or a goal with `⊢`. With no query, find
    /// lemmas for the hole's goal.
    LeanSearch {
        #[serde(flatten)]
        at: At,
        #[serde(default)]
        query: String,
        #[serde(default)]
        mode: SearchMode,
        /// How many results; 8 by default.
        limit: Option<usize>,
    },
    /// Try several tactic sequences on the hole at once. Each gets a verdict, with the goals that it
    /// leaves or its error. Much faster than verifying them one by one.
    LeanMultiAttempt {
        #[serde(flatten)]
        at: At,
        candidates: Vec<String>,
    },
    /// Show the hole's goals, or those that are left after some tactics. For a file with no line,
    /// show all its holes and Lean's messages.
    LeanInspect {
        #[serde(flatten)]
        at: At,
        /// Tactics to run first.
        #[serde(default)]
        after: String,
    },
    /// Show what a proof of the hole can draw on: the declaration, imports and scopes, the goal,
    /// the definitions that it mentions, and related theorems from the same file.
    LeanProofContext {
        #[serde(flatten)]
        at: At,
    },
    /// Run automation (`simp`, `omega`, `grind`, induction, `exact?` and more, and a look for a
    /// counterexample) on the hole, or on each `sorry` of the given code and proof. Nothing is written.
    LeanAutoSearch {
        #[serde(flatten)]
        at: At,
        /// Theorems with `sorry` in them.
        #[serde(default)]
        code: String,
        /// A proof of the hole with `sorry` in it.
        #[serde(default)]
        proof: String,
    },
    /// List the axioms that a declaration rests on. `sorryAx` means that it is not proved.
    LeanAxioms {
        #[serde(flatten)]
        at: At,
        /// Its name. For a file, leave it out to get every declaration.
        name: Option<String>,
    },
    /// List the holes of a file, a folder or the project, with their goals.
    LeanSorries {
        /// The project if left out.
        file: Option<String>,
    },
    /// Say which project, Lean and search index are in use, and what is missing.
    LeanCapabilities {
        /// Any file of the project; the server's folder if left out.
        file: Option<String>,
    },
    /// Put a proof in place of a `sorry` and save the file, but only if it is verified: statement
    /// unchanged, no new `sorry` or axiom, replayed in the kernel, nothing below broken.
    ApplyVerifiedPatch {
        #[serde(flatten)]
        at: At,
        /// Tactics or a term.
        proof: String,
        /// Helper theorems. Those that the proof uses go above the declaration, as do stored ones.
        #[serde(default)]
        code: String,
    },
    /// Run a workflow to its end, on the saved files and with the user's own settings and models.
    /// Those that edit write only what is verified.
    LeanWorkflow {
        name: String,
        /// Files, `FILE.lean:LINE`, or folders; the project if left out. For `formalize`, the paper.
        #[serde(default)]
        targets: Vec<String>,
        /// Give diffs instead of changing files.
        #[serde(default)]
        dry_run: bool,
        /// The prose for `draft`, or a name for `checkpoint`.
        text: Option<String>,
        /// For `eliminate`; all but the standard three if left out.
        #[serde(default)]
        axioms: Vec<String>,
    },
}

/// Those that are about files and projects. A worker has only its hole.
pub const CLIENT_TOOLS: [&str; 4] =
    ["lean_workflow", "lean_sorries", "lean_capabilities", "apply_verified_patch"];
/// Those that make sense with a project but no hole.
pub const HOLELESS_TOOLS: [&str; 2] = ["lean_verify", "lean_search"];
/// Those that change something.
pub const WRITING_TOOLS: [&str; 2] = ["apply_verified_patch", "lean_workflow"];
