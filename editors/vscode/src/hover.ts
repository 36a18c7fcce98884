import * as vscode from "vscode";

import { isLean } from "./documents";
import type { Position } from "./protocol";
import type { Server } from "./server";

function searchLink(position: Position): vscode.MarkdownString {
  const command = "amends.editor.searchAt";
  const argument = encodeURIComponent(JSON.stringify([position]));
  const link = new vscode.MarkdownString(`[More lemmas…](command:${command}?${argument})`);
  link.isTrusted = { enabledCommands: [command] };
  return link;
}

/** The selector `*` ranks below any language's, which keeps this part under Lean's own hover. */
export function registerHover(server: Server): vscode.Disposable {
  return vscode.languages.registerHoverProvider("*", {
    async provideHover(document, at, token) {
      if (!isLean(document)) return null;
      const position = { line: at.line, character: at.character };
      const params = { textDocument: { uri: document.uri.toString() }, position };
      // A hover is no place for an error.
      const hover = await server.request("amends/hover", params, token).catch(() => null);
      if (!hover) return null;
      // The server fences what libraries wrote, and this part can hold no HTML or command.
      const results = new vscode.MarkdownString(hover.contents.value);
      const isHole = document.getWordRangeAtPosition(at, /\bsorry\b/) !== undefined;
      return new vscode.Hover(isHole ? [results, searchLink(position)] : [results]);
    },
  });
}
