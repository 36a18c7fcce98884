import assert from "node:assert/strict";

import { BACK_TRANSLATION, STATEMENT } from "../model.mjs";
import { until } from "../wait.mjs";

const PROSE = "Taking away $b$ and adding it again gives $a$.";
const THEOREM = "theorem sub_add (a b : Nat) : a - b + b = a";
const RULES = [
  { when: [STATEMENT], text: `\`\`\`lean\n${THEOREM} := sorry\n\`\`\`` },
  { when: [BACK_TRANSLATION], text: "For all natural numbers, $\\max(a - b, 0) + b = a$." },
];

/** Drags the side bar's edge by `distance` pixels. */
async function widen(ui, distance) {
  const { x, width } = await ui.find(".part.sidebar").boundingBox();
  await ui.page.mouse.move(x + width, 400);
  await ui.page.mouse.down();
  await ui.page.mouse.move(x + width + distance, 400);
  await ui.page.mouse.up();
}

export default {
  async "formalize previews a comment's statement without taking the focus"({ ui, model }) {
    model.script(RULES);
    await ui.create("Prose.lean", `-- ${PROSE}\n`);
    await ui.command("View: Show Explorer");
    await ui.goTo("adding");
    await ui.command("Amends: Formalize Selection");
    const board = await ui.webview("whiteboard");
    const part = (name) => board.getByRole("region", { name });
    await part("Your prose").getByText("Taking away").waitFor();
    await part("Lean statement").getByText(THEOREM).waitFor();
    await part("Back-translation").getByText("For all natural numbers").waitFor();
    await part("Warnings")
      .getByText(/subtraction/i)
      .waitFor();
    assert.equal(await ui.find(".editor-instance .monaco-editor.focused").count(), 1);
    assert.equal(await ui.text(), `-- ${PROSE}\n`);
    assert.deepEqual(model.requests(BACK_TRANSLATION, "Taking away"), []);

    const top = async (name) => (await part(name).boundingBox()).y;
    assert((await top("Your prose")) < (await top("Back-translation")), "stacked when narrow");
    await ui.screenshot("draft-narrow");
    await widen(ui, 420);
    await until(
      "side by side",
      async () => (await top("Your prose")) === (await top("Back-translation")),
    );
    await ui.screenshot("draft-wide");
    await widen(ui, -420);

    await board.locator("button.primary").press("Enter");
    await ui.shows(`/-- ${PROSE} -/\n${THEOREM}`);
  },

  async "formalize takes prose from Markdown into the last Lean file"({ ui, model }) {
    model.script(RULES);
    await ui.create("Target.lean", "def zero := 0\n");
    await ui.create("Notes.md", `# Notes\n\n${PROSE}\n`);
    await ui.goTo("Taking");
    await ui.keyboard.press("Shift+End");
    await ui.command("Amends: Formalize Selection");
    await model.asked(BACK_TRANSLATION);
    await (await ui.webview("whiteboard")).locator("button.primary").click();
    await ui.open("Target.lean");
    await ui.shows(`def zero := 0\n\n/-- ${PROSE} -/\n${THEOREM}`);
  },
};
