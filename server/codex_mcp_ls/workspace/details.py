"""The details of a workspace's rows as plain text, with the last lines of Codex's log on each."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from codex_mcp_ls.protocol.status import Row
from codex_mcp_ls.rows.text import KnownVariables, details, fileless_details
from codex_mcp_ls.workspace.workspace import Workspace

if TYPE_CHECKING:
    from codex_mcp_ls.codex.server_log import ServerLog

MAX_LOGGED_LINES = 20


def all_details(
    workspace: Workspace, rows: Sequence[Row], log: ServerLog | None = None
) -> list[str]:
    """Without `log` this reads it, which blocks."""
    # A plain listing imports this file too, and should not load SQLite.
    from codex_mcp_ls.workspace.logs import log_ending, read_log_if_any

    variables = variables_of(workspace)
    log = log or read_log_if_any(workspace)
    lines: list[str] = []
    for row in rows:
        if row.origin.layer == "thread":
            lines += ["", *fileless_details(row)]
            continue
        snapshot = workspace.showing(row.name)
        server = snapshot.servers[row.name]
        probe = workspace.probe_results.probe_of(server)
        lines += ["", *details(snapshot, server, row, variables, probe)]
        lines += (f"  {line}" for line in log_ending(log, server, MAX_LOGGED_LINES))
    return lines[1:]


def variables_of(workspace: Workspace) -> KnownVariables | None:
    """Those with which a server would be started now. None for a remote host."""
    if (host := workspace.local_host) is None:
        return None
    return KnownVariables(host.launch_environment, "in Codex's daemon" if host.daemon else "here")
