// The tree of runs and their steps. Its labels and tooltips are strings, which VS Code shows as text.
import * as vscode from "vscode";

import type { Node, RunView } from "../protocol";
import type { Runs } from "../runs";
import { throttle } from "../throttle";
import { nodeIcon, PHASE_ICONS } from "./icons";
import type { Whiteboard } from "./whiteboard";

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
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

  constructor(
    context: vscode.ExtensionContext,
    private readonly runs: Runs,
    whiteboard: Whiteboard,
  ) {
    const view = vscode.window.createTreeView("amends.views.runs", { treeDataProvider: this });
    const stale = new Set<Row>();
    // VS Code redraws only after a lull of 200 ms, which a steady stream would never give it.
    const redraw = throttle(350, () => {
      this.changed.fire([...stale]);
      stale.clear();
    });
    const updateBadge = () => {
      const { needYou: value, status: tooltip } = runs.total;
      if (value !== (view.badge?.value ?? 0)) view.badge = { value, tooltip };
    };
    runs.onRunChanged((run) => {
      stale.add(String(run));
      redraw();
      updateBadge();
    });
    runs.onListChanged(() => {
      this.changed.fire(undefined);
      updateBadge();
    });
    context.subscriptions.push(
      view,
      view.onDidChangeSelection(async ({ selection: [row] }) => {
        if (row === undefined) return;
        const { run, node } = parseRow(row);
        await whiteboard.reveal(run, { node: node ?? undefined });
      }),
    );
  }

  async getChildren(row?: Row): Promise<Row[]> {
    if (row === undefined) return this.runs.newestFirst().map(({ id }) => String(id));
    const { run, node } = parseRow(row);
    return (await this.runs.children(run, node)).map(({ id }) => `${run}/${id}`);
  }

  async getTreeItem(row: Row): Promise<vscode.TreeItem> {
    const hasChildren = (await this.getChildren(row)).length > 0;
    const ids = parseRow(row);
    const run = this.runs.get(ids.run);
    const node = ids.node === null ? undefined : this.runs.node(ids.run, ids.node);
    if (!run) return { id: row, label: "" };
    const isLive = node ? node.state === "running" : run.isSteerable;
    return {
      ...(node ? nodeItem(node) : runItem(run)),
      id: row,
      collapsibleState: !hasChildren ? None : isLive ? Expanded : Collapsed,
    };
  }
}
