// The tree of runs and their steps. Its labels and tooltips are strings, which VS Code shows as text.
import * as vscode from "vscode";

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
  return {
    label: run.title,
    description: run.status,
    tooltip: [run.title, run.status, run.message].join("\n").trim(),
    iconPath: PHASE_ICONS[run.phase],
    contextValue: ["run", ...actions].join(" "),
    accessibilityInformation: { label: `${run.title}, ${run.status}` },
  };
}

function nodeItem(node: Node): vscode.TreeItem {
  const isRunning = node.state === "running";
  const streamed = isRunning ? (node.text || node.reasoning).replace(/\s+/g, " ") : "";
  const tail = streamed.length > STREAM_TAIL ? `…${streamed.slice(-STREAM_TAIL)}` : streamed;
  const isAgent = node.kind === "planner" || node.kind === "worker";
  return {
    label: node.label,
    description: tail || node.summary,
    tooltip: `${node.label}\n${node.summary}`.trim(),
    iconPath: nodeIcon(node),
    contextValue: isRunning && isAgent ? "interrupt" : undefined,
    accessibilityInformation: { label: `${node.label}, ${node.state}, ${node.summary}` },
  };
}

export class RunsTree implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view: vscode.TreeView<Row>;
  private readonly stale = new Set<Row>();
  /** Each run's item id as it was last drawn. */
  private readonly drawn = new Map<Row, string>();

  constructor(
    context: vscode.ExtensionContext,
    private readonly runs: Runs,
    private readonly selection: Selection,
    private readonly whiteboard: Whiteboard,
  ) {
    this.view = vscode.window.createTreeView("amends.views.runs", { treeDataProvider: this });
    context.subscriptions.push(this.view);
    // VS Code redraws only after a lull of 200 ms, which a steady stream would never give it.
    const redraw = throttle(350, () => void this.redraw());
    runs.onRunChanged((run) => {
      this.stale.add(String(run));
      redraw();
      this.updateBadge();
    });
    runs.onListChanged(() => {
      this.changed.fire(undefined);
      this.updateBadge();
    });
    selection.onSwitched(() => this.highlight());
  }

  private async redraw() {
    const rows = [...this.stale];
    this.stale.clear();
    const items = await Promise.all(rows.map((row) => this.item(row)));
    // A row takes a new id only when its parent is drawn again.
    const areSame = rows.every((row, index) => this.drawn.get(row) === items[index]?.id);
    this.changed.fire(areSame ? rows : undefined);
    if (!areSame) this.highlight();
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
    if (row === undefined) return this.runs.newestFirst().map(({ id }) => String(id));
    const { run, node } = parseRow(row);
    return (await this.runs.children(run, node)).map(({ id }) => `${run}/${id}`);
  }

  async getTreeItem(row: Row): Promise<vscode.TreeItem> {
    const item = await this.item(row);
    if (parseRow(row).node === null) this.drawn.set(row, item.id);
    return item;
  }

  private async item(row: Row): Promise<vscode.TreeItem & { id: string }> {
    const hasChildren = (await this.getChildren(row)).length > 0;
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
