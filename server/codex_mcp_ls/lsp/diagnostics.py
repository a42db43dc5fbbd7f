"""Findings as LSP diagnostics."""

from lsprotocol import types

from codex_mcp_ls.config.disk import MAX_FILE_BYTES
from codex_mcp_ls.config.layers import FILELESS
from codex_mcp_ls.lsp.open_files import FileView, OpenFiles
from codex_mcp_ls.lsp.positions import TOP
from codex_mcp_ls.rules.checker import locate
from codex_mcp_ls.rules.findings import Finding
from codex_mcp_ls.rules.refusals import UNREADABLE_FILE

SOURCE = "codex-mcp"
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
    "hint": types.DiagnosticSeverity.Hint,
}

TOO_LARGE = types.Diagnostic(
    range=TOP,
    severity=_SEVERITIES[UNREADABLE_FILE.severity],
    code=UNREADABLE_FILE.code,
    source=SOURCE,
    message=f"A file past the limit of {MAX_FILE_BYTES // 2**20} MiB is not checked.",
)


def diagnostics_of(files: OpenFiles, view: FileView) -> list[types.Diagnostic]:
    return [diagnostic(files, view, found) for found in view.workspace.findings(view.layer.path)]


def diagnostic(files: OpenFiles, view: FileView, finding: Finding) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(
            files.location(layer, locate(layer.document, link)), link.message
        )
        for link in finding.links
        if link.file not in FILELESS
        and (layer := view.workspace.as_shown(viewing=view.layer.real).files.get(link.file))
    ]
    return types.Diagnostic(
        range=view.positions.range(locate(view.layer.document, finding)),
        severity=_SEVERITIES[finding.severity],
        code=finding.code,
        source=SOURCE,
        message=finding.message,
        related_information=related or None,
    )
