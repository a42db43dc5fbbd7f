"""Keeps answers that are slow to get in the user's cache folder, between runs."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress

import msgspec

from codex_mcp_ls import __version__
from codex_mcp_ls.config.context import cache_dir
from codex_mcp_ls.system.files import replace_file

MAX_ENTRIES = 256


class DiskCache:
    """A folder with one private JSON file for each of the newest `MAX_ENTRIES` answers.

    A key is any value with a stable `repr`, and only its digest is stored. A file or folder that
    cannot be used counts as a miss, so a broken cache is only slower.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def load[T](self, key: object, shape: type[T]) -> T | None:
        with suppress(OSError, ValueError), open(self._path(key), "rb") as file:
            return msgspec.json.decode(file.read(), type=shape)
        return None

    def save(self, key: object, answer: object) -> None:
        with suppress(OSError):
            path = self._path(key)
            folder = os.path.dirname(path)
            os.makedirs(folder, mode=0o700, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
                file.write(msgspec.json.encode(answer))
            replace_file(file.name, path)
            oldest_first = sorted(os.scandir(folder), key=lambda entry: entry.stat().st_mtime_ns)
            for entry in oldest_first[:-MAX_ENTRIES]:
                os.remove(entry)

    def recall[T](self, key: object, shape: type[T], ask: Callable[[], T]) -> T:
        """The saved answer, or else that of `ask`, which is then saved. An exception is not."""
        if (answer := self.load(key, shape)) is None:
            answer = ask()
            self.save(key, answer)
        return answer

    def _path(self, key: object) -> str:
        digest = hashlib.sha256(ascii((__version__, key)).encode()).hexdigest()
        return os.path.join(cache_dir(), self._name, f"{digest}.json")
