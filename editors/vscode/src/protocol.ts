// Made from server/lsp/src/extension.rs by `./dev fmt`. Do not edit.

export type Position = { line: number, character: number };

export type Range = { start: Position, end: Position };

/**
 * A command for `workspace/executeCommand`.
 */
export type Action = { title: string, command: string, arguments: unknown[], };

export type Approval = { summary: string,
/**
 * The step's actions in full, as plain text.
 */
plan: string, };

/**
 * What a front end can ask of a running task.
 */
export type Command = { "command": "approve" } | { "command": "reject", feedback: string, } | { "command": "autonomous", on: boolean, } | { "command": "hint", text: string, } | { "command": "interrupt", agent: string, } | { "command": "pause" } | { "command": "resume" } | { "command": "stop" };

export type Configuration = {
/**
 * As in the user's config file, which these override. A null is no value.
 */
settings: Record<string, unknown>,
/**
 * Keys by the name of their variable, such as `ANTHROPIC_API_KEY`. They stay in memory.
 */
keys: { [key in string]: string }, };

export type Diff = { run: number, title: string, uri: string,
/**
 * The document's whole text with the change.
 */
after: string, };

/**
 * A Lean statement made from prose. That it compiles does not show that it says the same.
 */
export type Drafted = { prose: string,
/**
 * What would be written: any definitions, then the statement under the prose as its docstring.
 */
code: string,
/**
 * The same without that docstring.
 */
statement: string,
/**
 * The last declaration's name.
 */
name: string,
/**
 * What a model that never saw the prose reads in the statement.
 */
backTranslation: string,
/**
 * The usual traps that Lean shows in it.
 */
warnings: Array<string>, };

export type GuardedEdit = { uri: string,
/**
 * With `\n` line ends, and without a byte-order mark.
 */
expected: string,
/**
 * Columns count UTF-16 units. One undo must revert them all.
 */
edits: { range: Range, newText: string }[], };

export type Hint = { text: string,
/**
 * Whether a prompt has had it yet.
 */
isRead: boolean, };

export type HoverAt = { textDocument: { uri: string }, position: Position };

export type HoverResult = { contents: { kind: "markdown", value: string } } | null;

/**
 * The `initializationOptions` of our plugins.
 */
export type InitializationOptions = {
/**
 * The client handles every request and notification that the server may send it.
 */
extended: boolean,
/**
 * As in the user's config file, which these override. A null is no value.
 */
settings: Record<string, unknown>,
/**
 * Keys by the name of their variable, such as `ANTHROPIC_API_KEY`. They stay in memory.
 */
keys: { [key in string]: string }, };

export type ModelChoice = {
/**
 * The value for the setting `model`.
 */
name: string,
/**
 * Its provider, id and prices.
 */
detail: string,
/**
 * The name under which `amends/configure` takes its key, if it uses one.
 */
keyVariable: string | null,
/**
 * Whether the server has that key already.
 */
hasKey: boolean,
/**
 * It needs the setting `provider_url`.
 */
needsUrl: boolean, };

/**
 * All of its text is untrusted.
 */
export type Node = {
/**
 * Such as `step-3/worker-1/call-2`. A parent always comes before its children.
 */
id: string, parent: string | null, kind: NodeKind, state: NodeState,
/**
 * Such as `Worker 1`.
 */
label: string,
/**
 * One line: the plan, the task, the model or the verdict.
 */
summary: string,
/**
 * A step's actions, a worker's task, or a tool's arguments.
 */
input: string, reasoning: string,
/**
 * The reply, result or review.
 */
text: string, };

export type NodeChange = { run: number, node: Node, };

export type NodeKind = "step" | "planner" | "worker" | "verifier" | "tool" | "call";

export type NodeState = "running" | "done" | "failed";

export type Nothing = Record<symbol, never>;

export type OfRun = { run: number, };

export type Origin = "lean" | "model" | "other";

export type Piece = { run: number, node: string,
/**
 * Append it to `reasoning`, not to `text`.
 */
isReasoning: boolean, text: string, };

export type Prompt = { prompt: string, };

export type RepositoryItem = { name: string, summary: string,
/**
 * Lean if it is checked, otherwise untrusted Markdown.
 */
text: string,
/**
 * A theorem that passed the gate.
 */
isChecked: boolean,
/**
 * Puts it above the run's declaration: a theorem with those that it uses, a note as a comment.
 */
insert: Action, };

export type RunChange = { run: RunView, total: Total, };

export type RunList = { runs: Array<RunView>, total: Total, };

export type RunPhase = "waiting" | "running" | "paused" | "approval" | "ready" | "done" | "ended" | "failed" | "resumable";

export type RunRemoval = { run: number, total: Total, };

export type RunView = { id: number,
/**
 * `prove`, `draft`, or another workflow's name.
 */
workflow: string,
/**
 * Usually the declaration's name.
 */
title: string, uri: string,
/**
 * What it works on, while the document is open and has that.
 */
range: Range | null, phase: RunPhase,
/**
 * One line, such as `Proving · 2 lemmas · 1:42 · $0.18 of $5.00`.
 */
status: string,
/**
 * What it is doing, or why it ended.
 */
message: string,
/**
 * All that can be done with it now, most important first.
 */
actions: Array<Action>,
/**
 * Whether `amends/steer` reaches a model.
 */
isSteerable: boolean, isAutonomous: boolean, approval: Approval | null, hints: Array<Hint>,
/**
 * The Lean that it would write, or wrote.
 */
proposal: string | null, draft: Drafted | null,
/**
 * Goes up whenever its whiteboard or its repository changes.
 */
revision: number, };

/**
 * The fields that the engine and the editor read. `amends search --json` shows the rest.
 */
export type SearchHit = { name: string, signature: string, module: string, doc: string,
/**
 * The module to import, if it is not available where it is wanted.
 */
import: string | null, has_sorry: boolean, };

export type SearchMode = "auto" | "text" | "name" | "pattern" | "goal";

export type SearchParams = {
/**
 * An open Lean file, which chooses the project.
 */
textDocument: { uri: string },
/**
 * Where the results are to be used; the end of the file if left out.
 */
position?: Position,
/**
 * If empty, the goal of the `sorry` at the position.
 */
query: string, mode?: SearchMode, limit?: number, };

export type SearchResult = {
/**
 * What was searched for: the goal, if the query was empty.
 */
query: string,
/**
 * How the query was read.
 */
mode: SearchMode, results: Array<SearchHit>,
/**
 * What the user could do to get better results.
 */
advice: string | null, };

export type Section = { title: string,
/**
 * Untrusted, with TeX between dollars. Show any HTML, image or link in it as text.
 */
markdown: string, origin: Origin, };

export type Steering = { run: number, command: Command, };

/**
 * All runs together.
 */
export type Total = { active: number,
/**
 * Runs that wait for an approval, or with an edit.
 */
needYou: number,
/**
 * Such as `2 running · 1 needs you · $0.40`. Empty if there is nothing to say.
 */
status: string, };

export type WorkflowChoice = { name: string, summary: string, };

export interface ServerRequests {
  /** Replaces the editor's settings and keys, for the runs that start afterwards. */
  "amends/configure": { params: Configuration, result: null };
  /** Every run that the server knows, oldest first. */
  "amends/runs": { params: Nothing, result: RunList };
  /** A run's steps, agents, calls and tool uses so far. */
  "amends/steps": { params: OfRun, result: Array<Node> };
  /** A run's goal, plan, dead ends and conclusion; or a workflow's report. */
  "amends/whiteboard": { params: OfRun, result: Array<Section> };
  /** A run's notes and lemmas. */
  "amends/repository": { params: OfRun, result: Array<RepositoryItem> };
  /** Sends a run any steering command. */
  "amends/steer": { params: Steering, result: null };
  /** Searches the project and its libraries. It waits for the index. */
  "amends/search": { params: SearchParams, result: SearchResult };
  /** Like `textDocument/hover`, but it waits for the search. For editors that show each server's part as it arrives. */
  "amends/hover": { params: HoverAt, result: HoverResult };
  /** The models that have short names. */
  "amends/models": { params: Nothing, result: Array<ModelChoice> };
  /** The workflows that the command `amends.workflow` runs. */
  "amends/workflows": { params: Nothing, result: Array<WorkflowChoice> };
}

export interface ClientRequests {
  /** Edit the document only if it is open and its whole text is `expected`. Answer whether you did. */
  "amends/applyEdit": { params: GuardedEdit, result: boolean };
  /** Ask the user for a line of text. Answer null if they cancel. */
  "amends/input": { params: Prompt, result: string | null };
  /** Let the user choose a model, and send `amends/configure`. Answer whether they chose one. */
  "amends/pickModel": { params: Nothing, result: boolean };
}

export interface Notifications {
  /** A run began or changed. */
  "amends/runChanged": RunChange;
  /** A run was discarded, or is too old to keep. */
  "amends/runRemoved": RunRemoval;
  /** A step, planner, worker, verifier, call or tool use began or changed. The node replaces any with its id. */
  "amends/nodeChanged": NodeChange;
  /** More of a model's reply, to append to its node. */
  "amends/streamed": Piece;
  /** Show this run's whiteboard, without taking the focus. */
  "amends/reveal": OfRun;
  /** Show what a run would change. */
  "amends/showDiff": Diff;
}
