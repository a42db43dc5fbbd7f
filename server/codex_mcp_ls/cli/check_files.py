"""Which files `check` judges, and what it finds in each."""

import os
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.cli.context import context_of, options_of
from codex_mcp_ls.config.layers import Layer, context_for_file
from codex_mcp_ls.rules.checker import Checker, locate, unsilenced
from codex_mcp_ls.rules.findings import Finding
from codex_mcp_ls.rules.layering import UNTRUSTED_PROJECT
from codex_mcp_ls.rules.rule_inputs import Host
from codex_mcp_ls.rules.sets import check_sets
from codex_mcp_ls.workspace.installed_codex import ask_installed
from codex_mcp_ls.workspace.workspace import Workspace


class Located(Struct):
    """A finding as `check --json` prints it."""

    path: str
    line: int
    column: int
    code: str
    severity: str
    message: str
    fixable: bool


def targets(
    arguments: Namespace, files: Sequence[str] | None
) -> Iterator[tuple[Workspace, list[str]]]:
    """Each file in the workspace in which Codex reads it. None means all that apply here."""
    context, options = context_of(arguments), options_of(arguments)
    here = Workspace(context, options)
    if files is None:
        shipped = {s.origin.path for s in here.saved.servers.values() if s.plugin_id}
        sets = (file.path for file in here.saved.set_files if _exists(file))
        yield here, [*here.saved.files, *sorted(shipped), *sets]
    named: list[str] = []
    for file in map(os.path.abspath, files or ()):
        if layer := here.saved.layer_at(file):
            named.append(layer.path)
            continue
        # Any other file is checked as if it were the user's.
        other = context_for_file(context, file) or replace(context, stand_in=file)
        workspace = Workspace(other, options)
        layer = workspace.saved.layer_at(file)
        yield workspace, [layer.path] if layer else []
    if named:
        here.read_disk()
        yield here, named


def findings_here(workspace: Workspace, files: Sequence[str]) -> list[Located]:
    """An untrusted project's file is judged as it will be once someone trusts it."""
    saved, found = workspace.saved, []
    ignored = [x.path for x in saved.projects if x.path in files and not x.active and _exists(x)]
    workspace.adopt(ask_installed(workspace, saved))
    for file in files:
        if file in ignored:
            banner = [f for f in workspace.findings(file) if f.code == UNTRUSTED_PROJECT.code]
            found += _located(saved.files[file], banner)
        elif layer := saved.files.get(file) or saved.set_file(file):
            found += _located(layer, workspace.findings(file))
        else:
            found += _located(Layer("plugin", file, file, {}), _plugin_findings(workspace, file))
    return found + _findings_if_trusted(workspace, ignored, workspace.checker)


def findings_for_teammates(arguments: Namespace, files: Sequence[str]) -> list[Located]:
    """Each project file, for someone who trusts its folder and has no config of their own.

    What this machine has installed, set or probed says nothing about theirs.
    """
    found: list[Located] = []
    seen: set[tuple[str, int, int, str]] = set()
    with tempfile.TemporaryDirectory() as empty:
        nobody = replace(
            context_of(arguments),
            system_dir=empty,
            preference_files=(),
            stand_in=os.path.join(empty, "config.toml"),
            profile=None,
            overrides=(),
        )
        for file in sorted(files, key=len):
            folder = os.path.dirname(os.path.dirname(file))
            workspace = Workspace(replace(nobody, cwd=folder), options_of(arguments))
            if sets := workspace.if_trusted().set_file(file):
                findings = check_sets(workspace.if_trusted(), sets)
                found += _located(sets, unsilenced(findings, sets.document, arguments.ignore))
                continue
            checker = Checker(
                Host(workspace.context, "a teammate's environment", is_teammates=True)
            )
            stack = [layer.path for layer in workspace.saved.projects if _exists(layer)]
            judged = _findings_if_trusted(workspace, stack, checker)
            own = [finding for finding in judged if finding.path == file]
            if not any(finding.severity == "error" for finding in own):
                # A file above is judged in its own folder, but may also keep this one from loading.
                own += [f for f in judged if f.severity == "error" and _place(f) not in seen]
            found += own
            seen.update(map(_place, own))
    return sorted(found, key=_place)


def _findings_if_trusted(
    workspace: Workspace, files: Sequence[str], checker: Checker
) -> list[Located]:
    if not files:
        return []
    workspace.adopt(ask_installed(workspace, workspace.if_trusted()))
    trusted, silenced = workspace.if_trusted(), workspace.options.ignore_rules
    layers = [trusted.files[file] for file in files]
    return [f for x in layers for f in _located(x, checker.check(trusted, x, silenced))]


def _plugin_findings(workspace: Workspace, file: str) -> list[Finding]:
    servers = (s for s in workspace.saved.servers.values() if s.origin.path == file)
    findings = (f for s in servers for f in workspace.checker.of_server(workspace.saved, s))
    return [f for f in findings if f.file == file and f.code not in workspace.options.ignore_rules]


def _place(finding: Located) -> tuple[str, int, int, str]:
    return finding.path, finding.line, finding.column, finding.code


def _exists(layer: Layer) -> bool:
    return layer.data is not None or layer.unreadable is not None


def _located(layer: Layer, findings: Sequence[Finding]) -> list[Located]:
    located = [
        Located(
            layer.path,
            *layer.document.line_and_column(locate(layer.document, finding)[0]),
            finding.code,
            finding.severity,
            finding.message,
            finding.has_automatic_fix,
        )
        for finding in findings
    ]
    return sorted(located, key=lambda finding: (finding.line, finding.column))
