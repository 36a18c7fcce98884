// Which documents the server gets, and places in them.
import * as vscode from "vscode";

import type { Range } from "./protocol";

// By name, since without the Lean extension a Lean file's language is plain text.
export const LEAN = { scheme: "file", pattern: "**/*.lean" };
export const PROSE = { scheme: "file", pattern: "**/*.{md,tex}" };

export type Place = { uri: string; range: Range };

export function isLean(document: vscode.TextDocument): boolean {
  return vscode.languages.match(LEAN, document) > 0;
}

export function toRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

export function placeOf({ document, selection }: vscode.TextEditor): Place {
  const plain = ({ line, character }: vscode.Position) => ({ line, character });
  const range = { start: plain(selection.start), end: plain(selection.end) };
  return { uri: document.uri.toString(), range };
}

/** The active editor, or a visible one while something like the infoview is active. */
export function leanEditor(): vscode.TextEditor {
  const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
  const editor = editors.find((editor) => editor && isLean(editor.document));
  if (!editor) throw new Error("Open a Lean file first.");
  return editor;
}

export function openDocument(uri: string): vscode.TextDocument | undefined {
  const wanted = vscode.Uri.parse(uri).toString();
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === wanted);
}
