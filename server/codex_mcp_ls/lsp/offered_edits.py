"""Hands a checked plan to the editor as an LSP edit."""

import asyncio

from lsprotocol import types

from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.edits.checking import Basis, CheckedPlan
from codex_mcp_ls.lsp.editor import Editor
from codex_mcp_ls.lsp.open_files import FileView
from codex_mcp_ls.rules.credentials import LITERAL_SECRET, TOKEN_AS_NAME
from codex_mcp_ls.workspace.plan_basis import basis_of, unsaved_texts


async def survey_ahead(view: FileView, is_rename: bool) -> None:
    """Walk the other folders in a thread, so that the checks which follow need not wait.

    Fixes are offered at every move of the cursor, so they may use a recent survey again, and
    keep to its limit.
    """
    surveyor = view.workspace.surveyor
    surveyor.forget(keeps_recent=not is_rename)
    is_wide = is_rename or view.layer.kind != "project" or _may_store_a_secret(view)
    await asyncio.to_thread(surveyor.take, view.workspace.saved, is_wide, is_rename)


def basis_in(view: FileView) -> Basis:
    """An LSP edit applies to what the buffers show, and treats the open file as trusted."""
    workspace = view.workspace
    own, buffers = view.layer.real, workspace.buffers.items()
    texts = {real: each.document for real, each in buffers if real == own or not each.is_behind}
    return basis_of(workspace, view.snapshot, texts, workspace.surveyor, own)


def workspace_edit(editor: Editor, view: FileView, checked: CheckedPlan) -> types.WorkspaceEdit:
    """Refuses if the editor cannot apply it. Once it is saved, it counts as asked for."""
    workspace, changes = view.workspace, {}
    if checked.question:
        raise Refusal("confirmationRequired", checked.question)
    unsaved = unsaved_texts(workspace)
    for file in (file for file in checked.files if file.kind != "dotenv"):
        buffer = workspace.buffers.get(file.real)
        if buffer.is_behind if buffer else file.before is None:
            raise Refusal("conflict", "Reload the file first: it has changed on disk.")
        layer = Layer(file.kind, file.path, file.real, {}, file.old)
        changes[editor.files.uri_of(layer)] = editor.files.positions(layer).edits_to(file.new.text)
    if not any(changes.values()):
        raise Refusal("invalid", "That would change nothing.")
    view.services.saver.recorder.offer(workspace, checked, unsaved)
    return types.WorkspaceEdit(changes=changes)


def _may_store_a_secret(view: FileView) -> bool:
    """A variable in `.env` is felt in every project."""
    codes = LITERAL_SECRET.code, TOKEN_AS_NAME.code
    return any(finding.code in codes for finding in view.workspace.findings(view.layer.path))
