// The tools of one folder's servers as the server last gave them, with the boxes that have moved since.

import type { Row, ToolRow } from "./protocol";
import { Wishes } from "./wishes";

export class KnownTools {
  private readonly rows = new Map<string, Row>();
  private readonly wishes = new Map<string, Wishes>();

  constructor(private readonly redraw: (name: string) => void) {}

  of(name: string): ToolRow[] {
    const wishes = this.wishes.get(name);
    const tools = this.rows.get(name)?.tools ?? [];
    return tools.map((tool) => ({ ...tool, checked: wishes?.of(tool.name) ?? tool.checked }));
  }

  summaryOf(name: string): string | undefined {
    return this.rows.get(name)?.toolSummary;
  }

  /** The server may know no tools while Codex reloads, but the list must stay. */
  learn(row: Row): void {
    const isReloading = row.state === "saving" || row.state === "connecting";
    if (row.tools.length > 0 || !isReloading) this.rows.set(row.name, row);
  }

  /** Holds a box where the user put it until `save` gives the server's row. */
  hold(name: string, tool: string, checked: boolean, save: () => Promise<Row | null>) {
    const wishes = this.wishes.get(name) ?? new Wishes(() => this.redraw(name));
    this.wishes.set(name, wishes);
    return wishes.hold(tool, checked, async () => {
      const row = await save();
      if (!row) return;
      const old = this.rows.get(name)?.tools.find((known) => known.name === tool);
      if (old) old.checked = checked;
      this.learn(row);
    });
  }
}
