// The changes that can be undone: list them, show one's diff, take one back.

import { window } from "vscode";
import { pick } from "./prompts";
import type { Services } from "./services";
import { inert } from "./text";

const SHOW = { label: "Show Diff" };
const UNDO = { label: "Undo This Change" };

export async function showHistory(services: Services): Promise<void> {
  const { data, message } = await services.requests.ask("codexMcp/history", {});
  if (data.length === 0) return void window.showInformationMessage(inert(message));
  const { id, label } = await pick("Codex MCP History", data);
  if ((await pick(label, [SHOW, UNDO])) === SHOW) return showDiff(services, id);
  await services.requests.perform("codexMcp/undo", { id });
}

async function showDiff({ requests, reports }: Services, id: number): Promise<void> {
  const { data, message } = await requests.ask("codexMcp/history", { id });
  const text = data.map(({ label, diff }) => `${label}\n\n${diff}`).join("");
  await reports.show(`Change ${id}`, text || message, "diff");
}
