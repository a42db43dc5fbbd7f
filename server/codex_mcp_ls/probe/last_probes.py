"""Which servers have been probed or listed, and how the last probe failed, kept between runs.

Plain `status` reads this one small file, so it imports little. A file that cannot be read or
written counts as empty.
"""

import os
import zlib
from contextlib import suppress

import msgspec
from msgspec import Struct

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.disk import read_file
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.edits.state_folder import last_probes_file, open_private
from codex_mcp_ls.probe.result import ProbeResult
from codex_mcp_ls.system.files import replace_file

MAX_SERVERS = 512


class _Failed(Struct, frozen=True):
    """A probe that did not pass, of one definition in one folder. Its output is not kept."""

    checksum: int
    cwd: str
    ok: bool | None
    message: str
    cause: str | None
    duration_ms: int
    finished_at: float


class LastProbes:
    """The record for one Codex home. `servers` has None for one whose tools were listed."""

    def __init__(self, context: Context) -> None:
        self._file, self._cwd = last_probes_file(context), ascii(context.cwd)
        self.servers = self._read()

    def failure_of(self, server: Server) -> ProbeResult | None:
        last = self.servers.get(server.name)
        if not last or (last.cwd, last.checksum) != (self._cwd, _checksum(server)):
            return None
        return ProbeResult(
            ok=last.ok,
            message=last.message,
            cause=last.cause,
            duration_ms=last.duration_ms,
            finished_at=last.finished_at,
            is_remembered=True,
        )

    def note(self, server: Server, result: ProbeResult | None = None) -> None:
        """Without a result, the server's earlier failure no longer counts."""
        failed = None
        if result and (result.ok is False or result.cause == "needs-login"):
            facts = result.ok, result.message, result.cause, result.duration_ms, result.finished_at
            failed = _Failed(_checksum(server), self._cwd, *facts)
        self.servers = self._read()
        if server.name in self.servers and self.servers.pop(server.name) == failed:
            self.servers[server.name] = failed
            return
        self.servers = dict([*self.servers.items(), (server.name, failed)][-MAX_SERVERS:])
        with suppress(OSError, ValueError):
            data, draft = msgspec.json.encode(self.servers), f"{self._file}.{os.getpid()}"
            with open(draft, "wb", opener=open_private) as file:
                file.write(data)
            replace_file(draft, self._file)

    def _read(self) -> dict[str, _Failed | None]:
        if isinstance(data := read_file(self._file), bytes):
            with suppress(ValueError):
                return msgspec.json.decode(data, type=dict[str, _Failed | None])
        return {}


def _checksum(server: Server) -> int:
    """It notices a changed secret too, and is too short to give one away."""
    return zlib.crc32(ascii(server.definition).encode()) & 0xFFFF
