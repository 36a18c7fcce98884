// Read-only documents. Lean's extension would start a server for a temporary or untitled one.
import * as vscode from "vscode";

import type { Diff } from "./protocol";
import type { Runs } from "./runs";

const DIFF = "amends-diff";
const LEMMA = "amends-lemma";

/** The run whose change the document at `uri` shows. */
export function runOfDiff(uri: vscode.Uri): number | undefined {
  return uri.scheme === DIFF ? Number(uri.query) : undefined;
}

export class Previews implements vscode.TextDocumentContentProvider {
  private readonly texts = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;

  constructor(
    context: vscode.ExtensionContext,
    private readonly runs: Runs,
  ) {
    context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(DIFF, this),
      vscode.workspace.registerTextDocumentContentProvider(LEMMA, this),
      vscode.workspace.onDidCloseTextDocument(({ uri, isClosed }) => {
        // A change of language is reported as a close too.
        if (isClosed) this.texts.delete(uri.toString());
      }),
    );
    runs.onRunChanged(() => this.closeSettledDiffs());
    runs.onListChanged(() => this.closeSettledDiffs());
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.texts.get(uri.toString()) ?? "";
  }

  private publish(uri: vscode.Uri, text: string): vscode.Uri {
    this.texts.set(uri.toString(), text);
    this.changed.fire(uri);
    return uri;
  }

  async showDiff({ run, title, uri, after }: Diff) {
    const original = vscode.Uri.parse(uri);
    const changed = this.publish(original.with({ scheme: DIFF, query: String(run) }), after);
    await vscode.commands.executeCommand("vscode.diff", original, changed, title);
  }

  async showLemma(run: number, name: string, text: string) {
    const uri = vscode.Uri.from({ scheme: LEMMA, path: `/${name}.lean`, query: String(run) });
    await vscode.window.showTextDocument(this.publish(uri, text));
  }

  private closeSettledDiffs() {
    for (const tab of vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs)) {
      if (!(tab.input instanceof vscode.TabInputTextDiff)) continue;
      const { modified } = tab.input;
      const run = runOfDiff(modified);
      if (run === undefined || this.runs.get(run)?.phase === "ready") continue;
      if (this.texts.delete(modified.toString())) void vscode.window.tabGroups.close(tab, true);
    }
  }
}
