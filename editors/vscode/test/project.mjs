// The Lake project that the window opens.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

export class Project {
  constructor(root, leanFolder) {
    this.root = root;
    this.holds = [];
    fs.cpSync(path.join(import.meta.dirname, "project"), root, { recursive: true });
    const run = (tool, ...args) =>
      execFileSync(path.join(leanFolder, tool), args, { cwd: root, stdio: "pipe" });
    this.write("lean-toolchain", `leanprover/lean4:v${run("lean", "--short-version")}`);
    run("lake", "build");
  }

  path(name) {
    return path.join(this.root, name);
  }

  write(name, text) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), text);
  }

  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  /** Off sends every hole straight to the model. */
  setAutomation(isOn) {
    this.write("amends.toml", `automation = ${isOn}\n`);
  }

  /** A command at which Lean waits until `release`, so that a test can act in the middle of a run. */
  hold() {
    const file = `go-${this.holds.length}`;
    this.holds.push(file);
    return `#eval show IO Unit from do\n  while !(← System.FilePath.pathExists "${file}") do IO.sleep 20\n`;
  }

  release() {
    for (const file of this.holds) this.write(file, "");
  }
}
