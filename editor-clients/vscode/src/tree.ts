// The side bar: the set, then the servers in their groups, each of which opens to its tools. Where
// the window has several folders, each has all of that.

import {
  commands,
  Disposable,
  EventEmitter,
  type TreeDataProvider,
  TreeItemCheckboxState,
  window,
} from "vscode";
import type { Board } from "./board";
import type { Boards } from "./boards";
import { isDisconnection, reportingErrors } from "./errors";
import { log } from "./log";
import type { Row } from "./protocol";
import { toggleServer } from "./servers";
import { type Parts, servicesFor } from "./services";
import { inert, messageOf } from "./text";
import { toggleTool } from "./tools";
import { itemOf, type ServerNode, type TreeNode } from "./treeItems";

// A row of the tree cannot wrap, so a sentence takes several. These fit the side bar's usual width.
const LINE = /\S.{0,29}(?=\s|$)|\S{30}/g;
const MAX_LINES = 6;
const LOST_REFRESH_MS = 2000;

export function createTree(parts: Parts): Disposable {
  const { boards } = parts;
  const provider = new ServerProvider(parts);
  const view = window.createTreeView("codexMcp.servers", {
    treeDataProvider: provider,
    manageCheckboxStateManually: true,
  });
  let shownState: string | undefined;

  function drawHeading(): void {
    const state = stateOf(boards);
    // A message would hide the welcome view and its buttons.
    const message =
      state === "ready" && !boards.areSeveral ? inert(boards.first.heading.message) : "";
    if (message !== (view.message ?? "")) view.message = message;
    if (state !== shownState) void commands.executeCommand("setContext", "codexMcp.state", state);
    shownState = state;
  }

  drawHeading();
  return Disposable.from(
    view,
    view.onDidChangeCheckboxState(({ items }) => {
      for (const [node, state] of items) {
        const services = servicesFor(parts, node.board);
        const isOn = state === TreeItemCheckboxState.Checked;
        void reportingErrors(async () => {
          if (node.kind === "server") await toggleServer(services, node.name, isOn);
          if (node.kind === "tool") await toggleTool(services, node.name, node.tool, isOn);
        });
      }
    }),
    view.onDidCollapseElement(({ element }) => provider.invalidateIfFailed(element)),
    commands.registerCommand(
      "codexMcp.retryLoad",
      ({ board, name }: { board: Board; name?: string }) =>
        name === undefined ? parts.connection.load([board]) : board.redraw(name),
    ),
    boards.onDidChange(({ board, names }) => {
      provider.redraw(board, names);
      drawHeading();
    }),
  );
}

/** Every state but "ready" has a welcome view in the manifest. */
function stateOf(boards: Boards): string {
  if (boards.areSeveral) {
    return boards.all().some(({ hasResponse }) => hasResponse) ? "ready" : boards.first.phase;
  }
  const { phase, heading } = boards.first;
  if (phase === "loadFailed") return "ready";
  return heading.nextSteps.some(({ view }) => view === "import") ? "empty" : phase;
}

class ServerProvider implements TreeDataProvider<TreeNode> {
  // VS Code knows a node by its identity, which must last for one row to be redrawn alone.
  private readonly nodes = new WeakMap<Board, Map<string, ServerNode>>();
  private readonly setNodes = new WeakMap<Board, { node: TreeNode; drawn: unknown }>();
  private readonly failedNodes = new WeakSet<TreeNode>();
  private drawnHeadings = "";
  private isShowingPlaceholder = false;
  private readonly changes = new EventEmitter<TreeNode[] | undefined>();
  readonly onDidChangeTreeData = this.changes.event;

  readonly getTreeItem = itemOf;

  constructor(private readonly parts: Parts) {}

  redraw(board?: Board, names?: string[]): void {
    const { boards } = this.parts;
    const parts = boards.all().map((each) => {
      const { nextSteps, groups, message } = each.heading;
      return [[nextSteps, groups, hasSetRow(each)], boards.areSeveral && message];
    });
    const [old, headings] = [this.drawnHeadings, JSON.stringify(parts)];
    this.drawnHeadings = headings;
    const known = board && this.nodes.get(board);
    // VS Code moves a clicked box itself. After one redraw it holds the next back for 200 ms, so
    // that one is kept for the saved row.
    const due = names?.filter((name) => !board?.isAwaitingSave(name));
    const rows = old === headings ? due?.flatMap((name) => known?.get(name) ?? []) : undefined;
    const nodes = board && rows && [...rows, ...this.outdatedSetRow(board)];
    if (nodes?.length !== 0) this.changes.fire(nodes);
    if (this.isShowingPlaceholder) setTimeout(() => this.repeatLostRefresh(), LOST_REFRESH_MS);
  }

  /** VS Code drops a refresh that arrives during its first load, and caches that load's result. */
  private repeatLostRefresh(): void {
    if (this.isShowingPlaceholder && stateOf(this.parts.boards) === "ready") {
      this.changes.fire(undefined);
    }
  }

  /** VS Code caches children, so a row would otherwise open to the same error again. */
  invalidateIfFailed(node: TreeNode): void {
    if (this.failedNodes.delete(node)) this.changes.fire([node]);
  }

  /** It is redrawn alone, because VS Code drops a click that comes as the whole tree is redrawn. */
  private outdatedSetRow(board: Board): TreeNode[] {
    const row = this.setNodes.get(board);
    if (!row || row.drawn === board.heading.currentSet) return [];
    row.drawn = board.heading.currentSet;
    return [row.node];
  }

  getChildren(parent?: TreeNode): TreeNode[] | Promise<TreeNode[]> {
    const { boards } = this.parts;
    if (parent) return this.childrenOf(parent);
    this.isShowingPlaceholder = stateOf(boards) !== "ready";
    if (this.isShowingPlaceholder) return [];
    if (!boards.areSeveral) return this.contents(boards.first);
    return boards.all().map((board) => ({ kind: "folder", board }));
  }

  private childrenOf(parent: TreeNode): TreeNode[] | Promise<TreeNode[]> {
    const { board } = parent;
    switch (parent.kind) {
      case "folder":
        return [...linesOf(board, board.heading.message), ...this.contents(board)];
      case "group":
        return this.servers(board, ({ group }) => group === parent.group.id);
      case "server":
        this.failedNodes.delete(parent);
        return this.inside(parent).catch((error) => this.handleRowError(parent, error));
      default:
        return [];
    }
  }

  private handleRowError(node: ServerNode, error: unknown): TreeNode[] {
    const { board, name } = node;
    // The request is refused if the server has just been removed, and its row is gone with it.
    if (!board.row(name) || isDisconnection(error)) return [];
    log.error(`Could not open the row of ${name}:`, error);
    this.failedNodes.add(node);
    return createErrorNodes(board, messageOf(error), name);
  }

  private contents(board: Board): TreeNode[] {
    if (board.phase === "loadFailed") return createErrorNodes(board, board.loadError);
    const [rows, known, { heading }] = [board.all(), this.nodes.get(board), board];
    const nodeOf = (name: string): ServerNode =>
      known?.get(name) ?? { kind: "server", board, name };
    this.nodes.set(board, new Map(rows.map(({ name }) => [name, nodeOf(name)])));
    const above = heading.nextSteps.map((step): TreeNode => ({ kind: "step", board, step }));
    if (hasSetRow(board)) {
      const node: TreeNode = { kind: "set", board };
      this.setNodes.set(board, { node, drawn: heading.currentSet });
      above.push(node);
    }
    // A list of only the user's own servers needs no title.
    if (rows.every(({ origin }) => origin.layer === "user")) {
      return [...above, ...this.servers(board, () => true)];
    }
    const filled = new Set(rows.map(({ group }) => group));
    const groups = heading.groups.filter(({ id }) => filled.delete(id));
    return [
      ...above,
      ...groups.map((group): TreeNode => ({ kind: "group", board, group })),
      ...this.servers(board, ({ group }) => filled.has(group)),
    ];
  }

  private servers(board: Board, isWanted: (row: Row) => boolean): ServerNode[] {
    const known = this.nodes.get(board);
    return board.all().flatMap((row) => (isWanted(row) && known?.get(row.name)) || []);
  }

  /** What is known of a server. Asking starts nothing. */
  private async inside({ board, name }: ServerNode): Promise<TreeNode[]> {
    const { requests } = servicesFor(this.parts, board);
    const known = await requests.ask("codexMcp/describe", { name });
    board.tools.learn(known.row);
    const tools = board.tools.of(name);
    const { brief, detail, lock, probe, state } = known.row;
    // The detail of a probe that passed would only repeat the summary.
    const why = probe?.ok && state === "enabled" && tools.length > 0 ? "" : detail;
    const step = tools.length === 0 && known.actions.find(({ id }) => id === "probe");
    const summary = board.tools.summaryOf(name) ?? "Its tools are not known.";
    return [
      ...[why, lock?.message ?? brief, summary].flatMap((text) => linesOf(board, text ?? "")),
      ...(step ? [{ kind: "step" as const, board, step, name }] : []),
      ...tools.map((tool): TreeNode => ({ kind: "tool", board, name, tool: tool.name })),
    ];
  }
}

function hasSetRow(board: Board): boolean {
  return Boolean(board.heading.currentSet) || board.all().length > 1;
}

/** `name` is that of the server whose row failed to open. Without it, the whole list failed. */
function createErrorNodes(board: Board, message: string, name?: string): TreeNode[] {
  return [
    ...linesOf(board, message),
    { kind: "retry", board, name },
    { kind: "showLog", board, name },
  ];
}

function linesOf(board: Board, whole: string): TreeNode[] {
  const matches = [...whole.matchAll(LINE)].slice(0, MAX_LINES);
  // The last row takes the rest, which VS Code ends with an ellipsis.
  const lines = matches.map((match, index) =>
    index === MAX_LINES - 1 ? whole.slice(match.index).replace(/\s+/g, " ") : match[0],
  );
  return lines.map((line) => ({ kind: "line", board, line, whole }));
}
