import type { Node } from "./protocol";

export function isInterruptible({ kind, state }: Node): boolean {
  return state === "running" && (kind === "planner" || kind === "worker");
}
