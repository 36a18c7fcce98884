import type * as vscode from "vscode";

const SECRET = "keys";

/** API keys by the name of their variable, in the editor's secret storage. */
export class Keys {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  async all(): Promise<Record<string, string>> {
    return JSON.parse((await this.secrets.get(SECRET)) ?? "{}") as Record<string, string>;
  }

  async set(variable: string, key: string) {
    await this.secrets.store(SECRET, JSON.stringify({ ...(await this.all()), [variable]: key }));
  }

  async forget() {
    await this.secrets.delete(SECRET);
  }
}
