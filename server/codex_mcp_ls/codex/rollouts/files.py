"""Finds the rollouts of a Codex home, and reads chosen lines of one in bounded memory."""

import io
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import BinaryIO
lazy from compression import zstd

FOLDERS = ("sessions", "archived_sessions")
BLOCK_BYTES = 512 * 1024
MAX_LINE_BYTES = 24 * 1024 * 1024
# Sessions lie in folders for the year, the month and the day.
_DEPTH = 3

Listing = dict[str, tuple[str, int, int]]
"""The path, size and time of change of each rollout, by a name that it keeps when Codex archives or
compresses it."""


def list_rollouts(home: str) -> Listing:
    found: Listing = {}
    for folder in FOLDERS:
        _list_folder(os.path.join(home, folder), _DEPTH, found)
    return found


def is_compressed(path: str) -> bool:
    return path.endswith(".zst")


def read_blocks(path: str, offset: int, size: int) -> Iterator[tuple[bytes, int]]:
    """Each block of text from `offset` to `size`, and how far into the file on disk it has led.

    A compressed file is read whole. One that is damaged raises `OSError` at the damage.
    """
    if is_compressed(path):
        with open(path, "rb") as file:
            yield from ((block, file.tell()) for block in _decompressed(file))
        return
    # With thousands of short sessions, file objects would cost a tenth of the time.
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        if offset:
            os.lseek(descriptor, offset, os.SEEK_SET)
        while offset < size and (block := os.read(descriptor, min(size - offset, BLOCK_BYTES))):
            offset += len(block)
            yield block, offset
    finally:
        os.close(descriptor)


class LineSieve:
    """Takes a text block by block, and gives the lines whose beginning `is_wanted`.

    An unwanted line is never held whole, and a wanted one is cut at about `MAX_LINE_BYTES`.
    `unended` is the wanted line, if any, that has no line break yet, and `unended_bytes` is the
    full length of that last line, wanted or not.
    """

    def __init__(self, is_wanted: Callable[[bytes], object]) -> None:
        self._is_wanted = is_wanted
        self._pieces: list[bytes] = []
        self.unended_bytes = 0

    @property
    def unended(self) -> bytes:
        line = b"".join(self._pieces)
        return line if self._is_wanted(line) else b""

    def feed(self, block: bytes) -> list[bytes]:
        first, last = block.find(b"\n") + 1, block.rfind(b"\n") + 1
        if not first:
            self._extend(block)
            return []
        lines = io.BytesIO(block)
        joined = []
        if self.unended_bytes:
            self._extend(lines.readline())
            joined = [line] if (line := self.unended) else []
        # No Python code runs for a line that is not wanted, which is nearly every line.
        wanted = list(filter(self._is_wanted, lines))
        if wanted and not wanted[-1].endswith(b"\n"):
            wanted.pop()
        self._pieces, self.unended_bytes = [block[last:]], len(block) - last
        return joined + wanted

    def _extend(self, piece: bytes) -> None:
        is_decided = self.unended_bytes > BLOCK_BYTES
        is_kept = not is_decided or self._is_wanted(b"".join(self._pieces[:2]))
        if is_kept and self.unended_bytes < MAX_LINE_BYTES:
            self._pieces.append(piece)
        self.unended_bytes += len(piece)


def _list_folder(folder: str, depth: int, found: Listing) -> None:
    names = []
    with suppress(OSError):
        names = os.listdir(folder)
    folder += os.sep
    for name in names:
        path = folder + name
        if not name.endswith((".jsonl", ".jsonl.zst")):
            if depth:
                _list_folder(path, depth - 1, found)
            continue
        try:
            status = os.stat(path)
        except OSError:
            continue
        key = name.removesuffix(".zst")
        # While Codex compresses a rollout, both forms exist and only the plain one is whole.
        if stat.S_ISREG(status.st_mode) and (key == name or key not in found):
            found[key] = path, status.st_size, status.st_mtime_ns


def _decompressed(file: BinaryIO) -> Iterator[bytes]:
    try:
        with zstd.open(file) as text:
            while block := text.read1(BLOCK_BYTES):
                yield block
    except zstd.ZstdError, EOFError:
        raise OSError("The compressed file is damaged.") from None
