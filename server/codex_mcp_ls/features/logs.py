"""What Codex has logged for one server: its starts and failures, dropped tools, and stderr."""

from typing import Annotated

import anyio
from msgspec import Meta

from codex_mcp_ls.codex.log_database import LogUnavailable, RecordKind
from codex_mcp_ls.config.refusal import find_server
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import NameParams
from codex_mcp_ls.protocol.results import Report
from codex_mcp_ls.protocol.wire import Wire
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.workspace.logs import caveats, read_log, shown
from codex_mcp_ls.workspace.services import Services
from codex_mcp_ls.workspace.workspace import Workspace

MAX_LINES = 10_000


class LogsParams(NameParams, kw_only=True):
    """`limit` keeps the newest lines. To follow the log, send the last `cursor` as `after`."""

    limit: Annotated[int, Meta(ge=1, le=MAX_LINES)] = 200
    after: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0


class LoggedLine(Wire):
    """`time` is in seconds since 1970, and `label` is the whole line to show. `alike` names the
    other servers whose line it could be."""

    time: float
    kind: RecordKind
    text: str
    label: str
    alike: tuple[str, ...]


class Logs(Report):
    """`data` is oldest first, and `notes` explain it or its absence. `text` holds both. It is not
    `ok` if there is no log that can be read."""

    data: list[LoggedLine]
    notes: list[str]
    cursor: int


@request("logs", LogsParams, Logs)
async def logs(services: Services, params: LogsParams) -> Logs:
    """What Codex has logged for a server, with secrets masked. Starts nothing."""
    server = find_server(services.workspace.saved, params.name)
    return await anyio.to_thread.run_sync(_logs, services.workspace, server, params)


def _logs(workspace: Workspace, server: Server, params: LogsParams) -> Logs:
    try:
        log, cursor = read_log(workspace, params.after)
    except LogUnavailable as unavailable:
        return Logs(False, str(unavailable), [], [str(unavailable)], params.after)
    lines = log.lines(server, params.limit)
    data = [LoggedLine(x.time, x.kind, x.text, shown(x), x.alike) for x in lines]
    notes = list(caveats(lines))
    if not lines and not params.after:
        delay = "A new line takes about ten seconds to appear."
        notes.append(f"Codex's log has nothing recent on {plain(server.name)}. {delay}")
    return Logs(True, "\n".join([*(line.label for line in data), *notes]), data, notes, cursor)
