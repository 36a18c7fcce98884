import * as vscode from "vscode";

/** The settings that go to the server, whose config file spells them in snake case. */
const FOR_SERVER = [
  "model",
  "providerUrl",
  "maxCost",
  "maxTokens",
  "maxTime",
  "timePerSorry",
  "autoApply",
  "approveSteps",
  "warm",
];

/** Never a workspace's value, nor a default, which would override the user's config file. */
export function userSetting<T>(name: string): T | undefined {
  const value = vscode.workspace.getConfiguration().inspect<T>(name)?.globalValue;
  return value === "" || value === null ? undefined : value;
}

export async function setUserSetting(name: string, value: string | undefined) {
  await vscode.workspace.getConfiguration().update(name, value, vscode.ConfigurationTarget.Global);
}

export function serverSettings(): Record<string, unknown> {
  const entries = FOR_SERVER.map((name): [string, unknown] => [
    name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    userSetting(`amends.${name}`),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
