"""Keeps a copy of each config file, so that servers which another program drops can come back."""

import contextlib
import os
import time
from typing import TYPE_CHECKING

from codex_mcp_ls.config.disk import read_file
from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.layers import OURS, Layer
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.state_folder import open_private, short_key
from codex_mcp_ls.toml.document import Document

if TYPE_CHECKING:
    from codex_mcp_ls.edits.history import ChangeRecord

# A copy in use is touched this often, so that it does not expire.
REFRESH_SECONDS = 24 * 60 * 60


class LastSeen:
    """The copies in one history folder. While a file is unchanged, a look costs one read."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._known: dict[str, bytes | None] = {}

    def look(self, snapshot: Snapshot) -> None:
        """Record any servers that have gone since we last saw the files."""
        for layer in _watched(snapshot):
            if not self._is_current(layer):
                # Without a history, or while one of our writers is at work, try again later.
                with contextlib.suppress(OSError, ValueError):
                    self._catch_up_under_lock(snapshot, layer)

    def peek(self, snapshot: Snapshot) -> ChangeRecord | None:
        """The last record that `look` would add. This writes nothing."""
        from codex_mcp_ls.edits.outside_changes import drop_in

        copies = ((layer, self._copy(layer)) for layer in reversed(_watched(snapshot)))
        return next(filter(None, (drop_in(snapshot, x, old) for x, old in copies if old)), None)

    def catch_up(self, snapshot: Snapshot, layer: Layer) -> None:
        """The same for one file, whose lock the caller holds."""
        if self._is_current(layer):
            return
        from codex_mcp_ls.edits.outside_changes import record_drops

        old = self._copy(layer)
        if old is None or record_drops(self.folder, snapshot, layer, old):
            self.keep(layer.real, layer.data, layer.document)
        self._known[layer.real] = layer.data

    def keep(
        self, real: str, data: bytes | None, new: Document, old: Document | None = None
    ) -> None:
        """Take this as the file's text, without asking what has gone. `old` saves a parse."""
        from codex_mcp_ls.edits.change_times import note_change

        old = old or self._parsed_copy(real, new)
        note_change(self.folder, real, old.values if old else None, new.values)
        self._known[real] = data
        # Emptying the copy first would make some file systems wait for the disk.
        with open(self._path(real), "r+b", opener=open_private) as file:
            file.write(data or b"")
            file.truncate()

    def changed_since(self, layer: Layer, moment: float) -> set[str]:
        """The servers whose entries in this file may have been different at that time."""
        from codex_mcp_ls.edits.change_times import differing_names, last_change, load_times

        if last_change(layer.real) <= moment:
            return set()
        times = load_times(self.folder, layer.real)
        copy = self._parsed_copy(layer.real, layer.document)
        names = differing_names(copy.values, layer.values) if copy else set()
        if times:
            names.update(name for name, changed in times.changed.items() if changed > moment)
        if not (times and copy and times.since <= moment):
            names |= differing_names({}, layer.values)
        return names

    def _parsed_copy(self, real: str, similar: Document) -> Document | None:
        data = read_file(self._path(real))
        return Document(data.decode(errors="replace"), similar) if isinstance(data, bytes) else None

    def _copy(self, layer: Layer) -> bytes | None:
        copy = read_file(self._path(layer.real))
        return copy if isinstance(copy, bytes) else self._known.get(layer.real)

    def _is_current(self, layer: Layer) -> bool:
        if layer.real in self._known:
            return self._known[layer.real] == layer.data
        path = self._path(layer.real)
        copy = read_file(path)
        if (copy or None) != layer.data and (copy is not None or SERVERS in layer.values):
            return False
        self._known[layer.real] = layer.data
        with contextlib.suppress(OSError):
            if copy and time.time() - os.path.getmtime(path) > REFRESH_SECONDS:
                os.utime(path)
                from codex_mcp_ls.edits.history import History

                History(self.folder).prune()
        return True

    def _catch_up_under_lock(self, snapshot: Snapshot, layer: Layer) -> None:
        from codex_mcp_ls.edits.locks import folder_lock

        folder = os.path.dirname(layer.real)
        with folder_lock(folder, False) if os.path.isdir(folder) else contextlib.nullcontext():
            if read_file(layer.real) == layer.data:
                self.catch_up(snapshot, layer)

    def _path(self, real: str) -> str:
        return os.path.join(self.folder, f"seen-{short_key(real)}")


def _watched(snapshot: Snapshot) -> list[Layer]:
    layers = () if snapshot.context.stand_in else snapshot.active
    return [x for x in layers if x.kind in OURS and not (x.unreadable or x.protection)]
