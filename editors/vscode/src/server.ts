// The one connection to `amends lsp`, typed by the protocol.
import os from "node:os";

import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { LEAN, PROSE } from "./documents";
import { inert } from "./inert";
import type { Keys } from "./keys";
import { messageOf, notify, reporting } from "./notify";
import { environment, findProgram } from "./program";
import type {
  Action,
  ClientRequests,
  Configuration,
  InitializationOptions,
  Notifications,
  ServerRequests,
} from "./protocol";
import { serverSettings } from "./settings";

export class Server {
  readonly log = vscode.window.createOutputChannel("Amends", { log: true });
  private readonly client: lsp.LanguageClient;
  private readonly executable: lsp.Executable = { command: "", args: ["lsp"] };
  private options?: InitializationOptions;
  private starting = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly keys: Keys,
  ) {
    this.client = new lsp.LanguageClient("amends", "Amends", this.executable, {
      documentSelector: [LEAN, PROSE],
      outputChannel: this.log,
      revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
      initializationOptions: () => this.options,
      middleware: {
        // See hover.ts.
        provideHover: () => null,
        executeCommand: (command, args) =>
          reporting(() => this.execute({ command, arguments: args })),
        provideCodeLenses: async (document, token, next) => {
          const lenses = await next(document, token);
          for (const { command } of lenses ?? []) if (command) command.title = inert(command.title);
          return lenses;
        },
        handleWorkDoneProgress: (token, progress, next) => {
          // In place, because `next` ignores its arguments.
          if (progress.kind === "begin") progress.title = inert(progress.title);
          progress.message &&= inert(progress.message);
          next(token, progress);
        },
      },
    });
    this.client.onNotification(lsp.ShowMessageNotification.type, ({ type, message }) => {
      void notify(type, message);
    });
    this.client.onRequest(lsp.ShowMessageRequest.type, async ({ type, message, actions = [] }) => {
      const titles = actions.map(({ title }) => title);
      return actions[await notify(type, message, titles)] ?? null;
    });
  }

  /** Starts the server, in place of any that is running. */
  start(): Promise<void> {
    this.starting = this.starting.then(async () => {
      try {
        await this.stop();
        this.executable.command = await findProgram(this.context);
        // Windows looks for a program in the current folder first, which would be the project.
        const cwd = process.platform === "win32" ? os.homedir() : undefined;
        this.executable.options = { cwd, env: environment() };
        this.options = { extended: true, ...(await this.configuration()) };
        await this.client.start();
      } catch (error) {
        void this.reportFailedStart(error);
      }
    });
    return this.starting;
  }

  private async reportFailedStart(error: unknown) {
    const text = `Amends could not start. ${messageOf(error)}`;
    if ((await notify(lsp.MessageType.Error, text, ["Open Settings"])) === 0) {
      await vscode.commands.executeCommand("workbench.action.openSettings", "amends.serverPath");
    }
  }

  async stop() {
    // After a timeout the client ends the process itself.
    if (this.client.isRunning()) await this.client.stop(10_000).catch(() => {});
  }

  private async configuration(): Promise<Configuration> {
    return { settings: serverSettings(), keys: await this.keys.all() };
  }

  /** Sends the settings and keys as they are now. */
  async configure() {
    await this.starting;
    const configuration = await this.configuration();
    // The client starts a server that crashed again, with these.
    this.options = { extended: true, ...configuration };
    if (this.client.isRunning()) await this.request("amends/configure", configuration);
  }

  private async running(): Promise<lsp.LanguageClient> {
    await this.starting;
    // While it starts again after a crash, the client holds requests back.
    if (this.client.needsStop()) return this.client;
    throw new Error("The server is not running. Try the command Amends: Restart Server.");
  }

  async request<Method extends keyof ServerRequests>(
    method: Method,
    params: ServerRequests[Method]["params"],
    // An undefined one would be sent as a second parameter.
    token: vscode.CancellationToken = lsp.CancellationToken.None,
  ): Promise<ServerRequests[Method]["result"]> {
    return (await this.running()).sendRequest(method, params, token);
  }

  /** Goes straight to the server, so an action can never name one of VS Code's commands. */
  async execute(action: Omit<Action, "title">) {
    const params = { command: action.command, arguments: action.arguments };
    await (await this.running()).sendRequest(lsp.ExecuteCommandRequest.method, params);
  }

  on<Method extends keyof Notifications>(
    method: Method,
    handle: (params: Notifications[Method]) => unknown,
  ) {
    this.client.onNotification(method, (params: Notifications[Method]) => {
      void reporting(() => handle(params));
    });
  }

  answer<Method extends keyof ClientRequests>(
    method: Method,
    handle: (params: ClientRequests[Method]["params"]) => Promise<ClientRequests[Method]["result"]>,
  ) {
    this.client.onRequest<unknown, unknown>(method, handle);
  }

  /** Whenever the server comes up or goes away, crashes included. */
  onRunningChanged(handle: (isRunning: boolean) => unknown) {
    this.client.onDidChangeState(({ newState }) => {
      void reporting(() => handle(newState === lsp.State.Running));
    });
  }
}
