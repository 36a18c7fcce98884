// Trust, settings, programs, models and keys.
import assert from "node:assert/strict";
import fs from "node:fs";

import { step, submit } from "../model.mjs";
import { DIRECT, easy, proved, SUM_TO, sums } from "../problems.mjs";
import { isAlive } from "../processes.mjs";
import { until } from "../wait.mjs";

/** The workspace has these throughout. Any one of them would fail the scenarios if it counted. */
export const HOSTILE_SETTINGS = {
  "amends.serverPath": "/bin/false",
  "amends.leanPath": "/nowhere",
  "amends.model": "planted",
  "amends.maxCost": 999,
};

const RESTRICTED = '[id="status.workspaceTrust"]';

export async function untrusted({ ui, host }) {
  await ui.create("Untrusted.lean", easy("untrusted"));
  await ui.find(RESTRICTED).waitFor();
  await ui.command("Extensions: Show Extensions Unsupported By Workspace");
  await ui.row("Amends for Lean 4", "Disabled in Restricted Mode").waitFor();
  assert.equal(await ui.activity.count(), 0);
  assert.equal(await ui.lens("Prove").count(), 0);
  assert.deepEqual(host.servers(), []);
}

let isTrusted = false;

/** Trusts the workspace, once, and shows the side bar. */
export async function trust({ ui }) {
  if (isTrusted) return;
  await ui.find(RESTRICTED).click();
  await ui
    .find(".workspace-trust-editor .monaco-button", /^Trust/)
    .first()
    .click();
  await ui.find(RESTRICTED).waitFor({ state: "detached" });
  await ui.find(".monaco-modal-editor-block .action-label.codicon-close").click();
  await ui.activity.click();
  await ui.webview("whiteboard");
  isTrusted = true;
}

/** Changes the settings, and waits until the server that had the old ones has gone. */
async function restartWith(host, settings) {
  const old = host.servers();
  host.settings = settings;
  await until("the old server ends", () => !old.some(isAlive));
}

async function openPicker(ui, filter) {
  await ui.command("Amends: Choose Model…");
  await ui.find(".quick-input-title", "choose a model").waitFor();
  await ui.input.fill(filter);
}

async function chooseModel({ ui, host }, label, setting) {
  await openPicker(ui, label);
  await ui.pick(label);
  await until(`${label} is chosen`, () => host.settings["amends.model"] === setting);
}

async function needsKey(ui) {
  await openPicker(ui, "keyed");
  const row = await ui.choice("keyed").textContent();
  await ui.keyboard.press("Escape");
  return row.includes("needs a key");
}

export default {
  async "the model picker asks for a key, and keeps it secret"(stage) {
    const { ui, model, host, project } = stage;
    const proof = "exact ⟨37, rfl⟩";
    const key = "not-a-real-key-1234";
    model.script([{ when: step(1), calls: [submit(proof)] }]);
    await chooseModel(stage, "No model", undefined);

    project.write("amends.toml", 'time_per_sorry = "1s"');
    await ui.create(
      "Picked.lean",
      `${SUM_TO}\ntheorem picked : ∃ n, sumTo n = 703 := by\n  sorry\n`,
    );
    await ui.lens("Prove").click();
    await ui.lens("Try a model…").waitFor();
    await ui.screenshot("unproved");
    await ui.notification("picked").getByRole("button", { name: "Choose a model" }).click();
    await ui.find(".quick-input-title", "choose a model").waitFor();
    await ui.screenshot("models");
    await ui.input.fill("keyed");
    await ui.choice("keyed").getByText("needs a key").waitFor();
    assert.deepEqual(model.requests(), []);
    await ui.pick("keyed");
    await ui.input.and(ui.find('[type="password"]')).waitFor();
    await ui.answer("SCRIPTED_KEY", key);
    await ui.shows(proof);
    assert.equal(host.settings["amends.model"], "keyed");

    const texts = [host.log(), JSON.stringify(host.settings)];
    for (const entry of fs.readdirSync(project.root, { recursive: true })) {
      if (fs.statSync(project.path(entry)).isFile()) texts.push(project.read(entry));
    }
    assert(texts.every((text) => !text.includes(key)));

    await ui.command("Amends: Forget API Keys");
    await until("the key is forgotten", () => needsKey(ui));
    await ui.command("Amends: Set API Key…");
    await ui.pick("SCRIPTED_KEY");
    await ui.answer("SCRIPTED_KEY", key);
    await until("the key is set", async () => !(await needsKey(ui)));
    await chooseModel(stage, "m", "m");
  },

  async "the address of one's own server goes with its model"(stage) {
    const { ui, host } = stage;
    const [, url] = /url = "(.*)"/.exec(process.env.AMENDS_MODEL_TABLE);
    await openPicker(ui, "Another");
    await ui.pick("Another model…");
    await ui.answer("PROVIDER/ID", "mine");
    await ui.answer("address", url);
    await until("the model is set", () => host.settings["amends.model"] === "mine");
    assert.equal(host.settings["amends.providerUrl"], url);
    await chooseModel(stage, "m", "m");
    assert.equal(host.settings["amends.providerUrl"], undefined);
  },

  async "Lean not on PATH is reported, and a setting mends it"({ ui, host, lean }) {
    const settings = host.settings;
    const without = { ...settings, "amends.leanPath": undefined };
    try {
      await restartWith(host, without);
      await ui.create("Lost.lean", easy("lost"));
      await ui.lens("Prove").click();
      await ui.row("lost").waitFor();
      const board = await ui.webview("whiteboard");
      await board.locator(".message.failed", { hasText: /PATH|elan/ }).waitFor();
      await ui.screenshot("failed");

      await restartWith(host, { ...without, "lean4.envPathExtensions": [lean] });
      await ui.command("Amends: Prove");
      await ui.shows(proved(easy("lost")));
    } finally {
      await restartWith(host, settings);
    }
  },

  async "a server that crashed is started again"({ ui, host }) {
    await ui.create("Crash.lean", easy("crash"));
    await ui.lens("Prove").waitFor();
    const [server] = host.servers();
    process.kill(server.pid, "SIGKILL");
    await until("a new server runs", () => host.servers().some(({ pid }) => pid !== server.pid));
    await ui.command("Amends: Prove");
    await ui.shows(proved(easy("crash")));
  },

  async "a server of another version is refused"({ ui, host }) {
    const settings = host.settings;
    host.write("old-amends", "#!/bin/sh\necho amends 0.0.1\n");
    fs.chmodSync(`${host.folder}/old-amends`, 0o755);
    await restartWith(host, { ...settings, "amends.serverPath": `${host.folder}/old-amends` });
    await ui.notification(/needs amends .* is "amends 0\.0\.1"/).waitFor();
    host.settings = settings;
    const bundled = ({ program }) =>
      /\/extensions\/amends\.amends-.*\/server\/amends$/.test(program);
    await until("the bundled server runs", () => host.servers().some(bundled));
  },

  async "the walkthrough opens"({ ui }) {
    await ui.command("Amends: Get Started");
    await ui.find(".getting-started-step", "Prove a sorry").waitFor();
    assert.equal(await ui.find(".getting-started-step").count(), 5);
    await ui.command("View: Toggle Primary Side Bar Visibility");
    await until("the step's page shows", async () => {
      for (const frame of ui.page.frames()) {
        if (await frame.getByText("One undo reverts it").isVisible()) return true;
      }
    });
    await ui.screenshot("walkthrough");
    await ui.activity.click();
  },

  // It comes last, and leaves its settings behind.
  async "changed settings reach the running server"({ ui, model, project }) {
    model.script([{ when: step(1), calls: [submit(DIRECT)] }]);
    project.setAutomation(false);
    await ui.create("Careful.lean", sums("careful"));
    await ui.command("Be Careful");
    await ui.notification("The settings are changed").waitFor();
    await until("the new budget is offered", async () => {
      await ui.command("Amends: Prove All in File");
      const question = ui.notification("output tokens");
      const isNew = (await question.textContent()).includes("$7.00");
      await question.getByRole("button", { name: isNew ? "Prove all" : "No", exact: true }).click();
      await question.waitFor({ state: "detached" });
      return isNew;
    });
    await ui.lens("Approve").click();
    await ui.lens("Apply").waitFor();
    assert.equal(await ui.text(), sums("careful"));
    await ui.lens("Apply").click();
    await ui.shows(DIRECT);
  },
};
