// The actions that the server offers, and the views that they open.

import { commands } from "vscode";
import { addServer, importServers } from "./additions";
import { openFile } from "./files";
import { input, pick } from "./prompts";
import type { Action, Attempt, Description } from "./protocol";
import type { Giving } from "./requests";
import type { Services } from "./services";
import { joined } from "./text";
import { runTool, switchTools } from "./tools";

type View = (services: Services, name: string, params: Action["params"]) => unknown;

const VIEWS: Record<NonNullable<Action["view"]>, View> = {
  definition: goToDefinition,
  details: showDetails,
  tools: (services, name) => switchTools(services, name),
  runTool,
  add: addServer,
  import: importServers,
  config: openConfig,
  file: (_services, _name, params) => openFile(params.path as string, params.line as number),
  settings: () => commands.executeCommand("codexMcp.openSettings"),
  restart: () => commands.executeCommand("codexMcp.restart"),
};

/** `name` is that of the server whose action it is, if any. */
export async function act(services: Services, { view, method, params }: Action, name = "") {
  if (view) await VIEWS[view](services, name, params);
  else if (method === "codexMcp/usage") await services.usage.show(services.requests, params);
  else if (method === "codexMcp/logs") await showLogs(services, name);
  else if (method) await services.requests.perform(method as Giving<Attempt>, params);
}

export async function showActions(services: Services, name: string): Promise<void> {
  const { actions } = await describe(services, name);
  const row = services.board.row(name);
  const items = actions.map((action) => ({ ...action, label: action.title }));
  await act(
    services,
    await pick(services.titled(joined([row?.title, row?.label], ": ")), items),
    name,
  );
}

export async function goToDefinition(services: Services, name: string): Promise<void> {
  const { definition } = await describe(services, name);
  // A remote or command-line server has no file here, and its details say where it comes from.
  await (definition ? openFile(definition.path, definition.line) : showDetails(services, name));
}

export async function openConfig({ requests }: Services): Promise<void> {
  const { userFile } = await requests.ask("codexMcp/status", { limit: 1 });
  await openFile(userFile);
}

export function showDetails({ board, requests }: Services, name: string): Promise<void> {
  return requests.showDetails(name, board.row(name)?.title);
}

export async function showLogs({ board, requests, reports }: Services, name: string) {
  const { text } = await requests.ask("codexMcp/logs", { name });
  await reports.show(`${board.row(name)?.title ?? name} log`, text);
}

export async function rename({ requests }: Services, name: string): Promise<void> {
  const newName = await input("Rename Server", { value: name, prompt: "The new name" });
  if (newName !== name) await requests.perform("codexMcp/rename", { name, newName });
}

export async function logInWithScopes({ requests }: Services, name: string): Promise<void> {
  const scopes = await input("Log In", { prompt: "OAuth scopes, separated by spaces or commas" });
  await requests.perform("codexMcp/login", { name, scopes: scopes.match(/[^\s,]+/g) ?? [] });
}

function describe({ requests }: Services, name: string): Promise<Description> {
  return requests.ask("codexMcp/describe", { name });
}
