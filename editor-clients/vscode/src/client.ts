// The language client: for which files the server is used, and what we add to standard LSP.

import {
  type ClientCapabilities,
  CloseAction,
  LanguageClient,
  type LanguageClientOptions,
  type Middleware,
  RevealOutputChannelOn,
  ShowMessageNotification,
  type StaticFeature,
} from "vscode-languageclient/node";
import { DirtyReporter, saveBuffer } from "./buffers";
import { createRequestMiddleware, reportingErrors, showServerMessage } from "./errors";
import type { Run } from "./lenses";
import { log } from "./log";
import type { ServerProcess } from "./serverProcess";
import { serverOptions } from "./settings";
import { inert } from "./text";

export type Runner = (run: Run) => Promise<void> | undefined;

export function createClient(server: ServerProcess, run: Runner): LanguageClient {
  const dirty = new DirtyReporter((change) =>
    client.sendNotification("codexMcp/didChangeDirty", change),
  );
  const options: LanguageClientOptions = {
    // By pattern, since the language depends on other extensions. The server picks out its files.
    documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, pattern: "**/*.toml" })),
    initializationOptions: serverOptions,
    initializationFailedHandler: () => false,
    errorHandler: {
      error: (...cause) => usual.error(...cause),
      closed: () =>
        server.isEnded ? { action: CloseAction.DoNotRestart, handled: true } : usual.closed(),
    },
    outputChannel: log,
    revealOutputChannelOn: RevealOutputChannelOn.Never,
    middleware: {
      ...keepTextInert,
      sendRequest: createRequestMiddleware(),
      didOpen: (document, next) => next(document).then(() => dirty.report(document)),
      executeCommand: (id, args, next) =>
        (id === "codexMcp.run" && run(args[0])) || reportingErrors(() => next(id, args)),
    },
  };
  const client: LanguageClient = new QuietClient("codexMcp", "Codex MCP", server.spawn, options);
  const usual = client.createDefaultErrorHandler();
  client.registerFeatures([announceOurs, dirty]);
  client.onNotification(ShowMessageNotification.type, showServerMessage);
  client.onRequest<boolean, void>("codexMcp/saveBuffer", ({ uri }: { uri: string }) =>
    saveBuffer(client.protocol2CodeConverter.asUri(uri)),
  );
  return client;
}

/** Only logs. `Connection` reports a server that is gone, and the middleware a failed request. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

const announceOurs: StaticFeature = {
  fillClientCapabilities(capabilities: ClientCapabilities) {
    capabilities.experimental = { codexMcp: { saveBuffer: true, folders: true } };
  },
  initialize() {},
  getState: () => ({ kind: "static" }),
  clear() {},
};

const keepTextInert: Middleware = {
  async provideCodeLenses(document, token, next) {
    const lenses = await next(document, token);
    for (const { command } of lenses ?? []) {
      if (command) command.title = inert(command.title);
    }
    return lenses;
  },
  async provideDocumentSymbols(document, token, next) {
    const symbols = await next(document, token);
    for (const symbol of symbols ?? []) symbol.name = inert(symbol.name);
    return symbols;
  },
};
