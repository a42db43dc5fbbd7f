"""`check --fix`: one change with every fix that needs no choice."""

import asyncio
import sys
from argparse import Namespace
from collections.abc import Sequence

from codex_mcp_ls.cli.advice import with_advice
from codex_mcp_ls.cli.changes import report
from codex_mcp_ls.cli.output import fail, note
from codex_mcp_ls.cli.session import Terminal, in_application
from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.plans import Plan, read_only_message
from codex_mcp_ls.edits.recoding import plan_conversion
from codex_mcp_ls.edits.survey import Surveyor
from codex_mcp_ls.protocol.params import ChangeParams
from codex_mcp_ls.workspace.plan_basis import basis_of
from codex_mcp_ls.workspace.recorder import Recorder
from codex_mcp_ls.workspace.repairs import plan_fix_all
from codex_mcp_ls.workspace.saver import Saver
from codex_mcp_ls.workspace.services import Services
from codex_mcp_ls.workspace.workspace import Workspace


def fix_files(arguments: Namespace, workspace: Workspace, files: list[str]) -> bool:
    """False after a refusal. An administrator's file is skipped without a word."""
    _convert_utf16(arguments, workspace, files)
    saved = workspace.saved
    layers = [saved.files[file] for file in files if file in saved.files]
    protected = [
        x for x in layers if x.protection and (arguments.files or _has_fixes(workspace, x))
    ]
    for layer in protected:
        advice = " `codex-mcp-ls import FILE` reads another client's servers."
        fail(f"Not fixed: {read_only_message(saved, layer)}{advice * bool(layer.document.errors)}")
    fixable = [x for x in layers if x.writable and not x.unreadable and _has_fixes(workspace, x)]
    if not fixable:
        return not protected

    async def fix(saver: Saver, there: Workspace, services: Services | None = None) -> int:
        surveyor = Surveyor(there.resolver.reader, may_pass_limit=True)

        def planner(_: object) -> Plan:
            snapshot = there.as_shown(trust_all=not all(layer.active for layer in fixable))
            basis = basis_of(there, snapshot, {}, surveyor)
            return plan_fix_all(there, basis, [layer.path for layer in fixable])

        # The plan leaves out each fix that needs a yes, so this agrees only to a long search.
        outcome = await saver.save(planner, ChangeParams(dry_run=arguments.dry_run, confirmed=True))
        outcome.message = with_advice(outcome.message, outcome.reason, arguments)
        # The standard output is for the findings, and for a diff unless they are JSON.
        is_diff = arguments.dry_run and not arguments.json
        return await report(outcome, services, sys.stdout if is_diff else sys.stderr)

    if workspace.context.stand_in:
        # No Codex reads this file, so none is told.
        saver = Saver(workspace, Terminal(arguments), Recorder(workspace.context))
        code = asyncio.run(fix(saver, workspace))
    else:
        code = in_application(arguments, lambda s: fix(s.saver, s.workspace, s), workspace.context)
    workspace.read_disk()
    return not (code or protected)


def _convert_utf16(arguments: Namespace, workspace: Workspace, files: Sequence[str]) -> None:
    """A change of its own, since the other fixes need a file that can be read."""

    def planner(snapshot: Snapshot) -> Plan:
        return plan_conversion([x for x in snapshot.files.values() if x.path in files])

    if planner(workspace.saved).edits:
        saver = Saver(workspace, Terminal(arguments), Recorder(workspace.context))
        outcome = asyncio.run(saver.save(planner, ChangeParams(dry_run=arguments.dry_run)))
        (fail if outcome.failed else note)(outcome.message)


def _has_fixes(workspace: Workspace, layer: Layer) -> bool:
    return any(finding.has_automatic_fix for finding in workspace.findings(layer.path))
