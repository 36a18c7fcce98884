// The processes under one that the test started, read from Linux's /proc.
import fs from "node:fs";

function describe(pid) {
  try {
    const [, name, state, parent] = /\((.*)\) (\S) (\d+)/s.exec(
      fs.readFileSync(`/proc/${pid}/stat`, "utf8"),
    );
    return state === "Z" ? undefined : { pid, name, parent: Number(parent) };
  } catch {
    return undefined;
  }
}

export function isAlive({ pid, name }) {
  return describe(pid)?.name === name;
}

export function descendants(root) {
  const all = fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  const processes = all.flatMap((pid) => describe(Number(pid)) ?? []);
  const under = (pid) =>
    processes.filter(({ parent }) => parent === pid).flatMap((it) => [it, ...under(it.pid)]);
  return under(root);
}
