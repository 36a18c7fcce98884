import * as vscode from "vscode";

import { leanEditor, placeOf, toRange } from "../documents";
import type { SearchMessage, SearchState } from "../messages";
import { messageOf } from "../notify";
import type { Position, SearchHit } from "../protocol";
import type { Server } from "../server";
import { Page } from "./page";

const LIMIT = 20;

export class Search extends Page<SearchState, SearchMessage> {
  private shown: SearchState = { serial: 0, query: "", isBusy: false };
  private pending?: vscode.CancellationTokenSource;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    super(context, "search");
  }

  /** Searches for the selected text, or else for the goal at the cursor. */
  async open() {
    const { document, selection } = leanEditor();
    const text = document.getText(selection);
    void this.search(text.trim() === "sorry" ? "" : text);

    await this.show({ preserveFocus: false });
  }

  /** Moves the cursor too, since that is where a result is inserted. */
  async openAt(position: Position) {
    const { start } = toRange({ start: position, end: position });
    leanEditor().selection = new vscode.Selection(start, start);
    await this.open();
  }

  protected state() {
    return this.shown;
  }

  protected receive(message: SearchMessage) {
    return message.type === "search" ? this.search(message.query) : this.insert(message.hit);
  }

  private async search(query: string) {
    this.pending?.cancel();
    const { token } = (this.pending = new vscode.CancellationTokenSource());
    const serial = this.shown.serial + 1;
    const show = (state: Omit<SearchState, "serial">) => {
      if (token.isCancellationRequested) return;
      this.shown = { serial, ...state };
      this.draw();
    };
    show({ query, isBusy: true });
    try {
      const { uri, range } = placeOf(leanEditor());
      const params = { textDocument: { uri }, position: range.start, query, limit: LIMIT };
      const result = await this.server.request("amends/search", params, token);
      show({ query: result.query, isBusy: false, result });
    } catch (error) {
      show({ query, isBusy: false, problem: messageOf(error) });
    }
  }

  private async insert(hit: SearchHit) {
    const editor = leanEditor();
    const argument = { ...placeOf(editor), name: hit.name, import: hit.import };
    await this.server.execute({ command: "amends.insertName", arguments: [argument] });
    await vscode.window.showTextDocument(editor.document, editor.viewColumn);
  }
}
