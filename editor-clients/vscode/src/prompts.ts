// Questions for the user. Escape cancels the command that asked.

import { CancellationError, type InputBoxOptions, type QuickPickItem, window } from "vscode";
import type { Choice } from "./protocol";
import { inert } from "./text";

export async function pick<T extends QuickPickItem>(
  title: string,
  items: readonly T[],
  note = "",
): Promise<T> {
  const options = { title: inert(title), placeHolder: inert(note) };
  return answered(await window.showQuickPick(items.map(drawn), options)).item;
}

/** Choosing none is cancelling. */
export async function pickMany<T extends QuickPickItem>(title: string, items: T[]): Promise<T[]> {
  const options = { title: inert(title), canPickMany: true } as const;
  const chosen = await window.showQuickPick(items.map(drawn), options);
  return answered(chosen?.length ? chosen : undefined).map(({ item }) => item);
}

function drawn<T extends QuickPickItem>(item: T) {
  return {
    item,
    label: inert(item.label),
    description: inert(item.description ?? ""),
    detail: inert(item.detail ?? ""),
    picked: item.picked,
  };
}

export function pickChoice(
  title: string,
  choices: Choice[],
  note = "",
): Promise<Pick<Choice, "params">> {
  const items = choices.map(({ detail, ...choice }) => ({ ...choice, description: detail }));
  return pick(title, items, note);
}

export async function input(title: string, options: InputBoxOptions): Promise<string> {
  const text = await window.showInputBox({
    validateInput: (value) => (value.trim() ? undefined : "This cannot be empty."),
    ...options,
    title: inert(title),
    prompt: inert(options.prompt ?? ""),
    // The answer is often copied from another window.
    ignoreFocusOut: true,
  });
  return answered(text).trim();
}

export function answered<T>(answer: T | undefined): T {
  if (answer === undefined) throw new CancellationError();
  return answer;
}
