// Proofs by automation, and what may happen to a file while one is on its way.
import assert from "node:assert/strict";
import fs from "node:fs";

import { easy, proved } from "../problems.mjs";
import { until } from "../wait.mjs";

/** Starts a run that cannot finish until the project releases Lean. */
async function startHeld({ ui, project }, name) {
  const text = `${project.hold()}\n${easy(name)}`;
  await ui.create(`${name}.lean`, text);
  await ui.lens("Prove").click();
  await ui.lens("Stop").waitFor();
  return text;
}

function phase(ui, name, icon) {
  return ui.row(name).locator(`.custom-view-tree-node-item-icon.codicon-${icon}`).waitFor();
}

export default {
  async "a lens proves a sorry with no Lean extension, and one undo reverts it"({
    ui,
    model,
    project,
  }) {
    const text = easy("first");
    await ui.create("First.lean", text);
    await ui.find('[id="status.editor.mode"]', "Plain Text").waitFor();
    await ui.lens("Prove").waitFor();
    await ui.screenshot("start");
    await ui.lens("Prove").click();
    await ui.shows(proved(text));
    await phase(ui, "first", "pass");
    assert.equal(project.read("First.lean"), text, "it is not saved");
    assert.deepEqual(model.requests(), []);
    await ui.keyboard.press("Control+z");
    assert.equal(await ui.shows("sorry"), text);
  },

  async "a quick fix proves after 𝕜 in a CRLF file"({ ui, project }) {
    const start = "-- Windows\r\ntheorem wide (𝕜 : Nat) : 𝕜 + 0 = 𝕜 := by";
    await ui.create("Wide.lean", `${start} sorry\r\n-- End\r\n`);
    await ui.goTo("sorry", 1);
    await ui.quickFix("Prove this sorry");
    await ui.save();
    const saved = project.read("Wide.lean");
    assert(saved.startsWith(start), saved);
    assert.match(saved.slice(start.length), /^\s+(rfl|simp|omega|grind|trivial)\r\n-- End\r\n$/);
    assert.doesNotMatch(saved, /[^\r]\n/);
  },

  async "prove all leaves sorry in comments and strings"({ ui }) {
    const text = `-- sorry\ndef word := "sorry"\n\n/-- sorry -/\n${easy("one")}\n${easy("two")}`;
    await ui.create("Words.lean", text);
    await until("a lens on each theorem alone", async () => (await ui.lens("Prove").count()) === 2);
    await ui.command("Amends: Prove All in File");
    // The time is the config file's, which the default of an unset setting must not override.
    await ui
      .notification("$20.00, 400000 output tokens and 20m")
      .locator(".monaco-button")
      .first()
      .click();
    await ui.shows(proved(text));
  },

  async "a run follows its hole while the user types above it"(stage) {
    const { ui, project } = stage;
    const text = await startHeld(stage, "moved");
    await ui.total.getByText("1 running").waitFor();
    await ui.goTo("theorem moved");
    await ui.keyboard.type("-- typed meanwhile\n");
    project.release();
    await ui.shows(proved(text.replace("theorem", "-- typed meanwhile\ntheorem")));
  },

  async "two runs in one file both land"({ ui, project }) {
    const text = `${project.hold()}\n${easy("upper")}\n${easy("lower")}`;
    await ui.create("Both.lean", text);
    await ui.goTo("sorry");
    await ui.command("Amends: Prove");
    await ui.lens("Stop").waitFor();
    await ui.lens("Prove").click();
    await ui.total.getByText("2 running").waitFor();
    project.release();
    await ui.shows(proved(text));
  },

  async "a changed statement stops the run"(stage) {
    const { ui, project } = stage;
    const text = await startHeld(stage, "changed");
    await ui.goTo("a + b =");
    await ui.keyboard.type("1 + ");
    await phase(ui, "changed", "circle-slash");
    await (await ui.webview("whiteboard")).locator(".message", { hasText: "statement" }).waitFor();
    project.release();
    assert.equal(await ui.text(), text.replace("a + b =", "1 + a + b ="));
  },

  async "a proof waits for its closed file"(stage) {
    const { ui, project } = stage;
    const text = await startHeld(stage, "closed");
    await ui.closeEditors();
    project.write("closed.lean", `-- changed on disk\n${text}`);
    project.release();
    await ui.row(/closed.*Waiting for the file/).waitFor();
    assert.equal(await ui.find(".tab").count(), 0);
    assert.equal(project.read("closed.lean"), `-- changed on disk\n${text}`);
    await ui.open("closed.lean");
    await ui.lens("Apply").click();

    await ui.shows(proved(`-- changed on disk\n${text}`));
  },

  async "a deleted file is not brought back"(stage) {
    const { ui, project } = stage;
    await startHeld(stage, "deleted");
    fs.rmSync(project.path("deleted.lean"));
    await ui.closeEditors();
    project.release();
    await ui.row(/deleted.*Waiting for the file/).waitFor();
    assert.equal(await ui.find(".tab").count(), 0);
    assert(!fs.existsSync(project.path("deleted.lean")));
    await ui.rowAction(ui.row("deleted"), "Stop", () => ui.row(/deleted.*Stopped/).count());
  },

  async "a dependency's file is never edited"({ ui }) {
    await ui.create(".lake/packages/other/Other.lean", easy("foreign"));
    await ui.goTo("sorry");
    await ui.command("Amends: Prove");
    await ui.notification(/dependenc/).waitFor();
    assert.equal(await ui.lens("Prove").count(), 0);
    assert.equal(await ui.text(), easy("foreign"));
  },
};
