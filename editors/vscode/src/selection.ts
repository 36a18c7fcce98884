import * as vscode from "vscode";

import type { RepositoryItem, RunView, Section } from "./protocol";
import type { Runs } from "./runs";
import type { Server } from "./server";

/** A step, or a note from the repository, that is open on the whiteboard. */
export type Opened = { node?: string; note?: string };

/** The run that the whiteboard and the repository show: the newest, until the user picks one. */
export class Selection {
  opened?: Opened;
  sections: Section[] = [];
  items: RepositoryItem[] = [];
  private id?: number;
  private newest?: number;
  private revision?: number;
  private loads = 0;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly loaded = new vscode.EventEmitter<void>();
  private readonly switched = new vscode.EventEmitter<void>();
  readonly onChanged = this.changed.event;
  /** Another run was selected. */
  readonly onSwitched = this.switched.event;
  /** The sections and items were replaced. */
  readonly onLoaded = this.loaded.event;

  constructor(
    private readonly server: Server,
    private readonly runs: Runs,
  ) {
    runs.onListChanged(() => {
      const newest = runs.newestFirst()[0]?.id;
      const hasBegun = this.newest === undefined || runs.get(this.newest) !== undefined;
      if (!this.run || (hasBegun && newest !== this.newest)) this.select(newest);
      this.newest = newest;
    });
    runs.onRunChanged((run) => run === this.id && this.update());
  }

  get run(): RunView | undefined {
    return this.id === undefined ? undefined : this.runs.get(this.id);
  }

  select(run: number | undefined, opened?: Opened) {
    this.opened = opened;
    if (run !== this.id) {
      [this.id, this.revision] = [run, undefined];
      this.loads += 1;
      this.show([], []);
      this.switched.fire();
    }
    this.update();
  }

  private update() {
    const { run } = this;
    if (run && run.revision !== this.revision) void this.load(run);
    this.changed.fire();
  }

  private async load({ id, revision }: RunView) {
    this.revision = revision;
    const load = ++this.loads;
    try {
      const [sections, items] = await Promise.all([
        this.server.request("amends/whiteboard", { run: id }),
        this.server.request("amends/repository", { run: id }),
      ]);
      if (load === this.loads) this.show(sections, items);
    } catch (error) {
      this.server.log.warn("The whiteboard of a run did not load.", error);
    }
  }

  private show(sections: Section[], items: RepositoryItem[]) {
    [this.sections, this.items] = [sections, items];
    this.loaded.fire();
    this.changed.fire();
  }
}
