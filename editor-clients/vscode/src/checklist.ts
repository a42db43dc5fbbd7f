// A quick pick that stays open: Enter switches the active item, and Shift+Enter offers more.
// VS Code's own multi-select closes on Enter, and has a box that would switch everything at once.
//
// A redraw must say where the cursor is, and by the time it arrives the user may have pressed more
// keys. So the cursor is kept here, and the keys reach us as commands, in the order they were
// pressed. What is drawn may lag behind, but Enter always means the item that the keys led to.

import { commands, type QuickPickItem, ThemeIcon, window } from "vscode";
import { reportingErrors } from "./errors";
import { inert } from "./text";

const FOCUS_SETTLES_MS = 500;

export interface Entry {
  key: string;
  checked: boolean;
  title: string;
  description: string;
  detail: string;
}

interface ChecklistOptions {
  title: string;
  /** What Shift+Enter and an item's button lead to. */
  moreTitle: string;
  toggle(key: string, checked: boolean): Promise<unknown>;
  more(key: string): Promise<unknown>;
}

/** The argument of a key binding in the manifest. A number is how far to move. */
export type Key = "toggle" | "more" | "first" | "last" | number;

type Item = QuickPickItem & { key: string };

export class Checklist {
  private static open?: Checklist;
  private readonly pick = window.createQuickPick<Item>();
  private entries: Entry[] = [];
  private cursor?: string;
  private drawnItems = "";
  private drawsUnderWay = 0;
  private pendingToggles = 0;
  private isClosed = false;
  readonly onDidClose = this.pick.onDidHide;

  static press(key: Key): void {
    Checklist.open?.press(key);
  }

  constructor(private readonly options: ChecklistOptions) {
    const { pick } = this;
    pick.title = inert(options.title);
    pick.placeholder = `Enter: switch on or off · Shift+Enter: ${options.moreTitle.toLowerCase()}`;
    pick.keepScrollPosition = true;
    pick.busy = true;
    pick.onDidAccept(() => this.pressOn(pick.selectedItems[0] ?? pick.activeItems[0], "toggle"));
    pick.onDidTriggerItemButton(({ item }) => this.pressOn(item, "more"));
    pick.onDidChangeValue(() => this.press("first"));
    // A key that the user has bound moves VS Code's cursor. So does a redraw, which does not count.
    pick.onDidChangeActive(([item]) => {
      if (item && this.drawsUnderWay === 0) this.cursor = item.key;
    });
    pick.onDidHide(() => {
      this.isClosed = true;
      if (Checklist.open === this) Checklist.open = undefined;
      void Checklist.publishState();
      pick.dispose();
    });
    Checklist.open = this;
    void Checklist.publishState();
    // A list that has just closed hands the focus back late, which would close this one too.
    pick.ignoreFocusOut = true;
    setTimeout(() => {
      if (!this.isClosed) pick.ignoreFocusOut = this.pendingToggles > 0;
    }, FOCUS_SETTLES_MS);
    pick.show();
  }

  /** `activeKey` defaults to the item that is active now. */
  draw(entries: Entry[], activeKey = this.cursor): void {
    if (this.isClosed) return;
    const [index, old] = [this.index(), this.cursor];
    [this.entries, this.cursor, this.pick.busy] = [entries, activeKey, false];
    if (this.index() < 0) this.moveTo(index);
    if (this.cursor !== old || JSON.stringify(this.shown()) !== this.drawnItems) void this.render();
  }

  retitle(title: string): void {
    if (!this.isClosed && this.pick.title !== inert(title)) this.pick.title = inert(title);
  }

  close(): void {
    if (!this.isClosed) this.pick.hide();
  }

  private static async publishState(): Promise<void> {
    await commands.executeCommand(
      "setContext",
      "codexMcp.checklistIsOpen",
      Boolean(Checklist.open),
    );
  }

  private pressOn(item: Item | undefined, key: Key): void {
    this.cursor = item?.key ?? this.cursor;
    this.press(key);
  }

  private press(key: Key): void {
    const [shown, index] = [this.shown(), this.index()];
    const entry = shown[index];
    if (key === "toggle" || key === "more") {
      if (entry)
        void reportingErrors(() =>
          key === "more" ? this.options.more(entry.key) : this.toggle(entry),
        );
      return;
    }
    if (key === 1 || key === -1) this.moveTo((index + key + shown.length) % shown.length);
    else this.moveTo(key === "first" ? 0 : key === "last" ? shown.length : index + key);
    void this.render();
  }

  /** Those that match what is typed. VS Code puts the ones that start with it first. */
  private shown(): Entry[] {
    const typed = this.pick.value.trim().toLowerCase();
    const at = (entry: Entry) => entry.title.toLowerCase().indexOf(typed);
    return [...this.entries.filter((e) => at(e) === 0), ...this.entries.filter((e) => at(e) > 0)];
  }

  private index(): number {
    return this.shown().findIndex(({ key }) => key === this.cursor);
  }

  private moveTo(index: number): void {
    const shown = this.shown();
    this.cursor = shown[Math.max(Math.min(index, shown.length - 1), 0)]?.key;
  }

  private async render(): Promise<void> {
    const [{ pick }, shown] = [this, this.shown()];
    const drawn = JSON.stringify(shown);
    if (drawn !== this.drawnItems) {
      const buttons = [{ iconPath: new ThemeIcon("ellipsis"), tooltip: this.options.moreTitle }];
      pick.items = shown.map((entry) => ({
        key: entry.key,
        label: inert(entry.title),
        description: inert(entry.description),
        detail: inert(entry.detail),
        iconPath: new ThemeIcon(entry.checked ? "pass-filled" : "circle-large-outline"),
        alwaysShow: true,
        buttons,
      }));
    }
    this.drawnItems = drawn;
    pick.activeItems = pick.items.filter(({ key }) => key === this.cursor);
    this.drawsUnderWay++;
    // Once the drawing has been sent, a round trip outlasts the events that it causes.
    await new Promise(setImmediate);
    await Checklist.publishState().finally(() => this.drawsUnderWay--);
  }

  private async toggle({ key, checked }: Entry): Promise<void> {
    // A confirmation takes the focus, which would close the list.
    this.pick.ignoreFocusOut = ++this.pendingToggles > 0;
    await this.options.toggle(key, !checked).finally(() => {
      if (!this.isClosed) this.pick.ignoreFocusOut = --this.pendingToggles > 0;
    });
  }
}
