"""Adds to a row the tools that are known of its server, and what the user's model gets of them.

This goes by the thread, the last probe and the cache, and starts nothing.
"""

from codex_mcp_ls.config.exposure import Exposure, exposure_of
from codex_mcp_ls.config.inventory import Inventory
from codex_mcp_ls.config.servers import Server, Source, build_server
from codex_mcp_ls.protocol.status import Row
from codex_mcp_ls.rows.facts import Facts
from codex_mcp_ls.rows.row import build_row
from codex_mcp_ls.rows.tools import marked_unsaved, with_resources, with_tools
from codex_mcp_ls.workspace.workspace import Workspace


def row_with_tools(workspace: Workspace, server: Server, full: bool = False) -> Row:
    """A server's row. Its tools have the switches that the user sees, saved or not.

    `full` adds its resources and prompts.
    """
    snapshot = workspace.showing(server.name)
    shown, saved = snapshot.servers[server.name], workspace.saved.servers.get(server.name)
    if saved is None:
        facts = Facts(unsaved=shown.enabled, probe=workspace.probe_results.probe_of(shown))
        row = build_row(snapshot, shown, facts, turn_active=False, is_remote=False)
    else:
        row = workspace.board.rows[server.name]
    row = with_inventory(workspace, row, shown, known_inventory(workspace, shown), full)
    return row if saved is None or shown is saved else marked_unsaved(row, saved)


def listed_with_tools(workspace: Workspace, row: Row, full: bool) -> Row:
    """The same for any row of the board, also that of a server which only the thread has."""
    if server := workspace.saved.servers.get(row.name):
        return row_with_tools(workspace, server, full)
    report = workspace.machine.report_of(row.name)
    if not (report and report.lists_tools and report.runtime_status == "connected"):
        return row
    # Its settings are hidden from us, but Codex lists only the tools that they let through.
    bare = build_server(row.name, [Source("flags", "", {"command": ""})])
    return with_inventory(workspace, row, bare, report.inventory, full)


def known_inventory(workspace: Workspace, server: Server) -> Inventory | None:
    """An edited entry that has not been probed keeps the tools of the saved one."""
    inventory = workspace.probe_results.inventory(server)
    saved = workspace.saved.servers.get(server.name)
    if inventory is None and saved and saved is not server:
        return workspace.probe_results.inventory(saved)
    return inventory


def with_inventory(
    workspace: Workspace, row: Row, server: Server, inventory: Inventory | None, full: bool
) -> Row:
    if inventory is None:
        return row
    row = with_tools(row, server, exposure_in(workspace, server, inventory))
    return with_resources(row, inventory) if full else row


def exposure_in(workspace: Workspace, server: Server, inventory: Inventory) -> Exposure:
    """What the model that this workspace's config names gets of these tools."""
    is_failing = workspace.probe_results.is_failing(server) or not workspace.saved.loads
    return exposure_of(server, inventory, workspace.audiences.of(workspace.saved), is_failing)
