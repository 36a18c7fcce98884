// Drives the packaged extension in code-server under Chromium, with real Lean and a scripted model.
// `npm test -- WORDS…` runs the scenarios whose names have any of them. See docs/vscode.md.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, before, test } from "node:test";

import { createVSIX } from "@vscode/vsce";

import { CodeServer } from "./codeServer.mjs";
import { Model } from "./model.mjs";
import { Project } from "./project.mjs";
import edits from "./scenarios/edits.mjs";
import formalize from "./scenarios/formalize.mjs";
import hostile from "./scenarios/hostile.mjs";
import search from "./scenarios/search.mjs";
import setup, { HOSTILE_SETTINGS, trust, untrusted } from "./scenarios/setup.mjs";
import steering from "./scenarios/steering.mjs";
import workflows from "./scenarios/workflows.mjs";
import { Workbench } from "./workbench.mjs";

function required(variable) {
  assert(process.env[variable], `${variable} is not set`);
  return process.env[variable];
}

const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "amends-vscode-")));
const lean = required("AMENDS_LEAN_BIN");
const table = required("AMENDS_MODEL_TABLE");
const project = new Project(path.join(folder, "shapes"), lean);
const model = new Model(required("AMENDS_MODEL_FOLDER"));
const host = new CodeServer(folder, {
  "amends.maxCost": 20,
  "amends.maxTokens": 400000,
  "amends.timePerSorry": "2m",
  "amends.autoApply": true,
  "amends.approveSteps": false,
  "amends.warm": true,
});
const ui = new Workbench(project);
const stage = { project, model, host, ui, lean };

// Playwright ends the browser on exit too.
process.on("exit", () => {
  host.kill();
  fs.rmSync(folder, { recursive: true, maxRetries: 5 });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

before(async () => {
  const [amends, neighbour] = ["amends", "neighbour"].map((name) => `${folder}/${name}.vsix`);
  const here = (file) => path.join(import.meta.dirname, file);
  execFileSync(process.execPath, [here("../scripts/package.mjs"), required("AMENDS"), amends]);
  const unpublished = { dependencies: false, allowMissingRepository: true, skipLicense: true };
  await createVSIX({ cwd: here("neighbour"), packagePath: neighbour, ...unpublished });
  host.install([amends, neighbour]);

  const keyed = `${table.replace("[models.m]", "[models.keyed]")}\nkey_variable = "SCRIPTED_KEY"`;
  host.write(
    "config/amends/config.toml",
    `premises = false\nrepair_rounds = 0\nmax_time = "20m"\n${table}\n${keyed}\n`,
  );
  host.settings = { "amends.leanPath": lean, "amends.model": "m" };
  project.write(".vscode/settings.json", JSON.stringify(HOSTILE_SETTINGS));
  await host.start();
  await ui.launch(host.url);
});

after(async () => {
  await ui.browser?.close();
  await host.stop();
});

/** Leaves what a failure looked like where it outlasts the test. */
async function explain(name) {
  const file = path.join(os.tmpdir(), `amends-vscode-${name.replace(/\W+/g, "-")}.png`);
  await ui.page.screenshot({ path: file });
  console.log(`Screenshot: ${file}\n${host.log().split("\n").slice(-6).join("\n")}`);
}

async function play(name, scenario) {
  model.script([]);
  project.setAutomation(true);
  try {
    if (scenario !== untrusted) await trust(stage);
    await scenario(stage);
  } catch (error) {
    await explain(name);
    throw error;
  } finally {
    host.processes();
    project.release();
    model.open(...model.gates);
    await ui.keyboard.press("Escape");
    await ui.closeEditors();
    if (await ui.notification().count()) await ui.command("Notifications: Clear All Notifications");
  }
}

const scenarios = {
  "an untrusted workspace keeps it off": untrusted,
  ...edits,
  ...steering,
  ...formalize,
  ...search,
  ...workflows,
  ...hostile,
  ...setup,
};
const words = process.argv.slice(2);
const isChosen = (name) => words.length === 0 || words.some((word) => name.includes(word));
const chosen = Object.entries(scenarios).filter(([name]) => isChosen(name));
assert(chosen.length > 0, `No scenario's name has ${words.join(" or ")}`);
for (const [name, scenario] of chosen) test(name, () => play(name, scenario));
