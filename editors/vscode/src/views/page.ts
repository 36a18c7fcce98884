import { randomUUID } from "node:crypto";

import * as vscode from "vscode";

import type { Ready } from "../messages";
import { reporting } from "../notify";
import { throttle } from "../throttle";

function html(webview: vscode.Webview, folder: vscode.Uri, name: string): string {
  const asset = (file: string) =>
    webview.asWebviewUri(vscode.Uri.joinPath(folder, file)).toString();
  const nonce = randomUUID();
  const policy = [
    "default-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
  ];
  return `<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
        <link rel="stylesheet" href="${asset("style.css")}">
      </head>
      <body><script nonce="${nonce}" src="${asset(`${name}.js`)}"></script></body>
    </html>`;
}

/** A webview in the side bar that draws a state and sends messages back. */
export abstract class Page<State, Message extends { type: string }> {
  private view?: vscode.WebviewView;

  constructor(
    context: vscode.ExtensionContext,
    private readonly name: string,
  ) {
    const folder = vscode.Uri.joinPath(context.extensionUri, "out");
    const resolveWebviewView = (view: vscode.WebviewView) => {
      this.view = view;
      view.webview.options = { enableScripts: true, localResourceRoots: [folder] };
      view.webview.html = html(view.webview, folder, name);
      view.webview.onDidReceiveMessage((message: Message | Ready) =>
        message.type === "ready" ? this.draw() : reporting(() => this.receive(message as Message)),
      );
      view.onDidChangeVisibility(this.draw);
      view.onDidDispose(() => (this.view = undefined));
    };
    context.subscriptions.push(
      vscode.window.registerWebviewViewProvider(
        `amends.views.${name}`,
        { resolveWebviewView },
        // Keeps the scroll position and a half-written message.
        { webviewOptions: { retainContextWhenHidden: true } },
      ),
    );
  }

  protected abstract state(): State;

  protected abstract receive(message: Message): unknown;

  protected readonly draw = throttle(50, () => {
    if (this.view?.visible) void this.view.webview.postMessage(this.state());
  });

  async show(options: { preserveFocus: boolean }) {
    await vscode.commands.executeCommand(`amends.views.${this.name}.focus`, options);
  }
}
