// Finds the server's program, and the environment to run it in.
import { execFile } from "node:child_process";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";

import type * as vscode from "vscode";

import { userSetting } from "./settings";

const SERVER_PATH = "amends.serverPath";
const LEAN_PATH = "amends.leanPath";
const LEAN_EXTENSION_PATHS = "lean4.envPathExtensions";

/** A change to one of these needs a new process. */
export const PROGRAM_SETTINGS = [SERVER_PATH, LEAN_PATH, LEAN_EXTENSION_PATHS];

function expandHome(file: string): string {
  return file.replace(/^~(?=$|[/\\])/, () => os.homedir());
}

export function environment(): NodeJS.ProcessEnv {
  // Windows spells it `Path`.
  const variable = Object.keys(process.env).find((name) => /^path$/i.test(name)) ?? "PATH";
  const folders = [userSetting<string>(LEAN_PATH), userSetting<string[]>(LEAN_EXTENSION_PATHS)]
    .flatMap((setting) => setting ?? [])
    .map(expandHome)
    // A relative folder would let the open project supply the program.
    .filter((folder) => path.isAbsolute(folder));
  const paths = folders.concat(process.env[variable] ?? []);
  return { ...process.env, [variable]: paths.join(path.delimiter) };
}

/** Releases that differ only in the last number share a protocol. */
function series(version: string): string | undefined {
  return /\d+\.\d+/.exec(version)?.[0];
}

/** The setting if there is one, or else the first of the bundled program and PATH's that fits. */
export async function findProgram(context: vscode.ExtensionContext): Promise<string> {
  const name = process.platform === "win32" ? "amends.exe" : "amends";
  const chosen = userSetting<string>(SERVER_PATH);
  const candidates = chosen
    ? [expandHome(chosen)]
    : [context.asAbsolutePath(`server/${name}`), name];
  const wanted = series((context.extension.packageJSON as { version: string }).version);
  const problems = [];
  for (const program of candidates) {
    try {
      const options = { env: environment(), timeout: 30_000 };
      const { stdout } = await promisify(execFile)(program, ["--version"], options);
      if (stdout.startsWith("amends ") && series(stdout) === wanted) return program;
      problems.push(`${program} is "${stdout.split("\n")[0]}"`);
    } catch (error) {
      problems.push(`${program} does not run (${(error as NodeJS.ErrnoException).code})`);
    }
  }
  throw new Error(`This extension needs amends ${wanted}, but ${problems.join(", and ")}.`);
}
