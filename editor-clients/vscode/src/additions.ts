// Where a new server comes from: pasted text, another client's file, or the registry.

import { CancellationError, env, ThemeIcon, window } from "vscode";
import { scopesFor, takeIn } from "./intake";
import { answered, input, pick, pickChoice } from "./prompts";
import type { RegistryServer } from "./protocol";
import type { Services } from "./services";
import { inert, messageOf } from "./text";

const BROWSE = { label: "Browse…", detail: "Any JSON file of MCP servers", params: {} };
const CLIPBOARD = { iconPath: new ThemeIcon("clippy"), tooltip: "Use the Clipboard's Text" };
const REGISTRY = { iconPath: new ThemeIcon("search"), tooltip: "Search the Registry" };

/** After a refusal, the text is kept to mend. */
export async function addServer(services: Services): Promise<void> {
  // With no file to save in, nothing need be typed.
  await scopesFor(services);
  let text: string | undefined = "";
  do {
    text = await askForText(services, text);
    if (text === undefined) return addFromRegistry(services);
  } while ((await takeIn(services, services.titled("Add Server"), { text })).failed);
}

export async function importServers(services: Services): Promise<void> {
  const { data, message } = await services.requests.ask("codexMcp/importSources", {});
  const title = services.titled("Import Servers");
  const { params } = await pickChoice(message || title, [...data, BROWSE]);
  await takeIn(services, title, params === BROWSE.params ? await browse() : params);
}

/** The registry is contacted on Enter, never while the user types. */
export async function addFromRegistry(services: Services): Promise<void> {
  const title = services.titled("Add Server from the Registry");
  const query = await input(title, { prompt: "A word of the server's name" });
  const { registryName, version } = await pickFromRegistry(services, title, query);
  const entry = await services.requests.ask("codexMcp/registryEntry", { registryName, version });
  if (entry.failed) throw new Error(entry.message);
  await takeIn(services, title, { text: entry.text }, { serverConfirms: true });
}

async function pickFromRegistry({ requests }: Services, title: string, query: string) {
  const found: RegistryServer[] = [];
  let cursor: string | undefined;
  for (;;) {
    const page = await requests.ask("codexMcp/searchRegistry", { query, cursor });
    found.push(...page.data);
    cursor = page.nextCursor ?? undefined;
    if (found.length === 0 && !cursor) throw new Error(page.message);
    const more = cursor ? [{ label: "More…", server: undefined }] : [];
    const items = found.map((server) => ({ label: server.label, detail: server.detail, server }));
    const { server } = await pick(title, [...items, ...more], page.message);
    if (server?.refusal) throw new Error(server.refusal);
    if (server) return server;
  }
}

/** The server reads the text as it is typed. Gives nothing if the user turns to the registry. */
function askForText({ requests, titled }: Services, value: string): Promise<string | undefined> {
  const box = Object.assign(window.createInputBox(), {
    title: inert(titled("Add Server")),
    prompt: "The command, URL, JSON or `mcp add` line that the server's README gives",
    placeholder: "npx -y some-mcp-server",
    value,
    buttons: [CLIPBOARD, REGISTRY],
    ignoreFocusOut: true,
  });
  async function isReadable(text: string): Promise<boolean> {
    const typed = box.value;
    const fault = await requests
      .ask("codexMcp/preview", { text })
      .then(({ failed, message }) => (failed ? inert(message) : undefined), messageOf);
    if (typed === box.value) box.validationMessage = fault;
    return fault === undefined;
  }
  return new Promise<string | undefined>((resolve, reject) => {
    const accept = async (text: string) => (await isReadable(text)) && resolve(text);
    box.onDidChangeValue(isReadable);
    box.onDidAccept(() => accept(box.value));
    // The box has one line, and the clipboard's text keeps its line breaks.
    box.onDidTriggerButton(async (button) =>
      button === CLIPBOARD ? accept(await env.clipboard.readText()) : resolve(undefined),
    );
    box.onDidHide(() => reject(new CancellationError()));
    box.show();
  }).finally(() => box.dispose());
}

async function browse() {
  const files = await window.showOpenDialog({ title: "Import Servers", openLabel: "Import" });
  return { path: answered(files?.[0]).fsPath };
}
