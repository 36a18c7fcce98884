// The tree of runs and their steps. Its labels and tooltips are strings, which VS Code shows as text.
import * as vscode from "vscode";

import { isInterruptible } from "../nodes";
import type { Node, RunPhase, RunView } from "../protocol";
import type { Runs } from "../runs";
import type { Selection } from "../selection";
import { throttle } from "../throttle";
import { nodeIcon, PHASE_ICONS } from "./icons";
import type { Whiteboard } from "./whiteboard";

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const LIVE: RunPhase[] = ["waiting", "running", "paused", "approval"];
const STREAM_TAIL = 40;

/** A run's id, then `/` and a node's id if it is a step. A string keeps its identity over updates. */
export type Row = string;

export function parseRow(row: Row): { run: number; node: string | null } {
  const [run, ...node] = row.split("/");
  return { run: Number(run), node: node.join("/") || null };
}

function runItem(run: RunView): vscode.TreeItem {
  const actions = run.actions.map(({ command }) => command.replace("amends.", ""));
  // A ticking clock would redraw the run and all its steps every second.
  const status = run.status.replace(/ · \d+:\d\d/, "");
  return {
    label: run.title,
    description: status,
    tooltip: [run.title, status, run.message].join("\n").trim(),
    iconPath: PHASE_ICONS[run.phase],
    contextValue: ["run", ...actions].join(" "),
    accessibilityInformation: { label: `${run.title}, ${status}` },
  };
}

function nodeItem(node: Node): vscode.TreeItem {
  const isRunning = node.state === "running";
  const streamed = isRunning ? (node.text || node.reasoning).replace(/\s+/g, " ") : "";
  const tail = streamed.length > STREAM_TAIL ? `…${streamed.slice(-STREAM_TAIL)}` : streamed;
  return {
    label: node.label,
    description: tail || node.summary,
    tooltip: `${node.label}\n${node.summary}`.trim(),
    iconPath: nodeIcon(node),
    contextValue: isInterruptible(node) ? "interrupt" : undefined,
    accessibilityInformation: { label: `${node.label}, ${node.state}, ${node.summary}` },
  };
}

export class RunsTree implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view: vscode.TreeView<Row>;
  /** What each row, and the root, looked like when VS Code last asked for it. */
  private readonly drawn = new Map<Row | undefined, string>();

  constructor(
    context: vscode.ExtensionContext,
    private readonly runs: Runs,
    private readonly selection: Selection,
    private readonly whiteboard: Whiteboard,
  ) {
    this.view = vscode.window.createTreeView("amends.views.runs", { treeDataProvider: this });
    this.view.onDidChangeVisibility(() => this.highlight());
    context.subscriptions.push(this.view);
    // VS Code redraws only after a lull of 200 ms, which a steady stream would never give it.
    runs.onRunChanged(throttle(350, () => void this.redraw()));
    runs.onListChanged(() => void this.redraw());
    selection.onSwitched(() => this.highlight());
  }

  /** Only the rows that changed, because a row loses a click while it is redrawn. */
  private async redraw() {
    this.updateBadge();
    const rows = await this.outdated(undefined);
    if (rows.includes(undefined)) {
      this.drawn.clear();
      this.changed.fire(undefined);
      this.highlight();
    } else if (rows.length > 0) {
      this.changed.fire(rows as Row[]);
    }
  }

  private async outdated(row: Row | undefined): Promise<(Row | undefined)[]> {
    if (!this.drawn.has(row)) return [];
    if (this.drawn.get(row) !== (await this.look(row))) return [row];
    const children = await this.children(row);
    return (await Promise.all(children.map((child) => this.outdated(child)))).flat();
  }

  /** With its children's ids, since a row takes a new id only when its parent is redrawn. */
  private async look(row: Row | undefined): Promise<string> {
    const children = await Promise.all((await this.children(row)).map((child) => this.item(child)));
    return JSON.stringify([row && (await this.item(row)), children.map(({ id }) => id)]);
  }

  private updateBadge() {
    const { needYou: value, status: tooltip } = this.runs.total;
    if (value !== (this.view.badge?.value ?? 0)) this.view.badge = { value, tooltip };
  }

  /** Marks the run that the whiteboard shows. */
  private highlight() {
    const run = this.selection.run?.id;
    const [row] = this.view.selection;
    if (run === undefined || !this.view.visible || row?.startsWith(`${run}/`)) return;
    // It fails if the run has gone meanwhile.
    this.view.reveal(String(run), { select: true, focus: false }).then(undefined, () => {});
  }

  async showSelected() {
    const [row] = this.view.selection;
    if (row === undefined) return;
    const { run, node } = parseRow(row);
    await this.whiteboard.reveal(run, { node: node ?? undefined });
  }

  /** Only runs are ever revealed. */
  getParent() {
    return undefined;
  }

  async getChildren(row?: Row): Promise<Row[]> {
    if (row === undefined) this.drawn.set(row, await this.look(row));
    return this.children(row);
  }

  async getTreeItem(row: Row): Promise<vscode.TreeItem> {
    this.drawn.set(row, await this.look(row));
    return this.item(row);
  }

  private async children(row: Row | undefined): Promise<Row[]> {
    if (row === undefined) return this.runs.newestFirst().map(({ id }) => String(id));
    const { run, node } = parseRow(row);
    return (await this.runs.children(run, node)).map(({ id }) => `${run}/${id}`);
  }

  private async item(row: Row): Promise<vscode.TreeItem> {
    const hasChildren = (await this.children(row)).length > 0;
    const ids = parseRow(row);
    const run = this.runs.get(ids.run);
    const node = ids.node === null ? undefined : this.runs.node(ids.run, ids.node);
    if (!run) return { id: row, label: "" };
    const isOpen = node
      ? node.kind !== "step" || node.state === "running"
      : LIVE.includes(run.phase);
    const collapsibleState = !hasChildren ? None : isOpen ? Expanded : Collapsed;
    return {
      ...(node ? nodeItem(node) : runItem(run)),
      // VS Code heeds the state only for a new id. Rows open with their first child; runs close too.
      id: `${row} ${node ? hasChildren : collapsibleState}`,
      collapsibleState,
      // With no argument, as VS Code forgets those at each redraw.
      command: { title: "Show", command: "amends.run.show" },
    };
  }
}
