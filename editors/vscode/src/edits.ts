import * as vscode from "vscode";

import { openDocument, toRange } from "./documents";
import type { GuardedEdit } from "./protocol";

/**
 * Nothing is awaited between the comparison and the edit, so the edit carries the version that was
 * compared, and VS Code refuses it if a keystroke was on its way.
 */
export async function applyGuarded({ uri, expected, edits }: GuardedEdit): Promise<boolean> {
  const document = openDocument(uri);
  if (document?.getText().replaceAll("\r\n", "\n") !== expected) return false;
  const edit = new vscode.WorkspaceEdit();
  for (const { range, newText } of edits) edit.replace(document.uri, toRange(range), newText);
  return vscode.workspace.applyEdit(edit);
}
