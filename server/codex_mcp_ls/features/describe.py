"""One row's details, and the menu of all that can be done with its server."""

import anyio

from codex_mcp_ls.config.layers import FILELESS
from codex_mcp_ls.config.refusal import find_server
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import NameParams
from codex_mcp_ls.protocol.results import Result
from codex_mcp_ls.protocol.status import Action, Row
from codex_mcp_ls.protocol.wire import Wire
from codex_mcp_ls.rows.actions import fileless_actions, menu_actions
from codex_mcp_ls.workspace.details import all_details
from codex_mcp_ls.workspace.logs import read_log_if_any
from codex_mcp_ls.workspace.services import Services
from codex_mcp_ls.workspace.tool_lists import listed_with_tools, row_with_tools


class FileLine(Wire):
    """A line of a config file, counted from 1."""

    path: str
    line: int


class Description(Result):
    """`text` is plain text. `actions` are all that can be done with the server now. Show the
    result of a `usage` or `logs` request among them in a view. `row` has the known tools."""

    text: str
    definition: FileLine | None
    actions: list[Action]
    row: Row

    def as_text(self) -> str:
        return self.text


@request("describe", NameParams, Description)
async def describe(services: Services, params: NameParams) -> Description:
    """A row's details, with the end of Codex's log on it, and its menu. Starts nothing."""
    workspace = services.workspace
    log = await anyio.to_thread.run_sync(read_log_if_any, workspace)
    if params.name not in workspace.saved.servers and params.name in workspace.board.rows:
        row = listed_with_tools(workspace, workspace.board.rows[params.name], full=True)
        return Description(
            "\n".join(all_details(workspace, [row], log)), None, fileless_actions(row), row
        )
    server = find_server(workspace.showing(params.name), params.name)
    row = row_with_tools(workspace, server, full=True)
    place = None if workspace.is_remote else _place_of(workspace.as_shown(), server)
    actions = menu_actions(row, server, workspace.is_remote, workspace.project_name)
    return Description("\n".join(all_details(workspace, [row], log)), place, actions, row)


def _place_of(shown: Snapshot, server: Server) -> FileLine | None:
    """The entry, or the line of another file that turns the server off."""
    source, key, decider = server.origin, server.key, server.decider("enabled")
    if decider and decider.path not in FILELESS and decider is not source and not server.enabled:
        source, key = decider, (*key, "enabled")
    if source.path in FILELESS:
        return None
    return FileLine(source.path, shown.line_of(source.path, key) or 1)
