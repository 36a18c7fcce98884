// The selected run's lemmas and notes.
import * as vscode from "vscode";

import type { Previews } from "../previews";
import type { RepositoryItem } from "../protocol";
import type { Selection } from "../selection";
import { itemIcon } from "./icons";
import type { Whiteboard } from "./whiteboard";

export class Repository implements vscode.TreeDataProvider<RepositoryItem> {
  readonly onDidChangeTreeData: vscode.Event<void>;

  constructor(
    context: vscode.ExtensionContext,
    private readonly selection: Selection,
    private readonly whiteboard: Whiteboard,
    private readonly previews: Previews,
  ) {
    this.onDidChangeTreeData = selection.onLoaded;
    const view = vscode.window.createTreeView("amends.views.repository", {
      treeDataProvider: this,
    });
    selection.onLoaded(() => (view.description = selection.run?.title));
    context.subscriptions.push(view);
  }

  getChildren(): RepositoryItem[] {
    return this.selection.items;
  }

  getTreeItem(item: RepositoryItem): vscode.TreeItem {
    const state = item.isChecked ? "Checked by Lean" : "Note, not checked";
    return {
      id: item.name,
      label: item.name,
      description: item.summary,
      tooltip: `${state}\n${item.isChecked ? item.text : item.summary}`,
      iconPath: itemIcon(item),
      command: { title: "Open", command: "amends.item.open", arguments: [item] },
      accessibilityInformation: { label: `${item.name}, ${state}` },
    };
  }

  /** A note stays out of the editor, whose Markdown preview would load its images. */
  async open({ name, text, isChecked }: RepositoryItem) {
    const { run } = this.selection;
    if (!run) return;
    if (isChecked) await this.previews.showLemma(run.id, name, text);
    else await this.whiteboard.reveal(run.id, { note: name });
  }
}
