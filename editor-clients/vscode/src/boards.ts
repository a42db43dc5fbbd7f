// A board for each folder of the window, or a single one if it has no folder.

import { EventEmitter, type WorkspaceFolder, window, workspace } from "vscode";
import { Board, type Phase } from "./board";
import { pick } from "./prompts";

export class Boards {
  private byUri = new Map<string | null, Board>();
  private readonly changes = new EventEmitter<{ board?: Board; names?: string[] }>();

  /** Without a `board`, the folders have changed. */
  readonly onDidChange = this.changes.event;

  constructor() {
    this.followFolders();
  }

  get first(): Board {
    return this.all()[0] as Board;
  }

  get areSeveral(): boolean {
    return this.byUri.size > 1;
  }

  /** That of the active editor's folder, else one in which Codex runs, else the first. */
  get current(): Board {
    const uri = window.activeTextEditor?.document.uri;
    const folder = uri && workspace.getWorkspaceFolder(uri);
    const ofEditor = folder && this.of(folder.uri.toString());
    return ofEditor ?? this.all().find(({ heading }) => heading.session) ?? this.first;
  }

  all(): Board[] {
    return [...this.byUri.values()];
  }

  of(uri: string | null): Board | undefined {
    return this.byUri.get(uri);
  }

  /** Among several folders the user says which, so that no change goes to another project. */
  async choose(): Promise<Board> {
    if (!this.areSeveral) return this.first;
    const items = [...new Set([this.current, ...this.all()])].map((board) => ({
      board,
      label: board.folder?.name ?? "",
      description: board.folder?.uri.fsPath,
    }));
    return (await pick("In which folder?", items)).board;
  }

  /** Adds the folder's name to a title, where there are several. */
  titled(board: Board, title: string): string {
    return this.areSeveral ? `${title} (${board.folder?.name})` : title;
  }

  reset(phase: Phase): void {
    for (const board of this.all()) board.reset(phase);
  }

  /** Gives the boards that are new, and so have no rows yet. */
  followFolders(): Board[] {
    const old = this.byUri;
    const phase = old.size === 0 || this.first.hasResponse ? "starting" : this.first.phase;
    const folders = workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === "file") ?? [];
    this.byUri = new Map(
      (folders.length > 0 ? folders : [undefined]).map((folder) => {
        const uri = folder?.uri.toString() ?? null;
        return [uri, old.get(uri) ?? this.create(folder, phase)];
      }),
    );
    this.changes.fire({});
    return [...this.byUri].filter(([uri]) => !old.has(uri)).map(([, board]) => board);
  }

  private create(folder: WorkspaceFolder | undefined, phase: Phase): Board {
    const board = new Board(folder);
    board.reset(phase);
    board.onDidChange((names) => this.changes.fire({ board, names }));
    return board;
  }
}
