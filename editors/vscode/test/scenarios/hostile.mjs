// A model's text, and a cloned project's names, must never become markup or a command.
import assert from "node:assert/strict";

import { BACK_TRANSLATION, STATEMENT, step, WORKER } from "../model.mjs";
import { startSums } from "../problems.mjs";

const COMMAND = "command:workbench.action.files.newUntitledFile";
const LINK = `[click](${COMMAND})`;
const MARKUP = [
  `$(flame) ${LINK}`,
  "<script>document.body.dataset.ran = 1</script>",
  '<img src="planted.png" onerror="document.body.dataset.ran = 1">',
  "![picture](planted.png)",
  `<a href="${COMMAND}">anchor</a> <${COMMAND}>`,
  `[reference]: ${COMMAND}`,
];
const TEX = `$\\href{${COMMAND}}{x}$ and $\\includegraphics{planted.png}$ and $\\htmlClass{planted}{x}$`;
const HOSTILE = [...MARKUP, "[reference]", TEX].join("\n\n");

async function assertInert(region) {
  const active = "a[href], a[data-href], img, script, iframe, .planted, .codicon-flame";
  assert.equal(await region.locator(active).count(), 0);
}

async function assertShownAsText(region) {
  await region.getByText(LINK).first().waitFor();
  const text = await region.textContent();
  for (const markup of MARKUP) assert(text.includes(markup), `${markup} is not in ${text}`);
  await assertInert(region);
}

export default {
  async "hostile text from a model shows as text"(stage) {
    const { ui, model } = stage;
    const calls = [
      ["write_whiteboard", { text: HOSTILE }],
      ["write_items", { items: [{ name: "trap", summary: MARKUP[0], text: HOSTILE }] }],
      ["spawn", { tasks: [HOSTILE] }],
    ];
    model.script([
      { when: step(1), text: HOSTILE, calls, gate: "plan" },
      { when: [WORKER], text: HOSTILE, hang: true },
    ]);
    await startSums(stage, "hostile");
    const board = await ui.webview("whiteboard");
    await model.asked(...step(1));
    await board.getByRole("checkbox", { checked: true }).click();
    await board.getByRole("checkbox", { checked: false }).waitFor();
    model.open("plan");
    await assertShownAsText(board.locator(".approval"));
    await ui.rowAction(ui.row("hostile"), "Approve", () => board.locator(".approval").isHidden());
    await assertShownAsText(board.locator(".part.model"));
    await ui.screenshot("hostile");

    await ui.row("Call 1").click();
    await assertShownAsText(board.getByRole("region", { name: "Call 1" }));
    await ui.row("trap", "Repository").click();
    await assertShownAsText(board.getByRole("region", { name: "trap" }));
    await ui.row("trap", "Repository").locator(".label-name").hover();
    const tooltip = ui.find(".workbench-hover", "not checked");
    await tooltip.getByText(MARKUP[0]).waitFor();
    await assertInert(tooltip);
    await ui.row("Worker 1").getByText(MARKUP[0]).waitFor();
    await assertInert(ui.find(".part.sidebar"));
    await ui.lens("Stop").click();

    model.script([
      { when: [STATEMENT], text: "```lean\ntheorem plain : 1 = 1 := sorry\n```" },
      { when: [BACK_TRANSLATION], text: HOSTILE },
    ]);
    await ui.create("Trap.lean", "-- One equals one.\n");
    await ui.goTo("equals");
    await ui.command("Amends: Formalize Selection");
    await assertShownAsText(board.getByRole("region", { name: "Back-translation" }));
    await board.getByRole("button", { name: "Discard" }).click();

    assert.equal(await board.evaluate((main) => main.parentElement.dataset.ran), undefined);
    assert.deepEqual(
      ui.addresses.filter((address) => address.includes("planted")),
      [],
    );
  },

  async "a hostile name shows as text in picks and notifications"({ ui, project }) {
    project.setAutomation(false);
    const theorem = `theorem «${MARKUP[0]}» : 1 = 1 := by\n  sorry\n`;
    await ui.create("Named.lean", `${project.hold()}\n${theorem}`);
    await ui.lens("Prove").click();
    await ui.lens("Stop").waitFor();
    await ui.row(MARKUP[0]).click({ button: "right" });
    await ui.page.getByRole("menuitem", { name: "Act on Run" }).hover();
    await ui.keyboard.press("Enter");
    await ui.find(".quick-input-title", "flame").waitFor();
    await assertInert(ui.find(".quick-input-widget"));
    await assertInert(ui.find(".part.statusbar"));
    await ui.keyboard.press("Escape");
    // With no rule to answer it, the model fails the run.
    project.release();
    await ui.notification("flame").waitFor();
    await assertInert(ui.notification("flame"));
  },
};
