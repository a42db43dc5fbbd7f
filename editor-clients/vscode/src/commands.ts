// Every command of the manifest, by the part of its id after `codexMcp.`.

import { commands, type Disposable, window } from "vscode";
import {
  act,
  goToDefinition,
  logInWithScopes,
  openConfig,
  rename,
  showActions,
  showDetails,
  showLogs,
} from "./actions";
import { addFromRegistry, addServer, importServers } from "./additions";
import type { Board } from "./board";
import { Checklist, type Key } from "./checklist";
import { reportingErrors } from "./errors";
import { showHistory } from "./history";
import { log } from "./log";
import { pickChoice } from "./prompts";
import type { Attempt, Report } from "./protocol";
import type { Giving, ParamsOf } from "./requests";
import { pickServer, switchServers } from "./servers";
import { type Parts, type Services, servicesFor } from "./services";
import { editSets, removeSet, saveSet, switchSet } from "./sets";
import { inert } from "./text";
import { keepReadOnlyTools, pickApprovalMode, runTool, switchTools } from "./tools";
import type { TreeNode } from "./treeItems";

type Command = (services: Services, node?: TreeNode) => unknown;

export function registerCommands(parts: Parts): Disposable[] {
  const { boards, connection } = parts;
  const inFolder: Record<string, Command> = {
    switchServers,
    add: addServer,
    import: importServers,
    addFromRegistry,
    switchSet,
    saveSet,
    removeSet,
    usage: ({ usage, requests }, node) =>
      usage.show(requests, node?.kind === "server" ? { name: node.name } : {}),
    followThread,
    trust: request("codexMcp/trust", {}),
    probeAll: request("codexMcp/probeAll", {}),
    probeRequired: request("codexMcp/probeAll", { required: true }),
    inventory: report("Codex MCP inventory", "codexMcp/inventory", {}, "Listing tools"),
    verboseInventory: report(
      "Codex MCP details",
      "codexMcp/inventory",
      { verbose: true },
      "Listing tools",
    ),
    doctor: report("Codex MCP doctor", "codexMcp/doctor", {}),

    actions: onServer(showActions),
    definition: onServer(goToDefinition),
    details: onServer(showDetails),
    tools: onServer(switchTools),
    runTool: onServer(runTool),
    onlyReadOnly: onServer(keepReadOnlyTools),
    onlyUsed: onServer(({ requests }, name) =>
      requests.perform("codexMcp/setTool", { name, onlyUsed: true }),
    ),
    logs: onServer(showLogs),
    restartServer: serverRequest("codexMcp/restart"),
    rename: onServer(rename),
    loginWithScopes: onServer(logInWithScopes),
    login: serverRequest("codexMcp/login"),
    logout: serverRequest("codexMcp/logout"),
    probe: serverRequest("codexMcp/probe"),
    remove: serverRequest("codexMcp/remove"),
    takeStep: (services, node) => node?.kind === "step" && act(services, node.step, node.name),
    approvalMode: (services, node) =>
      node?.kind === "tool" && pickApprovalMode(services, node.name, node.tool),
  };
  // These need not ask for a folder: they are the same in each, or the status bar has named one.
  const anywhere: Record<string, Command> = {
    switchServersHere: switchServers,
    undo: request("codexMcp/undo", {}),
    history: showHistory,
    refresh: request("codexMcp/refresh", {}),
    openConfig,
    editSets,
    install: () => connection.install(),
    restart: () => connection.restart(),
    showLog: () => log.show(),
    openSettings: () => commands.executeCommand("workbench.action.openSettings", "codexMcp."),
  };
  const register = (all: Record<string, Command>, choose: () => Board | Promise<Board>) =>
    Object.entries(all).map(([id, command]) =>
      commands.registerCommand(`codexMcp.${id}`, (node?: TreeNode) =>
        reportingErrors(async () =>
          command(servicesFor(parts, node?.board ?? (await choose())), node),
        ),
      ),
    );
  return [
    ...register(inFolder, () => boards.choose()),
    ...register(anywhere, () => boards.current),
    commands.registerCommand("codexMcp.checklistKey", (key: Key) => Checklist.press(key)),
  ];
}

function request<M extends Giving<Attempt>>(method: M, params: ParamsOf<M>): Command {
  return ({ requests }) => requests.perform(method, params);
}

function serverRequest(
  method: `codexMcp/${"login" | "logout" | "probe" | "remove" | "restart"}`,
): Command {
  return onServer((services, name) => request(method, { name })(services));
}

/** The tree passes a node; from the palette, the user is asked. */
function onServer(use: (services: Services, name: string) => unknown): Command {
  return async (services, node) => {
    const name = node?.kind === "server" ? node.name : await pickServer(services);
    if (name !== undefined) await use(services, name);
  };
}

function report<M extends Giving<Report>>(
  tab: string,
  method: M,
  params: ParamsOf<M>,
  title?: string,
): Command {
  return async ({ requests, reports }) => {
    const { text } = await requests.ask(method, params, { title });
    await reports.show(tab, text);
  };
}

async function followThread({ requests }: Services): Promise<void> {
  const { data, message } = await requests.ask("codexMcp/threads", {});
  if (data.length === 0) return void window.showInformationMessage(inert(message));
  const { params } = await pickChoice("Follow which Codex thread?", data);
  await requests.perform("codexMcp/followThread", params);
}
