"""Switching a server's tools, or setting their approval mode: by name, by pattern or by kind."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from msgspec.structs import replace

from codex_mcp_ls.config.inventory import Tool
from codex_mcp_ls.config.refusal import Refusal, find_server
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.plans import Plan, listed
from codex_mcp_ls.edits.tool_switches import plan_only, plan_tool
from codex_mcp_ls.features.request import request
from codex_mcp_ls.features.usage import used_tools
from codex_mcp_ls.protocol.params import ChangeParams
from codex_mcp_ls.protocol.results import Outcome
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.workspace.inventories import complete_report
from codex_mcp_ls.workspace.services import Services
from codex_mcp_ls.workspace.tool_lists import known_inventory, row_with_tools
from codex_mcp_ls.workspace.workspace import Workspace

_WILDCARD = re.compile(r"[*?]|\[.+\]")


class SetToolParams(ChangeParams, kw_only=True):
    """Give `tool` with `enabled`, `approvalMode` or both. `moreTools` are set alike, in the same
    change. A name with `*`, `?` or `[a-z]` that is no known tool's is a pattern. Or give
    `onlyReadOnly`, `onlyUsed` or both, which write `enabled_tools`. No server is started, so
    patterns and `onlyReadOnly` are refused with toolsUnknown until its tools have been listed."""

    name: str
    tool: str | None = None
    more_tools: tuple[str, ...] = ()
    enabled: bool | None = None
    approval_mode: str | None = None
    only_read_only: bool = False
    only_used: bool = False


@request("setTool", SetToolParams, Outcome, writes=True)
async def set_tool(services: Services, params: SetToolParams) -> Outcome:
    """Switches tools, or sets their approval mode."""
    workspace, scope = services.workspace, params.scope or "auto"
    words = [word for word in (params.tool, *params.more_tools) if word is not None]
    is_only = params.only_read_only or params.only_used
    has_setting = params.enabled is not None or params.approval_mode is not None
    is_mixed = is_only and (words or has_setting)
    if is_mixed or not (is_only or words):
        raise Refusal("invalid", "Name tools and a setting, or keep only one kind of tool.")
    if params.only_read_only or any(map(_WILDCARD.search, words)):
        await _ask_thread(services, params.name)
    used = await used_tools(services, params.name) if params.only_used else None

    def planner(snapshot: Snapshot) -> Plan:
        server = find_server(snapshot, params.name)
        if is_only:
            kept = _kept(workspace, server, params.only_read_only, used)
            return plan_only(snapshot, server, kept, scope)
        tools = [tool for word in words for tool in _expanded(workspace, server, word)]
        plan = plan_tool(snapshot, server, tools, params.enabled, params.approval_mode, scope)
        known = workspace.probe_results.whole_inventory(server)
        if known and (others := set(tools) - {tool.name for tool in known.tools}):
            which = f": {listed([*map(plain, sorted(others))])}" if tools[1:] else ""
            return replace(plan, notes=[f"Its last tool list had no such tool{which}."])
        return plan

    outcome = await services.saver.save(planner, params, wishes={})
    server = workspace.showing(params.name).servers.get(params.name)
    # No one box shows what a pattern or a kind came to.
    is_routine = outcome.routine and len(words) == 1 and not _WILDCARD.search(words[0])
    row = row_with_tools(workspace, server) if server else None
    return replace(outcome, server=row, routine=is_routine)


async def _ask_thread(services: Services, name: str) -> None:
    """A running Codex may know tools that no probe has seen."""
    server = services.workspace.saved.servers.get(name)
    if server and services.workspace.probe_results.inventory(server) is None:
        await services.follower.glance(name)
        await complete_report(services.follower, server)


def _known_tools(workspace: Workspace, server: Server) -> Sequence[Tool]:
    if inventory := known_inventory(workspace, server):
        return inventory.tools
    raise Refusal("toolsUnknown", f"The tools of {plain(server.name)} are not known yet.")


def _expanded(workspace: Workspace, server: Server, word: str) -> list[str]:
    if not _WILDCARD.search(word):
        return [word]
    names = [tool.name for tool in _known_tools(workspace, server)]
    if matches := [word] if word in names else [n for n in names if fnmatchcase(n, word)]:
        return matches
    raise Refusal("noMatch", f"No known tool of {plain(server.name)} matches {plain(word)}.")


def _kept(
    workspace: Workspace, server: Server, only_read_only: bool, used: list[str] | None
) -> list[str]:
    """An empty list is refused: it would leave a server running that offers nothing."""
    kept, kinds = used or [], ["in Codex's history of calls"] * (used is not None)
    if only_read_only:
        names = [tool.name for tool in _known_tools(workspace, server) if tool.read_only]
        kept = [name for name in names if used is None or name in used]
        kinds.insert(0, "marked read-only")
    if not kept:
        raise Refusal("noMatch", f"No tool of {plain(server.name)} is {' and '.join(kinds)}.")
    return kept
