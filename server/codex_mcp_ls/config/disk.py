"""Looks at the file system and remembers what it saw, so that a change can be noticed."""

import os
import stat
from collections.abc import Callable, Mapping
from typing import Any

from codex_mcp_ls.system.files import change_time, patiently

MAX_FILE_BYTES = 4 * 1024 * 1024
# How long Windows may deny a reader while another process replaces the file.
_REPLACING_SECONDS = 0.05


class OurLimit(str):
    """The reason for not reading a file, where that is our own limit and no fault of the file."""


class Observations:
    """The answers that the file system gave, each to one question about one path.

    Asking again tells whether they still hold. Unlike timestamps, that also catches two writes
    within one clock tick.
    """

    def __init__(self) -> None:
        self.seen: dict[tuple[Callable[[str], Any], str], Any] = {}

    def look[T](self, question: Callable[[str], T], path: str) -> T:
        if (question, path) not in self.seen:
            self.seen[question, path] = question(path)
        answer: T = self.seen[question, path]
        return answer

    def copy(self) -> Observations:
        return self.after_writing({})

    def after_writing(self, contents: Mapping[str, bytes | None]) -> Observations:
        """A copy that knows these files' new contents, and so need not look at anything again."""
        copy = Observations()
        copy.seen = self.seen | {(read_file, path): data for path, data in contents.items()}
        return copy

    def still_hold(self) -> bool:
        return all(question(path) == answer for (question, path), answer in self.seen.items())


def read_file(path: str, limit: int = MAX_FILE_BYTES) -> bytes | str | None:
    """The contents, or why they cannot be read, or None if there is no such file."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return "it is not a regular file"
        if status.st_size <= limit:
            with patiently(lambda: open(path, "rb"), _REPLACING_SECONDS) as file:
                data = file.read(status.st_size + 1)
                # Some files, as in /proc, hold more than they say.
                data += file.read(limit) if len(data) > status.st_size else b""
            if len(data) <= limit:
                return data
        return OurLimit(f"it is larger than the limit of {limit // 2**20} MiB")
    except FileNotFoundError, NotADirectoryError:
        return None
    except (OSError, ValueError) as error:
        return getattr(error, "strerror", None) or str(error)


def is_writable(path: str) -> bool:
    """Whether a file without links in its path can be written or created."""
    while not os.path.exists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    try:
        # Root may write anything, but a file marked read-only was still meant to be.
        return bool(os.stat(path).st_mode & 0o222) and os.access(path, os.W_OK)
    except OSError:
        return False


def list_folders(path: str) -> list[str]:
    """The names of real folders, not links."""
    try:
        with os.scandir(path) as entries:
            return sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
    except OSError, ValueError:
        return []


def entries_of(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError, ValueError:
        return []


def changed_at(path: str) -> int | None:
    try:
        return change_time(os.stat(path))
    except OSError, ValueError:
        return None


def ancestors(folder: str) -> list[str]:
    """The folder and those above it, nearest first."""
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders
