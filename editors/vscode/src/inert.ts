/**
 * Untrusted text for a notification, prompt, pick, lens or the status bar, where VS Code would turn
 * `[text](command:…)` into a link and `$(name)` into an icon. A zero-width space breaks both.
 */
export function inert(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}
