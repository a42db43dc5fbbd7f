// The lenses and code actions that we run ourselves, to give them a Cancel button or a tab. The
// server runs every other, and shows its result in a notification.

import { reportingErrors } from "./errors";
import type { NameParams } from "./protocol";
import { Requests } from "./requests";
import type { Parts } from "./services";

/** The argument of the server's command `codexMcp.run`. */
export interface Run {
  uri: string;
  method: string;
  params: NameParams;
}

type Handler = (requests: Requests, params: NameParams, parts: Parts) => Promise<unknown>;

const OURS: Record<string, Handler> = {
  "codexMcp/usage": (requests, params, { usage }) => usage.show(requests, params),
  "codexMcp/describe": (requests, { name }) => requests.showDetails(name),
  "codexMcp/probe": (requests, params) => requests.perform("codexMcp/probe", params),
  "codexMcp/login": (requests, params) => requests.perform("codexMcp/login", params),
};

/** Gives nothing if it is left to the server. */
export function runLens(parts: Parts, { uri, method, params }: Run) {
  const run = OURS[method];
  const requests = new Requests(parts.connection, parts.reports, { uri });
  return run && reportingErrors(() => run(requests, params, parts));
}
