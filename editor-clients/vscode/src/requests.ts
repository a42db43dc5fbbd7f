// Sends a request for the user: progress, confirmations and the message at the end.

import { randomUUID } from "node:crypto";
import { CancellationError, type CancellationToken, CancellationTokenSource, window } from "vscode";
import { LSPErrorCodes, ResponseError, WorkDoneProgress } from "vscode-languageclient/node";
import type { Connection } from "./connection";
import { reportingErrors } from "./errors";
import { ProgressToast } from "./progress";
import type { Attempt, Methods, Outcome, Params, ProbeReport } from "./protocol";
import type { Reports } from "./reports";
import { inert } from "./text";

type Method = keyof Methods;
export type ParamsOf<M extends Method> = Methods[M]["params"];
type ResultOf<M extends Method> = Methods[M]["result"];
/** The methods whose result is a `T`. */
export type Giving<T> = { [M in Method]: ResultOf<M> extends T ? M : never }[Method];

/** Every request goes to one `place`: a folder, or the folder that reads an open file. */
export class Requests {
  constructor(
    private readonly connection: Connection,
    private readonly reports: Reports,
    private readonly place: Params,
  ) {}

  /** The server begins progress for most slow requests; `title` is for the rest. */
  async ask<M extends Method>(
    method: M,
    params: ParamsOf<M>,
    { title, token }: { title?: string; token?: CancellationToken } = {},
  ): Promise<ResultOf<M>> {
    const client = await this.connection.ready();
    const [workDoneToken, source] = [randomUUID(), new CancellationTokenSource()];
    const toast = new ProgressToast(() => source.cancel());
    const listeners = [
      client.onProgress(WorkDoneProgress.type, workDoneToken, (value) => toast.follow(value)),
      token?.onCancellationRequested(() => source.cancel()),
    ];
    if (title) toast.begin(title);
    try {
      const all = { ...this.place, ...params, workDoneToken };
      const request = client.sendRequest<ResultOf<M>>(method, all, source.token);
      return await this.connection.watching(client, request);
    } catch (error) {
      if (source.token.isCancellationRequested) throw new CancellationError();
      if (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled) {
        throw new Error("That was interrupted by a restart or a change of settings. Try again.");
      }
      throw error;
    } finally {
      for (const disposable of [toast, source, ...listeners]) disposable?.dispose();
    }
  }

  /** Asks until nothing is left to confirm. `shown` goes below the first question. Cancels the
   * caller if the user declines. */
  async confirmed<M extends Giving<Attempt>>(
    method: M,
    params: ParamsOf<M>,
    shown = "",
  ): Promise<ResultOf<M>> {
    const result = await this.ask(method, params);
    if (!result.confirm) return result;
    const [question = "", ...rest] = inert(`${result.message}\n\n${shown}`.trim()).split("\n");
    const options = { modal: true, detail: rest.join("\n").trim() };
    if (!(await window.showWarningMessage(question, options, result.confirm.title))) {
      throw new CancellationError();
    }
    return this.confirmed(method, { ...params, ...result.confirm.params });
  }

  async perform<M extends Giving<Attempt>>(
    method: M,
    params: ParamsOf<M>,
    shown = "",
  ): Promise<ResultOf<M>> {
    const result = await this.confirmed(method, params, shown);
    void reportingErrors(() => this.announce(result));
    return result;
  }

  /** As `perform`, but silent where the moved box says it all. */
  async flip<M extends Giving<Outcome>>(method: M, params: ParamsOf<M>): Promise<Outcome> {
    const result = await this.confirmed(method, params);
    if (!result.routine) void reportingErrors(() => this.announce(result));
    return result;
  }

  async showDetails(name: string, title = name): Promise<void> {
    const { text } = await this.ask("codexMcp/describe", { name });
    await this.reports.show(`${title} details`, text);
  }

  private async announce(result: Attempt | Outcome | ProbeReport): Promise<void> {
    const [first = "", ...rest] = result.notice.split("\n");
    // An import's notes and an undo's conflict need more room than a notification has.
    if (rest.length > 0) await this.reports.show("Codex MCP notes", result.notice);
    const show = result.failed ? window.showWarningMessage : window.showInformationMessage;
    const buttons = ("offers" in result ? result.offers : []).map(({ title, method, params }) => ({
      title,
      run: (): unknown => this.perform(method as Giving<Attempt>, params),
    }));
    if ("stderr" in result && !result.reason) {
      buttons.push({ title: "Details", run: () => this.showDetails(result.name) });
    }
    const pressed = await show(inert(first), ...buttons);
    if (pressed) await pressed.run();
  }
}
