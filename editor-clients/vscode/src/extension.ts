// The entry point: makes the parts of the extension, and starts the language server.

import { type ExtensionContext, workspace } from "vscode";
import { Boards } from "./boards";
import { registerCommands } from "./commands";
import { Connection } from "./connection";
import { runLens } from "./lenses";
import { log } from "./log";
import { Reports } from "./reports";
import { needsRestart } from "./settings";
import { createStatusBar } from "./statusBar";
import { createTree } from "./tree";
import { UsageTab } from "./usage";

let running: Connection | undefined;

export function activate(context: ExtensionContext): void {
  const [boards, reports, usage] = [new Boards(), new Reports(), new UsageTab()];
  const connection: Connection = new Connection(context, boards, (run) => runLens(parts, run));
  const parts = { boards, connection, reports, usage };
  context.subscriptions.push(
    log,
    reports.register(),
    createStatusBar(boards),
    usage.register(),
    createTree(parts),
    ...registerCommands(parts),
    workspace.onDidChangeWorkspaceFolders(() => connection.load(boards.followFolders())),
    workspace.onDidGrantWorkspaceTrust(() => connection.sendSettings()),
    workspace.onDidChangeConfiguration((change) => {
      if (needsRestart(change)) void connection.restart();
      else if (change.affectsConfiguration("codexMcp")) void connection.sendSettings();
    }),
  );
  running = connection;
  void connection.restart();
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}
