"""The lock on a folder, by which our processes keep out of each other's writes."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator

from codex_mcp_ls.config.refusal import Refusal

LOCK_SECONDS = 10
_BUSY = "Another editor has been writing this file for too long. Close it, or try again."


@contextlib.contextmanager
def opened_folder(folder: str) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


if sys.platform == "win32":
    from codex_mcp_ls.config.context import cache_dir
    from codex_mcp_ls.edits.state_folder import short_key

    @contextlib.contextmanager
    def folder_lock(folder: str, wait: bool = True) -> Iterator[None]:
        import filelock

        # Windows cannot lock a folder, and a lock file inside it would litter a repository.
        path = os.path.join(cache_dir(), f"{short_key(folder.lower())}.lock")
        try:
            lock = filelock.FileLock(path, thread_local=False)
            held = lock.acquire(LOCK_SECONDS if wait else 0)
        except filelock.Timeout:
            raise Refusal("busy", _BUSY) if wait else BlockingIOError from None
        with held:
            yield

else:
    import fcntl

    @contextlib.contextmanager
    def folder_lock(folder: str, wait: bool = True) -> Iterator[None]:
        # Locking the folder leaves no lock file in a repository, and outlasts the rename.
        deadline = time.monotonic() + LOCK_SECONDS
        with opened_folder(folder) as descriptor:
            while True:
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if not wait:
                        raise
                    if time.monotonic() > deadline:
                        raise Refusal("busy", _BUSY) from None
                    time.sleep(0.002)
            yield
