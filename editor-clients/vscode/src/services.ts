// What the commands are given to work with.

import type { Board } from "./board";
import type { Boards } from "./boards";
import type { Connection } from "./connection";
import type { Reports } from "./reports";
import { Requests } from "./requests";
import type { UsageTab } from "./usage";

/** What lasts as long as the extension. */
export interface Parts {
  boards: Boards;
  connection: Connection;
  reports: Reports;
  usage: UsageTab;
}

/** What a command works with, in one folder. */
export interface Services {
  board: Board;
  requests: Requests;
  reports: Reports;
  usage: UsageTab;
  /** Adds the folder's name to a title, where there are several. */
  titled(title: string): string;
}

export function servicesFor({ boards, connection, reports, usage }: Parts, board: Board): Services {
  const requests = new Requests(connection, reports, { cwd: board.folder?.uri.fsPath });
  return { board, requests, reports, usage, titled: (title) => boards.titled(board, title) };
}
