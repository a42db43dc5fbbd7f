// The questions between a source of servers and their saving. The server's preview says which apply.

import { InputBoxValidationSeverity, window } from "vscode";
import { answered, input, pick, pickChoice, pickMany } from "./prompts";
import type { Choices, ImportParams, Outcome, PreviewEntry, PreviewInput } from "./protocol";
import type { Services } from "./services";
import { inert, messageOf } from "./text";

const AS_THE_SOURCE = { label: "As the source has them", detail: "", params: {} };

/** With `serverConfirms`, the entry is shown in the server's question instead of one of ours. */
export async function takeIn(
  services: Services,
  title: string,
  source: ImportParams,
  { serverConfirms = false } = {},
): Promise<Outcome> {
  const params = { ...source };
  let entries = await preview(services, params);
  const only = entries.length === 1 ? entries[0] : undefined;
  if (!only) params.names = await pickNames(title, entries);
  else if (only.variants.length > 1) params.variant = await pickVariant(services, params, only);
  if (params.names || params.variant) entries = await preview(services, params);
  if (params.names) params.overwrite = entries.some(({ isTaken }) => isTaken);
  params.answers = await askForInputs(title, entries);
  if (only && (source.text || only.isNameGuessed || only.isTaken)) {
    params.name = await askForName(services, title, params, only.name);
  }
  Object.assign(params, await pickScope(services, entries, params.name));
  entries = await preview(services, params);
  const open = entries.filter(({ hasChoice }) => hasChoice);
  if (open.length > 0 && !serverConfirms) await review(services, open);
  // The server's question has the notes already.
  const shown = serverConfirms ? entries.map(({ toml }) => toml).join("\n") : "";
  return services.requests.perform("codexMcp/import", params, shown);
}

/** Throws if there is no file to save in. */
export async function scopesFor({ requests }: Services, name?: string): Promise<Choices> {
  const scopes = await requests.ask("codexMcp/scopes", { name });
  if (scopes.data.length === 0) throw new Error(scopes.message);
  return scopes;
}

async function preview({ requests }: Services, params: ImportParams): Promise<PreviewEntry[]> {
  const { data, failed, message } = await requests.ask("codexMcp/preview", params);
  if (failed) throw new Error(message);
  return data;
}

async function pickNames(title: string, entries: PreviewEntry[]): Promise<string[]> {
  const items = entries.map(({ id, name, launch, isTaken, refusal, inputs }) => ({
    id,
    label: name,
    description: launch,
    detail: isTaken ? "Replaces the server of this name" : (refusal ?? ""),
    picked: !isTaken && (!refusal || inputs.length > 0),
  }));
  return (await pickMany(title, items)).map(({ id }) => id);
}

async function pickVariant(services: Services, params: ImportParams, entry: PreviewEntry) {
  const items = entry.variants.map(async (variant) => {
    const [way] = await preview(services, { ...params, variant });
    return { label: variant, description: way?.launch };
  });
  return (await pick(`Run ${entry.name} in which way?`, await Promise.all(items))).label;
}

async function askForInputs(title: string, entries: PreviewEntry[]) {
  const answers = new Map<string, string>();
  for (const { name, inputs } of entries) {
    for (const wanted of inputs) {
      if (!answers.has(wanted.id)) answers.set(wanted.id, await askForInput(title, name, wanted));
    }
  }
  return Object.fromEntries(answers);
}

async function askForInput(title: string, server: string, wanted: PreviewInput): Promise<string> {
  const prompt = `${server}: ${wanted.label}`;
  if (wanted.choices.length > 0) {
    const items = wanted.choices.map((value) => ({ label: value, value }));
    if (!wanted.required) items.push({ label: "Leave it out", value: "" });
    return (await pick(title, items, prompt)).value;
  }
  const options = { prompt, value: wanted.default ?? "", password: wanted.secret };
  if (wanted.required) return input(title, options);
  return input(title, { ...options, placeHolder: "Optional", validateInput: undefined });
}

function askForName({ requests }: Services, title: string, params: ImportParams, value: string) {
  async function validateInput(typed: string) {
    const named = { ...params, name: typed.trim() };
    if (!named.name) return "This cannot be empty.";
    const [{ reason, message }, { data }] = await Promise.all([
      requests.ask("codexMcp/import", { ...named, dryRun: true }),
      requests.ask("codexMcp/preview", named),
    ]);
    if (reason === "invalid") return inert(message);
    if (!data[0]?.isTaken) return undefined;
    const severity = InputBoxValidationSeverity.Warning;
    return {
      message: "A server has this name. You will be asked before it is replaced.",
      severity,
    };
  }
  return input(title, {
    value,
    prompt: "A name for the server",
    // VS Code shows nothing for a validation that rejects, and ignores Enter.
    validateInput: (typed) => validateInput(typed).catch(messageOf),
  });
}

/** The first choice is where the source had the servers. */
async function pickScope(services: Services, entries: PreviewEntry[], name?: string) {
  const { data, message } = await scopesFor(services, name);
  if (data.length === 1 && !message) return data[0]?.params;
  const scopes = new Set<unknown>(entries.flatMap(({ scope }) => scope ?? []));
  const others = data.filter(({ params }) => params.scope !== "project");
  const first = scopes.size > 1 ? [AS_THE_SOURCE] : scopes.has("project") ? [] : others;
  const choices = new Set([...first, ...data.filter((c) => scopes.has(c.params.scope)), ...data]);
  return (await pickChoice("Save it where?", [...choices], message)).params;
}

async function review({ reports }: Services, entries: PreviewEntry[]): Promise<void> {
  const [text, isOne] = [textOf(entries), entries.length === 1];
  // A dialog has room for one entry.
  if (!isOne) await reports.show("Servers to add", text, "toml");
  const question = isOne ? "Save this entry?" : "Save the entries shown in the editor?";
  const options = { modal: true, detail: isOne ? inert(text) : "" };
  answered(await window.showInformationMessage(question, options, "Save"));
}

function textOf(entries: PreviewEntry[]): string {
  const lines = entries.map(({ file, toml, notes }) => [
    `# ${file}`,
    toml.trimEnd(),
    ...notes.map(({ text }) => `# ${text}`),
  ]);
  return lines.map((entry) => entry.join("\n")).join("\n\n");
}
