"""Switches, fixes and a row's other actions, as code actions."""

import contextlib
import uuid
from collections.abc import Iterator, Sequence

from attrs import evolve
from lsprotocol import types

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.edits.checking import CheckedPlan, check_plan
from codex_mcp_ls.edits.file_changes import FileChange
from codex_mcp_ls.edits.plans import Scope
from codex_mcp_ls.edits.reach import needs_survey
from codex_mcp_ls.edits.toggles import plan_toggle
from codex_mcp_ls.features.hover import server_at
from codex_mcp_ls.lsp.commands import AFTER_EDIT, AfterEdit, FileToSave, run_command
from codex_mcp_ls.lsp.diagnostics import diagnostic
from codex_mcp_ls.lsp.editor import Editor
from codex_mcp_ls.lsp.offered_edits import basis_in, workspace_edit
from codex_mcp_ls.lsp.open_files import FileView
from codex_mcp_ls.protocol.methods import PREFIX
from codex_mcp_ls.protocol.status import Action
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.actions import all_actions, switch_verb
from codex_mcp_ls.rules.checker import locate
from codex_mcp_ls.rules.findings import Finding, Fix
from codex_mcp_ls.toml.locator import line_end, line_start
from codex_mcp_ls.workspace.buffers import digest
from codex_mcp_ls.workspace.plan_basis import unsaved_texts
from codex_mcp_ls.workspace.repairs import checked_fix, plan_fix_all
from codex_mcp_ls.workspace.workspace import THIS_PROJECT

QUICK_FIX, REWRITE, FIX_ALL = "quickfix", "refactor.rewrite", "source.fixAll"
KINDS = [QUICK_FIX, REWRITE, FIX_ALL]
# Each fix costs a parse, and a selection of the whole file may hold thousands.
MAX_FINDINGS = 30
MAX_STORED_SECRETS = 100


def may_offer_fixes(view: FileView, params: types.CodeActionParams) -> bool:
    """Whether the answer may hold a fix, whose check looks at other folders."""
    findings = view.workspace.findings(view.layer.path)
    is_for_all = params.context.only and _wants(params, FIX_ALL)
    return any(
        f.fixes or f.deferred for f in (findings if is_for_all else _here(view, params, findings))
    )


def code_actions(
    editor: Editor, view: FileView, params: types.CodeActionParams
) -> list[types.CodeAction]:
    """A fix that does not pass the check is left out."""
    workspace, findings = view.workspace, view.workspace.findings(view.layer.path)
    here = _here(view, params, findings)
    actions: list[types.CodeAction] = []
    for finding in here[:MAX_FINDINGS] if _wants(params, QUICK_FIX) else ():
        actions += _remedies(editor, view, finding)
    server = _server_under(view, view.positions.offset(params.range.start), here)
    is_failing = any(finding.code == "required-server-failed" for finding in here)
    kind = QUICK_FIX if is_failing else REWRITE
    if server and view.layer.kind != "requirements" and _wants(params, kind):
        actions += (evolve(action, kind=kind) for action in _server_actions(editor, view, server))
    fixable = sum(finding.has_automatic_fix for finding in findings)
    is_offered = params.context.only or (fixable > 1 and any(f.has_automatic_fix for f in here))
    if fixable and _wants(params, FIX_ALL) and is_offered:
        with contextlib.suppress(Refusal):
            basis = basis_in(view)
            checked = check_plan(plan_fix_all(workspace, basis, [view.layer.path]), basis)
            edit = workspace_edit(editor, view, checked)
            actions.append(
                types.CodeAction("Fix all that needs no choice", kind=FIX_ALL, edit=edit)
            )
    return _distinct(actions)


def _wants(params: types.CodeActionParams, kind: str) -> bool:
    only = params.context.only
    return not only or any(f"{kind}.".startswith(f"{wanted}.") for wanted in only)


def _here(view: FileView, params: types.CodeActionParams, findings: list[Finding]) -> list[Finding]:
    """The findings on the selected lines."""
    document = view.layer.document
    start, end = (view.positions.offset(at) for at in (params.range.start, params.range.end))
    first, last = line_start(document.text, start), line_end(document.text, end)
    spans = ((f, locate(document, f)) for f in findings)
    return [finding for finding, span in spans if span[0] <= last and first <= span[1]]


def _server_under(view: FileView, offset: int, findings: list[Finding]) -> Server | None:
    """Text that does not parse, such as pasted JSON, is no part of the entry above it."""
    document = view.layer.document
    first, last = line_start(document.text, offset), line_end(document.text, offset)
    unparsed = (finding.span for finding in findings if finding.span and finding.refuses)
    if not view.layer.active or any(start <= last and first <= end for start, end in unparsed):
        return None
    return server_at(view.workspace.as_shown(viewing=view.layer.real), document.path_at(offset))


def _distinct(actions: list[types.CodeAction]) -> list[types.CodeAction]:
    """Findings on one line often share a fix."""
    seen: dict[str, types.CodeAction] = {}
    for action in actions:
        seen.setdefault(f"{action.title}{action.edit}", action)
    return list(seen.values())


def _remedies(editor: Editor, view: FileView, finding: Finding) -> Iterator[types.CodeAction]:
    basis, about = basis_in(view), [diagnostic(editor.files, view, finding)]
    finding = finding.with_remedies(basis.snapshot)
    for fix in finding.fixes:
        with contextlib.suppress(Refusal):
            action = _fix_action(
                editor, view, fix, checked_fix(view.workspace, basis, finding, fix)
            )
            yield evolve(action, kind=QUICK_FIX, diagnostics=about, is_preferred=fix.automatic)
    for offer in finding.offers:
        command = run_command(offer.title, view.file.uri, PREFIX + offer.request, offer.params)
        yield types.CodeAction(offer.title, kind=QUICK_FIX, diagnostics=about, command=command)


def _fix_action(editor: Editor, view: FileView, fix: Fix, checked: CheckedPlan) -> types.CodeAction:
    """Some clients lose the edit of an action that has a command, so it has one only if needed."""
    edit = workspace_edit(editor, view, checked)
    after = AfterEdit()
    if others := [file for file in checked.files if file.real != view.layer.real]:
        after.save = _to_save(editor, view, others)
    if fix.stores:
        waiting = editor.secrets_to_store
        after.store = key = uuid.uuid4().hex
        waiting[key] = view.services, checked.plan.stores
        if len(waiting) > MAX_STORED_SECRETS:
            del waiting[next(iter(waiting))]
    command = types.Command(title=fix.title, command=AFTER_EDIT, arguments=[after])
    return types.CodeAction(
        fix.title, edit=edit, command=command if after.save or after.store else None
    )


def _to_save(editor: Editor, view: FileView, files: Sequence[FileChange]) -> list[FileToSave]:
    unsaved, layers = unsaved_texts(view.workspace), view.workspace.saved.files
    return [
        FileToSave(editor.files.uri_of(layers[file.path]), file.real, str(digest(file.new.text)))
        for file in files
        if file.real not in unsaved and file.kind != "dotenv"
    ]


def _server_actions(editor: Editor, view: FileView, server: Server) -> Iterator[types.CodeAction]:
    workspace, name = view.workspace, plain(server.name)
    # A buffer that is behind the disk may show the wrong switch.
    current = workspace.as_edited().servers.get(server.name)
    row, saved = workspace.board.rows.get(server.name), workspace.saved.servers.get(server.name)
    scopes: dict[Scope, str] = {"auto": ""}
    if project := workspace.project_name:
        scopes["project"] = f" for {project} only"
        if project != THIS_PROJECT and row and row.target and row.target.layer == "project":
            scopes["auto"] = f" in {project}"
    if current:
        switch = f"{switch_verb(current.enabled)} {name}"
        for scope, suffix in scopes.items():
            with contextlib.suppress(Refusal):
                yield _toggle(editor, view, current, scope, switch + suffix)
    for action in all_actions(row, saved, False, project) if row and saved else ():
        if action.method and action.id not in ("toggle", "project"):
            title = _title_naming(action, name)
            command = run_command(title, view.file.uri, action.method, action.params)
            yield types.CodeAction(title, command=command)


def _title_naming(action: Action, name: str) -> str:
    """A row's action stands beside its server, but a code action must say which one it means."""
    if action.id in ("refresh", "only"):
        return action.title
    return f"Probe {name}" if action.id == "probe" else f"{action.title.rstrip('…')}: {name}"


def _toggle(
    editor: Editor, view: FileView, server: Server, scope: Scope, title: str
) -> types.CodeAction:
    workspace, snapshot = view.workspace, view.workspace.as_edited()
    plan = plan_toggle(snapshot, {server.name: not server.enabled}, scope)
    # Moving the cursor must not walk other folders, so a switch that needs that is a request.
    # So is one that has more to say than an edit can.
    machine = workspace.machine
    has_news = plan.question or machine.turn_active or machine.unasked_definitions()
    if not (needs_survey(plan, snapshot) or has_news):
        basis = basis_in(view)
        shown = plan_toggle(basis.snapshot, {server.name: not server.enabled}, scope)
        checked = check_plan(shown, basis)
        with contextlib.suppress(Refusal):
            edit = workspace_edit(editor, view, checked)
            after = AfterEdit(_to_save(editor, view, checked.files))
            command = types.Command(title=title, command=AFTER_EDIT, arguments=[after])
            return types.CodeAction(title, edit=edit, command=command)
    params = {"name": server.name, "enabled": not server.enabled, "scope": scope}
    command = run_command(title, view.file.uri, f"{PREFIX}setEnabled", params)
    return types.CodeAction(title, command=command)
