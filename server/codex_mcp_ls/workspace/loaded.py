"""Keeps what each thread of the daemon was last given, for all our processes to read.

Codex does not tell which definitions a thread runs. So whoever first follows a thread, and whoever
reloads Codex, stores a mark of each server. The marks' key comes from the thread's id and from the
daemon's socket, and neither is stored.
"""

import contextlib
import hashlib
import os
from collections.abc import Callable, Collection, Mapping

import msgspec
from msgspec import Struct

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.disk import changed_at, entries_of, read_file
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.edits.state_folder import live_folder, open_private
from codex_mcp_ls.live.marks import UNKNOWN, Mark, Marker, marker
from codex_mcp_ls.system.files import replace_file

FORMAT = 1


class _Stored(Struct, frozen=True):
    """What every stored file has. `time` is when Codex read its config, in seconds since 1970."""

    format: int
    time: float


class StoredThread(_Stored, frozen=True):
    """The servers that one thread was given."""

    servers: dict[str, Mark]


class StoredReload(_Stored, frozen=True):
    """The last reload by any of our processes, and the servers that it was for."""

    names: list[str]


class LoadedStore:
    """The stored files of one Codex home. One that cannot be used only costs certainty."""

    def __init__(self, context: Context) -> None:
        self._folder, self._socket = live_folder(context), context.daemon_socket

    def last_reload(self) -> StoredReload | None:
        return self._read("reload", StoredReload)

    def loaded_at(self, began: float) -> float:
        """The earliest time at which a thread that `began` then can last have read its config."""
        reload = self.last_reload()
        return max(began, self._daemon_start() / 1e9, reload.time if reload else 0)

    def marker(self, thread_id: str) -> Marker:
        return marker(self._key(thread_id))

    def recall(
        self,
        thread_id: str,
        began: float,
        saved: Mapping[str, Server],
        changed_since: Callable[[float], set[str]],
    ) -> dict[str, Mark]:
        """The thread's servers: as stored, or else as saved where nothing has changed since."""
        moment, stored = self.loaded_at(began), self._read(self._name(thread_id), StoredThread)
        if stored and stored.time >= moment:
            return stored.servers
        mark = self.marker(thread_id)
        marks = {name: mark(server) for name, server in saved.items()}
        earlier = stored.servers if stored else {}
        for name in changed_since(moment):
            # What is the same before and after an unwatched reload was the same during it.
            if name not in earlier or earlier[name] != marks.get(name):
                marks[name] = UNKNOWN
        self._forget_earlier_daemons()
        self.keep_thread(thread_id, moment, marks)
        return marks

    def keep_thread(self, thread_id: str, moment: float, marks: dict[str, Mark]) -> None:
        self._write(self._name(thread_id), StoredThread(FORMAT, moment, marks))

    def keep_reload(self, moment: float, names: Collection[str]) -> None:
        """Call this last, since it is what the other processes watch."""
        self._write("reload", StoredReload(FORMAT, moment, sorted(names)))

    def _daemon_start(self) -> int:
        return changed_at(self._socket) or 0

    def _key(self, thread_id: str) -> bytes:
        return hashlib.sha256(f"{self._daemon_start()} {thread_id}".encode()).digest()

    def _name(self, thread_id: str) -> str:
        return f"thread-{hashlib.sha256(self._key(thread_id)).hexdigest()[:16]}"

    def _read[S: _Stored](self, name: str, shape: type[S]) -> S | None:
        if isinstance(data := read_file(os.path.join(self._folder, name)), bytes):
            with contextlib.suppress(ValueError):
                stored = msgspec.json.decode(data, type=shape)
                return stored if stored.format == FORMAT else None
        return None

    def _write(self, name: str, stored: _Stored) -> None:
        path = os.path.join(self._folder, name)
        with contextlib.suppress(OSError):
            with open(f"{path}.{os.getpid()}", "wb", opener=open_private) as file:
                file.write(msgspec.json.encode(stored))
            replace_file(file.name, path)

    def _forget_earlier_daemons(self) -> None:
        started = self._daemon_start()
        for entry in entries_of(self._folder):
            with contextlib.suppress(OSError):
                if entry.name != ".gitignore" and entry.stat().st_mtime_ns < started:
                    os.remove(entry)
