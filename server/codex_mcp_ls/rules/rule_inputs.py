"""What a rule about one entry may look at.

The findings on a server are cached, so such a rule gets only what the cache's key covers: the
server, the reports on it, the conditions and the host. It never sees the snapshot, and so no other
server or file.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.config.audience import Audience
from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.disk import Observations, changed_at, read_file
from codex_mcp_ls.config.installed import Installed
from codex_mcp_ls.config.inventory import Inventory
from codex_mcp_ls.config.keys import SERVER_KEYS
from codex_mcp_ls.config.launch import codex_environment
from codex_mcp_ls.config.servers import Server, Source, build_server
from codex_mcp_ls.config.snapshot import short_path
from codex_mcp_ls.config.trust import checkout_of
from codex_mcp_ls.probe.result import ProbeResult
from codex_mcp_ls.redact.credentials import is_variable_name
from codex_mcp_ls.system.programs import command_candidates, find_command
from codex_mcp_ls.toml.changes import Append, Change, changed_values
from codex_mcp_ls.toml.document import Table, lookup, nest
from codex_mcp_ls.toml.locator import KeyPath
from codex_mcp_ls.toml.splices import Splice

if TYPE_CHECKING:
    from codex_mcp_ls.codex.daemon import Daemon


class Host:
    """The machine as rules see it. `whose` names its environment in messages.

    Rules look at files through `disk`, and cached findings are dropped when what it saw changes.
    A host that `is_teammates` has the project's files, but unknown programs and variables.
    """

    def __init__(self, context: Context, whose: str, is_teammates: bool = False) -> None:
        self.context, self.whose, self.is_teammates = context, whose, is_teammates
        self.disk = Observations()
        self._commands: dict[tuple[str, str | None, str], str | None] = {}

    @cached_property
    def project_root(self) -> str:
        return checkout_of(self.context.cwd, self.disk) or self.context.cwd

    @cached_property
    def environment(self) -> Mapping[str, str]:
        self.disk.look(changed_at, self.context.dotenv_file)
        return codex_environment(self.context)

    @cached_property
    def dotenv_names(self) -> set[str]:
        """The variables that get their value from `.env` in the Codex home."""
        shell = self.context.environ
        return {name for name, value in self.environment.items() if shell.get(name) != value}

    @cached_property
    def unread_names(self) -> Mapping[str, int]:
        """The variables that `.env` sets in a way that Codex skips, each with the line to blame."""
        from codex_mcp_ls.config.dotenv import unread_names

        self.disk.look(changed_at, self.context.dotenv_file)
        data = read_file(self.context.dotenv_file)
        return (
            unread_names(data.decode(errors="surrogateescape")) if isinstance(data, bytes) else {}
        )

    @cached_property
    def daemon(self) -> Daemon | None:
        """The daemon that would run a chat here. One with a profile or flags runs outside it."""
        context = self.context
        if context.profile or context.overrides or context.stand_in:
            return None
        if self.disk.look(changed_at, context.daemon_socket) is None:
            return None
        from codex_mcp_ls.codex.daemon import inspect_daemon

        return inspect_daemon(context)

    @cached_property
    def launch_environment(self) -> Mapping[str, str]:
        """The variables of the Codex that would start a server now: the daemon's, if one runs.

        Where `.env` has changed since it started, today's file stands in for the one that it read.
        """
        if self.daemon is None:
            return self.environment
        if not self.daemon.has_newer_dotenv:
            return self.daemon.environment
        return codex_environment(replace(self.context, environ=self.daemon.environment))

    def find(self, command: str, search_path: str | None, cwd: str) -> str | None:
        """The program that Codex would start for a command."""
        key = command, search_path, cwd
        if key not in self._commands:
            # A folder changes when a program is installed into it, and there are far fewer of them.
            for folder in {os.path.dirname(file) for file in command_candidates(*key)}:
                self.disk.look(changed_at, folder)
            self._commands[key] = find_command(*key)
        return self._commands[key]

    def short(self, file: str) -> str:
        """The file's name for a message."""
        return short_path(file, self.context)


class Conditions(Struct, frozen=True):
    """What holds for all entries alike. Cached findings are dropped when any of it changes.

    `untrusted` lists the project files that Codex ignores and that are checked all the same.
    """

    installed: Installed = Installed()
    untrusted: frozenset[str] = frozenset()
    audience: Audience = Audience()


class Reports(Struct, frozen=True):
    """What the running Codex and the last probe have said of one exact definition of a server.

    `live` is its state in Codex, and `live_error` the reason for a failure.
    `tools` is every tool of the server, and `live_tools` those that Codex lets through.
    """

    live: str | None = None
    live_error: str | None = None
    probe: ProbeResult | None = None
    tools: tuple[str, ...] | None = None
    live_tools: tuple[str, ...] | None = None
    inventory: Inventory | None = None


class Subject(Struct, frozen=True):
    """One file's entry for one server. `server` is the merge of that entry with the others."""

    server: Server
    source: Source
    host: Host
    conditions: Conditions

    @property
    def is_trusted(self) -> bool:
        """False in the file of a project that the user has not trusted."""
        return self.file not in self.conditions.untrusted

    @property
    def real_file(self) -> str | None:
        """Where the file's links lead. None for a flag, and for an entry that is being imported."""
        is_file = os.path.isabs(self.file)
        return self.host.disk.look(os.path.realpath, self.file) if is_file else None

    @property
    def table(self) -> Table:
        return self.source.table

    @property
    def file(self) -> str:
        return self.source.path

    def path(self, *keys: str | int) -> KeyPath:
        return *self.server.key, *keys

    def strings(self, *keys: str) -> Iterator[tuple[KeyPath, str]]:
        """The strings that are these keys' values, or items of them, with their paths in the entry.

        A value of the wrong shape gives none, since another finding is about that.
        """
        for key in keys:
            if (value := self.table.get(key)) is None:
                continue
            kind = SERVER_KEYS[key].shape.kind
            if isinstance(value, str) and kind == "string":
                yield (key,), value
            elif isinstance(value, list) and kind == "list":
                yield from (((key, i), v) for i, v in enumerate(value) if isinstance(v, str))
            elif isinstance(value, dict) and kind in ("map", "table"):
                yield from (((key, k), v) for k, v in value.items() if isinstance(v, str))

    @property
    def command(self) -> str:
        """The merged entry's command, which is empty if it has none."""
        return str(self.server.settings.get("command", ""))

    @property
    def arguments(self) -> list[str]:
        """This file's `args`, which are empty unless they are a list of strings."""
        words = self.table.get("args")
        return words if isinstance(words, list) and all(isinstance(w, str) for w in words) else []

    def owns(self, key: str) -> bool:
        """Whether a fix may rewrite the key's value here without copying another file's."""
        return self.server.decider(key) in (None, self.source)

    def takes(self, key: str, value: Any) -> bool:
        """Whether this could be that key's value here, if need be after a fix of its type."""
        known, transport = SERVER_KEYS[key], self.server.transport
        fits_type = isinstance(value, dict) == (known.shape.kind in ("map", "table"))
        return fits_type and (not transport or known.transport in (None, transport))

    def after(self, changes: Sequence[Change]) -> Subject:
        """The entry as it would be after these changes. Raises EditError if they do not apply."""
        server, values = self.server, nest(self.server.key, self.table)
        for change in changes:
            values = values if isinstance(change, Splice) else changed_values(values, change)
        source = replace(self.source, table=lookup(values, server.key) or {})
        sources = [source if other is self.source else other for other in server.sources]
        return replace(self, server=build_server(server.name, sources), source=source)

    def is_overridden(self, key: str) -> bool:
        """Whether a higher file sets the key too."""
        sources = self.server.sources
        return any(key in source.table for source in sources[sources.index(self.source) + 1 :])

    def append(self, key: str, item: str) -> list[Change]:
        """The changes that add to a list. A new list repeats the lower file's that it replaces."""
        below = self.server.sources[: self.server.sources.index(self.source) + 1]
        current = next((s.table[key] for s in reversed(below) if key in s.table), None)
        inherited = current if key not in self.table and isinstance(current, list) else []
        # A token that was typed as a name must not spread to another file.
        kept = [
            e
            for e in inherited
            if key != "env_vars" or is_variable_name(str(lookup(e, ("name",)) or e))
        ]
        return [Append(self.path(key), entry) for entry in (*kept, item)]
