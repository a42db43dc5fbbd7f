"""Changes files for a moment, and puts their bytes back even if we are killed meanwhile.

Before the first write we start this module as a process in a session of its own, and hand it both
versions of each file. It restores them once our end of its pipe closes, unless we end it first.
A power cut ends that process too, so both versions also go into a note, which the next run finds.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence

import msgspec

from codex_mcp_ls.config.disk import read_file
from codex_mcp_ls.config.layers import EMPTY, Kind
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.edits.file_changes import FileChange
from codex_mcp_ls.edits.locks import opened_folder
from codex_mcp_ls.edits.state_folder import open_private, short_key
from codex_mcp_ls.edits.writer import discard_staged, locked, write_files
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.system.files import make_durable
from codex_mcp_ls.system.programs import APART

FORMAT = 1


class _Original(msgspec.Struct):
    """A file as it was, with the `interim` bytes that are ours to replace."""

    kind: Kind
    path: str
    real: str
    data: bytes | None
    interim: bytes | None
    modified_ns: int | None

    def way_back(self) -> FileChange:
        return FileChange(self.kind, self.path, self.real, self.interim, self.data, EMPTY, EMPTY)


class _Note(msgspec.Struct):
    """What it takes to end one interim change."""

    format: int
    originals: list[_Original]


@contextlib.contextmanager
def changed_for_now(files: Sequence[FileChange], notes_folder: str) -> Iterator[None]:
    """The files have their new bytes for the length of the block. Entering and leaving block."""
    note_file = os.path.join(notes_folder, f"{short_key(files[0].real)}.json")
    with locked(files):
        originals = [
            _Original(f.kind, f.path, f.real, f.before, f.after, _modified_ns(f)) for f in files
        ]
        note = msgspec.json.encode(_Note(FORMAT, originals))
        # Without -P, a module in the user's project could stand in for one of ours.
        command = [sys.executable, "-P", "-m", __name__, note_file]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=quiet,
            stderr=quiet,
            start_new_session=True,
            creationflags=APART,
        ) as guard:
            assert guard.stdin
            try:
                guard.stdin.write(note)
                guard.stdin.flush()
                _store(note_file, note)
                write_files(files)
                yield
            finally:
                try:
                    _put_back(originals, note_file)
                finally:
                    guard.kill()
        for file in files:
            if read_file(file.real) != file.before:
                why = f"Another program wrote {plain(file.path)} meanwhile"
                raise Refusal("conflict", f"{why}, so it may still hold our passing change.")


def finish_interrupted(note_file: str) -> None:
    """Put back the files of a change that was cut short. One that is under way holds their lock."""
    if isinstance(note := read_file(note_file), bytes):
        with contextlib.suppress(OSError, Refusal):
            _finish(note, note_file, wait=False)


def _store(note_file: str, note: bytes) -> None:
    """Like the history, a note that cannot be written never stops a change."""
    with contextlib.suppress(OSError):
        with open(f"{note_file}.tmp", "wb", opener=open_private) as file:
            file.write(note)
            file.flush()
            make_durable(file.fileno())
        os.replace(file.name, note_file)
        with opened_folder(os.path.dirname(note_file)) as folder:
            make_durable(folder)


def _modified_ns(file: FileChange) -> int | None:
    return None if file.before is None else os.stat(file.real).st_mtime_ns


def _put_back(originals: Sequence[_Original], note_file: str) -> None:
    """A file that has other bytes than our interim ones is not ours to touch."""
    for original in reversed(originals):
        discard_staged(original.way_back())
        if read_file(original.real) == original.interim:
            write_files([original.way_back()])
            if moment := original.modified_ns:
                # An editor would otherwise take the file for changed.
                with contextlib.suppress(OSError):
                    os.utime(original.real, ns=(moment, moment))
    with contextlib.suppress(OSError):
        os.remove(note_file)


def _finish(data: bytes, note_file: str, wait: bool) -> None:
    with contextlib.suppress(msgspec.DecodeError):
        if (note := msgspec.json.decode(data, type=_Note)).format == FORMAT:
            with locked([original.way_back() for original in note.originals], wait):
                _put_back(note.originals, note_file)


if __name__ == "__main__":
    _finish(sys.stdin.buffer.read(), sys.argv[1], wait=True)
