// Named sets of servers: use, save, remove and edit them.

import { InputBoxValidationSeverity } from "vscode";
import { openFile } from "./files";
import { input, pick, pickChoice } from "./prompts";
import type { SetRow, Sets } from "./protocol";
import type { Services } from "./services";
import { inert, joined } from "./text";

export async function switchSet(services: Services): Promise<void> {
  const { requests } = services;
  const { data, message } = await listSets(services);
  const sets = data.map((set) => ({
    ...itemOf(set),
    run: () => requests.perform("codexMcp/useSet", { name: set.name }),
  }));
  const others = [
    { label: "Save the servers that are on as a set…", run: saveSet },
    ...(data.length > 0 ? [{ label: "Remove a set…", run: removeSet }] : []),
    { label: "Edit your sets", run: editSets },
  ];
  const { run } = await pick(services.titled("Use which set?"), [...sets, ...others], message);
  await run(services);
}

export async function saveSet(services: Services): Promise<void> {
  const { requests } = services;
  const { data } = await listSets(services);
  async function validateInput(typed: string) {
    const name = typed.trim();
    const { reason, message } = await requests.ask("codexMcp/saveSet", { name, dryRun: true });
    if (reason === "invalid") return inert(message);
    if (!data.some((set) => set.name === name)) return undefined;
    return { message: "A set has this name.", severity: InputBoxValidationSeverity.Warning };
  }
  const prompt = "A name for the servers that are on now";
  const name = await input(services.titled("Save Set"), { prompt, validateInput });
  const { data: scopes } = await requests.ask("codexMcp/scopes", {});
  const where = scopes.length > 1 ? (await pickChoice("Save it where?", scopes)).params : {};
  await requests.perform("codexMcp/saveSet", { name, ...where });
}

export async function removeSet(services: Services): Promise<void> {
  const { data, message } = await listSets(services);
  if (data.length === 0) throw new Error(message);
  const { name, scope } = await pick(services.titled("Remove which set?"), data.map(itemOf));
  await services.requests.perform("codexMcp/removeSet", { name, scope });
}

export async function editSets(services: Services): Promise<void> {
  await openFile((await listSets(services)).userFile);
}

/** Throws where there can be no sets. */
async function listSets({ requests }: Services): Promise<Sets & { userFile: string }> {
  const { userFile, ...sets } = await requests.ask("codexMcp/sets", {});
  if (userFile === null) throw new Error(sets.message);
  return { ...sets, userFile };
}

function itemOf({ name, scope, title, current, detail }: SetRow) {
  return { name, scope, label: title, description: joined([current ? "current" : "", detail]) };
}
