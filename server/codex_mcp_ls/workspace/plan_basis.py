"""Gathers from a workspace all that checking a plan needs."""

from collections.abc import Mapping

from codex_mcp_ls.config.disk import Observations
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.checking import Basis
from codex_mcp_ls.edits.survey import Surveyor
from codex_mcp_ls.toml.document import Document, Table
from codex_mcp_ls.workspace.workspace import Workspace


def basis_of(
    workspace: Workspace,
    snapshot: Snapshot,
    texts: Mapping[str, Document],
    surveyor: Surveyor,
    open_file: str | None = None,
) -> Basis:
    def codex_loads(values: Table) -> bool | None:
        from codex_mcp_ls.codex.binary.verdict import ask_codex

        binary = None if workspace.is_remote else workspace.codex_binary()
        verdict = ask_codex(binary, values) if binary else None
        return None if verdict is None else verdict.error is None

    local = None if workspace.is_remote else surveyor
    return Basis(snapshot, texts, workspace.resolver.reader, local, codex_loads, open_file)


def unsaved_texts(workspace: Workspace) -> dict[str, Document]:
    """The buffers with changes, by real path. A plan may reach those of other projects too."""
    for real, buffer in workspace.buffers.items():
        layer = workspace.saved.layer_with(real)
        buffer.saw_disk(
            layer or workspace.resolver.reader.read("project", real, Observations(), {})
        )
    buffers = workspace.buffers.items()
    return {real: buffer.document for real, buffer in buffers if buffer.has_changes}
