"""Tells from Codex's log which servers failed the last time that it started them.

This is all that can be known of a Codex that we cannot join, as in its IDE extension or desktop
app. The log names a server and not its folder, so a failure may be that of a namesake elsewhere.
"""

import time
from collections.abc import Callable, Collection

from msgspec import Struct

from codex_mcp_ls.codex.causes import cause
from codex_mcp_ls.codex.log_database import LogUnavailable, log_file, records_since
from codex_mcp_ls.config.disk import changed_at
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.redact.masking import text_secrets

RECENT_SECONDS = 24 * 3600


class StartupFailure(Struct, frozen=True):
    """A failure that no later start has made good. `cause` is one line without secrets.

    It `is_outdated` if a file with the server's entry has changed since, so that it may be the
    failure of an earlier definition.
    """

    time: float
    cause: str
    is_outdated: bool


def startup_failures(
    snapshot: Snapshot, secrets_of: Callable[[list[str]], Collection[str]]
) -> dict[str, StartupFailure]:
    """The last day's failures of enabled servers, by name. Empty without a log. This blocks."""
    try:
        records = records_since(log_file(snapshot), time.time() - RECENT_SECONDS)
    except LogUnavailable:
        return {}
    last = {record.subject: record for record in records if record.kind in ("started", "failed")}
    return {
        name: StartupFailure(
            record.time,
            cause(record.text, {*secrets_of([name]), *text_secrets(record.text)}),
            _last_edited(server) > record.time,
        )
        for name, record in last.items()
        if record.kind == "failed" and (server := snapshot.servers.get(name)) and server.enabled
    }


def log_stamp(snapshot: Snapshot) -> tuple[int | None, ...]:
    """A cheap value that changes whenever the log does, for whoever polls it."""
    file = log_file(snapshot)
    return changed_at(file), changed_at(f"{file}-wal")


def _last_edited(server: Server) -> float:
    return max(changed_at(source.path) or 0 for source in server.sources) / 1e9
