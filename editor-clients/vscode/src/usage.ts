// The tab that shows usage. Its page runs no script: a link names its place in a list kept here.

import { commands, Disposable, ViewColumn, type WebviewPanel, window } from "vscode";
import { reportingErrors } from "./errors";
import type { Attempt, UsageParams } from "./protocol";
import type { Giving, Requests } from "./requests";
import { type Target, usagePage } from "./usagePage";

const FOLLOW_LINK = "codexMcp.followUsageLink";

export class UsageTab {
  private panel?: WebviewPanel;
  private links = new Map<number, () => Promise<void>>();
  // Never used twice, so that a click on an old page cannot mean a link of the new one.
  private nextLink = 0;
  private latest?: UsageParams;

  register(): Disposable {
    return Disposable.from(
      commands.registerCommand(FOLLOW_LINK, (id) => reportingErrors(() => this.links.get(id)?.())),
      new Disposable(() => this.panel?.dispose()),
    );
  }

  async show(requests: Requests, params: UsageParams): Promise<void> {
    this.latest = params;
    const report = await requests.ask("codexMcp/usage", params);
    if (this.latest !== params) return;
    if (report.failed) throw new Error(report.message);
    const follow = async (target: Target) => {
      if ("show" in target) return this.show(requests, target.show);
      await requests.perform(target.action.method as Giving<Attempt>, target.action.params);
      if (this.panel) await this.show(requests, params);
    };
    this.links = new Map();
    const html = usagePage(report, params, (target) => {
      this.links.set(this.nextLink, () => follow(target));
      return `command:${FOLLOW_LINK}?${encodeURIComponent(`[${this.nextLink++}]`)}`;
    });
    this.panel ??= this.open();
    this.panel.webview.html = html;
    this.panel.reveal();
  }

  private open(): WebviewPanel {
    const panel = window.createWebviewPanel("codexMcp.usage", "MCP usage", ViewColumn.Active, {
      enableCommandUris: [FOLLOW_LINK],
      localResourceRoots: [],
    });
    panel.onDidDispose(() => {
      this.panel = undefined;
    });
    return panel;
  }
}
