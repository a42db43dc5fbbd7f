"""Taking back a change from the history."""

from codex_mcp_ls.config.disk import Observations
from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.history import FileRecord
from codex_mcp_ls.edits.plans import Plan
from codex_mcp_ls.edits.undoing import chosen_change, plan_undo
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import ChangeParams
from codex_mcp_ls.protocol.results import Outcome
from codex_mcp_ls.workspace.plan_basis import unsaved_texts
from codex_mcp_ls.workspace.services import Services


class UndoParams(ChangeParams, kw_only=True):
    """Without `id`, the last change that is neither an undo nor undone."""

    id: int | None = None


@request("undo", UndoParams, Outcome, writes=True)
async def undo(services: Services, params: UndoParams) -> Outcome:
    """Takes back one change and keeps the edits made since, or refuses and shows the conflict."""
    workspace, recorder = services.workspace, services.saver.recorder
    if not params.dry_run:
        recorder.look(workspace)

    def planner(snapshot: Snapshot) -> Plan:
        def read(file: FileRecord) -> Layer:
            if workspace.is_remote:
                return snapshot.user
            reader, texts = workspace.resolver.reader, unsaved_texts(workspace)
            known = snapshot.files.get(file.path)
            return known or reader.read(file.kind, file.path, Observations(), texts)

        if params.id is None and recorder.has_unsaved_change(workspace):
            message = "The last change is not saved yet, so the editor's own undo takes it back."
            raise Refusal("unsavedFile", message)
        history = recorder.history(workspace)
        if params.dry_run and params.id is None and (drop := recorder.unrecorded_drop(workspace)):
            return plan_undo(snapshot, history, history.next_number(), drop, read)
        return plan_undo(snapshot, history, *chosen_change(history, params.id), read)

    return await services.saver.save(planner, params)
