"""Keeps the history: of our writes, of edits that the editor applies, and of outside changes."""

import contextlib
import os
import time
from collections import deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.disk import read_file
from codex_mcp_ls.config.dotenv import read_dotenv
from codex_mcp_ls.config.layers import OURS, Layer
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.checking import CheckedPlan
from codex_mcp_ls.edits.file_changes import FileChange
from codex_mcp_ls.edits.history import FORMAT, ChangeRecord, FileRecord, History
from codex_mcp_ls.edits.last_seen import LastSeen
from codex_mcp_ls.edits.outside_changes import forget_own_save
from codex_mcp_ls.edits.plans import Renamed
from codex_mcp_ls.edits.state_folder import history_folder
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.workspace.buffers import digest
from codex_mcp_ls.workspace.plan_basis import unsaved_texts
from codex_mcp_ls.workspace.workspace import Workspace

MAX_OFFERS = 100


class _OfferedEdit(NamedTuple):
    """An edit that the editor was given. `digests` are those of its results, by real path.

    `record` lacks the texts afterwards. `names` is empty if a buffer had other changes too.
    `stores` are the variables that go to `.env` when the editor takes it.
    """

    workspace: Workspace
    record: ChangeRecord
    digests: dict[str, int]
    names: Sequence[str]
    stores: frozenset[str]


class Recorder:
    """One for each application. A history that cannot be written never stops a change."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._history = History(history_folder(context))
        self._last_seen = LastSeen(self._history.folder)
        self._offers: deque[_OfferedEdit] = deque(maxlen=MAX_OFFERS)
        # Changes that buffers have taken for certain, oldest first, until their files are saved.
        self._joined: list[ChangeRecord] = []

    def history(self, workspace: Workspace) -> History:
        if workspace.is_remote:
            return History(history_folder(self._context, workspace.options.remote_url))
        return self._history

    def look(self, workspace: Workspace) -> None:
        """Notice servers that another program has dropped."""
        if not workspace.is_remote:
            self._last_seen.look(workspace.saved)

    def unrecorded_drop(self, workspace: Workspace) -> ChangeRecord | None:
        """What `look` would record last, for a dry run."""
        return None if workspace.is_remote else self._last_seen.peek(workspace.saved)

    def record_write(
        self,
        workspace: Workspace,
        checked: CheckedPlan,
        files: Sequence[FileChange],
        made_folders: Collection[str] = (),
    ) -> str | None:
        """Call under the files' locks, from any thread. Gives a note for the user on a failure."""
        # A file is written only while its buffer is clean, so what had joined it was discarded.
        self._forget_joined({file.real for file in files})
        is_watched = not (workspace.is_remote or workspace.context.stand_in)
        try:
            for file in (file for file in files if is_watched and file.kind in OURS):
                self._saw_write(workspace.saved, file)
            records = [
                _file_record(file, os.path.dirname(file.real) in made_folders) for file in files
            ]
            self.history(workspace).add(_change_record(checked, records))
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or "a path is not UTF-8"
            return f"This cannot be undone, because the history could not be written: {cause}."
        return None

    def offer(self, workspace: Workspace, checked: CheckedPlan, unsaved: Collection[str]) -> None:
        """Remember an edit that goes to buffers. No editor tells when it applies one."""
        files = [file for file in checked.files if file.kind != "dotenv"]
        digests = {file.real: digest(file.new.text) for file in files}
        if not digests or any(offer.digests == digests for offer in self._offers):
            return
        records = []
        for file in files:
            # The disk's bytes, where they say the same, have the line ends that the buffer hides.
            is_disks = file.before is not None and file.real not in unsaved
            before = (file.before or b"").decode(errors="replace") if is_disks else file.old.text
            shared = file.old.text if before == file.old.text else before
            records.append(FileRecord(file.kind, file.path, file.real, shared, None))
        names = () if any(real in unsaved for real in digests) else checked.names
        # The offers of one request share one text, but each new text would keep a copy alive.
        olds = {record.real: record.before for record in records}
        current = [o for o in self._offers if not self._is_outdated(o, olds)]
        self._offers = deque(current, maxlen=MAX_OFFERS)
        record, stores = _change_record(checked, records), frozenset(checked.plan.stores)
        self._offers.append(_OfferedEdit(workspace, record, digests, names, stores))

    def join(self, checked: CheckedPlan) -> None:
        """Remember a change that one buffer has taken, so that more typing does not lose it."""
        files = [FileRecord(f.kind, f.path, f.real, f.old.text, f.new.text) for f in checked.files]
        if len(files) == 1:
            self._joined = [*self._joined, _change_record(checked, files)][-MAX_OFFERS:]

    def has_unsaved_change(self, workspace: Workspace) -> bool:
        """Whether a buffer holds an edit of ours that has not reached the disk."""
        texts = unsaved_texts(workspace)
        joined = (file for change in self._joined for file in change.files if file.real in texts)
        if any(texts[file.real].errors or _is_held(file, texts[file.real]) for file in joined):
            return True
        held = {(real, digest(text.text)) for real, text in texts.items()}
        return any(not held.isdisjoint(offer.digests.items()) for offer in self._offers)

    def saw_own_save(self, workspace: Workspace, layer: Layer) -> None:
        """The user has saved a buffer. If that completes an edit of ours, treat it as asked for."""
        with contextlib.suppress(OSError, ValueError):
            if layer.kind in OURS and layer.data is not None:
                self._last_seen.keep(layer.real, layer.data, layer.document)
                forget_own_save(self._last_seen.folder, layer)
        saved = digest((layer.data or b"").decode(errors="replace"))
        offers = [offer for offer in self._offers if offer.digests.get(layer.real) == saved]
        files = _as_saved(offers[-1]) if offers else None
        self._record_joined(workspace, layer, offers[-1].digests if files else {})
        if files:
            self._offers.remove(offers[-1])
            self._take_up(offers[-1], files)

    def _record_joined(self, workspace: Workspace, layer: Layer, exact: dict[str, int]) -> None:
        """Record those that the saved file holds, but for the one whose result is `exact`."""
        if layer.document.errors:
            return
        changes = [change for change in self._joined if change.files[0].real == layer.real]
        self._forget_joined({layer.real})
        for change in changes:
            (file,) = change.files
            if exact != {file.real: digest(file.after or "")} and _is_held(file, layer.document):
                with contextlib.suppress(OSError, ValueError):
                    self.history(workspace).add(replace(change, time=time.time()))

    def _forget_joined(self, reals: Collection[str]) -> None:
        self._joined = [change for change in self._joined if change.files[0].real not in reals]

    def _take_up(self, offer: _OfferedEdit, files: list[FileRecord]) -> None:
        workspace, history = offer.workspace, self.history(offer.workspace)
        number, last = next(history.newest_first(), (0, None))
        # The same switch may have been made by a request, and only shown by the buffer.
        if not last or [(f.real, f.after) for f in last.files] != [
            (f.real, f.after) for f in files
        ]:
            with contextlib.suppress(OSError, ValueError):
                # The secret went to `.env` before the save, and one undo should take both back.
                if last and offer.stores and _only_stored(last) == offer.stores:
                    history.discard(number)
                    files = [*last.files, *files]
                history.add(replace(offer.record, time=time.time(), files=files))
        # A reload is all or nothing, and must not start what was only typed and saved.
        if offer.names and workspace.machine.new_definitions() <= set(offer.names):
            workspace.take(workspace.saved, offer.names, is_urgent=False)

    def _is_outdated(self, offer: _OfferedEdit, olds: dict[str, str | None]) -> bool:
        """An offer for an earlier text is of use only if a buffer has taken it."""
        buffers = offer.workspace.buffers
        is_taken = any(r in buffers and buffers[r].digest == d for r, d in offer.digests.items())
        is_earlier = any(olds.get(f.real, f.before) != f.before for f in offer.record.files)
        return is_earlier and not is_taken

    def _saw_write(self, snapshot: Snapshot, file: FileChange) -> None:
        # Another program may have dropped servers since the last look.
        before = Layer(file.kind, file.path, file.real, file.old.values, file.old, file.before)
        self._last_seen.catch_up(snapshot, before)
        self._last_seen.keep(file.real, file.after, file.new, file.old)


def _is_held(file: FileRecord, now: Document) -> bool:
    from codex_mcp_ls.edits.merging import holds_change

    return holds_change(Document(file.before or "", now), Document(file.after or "", now), now)


def _only_stored(record: ChangeRecord) -> set[str]:
    """The variables that a change added to `.env`, if it touched no other file."""
    match record.files:
        case [FileRecord(kind="dotenv") as file] if record.undoes is None:
            old, new = (read_dotenv(text or "", {}).variables for text in (file.before, file.after))
            return new.keys() - old.keys()
    return set()


def _as_saved(offer: _OfferedEdit) -> list[FileRecord] | None:
    """None until every file of the edit is on the disk."""
    files = []
    for file in offer.record.files:
        data = read_file(file.real)
        text = data.decode(errors="replace") if isinstance(data, bytes) else ""
        if digest(text) != offer.digests[file.real]:
            return None
        files.append(replace(file, after=text))
    return files


def _file_record(file: FileChange, made_folder: bool) -> FileRecord:
    before_bytes = file.before if file.is_recoding else None
    return FileRecord(file.kind, file.path, file.real, *file.texts, made_folder, before_bytes)


def _change_record(checked: CheckedPlan, files: list[FileRecord]) -> ChangeRecord:
    plan = checked.plan
    renames = ((name, p.to) for name, p in plan.promises.items() if isinstance(p, Renamed))
    renamed = next(renames, None)
    return ChangeRecord(
        FORMAT, time.time(), checked.summary, files, (), renamed, plan.undoes, tuple(checked.mended)
    )
