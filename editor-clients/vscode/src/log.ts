// The output channel that Show Log opens.

import { window } from "vscode";

export const log = window.createOutputChannel("Codex MCP", { log: true });
