import * as vscode from "vscode";

import { inert } from "../inert";
import type { Runs } from "../runs";

/** One item for all runs, shown while there is something to say. */
export function createStatusItem(runs: Runs): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("total", vscode.StatusBarAlignment.Left);
  item.name = "Amends";
  item.tooltip = "Show the runs";
  item.command = "amends.views.runs.focus";
  const update = () => {
    const { active, needYou, status } = runs.total;
    const icon = needYou > 0 ? "$(bell-dot) " : active > 0 ? "$(loading~spin) " : "";
    const text = `${icon}Amends: ${inert(status)}`;
    if (text === item.text) return;
    item.text = text;
    if (status) item.show();
    else item.hide();
  };
  runs.onRunChanged(update);
  runs.onListChanged(update);
  return item;
}
