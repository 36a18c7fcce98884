import * as vscode from "vscode";

import { toRange } from "../documents";
import type { WhiteboardMessage, WhiteboardState } from "../messages";
import type { Runs } from "../runs";
import type { Opened, Selection } from "../selection";
import type { Server } from "../server";
import { Page } from "./page";

export class Whiteboard extends Page<WhiteboardState, WhiteboardMessage> {
  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly runs: Runs,
    private readonly selection: Selection,
  ) {
    super(context, "whiteboard");
    selection.onChanged(this.draw);
  }

  async reveal(run: number, opened?: Opened) {
    this.selection.select(run, opened);
    await this.show({ preserveFocus: true });
  }

  protected state(): WhiteboardState {
    const { run, sections, items, opened } = this.selection;
    const node = run && opened?.node ? this.runs.node(run.id, opened.node) : undefined;
    return { run, sections, node, note: items.find(({ name }) => name === opened?.note) };
  }

  protected receive(message: WhiteboardMessage) {
    const { run } = this.selection;
    switch (message.type) {
      case "act":
        return this.server.execute(message.action);
      case "steer":
        return this.server.request("amends/steer", { run: message.run, command: message.command });
      case "close":
        return this.selection.select(run?.id);
      case "goTo": {
        if (!run) return;
        const selection = run.range ? toRange({ ...run.range, end: run.range.start }) : undefined;
        return vscode.commands.executeCommand("vscode.open", vscode.Uri.parse(run.uri), {
          selection,
        });
      }
    }
  }
}
