// What the side bar holds, and how each kind of thing in it is drawn.

import {
  ThemeColor,
  ThemeIcon,
  type TreeItem,
  TreeItemCheckboxState,
  TreeItemCollapsibleState,
} from "vscode";
import type { Board } from "./board";
import type { Action, Group, Row } from "./protocol";
import { inert, joined } from "./text";

export type ServerNode = { kind: "server"; board: Board; name: string };
type ToolNode = { kind: "tool"; board: Board; name: string; tool: string };

/** What a command gets from an item of the tree. `name` is a server's. */
export type TreeNode =
  | ServerNode
  | ToolNode
  | { kind: "folder" | "set"; board: Board }
  | { kind: "group"; board: Board; group: Group }
  | { kind: "line"; board: Board; line: string; whole: string }
  | { kind: "retry" | "showLog"; board: Board; name?: string }
  | { kind: "step"; board: Board; step: Action; name?: string };

const ICONS: Record<Row["state"], [icon: string, color?: string]> = {
  enabled: ["circle-filled"],
  disabled: ["circle-outline", "disabledForeground"],
  unsaved: ["edit", "list.warningForeground"],
  saving: ["loading~spin"],
  connecting: ["loading~spin"],
  disconnecting: ["loading~spin"],
  connected: ["circle-filled", "testing.iconPassed"],
  needsLogin: ["key", "list.warningForeground"],
  failed: ["error", "list.errorForeground"],
  refreshFailed: ["warning", "list.warningForeground"],
};

export function itemOf(node: TreeNode): TreeItem {
  const { folder, heading } = node.board;
  const id = (...parts: unknown[]) => JSON.stringify([node.kind, `${folder?.uri}`, ...parts]);
  const runs = (command: string, title: string) => ({ command, title, arguments: [node] });
  const createButton = (command: string, title: string): TreeItem => ({
    label: inert(title),
    iconPath: new ThemeIcon("arrow-right", new ThemeColor("textLink.foreground")),
    accessibilityInformation: { label: title, role: "button" },
    command: runs(command, title),
  });
  switch (node.kind) {
    case "folder":
      // It shows no count, as redrawing it redraws all below it, and a click meanwhile is lost.
      return {
        id: id(),
        label: inert(folder?.name ?? ""),
        tooltip: folder?.uri.fsPath,
        iconPath: new ThemeIcon("root-folder"),
        contextValue: "folder",
        collapsibleState: TreeItemCollapsibleState.Expanded,
      };
    case "set":
      return {
        id: id(),
        label: `Set: ${inert(heading.currentSet ?? "none")}`,
        tooltip: "Use, save or remove a set of servers",
        iconPath: new ThemeIcon("layers"),
        command: runs("codexMcp.switchSet", "Switch Set"),
      };
    case "group":
      return {
        id: id(node.group.id),
        label: inert(node.group.title),
        description: inert(node.group.detail),
        tooltip: joined([node.group.title, node.group.detail], "\n"),
        collapsibleState: TreeItemCollapsibleState.Expanded,
      };
    case "line":
      return { label: "", description: inert(node.line), tooltip: inert(node.whole) };
    case "step":
      return {
        id: id(node.name, node.step.id),
        ...createButton("codexMcp.takeStep", node.step.title),
      };
    case "retry":
      return { id: id(node.name), ...createButton("codexMcp.retryLoad", "Try Again") };
    case "showLog":
      return { id: id(node.name), ...createButton("codexMcp.showLog", "Show Log") };
    case "server":
      return {
        id: id(node.name),
        command: runs("codexMcp.actions", "Server Actions"),
        ...serverItem(node),
      };
    case "tool":
      return {
        id: id(node.name, node.tool),
        command: runs("codexMcp.approvalMode", "Set Approval Mode"),
        ...toolItem(node),
      };
  }
}

function serverItem({ board, name }: ServerNode): TreeItem {
  const row = board.row(name);
  if (!row) return { label: "" };
  // Room is short, and a locked box already says whether it is on.
  const isOnlyLocked = row.lock && row.loads && ["enabled", "disabled"].includes(row.state);
  const words = isOnlyLocked ? [row.brief, row.label] : [row.label, row.brief];
  // A turn locks every row alike, so it must not push a row's own news out of sight.
  const isInTurn = row.lock?.reason === "turnActive";
  return {
    label: inert(row.title),
    description: joined(isInTurn ? [row.label, row.detail, row.brief] : [...words, row.detail]),
    tooltip: joined([row.title, row.label, row.detail, row.lock?.message, row.targetNote], "\n"),
    iconPath: iconOf(row),
    contextValue: `server ${row.state}${row.needsApply ? " needsApply" : ""}`,
    checkboxState: boxOf(row.checked),
    collapsibleState: TreeItemCollapsibleState.Collapsed,
  };
}

function toolItem({ board, name, tool }: ToolNode): TreeItem {
  const row = board.tools.of(name).find((known) => known.name === tool);
  if (!row) return { label: "" };
  const isLost = row.cause !== null && row.cause !== "off" && row.hiddenBy === null;
  return {
    label: inert(row.name),
    description: inert(row.label),
    tooltip: joined([row.name, row.label, row.description], "\n"),
    iconPath: isLost
      ? new ThemeIcon("warning", new ThemeColor("list.warningForeground"))
      : new ThemeIcon("wrench"),
    contextValue: "tool",
    checkboxState: boxOf(row.checked),
  };
}

function boxOf(checked: boolean): TreeItem["checkboxState"] {
  return {
    state: checked ? TreeItemCheckboxState.Checked : TreeItemCheckboxState.Unchecked,
    // VS Code always shows one, and a longer one would cover the boxes below.
    tooltip: checked ? "Disable" : "Enable",
  };
}

function iconOf({ state, lock, loads }: Row): ThemeIcon {
  const isBroken = !loads && (state === "enabled" || state === "disabled");
  const [icon, color] = ICONS[isBroken ? "failed" : state];
  const isCalm = icon.startsWith("circle");
  return new ThemeIcon(lock && isCalm ? "lock" : icon, color ? new ThemeColor(color) : undefined);
}
