// The status bar's count of servers that are on. A click opens their list.

import { Disposable, StatusBarAlignment, ThemeColor, window } from "vscode";
import type { Boards } from "./boards";
import { inert } from "./text";

const NOT_READY = {
  starting: "starting…",
  missing: "not installed",
  installing: "installing…",
  failed: "stopped",
  loadFailed: "error",
};

export function createStatusBar(boards: Boards): Disposable {
  const item = window.createStatusBarItem("summary", StatusBarAlignment.Right);
  item.name = "Codex MCP";

  function draw(): void {
    const board = boards.current;
    const { phase, heading } = board;
    const isReady = phase === "ready";
    const isBroken = phase === "failed" || phase === "loadFailed" || !heading.loads;
    item.text = `$(plug) MCP: ${isReady ? inert(boards.titled(board, heading.summary)) : NOT_READY[phase]}`;
    item.tooltip = isReady ? inert(heading.message) : "Codex MCP's language server";
    item.command =
      isReady && !board.isEmpty ? "codexMcp.switchServersHere" : "codexMcp.servers.focus";
    item.backgroundColor = isBroken ? new ThemeColor("statusBarItem.errorBackground") : undefined;
  }

  draw();
  item.show();
  return Disposable.from(item, boards.onDidChange(draw), window.onDidChangeActiveTextEditor(draw));
}
