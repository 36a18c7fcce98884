// A code-server of the test's own, with its settings and extensions in one temporary folder.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { descendants, isAlive } from "./processes.mjs";
import { until } from "./wait.mjs";

const QUIET_WORKBENCH = {
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "chat.disableAIFeatures": true,
  "json.schemaDownload.enable": false,
  "npm.fetchOnlinePackageInfo": false,
  "remote.autoForwardPorts": false,
  "git.enabled": false,
  "files.autoSave": "off",
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: false },
  "editor.unicodeHighlight.ambiguousCharacters": false,
  "security.workspace.trust.startupPrompt": "never",
  "workbench.enableExperiments": false,
  "workbench.editor.enablePreview": false,

  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "window.autoDetectColorScheme": true,
};

export function onPath(name) {
  const files = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, name));
  const file = files.find((file) => fs.existsSync(file));
  assert(file, `${name} is not on PATH`);
  return fs.realpathSync(file);
}

/** Conda's wrapper takes any `node` and does not quote its arguments, so go round it. */
function command() {
  const wrapper = onPath("code-server");
  const entry = path.join(wrapper, "../../share/code-server/out/node/entry.js");
  return fs.existsSync(entry) ? [path.join(wrapper, "../node"), entry] : [wrapper];
}

export class CodeServer {
  constructor(folder, userSettings) {
    this.folder = folder;
    this.seen = new Map();
    this.write("config.yaml", "auth: none\n");
    this.write("data/User/settings.json", JSON.stringify({ ...QUIET_WORKBENCH, ...userSettings }));
    [this.program, ...this.arguments] = [
      ...command(),
      `--config=${folder}/config.yaml`,
      `--user-data-dir=${folder}/data`,
      `--extensions-dir=${folder}/extensions`,
      "--disable-telemetry",
      "--disable-update-check",
    ];
    // Nothing else is inherited: no key, and no Lean on PATH.
    this.env = {
      PATH: "/usr/bin:/bin",
      LANG: "C.UTF-8",
      HOME: `${folder}/home`,
      XDG_CONFIG_HOME: `${folder}/config`,
      XDG_CACHE_HOME: process.env.XDG_CACHE_HOME,
      EXTENSIONS_GALLERY: "{}",
      // Keeps a login shell's environment out too.
      VSCODE_CLI: "1",
    };
  }

  write(name, text) {
    const file = path.join(this.folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  }

  /** The user's settings on the machine where the extension runs. */
  get settings() {
    return JSON.parse(fs.readFileSync(`${this.folder}/data/Machine/settings.json`, "utf8"));
  }

  set settings(settings) {
    this.write("data/Machine/settings.json", JSON.stringify(settings));
  }

  install(packages) {
    const flags = packages.map((vsix) => `--install-extension=${vsix}`);
    execFileSync(this.program, [...this.arguments, ...flags], { env: this.env });
  }

  async start() {
    const flags = [
      "--bind-addr=127.0.0.1:0",
      "--disable-proxy",
      "--disable-getting-started-override",
    ];
    const options = { env: this.env, detached: true, stdio: ["ignore", "pipe", "pipe"] };
    this.child = spawn(this.program, [...this.arguments, ...flags], options);
    let output = "";
    for (const pipe of [this.child.stdout, this.child.stderr])
      pipe.on("data", (data) => (output += data));

    [, this.url] = await until("code-server listens", () => /listening on (http:\S+)/.exec(output));
  }

  /** Notes them too, so that `stop` can find those that lost their parent. */
  processes() {
    const processes = descendants(this.child.pid);
    for (const found of processes) this.seen.set(found.pid, found);
    return processes;
  }

  /** The running `amends` processes, with the program that each runs. */
  servers() {
    const servers = this.processes().filter(({ name }) => name === "amends");
    return servers.map((server) => ({
      ...server,
      program: fs.readlinkSync(`/proc/${server.pid}/exe`),
    }));
  }

  /** What the extension has logged. */
  log() {
    const logs = `${this.folder}/data/logs`;
    const files = fs
      .readdirSync(logs, { recursive: true })
      .filter((name) => name.endsWith("Amends.log"));
    return files.map((name) => fs.readFileSync(path.join(logs, name), "utf8")).join("");
  }

  survivors() {
    return [...this.seen.values()].filter(isAlive);
  }

  /** Fails if a process outlives code-server. */
  async stop() {
    if (!this.child) return;
    this.processes();
    process.kill(-this.child.pid, "SIGTERM");
    await until("every process ends", () => this.survivors().length === 0);
  }

  /** For a test that is cut short. */
  kill() {
    if (!this.child) return;
    const isRunning = this.child.exitCode === null && this.child.signalCode === null;
    if (isRunning) this.processes();
    for (const { pid } of this.survivors()) process.kill(pid, "SIGKILL");
    this.child.kill("SIGKILL");
  }
}
