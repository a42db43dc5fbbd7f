"""Sorts the records of Codex's log by server, and makes them fit to show.

Codex logs stderr under the command alone, in one log for every folder and profile. A line may so be
that of any server with the same command, and the secrets of all of them are masked in it.
"""

import glob
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.codex.causes import cause
from codex_mcp_ls.codex.daemon import inspect_daemon
from codex_mcp_ls.codex.log_database import LogRecord, RecordKind
from codex_mcp_ls.config.disk import Observations
from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.launch import codex_environment
from codex_mcp_ls.config.layers import LayerReader
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.config.tools import namespace_of
from codex_mcp_ls.redact.masking import scrub, secret_values, text_secrets
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import Table

MAX_LINE_CHARACTERS = 2000


class LogLine(Struct, frozen=True):
    """One line without secrets. `alike` names the other servers whose line it could be."""

    time: float
    kind: RecordKind
    text: str
    alike: tuple[str, ...] = ()


class ServerLog:
    """Some records of the log, to be asked for the lines of each server of a snapshot."""

    def __init__(
        self,
        snapshot: Snapshot,
        secrets_of: Callable[[list[str]], Collection[str]],
        records: Sequence[LogRecord],
    ) -> None:
        self._snapshot, self._secrets_of = snapshot, secrets_of
        self._records: dict[str, list[LogRecord]] = {}
        self._secrets: dict[str, set[str]] = {}
        self._stderr: dict[int, str] = {}
        for record in records:
            self._records.setdefault(_shelf(record.kind, record.subject), []).append(record)

    def lines(self, server: Server, limit: int) -> list[LogLine]:
        """The newest `limit` lines, oldest first."""
        # Codex logs a tool under its namespace and name, with nothing between the two.
        command, prefix = server.settings.get("command"), namespace_of(server.name)
        records = [
            *self._records.get(_shelf("failed", server.name), ()),
            *self._records.get(_shelf("stderr", command), ()),
            *(r for r in self._records.get("dropped", ()) if r.subject.startswith(prefix)),
        ]
        records.sort(key=lambda record: record.id)
        entries = self._by_launch.get(_launch(server.settings), ()) if records else ()
        sharers = tuple(label for label, _ in entries if label != server.name)
        return [self._line(server, record, sharers) for record in records[-limit:]]

    def _line(self, server: Server, record: LogRecord, sharers: tuple[str, ...]) -> LogLine:
        if record.kind == "started":
            return LogLine(record.time, record.kind, "It answered the handshake.")
        if record.kind == "stderr":
            # Thousands of servers can have one command, and so the same lines and secrets.
            if record.id not in self._stderr:
                self._stderr[record.id] = self._masked(server, record)
            return LogLine(record.time, record.kind, self._stderr[record.id], sharers)
        if record.kind == "dropped":
            tool = record.subject.removeprefix(namespace_of(server.name))
            text = self._masked(server, replace(record, text=f"{tool}: {record.text}"))
            others = (name for name in self._snapshot.servers if name != server.name)
            alike = tuple(name for name in others if record.subject.startswith(namespace_of(name)))
            return LogLine(record.time, record.kind, text, alike)
        return LogLine(record.time, record.kind, self._masked(server, record))

    def _masked(self, server: Server, record: LogRecord) -> str:
        text = record.text
        secrets = {*self._secrets_for(server), *text_secrets(text)}
        text = cause(text, secrets) if record.kind == "failed" else plain(scrub(text, secrets))
        return text if len(text) <= MAX_LINE_CHARACTERS else f"{text[:MAX_LINE_CHARACTERS]}…"

    def _secrets_for(self, server: Server) -> set[str]:
        launch = _launch(server.settings)
        if launch not in self._secrets:
            entries = [(server.name, server.settings), *self._by_launch.get(launch, ())]
            here = [label for label, _ in entries if label in self._snapshot.servers]
            secrets = set(self._secrets_of(here))
            for environment in self._environments:
                secrets.update(s for _, entry in entries for s in secret_values(entry, environment))
            # A secret of several lines is logged a line at a time.
            parts = {line for secret in secrets if "\n" in secret for line in secret.splitlines()}
            self._secrets[launch] = secrets | parts
        return self._secrets[launch]

    @cached_property
    def _environments(self) -> list[Mapping[str, str]]:
        """The daemon may hold an older token than the shell does."""
        daemon = inspect_daemon(self._snapshot.context)
        return [
            codex_environment(self._snapshot.context),
            *([daemon.environment] if daemon else []),
        ]

    @cached_property
    def _by_launch(self) -> dict[str, list[tuple[str, Table]]]:
        """Every entry that may write to this log, under a label, by its command or address."""
        here = ((name, server.settings) for name, server in self._snapshot.servers.items())
        by_launch: dict[str, list[tuple[str, Table]]] = {}
        for label, entry in (*here, *_entries_elsewhere(self._snapshot)):
            by_launch.setdefault(_launch(entry), []).append((label, entry))
        return by_launch


def _entries_elsewhere(snapshot: Snapshot) -> Iterator[tuple[str, Table]]:
    """Those of the other profiles, and of the other projects that Codex knows."""
    home, projects = snapshot.context.home, snapshot.value(("projects",))
    files = [os.path.join(home, name) for name in glob.glob("*.config.toml", root_dir=home)]
    for folder in projects if isinstance(projects, dict) else ():
        files.append(os.path.join(folder, ".codex", "config.toml"))
    reader, disk = LayerReader(), Observations()
    for file in files:
        if file not in snapshot.files and os.path.isfile(file):
            entries = reader.read("system", file, disk, {}).values.get(SERVERS)
            for name, entry in entries.items() if isinstance(entries, dict) else ():
                if isinstance(entry, dict):
                    yield f"{name} in {snapshot.short(file)}", entry


def _shelf(kind: RecordKind, subject: str | None) -> str:
    """Records are kept by what their subject is: a command, a tool or a server."""
    return {"stderr": f"command {subject}", "dropped": "dropped"}.get(kind, f"server {subject}")


def _launch(entry: Table) -> str:
    return str(entry.get("command", entry.get("url")))
