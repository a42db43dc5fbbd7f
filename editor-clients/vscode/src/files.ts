// Opening a file that the server names.

import { existsSync } from "node:fs";
import { commands, Range, Uri, window } from "vscode";

/** `line` counts from 1. A missing file opens as a draft that is created when it is saved. */
export async function openFile(path: string, line?: number): Promise<void> {
  const uri = Uri.file(path);
  if (!existsSync(path))
    return void (await window.showTextDocument(uri.with({ scheme: "untitled" })));
  const selection = line === undefined ? undefined : new Range(line - 1, 0, line - 1, 0);
  // `showTextDocument` would keep the file open for minutes after its tab, with an ageing text.
  await commands.executeCommand("vscode.open", uri, { selection });
}
