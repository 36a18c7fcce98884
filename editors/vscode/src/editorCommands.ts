// Commands that take their argument from the cursor.
import * as vscode from "vscode";

import { leanEditor, placeOf } from "./documents";
import { inert } from "./inert";
import type { Server } from "./server";

export function editorCommands(server: Server) {
  const send = (name: string, argument: object) =>
    server.execute({ command: `amends.${name}`, arguments: [argument] });
  const atCursor = (name: string) => () => send(name, placeOf(leanEditor()));

  const anyPlace = () => placeOf(vscode.window.activeTextEditor ?? leanEditor());

  async function workflow() {
    const place = anyPlace();
    const workflows = await server.request("amends/workflows", {});
    if (workflows.length === 0) throw new Error("This server has no workflows.");
    const item = await vscode.window.showQuickPick(
      workflows.map(({ name, summary }) => ({ name, label: inert(name), detail: inert(summary) })),
      { title: "Amends: run a workflow", matchOnDetail: true },
    );
    if (item) await send("workflow", { ...place, name: item.name });
  }

  return {
    "amends.editor.prove": atCursor("prove"),
    "amends.editor.proveWithHint": atCursor("proveWithHint"),
    "amends.editor.proveWithModel": atCursor("proveWithModel"),
    "amends.editor.proveFile": () => send("proveFile", { uri: placeOf(leanEditor()).uri }),
    "amends.editor.formalize": () => send("formalize", anyPlace()),
    "amends.editor.workflow": workflow,
  };
}
