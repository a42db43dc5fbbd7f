// A notification with a Cancel button. The language client's own progress hides in the status bar.

import { type Progress, ProgressLocation, window } from "vscode";
import type {
  WorkDoneProgressBegin,
  WorkDoneProgressEnd,
  WorkDoneProgressReport,
} from "vscode-languageclient/node";
import { inert } from "./text";

// VS Code drops a fourth notification within 800 ms, so quick work keeps its turn for the result.
const DELAY_MS = 400;

export class ProgressToast {
  private progress?: Progress<{ message?: string; increment?: number }>;
  private latest: { message?: string; percentage?: number } = {};
  private shownPercentage = 0;
  private timer?: NodeJS.Timeout;
  private end = () => {};
  private readonly ended = new Promise<void>((resolve) => {
    this.end = resolve;
  });

  constructor(private readonly cancel: () => void) {}

  begin(title: string): void {
    this.timer ??= setTimeout(() => this.show(title), DELAY_MS);
  }

  follow(value: WorkDoneProgressBegin | WorkDoneProgressReport | WorkDoneProgressEnd): void {
    if (value.kind === "begin") this.begin(value.title);
    if (value.kind !== "report") return;
    this.latest = value;
    this.update();
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.end();
  }

  private show(title: string): void {
    const location = ProgressLocation.Notification;
    window.withProgress({ location, title: inert(title), cancellable: true }, (progress, token) => {
      this.progress = progress;
      token.onCancellationRequested(this.cancel);
      this.update();
      return this.ended;
    });
  }

  private update(): void {
    if (!this.progress) return;
    const { message = "", percentage = this.shownPercentage } = this.latest;
    this.progress.report({ message: inert(message), increment: percentage - this.shownPercentage });
    this.shownPercentage = percentage;
  }
}
