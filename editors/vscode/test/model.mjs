// Scripts the model through its folder; see tests/providers/src/rules.rs.
import fs from "node:fs";
import path from "node:path";

import { until } from "./wait.mjs";

/** The words by which a rule knows each prompt. */
export const PLANNER = "You lead the search";
export const WORKER = "doing one task";
export const VERIFIER = "independent referee";
export const STATEMENT = "You formalize";
export const BACK_TRANSLATION = "You read Lean";

export const step = (number) => [PLANNER, `\n# Step ${number}`];
export const submit = (proof) => ["submit_lean_proof", { proof }];

export class Model {
  constructor(folder) {
    this.folder = folder;
    this.gates = [];
    this.before = 0;
  }

  /** Replaces the rules, and forgets the requests so far. */
  script(rules) {
    this.before += this.requests().length;
    this.gates = rules.flatMap(({ gate }) => gate ?? []);
    for (const gate of this.gates) fs.rmSync(path.join(this.folder, gate), { force: true });
    const draft = path.join(this.folder, "rules.new");
    fs.writeFileSync(draft, JSON.stringify(rules));
    fs.renameSync(draft, path.join(this.folder, "rules.json"));
  }

  open(...gates) {
    for (const gate of gates) fs.writeFileSync(path.join(this.folder, gate), "");
  }

  /** The texts of the requests that have all of `words`. */
  requests(...words) {
    const log = fs.readFileSync(path.join(this.folder, "requests.jsonl"), {
      encoding: "utf8",
      flag: "a+",
    });
    const requests = log
      .split("\n")
      .slice(this.before, -1)
      .map((line) => JSON.parse(line));
    const texts = requests.map(({ system, text }) => `${system}\n${text}`);
    return texts.filter((text) => words.every((word) => text.includes(word)));
  }

  asked(...words) {
    return until(`a request with ${words.join(", ")}`, () => this.requests(...words).at(-1));
  }
}
