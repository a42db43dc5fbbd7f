// Keeps open editors and the disk in step after a change.

import { commands, type Disposable, type TextDocument, type Uri, window, workspace } from "vscode";
import type { StaticFeature } from "vscode-languageclient/node";
import { log } from "./log";
import type { DirtyChange } from "./protocol";

/** Tells the server which files are unsaved, so that it never writes behind one. */
export class DirtyReporter implements StaticFeature {
  private readonly told = new WeakMap<TextDocument, boolean>();
  private listener?: Disposable;

  constructor(private readonly send: (change: DirtyChange) => Promise<void>) {}

  report(document: TextDocument): void {
    this.told.set(document, document.isDirty);
    this.send({ uri: document.uri.toString(), dirty: document.isDirty }).catch(log.warn);
  }

  initialize(): void {
    this.listener = workspace.onDidChangeTextDocument(({ document }) => {
      const told = this.told.get(document);
      // Only "dirty" outlasts a new text, so typing sends nothing more.
      const isNews = !(told && document.isDirty);
      // The language client must first hear of this change, or the server would get it second.
      if (told !== undefined && isNews) queueMicrotask(() => this.report(document));
    });
  }

  fillClientCapabilities(): void {}

  getState() {
    return { kind: "static" } as const;
  }

  clear(): void {
    this.listener?.dispose();
  }
}

/** The server asks for this only if the buffer holds nothing but its own edit. */
export async function saveBuffer(uri: Uri): Promise<boolean> {
  const document = workspace.textDocuments.find((open) => open.uri.toString() === uri.toString());
  if (!document?.isDirty) return document !== undefined;
  if (document !== window.activeTextEditor?.document) return document.save();
  // A formatter would change more than was asked. Only the active editor can skip it.
  await commands.executeCommand("workbench.action.files.saveWithoutFormatting");
  return !document.isDirty;
}
