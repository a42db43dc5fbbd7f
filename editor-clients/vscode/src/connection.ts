// The life of the language server: find it, offer to install it, start it and stop it.

import {
  CancellationError,
  commands,
  type ExtensionContext,
  ProgressLocation,
  window,
} from "vscode";
import { type LanguageClient, State } from "vscode-languageclient/node";
import type { Board } from "./board";
import type { Boards } from "./boards";
import { createClient, type Runner } from "./client";
import { isDisconnection, reportingErrors, showFailure } from "./errors";
import { findPrograms, IS_WINDOWS, programAt } from "./executables";
import { Installer } from "./installer";
import { log } from "./log";
import type { Status, StatusChange } from "./protocol";
import { ServerProcess } from "./serverProcess";
import { launchSettings, patienceSeconds, serverOptions } from "./settings";
import { messageOf } from "./text";

const OFFERED_WHEEL = "offeredWheel";
const PING_MS = 2000;

export class Connection {
  private client?: LanguageClient;
  private server?: ServerProcess;
  private stopWaiting = () => {};
  private settled: Promise<void> = Promise.resolve();
  private readonly installer: Installer;

  constructor(
    private readonly context: ExtensionContext,
    private readonly boards: Boards,
    private readonly run: Runner,
  ) {
    this.installer = new Installer(context);
  }

  restart(): Promise<void> {
    // A start that hangs must not hold up the next.
    this.stopWaiting();
    return this.inTurn(() => this.start());
  }

  install(): Promise<void> {
    return this.inTurn(async () => {
      if (this.boards.first.phase === "missing" && (await this.runInstaller())) await this.start();
    });
  }

  /** The running client. Without one, tells the user what to do and cancels the caller. */
  async ready(): Promise<LanguageClient> {
    await this.settled;
    if (this.client?.isRunning()) return this.client;
    if (this.boards.first.phase === "missing") void this.offerInstall();
    else void showFailure("The language server is not running.");
    throw new CancellationError();
  }

  /** Slow work is no hang, so meanwhile the server is asked something that it answers at once. */
  watching<T>(client: LanguageClient, request: Promise<T>): Promise<T> {
    const ping = () => client.sendRequest("codexMcp/status", { limit: 1 });
    const timer = setInterval(() => this.expectAnswer(client, ping()), PING_MS);
    return request.finally(() => clearInterval(timer));
  }

  load(boards: Board[]): void {
    const { client } = this;
    if (!client?.isRunning()) return;
    for (const board of boards) this.expectAnswer(client, this.loadRows(client, board));
  }

  async sendSettings(): Promise<void> {
    await this.settled;
    if (!this.client?.isRunning()) return;
    const settings = { codexMcp: serverOptions() };
    await this.client.sendNotification("workspace/didChangeConfiguration", { settings });
  }

  async stop(): Promise<void> {
    const { client, server } = this;
    this.client = this.server = undefined;
    this.stopWaiting();
    const isRunning = client?.isRunning() ?? false;
    await Promise.all([server?.end(isRunning), isRunning && client?.dispose().catch(log.warn)]);
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    this.settled = this.settled.then(work).catch((error) => {
      this.fail(`The language server did not start. ${messageOf(error)}`);
    });
    return this.settled;
  }

  private async start(): Promise<void> {
    this.boards.reset("starting");
    await this.stop();
    const command = this.findServer();
    if (!command) {
      this.boards.reset("missing");
      // Every window activates the extension, so ask unprompted only once for each build.
      if (this.context.globalState.get(OFFERED_WHEEL) !== this.installer.digest) {
        void this.offerInstall();
      }
      return;
    }
    const server = new ServerProcess(command);
    const client = createClient(server, this.run);
    [this.client, this.server] = [client, server];
    client.onNotification("codexMcp/didChangeStatus", (change: StatusChange) => {
      const board = client === this.client && this.boards.of(change.folder);
      if (!board) return;
      void reportingErrors(() => board.apply(change));
      if (board.phase === "loadFailed") this.load([board]);
    });
    // The client starts a crashed server again by itself.
    client.onDidChangeState(({ newState }) => {
      if (client !== this.client) return;
      if (newState === State.Running) this.load(this.boards.all());
      else this.boards.reset(newState === State.Starting ? "starting" : "failed");
      if (newState === State.Starting) this.expectAnswer(client, leftState(client));
    });
    const stopped = new Promise<void>((resolve) => {
      this.stopWaiting = resolve;
    });
    await Promise.race([client.start(), stopped]);
  }

  private async loadRows(client: LanguageClient, board: Board): Promise<void> {
    const params = { cwd: board.folder?.uri.fsPath };
    try {
      let status: Status;
      do status = await client.sendRequest<Status>("codexMcp/status", params);
      while (client === this.client && !board.load(status));
    } catch (error) {
      if (client === this.client && !isDisconnection(error)) board.setLoadError(messageOf(error));
      throw error;
    }
  }

  /** Ends the server unless `answer` settles in time. */
  private expectAnswer(client: LanguageClient, answer: Promise<unknown>): void {
    const seconds = patienceSeconds();
    const timer = setTimeout(() => {
      if (client !== this.client) return;
      void this.stop();
      this.fail(`The language server did not answer within ${seconds} s, and was ended.`);
    }, seconds * 1000);
    answer.catch(log.warn).finally(() => clearTimeout(timer));
  }

  private fail(message: string): void {
    log.error(message);
    this.boards.reset("failed");
    void showFailure(message);
  }

  private findServer(): string | undefined {
    const { serverPath } = launchSettings();
    const command = serverPath
      ? programAt(serverPath)
      : (findPrograms("codex-mcp-ls")[0] ?? this.installer.installedServer());
    if (serverPath && !command) {
      const wanted = IS_WINDOWS ? "an .exe file" : "a program";
      throw new Error(`codexMcp.serverPath is ${serverPath}, which is not ${wanted}.`);
    }
    const source = serverPath ? ", from codexMcp.serverPath" : "";
    log.info(command ? `Using ${command}${source}.` : "codex-mcp-ls was not found.");
    return command;
  }

  private async offerInstall(): Promise<void> {
    void this.context.globalState.update(OFFERED_WHEEL, this.installer.digest);
    const message = this.installer.hasInstalledBefore
      ? "Codex MCP was updated. Install its new language server?"
      : "Codex MCP needs its language server. Install it into a private environment?";
    const answer = await window.showInformationMessage(message, "Install", "Set Path");
    if (answer === "Install") await this.install();
    if (answer === "Set Path") await commands.executeCommand("codexMcp.openSettings");
  }

  private async runInstaller(): Promise<boolean> {
    const abort = new AbortController();
    const title = "Installing codex-mcp-ls";
    this.boards.reset("installing");
    try {
      await window.withProgress(
        { location: ProgressLocation.Notification, title, cancellable: true },
        (progress, token) => {
          token.onCancellationRequested(() => abort.abort());
          return this.installer.install((message) => progress.report({ message }), abort.signal);
        },
      );
      return true;
    } catch (error) {
      this.boards.reset("missing");
      if (!abort.signal.aborted) void showFailure(`The installation failed. ${messageOf(error)}`);
      return false;
    }
  }
}

function leftState(client: LanguageClient): Promise<void> {
  return new Promise((resolve) => {
    const listener = client.onDidChangeState(() => {
      listener.dispose();
      resolve();
    });
  });
}
