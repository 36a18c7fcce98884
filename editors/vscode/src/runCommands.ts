// Commands that pass on one of a run's actions, from the tree, a diff's title bar or the palette.
import * as vscode from "vscode";

import { inert } from "./inert";
import { runOfDiff } from "./previews";
import type { RunView } from "./protocol";
import type { Runs } from "./runs";
import type { Server } from "./server";
import { parseRow, type Row } from "./views/runs";

const ACTIONS = ["steer", "approve", "reject", "stop", "apply", "diff", "discard", "resume"];

type Target = Row | vscode.Uri | undefined;

export function runCommands(server: Server, runs: Runs) {
  /** The run that was clicked, or else the only one that fits, or else the user's pick. */
  async function choose(target: Target, fits: (run: RunView) => boolean) {
    const id = typeof target === "string" ? parseRow(target).run : target && runOfDiff(target);
    if (id !== undefined) return runs.get(id);
    const fitting = runs.newestFirst().filter(fits);
    if (fitting.length === 0) throw new Error("No run can do that now.");
    if (fitting.length === 1) return fitting[0];
    const item = await vscode.window.showQuickPick(
      fitting.map((run) => ({ run, label: inert(run.title), description: inert(run.status) })),
      { title: "Amends: which run?" },
    );
    return item?.run;
  }

  async function perform(command: string, target: Target) {
    const actionOf = (run?: RunView) => run?.actions.find((action) => action.command === command);
    const action = actionOf(await choose(target, (run) => actionOf(run) !== undefined));
    if (action) await server.execute(action);
  }

  async function pickAction(target: Target) {
    const run = await choose(target, ({ actions }) => actions.length > 0);
    if (!run) return;
    const item = await vscode.window.showQuickPick(
      run.actions.map((action) => ({ action, label: inert(action.title) })),
      { title: inert(run.title), placeHolder: run.status },
    );
    if (item) await server.execute(item.action);
  }

  async function interrupt(row: Row | null) {
    if (!row) return;
    const { run, node: agent } = parseRow(row);
    if (agent)
      await server.request("amends/steer", { run, command: { command: "interrupt", agent } });
  }

  const performers = ACTIONS.map(
    (name) =>
      [`amends.run.${name}`, (target: Target) => perform(`amends.${name}`, target)] as const,
  );
  return {
    ...Object.fromEntries(performers),
    "amends.run.actions": pickAction,
    "amends.run.interrupt": interrupt,
  };
}
