"""The record of changes, with each file's text before and after. docs/history.md has the format."""

import contextlib
import os
import time
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from codex_mcp_ls.config.disk import entries_of
from codex_mcp_ls.config.layers import Kind
from codex_mcp_ls.edits.plans import ProblemKey
from codex_mcp_ls.edits.state_folder import open_private

FORMAT = 1
MAX_AGE_SECONDS = 30 * 24 * 60 * 60
MAX_RECORDS = 200
MAX_BYTES = 64 * 1024 * 1024
# Measuring every record is too slow for each toggle, and needless while they are small.
MEASURE_EVERY = 20


class FileRecord(Struct, frozen=True, rename="camel", omit_defaults=True):
    """One file of a change. A text is None where there was no such file.

    `before_bytes` is there if the change kept the text, and saved it in another encoding.
    """

    kind: Kind
    path: str
    real: str
    before: str | None
    after: str | None
    made_folder: bool = False
    before_bytes: bytes | None = None


class ChangeRecord(Struct, frozen=True, rename="camel", omit_defaults=True):
    """One change. Its number is the name of its file.

    One that another program made has the names of the servers that it `dropped`. `mended` are the
    reasons for Codex to refuse its config that it took away.
    """

    format: int
    time: float
    summary: str
    files: list[FileRecord]
    dropped: tuple[str, ...] = ()
    renamed: tuple[str, str] | None = None
    undoes: int | None = None
    mended: tuple[ProblemKey, ...] = ()


class History:
    """The records in one folder, which several processes may share."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._last_added = 0

    def add(self, record: ChangeRecord) -> None:
        # Listing the folder would cost a toggle a tenth of its time.
        is_known = self._last_added and os.path.exists(self._path(self._last_added))
        number = self._last_added + 1 if is_known else self.next_number()
        data = msgspec.json.encode(record)
        while True:
            try:
                with open(self._path(number), "xb", opener=open_private) as file:
                    file.write(data)
                break
            except FileExistsError:
                number += 1
        self._last_added = number
        self.discard(number - MAX_RECORDS)
        if number % MEASURE_EVERY == 1 or len(data) * MAX_RECORDS > MAX_BYTES:
            self.prune()

    def next_number(self) -> int:
        return max(self._numbers(), default=0) + 1

    def newest_first(self) -> Iterator[tuple[int, ChangeRecord]]:
        """A record that is damaged, too old or of another format is left out."""
        for number in reversed(self._numbers()):
            try:
                with open(self._path(number), "rb") as file:
                    record = msgspec.json.decode(file.read(), type=ChangeRecord)
            except OSError, ValueError:
                continue
            if record.format == FORMAT and time.time() - record.time < MAX_AGE_SECONDS:
                yield number, record

    def with_states(self) -> Iterator[tuple[int, ChangeRecord, bool]]:
        """Each record, newest first, and whether it has been undone."""
        undone = set()
        for number, record in self.newest_first():
            if number not in undone:
                undone.add(record.undoes)
            yield number, record, number in undone

    def discard(self, number: int) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self._path(number))

    def clear(self) -> None:
        """The last-seen copies hold old text too, so they go as well."""
        for entry in _files_in(self.folder):
            with contextlib.suppress(FileNotFoundError):
                os.unlink(entry.path)

    def prune(self) -> None:
        """Keep within the size, and sweep out what has expired, for other Codex homes too."""
        size = 0
        for index, number in enumerate(reversed(self._numbers())):
            with contextlib.suppress(FileNotFoundError):
                size += os.path.getsize(self._path(number))
            if index >= MAX_RECORDS or (index and size > MAX_BYTES):
                self.discard(number)
        for folder in _files_in(os.path.dirname(self.folder)):
            for entry in _files_in(folder.path):
                with contextlib.suppress(OSError):
                    if time.time() - entry.stat().st_mtime > MAX_AGE_SECONDS:
                        os.unlink(entry.path)

    def _numbers(self) -> list[int]:
        try:
            names = os.listdir(self.folder)
        except OSError:
            return []
        return sorted(int(n[:-5]) for n in names if n.endswith(".json") and n[:-5].isdecimal())

    def _path(self, number: int) -> str:
        return os.path.join(self.folder, f"{number}.json")


def _files_in(folder: str) -> list[os.DirEntry[str]]:
    return [entry for entry in entries_of(folder) if entry.name != ".gitignore"]
