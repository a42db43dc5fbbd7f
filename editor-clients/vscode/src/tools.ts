// A server's tools: switch them, set their approval mode, run one.

import { CancellationError, CancellationTokenSource, window } from "vscode";
import { Checklist } from "./checklist";
import { reportingErrors } from "./errors";
import { input, pick } from "./prompts";
import type { Row, ToolRow } from "./protocol";
import type { Requests } from "./requests";
import type { Services } from "./services";
import { inert, joined } from "./text";

export function toggleTool(
  { board, requests }: Services,
  name: string,
  tool: string,
  enabled: boolean,
) {
  return board.tools.hold(name, tool, enabled, async () => {
    const { failed, server } = await requests.flip("codexMcp/setTool", { name, tool, enabled });
    return failed ? null : server;
  });
}

export async function pickApprovalMode({ board, requests }: Services, name: string, tool: string) {
  const current = board.tools.of(name).find((known) => known.name === tool)?.approvalMode;
  const { approvalChoices } = await requests.ask("codexMcp/status", { limit: 1 });
  const modes = approvalChoices.map((choice) => ({
    ...choice,
    description: choice.params.approvalMode === current ? "current" : "",
  }));
  const { params } = await pick(`Approval mode of ${tool}`, modes);
  await requests.flip("codexMcp/setTool", { name, tool, ...params });
  // A change that went into an unsaved buffer alters no row.
  board.redraw(name);
}

export async function keepReadOnlyTools({ requests }: Services, name: string): Promise<void> {
  await listTools(requests, name);
  await requests.perform("codexMcp/setTool", { name, onlyReadOnly: true });
}

export async function switchTools(services: Services, name: string, active?: string) {
  const { board, requests } = services;
  const title = services.titled(`Tools of ${board.row(name)?.title}`);
  const checklist = new Checklist({
    title,
    moreTitle: "Approval Mode",
    toggle: (tool, enabled) => toggleTool(services, name, tool, enabled),
    async more(tool) {
      await pickApprovalMode(services, name, tool);
      await switchTools(services, name, tool);
    },
  });
  const closing = new CancellationTokenSource();
  checklist.onDidClose(() => closing.cancel());
  try {
    board.tools.learn(await listTools(requests, name, closing));
  } catch (error) {
    checklist.close();
    throw error;
  }
  function draw(key?: string): void {
    const tools = board.tools.of(name);
    if (tools.length === 0) return;
    checklist.draw(tools.map(entryOf), key);
    checklist.retitle(joined([title, board.tools.summaryOf(name)], ": "));
  }
  const listener = board.onDidChange(() => draw());
  closing.token.onCancellationRequested(() => listener.dispose());
  draw(active);
}

export async function runTool({ requests, reports }: Services, name: string): Promise<void> {
  const items = (await listTools(requests, name)).tools.map((tool) => ({
    tool,
    label: tool.name,
    description: tool.label,
    detail: tool.description,
  }));
  const { tool } = await pick("Which tool?", items);
  const params = { name, tool: tool.name, arguments: await askForArguments(tool) };
  const { message, text, reason } = await requests.confirmed("codexMcp/callTool", params);
  if (reason) void window.showWarningMessage(inert(message));
  else await reports.show(`${tool.name} output`, `${message}\n\n${text}`);
}

/** This may start the server. Without a way of its own to cancel, it shows a notification. */
async function listTools(requests: Requests, name: string, source?: CancellationTokenSource) {
  const { data } = await requests.ask(
    "codexMcp/status",
    { name, detail: "toolsAndAuthOnly" },
    source ? { token: source.token } : { title: "Listing tools" },
  );
  const row = data[0] as Row;
  if (row.tools.length > 0) return row;
  void explainNoTools(requests, row);
  throw new CancellationError();
}

async function explainNoTools(requests: Requests, row: Row): Promise<void> {
  const message = `No tools are known for ${row.title} (${row.label}).`;
  if (await window.showWarningMessage(joined([message, row.detail], " "), "Probe")) {
    await reportingErrors(() => requests.perform("codexMcp/probe", { name: row.name }));
  }
}

async function askForArguments({ name, parameters }: ToolRow): Promise<Record<string, unknown>> {
  const text = await input(`Run ${name}`, {
    value: "{}",
    valueSelection: [1, 1],
    prompt: `Arguments as JSON${parameters.length > 0 ? `: ${parameters.join(", ")}` : ""}`,
    validateInput: (value) => (isJsonObject(value) ? undefined : "Write a JSON object."),
  });
  return JSON.parse(text);
}

function isJsonObject(text: string): boolean {
  try {
    JSON.parse(text);
    return text.trimStart().startsWith("{");
  } catch {
    return false;
  }
}

function entryOf({ name, checked, label, description }: ToolRow) {
  return { key: name, checked, title: name, description: label, detail: description };
}
