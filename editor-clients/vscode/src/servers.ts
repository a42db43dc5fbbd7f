// Switching and choosing servers.

import { commands } from "vscode";
import { showActions } from "./actions";
import type { Board } from "./board";
import { Checklist, type Entry } from "./checklist";
import { pick } from "./prompts";
import type { Row } from "./protocol";
import type { Services } from "./services";
import { joined } from "./text";

export function toggleServer({ board, requests }: Services, name: string, enabled: boolean) {
  return board.wishes.hold(name, enabled, () =>
    requests.flip("codexMcp/setEnabled", { name, enabled }),
  );
}

export async function switchServers(services: Services): Promise<void> {
  const { board } = services;
  const rows = await rowsOrExplanation(services);
  if (rows.length === 0) return;
  const checklist = new Checklist({
    title: services.titled("Codex MCP Servers"),
    moreTitle: "Actions",
    toggle: (name, enabled) => toggleServer(services, name, enabled),
    more: (name) => showActions(services, name),
  });
  const listener = board.onDidChange(() => checklist.draw(entriesOf(board, board.all())));
  checklist.onDidClose(() => listener.dispose());
  checklist.draw(entriesOf(board, rows));
}

export async function pickServer(services: Services): Promise<string | undefined> {
  const rows = await rowsOrExplanation(services);
  const items = rows.map(({ name, title, label }) => ({ name, label: title, description: label }));
  return items.length > 0 ? (await pick(services.titled("Which server?"), items)).name : undefined;
}

/** With no rows, shows the side bar, which says why and what to do. */
async function rowsOrExplanation({ board, requests }: Services): Promise<Row[]> {
  const rows = board.isEmpty ? (await requests.ask("codexMcp/status", {})).data : board.all();
  if (rows.length === 0) await commands.executeCommand("codexMcp.servers.focus");
  return rows;
}

function entriesOf(board: Board, rows: Row[]): Entry[] {
  return rows.map((row) => ({
    key: row.name,
    checked: row.checked,
    title: row.title,
    description: board.describe({ ...row, detail: null }),
    detail: joined([row.detail, row.lock?.message]),
  }));
}
