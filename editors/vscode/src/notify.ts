import * as vscode from "vscode";
import { MessageType } from "vscode-languageclient";

import { inert } from "./inert";

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Shows untrusted text, and gives the index of the button that was chosen, or -1. */
export async function notify(type: MessageType, text: string, buttons: string[] = []) {
  const show =
    type === MessageType.Error
      ? vscode.window.showErrorMessage
      : type === MessageType.Warning
        ? vscode.window.showWarningMessage
        : vscode.window.showInformationMessage;
  const choice = await show(inert(text), ...buttons);
  return buttons.findIndex((button) => button === choice);
}

/** Reports a failure here, since VS Code's own report would render links in it. */
export async function reporting(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    void notify(MessageType.Error, `Amends: ${messageOf(error)}`);
  }
}
