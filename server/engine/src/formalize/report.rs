//! What `formalize` tells a front end. Paths are relative to the project.

use amends_paper::{Place, Role, Statement};
use amends_protocol::RunSummary;
use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
pub struct Report {
    /// The main file.
    pub source: String,
    pub title: Option<String>,
    pub lean_file: Option<String>,
    /// Holds the manifest, the extracted text and the blueprint.
    pub folder: Option<String>,
    /// The user's files that were written; in a dry run, that would be.
    pub changed: Vec<String>,
    pub poor_extraction: Option<String>,
    pub warnings: Vec<String>,
    pub has_model: bool,
    /// Why drafting ended early. Another run takes up the rest.
    pub stopped: Option<String>,
    pub run: Option<RunSummary>,
    pub entries: Vec<Entry>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Entry {
    pub id: String,
    /// Such as `Lemma (Jensen bound)`.
    pub heading: String,
    #[serde(flatten)]
    pub place: Place,
    pub status: State,
    /// Full names.
    pub declarations: Vec<String>,
    /// What this run drafted, with its docstring, also if it was not written.
    pub code: Option<String>,
    pub back_translation: Option<String>,
    pub review: Option<String>,
    /// The usual traps that Lean shows in the draft.
    pub warnings: Vec<String>,
    /// Why it failed, is blocked, or was not checked.
    pub message: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Approved, and Lean shows no `sorry` and no further axiom behind it.
    Proved,
    /// In a Lean file, and approved by the reviewer.
    Stated,
    /// The blueprint's `\lean` or `\leanok` says that it is in Lean already.
    Linked,
    /// In a Lean file, but one side has changed since its review.
    Unreviewed,
    /// The reviewer objects. A new draft in this state is not written.
    Disputed,
    /// No draft compiled.
    Failed,
    /// It needs a definition that is not in Lean.
    Blocked,
    /// It waits for a model.
    Pending,
    /// A remark, a conjecture or the like, or not among those asked for.
    Skipped,
}

impl State {
    pub fn is_left(self) -> bool {
        !matches!(self, State::Proved | State::Stated | State::Linked | State::Skipped)
    }

    /// As in JSON.
    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Entry {
    pub(super) fn of(statement: &Statement) -> Entry {
        let is_wanted = matches!(statement.role, Role::Result | Role::Definition);
        Entry {
            id: statement.id.clone(),
            heading: statement.heading(),
            place: statement.body.place.clone(),
            status: if is_wanted { State::Pending } else { State::Skipped },
            declarations: Vec::new(),
            code: None,
            back_translation: None,
            review: None,
            warnings: Vec::new(),
            message: None,
        }
    }
}
