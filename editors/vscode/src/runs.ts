import * as vscode from "vscode";

import type { Node, RunList, RunView, Total } from "./protocol";
import type { Server } from "./server";

const NO_RUNS: RunList = { runs: [], total: { active: 0, needYou: 0, status: "" } };

type Entry = { view: RunView; nodes: Map<string, Node>; loading?: Promise<void> };

/** A copy of the server's runs and their steps, kept current by its notifications. */
export class Runs {
  total: Total = NO_RUNS.total;
  private entries = new Map<number, Entry>();
  private readonly listChanged = new vscode.EventEmitter<void>();
  private readonly runChanged = new vscode.EventEmitter<number>();
  /** Runs came or went. */
  readonly onListChanged = this.listChanged.event;
  /** This run changed, or one of its steps did. */
  readonly onRunChanged = this.runChanged.event;

  constructor(private readonly server: Server) {
    server.onRunningChanged(async (isRunning) => {
      const { runs, total } = isRunning ? await server.request("amends/runs", {}) : NO_RUNS;
      // What was notified meanwhile stays: the server notifies any later change too.
      const listed = runs.map((view): [number, Entry] => [view.id, { view, nodes: new Map() }]);
      this.entries = new Map([...listed, ...(isRunning ? this.entries : [])]);
      this.total = total;
      this.listChanged.fire();
    });
    server.on("amends/runChanged", ({ run, total }) => {
      this.total = total;
      const entry = this.entries.get(run.id);
      if (entry) {
        entry.view = run;
        this.runChanged.fire(run.id);
      } else {
        this.entries.set(run.id, { view: run, nodes: new Map() });
        this.listChanged.fire();
      }
    });
    server.on("amends/runRemoved", ({ run, total }) => {
      this.total = total;
      this.entries.delete(run);
      this.listChanged.fire();
    });
    server.on("amends/nodeChanged", ({ run, node }) => {
      this.entries.get(run)?.nodes.set(node.id, node);
      this.runChanged.fire(run);
    });
    server.on("amends/streamed", ({ run, node: id, isReasoning, text }) => {
      const node = this.node(run, id);
      if (node) node[isReasoning ? "reasoning" : "text"] += text;
      this.runChanged.fire(run);
    });
  }

  newestFirst(): RunView[] {
    return [...this.entries.values()].map(({ view }) => view).reverse();
  }

  get(run: number): RunView | undefined {
    return this.entries.get(run)?.view;
  }

  node(run: number, id: string): Node | undefined {
    return this.entries.get(run)?.nodes.get(id);
  }

  async children(run: number, parent: string | null): Promise<Node[]> {
    const entry = this.entries.get(run);
    if (!entry) return [];
    await (entry.loading ??= this.load(entry));
    return [...entry.nodes.values()].filter((node) => node.parent === parent);
  }

  /** Fetches the steps from before this window knew the run. */
  private async load(entry: Entry) {
    try {
      const nodes = await this.server.request("amends/steps", { run: entry.view.id });
      entry.nodes = new Map([...nodes.map((node) => [node.id, node] as const), ...entry.nodes]);
    } catch (error) {
      entry.loading = undefined;
      this.server.log.warn("The steps of a run did not load.", error);
    }
  }
}
