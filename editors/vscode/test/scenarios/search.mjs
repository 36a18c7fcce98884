import assert from "node:assert/strict";

const REVERSED =
  "theorem reversed (xs : List Nat) : xs.reverse.length = xs.length := by\n  exact sorry\n";
const NEIGHBOUR = "The neighbour's hover";

export default {
  async "hover lists lemmas under another extension's part, and leads to the search"({ ui }) {
    await ui.create("Hover.lean", REVERSED);
    await ui.goTo("sorry", 2);
    const hover = await ui.hover("List.length_reverse");
    const text = await hover.innerText();
    assert(text.trim().startsWith(NEIGHBOUR), text);
    assert.equal(text.split("Lemmas for this goal").length, 2, "it is there once");
    await ui.screenshot("hover");

    await hover.getByText("More lemmas").click();
    const search = await ui.webview("search");
    const insert = search.getByRole("button", { name: "Insert List.length_reverse", exact: true });
    await insert.waitFor();
    assert.match(await search.getByLabel("Query").inputValue(), /xs\.reverse\.length = xs\.length/);
    await ui.screenshot("search");
    await insert.click();
    assert.equal(await ui.shows("exact List"), REVERSED.replace("sorry", "List.length_reverse"));
    await ui.activity.click();
  },

  async "a stalled search holds up neither the other hover nor the lenses"({ ui, project }) {
    await ui.create("Stalled.lean", `${project.hold()}\n${REVERSED}`);
    await ui.goTo("sorry", 2);
    await ui.command("Amends: Search for Lemmas");
    const search = await ui.webview("search");
    await search.getByText("Searching…").waitFor();
    await ui.goTo("sorry", 2);
    await ui.hover(NEIGHBOUR);
    await ui.keyboard.press("Control+End");
    await ui.keyboard.insertText("\ntheorem more : True := sorry");
    await ui.lens("Prove").nth(1).waitFor();
    assert(await search.getByText("Searching…").isVisible());
    project.release();
    await search.getByText("List.length_reverse", { exact: true }).waitFor();
    await ui.activity.click();
  },

  async "search inserts a name and its import, by keyboard"({ ui }) {
    await ui.create("Imports.lean", "#check \n");
    await ui.goTo("#check ", 7);
    await ui.command("Amends: Search for Lemmas");
    const search = await ui.webview("search");
    await search.locator(".problem").waitFor();
    await search.locator("textarea:focus").waitFor();
    await ui.keyboard.type("area_flat\n");
    const hit = search.locator(".hits li").first();
    await hit.getByText("adds an import").waitFor();
    await hit.getByText('<img src="x"> ![picture](x.png) [Click](command:').waitFor();
    assert.equal(await search.locator("img, a").count(), 0);
    for (const key of ["Tab", "Tab", "Enter"]) await ui.keyboard.press(key);
    await ui.shows(/^import Shapes\n+#check area_flat\n$/);
    await ui.activity.click();
  },
};
