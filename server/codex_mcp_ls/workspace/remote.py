"""A workspace whose settings live on another host, behind its Codex's app server."""

import asyncio
import contextlib
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, cast

from msgspec.structs import replace

from codex_mcp_ls.codex.app_server.guest import Guest
from codex_mcp_ls.codex.app_server.remote_config import (
    RemoteLayer,
    VersionConflict,
    read_layers,
    write_values,
)
from codex_mcp_ls.codex.app_server.rpc import CodexError, Connection
from codex_mcp_ls.codex.causes import cause
from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.layers import FLAGS, Kind, Layer
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.requirements import Requirements
from codex_mcp_ls.config.shapes import Problem
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.checking import CheckedPlan
from codex_mcp_ls.toml.document import Document, Table
from codex_mcp_ls.toml.render import render_pair, render_table
from codex_mcp_ls.workspace.codex_link import UNREACHABLE
from codex_mcp_ls.workspace.workspace import Workspace

_NO_USER_FILE = Layer("user", "the remote config.toml", "", {})


class RemoteWorkspace(Workspace):
    """Reads and writes through the app server in place of the disk. A layer's `data` is
    Codex's version of it."""

    is_remote = True
    _problem: Problem | None = None
    _has_waited = False
    _layers: tuple[Layer, ...] = (_NO_USER_FILE,)
    _source: tuple[Connection | None, str | None] = None, None

    @cached_property
    def _turn(self) -> asyncio.Lock:
        """A read that overlapped a write could bring the old value back."""
        return asyncio.Lock()

    async def pull(self, connection: Connection | None) -> None:
        async with self._turn:
            await self._pull(connection)

    async def await_first_pull(self, guest: Guest) -> None:
        """Right after start-up, an empty list would be the wrong answer."""
        if not self._has_waited:
            await guest.first_try()
            with contextlib.suppress(Refusal):
                await self.pull(guest.connection)
            self._has_waited = True

    async def _pull(
        self, connection: Connection | None, requested: Collection[str] = (), is_urgent: bool = True
    ) -> None:
        session, problem = self.attachment.session, None
        cwd = session.cwd if session else None
        try:
            layers = tuple(map(_layer, await read_layers(connection, cwd) if connection else ()))
        except CodexError as error:
            why = cause(str(error), self.secrets_of())
            if error.code is None:
                raise Refusal("notRunning", f"{UNREACHABLE} {why}.") from None
            # Codex keeps its servers while its config is broken, so the rows stay too.
            layers, problem = self._layers, Problem("invalid-value", (), why)
        if not any(layer.kind == "user" for layer in layers):
            layers = _NO_USER_FILE, *layers
        is_first, self._source = self._source != (connection, cwd), (connection, cwd)
        if requested or (layers, problem) != (self._layers, self._problem):
            self._layers, self._problem = layers, problem
            self.take(self._resolve_saved(), requested, is_urgent)
            if is_first and not requested:
                self.machine.start_from_saved()
        if connection is None:
            raise Refusal("notRunning", self.attachment.note)

    def with_user_text(self) -> Snapshot:
        """With the user's values spelled as TOML, so that they are edited like a local file."""
        user = self.saved.user
        layers = (user.holding(_spelled(user.values)) if x is user else x for x in self._layers)
        return replace(self.saved, layers=tuple(layers))

    async def push(self, connection: Connection | None, checked: CheckedPlan) -> None:
        """Have the host that owns the file make the whole change in one write."""
        if connection is None:
            raise Refusal("notRunning", UNREACHABLE)
        if any(file.kind != "user" for file in checked.files):
            raise Refusal("remote", "A remote Codex writes only its user file.")
        try:
            for file in checked.files:
                values = dict(_differences((), file.old.values, file.new.values))
                async with self._turn:
                    await write_values(connection, values, (file.before or b"").decode())
                    await self._pull(connection, checked.names, checked.plan.interrupts)
        except VersionConflict:
            message = "The remote config has changed meanwhile; try again."
            raise Refusal("conflict", message) from None
        except CodexError as error:
            why = cause(str(error), self.secrets_of())
            raise Refusal("writeFailed", f"The remote Codex did not save it: {why}") from None

    def _resolve_saved(self) -> Snapshot:
        saved = self.resolver.combine(self._layers, Requirements(), None)
        return replace(saved, problems=(self._problem,)) if self._problem else saved


def _layer(layer: RemoteLayer) -> Layer:
    kind, data = cast(Kind, layer.kind), layer.version.encode()
    path = layer.path or (FLAGS if kind == "flags" else kind)
    return Layer(
        kind, path, path, layer.values, data=data, writable=kind == "user", active=layer.active
    )


def _spelled(values: Table) -> Document:
    entries = values.get(SERVERS)
    has_tables = isinstance(entries, dict) and all(isinstance(e, dict) for e in entries.values())
    servers = values[SERVERS] if has_tables else {}
    lines = [render_pair((k,), v) for k, v in values.items() if k != SERVERS or not has_tables]
    lines += ("\n" + render_table((SERVERS, name), entry, "\n") for name, entry in servers.items())
    return Document("".join(f"{line}\n" for line in lines))


def _differences(
    path: tuple[str, ...], old: Any, new: Any
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The narrowest writes that turn one into the other. None deletes a key."""
    # Deleting a top-level table would take the comments of entries that we did not mean.
    if isinstance(old, dict) and (isinstance(new, dict) or (new is None and len(path) < 2)):
        for key in {**old, **(new or {})}:
            yield from _differences((*path, key), old.get(key), (new or {}).get(key))
    elif old != new:
        yield path, new
