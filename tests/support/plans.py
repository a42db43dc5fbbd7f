"""Checks plans and carries them out in this process, without an editor or a running Codex."""

from codex_mcp_ls.edits.checking import Basis, check_plan
from codex_mcp_ls.edits.survey import Surveyor
from codex_mcp_ls.edits.writer import locked, write_files
from codex_mcp_ls.workspace.plan_basis import basis_of
from codex_mcp_ls.workspace.repairs import plan_fix_all


def checked(plan, resolver, snapshot):
    return check_plan(plan, Basis(snapshot, {}, resolver.reader, Surveyor(resolver.reader)))


def write(checked_plan):
    with locked(checked_plan.files):
        write_files(checked_plan.files)


def all_fixed(workspace, file):
    """The file's text after fix-all."""
    snapshot = workspace.as_shown(trust_all=not workspace.saved.files[file].active)
    layer = snapshot.files[file]
    texts = {real: buffer.document for real, buffer in workspace.buffers.items()}
    basis = basis_of(workspace, snapshot, texts, Surveyor(workspace.resolver.reader), layer.real)
    files = check_plan(plan_fix_all(workspace, basis, [file]), basis).files
    return files[0].new if files else layer.document
