"""The steps of reading and saving a file that each system does in its own way."""

import contextlib
import os
import sys
import time
from collections.abc import Callable

from codex_mcp_ls.system import WINDOWS

_PAUSE_SECONDS = 0.005


def patiently[T](action: Callable[[], T], seconds: float = 1) -> T:
    """Windows denies access to a file while a reader or a virus scanner has it open, so retry."""
    deadline = time.monotonic() + seconds
    while WINDOWS and time.monotonic() < deadline:
        try:
            return action()
        except PermissionError:
            time.sleep(_PAUSE_SECONDS)
    return action()


def replace_file(source: str, target: str) -> None:
    patiently(lambda: os.replace(source, target))


def change_time(status: os.stat_result) -> int:
    """When a file last changed, in nanoseconds. On Windows, `st_ctime` is when it was made."""
    return max(status.st_ctime_ns, status.st_mtime_ns) if WINDOWS else status.st_ctime_ns


def make_durable(descriptor: int) -> None:
    """Have the file's bytes outlast a power cut. On macOS, `fsync` stops at the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        with contextlib.suppress(OSError):  # Network and FAT volumes do not offer it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def copy_ownership(source: str, target: str) -> None:
    """Give `target` the owner of `source`, or on Windows its list of who may open it."""
    if sys.platform == "win32":
        import win32security

        kind = win32security.DACL_SECURITY_INFORMATION
        try:
            win32security.SetFileSecurity(target, kind, win32security.GetFileSecurity(source, kind))
        except win32security.error as error:
            raise PermissionError(13, error.strerror) from None
    else:
        status = os.stat(source)
        os.chown(target, status.st_uid, status.st_gid)


def give_to_folders_owner(path: str) -> None:
    """What root makes in a user's folder would be closed to that user's Codex."""
    if sys.platform != "win32" and os.geteuid() == 0:
        with contextlib.suppress(OSError):
            copy_ownership(os.path.dirname(path), path)
