import * as vscode from "vscode";

import type { Node, NodeKind, RepositoryItem, RunPhase } from "../protocol";

function icon(id: string, color?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(id, color ? new vscode.ThemeColor(color) : undefined);
}

const GOOD = "testing.iconPassed";
const BAD = "testing.iconFailed";
const NEEDS_YOU = "list.warningForeground";
// Not a spinner, which would jump each time streamed text redraws its row.
const RUNNING = icon("circle-filled", "textLink.foreground");

export const PHASE_ICONS: Record<RunPhase, vscode.ThemeIcon> = {
  waiting: icon("watch"),
  running: RUNNING,
  paused: icon("debug-pause"),
  approval: icon("question", NEEDS_YOU),
  ready: icon("diff", NEEDS_YOU),
  done: icon("pass", GOOD),
  ended: icon("circle-slash"),
  failed: icon("error", BAD),
  resumable: icon("history"),
};

const KIND_ICONS: Record<NodeKind, string> = {
  step: "list-ordered",
  planner: "compass",
  worker: "person",
  verifier: "law",
  tool: "tools",
  call: "comment",
};

export function nodeIcon({ kind, state }: Node): vscode.ThemeIcon {
  if (state === "running") return RUNNING;
  return state === "failed" ? icon("close", BAD) : icon(KIND_ICONS[kind]);
}

export function itemIcon({ isChecked }: RepositoryItem): vscode.ThemeIcon {
  return isChecked ? icon("verified", GOOD) : icon("note");
}
