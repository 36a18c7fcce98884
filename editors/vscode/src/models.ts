// The pickers for a model and for keys.
import * as vscode from "vscode";

import { inert } from "./inert";
import type { Keys } from "./keys";
import type { ModelChoice } from "./protocol";
import type { Server } from "./server";
import { setUserSetting, userSetting } from "./settings";

const MODEL = "amends.model";
const URL = "amends.providerUrl";

/** Undefined if the user cancels. */
async function ask(options: vscode.InputBoxOptions, isOptional = false) {
  const validateInput = (text: string) => (isOptional || text.trim() ? null : "Enter a value.");
  const text = await vscode.window.showInputBox({
    ignoreFocusOut: true,
    validateInput,
    ...options,
  });
  return text?.trim();
}

function askUrl(prompt: string, isOptional = false) {
  const placeHolder = "http://localhost:8000/v1";
  return ask({ prompt, placeHolder, value: userSetting<string>(URL) }, isOptional);
}

export class Models {
  constructor(
    private readonly server: Server,
    private readonly keys: Keys,
  ) {}

  /** Whether the user chose a model. If so, the server has it by then. */
  async pick(): Promise<boolean> {
    const models = await this.server.request("amends/models", {});
    const current = userSetting<string>(MODEL);
    const describe = ({ name, keyVariable, hasKey }: ModelChoice) =>
      keyVariable && !hasKey ? "needs a key" : name === current ? "current" : undefined;
    const items = [
      ...models.map((model) => ({
        label: inert(model.name),
        description: describe(model),
        detail: inert(model.detail),
        choose: () => this.chooseListed(model),
      })),
      {
        label: "Another model…",
        detail: "Any provider's, by its id, or one on your own server.",
        choose: () => this.chooseOther(),
      },
      {
        label: "No model",
        detail: "Automation alone, unless your config file names a model.",
        choose: () => this.use(undefined, undefined),
      },
    ];
    const item = await vscode.window.showQuickPick(items, {
      title: "Amends: choose a model",
      placeHolder: "When automation fails, the goal and its file are sent to this model",
      ignoreFocusOut: true,
    });
    return (await item?.choose()) ?? false;
  }

  private async chooseListed({ name, needsUrl, keyVariable, hasKey }: ModelChoice) {
    if (needsUrl) {
      const url = await askUrl(inert(`The address of the server that runs ${name}.`));
      return url !== undefined && this.use(name, url);
    }
    if (keyVariable && !hasKey && !(await this.askKey(keyVariable))) return false;
    return this.use(name, undefined);
  }

  private async chooseOther() {
    const name = await ask({
      prompt: "PROVIDER/ID, or the id that your own server knows the model by.",
      placeHolder: "openrouter/ID, claude-code/sonnet, …",
    });
    if (!name) return false;
    const url = await askUrl("Your server's address. Leave it empty for a hosted provider.", true);
    if (url === undefined) return false;
    if (!url) await this.setKey();
    return this.use(name, url || undefined);
  }

  private async use(model: string | undefined, url: string | undefined) {
    // An address left from an earlier choice would take this model's requests.
    await setUserSetting(URL, url);
    await setUserSetting(MODEL, model);
    await this.server.configure();
    return model !== undefined;
  }

  async setKey() {
    const models = await this.server.request("amends/models", {});
    const variables = new Set(models.flatMap(({ keyVariable }) => keyVariable ?? []));
    const items = [
      ...[...variables].map((name) => ({ label: inert(name), choose: () => name })),
      {
        label: "Another key…",
        choose: () => ask({ prompt: "The key's name.", placeHolder: "OPENROUTER_API_KEY" }),
      },
    ];
    const item = await vscode.window.showQuickPick(items, {
      title: "Amends: set an API key",
      placeHolder: "Press Escape if you need none, or have set it already",
      ignoreFocusOut: true,
    });
    const variable = await item?.choose();
    if (variable) await this.askKey(variable);
  }

  private async askKey(variable: string): Promise<boolean> {
    const prompt = inert(`Paste ${variable}. It is kept in VS Code's secret storage.`);
    const key = await ask({ prompt, password: true });
    if (key) await this.keys.set(variable, key);
    return key !== undefined;
  }
}
