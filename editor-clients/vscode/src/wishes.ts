// Boxes that have moved ahead of the server, so that no late answer moves one back.

export class Wishes {
  private readonly pending = new Map<string, { checked: boolean }>();

  constructor(private readonly redraw: (key: string) => void) {}

  of(key: string): boolean | undefined {
    return this.pending.get(key)?.checked;
  }

  /** Holds a box where the user last put it until that `save` ends. */
  async hold(key: string, checked: boolean, save: () => Promise<unknown>): Promise<void> {
    const wish = { checked };
    this.pending.set(key, wish);
    this.redraw(key);
    try {
      await save();
    } finally {
      if (this.pending.get(key) === wish) this.pending.delete(key);
      this.redraw(key);
    }
  }
}
