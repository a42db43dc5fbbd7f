"""Carries out a change: plan it, check it, then write to the disk, a buffer or the remote host."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from codex_mcp_ls.codex.app_server.rpc import Connection
from codex_mcp_ls.config.layers import EMPTY
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.checking import CheckedPlan, check_plan
from codex_mcp_ls.edits.file_changes import FileChange
from codex_mcp_ls.edits.places import Touched
from codex_mcp_ls.edits.plans import Plan
from codex_mcp_ls.edits.reach import needs_survey
from codex_mcp_ls.edits.survey import Surveyor
from codex_mcp_ls.edits.writer import locked, write_files
from codex_mcp_ls.protocol.params import ChangeParams
from codex_mcp_ls.protocol.results import Outcome
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.row import TURN_ACTIVE, remote_reason
from codex_mcp_ls.rows.text import some
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.workspace.frontend import Frontend
from codex_mcp_ls.workspace.plan_basis import basis_of, unsaved_texts
from codex_mcp_ls.workspace.recorder import Recorder
from codex_mcp_ls.workspace.reload_effects import reload_note
from codex_mcp_ls.workspace.remote import RemoteWorkspace
from codex_mcp_ls.workspace.workspace import Workspace

Planner = Callable[[Snapshot], Plan]


class _Routed(NamedTuple):
    """A checked plan, with its files sorted by where they go.

    It `awaits_save` if a buffer has the change, or had it already, and the disk does not.
    """

    checked: CheckedPlan
    to_disk: Sequence[FileChange]
    to_buffers: Sequence[FileChange] = ()
    awaits_save: bool = False


class Saver:
    """Saves the changes of one workspace, one at a time; later ones wait their turn."""

    def __init__(
        self,
        workspace: Workspace,
        frontend: Frontend,
        recorder: Recorder,
        connection: Callable[[], Connection | None] = lambda: None,
    ) -> None:
        self.recorder = recorder
        self._workspace, self._frontend, self._connection = workspace, frontend, connection
        self._turn = asyncio.Lock()

    async def save(
        self, planner: Planner, params: ChangeParams, wishes: Mapping[str, bool] | None = None
    ) -> Outcome:
        """A switch gives `wishes`: the boxes to move at once, and to move back on a failure."""
        workspace, boxes = self._workspace, {} if params.dry_run else wishes or {}
        waiting = workspace.machine.unasked_definitions()
        workspace.machine.begin_save(boxes)
        try:
            workspace.derive_rows()  # The box moves before the planning starts.
            async with self._turn:
                outcome, checked = await self._save(planner, params)
        except Refusal as refusal:
            workspace.read_disk()  # After a conflict, the row shows what the other writer did.
            if workspace.is_remote and refusal.reason == "readOnly":
                return Outcome.refusing(Refusal("remote", remote_reason(refusal.message)))
            return Outcome.refusing(refusal)
        except OSError as error:
            message = f"Could not save: {error.strerror or type(error).__name__}."
            if WINDOWS and isinstance(error, PermissionError):
                message += " Another program may have the file open."
            return Outcome.refusing(Refusal("writeFailed", f"{message} Nothing was changed."))
        finally:
            workspace.machine.end_save(boxes)
        named = {*checked.names, *checked.plan.promises}
        wants_reload = outcome.outcome == "saved" and (checked.names or not checked.files)
        if wants_reload and (note := reload_note(workspace, waiting - named)):
            gap = "\n" if "\n" in outcome.message else " "
            return replace(outcome, message=f"{outcome.message}{gap}{note}")
        is_own = outcome.outcome == "saved" and set(outcome.files) <= {workspace.saved.user.path}
        is_all_said = outcome.message == checked.summary
        return replace(outcome, routine=is_own and is_all_said and wishes is not None)

    async def _save(self, planner: Planner, params: ChangeParams) -> tuple[Outcome, CheckedPlan]:
        workspace = self._workspace
        surveyor = Surveyor(workspace.resolver.reader, params.confirmed or params.dry_run)
        if isinstance(workspace, RemoteWorkspace):
            await workspace.pull(self._connection())
        workspace.read_disk()
        planned_on = workspace.saved, unsaved_texts(workspace)
        routed = await self._route(planner, params, surveyor)
        if params.dry_run:
            return _preview(routed.checked), routed.checked
        if not routed.checked.files and not routed.awaits_save:
            self._catch_codex_up(routed.checked, params)
        if isinstance(workspace, RemoteWorkspace):
            await workspace.push(self._connection(), routed.checked)
            note = self._record(routed)
            return _outcome(routed._replace(to_disk=()), note), routed.checked
        with contextlib.ExitStack() as locks:
            held = {file.real for file in routed.to_disk}
            made = await _lock(locks, routed.to_disk)
            # While we waited, another writer may have had the lock, or the user may have typed.
            workspace.read_disk()
            if (workspace.saved, unsaved_texts(workspace)) != planned_on:
                routed = await self._route(planner, params, surveyor)
                if not {file.real for file in routed.to_disk} <= held:
                    raise Refusal("conflict", "The config changed just now; try again.")
            note = await self._write(routed, made)
        for file in routed.to_buffers:
            if not await self._frontend.edit_buffer(file.real, file.old, file.new):
                done = [workspace.saved.short(other.path) for other in routed.to_disk]
                but = f", though {some(done)} did" if done else ""
                raise Refusal("conflict", f"The editor did not take the change{but}; try again.")
        unsaved = [file.real for file in routed.to_buffers]
        in_buffers = replace(routed.checked, files=routed.to_buffers)
        self.recorder.offer(workspace, in_buffers, unsaved)
        self.recorder.join(in_buffers)
        return _outcome(routed, note), routed.checked

    def _catch_codex_up(self, checked: CheckedPlan, params: ChangeParams) -> None:
        """The files are right already, but the running Codex may not have been told."""
        workspace = self._workspace
        if workspace.saved.loads:
            workspace.take(workspace.saved, {*checked.names, *checked.plan.promises}, params.force)

    async def _route(self, planner: Planner, params: ChangeParams, surveyor: Surveyor) -> _Routed:
        workspace, unsaved = self._workspace, unsaved_texts(self._workspace)
        saved, edited = workspace.saved, workspace.as_edited()
        if isinstance(workspace, RemoteWorkspace):
            edited = workspace.with_user_text()
        _check_request(saved, edited, params)

        async def check(plan: Plan, snapshot: Snapshot, texts: dict[str, Document]) -> CheckedPlan:
            basis = basis_of(workspace, snapshot, texts, surveyor)
            if needs_survey(plan, snapshot):
                return await asyncio.to_thread(check_plan, plan, basis)
            return check_plan(plan, basis)

        plan, behind_buffers = planner(edited), []
        if unsaved and not any(edit.layer.real in unsaved for edit in plan.edits):
            # What goes to the disk must be right for the disk, whatever other buffers hold.
            checked = await check(planner(saved), saved, {})
            behind_buffers = [file for file in checked.files if file.real in unsaved]
            if not behind_buffers:
                return _Routed(self._approved(checked, params), checked.files)
        checked = await check(plan, edited, unsaved)
        to_disk = [file for file in checked.files if file.real not in unsaved]
        to_buffers = [file for file in checked.files if file.real in unsaved]
        if to_disk:
            _check_not_split(saved, to_disk, [*to_buffers, *behind_buffers])
        awaits_save = bool(to_buffers or behind_buffers)
        return _Routed(self._approved(checked, params), to_disk, to_buffers, awaits_save)

    def _approved(self, checked: CheckedPlan, params: ChangeParams) -> CheckedPlan:
        if checked.question and not (params.confirmed or params.dry_run):
            raise Refusal("confirmationRequired", checked.question)
        interrupts = (
            checked.files and checked.plan.interrupts and self._workspace.machine.turn_active
        )
        if interrupts and not (params.force or params.dry_run):
            raise Refusal("turnActive", TURN_ACTIVE)
        return checked

    async def _write(self, routed: _Routed, made_folders: set[str]) -> str | None:
        """Gives a note if the history could not be written."""
        workspace, files, checked = self._workspace, routed.to_disk, routed.checked
        if not files:
            return None if routed.awaits_save else self._record(routed)

        def write_and_record() -> str | None:
            write_files(files)
            return self._record(routed, made_folders)

        # One call, which the process waits for even if it is told to end meanwhile.
        note = await asyncio.to_thread(write_and_record)
        resolver = workspace.resolver
        for file in files:
            if file.after is not None:
                resolver.reader.remember(file.real, file.after, file.new)
        known = workspace.saved.disk.after_writing({file.real: file.after for file in files})
        workspace.take(resolver.resolve(known=known), checked.names, checked.plan.interrupts)
        return note

    def _record(self, routed: _Routed, made_folders: set[str] | None = None) -> str | None:
        # An undo that finds nothing left to do still counts, or the next one would be stuck on it.
        if not routed.to_disk and routed.checked.plan.undoes is None:
            return None
        checked, files = routed.checked, routed.to_disk
        return self.recorder.record_write(self._workspace, checked, files, made_folders or ())


def _check_request(saved: Snapshot, edited: Snapshot, params: ChangeParams) -> None:
    if params.expected_version is not None and params.expected_version != saved.version:
        raise Refusal("conflict", "The config has changed since you saw it; look and try again.")
    name, profile = edited.context.profile, edited.files.get(edited.context.profile_file or "")
    is_missing = profile and profile.document is EMPTY and not profile.unreadable
    if name and profile and is_missing and params.scope != "profile":
        message = f"There is no profile {plain(name)}: {edited.short(profile.path)} is missing."
        raise Refusal("noProfile", message)


def _check_not_split(
    snapshot: Snapshot, to_disk: Sequence[FileChange], in_buffers: Sequence[FileChange]
) -> None:
    """Until the buffer is saved, the disk would hold half of a server's change."""

    def names(file: FileChange) -> frozenset[str]:
        return Touched.between(file.old.values, file.new.values).names

    for file in in_buffers:
        if any(names(file) & names(other) for other in to_disk):
            place = snapshot.short(file.path)
            raise Refusal("unsavedFile", f"Save {place} first: other files must change with it.")


async def _lock(locks: contextlib.ExitStack, files: Sequence[FileChange]) -> set[str]:
    try:
        return locks.enter_context(locked(files, wait=False))
    except BlockingIOError:
        return await asyncio.to_thread(locks.enter_context, locked(files))


def _preview(checked: CheckedPlan) -> Outcome:
    from codex_mcp_ls.edits.diffs import masked_diff

    diff = "".join(masked_diff(file.kind, file.path, *file.texts) for file in checked.files)
    message = f"Nothing was written. A real run would say: {checked.message}"
    return Outcome("done", message=message, diff=diff)


def _outcome(routed: _Routed, note: str | None) -> Outcome:
    message = " ".join(filter(None, [routed.checked.message, note]))
    files = tuple(file.path for file in routed.to_disk)
    if routed.awaits_save:
        message += " The file has other unsaved changes, so save it to apply this."
    return Outcome("unsaved" if routed.awaits_save else "saved", message=message, files=files)
