"""Reads what Codex has logged about MCP servers from its log database, and never writes to it.

Every kind of Codex logs there, also those that we cannot join. The format is not a public one, so a
row in other words is passed over, and a database with other columns raises `LogUnavailable`. The
text is as Codex wrote it, secrets included: `server_log` makes it fit to show.
"""

import glob
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Literal

from msgspec import Struct

from codex_mcp_ls.config.named_files import named_path
from codex_mcp_ls.config.snapshot import Snapshot

# The database can grow to gigabytes, and has no index on what we look for.
MAX_ROWS_SEARCHED = 100_000
MAX_ROW_CHARACTERS = 20_000
BUSY_SECONDS = 0.5

RecordKind = Literal["started", "failed", "stderr", "message", "dropped"]

_IN_SPAN = r"\{server_name=(?P<subject>[^}]++)\}"
_NAMED = r'server_name="(?P<subject>[^"]*+)"'
_FORMS: dict[str, tuple[RecordKind, str]] = {
    # Codex 0.173 says "initialized", and 0.183 says "started".
    "rmcp::service": (
        "started",
        rf"{_IN_SPAN}\S* Service (?:initialized|started) as client(?P<text>)",
    ),
    "codex_mcp::rmcp_client": ("failed", rf"MCP server startup failed {_NAMED} error=(?P<text>.*)"),
    "codex_mcp_startup": ("failed", rf'MCP server unavailable {_NAMED} reason="(?P<text>.*)"'),
    "codex_rmcp_client::stdio_server_launcher": (
        "stderr",
        r"MCP server stderr \((?P<subject>.*?)\): ?(?P<text>.*)",
    ),
    "codex_rmcp_client::logging_client_handler": (
        "message",
        rf"{_IN_SPAN}\S* MCP server (?P<text>.*)",
    ),
    "codex_core::mcp_tool_exposure": (
        "dropped",
        r"Skipping MCP tool `(?P<subject>[^`]*+)`: (?P<text>.*)",
    ),
}
# The number is the version of the format. A Codex that moves on may leave the old file behind.
_FILE, _NEWER_FILES = "logs_2.sqlite", "logs_[3-9].sqlite"
_UNKNOWN_FORMAT = "Codex's log is in a format that we do not know."


class LogUnavailable(Exception):
    """There is no log that we can read. The message says why, as a sentence."""


class LogRecord(Struct, frozen=True):
    """One row of the log. `time` is in seconds since 1970.

    `subject` is a server's name, except that for stderr Codex gives only the command, and for a
    dropped tool only the name that the model would have seen.
    """

    id: int
    time: float
    kind: RecordKind
    subject: str
    text: str


def log_file(snapshot: Snapshot) -> str:
    """Where a Codex with this config keeps its log."""
    context = snapshot.context
    chosen = context.environ.get("CODEX_SQLITE_HOME", "").strip()
    default = os.path.join(context.cwd, chosen) if chosen else context.home
    return os.path.join(named_path(snapshot.active, "sqlite_home", context) or default, _FILE)


def records_after(file: str, last_id: int = 0) -> tuple[list[LogRecord], int]:
    """The records that were added after a row, oldest first, and the id to go on from."""
    return _read(file, "id > ? ORDER BY id DESC", last_id)


def records_since(file: str, time: float) -> list[LogRecord]:
    """The records of this second and later, oldest first."""
    return _read(file, "ts >= ? ORDER BY ts DESC", int(time))[0]


def _read(file: str, window: str, start: int) -> tuple[list[LogRecord], int]:
    if not os.path.isfile(file):
        raise LogUnavailable("Codex has no log here in a format that we know.")
    if glob.glob(_NEWER_FILES, root_dir=os.path.dirname(file)):
        raise LogUnavailable(_UNKNOWN_FORMAT)
    # With no journal no Codex has the file open, and a plain reader would leave a journal behind.
    mode = "mode=ro" if os.path.exists(f"{file}-wal") else "immutable=1"
    query = f"""
        SELECT id, ts + ts_nanos / 1e9, target, substr(feedback_log_body, 1, {MAX_ROW_CHARACTERS})
        FROM logs
        WHERE id IN (SELECT id FROM logs WHERE {window} LIMIT {MAX_ROWS_SEARCHED})
          AND id <= ? AND target IN ({", ".join("?" * len(_FORMS))})
        ORDER BY id"""
    try:
        address = f"{Path(file).as_uri()}?{mode}"
        with closing(sqlite3.connect(address, timeout=BUSY_SECONDS, uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            (last,) = database.execute("SELECT CAST(max(id) AS INTEGER) FROM logs").fetchone()
            rows = database.execute(query, (start, last, *_FORMS)).fetchall()
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR:
            raise LogUnavailable(_UNKNOWN_FORMAT) from None
        raise LogUnavailable(f"Codex's log cannot be read: {error}.") from None
    return [record for row in rows if (record := _record(row))], last or 0


def _record(row: tuple[object, ...]) -> LogRecord | None:
    match row:
        case int(row_id), float(time), str(target), str(body) if 0 <= time < 2**35:
            kind, form = _FORMS[target]
            if found := re.search(form, body, re.DOTALL):
                text = found["text"]
                # The cut may have left part of a secret, which masking would not recognise.
                is_cut = len(body) == MAX_ROW_CHARACTERS
                text = f"{text[: len(text) // 2].rpartition(' ')[0]} …" if is_cut else text
                return LogRecord(row_id, time, kind, found["subject"], text)
    return None
