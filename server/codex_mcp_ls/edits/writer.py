"""The one place that writes config files: locked, compared, durable, and all or none."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterator, Sequence

from codex_mcp_ls.config.disk import ancestors, read_file
from codex_mcp_ls.config.layers import SHARED
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.edits.file_changes import FileChange
from codex_mcp_ls.edits.locks import folder_lock, opened_folder
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.system.files import (
    copy_ownership,
    give_to_folders_owner,
    make_durable,
    patiently,
    replace_file,
)

# Each lock holds a descriptor. The files past these rely on the comparison before the write.
MAX_LOCKS = 32
# A file that is mounted by itself, as in a dev container; a read-only folder; or an owner that we
# may not give, or that does not exist in this container.
_IRREPLACEABLE = (errno.EBUSY, errno.EXDEV, errno.EROFS, errno.EACCES, errno.EPERM, errno.EINVAL)


@contextlib.contextmanager
def locked(files: Sequence[FileChange], wait: bool = True) -> Iterator[set[str]]:
    """Keep our other writers away from these files. Without `wait`, raises BlockingIOError.

    Gives the folders that had to be made, which go again if they stay empty.
    """
    own_first = sorted(files, key=lambda file: file.kind == "project")
    folders = list(dict.fromkeys(os.path.dirname(file.real) for file in own_first))
    made: set[str] = set()
    with contextlib.ExitStack() as stack:
        for folder in folders:
            if _make_folder(folder):
                made.add(folder)
                stack.callback(_remove_if_empty, folder)
        for folder in sorted(folders[:MAX_LOCKS]):
            stack.enter_context(folder_lock(folder, wait))
        yield made


def write_files(files: Sequence[FileChange]) -> None:
    """Call under `locked`. Refuses if a file is no longer what the change was made from.

    All are written out and compared before the first is replaced, and after a failure those that
    were replaced get their old bytes back.
    """
    staged: dict[str, bool] = {}
    begun: list[FileChange] = []
    try:
        for file in files:
            staged[file.real] = _stage(file, file.after)
        # Codex takes no lock, so look once more at the last moment.
        for file in files:
            if os.path.realpath(file.path) != file.real or read_file(file.real) != file.before:
                raise Refusal("conflict", "Another program changed the file just now; try again.")
        for file in files:
            begun.append(file)
            _commit(file, file.after, staged[file.real])
    except BaseException as error:
        for file in files:
            discard_staged(file)
        stuck = [plain(file.path) for file in reversed(begun) if not _restore(file)]
        if stuck and isinstance(error, OSError):
            message = f"Could not save: {error.strerror}. {', '.join(stuck)} changed all the same."
            raise Refusal("writeFailed", message) from None
        raise
    for folder in {os.path.dirname(file.real) for file in files}:
        # The new file is in place by now, even where a folder cannot be synced.
        with contextlib.suppress(OSError), opened_folder(folder) as descriptor:
            make_durable(descriptor)
    for file in files:
        if file.after is None and file.takes_folder:
            _remove_if_empty(os.path.dirname(file.real))


def _remove_if_empty(folder: str) -> None:
    with contextlib.suppress(OSError):
        os.rmdir(folder)


def _temporary(file: FileChange) -> str:
    """A fixed name, so that the next write clears what a killed one left."""
    folder, name = os.path.split(file.real)
    return os.path.join(folder, f".{name}.codex-mcp-ls.tmp")


def discard_staged(file: FileChange) -> None:
    with contextlib.suppress(OSError):
        os.unlink(_temporary(file))


def _stage(file: FileChange, data: bytes | None) -> bool:
    """Write the bytes beside the file. False if that could not take the file's place."""
    if data is None:
        return False
    discard_staged(file)
    try:
        with open(_temporary(file), "xb", opener=_private) as temporary:
            temporary.write(data)
            temporary.flush()
            make_durable(temporary.fileno())
        _give_permissions(file)
    except OSError as error:
        # The folder is read-only, or the file is another user's. A full disk is a real failure.
        discard_staged(file)
        if error.errno in _IRREPLACEABLE and os.path.exists(file.real):
            return False
        raise
    return True


def _commit(file: FileChange, data: bytes | None, is_staged: bool) -> None:
    if data is None:
        patiently(lambda: os.unlink(file.real))
        return
    if is_staged:
        try:
            replace_file(_temporary(file), file.real)
            return
        except OSError as error:
            if error.errno not in _IRREPLACEABLE:
                raise
            discard_staged(file)
    with open(file.real, "r+b") as target:
        target.write(data)
        target.truncate()
        make_durable(target.fileno())
    if file.kind == "dotenv":
        with contextlib.suppress(PermissionError):
            os.chmod(file.real, 0o600)


def _restore(file: FileChange) -> bool:
    if read_file(file.real) != file.before:
        with contextlib.suppress(OSError):
            _commit(file, file.before, is_staged=False)
        # A file that was deleted has to be made anew.
        if not os.path.exists(file.real) and file.before is not None:
            with contextlib.suppress(OSError):
                _commit(file, file.before, _stage(file, file.before))
    return read_file(file.real) == file.before


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _make_folder(folder: str) -> bool:
    """Create `.codex` if need be, but no tree of folders for a dangling link or a wrong home."""
    if os.path.isdir(folder):
        return False
    if os.path.basename(folder) != ".codex" or not os.path.isdir(ancestors(folder)[1]):
        raise Refusal("writeFailed", "The folder that should hold the file does not exist.")
    os.makedirs(folder, exist_ok=True)
    give_to_folders_owner(folder)
    return True


def _give_permissions(file: FileChange) -> None:
    temporary = _temporary(file)
    try:
        status = os.stat(file.real)
    except FileNotFoundError:
        give_to_folders_owner(temporary)
        os.chmod(temporary, 0o644 if file.kind in SHARED else 0o600)
        return
    copy_ownership(file.real, temporary)
    os.chmod(temporary, 0o600 if file.kind == "dotenv" else stat.S_IMODE(status.st_mode))
