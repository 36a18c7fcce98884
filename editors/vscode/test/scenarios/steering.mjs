// Runs with a model: watching, steering, approving, stopping and resuming them.
import assert from "node:assert/strict";

import { PLANNER, step, submit, VERIFIER, WORKER } from "../model.mjs";
import { AT_LEAST, CLOSED_FORM, DIRECT, FROM_LEMMAS, startSums, sums } from "../problems.mjs";
import { isAlive } from "../processes.mjs";
import { until } from "../wait.mjs";

const PLAN = `Prove the two halves apart.

1. The closed form $\\sum_{k=0}^{n} k = \\frac{n(n+1)}{2}$, by induction on $n$.
2. The bound $n \\le \\sum_{k \\le n} k$, from the last term.

**Dead end:** \`omega\` cannot multiply variables.`;

const spawn = (...tasks) => ["spawn", { tasks }];
const button = (board, name) => board.getByRole("button", { name, exact: true });

export default {
  async "the side bar shows a planner's run, takes a hint, and previews the result"(stage) {
    const { ui, model } = stage;
    const note = { name: "pairing", summary: "Gauss's argument.", text: "Pair $k$ with $n - k$." };
    const items = [{ lean: true, summary: "The closed form.", text: CLOSED_FORM }, note];
    model.script([
      {
        when: step(1),
        text: "Split the conjunction.",
        calls: [
          ["write_whiteboard", { text: PLAN }],
          ["write_items", { items }],
          spawn("Prove the lower bound.", "Check the base case."),
        ],
      },
      { when: step(2), calls: [submit(FROM_LEMMAS)] },
      { when: [VERIFIER], text: "Both sides are $0$.\n\nVERDICT: CORRECT" },
      { when: [WORKER, "Check the base case."], text: "Both sides vanish." },
      { when: [WORKER, "stored: at_least"], text: "It is stored.", gate: "worker" },
      { when: [WORKER], calls: [["lean_store", { code: AT_LEAST }]] },
    ]);
    await startSums(stage, "gauss");
    const board = await ui.webview("whiteboard");
    await board.locator(".katex .mfrac").waitFor();
    await board
      .locator(".part.model", { hasText: "not checked" })
      .getByText("two halves")
      .waitFor();
    const hasFonts = (main) =>
      [...main.ownerDocument.fonts].some(({ status }) => status === "loaded");
    await until("KaTeX's fonts load", () => board.evaluate(hasFonts));
    await ui.row("lean_store").waitFor();
    await ui.row("at_least", "Repository").locator(".codicon-verified").waitFor();
    await ui.row("pairing", "Repository").locator(".codicon-note").waitFor();
    await ui.lens(/\$.*of\s\$20/).waitFor();
    await ui.total.getByText(/1 running.*\$/).waitFor();

    await board.getByLabel("Hint", { exact: true }).click();
    await ui.keyboard.type("Use \\alpha \\le \\beta\n");
    const hint = board.locator(".hints li", { hasText: "Use α ≤ β" });
    await hint.getByText("queued").waitFor();
    await ui.screenshot("running");
    await ui.keyboard.type("half written");

    await ui.row("pairing", "Repository").click();
    await board.getByRole("region", { name: "pairing" }).locator(".katex").first().waitFor();
    assert.equal(await board.getByLabel("Hint", { exact: true }).inputValue(), "half written");
    await ui.screenshot("note");
    await ui.row("lean_store").click();
    await board.getByRole("region", { name: "lean_store" }).getByText("stored: at_least").waitFor();
    await until("the verdict is in the tree", async () => {
      await ui.keyboard.press("ArrowDown");
      return ui.row(/Verifier.*correct/).count();
    });
    await ui.screenshot("tool");

    await button(board, "Close").click();
    await board.locator(".card").waitFor({ state: "detached" });

    model.open("worker");
    await model.asked(...step(2), "Use α ≤ β");
    await hint.getByText("read").waitFor();
    await ui.lens("Diff").click();
    await ui.find(".monaco-diff-editor .line-insert").first().waitFor();
    await ui.shows(FROM_LEMMAS);
    await ui.total.getByText("1 needs you").waitFor();
    await ui.screenshot("diff");
    await ui.find('.editor-actions [aria-label^="Apply Result"]').click();
    await ui.find(".monaco-diff-editor").waitFor({ state: "detached" });
    const text = await ui.shows(FROM_LEMMAS);
    assert(text.includes(CLOSED_FORM) && text.includes(AT_LEAST) && !text.includes("sorry"), text);
    await ui.goTo(FROM_LEMMAS);
    await ui.keyboard.press("Control+z");
    assert.equal(await ui.shows("sorry"), sums("gauss"));

    await ui.rowAction(ui.row("at_least", "Repository"), "Insert", async () =>
      (await ui.text()).includes(`${AT_LEAST}\n\ntheorem gauss`),
    );
    await ui.rowAction(ui.row("closed_form", "Repository"), "Open", () =>
      ui.find(".tab.active", "closed_form.lean").count(),
    );
    await ui.shows(CLOSED_FORM);
  },

  async "steps wait for approval, and a rejection reaches the planner"(stage) {
    const { ui, model } = stage;
    model.script([
      { when: step(1), text: "Ask a worker.", calls: [spawn("Try everything.")], gate: "plan" },
      { when: [PLANNER], text: "Induct at once.", calls: [submit(DIRECT)] },
    ]);
    await startSums(stage, "approved");
    const board = await ui.webview("whiteboard");
    await model.asked(...step(1));
    await board.getByRole("checkbox", { checked: true }).click();
    await board.getByRole("checkbox", { checked: false }).waitFor();
    model.open("plan");
    const approval = board.locator(".approval");
    await approval.getByText("Try everything.").waitFor();
    await ui.total.getByText("1 needs you").waitFor();
    await ui.screenshot("approval");

    await board.getByRole("button", { name: /^Reject/ }).click();
    await ui.answer(/./, "Too vague.");
    await model.asked(PLANNER, "Too vague.");
    await approval.getByText(DIRECT).waitFor();
    assert.equal(await ui.text(), sums("approved"));
    await ui.command("Amends: Approve Step");
    await ui.shows(DIRECT);
    assert.deepEqual(model.requests(WORKER), []);
  },

  async "text streams, and a run can be paused and its agents interrupted"(stage) {
    const { ui, model } = stage;
    model.script([
      { when: step(1), calls: [spawn("Think for ever.")] },
      { when: [WORKER], reasoning: "Let me see.", text: "Still thinking", hang: true },
      { when: [PLANNER, "Be quick."], calls: [submit(DIRECT)] },
      { when: [PLANNER], text: "Pondering", hang: true },
    ]);
    await startSums(stage, "streamed", async () => {
      await ui.lens(/hint/).click();
      await ui.answer(/./, "Think first.");
    });
    await model.asked(...step(1), "Think first.");
    const board = await ui.webview("whiteboard");
    await ui.row("Still thinking").click();
    await board.locator(".card").getByText("Still thinking").waitFor();
    await board.getByText("Reasoning").click();
    await board.getByText("Let me see.").waitFor();
    await ui.screenshot("streaming");

    await button(board, "Pause").click();
    await button(board, "Resume").waitFor();
    await ui.row(/streamed.*Paused/).waitFor();
    await ui.rowAction(ui.row("Worker 1"), "Interrupt", () =>
      ui.row("Worker 1").locator(".codicon-person").count(),
    );
    assert.deepEqual(model.requests(...step(2)), []);
    await button(board, "Resume").click();
    await model.asked(...step(2));

    await ui.lens(/^Steer/).click();
    await ui.answer(/./, "Be quick.");
    await board.locator(".hints").getByText("Be quick.").waitFor();
    await ui.row("Pondering").click();
    await button(board, "Interrupt").click();
    await ui.shows(DIRECT);
  },

  async "stop ends the spending"(stage) {
    const { ui, model } = stage;
    model.script([
      { when: [PLANNER, "theorem halted"], calls: [spawn("Spend more.")], gate: "plan" },
      { when: [PLANNER], calls: [submit(DIRECT)] },
    ]);
    await startSums(stage, "halted");
    await model.asked(...step(1));
    await ui.lens("Stop").click();
    await ui.row(/halted.*Stopped/).waitFor();
    model.open("plan");
    assert.equal(await ui.text(), sums("halted"));

    // A whole later run gives the first all the time that it would need to go on.
    await startSums(stage, "later");
    await ui.shows(DIRECT);
    assert.equal(model.requests("theorem halted").length, 1);
    assert.equal(model.requests().length, 2);
    await ui.rowAction(ui.row("halted"), "Discard", () => ui.row("halted").isHidden());
  },

  async "after a reload the run is there to resume"(stage) {
    const { ui, model, host } = stage;
    const first = {
      when: step(1),
      calls: [["write_whiteboard", { text: "From before the reload." }]],
    };
    model.script([first, { when: step(2), hang: true }]);
    await startSums(stage, "reloaded");
    await model.asked(...step(2));
    const old = host.servers();
    await ui.reload();
    await until("the old server ends", () => !old.some(isAlive));

    model.script([{ when: step(2), calls: [submit(DIRECT)] }]);
    await ui.row("reloaded").click();
    const board = await ui.webview("whiteboard");
    await board.getByText("From before the reload.").waitFor();
    await ui.screenshot("resumable");
    assert.deepEqual(model.requests(), [], "nothing is spent unasked");
    // A click is lost if it falls while VS Code, which has just started, redraws its lenses.
    await until("the click on Resume counts", async () => {
      await ui.lens("Resume").click({ timeout: 2000 });
      await ui.lens("Resume").waitFor({ state: "hidden", timeout: 20000 });
      return true;
    });
    await ui.shows(DIRECT);
    assert.deepEqual(model.requests(...step(1)), []);
  },
};
