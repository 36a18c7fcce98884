// Drives VS Code's window as a user does: by keys, clicks and what is on the screen.
import assert from "node:assert/strict";
import path from "node:path";

import { chromium } from "playwright-core";

import { onPath } from "./codeServer.mjs";
import { literal } from "./problems.mjs";
import { PATIENCE, until } from "./wait.mjs";

const OFFLINE = [
  "--disable-gpu",
  "--disable-quic",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];
/** For one try at a step that `until` repeats. */
const BRIEFLY = { timeout: 3000 };

/** VS Code writes some spaces as no-break ones. */
const exactly = (text) => new RegExp(`^${literal(text).replaceAll(" ", "\\s")}$`);

export class Workbench {
  constructor(project) {
    this.project = project;
    /** Every address that the window or a webview has asked for. */
    this.addresses = [];
  }

  async launch(url) {
    this.browser = await chromium.launch({ executablePath: onPath("chromium"), args: OFFLINE });
    const context = await this.browser.newContext({ viewport: { width: 1280, height: 1000 } });
    context.setDefaultTimeout(PATIENCE);
    context.on("request", (request) => this.addresses.push(request.url()));
    this.page = await context.newPage();
    this.keyboard = this.page.keyboard;
    this.page.on("dialog", (dialog) => dialog.accept());
    await this.page.goto(`${url}?folder=${this.project.root}`);
    await this.find(".statusbar").waitFor();
  }

  find(selector, hasText) {
    return this.page.locator(selector, { hasText }).filter({ visible: true });
  }

  // Quick input

  get input() {
    return this.find(".quick-input-box input");
  }

  choice(label) {
    const name = this.page.locator(".label-name", { hasText: exactly(label) });
    return this.find(".quick-input-list .monaco-list-row").filter({ has: name }).first();
  }

  async quickOpen(text, choice) {
    await until(`the choice for ${text}`, async () => {
      await this.keyboard.press("F1");
      await this.input.fill(text, BRIEFLY);
      await choice.click(BRIEFLY);
      return true;
    });
  }

  command(title) {
    return this.quickOpen(`>${title}`, this.choice(title));
  }

  async pick(label) {
    await this.choice(label).click();
  }

  async answer(prompt, text) {
    const message = this.find(".quick-input-message", prompt);
    await message.waitFor();
    await this.input.fill(text);
    await this.keyboard.press("Enter");
    await message.waitFor({ state: "detached" });
  }

  // The editor

  async open(name) {
    await this.quickOpen(this.project.path(name), this.choice(path.basename(name)));
    await this.find(`.editor-instance .monaco-editor.focused[data-uri$="/${name}"]`).waitFor();
  }

  async create(name, text) {
    this.project.write(name, text);
    await this.open(name);
  }

  /** The text on the screen, which is all of it for these short files. */
  text() {
    return this.find(".editor-instance .view-lines.monaco-mouse-cursor-text")
      .last()
      .evaluate(
        (lines) =>
          [...lines.children]
            .sort((a, b) => a.offsetTop - b.offsetTop)
            .map((line) => line.textContent.replaceAll("\u00a0", " "))
            .join("\n"),
        undefined,
        BRIEFLY,
      );
  }

  /** Waits until the editor has `wanted`, a string or a pattern, and gives its whole text. */
  shows(wanted) {
    return until(`the editor shows ${wanted}`, async () => {
      const text = await this.text();
      assert(typeof wanted === "string" ? text.includes(wanted) : wanted.test(text), text);
      return text;
    });
  }

  /** Puts the cursor `offset` characters into the last `words`. */
  async goTo(words, offset = 0) {
    const text = await this.shows(words);
    const lines = text.slice(0, text.lastIndexOf(words) + offset).split("\n");
    const row = this.find(".quick-input-list .monaco-list-row", `line ${lines.length}`);
    await this.quickOpen(`:${lines.length}:${lines.at(-1).length + 1}`, row);
    await this.find(".editor-instance .monaco-editor.focused").waitFor();
  }

  lens(title) {
    return this.find(
      ".codelens-decoration > *",
      typeof title === "string" ? exactly(title) : title,
    );
  }

  async quickFix(title) {
    const row = this.find(".action-widget .monaco-list-row", title).first();
    // The first menu after start-up can be cancelled by extensions that are still registering.
    await until(`the quick fix ${title}`, async () => {
      await this.keyboard.press("Escape");
      await this.keyboard.press("Control+Period");
      await row.waitFor(BRIEFLY);
      return true;
    });
    while (!(await row.getAttribute("class")).includes("focused"))
      await this.keyboard.press("ArrowDown");
    await this.keyboard.press("Enter");
  }

  /** Opens the hover at the cursor until it has `words`. */
  hover(words) {
    return until(`a hover with ${words}`, async () => {
      await this.keyboard.press("Escape");
      await this.keyboard.press("Control+k");
      await this.keyboard.press("Control+i");
      const hover = this.find(".monaco-editor .monaco-hover", words);
      await hover.waitFor(BRIEFLY);
      return hover;
    });
  }

  async save() {
    await this.find(".tab.active.dirty").waitFor();
    await this.keyboard.press("Control+s");
    await this.find(".tab.active:not(.dirty)").waitFor();
  }

  async closeEditors() {
    await until("every editor is closed", async () => {
      const tabs = await this.find(".tab").count();
      if (tabs === 0) return true;
      await this.command("View: Revert and Close Editor");
      await this.find(".tab")
        .nth(tabs - 1)
        .waitFor({ state: "detached", ...BRIEFLY });
    });
  }

  // The side bar and messages

  get activity() {
    return this.find('.activitybar a[aria-label^="Amends"]');
  }

  get total() {
    return this.find('[id="amends.amends.total"]');
  }

  pane(name) {
    return this.find(".sidebar .pane").filter({
      has: this.page.locator("h3.title", { hasText: name }),
    });
  }

  row(text, pane = "Runs") {
    return this.pane(pane).locator(".monaco-list-row", { hasText: text }).first();
  }

  /** Clicks a button of a row until `isDone`, since a row loses a click while it is redrawn. */
  async rowAction(row, label, isDone) {
    await until(`the effect of ${label}`, async () => {
      if (await isDone()) return true;
      await row.hover(BRIEFLY);
      await row.getByRole("button", { name: label }).click(BRIEFLY);
      await until("its effect", isDone, 10_000);
      return true;
    });
  }

  /** The content of the webview `whiteboard` or `search`. */
  webview(name) {
    return until(`the ${name} view`, async () => {
      for (const frame of this.page.frames()) {
        if (await frame.locator(`script[src$="/${name}.js"]`).count()) return frame.locator("main");
      }
    });
  }

  notification(text) {
    return this.find(".notification-list-item", text).first();
  }

  async reload() {
    const loaded = this.page.waitForEvent("load");
    await this.command("Developer: Reload Window");
    await loaded;
    await this.find(".statusbar").waitFor();
  }

  /** Saves the window in light and dark, if AMENDS_SCREENSHOTS names a folder. */
  async screenshot(name) {
    const folder = process.env.AMENDS_SCREENSHOTS;
    for (const scheme of folder ? ["dark", "light"] : []) {
      await this.setScheme(scheme);
      await this.page.waitForTimeout(800);
      await this.page.screenshot({ path: path.join(folder, `${name}-${scheme}.png`) });
    }
  }

  async setScheme(colorScheme) {
    await this.page.emulateMedia({ colorScheme });
    await this.find(`.monaco-workbench.${colorScheme === "dark" ? "vs-dark" : "vs"}`).waitFor();
  }
}
