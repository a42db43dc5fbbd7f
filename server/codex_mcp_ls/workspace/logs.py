"""What Codex has logged for a workspace's servers, and how such lines are shown."""

import time
from collections.abc import Iterator, Sequence

from codex_mcp_ls.codex.log_database import LogUnavailable, log_file, records_after
from codex_mcp_ls.codex.server_log import LogLine, ServerLog
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.rows.text import some
from codex_mcp_ls.workspace.workspace import Workspace

# For each line that is shown, this many are searched for one that is no repeat.
REPEATS_SEARCHED = 5


def read_log(workspace: Workspace, after: int = 0) -> tuple[ServerLog, int]:
    """The log from a row on, and the row to go on from. This blocks, or raises LogUnavailable."""
    if workspace.is_remote:
        raise LogUnavailable("A remote Codex keeps its log on its own machine.")
    saved = workspace.saved
    records, last = records_after(log_file(saved), after)
    return ServerLog(saved, workspace.secrets_of, records), last


def read_log_if_any(workspace: Workspace) -> ServerLog:
    """For those who have other things to show: it is empty if there is none to read."""
    try:
        return read_log(workspace)[0]
    except LogUnavailable:
        return ServerLog(workspace.saved, workspace.secrets_of, [])


def log_ending(log: ServerLog, server: Server, limit: int) -> list[str]:
    """The last lines on a server, under a heading. Of lines that are alike, only the newest stays,
    because Codex tries a failing server again at every reload and in every thread."""
    recent = log.lines(server, limit * REPEATS_SEARCHED)
    newest = {(line.kind, line.text): index for index, line in enumerate(recent)}
    lines = [recent[index] for index in sorted(newest.values())[-limit:]]
    heading = "Codex's log, without repeats:" if len(newest) < len(recent) else "Codex's log:"
    body = (f"  {line}" for line in (*map(shown, lines), *caveats(lines)))
    return [heading, *body] if lines else []


def shown(line: LogLine) -> str:
    """A question mark follows the kind of a line that could be another server's."""
    kind = line.kind + "?" * bool(line.alike)
    return f"{time.strftime('%Y-%m-%d %H:%M:%S', time.localtime(line.time))} {kind:8} {line.text}"


def caveats(lines: Sequence[LogLine]) -> Iterator[str]:
    """What the question marks in these lines mean."""
    for kind, what in (("stderr", "the command"), ("dropped", "the joined name")):
        if names := max((line.alike for line in lines if line.kind == kind), key=len, default=()):
            yield f"`{kind}?` lines could also be from {some(names)}: Codex logs only {what}."
