// Read-only plain-text tabs for details, inventories, diffs and the output of tools.

import { type Disposable, EventEmitter, languages, Uri, window, workspace } from "vscode";

const SCHEME = "codex-mcp";

export class Reports {
  private readonly texts = new Map<string, string>();
  private readonly changes = new EventEmitter<Uri>();

  register(): Disposable {
    return workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: this.changes.event,
      provideTextDocumentContent: (uri) => this.texts.get(uri.path) ?? "",
    });
  }

  async show(title: string, text: string, language = "plaintext"): Promise<void> {
    const uri = Uri.from({ scheme: SCHEME, path: `/${title.replace(/[\\/]/g, " ")}` });
    this.texts.set(uri.path, `${text}\n`);
    this.changes.fire(uri);
    const document = await workspace.openTextDocument(uri);
    // A server's name could otherwise pass for a file type.
    await window.showTextDocument(await languages.setTextDocumentLanguage(document, language));
  }
}
