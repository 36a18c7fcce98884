//! What our own plugins and the server say to each other beyond LSP.
//!
//! The TypeScript types and the reference in `docs/protocol.md` are made from this file.

use std::collections::BTreeMap;

use amends_protocol::{Command, Drafted, ModelChoice, Node, SearchAnswer, SearchMode};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tower_lsp_server::ls_types::notification::Notification;
use tower_lsp_server::ls_types::request::Request;
use tower_lsp_server::ls_types::{
    Hover, Position, Range, TextDocumentIdentifier, TextDocumentPositionParams, TextEdit, Uri,
};
use ts_rs::TS;

pub type RunId = u32;

/// Declares each method once: its type for Rust, and its row for the generated files.
macro_rules! methods {
    ($($table:ident { $($(#[doc = $doc:literal])* $name:ident $method:literal ($params:ty) $(-> $result:ty)?;)* })*) => {
        $($(methods!(@one $name $method $params $(, $result)?);)*)*

        #[cfg(test)]
        pub fn methods(types: &mut crate::reference::Types) -> Vec<crate::reference::Method> {
            vec![$($(crate::reference::Method {
                table: stringify!($table),
                name: $method,
                doc: concat!($($doc),*),
                params: types.name::<$params>(),
                result: None$(.or(Some(types.name::<$result>())))?,
            },)*)*]
        }
    };
    (@one $name:ident $method:literal $params:ty) => {
        pub enum $name {}
        impl Notification for $name {
            type Params = $params;
            const METHOD: &'static str = $method;
        }
    };
    (@one $name:ident $method:literal $params:ty, $result:ty) => {
        pub enum $name {}
        impl Request for $name {
            type Params = $params;
            type Result = $result;
            const METHOD: &'static str = $method;
        }
    };
}

methods! {
    ServerRequests {
        /// Replaces the editor's settings and keys, for the runs that start afterwards.
        Configure "amends/configure" (Configuration) -> ();
        /// Every run that the server knows, oldest first.
        Runs "amends/runs" (Nothing) -> RunList;
        /// A run's steps, agents, calls and tool uses so far.
        Steps "amends/steps" (OfRun) -> Vec<Node>;
        /// A run's goal, plan, dead ends and conclusion; or a workflow's report.
        Whiteboard "amends/whiteboard" (OfRun) -> Vec<Section>;
        /// A run's notes and lemmas.
        Repository "amends/repository" (OfRun) -> Vec<RepositoryItem>;
        /// Sends a run any steering command.
        Steer "amends/steer" (Steering) -> ();
        /// Searches the project and its libraries. It waits for the index.
        Search "amends/search" (SearchParams) -> SearchResult;
        /// Like `textDocument/hover`, but it waits for the search. For editors that show each server's part as it arrives.
        PatientHover "amends/hover" (HoverAt) -> HoverResult;
        /// The models that have short names.
        Models "amends/models" (Nothing) -> Vec<ModelChoice>;
        /// The workflows that the command `amends.workflow` runs.
        Workflows "amends/workflows" (Nothing) -> Vec<WorkflowChoice>;
    }
    ClientRequests {
        /// Edit the document only if it is open and its whole text is `expected`. Answer whether you did.
        ApplyEdit "amends/applyEdit" (GuardedEdit) -> bool;
        /// Ask the user for a line of text. Answer null if they cancel.
        Input "amends/input" (Prompt) -> Option<String>;
        /// Let the user choose a model, and send `amends/configure`. Answer whether they chose one.
        PickModel "amends/pickModel" (Nothing) -> bool;
    }
    Notifications {
        /// A run began or changed.
        RunChanged "amends/runChanged" (RunChange);
        /// A run was discarded, or is too old to keep.
        RunRemoved "amends/runRemoved" (RunRemoval);
        /// A step, planner, worker, verifier, call or tool use began or changed. The node replaces any with its id.
        NodeChanged "amends/nodeChanged" (NodeChange);
        /// More of a model's reply, to append to its node.
        Streamed "amends/streamed" (Piece);
        /// Show this run's whiteboard, without taking the focus.
        Reveal "amends/reveal" (OfRun);
        /// Show what a run would change.
        ShowDiff "amends/showDiff" (Diff);
    }
}

#[derive(Serialize, Deserialize, TS)]
pub struct Nothing {}

/// The `initializationOptions` of our plugins.
#[derive(Default, Deserialize, TS)]
#[serde(default)]
pub struct InitializationOptions {
    /// The client handles every request and notification that the server may send it.
    pub extended: bool,
    #[serde(flatten)]
    pub configuration: Configuration,
}

#[derive(Default, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Configuration {
    /// As in the user's config file, which these override. A null is no value.
    #[ts(type = "Record<string, unknown>")]
    pub settings: Map<String, Value>,
    /// Keys by the name of their variable, such as `ANTHROPIC_API_KEY`. They stay in memory.
    pub keys: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct OfRun {
    pub run: RunId,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Steering {
    pub run: RunId,
    pub command: Command,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum RunPhase {
    /// Behind another hole of the same request, or its file is closed.
    Waiting,
    Running,
    Paused,
    /// A step waits for the user.
    Approval,
    /// An edit waits for the user.
    Ready,
    /// The buffer shows its edit, or its report is there.
    Done,
    /// It ended with nothing to apply.
    Ended,
    Failed,
    /// An earlier server left it unfinished.
    Resumable,
}

/// A command for `workspace/executeCommand`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Action {
    pub title: String,
    pub command: String,
    #[ts(type = "unknown[]")]
    pub arguments: Vec<Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Approval {
    pub summary: String,
    /// The step's actions in full, as plain text.
    pub plan: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Hint {
    pub text: String,
    /// Whether a prompt has had it yet.
    pub is_read: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunView {
    pub id: RunId,
    /// `prove`, `draft`, or another workflow's name.
    pub workflow: String,
    /// Usually the declaration's name.
    pub title: String,
    #[ts(type = "string")]
    pub uri: Uri,
    /// What it works on, while the document is open and has that.
    #[ts(type = "Range | null")]
    pub range: Option<Range>,
    pub phase: RunPhase,
    /// One line, such as `Proving · 2 lemmas · 1:42 · $0.18 of $5.00`.
    pub status: String,
    /// What it is doing, or why it ended.
    pub message: String,
    /// All that can be done with it now, most important first.
    pub actions: Vec<Action>,
    /// Whether `amends/steer` reaches a model.
    pub is_steerable: bool,
    pub is_autonomous: bool,
    pub approval: Option<Approval>,
    pub hints: Vec<Hint>,
    /// The Lean that it would write, or wrote.
    pub proposal: Option<String>,
    pub draft: Option<Drafted>,
    /// Goes up whenever its whiteboard or its repository changes.
    pub revision: u32,
}

/// All runs together.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Total {
    pub active: u32,
    /// Runs that wait for an approval, or with an edit.
    pub need_you: u32,
    /// Such as `2 running · 1 needs you · $0.40`. Empty if there is nothing to say.
    pub status: String,
}

#[derive(Serialize, Deserialize, TS)]
pub struct RunList {
    pub runs: Vec<RunView>,
    pub total: Total,
}

#[derive(Serialize, Deserialize, TS)]
pub struct RunChange {
    pub run: RunView,
    pub total: Total,
}

#[derive(Serialize, Deserialize, TS)]
pub struct RunRemoval {
    pub run: RunId,
    pub total: Total,
}

#[derive(Serialize, Deserialize, TS)]
pub struct NodeChange {
    pub run: RunId,
    pub node: Node,
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Piece {
    pub run: RunId,
    pub node: String,
    /// Append it to `reasoning`, not to `text`.
    pub is_reasoning: bool,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    /// Lean printed or checked it.
    Lean,
    /// A model wrote it, and nothing has checked it.
    Model,
    /// The user or Amends wrote it.
    Other,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Section {
    pub title: String,
    /// Untrusted, with TeX between dollars. Show any HTML, image or link in it as text.
    pub markdown: String,
    pub origin: Origin,
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RepositoryItem {
    pub name: String,
    pub summary: String,
    /// Lean if it is checked, otherwise untrusted Markdown.
    pub text: String,
    /// A theorem that passed the gate.
    pub is_checked: bool,
    /// Puts it above the run's declaration: a theorem with those that it uses, a note as a comment.
    pub insert: Action,
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SearchParams {
    /// An open Lean file, which chooses the project.
    #[ts(type = "{ uri: string }")]
    pub text_document: TextDocumentIdentifier,
    /// Where the results are to be used; the end of the file if left out.
    #[ts(type = "Position", optional)]
    pub position: Option<Position>,
    /// If empty, the goal of the `sorry` at the position.
    #[serde(default)]
    pub query: String,
    #[ts(optional)]
    pub mode: Option<SearchMode>,
    #[ts(optional)]
    pub limit: Option<u32>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct SearchResult {
    /// What was searched for: the goal, if the query was empty.
    pub query: String,
    #[serde(flatten)]
    pub answer: SearchAnswer,
}

#[derive(Serialize, Deserialize, TS)]
#[ts(type = "{ textDocument: { uri: string }, position: Position }")]
pub struct HoverAt(pub TextDocumentPositionParams);

#[derive(Serialize, Deserialize, TS)]
#[ts(type = "{ contents: { kind: \"markdown\", value: string } } | null")]
pub struct HoverResult(pub Option<Hover>);

#[derive(Serialize, Deserialize, TS)]
pub struct WorkflowChoice {
    pub name: String,
    pub summary: String,
}

#[derive(Serialize, Deserialize, TS)]
pub struct GuardedEdit {
    #[ts(type = "string")]
    pub uri: Uri,
    /// With `\n` line ends, and without a byte-order mark.
    pub expected: String,
    /// Columns count UTF-16 units. One undo must revert them all.
    #[ts(type = "{ range: Range, newText: string }[]")]
    pub edits: Vec<TextEdit>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Prompt {
    pub prompt: String,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Diff {
    pub run: RunId,
    pub title: String,
    #[ts(type = "string")]
    pub uri: Uri,
    /// The document's whole text with the change.
    pub after: String,
}
