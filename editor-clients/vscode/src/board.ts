// One folder's rows as the server last gave them. The tree, the quick pick and the status bar draw this.

import { EventEmitter, type WorkspaceFolder } from "vscode";
import { KnownTools } from "./knownTools";
import type { Row, Status, StatusChange } from "./protocol";
import { joined } from "./text";
import { Wishes } from "./wishes";

type Heading = Pick<
  Status,
  "generation" | "session" | "loads" | "message" | "summary" | "groups" | "nextSteps" | "currentSet"
>;

export type Phase = "starting" | "missing" | "installing" | "failed" | "loadFailed" | "ready";

const SLOW_SAVE_MS = 150;

const NO_HEADING: Heading = {
  generation: -1,
  session: null,
  loads: true,
  message: "",
  summary: "",
  groups: [],
  nextSteps: [],
  currentSet: null,
};

export class Board {
  phase: Phase = "starting";
  heading = NO_HEADING;
  /** Why `codexMcp/status` failed, in the phase "loadFailed". */
  loadError = "";
  private rows = new Map<string, Row>();
  readonly wishes = new Wishes((name) => this.redraw(name));
  readonly tools = new KnownTools((name) => this.redraw(name));
  private readonly changes = new EventEmitter<string[] | undefined>();

  /** Gives the names of the rows that changed, or nothing if the list itself did. */
  readonly onDidChange = this.changes.event;

  /** There is no `folder` in a window that has none. */
  constructor(readonly folder?: WorkspaceFolder) {}

  get isEmpty(): boolean {
    return this.rows.size === 0;
  }

  all(): Row[] {
    return [...this.rows.values()].map((row) => this.asWished(row));
  }

  row(name: string): Row | undefined {
    const row = this.rows.get(name);
    return row && this.asWished(row);
  }

  /** A row's state, the reasons for it and its group, for a list that has no groups. */
  describe(row: Row): string {
    const group = this.heading.groups.find(({ id }) => id === row.group);
    return joined([
      row.label,
      row.brief,
      row.detail,
      row.origin.layer === "user" ? "" : group?.title,
    ]);
  }

  redraw(name: string): void {
    this.changes.fire([name]);
  }

  reset(phase: Phase): void {
    this.phase = phase;
    this.heading = NO_HEADING;
    this.rows.clear();
    this.changes.fire(undefined);
  }

  setLoadError(message: string): void {
    this.loadError = message;
    this.reset("loadFailed");
  }

  /** The language server answers, with rows or with an error. */
  get hasResponse(): boolean {
    return this.phase === "ready" || this.phase === "loadFailed";
  }

  /** False if a newer change has overtaken this answer. */
  load({ data, ...heading }: Status): boolean {
    if (heading.generation < this.heading.generation) return false;
    this.phase = "ready";
    this.heading = heading;
    this.rows = new Map(data.map((row) => [row.name, row]));
    this.changes.fire(undefined);
    return true;
  }

  apply({ changed, removed, ...heading }: StatusChange): void {
    this.heading = heading;
    if (this.phase !== "ready") return;
    const isReshaped =
      removed.length > 0 || changed.some((row) => this.rows.get(row.name)?.group !== row.group);
    for (const name of removed) this.rows.delete(name);
    for (const row of changed) this.rows.set(row.name, row);
    if (isReshaped) this.rows = new Map([...this.rows].sort(([a], [b]) => (a < b ? -1 : 1)));
    const names = changed.map((row) => row.name);
    if (isReshaped) this.changes.fire(undefined);
    else if (names.length > 0 && names.every(this.isSaving)) this.redrawIfStillSaving(names);
    else this.changes.fire(names);
  }

  /** Whether its box has been moved, and nothing else is to be shown of that yet. */
  isAwaitingSave(name: string): boolean {
    return this.wishes.of(name) !== undefined && !this.isSaving(name);
  }

  private readonly isSaving = (name: string): boolean => this.rows.get(name)?.state === "saving";

  /** Most saves take less time than drawing "Saving…" would. */
  private redrawIfStillSaving(names: string[]): void {
    setTimeout(() => names.some(this.isSaving) && this.changes.fire(names), SLOW_SAVE_MS);
  }

  private asWished(row: Row): Row {
    return { ...row, checked: this.wishes.of(row.name) ?? row.checked };
  }
}
