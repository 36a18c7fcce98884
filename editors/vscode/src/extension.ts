// Wires the parts together. The server decides everything; see docs/protocol.md.
import * as vscode from "vscode";

import { editorCommands } from "./editorCommands";
import { applyGuarded } from "./edits";
import { registerHover } from "./hover";
import { inert } from "./inert";
import { Keys } from "./keys";
import { Models } from "./models";
import { reporting } from "./notify";
import { Previews } from "./previews";
import { PROGRAM_SETTINGS } from "./program";
import type { Position, RepositoryItem } from "./protocol";
import { runCommands } from "./runCommands";
import { Runs } from "./runs";
import { Selection } from "./selection";
import { Server } from "./server";
import { Repository } from "./views/repository";
import { RunsTree } from "./views/runs";
import { Search } from "./views/search";
import { createStatusItem } from "./views/status";
import { Whiteboard } from "./views/whiteboard";

let stop: (() => Promise<void>) | undefined;

async function openWalkthrough({ extension }: vscode.ExtensionContext) {
  const open = () =>
    vscode.commands.executeCommand("workbench.action.openWalkthrough", `${extension.id}#start`);
  // A window's first call only makes VS Code load the extensions' walkthroughs.
  await open();
  await open();
}

export function activate(context: vscode.ExtensionContext) {
  const keys = new Keys(context.secrets);
  const server = new Server(context, keys);
  const models = new Models(server, keys);
  const runs = new Runs(server);
  const selection = new Selection(server, runs);
  const previews = new Previews(context, runs);
  const whiteboard = new Whiteboard(context, server, runs, selection);
  const repository = new Repository(context, selection, whiteboard, previews);
  const search = new Search(context, server);
  const tree = new RunsTree(context, runs, selection, whiteboard);

  server.answer("amends/applyEdit", applyGuarded);
  server.answer("amends/pickModel", () => models.pick());
  server.answer("amends/input", async ({ prompt }) => {
    const options = { title: "Amends", prompt: inert(prompt), ignoreFocusOut: true };
    return (await vscode.window.showInputBox(options)) ?? null;
  });
  server.on("amends/reveal", ({ run }) => whiteboard.reveal(run));
  server.on("amends/showDiff", (diff) => previews.showDiff(diff));

  const commands: Record<string, (argument: never) => unknown> = {
    ...editorCommands(server),
    ...runCommands(server, runs),
    "amends.editor.search": () => search.open(),
    "amends.editor.searchAt": (position: Position) => search.openAt(position),
    "amends.run.show": () => tree.showSelected(),
    "amends.item.open": (item: RepositoryItem) => repository.open(item),
    "amends.item.insert": (item: RepositoryItem) => server.execute(item.insert),
    "amends.chooseModel": () => models.pick(),
    "amends.setKey": () => models.setKey(),
    "amends.forgetKeys": () => keys.forget(),
    "amends.restart": () => server.start(),
    "amends.showLog": () => server.log.show(),
    "amends.getStarted": () => openWalkthrough(context),
  };
  context.subscriptions.push(
    ...Object.entries(commands).map(([id, run]) =>
      vscode.commands.registerCommand(id, (argument: never) => reporting(() => run(argument))),
    ),
    server.log,
    registerHover(server),
    createStatusItem(runs),
    context.secrets.onDidChange(() => reporting(() => server.configure())),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (PROGRAM_SETTINGS.some((name) => change.affectsConfiguration(name))) await server.start();
      else if (change.affectsConfiguration("amends")) await reporting(() => server.configure());
    }),
  );

  stop = () => server.stop();
  void server.start();
}

export function deactivate() {
  return stop?.();
}
