"""Each server's state, switch and usage, as code lenses."""

from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.lsp.commands import RUN, Run
from codex_mcp_ls.lsp.light_types import LightCommand, LightLens, LightPosition, LightRange
from codex_mcp_ls.lsp.open_files import FileView
from codex_mcp_ls.protocol.status import Action, Row
from codex_mcp_ls.rows.actions import request, switch_verb, toggle_action, urgent_actions
from codex_mcp_ls.workspace.usage_labels import UsageLabels
from codex_mcp_ls.workspace.workspace import THIS_PROJECT


def code_lenses(view: FileView, usage_labels: UsageLabels) -> list[LightLens]:
    layer, rows = view.layer, view.workspace.board.rows
    if not layer.active:
        trust = request("trust", "Ignored by Codex · Review and trust…", "trust")
        return _lenses_at(view, 0, [trust]) if layer.data else []
    lenses: list[LightLens] = []
    usage = usage_labels.of(view.workspace)
    # A file that several folders read shows the state in the first.
    folder = view.workspace.folder_name
    where = f"{folder}: " if folder not in (None, THIS_PROJECT) and layer.kind != "project" else ""
    for server, entry in view.server_entries():
        name, row = server.name, rows.get(server.name)
        actions = _state_and_switch(row, where) if row else [_switch_of_unsaved(server)]
        if row.checked if row else server.enabled:
            actions.append(request("probe", "Probe", "probe", name=name))
        if label := usage.get(name):
            actions.append(request("usage", label, "usage", name=name))
        lenses += _lenses_at(view, entry.start, actions)
    return lenses


def _state_and_switch(row: Row, where: str) -> list[Action]:
    is_locked = row.lock is not None and row.lock.reason != "turnActive"
    state = request("state", where + row.label + " · locked" * is_locked, "describe", name=row.name)
    return [state, *([] if is_locked else [toggle_action(row)]), *urgent_actions(row)]


def _switch_of_unsaved(server: Server) -> Action:
    title = f"Not saved yet · {switch_verb(server.enabled)}"
    return request("toggle", title, "setEnabled", name=server.name, enabled=not server.enabled)


def _lenses_at(view: FileView, offset: int, actions: list[Action]) -> list[LightLens]:
    """Each gets a column of its own, since Neovim shuffles the lenses that share one."""
    start, lenses = view.positions.light_range((offset, offset)).start, []
    for column, action in enumerate(actions, start.character):
        at = LightPosition(start.line, column)
        run = Run(view.file.uri, action.method or "", action.params)
        lenses.append(LightLens(LightRange(at, at), LightCommand(action.title, RUN, [run])))
    return lenses
