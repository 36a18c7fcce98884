import assert from "node:assert/strict";

import { easy } from "../problems.mjs";

async function run(ui, name) {
  await ui.command("Amends: Run Workflow…");
  await ui.find(".quick-input-title", "run a workflow").waitFor();
  await ui.screenshot("workflows");
  await ui.input.fill(name);
  await ui.pick(name);
}

export default {
  async "a workflow that edits waits for Apply"({ ui }) {
    const statement = "theorem long (a b : Nat) : a + b = b + a :=";
    const text = `${statement} by\n  have idle : 1 = 1 := rfl\n  have unused : 2 = 2 := rfl\n  omega\n`;
    await ui.create("Long.lean", text);
    await ui.goTo("omega");
    await run(ui, "golf");
    await ui.lens("Apply").waitFor();
    assert.equal(await ui.text(), text);
    await ui.command("Amends: Apply Result");
    assert((await ui.shows(/^(?!.*have)/s)).startsWith(statement));
  },

  async "a workflow that reports shows on the whiteboard"({ ui }) {
    await ui.create("Audited.lean", easy("audited"));
    await run(ui, "axioms");
    const board = await ui.webview("whiteboard");
    await board.locator(".part", { hasText: /audited.*sorry/s }).waitFor();
    await ui.screenshot("report");
  },
};
